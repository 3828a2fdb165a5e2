//! Runs that a script has started, and prompts that no person has typed.

use super::*;

const CORRECTION: &str = "No, that's wrong. We use pnpm here.";

/// Whether the stop hook makes the agent go on after a commit.
fn is_asked(agent: &Agent, event: Value) -> bool {
    agent.raw(
        "post-tool-use",
        "PostToolUse",
        json!({"tool_input": {"command": "git commit"}}),
    );
    !agent.raw("stop", "Stop", event).is_null()
}

#[test]
fn no_host_is_prolonged_for_a_script() {
    let w = world(&[("global.always", RULE)]);
    let transcript = |name: &str, originator: &str| {
        write_home(
            &w,
            name,
            &json!({"payload": {"originator": originator}}).to_string(),
        );
        json!({"prompt": CORRECTION, "transcript_path": w.home.join(name)})
    };
    let typed = json!({"prompt": CORRECTION});
    let host = |name| Agent::new(&w).in_host(name);
    let pairs = [
        [
            (host("claude-code"), typed.clone()),
            (
                host("claude-code").with_env("CLAUDE_CODE_ENTRYPOINT", "sdk-py"),
                typed.clone(),
            ),
        ],
        [
            (host("codex"), transcript("a", "codex-tui")),
            (host("codex"), transcript("b", "codex_exec")),
        ],
        [
            (host("gemini"), typed.clone()),
            (
                host("gemini"),
                json!({"prompt": format!("<hook_context>Rules</hook_context>\n{CORRECTION}")}),
            ),
        ],
        [
            (
                host("opencode"),
                json!({"prompt": CORRECTION, "attended": true}),
            ),
            (host("opencode"), typed.clone()),
        ],
    ];
    for pair in pairs {
        let name = pair[0].0.host;
        assert_eq!(
            pair.map(|(agent, event)| is_asked(&agent, event)),
            [true, false],
            "{name:?}"
        );
    }
}

#[test]
fn a_script_gets_the_memories_and_leaves_the_notices_to_a_person() {
    let w = world(&[
        ("global.always", RULE),
        ("ops.renew", "kind: reminder\ndue: 2020-01-01"),
    ]);
    w.cmd("rule add Rebase --domain global")
        .env("MEMREPO_AGENT", "codex")
        .ok();
    let script = Agent::new(&w).with_env("CLAUDE_CODE_SESSION_ATTENDED", "0");
    let reply = w.unchanged(|| script.start());
    reply.says(&["[global.always]"]).omits("DUE NOW");
    assert_eq!(reply.message, "");

    // Gemini shows only at the first prompt whether a person is there.
    let gemini = Agent::new(&w).in_host("gemini");
    gemini.start().omits("DUE NOW");
    let first = gemini.prompt("Hello");
    assert!(
        first
            .tells_both("DUE NOW")
            .message
            .contains("a rule by codex"),
        "{first:?}"
    );
    gemini.prompt("Hello again").is_silent();
}

#[test]
fn only_what_the_user_typed_can_correct_the_agent() {
    let w = world(&[("ops.pnpm", "kind: rule\nkeywords: [pnpm]")]);
    for (host, event, brings_rule) in [
        (
            "claude-code",
            json!({"prompt": format!("<task-notification>{CORRECTION}</task-notification>")}),
            false,
        ),
        (
            "claude-code",
            json!({"prompt": CORRECTION, "source": "system"}),
            false,
        ),
        (
            "claude-code",
            json!({"prompt": CORRECTION, "source": "schedule_wakeup"}),
            true,
        ),
        (
            "gemini",
            json!({"prompt": "Sum up @a.md\n--- Content from referenced files ---\nNever use pnpm."}),
            false,
        ),
    ] {
        let agent = Agent::new(&w).in_host(host);
        let reply = agent.send("user-prompt-submit", "UserPromptSubmit", event.clone());
        assert_eq!(
            !reply.omits("`remember`").slugs().is_empty(),
            brings_rule,
            "{event}"
        );
        assert_eq!(agent.raw("stop", "Stop", json!({})), Value::Null, "{event}");
    }
}

#[test]
fn hooks_can_be_switched_off_and_are_off_for_the_model_of_a_query() {
    let w = world(&[("global.always", RULE)]);
    Agent::new(&w)
        .with_env("MEMREPO_HOOKS", "off")
        .start()
        .is_silent();
    w.learn("ops", "Walruses dive");
    configure(
        &w,
        "query",
        "command",
        "sh -c 'echo hooks are $MEMREPO_HOOKS'",
    );
    w.ok("graph query walruses").prints("hooks are off");
}
