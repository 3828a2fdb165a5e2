//! The tools that look things up: `recall`, `search`, `orient`, `history`, `significance`, `audit`.

use super::*;

/// A chain `ops.d → ops.c → ops.b → ops.a`, with a source in another domain and an archived one.
fn chain() -> (World, Mcp) {
    serve(&[
        (
            "ops.a",
            "kind: decision\ntitle: Walrus plan\nwhy: Reason\ntags: [db]\n\
             occurred: 2026-02-20\ncreated: 2026-03-01T00:00:00Z",
        ),
        (
            "ops.b",
            "kind: finding\ntitle: Walrus count\ntags: [web]\ndepends_on: ops.a\n\
             created: 2026-03-02T00:00:00Z\nupdated: 2026-03-11T16:45:00Z",
        ),
        (
            "ops.c",
            "kind: rule\ntitle: Heron\ndepends_on: ops.b\ncreated: 2026-03-03T16:45:00Z",
        ),
        (
            "ops.d",
            "title: Walrus diet\ndepends_on: ops.c\noccurred: 2026-01-05\n\
             created: 2026-03-08T16:45:00Z",
        ),
        ("web.e", "title: Walrus page\ndepends_on: ops.a"),
        (
            "ops.gone",
            "title: Walrus myth\ndepends_on: ops.a\narchived: 2026-03-05",
        ),
    ])
}

/// The last letters of the ids, which tell the memories of `chain` apart.
#[track_caller]
fn letters(nodes: &Value) -> String {
    let ids = ids(nodes);
    ids.iter().map(|id| &id[4..]).collect()
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    let off = (value.as_f64().unwrap() - expected).abs();
    assert!(off < 0.01, "{value} is not {expected}");
}

#[test]
fn recall_gives_the_whole_memory_and_its_edges_to_archived_ones_too() {
    let (w, mut mcp) = chain();
    let answer = mcp.call("recall", json!({"id": "ops.a"}));
    let node = json!({"label": "Walrus plan", "tags": "db", "node_kind": "decision"});
    assert_has(&answer["node"], node);
    let sources = sorted(column(&answer["edges"], "from_memory"));
    assert_eq!(sources, ["ops.b", "ops.gone", "web.e"]);
    for id in ["ops.gone", "no.such"] {
        mcp.fails("recall", json!({"id": id}), id);
    }

    let note = w.learn("ops", "First line\nSecond line");
    let untitled = mcp.call("recall", json!({"id": note.slug}));
    let node = json!({"label": "First line", "description": "First line\nSecond line"});
    assert_has(&untitled["node"], node);
}

#[test]
fn only_search_and_recall_stamp_the_notes_that_they_return() {
    let (w, mut mcp) = chain();
    w.unchanged(|| {
        for tool in ["orient", "history", "significance", "visualise"] {
            mcp.call(tool, json!({"domain": "ops"}));
        }
        assert_eq!(stamped(&w), NONE);
        mcp.call("recall", json!({"id": "ops.b"}));
        assert_eq!(stamped(&w), ["ops.b"]);
        mcp.call("search", json!({"query": "diet"}));
        assert_eq!(stamped(&w), ["ops.b", "ops.d"]);
    });
}

#[test]
fn search_narrows_by_domain_kind_and_neighbourhood() {
    let (_w, mut mcp) = chain();
    for (arguments, expected) in [
        (json!({"query": "WALRUS"}), "abde"),
        (json!({"query": "walrus", "limit": 0}), "abde"),
        (json!({"query": "walrus", "limit": -1}), "abde"),
        (json!({"query": "walrus", "domain": "web"}), "e"),
        (
            json!({"query": "walrus", "node_kind": "finding decision"}),
            "ab",
        ),
        (json!({"node_kind": "standing"}), "c"),
        (json!({"query": "walrus", "memory_id": "ops.a"}), "ab"),
        (json!({"query": "rus cou", "exact": true}), "b"),
        (json!({"query": "\"NOT (puffin*"}), ""),
    ] {
        let mut found: Vec<_> = letters(&mcp.call("search", arguments.clone())["nodes"])
            .chars()
            .collect();
        found.sort();
        assert_eq!(String::from_iter(found), expected, "{arguments}");
    }
    mcp.fails("search", json!({}), "query");
    let archived = json!({"query": "walrus", "memory_id": "ops.gone"});
    mcp.fails("search", archived, "ops.gone");
}

#[test]
fn search_answers_lean_in_full_or_in_lines() {
    let (_w, mut mcp) = chain();
    let lean = mcp.call("search", json!({"query": "walrus", "domain": "ops"}));
    let between =
        json!({"from_memory": "ops.b", "to_memory": "ops.a", "relationship": "depends_on"});
    assert_has(&lean, json!({"edges": [between], "truncated": null}));
    let cut = mcp.call("search", json!({"query": "walrus", "limit": 2}));
    assert!(cut["truncated"] == true && ids(&cut["nodes"]).len() == 2);

    let lean = mcp.call("search", json!({"query": "plan"}));
    let node = json!({"why_matters": "Reason", "occurred_at": "2026-02-20", "description": null});
    assert_has(&lean["nodes"][0], node);
    let full = mcp.call("search", json!({"query": "plan", "exact": true}));
    let recalled = mcp.call("recall", json!({"id": "ops.a"}));
    assert_has(&full, json!({"nodes": [recalled["node"]], "edges": []}));
    let digest = mcp.call("search", json!({"query": "plan", "digest": true}));
    let line = "[ops.a] Walrus plan — Reason (2026-02-20)";
    assert_eq!(digest["lines"], json!([line]));
}

#[test]
fn a_long_rationale_is_cut_at_a_sentence_or_else_between_characters() {
    let (_w, mut mcp) = serve(&[
        ("ops.walrus", &format!("why: One. Two! {}", "x".repeat(200))),
        ("ops.heron", &format!("why: x{}", "é".repeat(200))),
    ]);
    let mut lean = |query| mcp.call("search", json!({"query": query}))["nodes"][0].take();
    let expected = json!({"why_matters": "One. Two!", "truncated": true});
    assert_has(&lean("walrus"), expected);
    let cut = lean("heron");
    let why = text(&cut["why_matters"]);
    assert!(why.ends_with("é...") && why.chars().count() <= 153, "{why}");
}

#[test]
fn edges_give_a_memory_its_lifecycle_state() {
    let (_w, mut mcp) = serve(&[
        ("ops.a", "contradicts: ops.b"),
        ("ops.b", ""),
        ("ops.c", "supersedes: ops.d"),
        ("ops.d", ""),
        ("ops.e", "kind: issue\nresolved_by: ops.c"),
    ]);
    let all = mcp.call("history", json!({}));
    assert_eq!(ids(&all["nodes"]).len(), 5);
    for node in all["nodes"].as_array().unwrap() {
        let state = match text(&node["id"]) {
            "ops.a" | "ops.b" => Some("contested"),
            "ops.d" => Some("superseded"),
            "ops.e" => Some("resolved"),
            _ => None,
        };
        assert_eq!(node["lifecycle_state"].as_str(), state, "{node}");
    }
}

#[test]
fn orient_on_one_domain_gives_its_sections_and_counts() {
    let (w, mut mcp) = chain();
    domain(&w, "ops", "aliases: [infra]");
    let answer = mcp.call("orient", json!({"domain": "infra"}));
    let counts = json!({"live_nodes": 4, "archived_nodes": 1, "stale_count": 0});
    assert_has(&answer, counts);
    assert!(answer["summary_hint"].is_string() && answer["server_version"].is_string());
    for (section, expected) in [
        ("rules", "c"),
        ("declared_spine", "da"),
        ("significant", "acb"),
        ("recent", "bdca"),
    ] {
        assert_eq!(letters(&answer[section]), expected, "{section}");
        assert_eq!(answer[format!("{section}_results_truncated")], false);
    }
    assert_eq!(answer["relevant_results_truncated"], false);
    assert_near(&answer["significant"][0]["importance_score"], 1.5);

    let topic = mcp.call("orient", json!({"domain": "ops", "topic": "diet"}));
    assert_eq!(letters(&topic["relevant"]), "d");
    assert!(topic["significant"].is_null(), "{topic}");
    let digest = mcp.call("orient", json!({"domain": "ops", "digest": true}));
    assert_eq!(digest["rules"], json!(["[ops.c] Heron"]));
    let empty = mcp.prose("orient", json!({"domain": "nowhere"}));
    assert!(empty.contains("nowhere"), "{empty}");
}

#[test]
fn orient_covers_several_domains_or_all() {
    let (_w, mut mcp) = chain();
    let all = mcp.call("orient", json!({"limit": 2}));
    let top = json!({"mode": "cross_domain_snapshot", "results_truncated": false});
    assert_has(&all, top);
    assert_eq!(column(&all["domains"], "domain"), ["web", "ops"]);
    assert_eq!(letters(&all["domains"][1]["recent"]), "bd");
    assert_eq!(all["domains"][1]["recent_results_truncated"], true);
    assert_eq!(all["domains"][0]["recent"][0]["updated_at"], NOW);

    let two = &mcp.call("orient", json!({"domains": ["ops", "nowhere"]}))["orientations"];
    assert_has(&two[0], json!({"domain": "ops", "total_nodes": 4}));
    assert_has(&two[1], json!({"total_nodes": 0, "recent": []}));
    let one = mcp.call("orient", json!({"domains": ["ops"]}));
    assert_eq!(one, mcp.call("orient", json!({"domain": "ops"})));
    for arguments in [
        json!({"domains": []}),
        json!({"domains": ["a", "b", "c", "d", "e", "f"]}),
        json!({"domain": "ops", "domains": ["web"]}),
    ] {
        mcp.fails("orient", arguments, "domains");
    }
}

#[test]
fn history_lists_memories_by_when_they_happened_or_last_changed() {
    let (_w, mut mcp) = chain();
    for (arguments, expected, truncated) in [
        (json!({}), "dabce", false),
        (json!({"limit": 2}), "da", true),
        (json!({"important_only": true}), "da", false),
        (
            json!({"from": "2026-02-20", "to": "2026-03-02T00:00:00Z"}),
            "ab",
            false,
        ),
        (json!({"tags": "DB,web"}), "ab", false),
        (json!({"node_kind": "standing finding"}), "bc", false),
        (json!({"memory_id": "ops.a", "domain": "web"}), "abc", false),
        (json!({"memory_id": "ops.a", "depth": 1}), "ab", false),
        (json!({"order": "modified"}), "ebdca", false),
        (
            json!({"order": "modified", "domain": "ops", "limit": 1}),
            "b",
            true,
        ),
    ] {
        let answer = mcp.call("history", arguments.clone());
        assert_eq!(letters(&answer["nodes"]), expected, "{arguments}");
        assert_eq!(answer["results_truncated"], truncated, "{arguments}");
    }
    let digest = mcp.call("history", json!({"domain": "web", "digest": true}));
    assert_eq!(digest["lines"], json!(["[web.e] Walrus page"]));

    let grouped = json!({"order": "modified", "group_by_domain": true, "limit": 2});
    let groups = &mcp.call("history", grouped)["groups"];
    assert_eq!(column(groups, "domain"), ["web", "ops"]);
    assert_eq!(letters(&groups[1]["nodes"]), "bd");
    mcp.fails("history", json!({"order": "random"}), "modified");
    mcp.fails("history", json!({"from": "soon"}), "soon");
}

#[test]
fn significance_weighs_incoming_edges_by_the_age_of_their_source() {
    let (_w, mut mcp) = chain();
    let answer = mcp.call("significance", json!({"domain": "ops"}));
    for (section, expected) in [
        ("declared", "da"),
        ("structural", "acb"),
        ("uncurated", "cb"),
        ("potentially_stale", "d"),
    ] {
        assert_eq!(letters(&answer[section]), expected, "{section}");
        assert_eq!(answer[format!("{section}_results_truncated")], false);
    }
    for (at, score) in [1.5, 0.2, 0.1].into_iter().enumerate() {
        assert_near(&answer["structural"][at]["importance_score"], score);
    }
    assert!(answer["call_id"].is_string(), "{answer}");

    for (arguments, expected) in [
        (json!({"domain": "ops", "recency_window": 5}), "ac"),
        (json!({"domain": "ops", "limit": 1}), "a"),
        (json!({"domain": "ops", "tags": "web"}), "b"),
        (json!({"memory_id": "ops.a", "depth": 1}), "ab"),
    ] {
        let answer = mcp.call("significance", arguments.clone());
        assert_eq!(letters(&answer["structural"]), expected, "{arguments}");
    }
    mcp.fails("significance", json!({}), "domain");
}

#[test]
fn trust_rises_with_support_and_falls_with_contradiction() {
    let (_w, mut mcp) = serve(&[
        ("ops.a", DECISION),
        ("ops.b", "kind: finding\nled_to: ops.a\ncontradicts: ops.c"),
        ("ops.c", DECISION),
        ("ops.d", "kind: entity"),
    ]);
    let nodes = &mcp.call("significance", json!({"domain": "ops", "mode": "trust"}))["nodes"];
    assert_eq!(letters(nodes), "abc");
    for (at, score) in [1.0, 0.5, 0.0].into_iter().enumerate() {
        assert_near(&nodes[at]["trust_score"], score);
    }
    let best = json!({"node_kind": "decision", "trust_basis": "self:decision, finding×1"});
    assert_has(&nodes[0], best);

    let significant = &mcp.call("orient", json!({"domain": "ops"}))["significant"];
    assert_eq!(sorted(ids(significant)), ["ops.a", "ops.c"]);
    for node in significant.as_array().unwrap() {
        let low = node["trust"]
            .as_str()
            .is_some_and(|it| it.starts_with("low"));
        assert_eq!(low, node["id"] == "ops.c", "{node}");
    }
}

#[test]
fn audit_answers_each_mode_in_its_shape() {
    let (_w, mut mcp) = serve(&[
        (
            "ops.a",
            "kind: decision\nwhy: We measured it\ncontradicts: ops.b",
        ),
        ("ops.b", RULE),
        ("ops.c", "kind: transient\ncreated: 2026-03-01"),
        (
            "web.d",
            "title: Walrus herds rest on floating ice\ntags: [ice]",
        ),
        ("web.e", "title: Walrus herds never rest on floating ice"),
        ("ops.f", "archived: 2026-03-05T00:00:00Z"),
    ]);
    let mut audit = |arguments| {
        let answer = mcp.call("audit", arguments);
        assert!(answer["results_truncated"].is_boolean(), "{answer}");
        answer
    };
    let stale = &audit(json!({"mode": "stale"}))["candidates"];
    assert_eq!(column(stale, "reason").len(), 3);
    let pair = ["node", "conflicts_with"].map(|key| text(&stale[0][key]["id"]).to_owned());
    assert_eq!(sorted(pair.into()), ["ops.a", "ops.b"]);
    assert_eq!(stale[0]["edge_count"], 1);
    assert_eq!(stale[2]["node"]["id"], "ops.c");
    let cut = audit(json!({"mode": "stale", "limit": 1, "digest": true}));
    assert_eq!(cut["results_truncated"], true);
    assert!(text(&cut["lines"][0]).contains("edges: 1"), "{cut}");

    let orphans = audit(json!({"mode": "orphans"}));
    assert_eq!(sorted(ids(&orphans["nodes"])), ["web.d", "web.e"]);
    let tagged = audit(json!({"mode": "orphans", "tags": "ice"}));
    assert_eq!(letters(&tagged["nodes"]), "d");
    let archived = &audit(json!({"mode": "archived"}))["nodes"];
    assert_eq!(column(archived, "archived_at"), ["2026-03-05T00:00:00Z"]);

    let pair = &audit(json!({"mode": "conflicts"}))["candidates"][0];
    assert_has(pair, json!({"a_id": "web.d", "b_id": "web.e"}));
    assert!(pair["a_label"].is_string() && pair["semantic_distance"].is_number());

    let coverage = audit(json!({"mode": "kind_coverage"}));
    let by_kind = json!({"decision": 1, "standing": 1, "transient": 1, "insight": 2});
    assert_has(&coverage, json!({"total_nodes": 5, "by_kind": by_kind}));
    assert_near(&coverage["legacy_dominant_pct"], 40.0);
    assert_eq!(letters(&coverage["migration_candidates"]), "a");

    mcp.fails("audit", json!({}), "mode");
    mcp.fails("audit", json!({"mode": "everything"}), "orphans");
}
