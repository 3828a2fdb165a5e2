//! The stop hook, which asks an agent to save at the right moments and at no others.

use super::*;

const CORRECTION: &str = "No, that's wrong. Invoices are rounded half-even here.";

/// The request at the end of a turn, if there is one.
#[track_caller]
fn stop(agent: &Agent) -> Option<String> {
    let reply = agent.send("stop", "Stop", json!({"stop_hook_active": false}));
    Some(reply.context).filter(|request| !request.is_empty())
}

#[track_caller]
fn turn(agent: &Agent, prompt: &str) -> Option<String> {
    agent.prompt(prompt);
    stop(agent)
}

#[test]
fn a_correction_is_asked_about_once_with_the_domain_and_the_nearest_memory() {
    let w = world(&[
        ("shop.rounding", "title: Invoices are rounded half-up"),
        ("shop.fonts", ""),
    ]);
    let agent = Agent::new(&w).inside(&code_repo(&w, "shop"));
    assert_eq!(turn(&agent, "Add VAT to the invoice"), None);
    let request = w.unchanged(|| turn(&agent, CORRECTION)).unwrap();
    for fact in ["`remember`", "`shop`", "[shop.rounding]", "Saving nothing"] {
        assert!(request.contains(fact), "{request}");
    }
    assert!(!request.contains("shop.fonts"));
    assert_eq!(stop(&agent), None);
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
        (
            "<hook_context>- Never use npm</hook_context>\n\nAdd a form",
            false,
        ),
        ("<hook_context>Rules</hook_context>\n\nNo, use pnpm", true),
    ] {
        assert_eq!(
            turn(&Agent::new(&w), prompt).is_some(),
            is_asked,
            "{prompt}"
        );
    }
}

#[test]
fn forty_prompts_bring_few_requests_and_never_two_in_a_row() {
    let w = world(&[]);
    let asked_at = |prompt: &dyn Fn(usize) -> String| {
        let agent = Agent::new(&w);
        let asked = (1..=40).filter(|number| {
            agent.edit("src/main.rs");
            turn(&agent, &prompt(*number)).is_some()
        });
        asked.collect::<Vec<_>>()
    };
    assert_eq!(
        asked_at(&|number| format!("Rename the helper in module {number}")),
        [15, 30]
    );
    assert_eq!(asked_at(&|_| CORRECTION.into()), [1, 9, 17, 25, 33]);
}

#[test]
fn it_is_silent_once_the_agent_has_saved_but_not_after_a_hand_edit() {
    let w = world(&[("shop.fonts", "")]);
    let agent = Agent::new(&w);
    agent.prompt(CORRECTION);
    Mcp::new(&w).call("remember", json!({"label": "Round half-even"}));
    assert_eq!(stop(&agent), None);

    agent.prompt(CORRECTION);
    seed(&w, "shop.by-hand", "");
    w.ok("commit");
    assert!(stop(&agent).is_some());
}

#[test]
fn a_continued_aborted_or_delegated_turn_leaves_the_request_for_the_next() {
    let w = world(&[]);
    let agent = Agent::new(&w);
    agent.prompt(CORRECTION);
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
    agent.prompt(CORRECTION);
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
    assert_eq!(turn(&Agent::new(&w), CORRECTION), None);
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
