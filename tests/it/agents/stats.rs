//! `stats`, and the memories that agents are given again and again to no purpose.

use super::*;

const PROMPT: &str = "Why does the checkout pool run out of connections?";

/// A store with a memory that `PROMPT` brings as an excerpt, a rule for a file, and a memory that is never
/// delivered.
fn three_memories() -> World {
    let w = store(&[
        ("ops.sql", "kind: rule\npaths: ['*.sql']"),
        ("ops.idle", "kind: rule\npaths: ['*.c']"),
    ]);
    let body = "The checkout pool runs out of connections at noon.\n\n".to_owned()
        + &"Filler words here.\n\n".repeat(200);
    seed_text(
        &w,
        "ops.pool",
        "title: The checkout pool runs out of connections",
        &body,
    );
    w
}

#[test]
fn stats_equal_a_count_of_what_the_hooks_printed() {
    let w = three_memories();
    let (mut by_hook, mut slugs) = (std::collections::BTreeMap::new(), Vec::new());
    for now in ["2026-03-01T12:00:00Z", NOW] {
        let agent = Agent::new(&w).at(now);
        let replies = [
            ("session-start", agent.start()),
            ("user-prompt-submit", agent.prompt(PROMPT)),
            ("pre-tool-use", agent.edit("a.sql")),
            ("pre-tool-use", agent.shell("git commit -m Work")),
            ("stop", agent.send("stop", "Stop", json!({}))),
        ];
        assert_eq!(replies[1].1.message, "memrepo brought ops.pool");
        for (hook, reply) in replies {
            *by_hook.entry(hook).or_insert(0) += reply.context.chars().count();
            slugs.extend(reply.slugs());
        }
    }
    Mcp::new(&w).call("remember", json!({"label": "Saved", "domain": "ops"}));
    let stats = w.json("stats");
    assert_eq!(stats["by_hook"], json!(by_hook));
    assert_eq!(
        [&stats["sessions"], &stats["characters"], &stats["saved"]],
        [2, by_hook.values().sum::<usize>(), 1]
    );
    let given = |slug: &str| json!({"slug": slug, "times": slugs.iter().filter(|one| *one == slug).count()});
    assert_eq!(
        stats["most_given"],
        json!([given("ops.pool"), given("ops.sql")])
    );
    assert_eq!(stats["never_given"], json!(["ops.idle", "ops.saved"]));
    assert_eq!(w.json("stats --since 2d")["sessions"], 1);
    w.ok("stats").prints("2 sessions").prints("ops.idle");
}

#[test]
fn the_log_has_no_text_and_loses_its_old_days() {
    let w = three_memories();
    let days = || fs::read_dir(w.path(".git/memrepo/usage")).unwrap().count();
    Agent::new(&w).prompt(PROMPT);
    assert!(!w.read(".git/memrepo/usage/2026-03-12").contains("checkout"));
    Agent::new(&w).at("2026-06-09T12:00:00Z").start();
    assert_eq!(days(), 2);
    Agent::new(&w).at("2026-06-10T12:00:00Z").start();
    assert_eq!(days(), 2);
}

#[test]
fn a_memory_that_keeps_arriving_waits_for_review_until_it_is_opened() {
    let w = three_memories();
    for _ in 0..10 {
        assert_eq!(w.slugs("review"), NONE);
        Agent::new(&w).prompt(PROMPT).says(&["(excerpt)"]);
    }
    w.ok("review")
        .prints("offered in 10 sessions, and never opened");
    Mcp::new(&w).call("recall", json!({"id": "ops.pool"}));
    assert_eq!(w.slugs("review"), NONE);
}
