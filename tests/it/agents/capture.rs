//! The stop hook, which asks an agent to save at the right moments and at no others.

use super::*;

const CORRECTION: &str = "No, that's wrong. Invoices are rounded half-even here.";

/// Runs the stop hook, and returns its request that the agent save something, if it makes one.
#[track_caller]
fn stop(agent: &Agent) -> Option<String> {
    let reply = agent.send("stop", "Stop", json!({"stop_hook_active": false}));
    Some(reply.context).filter(|request| !request.is_empty())
}

const COMMIT: &str = "git add -A && git commit -m Round";

#[test]
fn a_session_of_real_work_is_asked_once_with_the_domain_and_the_nearest_memory() {
    let w = world(&[
        ("shop.rounding", "title: Invoices are rounded half-up"),
        ("shop.fonts", ""),
    ]);
    let agent = Agent::new(&w).inside(&code_repo(&w, "shop"));
    agent.prompt(CORRECTION);
    assert_eq!(stop(&agent), None);
    agent.shell(COMMIT);
    let last = json!({"last_assistant_message": "Invoices are now rounded half-even."});
    let request = w.unchanged(|| agent.send("stop", "Stop", last));
    request
        .says(&["`remember`", "`shop`", "[shop.rounding]", "Saving nothing"])
        .omits("shop.fonts");
    agent.shell(COMMIT);
    assert_eq!(stop(&agent), None);
}

#[test]
fn many_edits_and_a_failure_that_was_fixed_are_real_work() {
    let w = world(&[]);
    let editor = Agent::new(&w);
    let asked: Vec<_> = (1..=12)
        .filter(|_| editor.edit("a.rs").slugs().is_empty() && stop(&editor).is_some())
        .collect();
    assert_eq!(asked, [10]);

    let fixer = Agent::new(&w);
    let fail = || {
        fixer.send(
            "post-tool-use-failure",
            "PostToolUseFailure",
            json!({"tool_input": {"command": "make"}, "error": "Exit code 2\nerror: no"}),
        )
    };
    fail();
    fixer.edit("a.rs");
    fixer.shell("make");
    fail();
    assert_eq!(stop(&fixer), None);
    fixer.edit("a.rs");
    fixer.shell("make");
    assert!(stop(&fixer).is_some());
}

#[test]
fn a_lasting_wish_is_told_from_the_same_words_in_an_ordinary_request() {
    let w = world(&[]);
    for (prompt, is_asked) in [
        ("From now on, run the linter first", true),
        (
            "Fix the test. And please never touch the vendored code.",
            true,
        ),
        ("REMEMBER that staging is shared", true),
        ("I told you to use pnpm", true),
        ("The handler never returns, find out why", false),
        ("Never mind, go on", false),
        ("Does it always retry?", false),
        ("Add a remember-me checkbox", false),
        ("No, thanks", false),
        ("Use pnpm, not npm", true),
        ("Stop adding comments", true),
        ("Actually, we use yarn here", true),
        ("Stop the dev server", false),
        ("we are prerelease, we only do patch", true),
        (
            "Why does this fail?\n```\n// Never call this twice\n```",
            false,
        ),
        ("違う、pnpmを使って", true),
        (
            "<hook_context>- Never use npm</hook_context>\n\nAdd a form",
            false,
        ),
        ("<hook_context>Rules</hook_context>\n\nNo, use pnpm", true),
    ] {
        assert_eq!(
            Agent::new(&w).prompt(prompt).context.contains("`remember`"),
            is_asked,
            "{prompt}"
        );
    }
}

#[test]
fn a_language_without_cues_gets_the_reminder_once_in_a_while() {
    let w = world(&[]);
    let agent = Agent::new(&w);
    let reminded: Vec<_> = (1..=7)
        .filter(|_| !agent.prompt("Πρόσθεσε μια φόρμα").context.is_empty())
        .collect();
    assert_eq!(reminded, [1, 6]);
}

#[test]
fn it_is_silent_once_the_agent_has_saved_but_not_after_a_hand_edit() {
    let w = world(&[("shop.fonts", "")]);
    let is_asked_after = |step: &dyn Fn(&Agent)| {
        let agent = Agent::new(&w);
        agent.shell(COMMIT);
        step(&agent);
        stop(&agent).is_some()
    };
    assert!(!is_asked_after(&|_| drop(
        Mcp::new(&w).call("remember", json!({"label": "Round half-even"}))
    )));
    assert!(!is_asked_after(&|agent| drop(agent.edit("CLAUDE.md"))));
    assert!(is_asked_after(&|_| {
        seed(&w, "shop.by-hand", "");
        w.ok("commit");
    }));
}

#[test]
fn a_continued_aborted_or_delegated_turn_leaves_the_request_for_the_next() {
    let w = world(&[]);
    let agent = Agent::new(&w);
    agent.shell(COMMIT);
    for (name, event) in [
        ("Stop", json!({"stop_hook_active": true})),
        ("Stop", json!({"agent_id": "a1"})),
        ("Stop", json!({"permission_mode": "plan"})),
        ("SubagentStop", json!({})),
        ("stop", json!({"status": "aborted", "loop_count": 0})),
        ("stop", json!({"status": "completed", "loop_count": 1})),
    ] {
        assert_eq!(
            agent.raw("stop", name, event.clone()),
            Value::Null,
            "{event}"
        );
    }
    let answer = agent.raw(
        "stop",
        "stop",
        json!({"status": "completed", "loop_count": 0}),
    );
    let request = text(&answer["followup_message"]);
    // Cursor and Gemini send the request back as a prompt.
    agent.prompt(request).is_silent();
}

#[test]
fn other_hosts_are_asked_by_a_decision_to_block() {
    let w = world(&[]);
    let agent = Agent::new(&w).in_host("gemini");
    agent.raw(
        "post-tool-use",
        "AfterTool",
        json!({"tool_input": {"command": COMMIT}}),
    );
    let answer = agent.raw("stop", "AfterAgent", json!({}));
    assert_eq!(answer["decision"], "block");
    assert!(text(&answer["reason"]).contains("`remember`"));
}

#[test]
fn it_can_be_switched_off_and_stores_no_prompt() {
    let w = world(&[]);
    Agent::new(&w).prompt(CORRECTION);
    let files = walkdir::WalkDir::new(&w.home).into_iter().flatten();
    for bytes in files.filter_map(|file| fs::read(file.path()).ok()) {
        assert!(!String::from_utf8_lossy(&bytes).contains("half-even"));
    }
    configure(&w, "hooks", "capture", false);
    let agent = Agent::new(&w);
    agent.shell(COMMIT);
    assert_eq!(stop(&agent), None);
}

#[test]
fn a_silent_stop_hook_neither_scans_nor_indexes() {
    let w = world(&[("shop.fonts", "")]);
    let agent = Agent::new(&w);
    agent.prompt("Add VAT to the invoice");
    let indexes = || {
        let files = walkdir::WalkDir::new(&w.home)
            .into_iter()
            .flatten()
            .map(|file| file.into_path());
        files
            .filter(|file| file.to_string_lossy().contains("index.db"))
            .collect::<Vec<_>>()
    };
    assert!(!indexes().is_empty());
    indexes()
        .iter()
        .for_each(|file| fs::remove_file(file).unwrap());
    assert_eq!(stop(&agent), None);
    assert!(indexes().is_empty());
}
