//! `orient` and `audit`.

use serde_json::json;

use crate::revise::{NONE, rejected, seed, store};
use crate::world::{World, column, sorted, text};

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
fn every_section_is_capped_and_the_spine_keeps_its_newest() {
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

/// Checks which rule flags each memory, `""` being none. Only the stale are listed, each once.
#[track_caller]
fn assert_stale(cases: &[(&str, &str, &str)]) -> World {
    let w = store(&Vec::from_iter(
        cases.iter().map(|(slug, lines, _)| (*slug, *lines)),
    ));
    let found = w.unchanged(|| w.json("audit stale"));
    assert!(
        column(&found, "reason")
            .iter()
            .all(|reason| !reason.is_empty())
    );
    let found = column(&found, "slug")
        .into_iter()
        .zip(column(&found, "rule"));
    let flagged = cases.iter().filter(|(_, _, rule)| !rule.is_empty());
    assert_eq!(
        sorted(found.map(|(slug, rule)| format!("{slug} {rule}")).collect()),
        sorted(
            flagged
                .map(|(slug, _, rule)| format!("{slug} {rule}"))
                .collect()
        ),
    );
    w
}

#[test]
fn a_contradiction_is_stale_until_that_pair_is_resolved() {
    let w = assert_stale(&[
        (
            "ops.a",
            "contradicts: web.b\nresolved: ops.c",
            "contradiction",
        ),
        ("web.b", "title: The old way", "contradiction"),
        ("ops.c", "contradicts: ops.d\nresolved: ops.d", ""),
        ("ops.d", "contradicts: ops.e", ""),
        ("ops.e", "supersedes: ops.d\ncontradicts: ops.gone", ""),
        ("ops.gone", ARCHIVED, ""),
    ]);
    assert_eq!(
        column(&w.json("audit --domain ops"), "conflicts_with"),
        ["web.b"]
    );
    assert_eq!(
        column(&w.json("audit --domain web"), "conflicts_with"),
        ["ops.a"]
    );
    w.ok("audit").prints("ops.a").prints("web.b");
}

#[test]
fn a_memory_filed_under_an_alias_is_stale() {
    assert_stale(&[
        ("ops.ops", "kind: domain\naliases: [infra]", ""),
        ("infra.a", "", "alias"),
    ]);
}

#[test]
fn words_of_age_in_a_title_match_only_whole() {
    assert_stale(&[
        ("ops.a", "title: The OLD queue", "perhaps_superseded"),
        ("ops.b", "title: Cron (deprecated)", "perhaps_superseded"),
        ("ops.c", "title: Replaced cache", "perhaps_superseded"),
        ("ops.d", "title: Legacy login", "perhaps_superseded"),
        ("ops.e", "title: Previous host", "perhaps_superseded"),
        ("ops.f", "title: Alert threshold for the folder", ""),
        ("ops.g", "why: The old one broke", ""),
        ("ops.h", "title: Mastodon feed\ncreated: 2025-01-01", ""),
    ]);
}

#[test]
fn a_question_is_stale_after_thirty_days_unless_resolved() {
    assert_stale(&[
        (
            "ops.a",
            "title: Open question on hosts\ncreated: 2026-02-09",
            "old_question",
        ),
        (
            "ops.b",
            "title: Region TBD\noccurred: 2026-01-01",
            "old_question",
        ),
        ("ops.c", "title: Size TBD\ncreated: 2026-02-12", ""),
        (
            "ops.d",
            "title: Name TBD\ncreated: 2025-01-01\noccurred: 2026-03-01",
            "",
        ),
        (
            "ops.e",
            "title: Port TBD\ncreated: 2025-01-01\nkind: issue\nresolved_by: ops.answer",
            "",
        ),
        (
            "ops.f",
            "title: Resolved open question\ncreated: 2025-01-01",
            "",
        ),
        (
            "ops.g",
            "title: Unresolved zone\ncreated: 2025-01-01",
            "old_question",
        ),
        ("ops.answer", "", ""),
    ]);
}

#[test]
fn equal_titles_in_one_domain_are_duplicates() {
    assert_stale(&[
        ("ops.a", "title: Cache size", "duplicate"),
        ("ops.b", "title: cache SIZE", "duplicate"),
        ("web.c", "title: Cache size", ""),
        ("web.d", "title: Cache size\narchived: 2026-03-01", ""),
    ]);
}

#[test]
fn a_transient_memory_expires_after_seven_days_even_if_revised() {
    assert_stale(&[
        (
            "ops.a",
            "kind: transient\ncreated: 2026-03-05T16:00:00Z\nupdated: 2026-03-12",
            "expired",
        ),
        (
            "ops.b",
            "kind: transient\ncreated: 2026-03-05T17:00:00Z",
            "",
        ),
        ("ops.c", "created: 2020-01-01", ""),
    ]);
}

#[test]
fn a_rule_is_unused_after_thirty_days_with_under_two_edges() {
    assert_stale(&[
        ("ops.once", "kind: rule\ncreated: 2026-01-01", "unused_rule"),
        ("ops.twice", "kind: rule\ncreated: 2026-01-01", ""),
        ("ops.young", "kind: rule\ncreated: 2026-03-01", ""),
        ("ops.x", "governed_by: [ops.once, ops.twice]", ""),
        ("ops.y", "governed_by: ops.twice", ""),
    ]);
}

#[test]
fn a_placeholder_that_led_to_finished_work_is_stale() {
    assert_stale(&[
        ("ops.a", "kind: goal\nled_to: ops.work", "finished"),
        (
            "ops.b",
            "title: 'Story needed: export'\nconnects_to: ops.work",
            "finished",
        ),
        (
            "ops.c",
            "kind: goal\ntitle: Export is done\nled_to: ops.work",
            "",
        ),
        ("ops.d", "kind: goal\ndepends_on: ops.work", ""),
        ("ops.e", "kind: goal\nled_to: ops.halted", ""),
        ("ops.f", "led_to: ops.work", ""),
        ("ops.work", "title: Export shipped", ""),
        ("ops.halted", "title: Abandoned and incomplete", ""),
    ]);
}

#[test]
fn orphans_are_live_lasting_and_unlinked_newest_first() {
    let w = store(&[
        ("ops.a", "created: 2026-01-01"),
        ("ops.b", "created: 2026-02-01"),
        ("ops.from", "see: \"[[ops.to]]\""),
        ("ops.to", ""),
        ("ops.brief", "kind: transient"),
        ("ops.gone", ARCHIVED),
    ]);
    assert_eq!(w.slugs("audit orphans"), ["ops.b", "ops.a"]);
}

#[test]
fn the_latest_archived_comes_first() {
    let w = store(&[
        ("ops.a", "archived: 2026-01-01"),
        ("ops.b", "archived: 2026-03-01\ncreated: 2020-01-01"),
        ("ops.c", "archived: 2026-02-01"),
        ("ops.live", ""),
    ]);
    assert_eq!(w.slugs("audit archived"), ["ops.b", "ops.c", "ops.a"]);
}

#[test]
fn filters_apply_before_the_limit_of_fifty() {
    for (mode, lines) in [
        ("stale", "title: Legacy"),
        ("orphans", ""),
        ("archived", ARCHIVED),
    ] {
        let w = World::new();
        (0..55).for_each(|n| seed(&w, &format!("ops.n{n}"), lines));
        seed(
            &w,
            "web.x",
            &format!("kind: issue\ntags: [rare]\ncreated: 2020-01-01\n{lines}"),
        );
        for filter in ["--domain web", "--kind issue", "--tag rare"] {
            assert_eq!(
                w.slugs(&format!("audit {mode} {filter} --limit 1")),
                ["web.x"]
            );
        }
        assert_eq!(w.slugs(&format!("audit {mode}")).len(), 50);
        assert_eq!(w.slugs(&format!("audit {mode} --limit 99")).len(), 56);
    }
}

#[test]
fn an_empty_store_audits_clean_and_a_bad_mode_or_kind_is_refused() {
    let w = World::new();
    for mode in ["stale", "orphans", "archived", "conflicts"] {
        assert_eq!(w.slugs(&format!("audit {mode}")), NONE);
    }
    assert_eq!(w.json("audit kind_coverage")["legacy_dominant_pct"], 0.0);
    rejected(&w, "audit everything").mentions("orphans");
    rejected(&w, "audit --kind wish").mentions("wish");
}

#[test]
fn conflicts_are_found_from_shared_words_until_they_are_settled() {
    for settle in [
        "connect ops.a contradicts ops.b",
        "connect ops.b resolved ops.a",
        "connect ops.b supersedes ops.a",
        "forget ops.a",
    ] {
        let w = store(&[
            (
                "ops.b",
                "title: Nightly database backups are kept for ninety days",
            ),
            (
                "ops.a",
                "title: Nightly database backups are kept for thirty days",
            ),
            ("ops.c", "title: Invoices are rounded for each line"),
            ("ops.d", "title: The login page uses passkeys"),
        ]);
        let pairs = w.json("audit conflicts");
        assert_eq!(
            [column(&pairs, "a"), column(&pairs, "b")],
            [["ops.a"], ["ops.b"]]
        );
        let similarity = pairs[0]["similarity"].as_f64().unwrap();
        assert!(similarity > 0.0 && similarity <= 1.0, "{pairs}");
        assert!(!text(&pairs[0]["reason"]).is_empty());
        w.ok(settle);
        assert_eq!(w.json("audit conflicts"), json!([]), "{settle}");
    }
}

#[test]
fn kind_coverage_counts_kinds_and_finds_decisions_that_are_something_else() {
    let w = store(&[
        (
            "ops.a",
            "kind: decision\nwhy: We measured it\nupdated: 2026-03-01",
        ),
        (
            "ops.b",
            "kind: decision\ntitle: Should we shard\nupdated: 2026-03-02",
        ),
        ("ops.c", "kind: decision\ntitle: Reject unverified mail"),
        ("ops.d", "kind: rule"),
        ("ops.e", "kind: finding\ntitle: Observed a leak"),
        ("ops.gone", ARCHIVED),
    ]);
    let coverage = w.json("audit kind_coverage");
    assert_eq!(coverage["total"], 5);
    assert_eq!(
        coverage["by_kind"],
        json!({"decision": 3, "rule": 1, "finding": 1})
    );
    assert_eq!(coverage["legacy_dominant_pct"], 80.0);
    assert_eq!(
        column(&coverage["migration_candidates"], "slug"),
        ["ops.b", "ops.a"]
    );
}
