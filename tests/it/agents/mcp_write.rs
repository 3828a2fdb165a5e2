//! The tools that record and change: `remember`, `revise`, `forget`, `remind` and `revisions`.

use super::*;
use crate::world::fake_token;
use crate::world::memories::edges;

/// The arguments of `remember` for a memory named Walrus, together with those in `more`.
fn walrus(mut more: Value) -> Value {
    more["label"] = json!("Walrus");
    more["domain"] = json!("ops");
    more
}

fn linked() -> (World, Mcp) {
    let a = "kind: finding\nwhy: Reason\ntags: [x, y]\nled_to: ops.b";
    let mut w = store(&[
        ("ops.a", a),
        ("ops.b", "depends_on: ops.a"),
        ("ops.gone", "archived: 2026-03-01"),
    ]);
    w.set("MEMREPO_NOW", LATER);
    let mcp = Mcp::new(&w);
    (w, mcp)
}

/// The ids of the nodes in a batch's answer.
#[track_caller]
fn node_ids(answers: &Value) -> Vec<&str> {
    let answers = answers.as_array().unwrap().iter();
    answers.map(|answer| text(&answer["node"]["id"])).collect()
}

#[test]
fn remember_commits_a_memory_that_the_command_line_reads() {
    let (w, mut mcp) = serve(&[]);
    let arguments = walrus(json!({
        "description": "Two\nlines", "why_matters": "Reason", "tags": "db 1.10",
        "node_kind": "finding", "keywords": ["blue green", "tusk"],
    }));
    let answer = one_commit(&w, || mcp.call("remember", arguments));
    let node = json!({
        "id": "ops.walrus", "label": "Walrus", "description": "Two\nlines",
        "why_matters": "Reason", "tags": "db 1.10", "domain": "ops", "node_kind": "finding",
        "created_at": NOW, "updated_at": NOW, "occurred_at": null, "archived_at": null,
    });
    assert_has(&answer["node"], node);
    let hints = json!({"suggested_connections": [], "possible_duplicates": []});
    assert_has(&answer, hints);
    assert!(answer["orphan_warning"].is_string(), "{answer}");

    let shown = w.json("show ops.walrus");
    assert_eq!(text(&shown["body"]), "Two\nlines");
    let fields = json!({
        "title": "Walrus", "why": "Reason", "tags": ["db", "1.10"], "kind": "finding",
        "keywords": ["blue green", "tusk"],
    });
    assert_has(&shown, fields);
}

#[test]
fn remember_needs_no_rationale_and_takes_the_kinds_of_both_tools() {
    let (w, mut mcp) = serve(&[]);
    let cases = [
        (json!({}), "decision", "decision"),
        (json!({"transient": true}), "transient", "transient"),
        (
            json!({"transient": true, "node_kind": "goal"}),
            "goal",
            "goal",
        ),
        (json!({"node_kind": "standing"}), "standing", "rule"),
        (json!({"node_kind": "rule"}), "standing", "rule"),
        (json!({"node_kind": "reference"}), "reference", "entity"),
        (json!({"node_kind": "insight"}), "insight", "insight"),
        (
            json!({"node_kind": "correction"}),
            "correction",
            "correction",
        ),
        (json!({"node_kind": "document"}), "document", "document"),
    ];
    for (n, (mut arguments, said, stored)) in cases.into_iter().enumerate() {
        arguments["label"] = json!(format!("Case {n}"));
        arguments["domain"] = json!("ops");
        let node = &mcp.call("remember", arguments)["node"];
        let expected = json!({"node_kind": said, "description": "", "why_matters": ""});
        assert_has(node, expected);
        assert_eq!(w.json(&format!("show ops.case-{n}"))["kind"], stored);
    }
}

#[test]
fn an_identical_create_gives_the_same_memory_and_other_content_a_flagged_second() {
    let (w, mut mcp) = serve(&[("web.walrus", "title: Walrus")]);
    let first = walrus(json!({"description": "Tusks"}));
    let made = mcp.call("remember", first.clone());
    let again = w.unchanged(|| mcp.call("remember", first));
    assert_eq!(again["node"], made["node"]);

    for other in [
        json!({"description": "Ice"}),
        json!({"why_matters": "Fish"}),
    ] {
        let second = one_commit(&w, || mcp.call("remember", walrus(other)));
        let duplicates = ids(&second["possible_duplicates"]);
        assert!(duplicates.contains(&"ops.walrus".into()), "{second}");
        for id in [text(&second["node"]["id"]), "web.walrus"] {
            assert!(!duplicates.contains(&id.into()), "{second}");
        }
    }
    assert_eq!(text(&w.json("show ops.walrus")["body"]), "Tusks");
}

#[test]
fn tags_sent_as_a_json_array_in_a_string_become_two_tags_or_an_error() {
    let (w, mut mcp) = serve(&[("ops.a", "")]);
    let tags = r#"["db","ops"]"#;
    for (tool, arguments, slug) in [
        ("remember", walrus(json!({"tags": tags})), "ops.walrus"),
        ("revise", json!({"id": "ops.a", "tags": tags}), "ops.a"),
    ] {
        match mcp.attempt(tool, &arguments) {
            Ok(_) => assert_eq!(w.cmd("show").arg(slug).json()["tags"], json!(["db", "ops"])),
            Err(said) => assert!(said.contains("tags"), "{said}"),
        }
    }
}

#[test]
fn a_bare_date_stays_that_day_and_a_time_is_kept_in_utc() {
    let mut w = store(&[("ops.a", "why: Reason")]);
    w.set("TZ", "PST8");
    let mut mcp = Mcp::new(&w);
    let dated = walrus(json!({"why_matters": "Reason", "occurred_at": "2025-01-02"}));
    let node = &mcp.call("remember", dated)["node"];
    assert!(text(&node["occurred_at"]).starts_with("2025-01-02"));
    assert_eq!(w.json("show ops.walrus")["occurred"], "2025-01-02");

    for (given, stored) in [
        ("2025-01-03T12:00:00+02:00", json!("2025-01-03T10:00:00Z")),
        ("2025-01-04 12:00:00", json!("2025-01-04T20:00:00Z")),
        ("", Value::Null),
    ] {
        let answer = mcp.call("revise", json!({"id": "ops.a", "occurred_at": given}));
        assert_eq!(answer["node"]["occurred_at"], stored);
    }
}

#[test]
fn related_to_makes_edges_and_skips_targets_that_are_not_live() {
    let (w, mut mcp) = linked();
    let related =
        json!(["ops.a", {"id": "ops.b", "relationship": "caused_by"}, "ops.gone", "no.such"]);
    let arguments = walrus(json!({"related_to": related}));
    let answer = one_commit(&w, || mcp.call("remember", arguments));
    assert_eq!(ids(&answer["skipped_connections"]), ["ops.gone", "no.such"]);
    assert!(answer["skipped_connections"][0]["reason"].is_string());
    assert!(answer["orphan_warning"].is_null(), "{answer}");
    let made = edges(&w.json("show ops.walrus"));
    assert_eq!(made, ["connects_to ops.a", "caused_by ops.b"]);
}

#[test]
fn building_on_a_memory_of_low_trust_gets_a_nudge() {
    let (_w, mut mcp) = serve(&[
        ("ops.shaky", "kind: assumption"),
        ("ops.rival", "kind: finding\ncontradicts: ops.shaky"),
    ]);
    let made = mcp.call("remember", walrus(json!({"related_to": ["ops.shaky"]})));
    assert!(text(&made["trust_nudge"]).contains("ops.shaky"));
    let reworded = mcp.call("revise", json!({"id": "ops.walrus", "label": "Heron"}));
    assert!(text(&reworded["trust_nudge"]).contains("ops.shaky"));
    let tagged = mcp.call("revise", json!({"id": "ops.walrus", "tags": "x"}));
    assert!(tagged["trust_nudge"].is_null(), "{tagged}");
}

#[test]
fn a_bad_remember_changes_nothing() {
    let (w, mut mcp) = serve(&[]);
    let huge = "word ".repeat(1 << 20);
    for (arguments, fact) in [
        (json!({"domain": "ops"}), "label"),
        (json!({"label": " ", "domain": "ops"}), ""),
        (walrus(json!({"node_kind": "musing"})), "finding"),
        (walrus(json!({"occurred_at": "2025-02-30"})), "2025-02-30"),
        (walrus(json!({"description": huge})), "4 MiB"),
        (walrus(json!({"items": []})), "items"),
    ] {
        w.unchanged(|| mcp.fails("remember", arguments, fact));
    }
}

#[test]
fn a_likely_secret_is_refused_and_not_echoed() {
    let (w, mut mcp) = linked();
    let token = fake_token();
    for (tool, arguments) in [
        ("remember", walrus(json!({"description": token}))),
        ("revise", json!({"id": "ops.a", "why_matters": token})),
    ] {
        let said = w.unchanged(|| mcp.fails(tool, arguments, "secret"));
        assert!(!said.contains(&token[4..]), "{said}");
    }
}

#[test]
fn a_batch_is_one_commit_and_answers_in_its_order() {
    let (w, mut mcp) = linked();
    let items = json!([walrus(json!({})), {"label": "Heron", "domain": "web"}]);
    let made = one_commit(&w, || mcp.call("remember", json!({"items": items})));
    assert_eq!(node_ids(&made["nodes"]), ["ops.walrus", "web.heron"]);

    let items = json!([{"id": "ops.b", "label": "Two"}, {"id": "ops.a", "label": "One"}]);
    let updated = &one_commit(&w, || mcp.call("revise", json!({"items": items})))["updated"];
    assert_eq!(node_ids(updated), ["ops.b", "ops.a"]);
    assert_eq!(column(updated, "label"), ["Two", "One"]);
    assert!(updated[0]["connections"].is_array(), "{updated}");

    for (tool, key) in [("remember", "nodes"), ("revise", "updated")] {
        let answer = w.unchanged(|| mcp.call(tool, json!({"items": []})));
        assert_eq!(answer[key], json!([]));
    }
}

#[test]
fn one_bad_item_fails_the_whole_batch_and_is_named_by_position() {
    let (w, mut mcp) = linked();
    let new = walrus(json!({}));
    let change = json!({"id": "ops.a", "label": "One"});
    let forget = json!({"id": "ops.a", "reason": "Done"});
    for (tool, good, bad) in [
        ("remember", &new, json!({"domain": "ops"})),
        ("remember", &new, walrus(json!({"colour": "red"}))),
        ("revise", &change, json!({"id": "ops.gone", "label": "X"})),
        ("revise", &change, json!({"id": "ops.b", "node_kind": "x"})),
        ("revise", &change, json!({"id": "ops.b", "domain": "web"})),
        (
            "forget_all",
            &forget,
            json!({"id": "no.such", "reason": "X"}),
        ),
        ("forget_all", &forget, json!({"id": "ops.b"})),
    ] {
        w.unchanged(|| mcp.fails(tool, json!({"items": [good, bad]}), "item 1"));
    }
    let items = vec![change; 10_001];
    w.unchanged(|| mcp.fails("revise", json!({"items": items}), "000"));
}

#[test]
fn revise_answers_in_both_its_old_and_its_new_shape() {
    let (w, mut mcp) = linked();
    let change = json!({"id": "ops.a", "label": "Walrus", "tags": null});
    let answer = one_commit(&w, || mcp.call("revise", change));
    let node = json!({
        "id": "ops.a", "label": "Walrus", "why_matters": "Reason", "tags": "x y",
        "node_kind": "finding", "domain": "ops", "created_at": NOW, "updated_at": LATER,
    });
    assert_has(&answer["node"], node);
    assert_has(&answer, answer["node"].clone());
    assert!(answer["suggested_connections"].is_array(), "{answer}");

    let connections = answer["connections"].as_array().unwrap();
    assert_eq!(connections.len(), 2);
    for (way, rel) in [("outbound", "led_to"), ("inbound", "depends_on")] {
        let found = connections.iter().find(|it| it["direction"] == way);
        let expected = json!({"relationship": rel, "peer_id": "ops.b", "peer_label": "b"});
        assert_has(found.unwrap(), expected);
    }
}

#[test]
fn revise_sets_and_clears_each_field() {
    let (w, mut mcp) = linked();
    for (argument, value, key, stored) in [
        ("why_matters", json!("New"), "why", json!("New")),
        ("why_matters", json!(""), "why", Value::Null),
        ("tags", json!("p q"), "tags", json!(["p", "q"])),
        ("tags", json!(""), "tags", json!([])),
        ("node_kind", json!("standing"), "kind", json!("rule")),
        ("node_kind", json!("shift"), "kind", json!("shift")),
        ("transient", json!(true), "kind", json!("transient")),
        ("transient", json!(false), "kind", json!("decision")),
        ("keywords", json!(["a b"]), "keywords", json!(["a b"])),
    ] {
        mcp.call("revise", json!({"id": "ops.a", argument: value}));
        assert_eq!(w.json("show ops.a")[key], stored, "{argument}");
    }
    for body in ["Walrus", ""] {
        let answer = mcp.call("revise", json!({"id": "ops.a", "description": body}));
        assert_eq!(answer["description"], body);
    }
}

#[test]
fn a_revision_that_changes_nothing_makes_no_commit() {
    let (w, mut mcp) = linked();
    for arguments in [
        json!({"id": "ops.a"}),
        json!({"id": "ops.a", "label": "a", "tags": "x y"}),
        json!({"id": "ops.a", "domain": "OPS"}),
        json!({"id": "ops.a", "reason": "No move"}),
    ] {
        let answer = w.unchanged(|| mcp.call("revise", arguments));
        assert_eq!(answer["updated_at"], NOW);
    }
}

#[test]
fn a_bad_revise_changes_nothing() {
    let (w, mut mcp) = linked();
    for (arguments, fact) in [
        (json!({"label": "X"}), "id"),
        (json!({"id": "no.such", "label": "X"}), "no.such"),
        (json!({"id": "ops.gone", "label": "X"}), "ops.gone"),
        (json!({"id": "ops.a", "label": ""}), ""),
        (json!({"id": "ops.a", "node_kind": ""}), "kind"),
        (json!({"id": "ops.a", "occurred_at": "soon"}), "soon"),
        (json!({"id": "ops.a", "domain": "web"}), "reason"),
        (
            json!({"id": "ops.a", "domain": "web", "reason": " "}),
            "reason",
        ),
        (
            json!({"id": "ops.a", "domain": "", "reason": "X"}),
            "domain",
        ),
    ] {
        w.unchanged(|| mcp.fails("revise", arguments, fact));
    }
}

#[test]
fn a_move_keeps_the_id_and_revisions_shows_its_reason() {
    let (w, mut mcp) = linked();
    let reason = "It's \"really\" about the site";
    let arguments = json!({"id": "ops.a", "domain": "web", "reason": reason});
    let moved = one_commit(&w, || mcp.call("revise", arguments));
    assert_has(&moved, json!({"id": "ops.a", "domain": "web"}));
    assert!(w.path("web/ops.a.md").exists());

    let log = &mcp.call("revisions", json!({"id": "ops.a"}))["revisions"];
    assert_eq!(*log, w.json("log ops.a"));
    let details = format!("domain (was ops → web): {reason}");
    assert_eq!(log[0]["details"], details);
    let latest = mcp.call("revisions", json!({"limit": 1}));
    assert_eq!(latest["revisions"], json!([w.json("log")[0]]));
    mcp.fails("revisions", json!({"id": "no.such"}), "no.such");
}

#[test]
fn undo_reverts_what_a_tool_did() {
    let (w, mut mcp) = linked();
    mcp.call("revise", json!({"id": "ops.a", "label": "Walrus"}));
    w.ok("undo");
    let recalled = mcp.call("recall", json!({"id": "ops.a"}));
    assert_eq!(recalled["node"]["label"], "a");
}

#[test]
fn forget_needs_a_reason_hides_the_memory_and_can_restore_it() {
    let (w, mut mcp) = linked();
    for (arguments, fact) in [
        (json!({"id": "ops.a"}), "reason"),
        (json!({"id": "ops.a", "reason": " "}), "reason"),
        (json!({"id": "no.such", "reason": "X"}), "no.such"),
    ] {
        w.unchanged(|| mcp.fails("forget", arguments, fact));
    }
    let forget = json!({"id": "ops.a", "reason": "Outdated"});
    one_commit(&w, || mcp.prose("forget", forget.clone()));
    w.unchanged(|| mcp.prose("forget", forget));
    let archived = json!({"archived": LATER, "archived_reason": "Outdated"});
    assert_has(&w.json("show ops.a"), archived);
    mcp.fails("recall", json!({"id": "ops.a"}), "ops.a");

    let restore = json!({"id": "ops.a", "restore": true});
    one_commit(&w, || mcp.prose("forget", restore.clone()));
    w.unchanged(|| mcp.prose("forget", restore));
    let back = mcp.call("recall", json!({"id": "ops.a"}));
    assert_eq!(back["node"]["updated_at"], NOW);
}

#[test]
fn forget_all_archives_each_with_its_reason_in_one_commit() {
    let (w, mut mcp) = linked();
    mcp.fails("forget_all", json!({"items": []}), "items");
    let items = json!([{"id": "ops.a", "reason": "One"}, {"id": "ops.b", "reason": "Two"}]);
    let said = one_commit(&w, || mcp.prose("forget_all", json!({"items": items})));
    for (slug, reason) in [("ops.a", "One"), ("ops.b", "Two")] {
        assert!(said.contains(slug), "{said}");
        assert_eq!(w.cmd("show").arg(slug).json()["archived_reason"], reason);
    }
}

#[test]
fn remind_adds_or_moves_a_reminder_by_one_of_three_ways_to_say_when() {
    let (w, mut mcp) = serve(&[]);
    for (key, when, due) in [
        ("in", "2h", "2026-03-12T18:45:00Z"),
        ("at", LATER, LATER),
        ("due", "2026-05-01", "2026-05-01T00:00:00Z"),
    ] {
        let add = json!({"action": "add", "name": "Renew", "domain": "ops", key: when});
        let expected = json!({"id": "ops.renew", "label": "Renew", "due": due});
        let answer = one_commit(&w, || mcp.call("remind", add));
        assert_has(&answer["reminder"], expected);
    }
    for arguments in [
        json!({"action": "add", "name": "X"}),
        json!({"action": "add", "in": "1d"}),
        json!({"action": "add", "name": "X", "in": "soon"}),
        json!({"action": "add", "name": "X", "in": "1d", "at": LATER}),
        json!({"action": "snooze", "id": "ops.renew"}),
        json!({"action": "ring", "id": "ops.renew"}),
    ] {
        w.unchanged(|| mcp.fails("remind", arguments, ""));
    }
}

#[test]
fn remind_lists_snoozes_archives_and_removes_only_reminders() {
    let (w, mut mcp) = serve(&[
        ("ops.later", "kind: reminder\ndue: 2026-05-01"),
        ("ops.renew", "kind: reminder\ndue: 2026-03-11"),
        ("ops.note", ""),
    ]);
    mcp.fails("remind", json!({"action": "remove", "id": "ops.note"}), "");
    let mut remind = |arguments| mcp.call("remind", arguments);
    let all = remind(json!({"action": "list"}));
    assert_eq!(ids(&all["reminders"]), ["ops.renew", "ops.later"]);

    Agent::new(&w).start().says(&["1. renew"]);
    let snoozed = remind(json!({"action": "snooze", "id": "1", "duration": "1d"}));
    let expected = json!({"id": "ops.renew", "due": "2026-03-13T16:45:00Z"});
    assert_has(&snoozed["reminder"], expected);

    let archived = remind(json!({"action": "archive", "id": "ops.renew"}));
    assert_eq!(archived["reminder"]["archived_at"], NOW);
    let listed = remind(json!({"action": "list", "archived": true}));
    assert_eq!(ids(&listed["reminders"]), ["ops.renew"]);
    remind(json!({"action": "unarchive", "id": "ops.renew"}));
    remind(json!({"action": "remove", "id": "ops.later"}));
    assert_eq!(w.slugs("reminder list"), ["ops.renew"]);
    assert!(!w.path(&path_of("ops.later")).exists());
}
