//! The tools for edges and domains.

use super::*;
use crate::world::memories::edges;

fn three() -> (World, Mcp) {
    serve(&[
        ("ops.a", "title: Walrus count"),
        ("ops.b", "title: Heron nests"),
        ("web.c", "title: Otter dens"),
        ("ops.gone", "archived: 2026-03-01"),
    ])
}

fn edge(from: &str, relationship: &str, to: &str) -> Value {
    json!({"from_memory": from, "relationship": relationship, "to_memory": to})
}

#[test]
fn an_edge_is_seen_from_both_ends_and_removed_by_its_id() {
    let (w, mut mcp) = three();
    let mut arguments = edge("ops.a", "caused_by", "web.c");
    arguments["narrative"] = json!("Traced");
    let made = one_commit(&w, || mcp.call("connect", arguments.clone()));
    assert_has(&made, arguments.clone());
    assert_has(&made, json!({"created_at": NOW, "verdict": null}));
    assert_eq!(w.json("show ops.a")["edges"][0]["because"], "Traced");
    assert_eq!(w.unchanged(|| mcp.call("connect", arguments)), made);
    for id in ["ops.a", "web.c"] {
        let recalled = mcp.call("recall", json!({"id": id}));
        assert_eq!(recalled["edges"], json!([made]));
    }

    // The id must mean the same to a server that never handed it out.
    let (mut other, id) = (Mcp::new(&w), text(&made["id"]));
    one_commit(&w, || other.prose("disconnect", json!({"id": id})));
    let recalled = mcp.call("recall", json!({"id": "ops.a"}));
    assert_eq!(recalled["edges"], json!([]));
    mcp.fails("disconnect", json!({"id": id}), id);
}

#[test]
fn a_verdict_is_kept_only_for_a_resolved_edge() {
    let (_w, mut mcp) = three();
    for (relationship, kept) in [("resolved", json!("reconciled")), ("led_to", Value::Null)] {
        let mut arguments = edge("ops.a", relationship, "ops.b");
        arguments["verdict"] = json!("reconciled");
        assert_eq!(mcp.call("connect", arguments.clone())["verdict"], kept);
        arguments["verdict"] = json!("maybe");
        mcp.fails("connect", arguments, "false_positive");
    }
}

#[test]
fn a_bad_edge_is_refused_alone_or_with_its_whole_batch() {
    let (w, mut mcp) = three();
    let good = edge("ops.a", "led_to", "ops.b");
    for (bad, fact) in [
        (edge("ops.a", "likes", "ops.b"), "caused_by"),
        (edge("ops.a", "led_to", "ops.a"), "ops.a"),
        (edge("ops.a", "led_to", "ops.gone"), "archived"),
        (edge("no.such", "led_to", "ops.b"), "no.such"),
    ] {
        w.unchanged(|| {
            mcp.fails("connect", json!({"items": [good, bad]}), "item 1");
            mcp.fails("connect", bad, fact);
        });
    }
    let items = json!([good, edge("ops.a", "unblocks", "web.c")]);
    let answer = one_commit(&w, || mcp.call("connect", json!({"items": items})));
    assert_eq!(answer["edges_created"], 2);
    let made = edges(&w.json("show ops.a"));
    assert_eq!(made, ["led_to ops.b", "unblocks web.c"]);
}

#[test]
fn why_connected_finds_the_direct_edges_by_id_or_by_label() {
    let (_w, mut mcp) = three();
    let made = mcp.call("connect", edge("ops.b", "depends_on", "ops.a"));
    mcp.call("connect", edge("ops.b", "led_to", "web.c"));
    for arguments in [
        json!({"from_id": "ops.a", "to_id": "ops.b"}),
        json!({"from_label": "walrus", "to_label": "eron", "domain": "ops"}),
    ] {
        let answer = mcp.call("why_connected", arguments);
        assert_eq!(answer["from"]["id"], "ops.a");
        assert_eq!(answer["to"]["id"], "ops.b");
        assert_eq!(answer["edges"], json!([made]));
    }
    let apart = json!({"from_id": "ops.a", "to_id": "web.c"});
    assert_eq!(mcp.call("why_connected", apart)["edges"], json!([]));

    for arguments in [
        json!({"from_id": "ops.a"}),
        json!({"from_id": "ops.a", "from_label": "walrus", "to_id": "ops.b"}),
        json!({"from_id": "ops.a", "to_label": "puffin"}),
        json!({"from_id": "ops.a", "to_label": "otter", "domain": "ops"}),
    ] {
        mcp.fails("why_connected", arguments, "");
    }
}

#[test]
fn suggestions_share_words_and_are_live_and_not_linked_yet() {
    let (w, mut mcp) = serve(&[
        ("ops.a", "title: Walrus count\ntags: [arctic, census]"),
        ("ops.close", "title: Walrus diet\ntags: [arctic, census]"),
        ("ops.far", "title: Ice\ntags: [arctic]"),
        ("ops.linked", "tags: [arctic, census]\nled_to: ops.a"),
        ("ops.gone", "tags: [arctic, census]\narchived: true"),
        ("ops.unrelated", "title: Invoices"),
    ]);
    let all = w.unchanged(|| mcp.call("suggest_connections", json!({"id": "ops.a"})));
    assert_eq!(ids(&all), ["ops.close", "ops.far"]);
    assert_has(&all[0], json!({"label": "Walrus diet", "domain": "ops"}));
    assert!(text(&all[1]["reason"]).contains("arctic"), "{all}");
    let best = mcp.call("suggest_connections", json!({"id": "ops.a", "limit": 1}));
    assert_eq!(ids(&best), ["ops.close"]);

    let new = json!({"label": "Invoices are late", "domain": "ops"});
    let made = mcp.call("remember", new);
    assert_eq!(ids(&made["suggested_connections"]), ["ops.unrelated"]);
}

#[test]
fn visualise_draws_a_domain_or_a_memorys_neighbours() {
    let (_w, mut mcp) = serve(&[
        ("ops.hub", "title: The \"hub\"\nled_to: [ops.b, web.c]"),
        ("ops.b", &format!("title: {}", "é".repeat(50))),
        ("ops.d", "depends_on: ops.hub"),
        ("ops.alone", ""),
        ("web.c", ""),
    ]);
    let whole = mcp.call("visualise", json!({"domain": "ops"}));
    let counts = json!({"node_count": 4, "nodes_total": 4, "edge_count": 2, "edges_total": 2});
    assert_has(&whole, counts);
    let mermaid = text(&whole["mermaid"]);
    let cut = format!("\"{}...\"", "é".repeat(37));
    for part in ["flowchart TD", "#quot;hub#quot;", "led_to", &cut] {
        assert!(mermaid.contains(part), "no {part} in {mermaid}");
    }
    let drawn = json!({"from": "ops.hub", "to": "ops.b", "relationship": "led_to"});
    assert!(whole["edges"].as_array().unwrap().contains(&drawn));

    let top = mcp.call("visualise", json!({"domain": "ops", "limit": 1}));
    assert_eq!(ids(&top["nodes"]), ["ops.hub"]);
    assert_has(&top, json!({"truncated": true, "edges": []}));
    let near = mcp.call("visualise", json!({"memory_id": "web.c", "domain": "ops"}));
    assert_eq!(sorted(ids(&near["nodes"])), ["ops.hub", "web.c"]);
    mcp.fails("visualise", json!({}), "domain");
}

#[test]
fn an_alias_leads_to_its_domain_until_it_is_removed() {
    let (w, mut mcp) = three();
    let add = json!({"action": "add_alias", "alias": "infra", "domain": "ops"});
    one_commit(&w, || mcp.prose("domains", add));
    let list = mcp.call("domains", json!({}));
    assert_eq!(list["domains"], json!(["ops", "web"]));
    let alias = json!({"alias": "infra", "domain": "ops"});
    assert_has(&list["aliases"][0], alias);

    let resolve = json!({"action": "resolve", "name": "infra"});
    assert!(mcp.prose("domains", resolve.clone()).contains("ops"));
    let made = mcp.call("remember", json!({"label": "Puffin", "domain": "infra"}));
    assert_eq!(made["node"]["domain"], "ops");

    let remove = json!({"action": "remove_alias", "alias": "infra"});
    one_commit(&w, || mcp.prose("domains", remove.clone()));
    assert!(!mcp.prose("domains", resolve).contains("ops"));
    mcp.fails("domains", remove, "infra");
    let taken = json!({"action": "add_alias", "alias": "web", "domain": "ops"});
    w.unchanged(|| mcp.fails("domains", taken, "web"));
}

#[test]
fn a_renamed_domain_keeps_its_ids_and_its_old_name() {
    let (w, mut mcp) = three();
    let rename = |old, new| json!({"action": "rename", "old_domain": old, "new_domain": new});
    w.unchanged(|| {
        mcp.fails("domains", rename("web", "ops"), "ops");
        mcp.fails("domains", rename("none", "site"), "none");
        mcp.fails("domains", json!({"action": "paint"}), "rename");
    });
    let answer = one_commit(&w, || mcp.call("domains", rename("web", "site")));
    let expected = json!({"nodes_renamed": 1, "alias_created": "web → site"});
    assert_has(&answer, expected);

    mcp.call("domains", rename("site", "front"));
    let found = mcp.call("history", json!({"domain": "web"}));
    assert_eq!(ids(&found["nodes"]), ["web.c"]);
    assert_eq!(w.json("show web.c")["domain"], "front");
}
