//! Corrections, and mentions of a note.

use serde_json::json;

use crate::world::memories::{NONE, committed, edges, store};
use crate::world::{LATER, NOW, World, column, text};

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

/// Texts of corrections, each with the memory of `records` that it names. None if it names none, or several.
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
