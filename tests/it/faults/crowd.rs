//! Servers, hooks, writers, an editor and syncs, all on one store at once.

use std::collections::BTreeSet;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{assert_usable, second_machine, setting};
use crate::agents::{Agent, Mcp, ids};
use crate::world::memories::{edges, store};
use crate::world::{World, column, text};

/// The memories to which each batch gives a single title, so that half a batch would show.
const TWINS: [&str; 3] = ["twins.a", "twins.b", "twins.c"];

fn retitle(title: &str) -> Value {
    json!(TWINS.map(|id| json!({"id": id, "label": title})))
}

#[track_caller]
fn assert_alike(titles: Vec<String>) {
    assert_eq!(titles, vec![titles[0].clone(); TWINS.len()], "half a batch");
}

/// Calls `turn` until the time is up. Returns the slugs that the turns were told had been recorded.
fn repeat(mut turn: impl FnMut(usize) -> Option<String>) -> Vec<String> {
    let end = Instant::now() + Duration::from_secs(setting("MEMREPO_CROWD_SECONDS", 3));
    let turns = (0..).take_while(|n| *n == 0 || Instant::now() < end);
    turns.filter_map(&mut turn).collect()
}

fn server(w: &World, name: &str) -> Vec<String> {
    let mut mcp = Mcp::new(w);
    repeat(|n| {
        let word = format!("{name}{n}x");
        let answer = mcp.call("remember", json!({"label": word, "domain": "ops"}));
        let slug = text(&answer["node"]["id"]).to_owned();
        let found = mcp.call("search", json!({"query": word}));
        assert!(ids(&found["nodes"]).contains(&slug), "no {slug} in {found}");
        mcp.call("revise", json!({"items": retitle(&word)}));
        let twins = mcp.call("search", json!({"query": "twin", "domain": "twins"}));
        assert_alike(column(&twins["nodes"], "label"));
        Some(slug)
    })
}

/// Writes memories until the time is up. Every writer adds its edges to the same file, where a lost update
/// would show.
fn writer(w: &World, name: &str) -> Vec<String> {
    repeat(|n| {
        let slug = w.learn("linked", &format!("{name} {n}")).slug;
        w.ok(&format!("connect ops.hub led_to {slug}"));
        let batch = retitle(&slug).to_string();
        w.cmd("revise --batch -").stdin(batch).ok();
        Some(slug)
    })
}

fn hooks(w: &World) -> Vec<String> {
    repeat(|_| {
        let agent = Agent::new(w);
        agent.start().says(&["global.always"]);
        agent.prompt("Feed the walrus").says(&["ops.fed"]);
        agent.edit("src/main.rs");
        assert_alike(column(&w.json("list --domain twins"), "title"));
        None
    })
}

fn editor(w: &World) -> Vec<String> {
    repeat(|n| {
        w.write(&format!("typed/page{n}.md"), format!("Page {n}\n"));
        let slug = format!("typed.page{n}");
        w.ok(&format!("show {slug}"));
        thread::sleep(Duration::from_millis(100));
        Some(slug)
    })
}

fn syncs(w: &World, other: &World) -> Vec<String> {
    repeat(|n| {
        let slug = other.learn("afar", &format!("Afar {n}")).slug;
        other.ok("sync");
        w.ok("sync");
        Some(slug)
    })
}

#[test]
fn a_crowd_loses_nothing_and_sees_no_half_batch() {
    let mut memories = TWINS
        .map(|slug| (slug, "title: Same\ntags: [twin]"))
        .to_vec();
    memories.extend([
        ("ops.hub", ""),
        ("ops.fed", "kind: rule\nkeywords: [walrus]"),
        ("global.always", "kind: rule"),
    ]);
    let w = store(&memories);
    let other = second_machine(&w);
    let recorded = thread::scope(|scope| {
        let crowd = [
            scope.spawn(|| server(&w, "heron")),
            scope.spawn(|| server(&w, "otter")),
            scope.spawn(|| writer(&w, "Tern")),
            scope.spawn(|| writer(&w, "Skua")),
            scope.spawn(|| hooks(&w)),
            scope.spawn(|| editor(&w)),
            scope.spawn(|| syncs(&w, &other)),
        ];
        crowd.map(|member| member.join().unwrap()).concat()
    });
    println!("{} memories in {} commits", recorded.len(), w.commits());

    assert_usable(&w);
    w.ok("sync");
    other.ok("sync");
    assert_eq!(other.git("rev-parse HEAD"), w.git("rev-parse HEAD"));
    for machine in [&w, &other] {
        let held: BTreeSet<_> = machine.slugs("list").into_iter().collect();
        let links = edges(&machine.json("show ops.hub"));
        for slug in &recorded {
            assert!(held.contains(slug), "{slug} is lost");
            let is_linked = links.contains(&format!("led_to {slug}"));
            assert_eq!(is_linked, slug.starts_with("linked."), "the edge to {slug}");
        }
        assert_alike(column(&machine.json("list --domain twins"), "title"));
    }
}
