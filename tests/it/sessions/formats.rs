//! Reading transcripts: what counts as the user's words, and files that are cut, huge or of a new form.

use super::*;

/// The texts of a session's turns, without their headings.
fn turns(w: &World, id: &str) -> Vec<String> {
    let all = shown(w, id);
    all.split("## Turn ")
        .skip(1)
        .map(|turn| turn.split_once("\n\n").unwrap().1.trim().to_owned())
        .collect()
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

#[test]
fn only_what_the_person_typed_is_theirs() {
    let (w, shop) = keeper();
    let user = |more: Value, text: &str| {
        let mut record = more;
        (record["type"], record["message"]) = (json!("user"), json!({"content": text}));
        record
    };
    Claude::new(&w, &shop, "mixed", YESTERDAY)
        .asks("<ide_opened_file>a.py</ide_opened_file>Fix the cart")
        .record(user(json!({"isSidechain": true}), "A subagent's task"))
        .record(user(json!({"isMeta": true}), "A skill's text"))
        .record(user(json!({"isCompactSummary": true}), "A summary"))
        .record(user(json!({"origin": {"kind": "peer"}}), "A peer's message"))
        .asks("<task-notification>Done</task-notification>")
        .says("Fixed.")
        .record(json!({"type": "attachment", "attachment": {"type": "hook_additional_context", "content": ["memrepo asks: anything to save?"]}}))
        .says("Nothing to save.")
        .asks("<command-name>/exit</command-name>")
        .record(json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "And the footer"}}))
        .asks("[Request interrupted by user]")
        .asks("Why \"memrepo asks:\"?")
        .asks("<command-message>review</command-message>\n<command-name>/review</command-name>\n<command-args>the cart</command-args>");
    assert_eq!(
        turns(&w, "mixed"),
        [
            "> Fix the cart\n\nFixed.",
            "> And the footer",
            "> Why \"memrepo asks:\"?",
            "> /review the cart"
        ]
    );
}

#[test]
fn a_transcript_is_read_on_from_where_it_was_left_also_inside_a_line_or_a_call() {
    let (w, shop) = keeper();
    let mut session = Claude::new(&w, &shop, "growing", YESTERDAY)
        .asks("Build it")
        .says("Building.")
        .calls("Bash", json!({"command": "make"}));
    assert_eq!(turns(&w, "growing"), ["> Build it\n\nBuilding."]);
    session = session
        .gets("Exit code 2\nerror: no cart")
        .record(json!({"type": "never-seen"}));
    append(&session.file, "{\"damaged\n\n");
    let line = session.line(json!({"type": "user", "message": {"content": "Try again"}}));
    append(&session.file, &line[..40]);
    assert_eq!(turns(&w, "growing").len(), 1);
    append(&session.file, &line[40..].replace('\n', "\r\n"));
    assert_eq!(turns(&w, "growing").len(), 2);
    // The user shortens an earlier line.
    let edited = fs::read_to_string(&session.file)
        .unwrap()
        .replace("never-seen", "new");
    fs::write(&session.file, edited).unwrap();
    let image = json!([{"type": "image", "source": {"data": "A".repeat(5 << 20)}}, {"type": "text", "text": "See this"}]);
    session.record(json!({"type": "user", "message": {"content": image}}));
    assert_eq!(
        turns(&w, "growing"),
        [
            "> Build it\n\nBuilding.\n\n- Failed: make → error: no cart",
            "> Try again",
            "> See this"
        ]
    );
    w.ok("doctor");
}

#[test]
fn a_very_long_session_goes_on_in_another_digest() {
    let (w, shop) = keeper();
    let mut session = Claude::new(&w, &shop, "endless", YESTERDAY);
    let ledger = digests(&w).with_file_name("sessions-state/ledger.db");
    let mut earlier = Vec::new();
    for number in 0..120 {
        if number == 40 {
            listed(&w);
            earlier = fs::read(&ledger).unwrap();
        }
        session = session
            .asks(&format!("Step number{number}"))
            .says(&"Words and more words. ".repeat(500));
    }
    // The earlier ledger is put back, as if memrepo had been killed after writing the digests.
    listed(&w);
    fs::write(&ledger, earlier).unwrap();
    let parts = w.json("sessions --all");
    let prompts: Vec<_> = parts
        .as_array()
        .unwrap()
        .iter()
        .map(|part| part["prompts"].as_u64().unwrap())
        .collect();
    assert!(
        prompts.len() > 1 && prompts.iter().sum::<u64>() == 120,
        "{prompts:?}"
    );
    w.ok("show sessions:endless").prints("It goes on in");
    w.ok("erase sessions:endless --yes");
    assert_eq!(listed(&w), [""; 0]);
}

#[test]
fn doctor_names_a_host_whose_format_has_changed() {
    let (w, shop) = keeper();
    Claude::new(&w, &shop, "only-opened", YESTERDAY).record(json!({"type": "system"}));
    w.ok("doctor");
    Claude::new(&w, &shop, "new-form", YESTERDAY).record(
        json!({"type": "user", "message": {"content": [{"type": "text", "value": "Hello"}]}}),
    );
    w.fails("doctor")
        .prints("claude-code may have changed the format");
}

#[test]
fn codex_is_read_once_also_when_it_is_compressed_later() {
    let (w, shop) = keeper();
    let record = |kind: &str, payload: Value| json!({"timestamp": YESTERDAY, "type": kind, "payload": payload});
    let message = |role: &str, text: &str| {
        record(
            "response_item",
            json!({"type": "message", "role": role, "content": [{"text": text}]}),
        )
    };
    let header = |source: Value| {
        record(
            "session_meta",
            json!({"id": "codex-1", "cwd": shop, "source": source, "git": {"branch": "tax"}}),
        )
    };
    let first = lines(&[
        header(json!("cli")),
        message("user", "# AGENTS.md instructions for shop"),
        message("developer", "You have a lasting memory"),
        message("user", "Add the tax"),
        record(
            "event_msg",
            json!({"type": "user_message", "message": "Add the tax"}),
        ),
        record(
            "response_item",
            json!({"type": "custom_tool_call", "call_id": "1", "name": "apply_patch", "input": "*** Begin Patch\n*** Add File: src/tax.py"}),
        ),
        record(
            "response_item",
            json!({"type": "custom_tool_call_output", "call_id": "1", "output": "Success"}),
        ),
        record(
            "response_item",
            json!({"type": "function_call", "call_id": "2", "name": "exec_command", "arguments": r#"{"cmd": "make"}"#}),
        ),
        record(
            "response_item",
            json!({"type": "function_call_output", "call_id": "2", "output": "Process exited with code 2\nOutput:\nno rule"}),
        ),
        record(
            "event_msg",
            json!({"type": "agent_message", "message": "Added."}),
        ),
        message("assistant", "Added."),
    ]);
    let folder = w.home.join(".codex/sessions/2026/03/11");
    append(&folder.join("rollout-1.jsonl"), &first);
    append(
        &folder.join("rollout-2.jsonl"),
        &lines(&[
            header(json!({"subagent": "review"})),
            message("user", "Review it"),
        ]),
    );
    let turn = "> Add the tax\n\nAdded.\n\n- Edited: src/tax.py\n- Failed: make → no rule";
    assert_eq!(turns(&w, "codex-1"), [turn]);
    let whole = first + &lines(&[message("user", "And the rates")]);
    let compressed = ruzstd::encoding::compress_to_vec(
        whole.as_bytes(),
        ruzstd::encoding::CompressionLevel::Fastest,
    );
    fs::write(folder.join("rollout-1.jsonl.zst"), compressed).unwrap();
    fs::remove_file(folder.join("rollout-1.jsonl")).unwrap();
    assert_eq!(turns(&w, "codex-1"), [turn, "> And the rates"]);
    assert_eq!(listed(&w), ["codex-1"]);
}

#[test]
fn gemini_repeats_messages_and_takes_some_back() {
    let (w, shop) = keeper();
    let message = |id: u32, kind: &str, content: Value| json!({"id": id.to_string(), "timestamp": format!("2026-03-11T17:00:0{id}Z"), "type": kind, "content": content});
    let asked = message(
        1,
        "user",
        json!([{"text": "Add the tax"}, {"text": "<hook_context>Save it</hook_context>"}]),
    );
    let answer = message(2, "gemini", json!("Added."));
    append(
        &w.home.join(".gemini/tmp/shop/.project_root"),
        shop.to_str().unwrap(),
    );
    let file = w.home.join(".gemini/tmp/shop/chats/session-1.jsonl");
    append(
        &file,
        &lines(&[
            json!({"sessionId": "gemini-1"}),
            asked.clone(),
            answer.clone(),
            answer.clone(),
            message(3, "user", json!("Oops")),
        ]),
    );
    assert_eq!(turns(&w, "gemini-1").len(), 2);
    append(
        &file,
        &lines(&[
            json!({"$rewindTo": "3"}),
            json!({"$set": {"messages": [asked, answer]}}),
            message(4, "user", json!("The rates")),
        ]),
    );
    assert_eq!(
        turns(&w, "gemini-1"),
        ["> Add the tax\n\nAdded.", "> The rates"]
    );
    Agent::new(&w)
        .inside(&shop)
        .start()
        .says(&["gemini", "The rates"]);
}
