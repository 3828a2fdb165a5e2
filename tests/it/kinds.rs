//! Rules, entities, goals, reminders, mentions and corrections.

use serde_json::json;

use crate::revise::{NONE, committed, edges, rejected, seed, store};
use crate::world::{LATER, NOW, World, column, sorted, text};

#[test]
fn a_rule_records_its_text_and_says_when_it_fires() {
    let w = World::new();
    w.ok("rule add --domain db --text 'Back up first' --rationale Safety --keywords migrate,drop --path 'sql/**'")
        .mentions("migrate")
        .mentions("sql/**");
    let rule = w.json("show db.back-up-first");
    assert_eq!([&rule["kind"], &rule["why"]], ["rule", "Safety"]);
    assert_eq!(text(&rule["body"]), "Back up first");
    assert_eq!(rule["keywords"], json!(["migrate", "drop"]));
    assert_eq!(rule["paths"], json!(["sql/**"]));
    assert!(!w.read(text(&rule["path"])).contains("title:"));
}

#[test]
fn a_rule_is_updated_in_place() {
    let w = World::new();
    w.ok("rule add --domain db --text First --rationale Safety --keywords a,b");
    let rule = committed(
        &w,
        "rule update db.first --text Second --keywords c --path '*.sql'",
    );
    assert_eq!([&rule["slug"], &rule["why"]], ["db.first", "Safety"]);
    assert_eq!(text(&rule["body"]), "Second");
    assert_eq!(
        [&rule["keywords"], &rule["paths"]],
        [&json!(["c"]), &json!(["*.sql"])]
    );
    let rule = w.json("rule update db.first --rationale Speed --keywords ''");
    assert_eq!(rule["why"], "Speed");
    assert!(rule["keywords"].is_null());
}

#[test]
fn rules_are_numbered_per_domain_oldest_first_and_removed_by_number() {
    let w = store(&[
        ("db.a", "kind: rule\ncreated: 2026-02-02"),
        ("db.z", "kind: standing\ncreated: 2026-02-01"),
        (
            "db.gone",
            "kind: rule\ncreated: 2026-01-01\narchived: 2026-03-01",
        ),
        ("db.note", ""),
        ("web.m", "kind: rule"),
    ]);
    let listed = w.json("rule list");
    let rules = listed.as_array().unwrap().iter();
    let numbers = rules.map(|rule| format!("{}:{}", text(&rule["slug"]), rule["index"]));
    assert_eq!(sorted(numbers.collect()), ["db.a:2", "db.z:1", "web.m:1"]);
    for index in [0, 3] {
        rejected(&w, &format!("rule remove --domain db --index {index}"));
    }
    committed(&w, "rule remove --domain db --index 1");
    assert_eq!(w.slugs("rule list --domain db"), ["db.a"]);
}

#[test]
fn an_entity_is_added_found_and_updated() {
    let w = store(&[("db.note", "")]);
    assert_eq!(
        w.json("entity add --name Operator --domain db")["entity_type"],
        "person"
    );
    let added = committed(
        &w,
        "entity add --name Postgres --domain db --entity-type tool --description Primary --project Migration",
    );
    assert_eq!([&added["kind"], &added["entity_type"]], ["entity", "tool"]);
    assert_eq!(edges(&added), ["part_of db.migration"]);
    assert_eq!(text(&w.json("entity get Postgres")["body"]), "Primary");
    assert_eq!(
        sorted(w.slugs("entity list")),
        ["db.operator", "db.postgres"]
    );

    let new = committed(
        &w,
        "entity update db.postgres --name PG --entity-type service --description Replica",
    );
    assert_eq!(
        [&new["slug"], &new["title"], &new["entity_type"]],
        ["db.postgres", "PG", "service"]
    );
    assert_eq!(text(&new["body"]), "Replica");
    assert_eq!(edges(&new), edges(&added));
    assert_eq!(
        edges(&w.json("entity update db.operator --project Migration")),
        edges(&added)
    );
}

#[test]
fn a_note_links_to_the_entity_that_exists() {
    let w = World::new();
    w.ok("entity add --name Postgres --domain db --entity-type tool");
    let note = w.json("learn 'Needs a replica' --domain db --entity Postgres");
    assert_eq!(edges(&note), ["about db.postgres"]);
    assert_eq!(column(&w.json("entity list"), "entity_type"), ["tool"]);
}

#[test]
fn a_goal_starts_active_in_global_and_is_updated_in_place() {
    let w = store(&[("db.note", "")]);
    let goal = committed(&w, "goal add --name Ship --target 1.10");
    let fields = ["slug", "kind", "status", "target"].map(|key| text(&goal[key]));
    assert_eq!(fields, ["global.ship", "goal", "active", "1.10"]);
    w.ok("goal add --name Shard --domain db");
    assert_eq!(sorted(w.slugs("goal list")), ["db.shard", "global.ship"]);

    let goal = w.json("goal update Ship --status done");
    assert_eq!([&goal["status"], &goal["target"]], ["done", "1.10"]);
    let goal = w.json("goal update Ship --target ''");
    assert_eq!(goal["status"], "done");
    assert!(goal["target"].is_null());
}

#[test]
fn a_verb_refuses_a_missing_memory_or_one_of_another_kind() {
    let w = store(&[("ops.note", "")]);
    for verb in [
        "rule update REF --text X",
        "rule remove REF",
        "entity get REF",
        "entity update REF --name X",
        "goal update REF --status done",
        "reminder snooze REF 1d",
        "reminder archive REF",
        "reminder unarchive REF",
        "reminder remove REF",
    ] {
        for slug in ["ops.absent", "ops.note"] {
            w.refused(&verb.replace("REF", slug)).warns(slug);
        }
    }
    w.refused("learn --mention ops.absent").warns("ops.absent");
}

#[test]
fn blank_text_and_empty_updates_are_refused() {
    let w = store(&[("ops.e", "kind: entity"), ("ops.g", "kind: goal")]);
    w.ok("rule add --domain ops --text R");
    for args in [
        "rule add --domain ops --text ' '",
        "rule add --domain '' --text X",
        "rule add --domain ops --text X --path 'a/['",
        "rule update ops.r --text ''",
        "rule update ops.r",
        "rule remove",
        "entity add --domain ops --name ' '",
        "entity update ops.e --name ''",
        "entity update ops.e",
        "goal add --name ''",
        "goal update ops.g",
        "reminder add --name ' ' --in 1d",
    ] {
        rejected(&w, args);
    }
}

#[test]
fn a_reminder_is_due_after_a_duration_at_a_time_or_at_local_midnight() {
    let mut w = World::new();
    w.set("TZ", "EST5");
    for (when, due) in [
        ("--in 30s", "2026-03-12T16:45:30Z"),
        ("--in 3m", "2026-03-12T16:48:00Z"),
        ("--in 2h", "2026-03-12T18:45:00Z"),
        ("--in 1d", "2026-03-13T16:45:00Z"),
        ("--at 2026-04-01T09:00:00+02:00", "2026-04-01T07:00:00Z"),
        ("--at '2026-04-01 09:00'", "2026-04-01T14:00:00Z"),
    ] {
        assert_eq!(
            committed(&w, &format!("reminder add --name Renew {when}"))["due"],
            due
        );
    }
    w.ok("reminder add --name Renew --due 2026-05-01");
    w.set("MEMREPO_NOW", "2026-05-01T04:59:00Z");
    w.ok("reminder list").omits("DUE NOW");
    w.set("MEMREPO_NOW", "2026-05-01T05:01:00Z");
    w.ok("reminder list").prints("DUE NOW");
    assert_eq!(w.slugs("reminder list"), ["global.renew"]);
}

#[test]
fn an_impossible_time_or_duration_is_refused() {
    let w = store(&[("ops.r", "kind: reminder\ndue: 2026-04-01")]);
    for when in [
        "",
        "--due 2026-02-30",
        "--at 2026-04-01T25:00:00Z",
        "--at never",
        "--in 1d --due 2026-04-01",
    ] {
        rejected(&w, &format!("reminder add --name X {when}"));
    }
    for duration in [
        "",
        "5",
        "d",
        "3x",
        "-1d",
        "1é",
        "9999999999d",
        "99999999999999999999s",
    ] {
        rejected(&w, &format!("reminder add --name X --in='{duration}'"));
        rejected(&w, &format!("reminder snooze ops.r -- '{duration}'"));
    }
}

fn reminders() -> World {
    store(&[
        ("ops.future", "kind: reminder\ndue: 2026-04-01T00:00:00Z"),
        (
            "ops.late",
            "kind: reminder\ndue: 2026-03-10T00:00:00Z\nwarned: 2026-03-11T00:00:00Z",
        ),
        ("web.latest", "kind: reminder\ndue: 2026-03-01T00:00:00Z"),
        ("ops.note", ""),
    ])
}

#[test]
fn a_known_name_moves_the_reminder_and_brings_it_back() {
    let w = reminders();
    assert_eq!(
        w.slugs("reminder list"),
        ["web.latest", "ops.late", "ops.future"]
    );
    committed(&w, "reminder archive ops.late");
    assert_eq!(w.slugs("reminder list"), ["web.latest", "ops.future"]);
    assert!(
        w.slugs("reminder list --archived")
            .contains(&"ops.late".into())
    );
    w.ok("reminder add --name late --domain ops --in 90d");
    assert_eq!(
        w.slugs("reminder list"),
        ["web.latest", "ops.future", "ops.late"]
    );
}

#[test]
fn snooze_counts_from_now_and_clears_the_warning() {
    let w = reminders();
    for slug in ["ops.late", "ops.future"] {
        let snoozed = committed(&w, &format!("reminder snooze {slug} 2h"));
        assert_eq!(snoozed["due"], "2026-03-12T18:45:00Z");
        assert!(snoozed["warned"].is_null());
    }
}

#[test]
fn unarchive_keeps_a_future_time_or_else_makes_it_due_now() {
    let w = reminders();
    for (slug, due) in [("ops.future", "2026-04-01T00:00:00Z"), ("ops.late", NOW)] {
        assert_eq!(w.json(&format!("reminder archive {slug}"))["archived"], NOW);
        let back = w.json(&format!("reminder unarchive {slug}"));
        assert_eq!(back["due"], due);
        assert!(back["archived"].is_null());
    }
}

#[test]
fn due_now_numbers_hold_until_the_list_is_shown_again() {
    let w = reminders();
    w.refused("reminder archive 1");
    w.unchanged(|| w.ok("reminder list"));
    w.refused("reminder archive 3");
    w.refused("reminder archive 0");
    committed(&w, "reminder remove 1");
    w.refused("reminder remove 1");
    assert_eq!(w.json("reminder snooze 2 1s")["slug"], "ops.late");

    seed(&w, "ops.new", "kind: reminder\ndue: 2026-03-05");
    w.ok("reminder list");
    assert_eq!(w.json("reminder archive 1")["slug"], "ops.new");
}

#[test]
fn a_mention_is_recorded_without_making_the_note_newer() {
    let mut w = World::new();
    w.learn("ops", "Walrus");
    w.ok("learn --mention ops.walrus");
    w.set("MEMREPO_NOW", LATER);
    let note = committed(&w, "learn --mention ops.walrus --context 'In review'");
    assert_eq!(column(&note["mentions"], "at"), [NOW, LATER]);
    assert_eq!(note["mentions"][1]["context"], "In review");
    assert_eq!(note["updated"], NOW);
}

/// Texts of corrections, each with the record of `records` that it alone names.
pub const CORRECTIONS: [(&str, Option<&str>); 10] = [
    ("It is daily, unlike ops.backup.", Some("ops.backup")),
    ("\"Backups run weekly\" is wrong", Some("ops.backup")),
    ("We no longer store money as cents", Some("pay.cents")),
    (
        "pay.cents, or \"Store money as cents\", is wrong",
        Some("pay.cents"),
    ),
    ("Backups run weekly is wrong", None),
    ("\"Backups run\" is wrong", None),
    ("We do not use Postgres", None),
    ("Neither ops.backups nor devops.backup exists", None),
    ("Both ops.backup and pay.cents are wrong", None),
    ("Do not ship on Fridays", None),
];

pub fn records() -> World {
    let w = store(&[
        ("pay.cents", "kind: decision\ntitle: Store money as cents"),
        ("db.short", "kind: decision\ntitle: Use Postgres"),
        ("ops.twin", "kind: decision\ntitle: Ship on Fridays"),
        ("web.twin", "kind: decision\ntitle: Ship on Fridays"),
    ]);
    w.write(
        "ops/backup.md",
        "---\nslug: ops.backup\nkind: insight\n---\nBackups run weekly\n",
    );
    w.git_commit();
    w
}

#[test]
fn a_correction_that_names_exactly_one_record_is_linked_to_it() {
    for (correction, target) in CORRECTIONS {
        let w = records();
        let before = w.commits();
        let note = w
            .cmd("learn --domain ops --type correction")
            .arg(correction)
            .json();
        let expected = Vec::from_iter(target.map(|slug| format!("corrects {slug}")));
        assert_eq!(edges(&note), expected, "{correction}");
        assert_eq!(w.commits(), before + 1);
    }
}

#[test]
fn a_note_of_another_type_corrects_nothing() {
    assert_eq!(
        edges(&records().json("learn 'See ops.backup' --domain ops")),
        NONE
    );
}
