//! The `rule`, `entity` and `goal` commands.

use serde_json::json;

use crate::world::memories::{committed, edges, rejected, store};
use crate::world::{World, column, sorted, text};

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
