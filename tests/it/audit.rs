//! `audit`

use serde_json::json;

use crate::world::memories::{NONE, rejected, seed, store};
use crate::world::{World, column, sorted, text};

const ARCHIVED: &str = "archived: 2026-03-01";

/// Checks which rule of `audit stale` flags each memory, where `""` means none. Only the flagged memories may
/// be listed, each once.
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
