//! `graph query`: the subgraph for a question, and the user's command that answers from it.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::agents::configure;
use crate::world::memories::seed_text;
use crate::world::memories::{NONE, seed, store};
use crate::world::{World, column, sorted, symlink, text};

const ASK: &str = "graph query 'Why is checkout slow?'";
const NO_MODEL: &str = "No model wrote this";
/// The slugs of three linked memories. Only the first shares a word with the question, and the last has the
/// answer.
pub const CHAIN: [&str; 3] = ["shop.latency", "db.pool", "ops.cut"];
pub const REASONS: [&str; 2] = ["Traces end at the pool", "The smaller plan caps it"];

/// A store with the memories of `CHAIN`, each linked to the next, and `shop.logo`, which is linked to
/// nothing.
pub fn chain() -> World {
    let w = store(&[
        ("shop.latency", "kind: issue\ntitle: Checkout is slow"),
        ("db.pool", "kind: finding\ntitle: Only five connections"),
        (
            "ops.cut",
            "kind: decision\ntitle: Downsize\nwhy: Halves the bill",
        ),
        ("shop.logo", "title: Green logo"),
    ]);
    for (pair, reason) in CHAIN.windows(2).zip(REASONS) {
        let args = format!("connect {} caused_by {} --because", pair[0], pair[1]);
        w.cmd(&args).arg(reason).ok();
    }
    w
}

/// The edges of `chain`, as JSON output gives them.
pub fn chain_edges() -> [Value; 2] {
    [0, 1].map(
        |n| json!({"from": CHAIN[n], "rel": "caused_by", "to": CHAIN[n + 1], "because": REASONS[n]}),
    )
}

/// Checks the `edges` of a subgraph, in any order.
#[track_caller]
pub fn assert_edges(graph: &Value, expected: &[Value]) {
    let edges = graph["edges"].as_array().unwrap();
    let agree = |a: &Value, b: &Value| {
        ["from", "rel", "to", "because"]
            .iter()
            .all(|key| a[key] == b[key])
    };
    let all = expected
        .iter()
        .all(|edge| edges.iter().any(|found| agree(found, edge)));
    assert!(all && edges.len() == expected.len(), "{edges:#?}");
}

/// Checks that every edge has both of its ends among `slugs`.
#[track_caller]
pub fn assert_closed(graph: &Value, slugs: &[String]) {
    for end in ["from", "to"]
        .map(|key| column(&graph["edges"], key))
        .concat()
    {
        assert!(slugs.contains(&end), "{end} is not among {slugs:?}");
    }
}

/// Sets a script as the user's `query.command`. The script saves its stdin, and then runs `body`.
fn answer_with(w: &World, body: &str) -> PathBuf {
    let script = w.script("answerer", &format!("cat > \"$HOME/asked\"\n{body}"));
    configure(w, "query", "command", script.to_str().unwrap());
    script
}

/// What the command was given, if it ran.
fn asked(w: &World) -> Option<String> {
    fs::read_to_string(w.home.join("asked")).ok()
}

#[track_caller]
fn gathered(w: &World, flags: &str) -> Vec<String> {
    column(&w.json(&format!("{ASK} {flags}"))["memories"], "slug")
}

#[track_caller]
fn assert_unanswered(result: &Value) {
    assert_eq!(result.get("answer"), Some(&Value::Null), "{result}");
    assert_eq!(result.get("model"), Some(&Value::Null), "{result}");
    assert_eq!(result["unknown_citations"], json!([]));
    assert_eq!(column(&result["memories"], "slug"), CHAIN);
}

#[test]
fn the_subgraph_starts_at_the_hits_and_follows_edges() {
    let w = chain();
    let result = w.unchanged(|| w.json(ASK));
    assert_eq!(result["question"], "Why is checkout slow?");
    assert_unanswered(&result);
    assert_edges(&result, &chain_edges());
    for (depth, memory) in result["memories"].as_array().unwrap().iter().enumerate() {
        assert_eq!(memory["depth"], depth);
        assert_eq!(memory["via"].is_null(), depth == 0, "{memory}");
    }
    assert_eq!(result["memories"][2]["why"], "Halves the bill");
}

#[test]
fn edges_are_followed_against_their_direction_too() {
    let result = chain().json("graph query 'Why downsize?'");
    let slugs = column(&result["memories"], "slug");
    assert_eq!(slugs, ["ops.cut", "db.pool", "shop.latency"]);
    assert_edges(&result, &chain_edges());
}

#[test]
fn depth_bounds_the_walk_and_defaults_to_three() {
    let w = chain();
    seed(&w, "ops.third", "led_to: ops.cut");
    seed(&w, "ops.fourth", "led_to: ops.third");
    let all = [&CHAIN[..], &["ops.third", "ops.fourth"]].concat();
    for (flags, count) in [
        ("--depth 0", 1),
        ("--depth 1", 2),
        ("", 4),
        ("--depth 9", 5),
    ] {
        assert_eq!(gathered(&w, flags), all[..count], "{flags}");
    }
}

#[test]
fn a_cycle_gives_each_memory_once() {
    let w = chain();
    w.ok("connect ops.cut led_to shop.latency");
    let slugs = sorted(gathered(&w, "--depth 9"));
    assert_eq!(slugs, ["db.pool", "ops.cut", "shop.latency"]);
}

#[test]
fn archived_memories_stay_out() {
    let w = chain();
    w.ok("forget ops.cut");
    let result = w.json(ASK);
    assert_eq!(column(&result["memories"], "slug"), CHAIN[..2]);
    assert_edges(&result, &chain_edges()[..1]);
}

#[test]
fn the_token_budget_keeps_the_best_part() {
    let w = chain();
    let body = "Some words that take up room. ".repeat(10);
    for n in 0..40 {
        seed_text(&w, &format!("db.n{n}"), "depends_on: db.pool", &body);
    }
    answer_with(&w, "echo Answer");
    let counts = [300, 2000, 50_000].map(|budget| {
        let result = w.json(&format!("{ASK} --token-budget {budget}"));
        let slugs = column(&result["memories"], "slug");
        assert_eq!(slugs[0], CHAIN[0]);
        assert_closed(&result, &slugs);
        // A token is about four characters, and the instructions come on top.
        assert!(asked(&w).unwrap().len() < budget * 5 + 1000, "{budget}");
        slugs.len()
    });
    assert!(
        counts[0] < counts[1] && counts[1] <= counts[2],
        "{counts:?}"
    );
    assert_eq!(gathered(&w, "").len(), counts[1]);
}

#[test]
fn a_hit_that_is_larger_than_the_budget_is_cut_and_not_dropped() {
    let w = chain();
    w.append("shop/shop.latency.md", &"It drags on. ".repeat(5000));
    answer_with(&w, "echo Answer");
    assert_eq!(gathered(&w, "--token-budget 300")[0], CHAIN[0]);
    assert!(asked(&w).unwrap().len() < 3000);
}

#[test]
fn without_a_command_the_facts_and_their_chain_are_printed() {
    let out = chain().ok(ASK);
    out.prints(NO_MODEL).prints("caused_by");
    for fact in REASONS.iter().chain(&["Halves the bill"]) {
        out.prints(fact);
    }
    let places = CHAIN.map(|slug| out.stdout.find(slug).expect(slug));
    assert!(places.is_sorted(), "{out}");
    out.omits("shop.logo");
}

#[test]
fn the_command_answers_from_three_linked_memories() {
    let w = chain();
    let answer = "[shop.latency] comes from [db.pool], which comes from [ops.cut].";
    answer_with(&w, &format!("echo '{answer}'"));
    let result = w.unchanged(|| w.json(ASK));
    assert_eq!(text(&result["answer"]), answer);
    assert!(text(&result["model"]).ends_with("answerer"), "{result}");
    assert_eq!(result["unknown_citations"], json!([]));

    let given = asked(&w).unwrap();
    let facts = [
        "Why is checkout slow?",
        "five connections",
        "Halves the bill",
    ];
    for fact in [&facts[..], &CHAIN, &REASONS, &["caused_by"]].concat() {
        assert!(given.contains(fact), "no {fact:?} in:\n{given}");
    }
    assert!(!given.contains("shop.logo"), "{given}");
    w.ok(ASK).prints(answer).omits(NO_MODEL);
}

#[test]
fn a_cited_slug_from_outside_the_subgraph_is_flagged() {
    let w = chain();
    let answer = "[db.pool] [ops.invented] [[shop.logo]] [ops.invented] [1] [see above] e.g. so";
    answer_with(&w, &format!("echo '{answer}'"));
    let unknown = w.json(ASK)["unknown_citations"].take();
    let unknown = sorted(serde_json::from_value(unknown).unwrap());
    assert_eq!(unknown, ["ops.invented", "shop.logo"]);
    w.ok(ASK).prints(answer).warns("ops.invented");
}

#[test]
fn the_command_is_split_into_words_and_no_shell_runs_it() {
    let w = chain();
    let script = answer_with(&w, "printf '<%s>' \"$@\"");
    let script = script.to_str().unwrap();
    for command in [
        toml::Value::from(format!("{script} 'two words' $HOME * ; >out")),
        vec![script, "two words", "$HOME", "*", ";", ">out"].into(),
    ] {
        configure(&w, "query", "command", command);
        let result = w.json("graph query 'checkout $(echo slow)'");
        assert_eq!(text(&result["answer"]), "<two words><$HOME><*><;><>out>");
        assert!(asked(&w).unwrap().contains("checkout $(echo slow)"));
    }
}

#[test]
fn a_command_that_fails_hangs_or_says_nothing_leaves_the_facts() {
    let w = chain();
    configure(&w, "query", "timeout_seconds", 1);
    for body in ["echo Partial; exit 3", "exec sleep 60", "true"] {
        answer_with(&w, body);
        assert_unanswered(&w.ok(&format!("{ASK} --json")).warns("answerer").json());
    }
    fs::remove_file(w.home.join("answerer")).unwrap();
    let out = w.ok(ASK);
    out.warns("answerer").prints(NO_MODEL).prints("ops.cut");
}

#[test]
fn a_command_need_not_read_its_input() {
    let w = chain();
    w.append("shop/shop.latency.md", &"It drags on. ".repeat(20_000));
    answer_with(&w, "");
    w.script("answerer", "echo Answer");
    let result = w.json(&format!("{ASK} --token-budget 100000"));
    assert_eq!(text(&result["answer"]), "Answer");
}

#[test]
fn control_characters_in_an_answer_do_not_reach_the_terminal() {
    let w = chain();
    answer_with(&w, r"printf 'Plain\033[2J'");
    w.ok(ASK).prints("Plain").omits("\x1b");
}

#[test]
fn the_command_is_not_run_for_raw_or_when_nothing_matches() {
    let w = chain();
    answer_with(&w, "echo Answer");
    assert_unanswered(&w.json(&format!("{ASK} --raw")));
    w.ok(&format!("{ASK} --raw")).prints("ops.cut");
    let result = w.json("graph query narwhal");
    assert_eq!(column(&result["memories"], "slug"), NONE);
    assert_eq!(result["answer"], Value::Null);
    assert_eq!(asked(&w), None);
}

#[test]
fn a_command_in_the_synced_config_is_never_run() {
    let w = chain();
    let script = w.script("answerer", "cat > \"$HOME/asked\"; echo Answer");
    let table = format!("\n[query]\ncommand = '{}'\n", script.display());
    w.append(".memrepo/config.toml", &table);
    assert_unanswered(&w.json(ASK));
    assert_eq!(asked(&w), None);
}

#[test]
fn setup_offers_the_setting_when_a_known_program_is_on_the_path() {
    for program in ["claude", "ollama", "llm"] {
        let mut w = World::new();
        // Only git is put on the PATH, since this machine may have a program that `setup` would suggest.
        let git = w.program("sh", "-c 'command -v git'").ok().stdout;
        let bin = w.home.join("bin");
        fs::create_dir(&bin).unwrap();
        symlink(git.trim_end(), bin.join("git")).unwrap();
        w.set("PATH", bin);
        w.ok("setup cursor").omits("[query]");

        w.script(&format!("bin/{program}"), "exit 1");
        w.ok("setup cursor").warns("[query]").warns(program);
        configure(&w, "query", "command", program);
        w.ok("setup cursor").omits("[query]");
    }
}
