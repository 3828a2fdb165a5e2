//! Edges, archiving and walks through the graph.

use serde_json::json;

use crate::world::memories::{NONE, committed, edges, path_of, rejected, store};
use crate::world::{LATER, NOW, World, column, sorted, text};

fn pair() -> World {
    store(&[
        ("ops.a", ""),
        ("web.b", ""),
        ("ops.gone", "archived: 2026-03-01"),
    ])
}

#[test]
fn connect_writes_one_edge_that_shows_at_both_ends() {
    let w = pair();
    let from = committed(
        &w,
        "connect ops.a caused_by web.b --because 'Traced: see #4'",
    );
    assert_eq!(from["slug"], "ops.a");
    assert_eq!(edges(&from), ["caused_by web.b"]);
    assert_eq!(from["edges"][0]["because"], "Traced: see #4");
    assert_eq!(from["edges"][0]["created"], NOW);
    assert_eq!(w.touched("HEAD"), [path_of("ops.a")]);
    assert!(w.read(&path_of("ops.a")).contains("\"[[web.b]]\""));
    assert_eq!(w.json("show web.b")["incoming"], from["edges"]);
}

#[test]
fn every_relation_is_accepted() {
    let w = pair();
    let relations = "caused_by led_to blocked_by unblocks connects_to contradicts depends_on \
        is_example_of governed_by resolved resolved_by supersedes about part_of corrects";
    for rel in relations.split(' ') {
        w.ok(&format!("connect ops.a {rel} web.b"));
    }
    assert_eq!(
        column(&w.json("show ops.a")["edges"], "rel").join(" "),
        relations
    );
}

#[test]
fn connecting_twice_gives_one_edge() {
    let mut w = pair();
    w.ok("connect ops.a led_to web.b --because First");
    w.set("MEMREPO_NOW", LATER);
    w.unchanged(|| w.ok("connect ops.a led_to web.b"));
    let from = w.json("connect ops.a led_to web.b --because Second");
    assert_eq!(column(&from["edges"], "because"), ["Second"]);
}

#[test]
fn a_bad_edge_is_explained_and_changes_nothing() {
    let w = pair();
    for (args, fact) in [
        ("connect ops.absent led_to web.b", "ops.absent"),
        ("connect ops.a led_to ops.absent", "ops.absent"),
        ("connect ops.a admires web.b", "caused_by"),
        ("connect ops.a links_to web.b", "links_to"),
        ("connect ops.a led_to ops.a", "ops.a"),
        ("connect ops.a led_to ops.gone", "archived"),
        ("connect ops.gone led_to ops.a", "archived"),
        ("disconnect ops.a led_to web.b", "web.b"),
        ("disconnect ops.a admires web.b", "admires"),
        ("disconnect ops.absent led_to web.b", "ops.absent"),
    ] {
        rejected(&w, args).mentions(fact);
    }
}

#[test]
fn an_edge_to_a_plain_file_survives_its_renaming() {
    let w = pair();
    w.write("db/plain.md", "Plain\n");
    w.ok("connect ops.a depends_on db/plain.md");
    w.rename("db/plain.md", "web/renamed.md");
    assert_eq!(
        column(&w.json("show web/renamed.md")["incoming"], "from"),
        ["ops.a"]
    );
}

#[test]
fn disconnect_removes_only_the_named_edge() {
    let w = pair();
    for edge in [
        "ops.a led_to web.b",
        "ops.a depends_on web.b",
        "web.b led_to ops.a",
    ] {
        w.ok(&format!("connect {edge}"));
    }
    let from = committed(&w, "disconnect ops.a led_to web.b");
    assert_eq!(edges(&from), ["depends_on web.b"]);
    assert_eq!(edges(&w.json("show web.b")), ["led_to ops.a"]);
    w.ok("disconnect ops.a depends_on web.b");
    assert!(!w.read(&path_of("ops.a")).contains("edges"));
}

#[test]
fn disconnect_finds_an_edge_however_it_was_written() {
    for (lines, to) in [
        ("led_to: \"[[web.b]]\"", "web.b"),
        ("edges:\n  - {rel: led_to, to: bee}", "web.b"),
        ("edges:\n  - {rel: led_to, to: web.deleted}", "web.deleted"),
        ("edges:\n  - {rel: led_to, to: web.gone}", "web.gone"),
    ] {
        let w = store(&[
            ("ops.a", lines),
            ("web.b", "aliases: [bee]"),
            ("web.gone", "archived: 2026-03-01"),
        ]);
        assert_eq!(
            edges(&committed(&w, &format!("disconnect ops.a led_to {to}"))),
            NONE
        );
    }
}

#[test]
fn a_link_in_the_text_cannot_be_disconnected() {
    let w = pair();
    w.ok("revise ops.a --body 'See [[web.b]]'");
    rejected(&w, "disconnect ops.a links_to web.b");
}

#[test]
fn every_command_that_creates_can_supersede() {
    for create in [
        "decision log --domain ops --decision New --rationale R",
        "rule add --domain ops --text New",
        "entity add --domain ops --name New",
        "goal add --name New",
        "reminder add --name New --in 1d",
    ] {
        let w = pair();
        w.refused(&format!("{create} --supersedes ops.absent"));
        let new = committed(&w, &format!("{create} --supersedes ops.a --tags x"));
        assert_eq!(edges(&new), ["supersedes ops.a"]);
        assert_eq!(new["tags"], json!(["x"]));
        assert_eq!(w.json("show ops.a")["superseded_by"], json!([new["slug"]]));
    }
}

#[test]
fn forgetting_or_disconnecting_the_successor_lifts_the_mark() {
    for args in ["forget ops.b", "disconnect ops.b supersedes ops.a"] {
        let w = store(&[("ops.a", ""), ("ops.b", "supersedes: ops.a")]);
        w.ok(args);
        assert!(w.json("show ops.a")["superseded_by"].is_null(), "{args}");
    }
}

#[test]
fn forget_hides_a_memory_and_restore_brings_it_back_whole() {
    let w = store(&[
        ("ops.walrus", "led_to: ops.b"),
        ("ops.b", "depends_on: ops.walrus"),
    ]);
    let before = w.json("show ops.walrus");
    let gone = committed(&w, "forget ops.walrus --reason 'No longer true'");
    assert_eq!(
        [&gone["archived"], &gone["archived_reason"]],
        [NOW, "No longer true"]
    );
    assert_eq!(edges(&gone), ["led_to ops.b"]);
    assert_eq!(w.slugs("list"), ["ops.b"]);
    assert!(!w.slugs("recall walrus").contains(&"ops.walrus".into()));
    assert!(
        w.slugs("recall walrus --archived")
            .contains(&"ops.walrus".into())
    );

    assert_eq!(committed(&w, "restore ops.walrus")["slug"], "ops.walrus");
    assert_eq!(w.json("show ops.walrus"), before);
}

#[test]
fn several_are_forgotten_or_restored_in_one_commit_or_not_at_all() {
    let w = pair();
    for (verb, live) in [("forget", 0), ("restore", 2)] {
        w.refused(&format!("{verb} ops.a ops.absent"))
            .warns("ops.absent");
        let done = committed(&w, &format!("{verb} web.b ops.a"));
        assert_eq!(column(&done, "slug"), ["web.b", "ops.a"]);
        assert_eq!(w.slugs("list").len(), live);
    }
}

#[test]
fn forgetting_again_is_harmless_but_a_live_memory_cannot_be_restored() {
    let w = pair();
    assert_eq!(
        w.unchanged(|| w.json("forget ops.gone"))["archived"],
        "2026-03-01"
    );
    w.refused("restore ops.a").warns("ops.a");
}

#[test]
fn restore_finds_the_last_version_of_a_deleted_memory() {
    for by_hand in [false, true] {
        let w = store(&[("ops.a", ""), ("ops.b", "depends_on: ops.a")]);
        let moved = w.json("revise ops.a --why Latest --domain web --reason R");
        if by_hand {
            w.remove(text(&moved["path"]));
        } else {
            w.ok("learn --remove ops.a");
        }
        w.learn("ops", "Later");
        let back = committed(&w, "restore ops.a");
        assert_eq!(
            [&back["why"], &back["path"]],
            [&moved["why"], &moved["path"]]
        );
        assert_eq!(column(&w.json("show ops.a")["incoming"], "from"), ["ops.b"]);
    }
}

#[test]
fn restore_never_overwrites_the_file_that_took_the_path() {
    let w = pair();
    w.ok("learn --remove ops.a");
    let other = "---\nslug: ops.other\n---\nOther\n";
    w.write(&path_of("ops.a"), other);
    assert_eq!(w.json("restore ops.a")["title"], "a");
    assert_eq!(w.read(&path_of("ops.a")), other);
}

#[test]
fn deleting_a_memory_names_the_edges_left_dangling() {
    for (lines, delete) in [
        ("", "learn --remove"),
        ("kind: decision", "decision delete"),
        ("kind: rule", "rule remove"),
        ("kind: reminder\ndue: 2026-04-01", "reminder remove"),
    ] {
        let w = store(&[("ops.x", lines), ("web.user", "governed_by: ops.x")]);
        w.ok(&format!("{delete} ops.x"))
            .mentions("web.user")
            .mentions("governed_by");
        assert_eq!(w.touched("HEAD"), [path_of("ops.x")]);
    }
}

/// A store with the edges a → b ← c → d → e, a cycle through f, and a short cut through an archived memory.
fn chain() -> World {
    store(&[
        ("ops.a", "led_to: ops.b"),
        ("ops.b", "connects_to: ops.f"),
        ("ops.c", "depends_on: ops.b\ncaused_by: web.d"),
        ("web.d", "see: \"[[web.e]]\""),
        ("web.e", ""),
        ("ops.f", "connects_to: ops.a\nled_to: ops.deleted"),
        (
            "ops.gone",
            "archived: 2026-03-01\nled_to: ops.a\ndepends_on: web.e",
        ),
        ("ops.alone", ""),
    ])
}

#[test]
fn neighbors_are_live_memories_in_both_directions_each_at_its_least_depth() {
    let w = chain();
    for (flag, expected) in [
        ("", "ops.b:1 ops.f:1"),
        ("--depth 2", "ops.b:1 ops.c:2 ops.f:1"),
        ("--depth 9", "ops.b:1 ops.c:2 ops.f:1 web.d:3 web.e:4"),
    ] {
        let found = w.unchanged(|| w.json(&format!("graph neighbors ops.a {flag}")));
        let found = found.as_array().unwrap();
        assert!(found.iter().all(|memory| !memory["via"].is_null()));
        let depths = found
            .iter()
            .map(|m| format!("{}:{}", text(&m["slug"]), m["depth"]));
        assert_eq!(sorted(depths.collect()).join(" "), expected);
    }
    w.ok("graph neighbors ops.a")
        .prints("ops.b")
        .prints("led_to");
    assert_eq!(w.slugs("graph neighbors ops.alone"), NONE);
    w.fails("graph neighbors ops.absent");
}

#[test]
fn a_path_is_the_shortest_through_live_memories() {
    let w = chain();
    let path = w.json("graph path ops.a web.e");
    assert_eq!(
        column(&path, "slug"),
        ["ops.a", "ops.b", "ops.c", "web.d", "web.e"]
    );
    for (step, rel) in (1..).zip(["led_to", "depends_on", "caused_by", "links_to"]) {
        assert!(
            path[step]["via"].to_string().contains(rel),
            "{}",
            path[step]
        );
    }
    assert_eq!(w.slugs("graph path ops.a ops.f"), ["ops.a", "ops.f"]);
    assert_eq!(w.slugs("graph path ops.a ops.alone"), NONE);
    w.fails("graph path ops.a ops.absent");
}
