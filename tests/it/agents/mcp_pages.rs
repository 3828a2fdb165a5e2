//! Answers that would be too long for a host.

use super::*;

const HOST_BYTES: usize = 40_000;

/// Every page of a call's answer.
#[track_caller]
fn pages(mcp: &mut Mcp, tool: &str, mut arguments: Value) -> Vec<Value> {
    let mut pages = Vec::new();
    loop {
        let said = mcp.prose(tool, arguments.clone());
        assert!(said.len() <= HOST_BYTES, "{tool}: {}", said.len());
        pages.push(serde_json::from_str::<Value>(&said).unwrap());
        arguments["page"] = json!(pages.len() + 1);
        if !said.contains(&format!("page: {}.", pages.len() + 1)) {
            mcp.fails(tool, arguments, "there is no page");
            return pages;
        }
    }
}

#[test]
fn recall_gives_a_long_memory_whole_in_pages() {
    let (w, mut mcp) = serve(&[("ops.short", "")]);
    let body = "A \"quoted\" line\\ with 漢字, 🦦 and \u{1}.\n".repeat(3_000) + "End";
    seed_text(
        &w,
        "ops.long",
        "edges: [{rel: led_to, to: ops.short}]",
        &body,
    );
    let pages = pages(&mut mcp, "recall", json!({"id": "ops.long"}));
    assert!(pages.len() > 3 && pages.iter().all(|page| page["node"]["id"] == "ops.long"));
    assert_eq!(
        pages
            .iter()
            .map(|page| page["node"]["description"].as_str().unwrap())
            .collect::<String>(),
        body
    );
    let targets = pages
        .iter()
        .flat_map(|page| column(&page["edges"], "to_memory"));
    assert_eq!(targets.collect::<Vec<_>>(), ["ops.short"]);

    let short = mcp.call("recall", json!({"id": "ops.short"}));
    assert_eq!(
        short.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["node", "edges"]
    );
}

#[test]
fn a_long_list_has_excerpts_and_its_pages_hold_each_memory_once() {
    let (w, mut mcp) = serve(&[]);
    for n in 0..200 {
        seed_text(
            &w,
            &format!("ops.note-{n}"),
            "",
            &"A sentence about otters. ".repeat(200),
        );
    }
    for (tool, arguments) in [
        ("audit", json!({"mode": "orphans", "limit": 500})),
        (
            "search",
            json!({"query": "otters", "exact": true, "limit": 500}),
        ),
    ] {
        let pages = pages(&mut mcp, tool, arguments);
        let mut all = sorted(pages.iter().flat_map(|page| ids(&page["nodes"])).collect());
        assert_eq!(all.len(), 200);
        all.dedup();
        assert_eq!(all.len(), 200);
        let first = &pages[0]["nodes"][0];
        assert!(
            first["excerpted"] == true && text(&first["description"]).ends_with("otters."),
            "{first}"
        );
        assert!(text(&pages[0]["left_out"]).contains("`recall`"));
    }
}

#[test]
fn the_answer_to_a_large_write_or_a_large_mistake_fits_too() {
    let (w, mut mcp) = serve(&[]);
    let items: Vec<_> = (0..60)
        .map(|n| json!({"label": format!("Otter {n}"), "description": "Long. ".repeat(400)}))
        .collect();
    let said = mcp.prose("remember", json!({"items": items}));
    assert!(said.len() <= HOST_BYTES && said.contains("All of the change was made"));
    assert_eq!(w.slugs("list").len(), 60);
    mcp.fails("remember", json!({"label": "Otter", "page": 2}), "page");
    assert!(
        mcp.fails("recall", json!({"id": "x".repeat(100_000)}), "not found")
            .len()
            <= HOST_BYTES
    );
}

#[test]
fn kind_coverage_names_its_candidates_in_a_digest_too() {
    let (_w, mut mcp) = serve(&[(
        "ops.found",
        "kind: decision\ntitle: Found that the cache leaks",
    )]);
    let answer = mcp.call("audit", json!({"mode": "kind_coverage", "digest": true}));
    assert_has(
        &answer["migration_candidates"][0],
        json!({"id": "ops.found", "label": "Found that the cache leaks"}),
    );
}
