//! `show`, `list`, references and links.

use serde_json::json;

use crate::world::{World, column, sorted};

#[test]
fn a_memory_has_the_same_json_keys_however_little_it_holds() {
    let w = World::new();
    w.write("ops/x.md", "Walrus\n");
    let shown = w.json("show ops.x");
    assert_eq!(shown["incoming"], json!([]));
    for memory in [&shown, &w.json("list")[0], &w.json("recall walrus")[0]] {
        for key in "slug kind title domain path body why created updated".split(' ') {
            assert!(memory.get(key).is_some(), "no {key} in {memory}");
        }
        assert_eq!(memory["why"], json!(null));
        assert_eq!(memory["tags"], json!([]));
        assert_eq!(memory["edges"], json!([]));
    }
}

#[test]
fn a_reference_is_a_slug_an_alias_a_path_or_a_title() {
    let w = World::new();
    w.write(
        "ops/x.md",
        "---\nslug: ops.queue\ntitle: The job queue\naliases: [jobs]\nwhy: Order\n---\nBody text\n",
    );
    for reference in ["ops.queue", "jobs", "ops/x.md", "The job queue"] {
        assert_eq!(w.cmd("show").arg(reference).json()["slug"], "ops.queue");
    }
    w.ok("show jobs")
        .prints("The job queue")
        .prints("Order")
        .prints("Body text");
}

#[test]
fn a_miss_suggests_near_names() {
    let w = World::new();
    w.decide("db", "Postgres", "Known well");
    assert_eq!(w.fails("show db.postgers").warns("db.postgres").stdout, "");
}

#[test]
fn an_ambiguous_title_lists_the_candidates_and_changes_nothing() {
    let w = World::new();
    w.decide("db", "Cache", "Reads");
    w.decide("web", "Cache", "Pages");
    for args in [
        "show Cache",
        "decision update Cache --status accepted",
        "decision delete Cache",
    ] {
        w.refused(args).warns("db.cache").warns("web.cache");
    }
}

#[test]
fn every_spelling_of_a_link_shows_as_incoming() {
    let w = World::new();
    w.write(
        "db/target.md",
        "---\nslug: db.goal\naliases: [aim]\n---\nTarget\n",
    );
    let links = [
        ("wiki", "See [[db.goal]]"),
        ("label", "See [[db.goal|the goal]]"),
        ("alias", "See [[aim]]"),
        ("file", "See [[target]]"),
        ("relative", "See [it](../db/target.md)"),
        ("property", "---\nsee: \"[[db.goal]]\"\n---\n"),
        ("flat", "---\nsupersedes: \"[[db.goal]]\"\n---\n"),
        (
            "edge",
            "---\nedges:\n  - rel: caused_by\n    to: \"[[db.goal]]\"\n---\n",
        ),
        (
            "bare",
            "---\nedges:\n  - {rel: caused_by, to: db.goal}\n---\n",
        ),
    ];
    for (name, content) in links {
        w.write(&format!("web/{name}.md"), content);
    }
    w.write("web/code.md", "Write `[[db.goal]]` to link\n");

    let incoming = w.json("show db.goal")["incoming"].to_string();
    for (name, _) in links {
        assert!(
            incoming.contains(&format!("\"web.{name}\"")),
            "{name}: {incoming}"
        );
    }
    assert!(!incoming.contains("web.code"), "{incoming}");
    assert_eq!(column(&w.json("show web.edge")["edges"], "to"), ["db.goal"]);
    w.ok("show db.goal").prints("web.edge");
}

#[test]
fn links_in_the_body_are_derived_and_never_written() {
    let w = World::new();
    w.learn("db", "Target");
    let note = w.learn("web", "See [[db.target]]");
    let edges = &w.cmd("show").arg(&note.slug).json()["edges"];
    assert_eq!(column(edges, "rel"), ["links_to"]);
    assert_eq!(column(edges, "to"), ["db.target"]);
    assert!(!w.read(&note.path).contains("links_to"));
}

#[test]
fn list_filters_by_domain_kind_tag_and_date() {
    let mut w = World::new();
    for (month, args) in [
        (4, "learn April --domain ops --tags db"),
        (5, "learn May --domain web --tags dba"),
        (6, "learn June --domain ops --type finding"),
    ] {
        w.set("MEMREPO_NOW", format!("2026-0{month}-15T12:00:00Z"));
        w.ok(args);
    }
    assert_eq!(
        sorted(w.slugs("list --domain ops")),
        ["ops.april", "ops.june"]
    );
    assert_eq!(w.slugs("list --kind finding"), ["ops.june"]);
    assert_eq!(w.slugs("list --tag db"), ["ops.april"]);
    assert_eq!(
        w.slugs("list --since 2026-05-01 --until 2026-05-31"),
        ["web.may"]
    );
    assert_eq!(w.slugs("list --limit 2").len(), 2);
}

#[test]
fn list_has_no_limit_of_its_own() {
    let w = World::new();
    for n in 0..150 {
        w.write(&format!("ops/n{n}.md"), "Note\n");
    }
    assert_eq!(w.slugs("list").len(), 150);
}
