//! `orient`

use serde_json::json;

use crate::world::memories::{seed, store};
use crate::world::{World, column};

const ARCHIVED: &str = "archived: 2026-03-01";

#[track_caller]
fn section(w: &World, name: &str) -> Vec<String> {
    column(&w.json("orient ops")[name], "slug")
}

#[test]
fn orient_counts_and_shows_the_live_memories_of_one_domain() {
    let w = store(&[
        ("ops.rule", "kind: rule\nupdated: 2026-03-03"),
        ("ops.dated", "occurred: 2025-06-01\nupdated: 2026-03-04"),
        ("ops.expired", "kind: transient\ncreated: 2026-01-01"),
        (
            "ops.gone",
            "kind: rule\noccurred: 2025-01-01\narchived: 2026-03-01",
        ),
        (
            "web.other",
            "kind: transient\ncreated: 2026-01-01\noccurred: 2025-01-01",
        ),
    ]);
    let view = w.unchanged(|| w.json("orient OPS"));
    let counts = ["domain", "memories", "archived", "stale_count"].map(|key| &view[key]);
    assert_eq!(json!(counts), json!(["ops", 3, 1, 1]));
    assert_eq!(column(&view["rules"], "slug"), ["ops.rule"]);
    assert_eq!(column(&view["declared_spine"], "slug"), ["ops.dated"]);
    assert_eq!(
        column(&view["recent"], "slug"),
        ["ops.dated", "ops.rule", "ops.expired"]
    );
    w.ok("orient ops")
        .prints("ops.rule")
        .prints("ops.dated")
        .omits("ops.gone");
    w.fails("orient opz").warns("ops");
}

#[test]
fn every_section_is_capped_and_the_timeline_keeps_its_newest() {
    let w = World::new();
    for day in 1..=25 {
        let dates = format!("occurred: 2025-01-{day:02}\nupdated: 2026-02-{day:02}");
        seed(
            &w,
            &format!("ops.n{day}"),
            &format!("kind: rule\nwhy: Walrus\n{dates}"),
        );
        seed(
            &w,
            &format!("web.n{day}"),
            &format!("governed_by: ops.n{day}"),
        );
    }
    let slug = |day| format!("ops.n{day}");
    assert_eq!(
        section(&w, "declared_spine"),
        Vec::from_iter((6..=25).map(slug))
    );
    assert_eq!(
        section(&w, "recent"),
        Vec::from_iter((21..=25).rev().map(slug))
    );
    assert_eq!(section(&w, "rules").len(), 20);
    assert_eq!(section(&w, "significant").len(), 10);
    assert_eq!(
        column(&w.json("orient ops --topic walrus")["relevant"], "slug").len(),
        5
    );
}

#[test]
fn the_rules_most_relied_on_come_first() {
    let w = store(&[
        ("ops.a", "kind: rule"),
        ("ops.b", "kind: rule"),
        ("ops.c", "kind: rule"),
        ("web.x", "governed_by: [ops.b, ops.c]"),
        ("web.y", "governed_by: ops.b"),
    ]);
    assert_eq!(section(&w, "rules"), ["ops.b", "ops.c", "ops.a"]);
}

#[test]
fn significance_comes_from_recent_edges_of_live_memories() {
    let w = store(&[
        ("ops.faded", ""),
        ("ops.once", ""),
        ("ops.twice", ""),
        ("ops.uncounted", ""),
        ("web.a", "depends_on: [ops.once, ops.twice]"),
        ("web.b", "depends_on: ops.twice"),
        (
            "web.c",
            "depends_on: ops.faded\nled_to: ops.faded\ncreated: 2026-02-01",
        ),
        ("web.d", "depends_on: ops.uncounted\ncreated: 2025-11-01"),
        ("web.e", "depends_on: ops.uncounted\narchived: 2026-03-01"),
    ]);
    assert_eq!(
        section(&w, "significant"),
        ["ops.twice", "ops.once", "ops.faded"]
    );
}

#[test]
fn being_superseded_never_raises_a_memory() {
    let w = store(&[
        ("ops.dropped", "kind: rule"),
        ("ops.used", "kind: rule"),
        ("web.a", "supersedes: ops.dropped"),
        ("web.b", "supersedes: ops.dropped"),
        ("web.c", "governed_by: ops.used\ncreated: 2026-02-01"),
    ]);
    assert_eq!(section(&w, "significant"), ["ops.used"]);
    assert_eq!(section(&w, "rules")[0], "ops.used");
    w.ok("orient ops").mentions("superseded");
}

#[test]
fn a_topic_puts_the_relevant_in_place_of_the_significant() {
    let w = store(&[("ops.walrus", ""), ("ops.heron", ""), ("web.walrus", "")]);
    let view = w.json("orient ops --topic walrus");
    assert_eq!(column(&view["relevant"], "slug"), ["ops.walrus"]);
    assert!(view["significant"].is_null());
}

#[test]
fn orient_alone_shows_the_most_recently_active_domain_first() {
    assert_eq!(World::new().json("orient")["domains"], json!([]));
    let w = store(&[
        ("db.a", "created: 2026-01-01"),
        ("ops.b", "created: 2025-01-01"),
        ("ops.c", "created: 2025-01-01\nupdated: 2026-03-01"),
        ("web.d", "created: 2026-02-01"),
        ("past.e", ARCHIVED),
    ]);
    let domains = &w.json("orient")["domains"];
    assert_eq!(column(domains, "domain"), ["ops", "web", "db"]);
    assert_eq!(column(&domains[0]["recent"], "slug"), ["ops.c", "ops.b"]);
}
