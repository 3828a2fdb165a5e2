//! `graph export` as Mermaid, DOT and JSON.

use serde_json::{Value, json};

use crate::graph_query::{CHAIN, assert_closed, assert_edges, chain, chain_edges};
use crate::world::memories::{rejected, seed, store};
use crate::world::{World, column, sorted};

/// Titles that would end a label, or start markup, in some format.
pub const AWKWARD: [&str; 6] = [
    r#"Say "hi" [now] (or) {never}"#,
    r#""]; x --> y; z [""#,
    r#"Ends in a backslash \"#,
    r#"\" -> } digraph {"#,
    "</text></svg><b>&amp; 'it'",
    "`code` %% #35; | end",
];

/// A store with `t.hub`, and for each awkward title a memory that links to it.
pub fn awkward() -> World {
    let w = store(&[("t.hub", "")]);
    for (n, title) in AWKWARD.iter().enumerate() {
        let lines = format!("title: {}\nled_to: t.hub", json!(title));
        seed(&w, &format!("t.n{n}"), &lines);
    }
    w
}

/// A store with `t.hub`, its five neighbours, and `loose` newer memories that have no edge.
pub fn star(loose: usize) -> World {
    let w = store(&[("t.hub", "created: 2025-01-01")]);
    for n in 0..5 {
        let lines = "created: 2025-01-01\ndepends_on: t.hub";
        seed(&w, &format!("t.spoke{n}"), lines);
    }
    for n in 0..loose {
        seed(&w, &format!("t.loose{n}"), "");
    }
    w
}

#[track_caller]
fn export(w: &World, args: &str) -> Value {
    w.ok(&format!("graph export --format json {args}")).json()
}

fn slugs(graph: &Value) -> Vec<String> {
    sorted(column(&graph["nodes"], "slug"))
}

/// A line of a picture without its quoted strings, all of which must end on that line.
#[track_caller]
fn syntax(line: &str, backslash_escapes: bool) -> String {
    let (mut outside, mut quoted) = (String::new(), false);
    let mut chars = line.chars();
    while let Some(c) = chars.next() {
        match c {
            '"' => quoted = !quoted,
            '\\' if quoted && backslash_escapes => _ = chars.next(),
            _ if !quoted => outside.push(c),
            _ => {}
        }
    }
    assert!(!quoted, "a string is left open in {line}");
    outside
}

#[test]
fn json_holds_every_memory_and_edge_of_the_store() {
    let w = chain();
    let graph = w.unchanged(|| export(&w, ""));
    let all = ["db.pool", "ops.cut", "shop.latency", "shop.logo"];
    assert_eq!(slugs(&graph), all);
    let node = json!({"slug": "ops.cut", "title": "Downsize", "kind": "decision", "domain": "ops"});
    assert!(
        graph["nodes"].as_array().unwrap().contains(&node),
        "{graph}"
    );
    assert_edges(&graph, &chain_edges());
    assert_eq!(graph["nodes_total"], 4);
    assert_eq!(graph["truncated"], false);
    assert_eq!(w.json("graph export"), graph);
}

#[test]
fn a_memory_or_a_domain_narrows_the_graph() {
    let w = chain();
    for (args, expected, edges) in [
        ("shop.latency", &["db.pool", "shop.latency"][..], 1),
        ("Downsize", &["db.pool", "ops.cut"], 1),
        ("db.pool", &["db.pool", "ops.cut", "shop.latency"], 2),
        (
            "ops.cut --depth 2",
            &["db.pool", "ops.cut", "shop.latency"],
            2,
        ),
        ("shop.logo", &["shop.logo"], 0),
        ("--domain shop", &["shop.latency", "shop.logo"], 0),
    ] {
        let graph = export(&w, args);
        assert_eq!(slugs(&graph), expected, "{args}");
        assert_eq!(column(&graph["edges"], "rel").len(), edges, "{args}");
    }
}

#[test]
fn wikilinks_are_edges_but_archived_and_missing_targets_are_not() {
    let w = chain();
    w.ok("forget ops.cut");
    w.append("shop/shop.logo.md", "See [[db.pool]] and [[db.absent]].\n");
    let graph = export(&w, "");
    assert_eq!(slugs(&graph), ["db.pool", "shop.latency", "shop.logo"]);
    let link = json!({"from": "shop.logo", "rel": "links_to", "to": "db.pool", "because": null});
    assert_edges(&graph, &[chain_edges()[0].clone(), link]);
}

#[test]
fn a_limit_keeps_the_best_connected_part_and_says_so() {
    let w = star(20);
    let graph = export(&w, "--limit 4");
    let kept = slugs(&graph);
    assert_eq!((kept.len(), kept[0].as_str()), (4, "t.hub"));
    assert_eq!(column(&graph["edges"], "to"), ["t.hub"; 3]);
    assert_closed(&graph, &kept);
    assert_eq!(graph["nodes_total"], 26);
    assert_eq!(graph["truncated"], true);
    for format in ["mermaid", "dot"] {
        let args = format!("graph export --limit 4 --format {format}");
        w.ok(&args).mentions("26");
    }
    assert_eq!(export(&w, "--limit 26")["truncated"], false);
    assert_eq!(slugs(&export(&w, "t.spoke3 --limit 1")), ["t.spoke3"]);
}

#[test]
fn mermaid_is_the_default_and_both_pictures_label_nodes_and_edges() {
    let w = chain();
    let picture = |flags| w.ok(&format!("graph export {} {flags}", CHAIN[0]));
    assert_eq!(picture("").stdout, picture("--format mermaid").stdout);
    for (flags, start, arrow) in [("", "flowchart", "-->"), ("--format dot", "digraph", "->")] {
        let out = picture(flags);
        assert!(out.stdout.starts_with(start), "{out}");
        out.prints("Checkout is slow").prints("five connections");
        let edges: Vec<_> = out.stdout.lines().filter(|l| l.contains(arrow)).collect();
        assert!(edges.len() == 1 && edges[0].contains("caused_by"), "{out}");
    }
}

#[test]
fn no_title_changes_the_syntax_of_a_picture() {
    let w = awkward();
    let pictures = || {
        ["mermaid", "dot"].map(|format| {
            let out = w.ok(&format!("graph export --format {format}"));
            let lines = out.stdout.lines();
            sorted(lines.map(|line| syntax(line, format == "dot")).collect())
        })
    };
    let titles = column(&export(&w, "")["nodes"], "title");
    assert!(AWKWARD.iter().all(|t| titles.contains(&t.to_string())));
    // Mermaid reads HTML and Markdown even inside quotes.
    w.ok("graph export").omits("<b>").omits("`");

    let with_awkward_titles = pictures();
    for n in 0..AWKWARD.len() {
        seed(&w, &format!("t.n{n}"), "led_to: t.hub");
    }
    assert_eq!(with_awkward_titles, pictures());
}

#[test]
fn an_empty_store_gives_an_empty_graph() {
    let w = World::new();
    let empty = json!({"nodes": [], "edges": [], "nodes_total": 0, "truncated": false});
    assert_eq!(export(&w, ""), empty);
    w.ok("graph export").prints("flowchart");
    w.ok("graph export --format dot").prints("digraph");
}

#[test]
fn an_unknown_memory_or_format_is_refused() {
    let w = chain();
    w.refused("graph export db.poool").warns("db.pool");
    rejected(&w, "graph export --format png").warns("mermaid");
}
