//! `graph purge --stale`, and the last-read stamps that it relies on.

use crate::world::memories::{NONE, committed, path_of, rejected, seed, store};
use crate::world::{LATER, World, column, sorted, text};

/// Five days before `LATER`, which is 39 days after the stores are seeded.
const RECENTLY: &str = "2026-04-15T09:30:00Z";

#[track_caller]
fn stale(w: &World, flags: &str) -> Vec<String> {
    let preview = w.unchanged(|| w.json(&format!("graph purge --stale {flags}")));
    assert_eq!(preview["applied"], false);
    sorted(column(&preview["stale"], "slug"))
}

/// The committed lines of every clone's file of last-read stamps.
fn flushed(w: &World) -> Vec<String> {
    let found = w.git_cmd("grep -h . HEAD -- .memrepo/reads").run();
    found.stdout.lines().map(String::from).collect()
}

#[test]
fn a_recalled_note_survives_a_mentioned_one_does_not_and_undo_brings_it_back() {
    let mut w = World::new();
    w.learn("ops", "Walrus");
    let heron = w.learn("ops", "Heron");
    w.set("MEMREPO_NOW", RECENTLY);
    w.ok("recall walrus");
    w.ok("learn --mention ops.heron");
    let before = w.read(&heron.path);

    w.set("MEMREPO_NOW", LATER);
    w.unchanged(|| w.ok("graph purge --stale"))
        .prints("ops.heron")
        .mentions("--apply");
    let done = committed(&w, "graph purge --stale --apply");
    assert_eq!(done["applied"], true);
    assert_eq!(done["days"], 21);
    assert_eq!(column(&done["stale"], "slug"), ["ops.heron"]);
    assert_eq!(w.slugs("list"), ["ops.walrus"]);

    committed(&w, "undo");
    assert_eq!(w.read(&heron.path), before);
}

#[test]
fn creating_revising_hand_editing_and_recalling_count_but_looking_does_not() {
    let slugs = [
        "ops.revised",
        "ops.edited",
        "ops.by-git",
        "ops.pending",
        "ops.walrus",
        "ops.shown",
    ];
    let mut w = store(&slugs.map(|slug| (slug, "")));
    w.set("MEMREPO_NOW", RECENTLY);
    w.append(&path_of("ops.by-git"), "More\n");
    w.git_commit();
    w.append(&path_of("ops.edited"), "More\n");
    w.ok("revise ops.revised --why New");
    w.learn("ops", "Created");
    for args in [
        "recall walrus",
        "show ops.shown",
        "list",
        "orient ops",
        "audit orphans",
    ] {
        w.ok(args);
    }
    w.set("MEMREPO_NOW", LATER);
    w.append(&path_of("ops.pending"), "More\n");
    assert_eq!(stale(&w, ""), ["ops.shown"]);
    assert_eq!(stale(&w, "--days 3").len(), 6);
    w.ok("graph purge --stale --days 3 --apply");
    assert_eq!(w.slugs("list"), ["ops.pending"]);
}

#[test]
fn a_note_turns_stale_after_twenty_one_days() {
    let mut w = store(&[("ops.a", "")]);
    w.set("MEMREPO_NOW", "2026-04-01T16:45:00Z");
    assert_eq!(stale(&w, ""), NONE);
    w.unchanged(|| w.ok("graph purge --stale --apply"));
    w.set("MEMREPO_NOW", "2026-04-03T16:45:00Z");
    assert_eq!(stale(&w, ""), ["ops.a"]);
    assert_eq!(stale(&w, "--days 30"), NONE);
}

#[test]
fn only_notes_are_purged() {
    let notes = "commitment correction decision-note finding insight shift transient";
    let others =
        "document decision rule entity project goal reminder issue option assumption domain recipe";
    let mut w = World::new();
    for kind in notes.split(' ').chain(others.split(' ')) {
        seed(&w, &format!("ops.{kind}"), &format!("kind: {kind}"));
    }
    w.write("ops/plain.md", "Plain\n");
    w.write("ops/broken.md", "---\nkind: insight\ntitle: \"open\n---\n");
    w.git_commit();
    w.set("MEMREPO_NOW", LATER);
    assert_eq!(stale(&w, "").join(" ").replace("ops.", ""), notes);
}

#[test]
fn a_note_stays_while_a_survivor_links_to_it() {
    let mut w = store(&[
        ("ops.choice", "kind: decision\ncaused_by: ops.near"),
        ("ops.near", "see: \"[[ops.far]]\""),
        ("ops.far", ""),
        ("ops.points-out", "led_to: ops.choice"),
        ("ops.ring-a", "led_to: ops.ring-b"),
        ("ops.ring-b", "led_to: ops.ring-a"),
    ]);
    w.set("MEMREPO_NOW", LATER);
    assert_eq!(
        stale(&w, ""),
        ["ops.points-out", "ops.ring-a", "ops.ring-b"]
    );
}

#[test]
fn a_large_purge_is_one_commit_and_one_undo() {
    let mut w = World::new();
    (0..250).for_each(|n| seed(&w, &format!("ops.n{n}"), ""));
    w.git_commit();
    let before = w.files();
    w.set("MEMREPO_NOW", LATER);
    committed(&w, "graph purge --stale --apply");
    assert_eq!(w.slugs("list"), NONE);
    committed(&w, "undo");
    assert!(w.files() == before);
}

#[test]
fn a_purge_needs_stale_and_a_possible_number_of_days() {
    let mut w = store(&[("ops.a", "")]);
    w.set("MEMREPO_NOW", LATER);
    for flags in [
        "",
        "--stale --days=-1",
        "--stale --days soon",
        "--stale --days 99999999999999999999",
    ] {
        rejected(&w, &format!("graph purge --apply {flags}"));
    }
}

#[test]
fn the_latest_read_of_any_clone_counts_and_the_preview_says_when_each_reported() {
    let mut w = store(&[("ops.a", ""), ("ops.b", ""), ("ops.c", "")]);
    w.write(
        ".memrepo/reads/desk",
        "ops.a 2026-03-12\nops.c 2026-03-12\n",
    );
    w.git_commit();
    w.set("MEMREPO_NOW", RECENTLY);
    w.write(
        ".memrepo/reads/laptop",
        "ops.b 2026-04-14\nnonsense\nops.b 2026-01-01\r\nops.a 2026-04-14\n",
    );
    w.git_commit();
    w.set("MEMREPO_NOW", LATER);
    assert_eq!(stale(&w, ""), ["ops.c"]);

    let preview = w.json("graph purge --stale");
    for (clone, day) in [("desk", "2026-03-12"), ("laptop", "2026-04-15")] {
        let mut clones = preview["clones"].as_array().unwrap().iter();
        let found = clones.find(|found| found["clone"] == clone).expect(clone);
        assert!(text(&found["reported"]).starts_with(day), "{found}");
        w.ok("graph purge --stale").mentions(clone).mentions(day);
    }
}

#[test]
fn stamps_ride_on_a_write_at_most_daily() {
    let mut w = store(&[("ops.walrus", ""), ("ops.heron", "")]);
    let mut read_then_write = |now: &str, word: &str| {
        w.set("MEMREPO_NOW", now);
        w.unchanged(|| w.ok(&format!("recall {word}")));
        committed(&w, &format!("learn {now} --domain web"));
        flushed(&w)
    };
    assert_eq!(read_then_write("2026-03-12T18:00:00Z", "walrus"), NONE);
    assert_eq!(
        read_then_write("2026-03-14T09:00:00Z", "absent"),
        ["ops.walrus 2026-03-12"]
    );
    assert_eq!(
        read_then_write("2026-03-14T20:00:00Z", "heron"),
        ["ops.walrus 2026-03-12"]
    );
    assert_eq!(
        read_then_write("2026-03-16T09:00:00Z", "walrus"),
        ["ops.heron 2026-03-14", "ops.walrus 2026-03-16"]
    );
}

#[test]
fn flushed_stamps_outlast_an_undo_and_the_loss_of_local_state() {
    let mut w = store(&[("ops.walrus", ""), ("ops.heron", "")]);
    w.set("MEMREPO_NOW", RECENTLY);
    w.ok("recall walrus");
    w.learn("ops", "Mistake");
    w.ok("undo");
    assert_eq!(flushed(&w), ["ops.walrus 2026-04-15"]);
    std::fs::remove_dir_all(w.path(".git/memrepo")).unwrap();
    w.set("MEMREPO_NOW", LATER);
    assert_eq!(stale(&w, ""), ["ops.heron"]);
}
