//! A store that the first release could have written opens whole. Its files are in `tests/fixtures/format-1`.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use crate::world::memories::edges;
use crate::world::{NOW, World, column, sorted};

const FORMAT: &str = include_str!("../../docs/format.md");
/// When the files were committed.
const COMMITTED: &str = "2026-01-10T12:00:00Z";

pub fn files() -> BTreeMap<String, Vec<u8>> {
    let mut folder = World::empty();
    folder.store = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    folder.files()
}

/// A store with the fixture's files as a clone has them, before memrepo has ever run there.
pub fn store() -> World {
    let mut w = World::empty();
    for (path, bytes) in files() {
        w.write(&path, bytes);
    }
    w.write("drafts/ignored.md", "Not a memory\n");
    w.set("MEMREPO_NOW", COMMITTED);
    w.git("init -q -b main");
    w.git_commit();
    w.set("MEMREPO_NOW", NOW);
    w
}

/// The words in backticks.
fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

/// The text of `docs/format.md` from `start` to the next `end`.
fn passage(start: &str, end: &str) -> &'static str {
    let (_, rest) = FORMAT.split_once(start).expect(start);
    rest.split_once(end).expect(end).0
}

fn everything(w: &World) -> Value {
    let lists = ["list", "list --archived"].map(|args| w.json(args));
    let memories = lists.iter().flat_map(|list| list.as_array().unwrap());
    memories.cloned().collect()
}

#[test]
fn the_files_use_every_key_kind_and_relation_of_the_format() {
    let w = store();
    let all =
        String::from_utf8_lossy(&files().into_values().flatten().collect::<Vec<_>>()).into_owned();
    let rows = passage("| Key | Meaning", "\n\n").lines().skip(2);
    for key in rows.flat_map(|row| quoted(row.split('|').nth(1).unwrap())) {
        assert!(all.contains(&format!("\n{key}:")), "no file has `{key}`");
    }
    let kinds = column(&everything(&w), "kind");
    for kind in quoted(passage("**Kinds.**", "`standing`")) {
        assert!(kinds.contains(&kind.into()), "no memory is a {kind}");
    }
    let relations = quoted(passage("**Relations.**", "A property"));
    let expected: Vec<_> = relations.map(|rel| format!("{rel} ops.gone")).collect();
    assert_eq!(edges(&w.json("show ops.every-relation")), expected);
}

#[test]
fn every_file_is_read_with_no_problem_and_none_changes() {
    let w = store();
    let all = w.unchanged(|| everything(&w));
    let mut paths: Vec<_> = files().into_keys().collect();
    paths.retain(|path| path.ends_with(".md") && path != "README.md");
    assert_eq!(sorted(column(&all, "path")), paths);
    let status = w.unchanged(|| w.json("status"));
    for key in ["bad_files", "duplicates"] {
        assert_eq!(status[key], json!([]), "{key}");
    }

    let note = w.learn("ops", "Written by a later release");
    assert_eq!(w.touched("HEAD"), [note.path]);
    assert_eq!(w.commits(), 2);
    w.assert_clean();
}

#[test]
fn every_key_has_its_value() {
    let expected = json!({
        "billing.billing": {
            "kind": "domain", "title": "Billing", "aliases": ["payments"],
            "keywords": ["invoice", "vat"], "exclude": ["vat of paint"],
            "paths": ["src/billing/**"], "repos": ["example.invalid/team/shop", "shop"],
        },
        "billing.integer-cents": {
            "kind": "decision", "domain": "billing", "title": "Store money as integer cents",
            "why": "Float sums drifted by a cent.", "tags": ["currency", "1.10"],
            "recall": "pennies", "aliases": ["ADR-007"], "status": "accepted",
            "mentions": [{"at": "2026-01-04T09:00:00Z", "context": "Planning"}],
            "source": {"id": "adr-7", "hash": "5f3a9c1e"},
            "conflicts": [{"field": "why", "other": "The auditors asked for it."}],
            "occurred": "2026-01-01", "created": "2026-01-02T10:00:00Z",
            "updated": "2026-01-03T10:00:00Z",
            "body": "See [[ADR-001]] and [the runbook](../ops/runbook.md).",
        },
        "billing.floats": {
            "domain": "billing", "archived": "2026-01-02T10:00:00Z",
            "archived_reason": "Replaced", "updated": "2025-06-01T08:00:00Z",
            "superseded_by": ["billing.integer-cents"],
        },
        "billing.march-close": {
            "kind": "finding", "title": "no", "tags": ["audit", "007"],
            "occurred": "2025-03-14", "created": "2025-03-15",
        },
        "billing.gateway": {"kind": "entity", "entity_type": "service"},
        "data-platform.sizes": {
            "domain": "data-platform", "title": "Sizes", "body": "Sizes are in 語.", "tags": ["size", "units"],
        },
        "global.global": {"kind": "domain", "always": true},
        "global.close-faster": {"kind": "goal", "status": "active", "target": "two days"},
        "global.never-force-push": {"kind": "rule"},
        "global.renew": {"due": "2026-03-03T09:00:00Z", "warned": "2026-03-11T09:00:00Z"},
        "inbox.thought": {"domain": "inbox", "title": "thought", "body": "A thought with no home"},
        "ops.every-relation": {"kind": "recipe"},
        "ops.one-map": {"kind": "insight", "title": "One map"},
        "ops.read-lately": {"created": "2025-12-01T08:30:00Z"},
        "ops.runbook": {"kind": "document", "title": "Restore drills", "created": COMMITTED},
    });
    let w = store();
    for (slug, fields) in expected.as_object().unwrap() {
        let memory = w.cmd("show").arg(slug).json();
        for (key, value) in fields.as_object().unwrap() {
            assert_eq!(memory[key], *value, "`{key}` of {memory:#}");
        }
    }

    let decision = w.json("show ADR-007");
    let links = [
        "caused_by billing.march-close",
        "links_to billing.floats",
        "links_to ops.runbook",
        "resolved billing.floats",
        "supersedes billing.floats",
    ];
    assert_eq!(sorted(edges(&decision)), links);
    let [cause, resolution] = [0, 1].map(|n| &decision["edges"][n]);
    assert_eq!(cause["because"], "The audit traced the gap to float sums.");
    assert_eq!(cause["created"], "2026-01-03T10:00:00Z");
    assert_eq!(resolution["verdict"], "superseded");
}

#[test]
fn the_keys_the_settings_and_the_last_reads_take_effect() {
    let w = store();
    let stale = column(&w.json("graph purge --stale")["stale"], "slug");
    assert!(stale.contains(&"kinds.shift".into()), "{stale:?}");
    assert!(!stale.contains(&"ops.read-lately".into()), "{stale:?}");

    // The store's budget has room for the correction, but not for the oldest note.
    let start = w.ok("context");
    start.prints("global.renew").prints("kinds.correction");
    start.prints("global.never-force-push");
    start.omits("ops.read-lately");

    w.program("git", "init -q shop").ok();
    let context = |args: &str| w.cmd(args).cwd(w.home.join("shop")).ok();
    context("context 'Add VAT'").prints("billing.integer-cents");
    context("context --file src/billing/tax.rs").prints("billing.integer-cents");
    context("context 'A vat of paint'").omits("billing.integer-cents");

    for query in ["pennies", "gannet", "currency --domain payments"] {
        let found = w.slugs(&format!("recall {query}"));
        assert_eq!(found, ["billing.integer-cents"], "{query}");
    }
    assert_eq!(
        sorted(w.slugs("list --archived")),
        ["billing.floats", "ops.gone"]
    );
}
