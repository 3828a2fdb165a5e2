//! What differs between the hosts that run the hooks.

use super::*;

fn with_rules() -> World {
    world(&[
        ("global.always", RULE),
        ("ops.sql", "kind: rule\npaths: ['*.sql']"),
        ("ops.note", ""),
    ])
}

#[test]
fn a_subagent_gets_the_rules_that_its_parent_already_has() {
    let w = with_rules();
    let agent = Agent::new(&w);
    agent.start();
    agent.edit("a.sql").brings(&["ops.sql"]);
    for event in [json!({"agent_id": "a1"}), json!({})] {
        agent
            .send("subagent-start", "SubagentStart", event)
            .brings(&["global.always"]);
    }
    let edit = json!({"agent_id": "a1", "tool_input": {"file_path": "a.sql"}});
    agent
        .send("pre-tool-use", "PreToolUse", edit)
        .brings(&["ops.sql"]);
}

#[test]
fn gemini_gets_rules_again_on_resume_and_by_path_after_the_tool() {
    let w = with_rules();
    let agent = Agent::new(&w);
    for source in ["startup", "resume"] {
        let event = json!({"source": source, "timestamp": NOW});
        agent
            .send("session-start", "SessionStart", event)
            .says(&["[global.always]"]);
    }
    let read = json!({"tool_name": "read_many_files", "tool_input": {"include": ["db/*.sql"]}});
    agent.send("pre-tool-use", "BeforeTool", read.clone());
    agent
        .send("post-tool-use", "AfterTool", read.clone())
        .brings(&["ops.sql"]);
    agent.send("post-tool-use", "AfterTool", read).is_silent();
}

#[test]
fn cursor_gets_its_own_key_and_rules_for_an_attached_file() {
    let w = with_rules();
    let event =
        json!({"prompt": "Tidy this", "attachments": [{"file_path": w.home.join("a.sql")}]});
    let answer = Agent::new(&w).raw("user-prompt-submit", "beforeSubmitPrompt", event);
    assert!(text(&answer["additional_context"]).contains("[ops.sql]"));
}

#[test]
fn the_cap_counts_bytes_for_codex_and_characters_for_others() {
    let w = world(&[]);
    for n in 0..60 {
        seed_text(
            &w,
            &format!("global.rule-{n}"),
            RULE,
            &"変更の前に確認する。".repeat(20),
        );
    }
    let bytes = |model: &str| {
        Agent::new(&w)
            .send("session-start", "SessionStart", json!({"model": model}))
            .context
            .len()
    };
    assert!((8_000..=CAP).contains(&bytes("gpt-5")));
    assert!(bytes("claude-sonnet") > 2 * CAP);
}
