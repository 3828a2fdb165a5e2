//! Ranking by words alone, and the related memories that it brings to a prompt.

use serde_json::json;

use crate::agents::{Agent, Mcp, configure, ids, stamped};
use crate::world::memories::seed_text;
use crate::world::memories::{NONE, seed};
use crate::world::{World, column, sorted};

const QUESTION: &str = "Why does the invoice exporter drop rows with umlauts?";
const ANSWER: &str = "title: The invoice exporter drops rows with umlauts";

/// Seeds short notes that differ from each other and match no test's query.
pub fn seed_filler(w: &World, count: usize) {
    let birds = ["Heron", "Egret", "Stork", "Crane", "Ibis"];
    let places = ["marsh", "river", "meadow", "harbour"];
    for n in 0..count {
        let title = format!("title: {} by the {} {n}", birds[n % 5], places[n % 4]);
        seed(w, &format!("birds.n{n}"), &title);
    }
}

/// A store with these memories, and enough others for a rare word to count as rare.
fn among_others(memories: &[(&str, &str)]) -> World {
    let w = World::new();
    seed_filler(&w, 60);
    for (slug, lines) in memories {
        seed(&w, slug, lines);
    }
    w
}

#[track_caller]
pub fn recall(w: &World, query: &str) -> Vec<String> {
    column(&w.cmd("recall").arg(query).json(), "slug")
}

/// Checks that the first memory, given as front matter and body, leads for each query.
/// The two swap slugs, so that no way of breaking a tie can pass.
#[track_caller]
fn assert_leads(queries: &[&str], better: (&str, &str), worse: (&str, &str)) {
    let w = among_others(&[]);
    for [first, second] in [["t.p", "t.q"], ["t.q", "t.p"]] {
        seed_text(&w, first, better.0, better.1);
        seed_text(&w, second, worse.0, worse.1);
        for query in queries {
            let hits = recall(&w, query);
            assert!(hits.starts_with(&[first.into()]), "{query}: {hits:?}");
        }
    }
}

#[test]
fn stop_words_neither_match_nor_outweigh_the_subject() {
    let w = among_others(&[
        ("t.hit", "title: Walrus sighted"),
        ("t.chatter", "title: What did we do about it and when"),
    ]);
    assert_eq!(recall(&w, "What did we do about the walrus?"), ["t.hit"]);
}

#[test]
fn a_query_of_only_stop_words_still_searches() {
    let w = among_others(&[("t.hit", "title: To be or not to be")]);
    assert_eq!(recall(&w, "to be or not to be"), ["t.hit"]);
}

#[test]
fn the_month_and_year_of_a_memory_are_words() {
    let made = |date| format!("title: Walrus seen\ncreated: {date}");
    for other in ["2025-01-15", "2025-07-15", "2026-03-05"] {
        assert_leads(
            &["walrus March 2025", "Was a walrus seen in march of 2025?"],
            (&made("2025-03-15"), ""),
            (&made(other), ""),
        );
    }
}

#[test]
fn the_date_that_counts_is_occurred_before_created() {
    let w = among_others(&[
        ("t.happened", "created: 2024-07-15\noccurred: 2023-10-15"),
        ("t.written", "created: 2024-07-15"),
    ]);
    assert_eq!(recall(&w, "October 2023"), ["t.happened"]);
    assert_eq!(recall(&w, "July 2024"), ["t.written"]);
}

#[test]
fn a_word_counts_more_in_the_title_than_in_the_body() {
    assert_leads(
        &["walrus"],
        ("title: Walrus count", "Narwhal pods moved north"),
        ("title: Narwhal count", "Walrus pods moved north"),
    );
}

#[test]
fn words_count_more_near_each_other() {
    let between = "ice floe drift north cold wind grey water long night pale moon thin fog";
    assert_leads(
        &["connection pool", "How big is the connection pool?"],
        ("title: Log", &format!("connection pool {between}")),
        ("title: Log", &format!("connection {between} pool")),
    );
}

#[test]
fn words_count_more_in_the_order_of_the_query() {
    for (query, same, other) in [
        ("memory index", "memory index", "index memory"),
        ("index memory", "index of memory", "memory of index"),
    ] {
        assert_leads(&[query], ("title: Log", same), ("title: Log", other));
    }
}

#[test]
fn irregular_forms_find_each_other() {
    let w = among_others(&[]);
    for pair in [["went", "go"], ["bought", "buy"], ["children", "child"]] {
        for [written, asked] in [pair, [pair[1], pair[0]]] {
            seed(&w, "t.hit", &format!("title: Walrus {written}"));
            assert_eq!(recall(&w, asked), ["t.hit"], "{asked}");
        }
    }
}

#[test]
fn a_word_that_nothing_holds_falls_back_to_one_typo_or_a_prefix() {
    let w = among_others(&[("t.hit", "title: Kubernetes proxy disk")]);
    for (query, found) in [
        ("kubernetis", true),
        ("kubrnetes", true),
        ("kuberrnetes", true),
        ("praxy", true),
        ("kube", true),
        ("kubern", true),
        ("kobarnetes", false),
        ("dusk", false),
        ("kub", false),
        ("netes", false),
    ] {
        let expected: &[&str] = if found { &["t.hit"] } else { &NONE };
        assert_eq!(recall(&w, query), expected, "{query}");
    }
}

#[test]
fn a_word_that_something_holds_has_no_fallback() {
    let w = among_others(&[
        ("t.p", "title: Batch"),
        ("t.q", "title: Patch"),
        ("t.r", "title: Batchelor"),
    ]);
    assert_eq!(recall(&w, "batch"), ["t.p"]);
}

#[test]
fn each_word_of_a_query_falls_back_on_its_own() {
    assert_leads(
        &["walrus kubernetis", "walrus kube"],
        ("title: Walrus kubernetes", ""),
        ("title: Walrus", ""),
    );
}

#[test]
fn a_word_with_digits_has_no_fallback() {
    let w = among_others(&[("t.hit", "title: Ticket48213 broke build 902177")]);
    assert_eq!(recall(&w, "ticket48213"), ["t.hit"]);
    for query in ["ticket48214", "ticket482", "902178", "9021"] {
        assert_eq!(recall(&w, query), NONE, "{query}");
    }
}

#[test]
fn an_exact_identifier_beats_its_words_in_a_title() {
    for (identifier, words) in [
        ("MAX_RETRY_COUNT", "Max retry count"),
        ("OPS-4312", "Ops 4312"),
        ("src/auth/token.rs", "Src auth token rs"),
        ("pool.max_size", "Pool max size"),
    ] {
        let aside = format!("Among many other things that came up, {identifier} was named once.");
        assert_leads(
            &[identifier, &format!("What about {identifier}?")],
            ("title: Meeting", &aside),
            (&format!("title: {words}"), &format!("{words}. {words}.")),
        );
    }
}

#[test]
fn a_superseded_memory_ranks_below_its_successor_though_it_matches_better() {
    let w = among_others(&[("t.old", "title: Queue broker\nwhy: The queue broker")]);
    let body = "After a long trial the queue moved to another broker.";
    seed_text(&w, "t.new", "", body);
    assert_eq!(recall(&w, "queue broker"), ["t.old", "t.new"]);

    w.ok("connect t.new supersedes t.old");
    assert_eq!(recall(&w, "queue broker"), ["t.new", "t.old"]);
    assert_eq!(w.slugs("recall 'queue broker' --limit 1"), ["t.new"]);
}

#[test]
fn mcp_search_and_orient_rank_as_recall_does() {
    let w = among_others(&[
        ("t.p", "title: Kubernetes"),
        ("t.q", "title: Kubernetes upgrade"),
        ("t.r", "title: What did we do about it"),
    ]);
    let query = "What did we do about the kubernetis upgrade?";
    let hits = recall(&w, query);
    assert_eq!(hits, ["t.q", "t.p"]);
    let found = Mcp::new(&w).call("search", json!({"query": query}));
    assert_eq!(ids(&found["nodes"]), hits);
    let oriented = w.cmd("orient t --topic").arg(query).json();
    assert_eq!(column(&oriented["relevant"], "slug"), hits);
}

#[test]
fn a_prompt_brings_a_matching_note_or_decision_once_and_stamps_nothing() {
    for kind in ["insight", "finding", "decision"] {
        let w = among_others(&[("t.hit", &format!("kind: {kind}\n{ANSWER}"))]);
        w.git_commit();
        let agent = Agent::new(&w);
        let reply = w.unchanged(|| agent.prompt(QUESTION));
        reply.brings(&["t.hit"]).says(&["drops rows"]);
        agent.prompt(QUESTION).is_silent();
        assert_eq!(stamped(&w), NONE);
        w.cmd("context").arg(QUESTION).ok().prints("t.hit");
    }
}

#[test]
fn a_prompt_brings_at_most_three_related_memories() {
    let w = among_others(&[]);
    for n in 0..5 {
        seed(&w, &format!("t.n{n}"), &format!("{ANSWER}, case {n}"));
    }
    let slugs = sorted(Agent::new(&w).prompt(QUESTION).slugs());
    assert_eq!(slugs.len(), 3, "{slugs:?}");
    assert!(slugs.iter().all(|slug| slug.starts_with("t.")), "{slugs:?}");
}

#[test]
fn a_weak_match_brings_nothing_to_a_prompt() {
    let w = among_others(&[("t.hit", ANSWER)]);
    for prompt in [
        "Sort the rows of this table by name and add a header",
        "Write a unit test for the parser, then drop the old fixture",
        "Why does the build fail with that?",
        "yes",
    ] {
        eprintln!("{prompt}");
        Agent::new(&w).prompt(prompt).is_silent();
    }
}

#[test]
fn related_memories_can_be_switched_off() {
    let w = among_others(&[("t.hit", ANSWER)]);
    configure(&w, "hooks", "related", false);
    Agent::new(&w).prompt(QUESTION).is_silent();
    configure(&w, "hooks", "related", true);
    Agent::new(&w).prompt(QUESTION).brings(&["t.hit"]);
}

#[test]
fn a_match_never_brings_what_has_its_own_triggers_or_is_not_to_be_injected() {
    for (slug, lines, successor) in [
        ("t.hit", "kind: decision\nkeywords: [billing]", ""),
        ("t.hit", "kind: insight\nkeywords: [billing]", ""),
        ("t.hit", "kind: decision\nalways: true", ""),
        ("global.hit", "kind: decision", ""),
        ("t.hit", "kind: rule", ""),
        ("t.hit", "archived: 2026-03-01", ""),
        ("t.hit", "kind: decision", "supersedes: t.hit"),
    ] {
        eprintln!("{slug}: {lines} {successor}");
        let w = among_others(&[(slug, &format!("{lines}\n{ANSWER}")), ("t.next", successor)]);
        Agent::new(&w).prompt(QUESTION).omits(slug);
    }
}

#[test]
fn words_that_stand_together_or_at_the_start_rank_first_and_the_snippet_shows_them() {
    let w = World::new();
    let filler = "Other things were said here. ".repeat(30);
    let bodies = [
        (
            "apart",
            format!("{filler}Cache. {filler}Eviction. {filler}"),
        ),
        (
            "together",
            format!("{filler}{filler}Cache eviction. {filler}"),
        ),
        ("first", format!("Cache eviction. {filler}{filler}{filler}")),
    ];
    bodies
        .iter()
        .for_each(|(name, body)| w.write(&format!("ops/{name}.md"), body));
    assert_eq!(
        recall(&w, "eviction cache"),
        ["ops.first", "ops.together", "ops.apart"]
    );

    w.write("ops/long.md", format!("# Walrus quota\n\nCache, cache, cache and cache. {filler}The walrus quota is nine a day. {filler}"));
    let snippet = &w.json("recall 'cache walrus quota'")[0]["snippet"];
    assert!(
        snippet
            .as_str()
            .unwrap()
            .starts_with("…The walrus quota is nine a day."),
        "{snippet}"
    );
}
