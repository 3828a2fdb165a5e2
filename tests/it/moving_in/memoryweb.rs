//! `import memoryweb`: its SQLite database, of any age.

use rusqlite::{Connection, params};

use super::*;

const IMPORT: &str = "import memoryweb old/web.db";
/// The first version of the schema, with defaults that keep the inserts short.
const FIRST: &str = "
    CREATE TABLE nodes (
        id TEXT PRIMARY KEY, label TEXT NOT NULL, description TEXT NOT NULL DEFAULT '',
        why_matters TEXT NOT NULL DEFAULT '', domain TEXT NOT NULL DEFAULT 'ops',
        created_at DATETIME NOT NULL DEFAULT '2026-01-05 10:00:00.1234567+00:00',
        updated_at DATETIME NOT NULL DEFAULT '2026-01-06 10:00:00+00:00');
    CREATE TABLE edges (
        id TEXT PRIMARY KEY DEFAULT ('edge-' || hex(randomblob(4))), from_node TEXT NOT NULL,
        to_node TEXT NOT NULL, relationship TEXT NOT NULL, narrative TEXT NOT NULL DEFAULT '',
        created_at DATETIME NOT NULL DEFAULT '2026-01-07 10:00:00+00:00');
    CREATE TABLE schema_migrations (version INTEGER PRIMARY KEY, desc TEXT, applied_at DATETIME);
    INSERT INTO schema_migrations VALUES (15, '', '2026-01-01 00:00:00+00:00');";
const LATEST: &str = "
    ALTER TABLE nodes ADD occurred_at DATETIME;
    ALTER TABLE nodes ADD archived_at DATETIME;
    ALTER TABLE nodes ADD tags TEXT NOT NULL DEFAULT '';
    ALTER TABLE nodes ADD node_kind TEXT NOT NULL DEFAULT 'decision';
    ALTER TABLE edges ADD verdict TEXT;
    CREATE TABLE domain_aliases (alias TEXT PRIMARY KEY, domain TEXT NOT NULL, created_at DATETIME);
    CREATE TABLE audit_log (
        id TEXT PRIMARY KEY, action TEXT NOT NULL, node_id TEXT NOT NULL, node_label TEXT NOT NULL,
        reason TEXT, actioned_at DATETIME NOT NULL, provenance TEXT);";

pub fn source(w: &World, texts: &[&str]) -> &'static str {
    let db = database(w, LATEST);
    for (n, words) in texts.iter().enumerate() {
        let row = params![format!("item-{n}"), format!("Item {n}"), words];
        db.execute(
            "INSERT INTO nodes (id, label, description) VALUES (?, ?, ?)",
            row,
        )
        .unwrap();
    }
    IMPORT
}

/// A new database of the first version, after `sql`.
fn database(w: &World, sql: &str) -> Connection {
    let db = Connection::open(put(w, "old/web.db", "")).unwrap();
    db.execute_batch(&format!("PRAGMA synchronous = OFF; {FIRST} {sql}"))
        .unwrap();
    db
}

fn imported(sql: &str) -> World {
    let w = World::new();
    database(&w, &format!("{LATEST} {sql}"));
    committed(&w, IMPORT);
    idle(&w, IMPORT);
    w
}

#[test]
fn a_memory_keeps_every_field_and_its_old_id() {
    let (title, body) = (
        "yes: \"no\" — [wip] #2",
        "  One\r\n---\r\nkey: value\r\nTwo",
    );
    let w = imported(&format!(
        "INSERT INTO nodes (id, label, description, why_matters, tags, occurred_at) VALUES
         ('yes-no-0a1b2c3d', '{title}', '{body}', 'Why: #1', 'db,  ops 1.10', '2031-03-12 16:45:00+02:00')"
    ));
    let memory = show(&w, "yes-no-0a1b2c3d");
    let expected = json!({
        "kind": "decision", "domain": "ops", "title": title, "body": body.replace('\r', ""), "why": "Why: #1",
        "tags": ["db", "ops", "1.10"], "occurred": "2031-03-12T14:45:00Z", "archived": null,
        "created": "2026-01-05T10:00:00Z", "updated": "2026-01-06T10:00:00Z", "problem": null,
    });
    assert_fields(&memory, expected);
}

#[test]
fn every_kind_arrives_under_its_name_here() {
    let same = [
        "decision",
        "finding",
        "issue",
        "option",
        "assumption",
        "goal",
        "transient",
        "recipe",
    ];
    let renamed = [("standing", "rule"), ("reference", "entity")];
    let kinds = [&same.map(|kind| (kind, kind))[..], &renamed].concat();
    let insert = |(old, _): &(&str, &str)| {
        format!("INSERT INTO nodes (id, label, node_kind) VALUES ('{old}-1', 'A {old}', '{old}');")
    };
    let w = imported(&kinds.iter().map(insert).collect::<String>());
    for (old, new) in kinds {
        assert_eq!(show(&w, &format!("{old}-1"))["kind"], new);
    }
}

#[test]
fn awkward_ids_labels_and_domains_give_distinct_memories() {
    let w = imported(
        "INSERT INTO nodes (id, label, description, domain) VALUES
         ('-0000000a', '备份', '', 'ops'), ('-0000000b', '备份', '', 'ops'),
         ('use-locks-1', 'Use locks', '', 'ops'), ('use-locks-2', 'use locks!', '', 'Ops'),
         ('blank-1', '', 'Only a description', 'ops'), ('lines-1', 'one\ntwo', '', 'ops'),
         ('eu-1', 'Заметка', '', 'Santé & Safety/EU'), ('up-1', 'Up', '', '../out'),
         ('none-1', 'Homeless', '', '')",
    );
    let ids = [
        "-0000000a",
        "-0000000b",
        "use-locks-1",
        "use-locks-2",
        "blank-1",
        "lines-1",
    ];
    let mut slugs = sorted(ids.iter().map(|id| slug(&show(&w, id)).into()).collect());
    slugs.dedup();
    assert_eq!(slugs.len(), ids.len(), "{slugs:?}");
    assert!(
        text(&show(&w, "lines-1")["title"])
            .split_whitespace()
            .eq(["one", "two"])
    );
    for (id, domain) in [
        ("use-locks-2", "ops"),
        ("eu-1", "sante-safety-eu"),
        ("up-1", "out"),
        ("none-1", "inbox"),
    ] {
        assert_eq!(show(&w, id)["domain"], domain);
    }
    w.ok("doctor");
}

#[test]
fn every_form_of_time_is_read_as_utc() {
    let times = [
        "'2026-02-01 10:00:00.123456789+00:00'",
        "'2026-02-01 05:00:00-05:00'",
        "'2026-02-01T10:00:00Z'",
        "'2026-02-01 10:00:00'",
        "'2026-02-01 10:00'",
        "1769940000",
        "1769940000000",
    ];
    let mut w = World::new();
    w.set("TZ", "PST8");
    let db = database(&w, LATEST);
    for (n, time) in times.iter().chain(&["'2026-02-01'"]).enumerate() {
        let row = format!("('t-{n}', 'Time {n}', {time})");
        db.execute_batch(&format!(
            "INSERT INTO nodes (id, label, occurred_at) VALUES {row}"
        ))
        .unwrap();
    }
    committed(&w, IMPORT);
    for (n, time) in times.iter().enumerate() {
        assert_eq!(
            show(&w, &format!("t-{n}"))["occurred"],
            "2026-02-01T10:00:00Z",
            "{time}"
        );
    }
    assert!(text(&show(&w, "t-7")["occurred"]).starts_with("2026-02-01"));
}

#[test]
fn an_archived_memory_keeps_its_date_and_its_latest_reason() {
    let w = imported(
        "INSERT INTO nodes (id, label, domain, archived_at) VALUES
         ('gone-1', 'Gone', 'retired', '2026-02-03 10:00:00+00:00'), ('back-1', 'Back', 'ops', NULL);
         INSERT INTO audit_log (id, action, node_id, node_label, reason, actioned_at) VALUES
         ('z', 'archive', 'gone-1', '', 'Earlier', '2026-02-01 10:00:00+00:00'),
         ('y', 'restore', 'gone-1', '', NULL, '2026-02-02 10:00:00+00:00'),
         ('x', 'archive', 'gone-1', '', 'Latest', '2026-02-03 10:00:00+00:00'),
         ('w', 'archive', 'back-1', '', 'Mistake', '2026-02-01 10:00:00+00:00'),
         ('v', 'restore', 'back-1', '', NULL, '2026-02-02 10:00:00+00:00'),
         ('u', 'purge', 'purged-1', 'Purged', NULL, '2026-02-02 10:00:00+00:00')",
    );
    let gone = json!({"archived": "2026-02-03T10:00:00Z", "archived_reason": "Latest"});
    assert_fields(&show(&w, "gone-1"), gone);
    assert_fields(
        &show(&w, "back-1"),
        json!({"archived": null, "archived_reason": null}),
    );
    assert_eq!(memories(&w).len(), 1);
}

#[test]
fn every_relation_keeps_its_direction_narrative_verdict_and_date() {
    let relations = [
        "blocked_by",
        "caused_by",
        "connects_to",
        "contradicts",
        "depends_on",
        "governed_by",
        "is_example_of",
        "led_to",
        "resolved",
        "resolved_by",
        "supersedes",
        "unblocks",
    ];
    let rows = relations.map(|rel| format!("('a-1', 'b-1', '{rel}', 'Since: {rel}')"));
    let w = imported(&format!(
        "INSERT INTO nodes (id, label, domain, archived_at) VALUES
         ('a-1', 'A', 'ops', NULL), ('b-1', 'B', 'web', '2026-02-03 10:00:00+00:00');
         INSERT INTO edges (from_node, to_node, relationship, narrative) VALUES {};
         UPDATE edges SET verdict = 'reconciled' WHERE relationship = 'resolved'",
        rows.join(", ")
    ));
    let (from, to) = (show(&w, "a-1"), show(&w, "b-1"));
    assert_eq!(sorted(edges(&from)), relations.map(|rel| edge(rel, &to)));
    assert_eq!(edges(&to), NONE);
    for link in items(&from["edges"]) {
        let rel = text(&link["rel"]);
        let expected = json!({
            "because": format!("Since: {rel}"), "created": "2026-01-07T10:00:00Z",
            "verdict": (rel == "resolved").then_some("reconciled"),
        });
        assert_fields(link, expected);
    }
}

#[test]
fn repeated_unknown_and_circular_edges_lose_no_link_or_narrative() {
    let w = imported(
        "INSERT INTO nodes (id, label) VALUES ('a-1', 'A'), ('b-1', 'B'), ('c-1', 'C'), ('d-1', 'D');
         INSERT INTO edges (from_node, to_node, relationship, narrative) VALUES
         ('a-1', 'b-1', 'led_to', 'Walrus'), ('a-1', 'b-1', 'led_to', 'Heron'),
         ('b-1', 'a-1', 'inspired by', 'Otter'), ('c-1', 'a-1', '', 'Badger'),
         ('d-1', 'd-1', 'connects_to', '')",
    );
    for (from, to) in [("a-1", "b-1"), ("b-1", "a-1"), ("c-1", "a-1")] {
        assert_eq!(
            column(&show(&w, from)["edges"], "to"),
            [slug(&show(&w, to))]
        );
    }
    for narrative in ["Walrus", "Heron", "Otter", "Badger"] {
        assert!(stored(&w, narrative), "{narrative}");
    }
    assert_eq!(memories(&w).len(), 4);
}

#[test]
fn domain_aliases_go_on_the_domains_node_through_chains_and_past_cycles() {
    let w = imported(
        "INSERT INTO nodes (id, label) VALUES ('a-1', 'A');
         INSERT INTO domain_aliases (alias, domain) VALUES
         ('sysadmin', 'infra'), ('infra', 'ops'), ('x', 'y'), ('y', 'x'), ('lost', 'nowhere')",
    );
    assert_eq!(
        strings(&w.json("domain get ops")["aliases"]),
        ["infra", "sysadmin"]
    );
    assert_eq!(w.json("learn Walrus --domain sysadmin")["domain"], "ops");
}

#[test]
fn older_files_are_read_by_their_columns_whatever_version_they_claim() {
    for (migration, kind) in [
        ("", "decision"),
        (
            "ALTER TABLE nodes ADD transient INTEGER DEFAULT 0;",
            "decision",
        ),
        (
            "ALTER TABLE nodes ADD transient INTEGER DEFAULT 1;",
            "transient",
        ),
        (
            "ALTER TABLE nodes ADD decision_type TEXT DEFAULT 'standing';",
            "rule",
        ),
    ] {
        let w = World::new();
        let rows = "INSERT INTO nodes (id, label) VALUES ('a-1', 'A'), ('b-1', 'B');
            INSERT INTO edges (from_node, to_node, relationship) VALUES ('a-1', 'b-1', 'led_to')";
        database(&w, &format!("{migration} {rows}"));
        committed(&w, IMPORT);
        let memory = show(&w, "a-1");
        assert_eq!(memory["kind"], kind, "{migration}");
        assert_eq!(edges(&memory), [edge("led_to", &show(&w, "b-1"))]);
    }
}

#[test]
fn a_table_of_vectors_that_plain_sqlite_cannot_read_is_passed_over() {
    let w = imported(
        "INSERT INTO nodes (id, label) VALUES ('a-1', 'Walrus');
         PRAGMA writable_schema = ON;
         INSERT INTO sqlite_master VALUES ('table', 'node_embeddings', 'node_embeddings', 0,
         'CREATE VIRTUAL TABLE node_embeddings USING vec0(node_id TEXT, embedding float[1024])')",
    );
    assert_eq!(show(&w, "a-1")["title"], "Walrus");
}

#[test]
fn a_database_in_use_is_read_with_its_log_and_not_written() {
    let w = World::new();
    let sql = "PRAGMA journal_mode = WAL; INSERT INTO nodes (id, label) VALUES ('a-1', 'Walrus')";
    let _open = database(&w, sql);
    // Closing a file in this process would drop SQLite's locks on it.
    let sums = || w.program("cksum", "old/web.db old/web.db-wal").ok().stdout;
    let before = sums();
    committed(&w, IMPORT);
    assert_eq!(show(&w, "a-1")["title"], "Walrus");
    assert_eq!(sums(), before);
}

#[test]
fn a_file_that_is_not_such_a_database_is_refused() {
    let w = World::new();
    put(&w, "old/web.db", "Some text, which is no database.\n");
    w.refused(IMPORT).warns("web.db");
    database(&w, "DROP TABLE nodes");
    w.refused(IMPORT).warns("web.db");
}
