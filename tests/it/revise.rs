//! `revise`, single and batch.

use serde_json::{Value, json};

use crate::world::memories::{committed, edges, path_of, rejected, store};
use crate::world::{Cmd, LATER, NOW, World, column, fake_token, text};

fn linked_store() -> World {
    store(&[
        (
            "ops.a",
            "kind: finding\nwhy: Reason\ntags: [x, y]\nled_to: ops.b",
        ),
        ("ops.b", "depends_on: ops.a"),
        ("ops.gone", "archived: 2026-03-01"),
    ])
}

fn batch(w: &World, items: Value) -> Cmd {
    w.cmd("revise --batch -").stdin(items.to_string())
}

#[test]
fn only_the_given_field_and_the_time_change() {
    let mut w = linked_store();
    w.set("MEMREPO_NOW", LATER);
    for (flag, key, value) in [
        ("--title One", "title", json!("One")),
        ("--title Two", "title", json!("Two")),
        ("--body Three", "body", json!("Three")),
        ("--body Four", "body", json!("Four")),
        ("--why Five", "why", json!("Five")),
        ("--why Six", "why", json!("Six")),
        ("--tags p,1.10", "tags", json!(["p", "1.10"])),
        ("--kind issue", "kind", json!("issue")),
        ("--kind option", "kind", json!("option")),
        ("--occurred 2025-01-02", "occurred", json!("2025-01-02")),
        (
            "--occurred 2025-01-03T12:00:00+02:00",
            "occurred",
            json!("2025-01-03T10:00:00Z"),
        ),
        ("--why ''", "why", Value::Null),
        ("--tags ''", "tags", json!([])),
        ("--occurred ''", "occurred", Value::Null),
    ] {
        let show = || {
            let mut memory = w.json("show ops.a");
            memory["body"] = json!(memory["body"].as_str().map(str::trim_end));
            memory
        };
        let mut expected = show();
        expected[key] = value;
        expected["updated"] = json!(LATER);
        assert_eq!(
            committed(&w, &format!("revise ops.a {flag}"))["slug"],
            "ops.a"
        );
        assert_eq!(show(), expected, "{flag}");
        assert_eq!(w.touched("HEAD"), [path_of("ops.a")]);
    }
}

#[test]
fn comments_unknown_keys_and_line_ends_stay() {
    let w = World::new();
    let original = format!(
        "\u{feff}---\r\n# check first\r\nowner: 'ops'\r\nslug: ops.x\r\nwhy: Before\r\n\
         created: {NOW}\r\nupdated: {NOW}\r\n---\r\nBody\r\n"
    );
    w.write("ops/x.md", &original);
    w.ok("revise ops.x --why After");
    assert_eq!(w.read("ops/x.md"), original.replace("Before", "After"));
}

#[test]
fn a_revision_that_changes_nothing_makes_no_commit() {
    let mut w = linked_store();
    w.set("MEMREPO_NOW", LATER);
    for flags in [
        "--why Reason --tags x,y",
        "--kind finding",
        "--domain OPS",
        "--occurred ''",
    ] {
        w.unchanged(|| w.ok(&format!("revise ops.a {flags}")));
    }
}

#[test]
fn a_bad_revision_is_explained_and_changes_nothing() {
    let w = linked_store();
    for (args, fact) in [
        ("ops.absent --why X", "ops.absent"),
        ("ops.gone --why X", "archived"),
        ("ops.a --why X --kind wish", "wish"),
        ("ops.a --kind ''", "kind"),
        ("ops.a --why X --occurred 2026-02-30", "2026-02-30"),
        ("ops.a --occurred soon", "soon"),
        ("ops.a --transient maybe", "maybe"),
        ("ops.a --title '' --body ''", "ops.a"),
        ("ops.a --domain web", "reason"),
        ("ops.a --domain web --reason ' '", "reason"),
        ("ops.a --domain '' --reason R", "domain"),
    ] {
        rejected(&w, &format!("revise {args}")).mentions(fact);
    }
    rejected(&w, "revise ops.a");
    rejected(&w, "revise --why X");
}

#[test]
fn a_file_with_broken_front_matter_is_not_rewritten() {
    let w = World::new();
    w.write("ops/x.md", "---\ntitle: \"half open\n---\nBody\n");
    w.git_commit();
    w.refused("revise ops/x.md --tags a").warns("ops/x.md");
}

#[test]
fn a_secret_is_refused_in_a_field_or_a_reason() {
    let w = linked_store();
    let token = fake_token();
    for args in [
        "revise ops.a --domain web --reason",
        "connect ops.a caused_by ops.b --because",
        "forget ops.a --reason",
        "learn --mention ops.a --context",
        "revise ops.a --body",
    ] {
        w.refused(&format!("{args} {token}")).omits(&token);
    }
    committed(&w, &format!("revise ops.a --allow-secret --body {token}"));
}

#[test]
fn a_move_keeps_the_slug_and_the_edges_and_logs_its_reason() {
    let w = linked_store();
    let reason = "It's \"front end\": see #12";
    let moved = w
        .cmd("revise ops.a --domain Web --reason")
        .arg(reason)
        .json();
    assert_eq!([&moved["slug"], &moved["domain"]], ["ops.a", "web"]);
    assert!(text(&moved["path"]).starts_with("web/"));
    assert!(w.path(text(&moved["path"])).exists());
    assert!(!w.path(&path_of("ops.a")).exists());
    assert_eq!(edges(&moved), ["led_to ops.b"]);
    assert_eq!(column(&w.json("show ops.a")["incoming"], "from"), ["ops.b"]);

    let line = format!("domain (was ops → web): {reason}");
    assert!(w.git("log -1 --format=%B").contains(&line));
    w.ok("log ops.a").prints(&line);
    w.assert_clean();
}

#[test]
fn a_move_neither_overwrites_a_file_nor_changes_a_derived_slug() {
    let w = World::new();
    w.write("ops/x.md", "Walrus\n");
    w.write("web/x.md", "Heron\n");
    let moved = w.json("revise ops.x --domain web --reason Misfiled");
    assert_eq!([&moved["slug"], &moved["domain"]], ["ops.x", "web"]);
    assert_eq!(text(&w.json("show ops.x")["body"]), "Walrus");
    assert_eq!(w.read("web/x.md"), "Heron\n");
}

#[test]
fn transient_maps_to_a_kind_and_an_explicit_kind_wins() {
    for (flags, item, kind) in [
        ("--transient true", json!({"transient": true}), "transient"),
        ("--transient false", json!({"transient": false}), "decision"),
        (
            "--transient true --kind issue",
            json!({"transient": true, "node_kind": "issue"}),
            "issue",
        ),
        ("--kind standing", json!({"node_kind": "standing"}), "rule"),
        (
            "--kind reference",
            json!({"node_kind": "reference"}),
            "entity",
        ),
    ] {
        let w = store(&[("ops.a", "why: R"), ("ops.b", "why: R")]);
        assert_eq!(w.json(&format!("revise ops.a {flags}"))["kind"], kind);
        let mut item = item;
        item["id"] = json!("ops.b");
        assert_eq!(batch(&w, json!([item])).json()[0]["kind"], kind);
    }
}

#[test]
fn occurred_needs_no_rationale() {
    let w = linked_store();
    assert_eq!(
        w.json("revise ops.b --occurred 2031-05-06")["occurred"],
        "2031-05-06"
    );
    for (given, kept) in [("2020-01-02", json!("2020-01-02")), ("", Value::Null)] {
        let revised = batch(&w, json!([{"id": "ops.b", "occurred_at": given}])).json();
        assert_eq!(revised[0]["occurred"], kept);
    }
}

#[test]
fn a_batch_is_one_commit_and_answers_in_input_order() {
    let w = linked_store();
    let items = json!([
        {"id": "ops.b", "label": "New", "description": "Text", "domain": "web", "reason": "Misfiled"},
        {"id": "ops.a", "why_matters": null, "tags": "p q"},
    ]);
    std::fs::write(w.home.join("items.json"), items.to_string()).unwrap();
    let revised = committed(&w, "revise --batch items.json");
    assert_eq!(column(&revised, "slug"), ["ops.b", "ops.a"]);
    assert_eq!(column(&revised, "domain"), ["web", "ops"]);
    assert_eq!(column(&revised, "title"), ["New", "a"]);
    assert_eq!(text(&revised[0]["body"]), "Text");
    assert_eq!(revised[1]["why"], "Reason");
    assert_eq!(revised[1]["tags"], json!(["p", "q"]));
    w.ok("log ops.b").prints("domain (was ops → web): Misfiled");
}

#[test]
fn a_repeated_id_is_applied_in_order() {
    let w = linked_store();
    let items = json!([
        {"id": "ops.a", "label": "First", "why_matters": "Kept", "domain": "web", "reason": "R"},
        {"id": "ops.a", "label": "Second"},
    ]);
    assert_eq!(column(&batch(&w, items).json(), "slug"), ["ops.a", "ops.a"]);
    let a = w.json("show ops.a");
    assert_eq!(
        [&a["title"], &a["why"], &a["domain"]],
        ["Second", "Kept", "web"]
    );
    assert_eq!(w.slugs("list").len(), 2);
}

#[test]
fn one_bad_item_is_named_and_stops_the_whole_batch() {
    let w = linked_store();
    let good = json!({"id": "ops.a", "domain": "web", "reason": "Misfiled"});
    for bad in [
        json!({"label": "No id"}),
        json!({"id": "ops.absent", "label": "X"}),
        json!({"id": "ops.gone", "label": "X"}),
        json!({"id": "ops.b", "node_kind": "wish"}),
        json!({"id": "ops.b", "occurred_at": "2026-13-01"}),
        json!({"id": "ops.b", "domain": "web"}),
        json!({"id": "ops.b", "label": "X", "colour": "red"}),
        json!({"id": "ops.b", "label": 7}),
        json!({"id": "ops.b", "transient": "yes"}),
        json!("ops.b"),
    ] {
        w.unchanged(|| batch(&w, json!([good, bad])).exits(1))
            .warns("item 1");
    }
}

#[test]
fn a_batch_is_an_array_of_at_most_ten_thousand() {
    let w = linked_store();
    assert_eq!(w.unchanged(|| batch(&w, json!([])).json()), json!([]));
    let many = json!(vec![json!({"id": "ops.a", "label": "X"}); 10_001]).to_string();
    for input in ["", "[{", "7", &many] {
        w.unchanged(|| w.cmd("revise --batch -").stdin(input).exits(1));
    }
    w.refused("revise --batch absent.json").warns("absent.json");
}
