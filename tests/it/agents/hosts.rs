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
    let agent = Agent::new(&w).in_host("gemini");
    for source in ["startup", "resume"] {
        let event = json!({"source": source});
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
    let bytes = |host| Agent::new(&w).in_host(host).start().context.len();
    assert!((8_000..=CAP).contains(&bytes("codex")));
    assert!(bytes("claude-code") > 2 * CAP);
}

#[test]
fn gemini_gets_its_rules_again_once_its_transcript_shows_a_compression() {
    let w = with_rules();
    let (agent, transcript) = (Agent::new(&w).in_host("gemini"), w.home.join("chat.jsonl"));
    let prompt = || {
        agent.send(
            "user-prompt-submit",
            "BeforeAgent",
            json!({"prompt": "Go on", "transcript_path": transcript}),
        )
    };
    write_home(&w, "chat.jsonl", "{}\n");
    agent.start();
    agent.send("pre-compact", "PreCompress", json!({"trigger": "auto"}));
    prompt().is_silent();
    write_home(
        &w,
        "chat.jsonl",
        "{}\n{\"text\":\"<state_snapshot>Work</state_snapshot>\"}\n",
    );
    prompt()
        .brings(&["global.always", "ops.note"])
        .says(&["lasting memory"]);
    prompt().is_silent();
}

#[test]
fn a_gemini_session_stays_the_same_when_a_change_of_model_gives_it_a_new_id() {
    let w = with_rules();
    write_home(&w, "chat.jsonl", "{\"sessionId\":\"first\"}\n");
    let read_as = |id: &str| {
        let mut agent = Agent::new(&w).in_host("gemini");
        agent.id = id.into();
        let read = json!({"transcript_path": w.home.join("chat.jsonl"), "tool_name": "read_file", "tool_input": {"file_path": "a.sql"}});
        agent.send("post-tool-use", "AfterTool", read)
    };
    read_as("first").brings(&["ops.sql"]);
    read_as("second").is_silent();
}

#[test]
fn cursor_gets_its_rules_again_after_a_compaction() {
    let w = with_rules();
    let agent = Agent::new(&w).in_host("cursor");
    let edit = || {
        agent.send(
            "post-tool-use",
            "postToolUse",
            json!({"tool_input": {"file_path": "a.sql"}}),
        )
    };
    agent.start();
    edit().brings(&["ops.sql"]);
    agent
        .send("pre-compact", "preCompact", json!({"trigger": "auto"}))
        .is_silent();
    edit().brings(&["global.always", "ops.note", "ops.sql"]);
    edit().is_silent();
}

#[test]
fn cursor_gets_one_answer_though_it_runs_claude_codes_hooks_too() {
    let w = with_rules();
    let start = |host| {
        Agent::new(&w).in_host(host).raw(
            "session-start",
            "sessionStart",
            json!({"cursor_version": "3"}),
        )
    };
    assert!(start("claude-code")["additional_context"].is_string());
    w.ok("setup cursor");
    assert_eq!(start("claude-code"), Value::Null);
    assert!(start("cursor")["additional_context"].is_string());
}

#[test]
fn a_timestamp_does_not_make_an_event_geminis() {
    let w = with_rules();
    let edit = json!({"timestamp": NOW, "tool_input": {"filePath": "a.sql"}});
    let agent = Agent::new(&w);
    agent
        .send("pre-tool-use", "PreToolUse", edit.clone())
        .brings(&["ops.sql"]);
    agent.send("pre-tool-use", "PreToolUse", edit).is_silent();
}

#[test]
fn copilot_is_allowed_only_memrepos_own_tools() {
    let w = World::new();
    let ask = |tool| {
        w.cmd("hook permission-request --agent copilot")
            .stdin(json!({"toolName": tool}).to_string())
            .ok()
            .stdout
    };
    assert!(ask("memrepo/remember").contains("allow"));
    assert_eq!(
        ["bash", "other/memrepo", "memrepo-evil/run"].map(ask),
        ["", "", ""]
    );
}

#[test]
fn the_hint_after_a_correction_names_a_tool_that_no_sandbox_blocks() {
    let w = with_rules();
    Agent::new(&w)
        .prompt("No, that's wrong.")
        .says(&["tool `remember`"])
        .omits("memrepo learn");
}

#[test]
fn a_server_in_the_home_folder_saves_for_the_workspace_that_its_host_names() {
    let w = World::new();
    let (api, web) = (code_repo(&w, "api"), code_repo(&w, "web"));
    let mut by_variable = Mcp::connect(w.cmd("mcp").env("WORKSPACE_FOLDER_PATHS", &api));
    assert_eq!(
        by_variable.call("remember", json!({"label": "One"}))["node"]["domain"],
        "api"
    );

    let client = json!({"protocolVersion": "2025-06-18", "capabilities": {"roots": {}}, "clientInfo": {"name": "cursor-vscode", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": "memrepo-roots", "result": {"roots": [{"uri": format!("file://{}", web.display())}]}}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "remember", "arguments": {"label": "Two"}}}),
    ];
    let lines = messages.map(|message| format!("{message}\n")).concat();
    w.cmd("mcp")
        .stdin(lines)
        .ok()
        .prints("roots/list")
        .prints("web.two");
}
