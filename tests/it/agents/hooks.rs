//! What holds for all hooks, and `context`, which previews them.

use super::*;

/// A store with a memory for each hook to deliver, and a code repository.
fn one_for_each() -> (World, PathBuf) {
    let w = world(&[
        ("global.note", ""),
        ("ops.keyed", "kind: rule\nkeywords: [deploy]"),
        ("ops.placed", "kind: rule\npaths: ['*.sql']"),
    ]);
    let repo = code_repo(&w, "shop");
    (w, repo)
}

#[track_caller]
fn assert_each_arrives(agent: &Agent) {
    agent.start().brings(&["global.note"]);
    agent.prompt("deploy").brings(&["ops.keyed"]);
    agent.edit("src/a.sql").brings(&["ops.placed"]);
}

#[test]
fn injection_stamps_no_read_and_commits_no_hand_edit() {
    let (w, repo) = one_for_each();
    w.append(&path_of("global.note"), "Edited by hand\n");
    let agent = Agent::new(&w).inside(&repo).at(LATER);
    w.unchanged(|| assert_each_arrives(&agent));
    assert_eq!(stamped(&w), NONE);
}

#[test]
fn the_answer_echoes_the_hosts_name_for_the_event() {
    let (w, repo) = one_for_each();
    let agent = Agent::new(&w).inside(&repo);
    let prompt = json!({"prompt": "deploy", "timestamp": NOW});
    let reply = agent.send("user-prompt-submit", "BeforeAgent", prompt);
    reply.brings(&["ops.keyed"]);
    let tool = json!({"tool_name": "read_file", "tool_input": {"file_path": "a.sql"}});
    let reply = agent.send("pre-tool-use", "BeforeTool", tool);
    reply.brings(&["ops.placed"]);
}

#[test]
fn a_usage_error_exits_0_and_is_explained_on_stderr() {
    let w = world(&[]);
    for args in [
        "hook",
        "hook no-such-event",
        "hook user-prompt-submit --no-such-flag",
        "hook user-prompt-submit extra",
        "hook user-prompt-submit --store",
        "--store memrepo hook no-such-event",
    ] {
        let out = w.cmd(args).stdin("{}").ok();
        assert!(out.stdout.is_empty() && !out.stderr.is_empty(), "{out}");
    }
    w.cmd("recall hook --no-such-flag").exits(2);
}

#[test]
fn any_input_exits_0_with_json_or_nothing() {
    let (w, _) = one_for_each();
    let long = json!({"prompt": "deploy ".repeat(100_000)}).to_string();
    for input in [
        &b""[..],
        b"{\"prompt\": ",
        b"[]",
        b"\xff\xfe\x00",
        br#"{"prompt": 7, "cwd": [], "session_id": {}, "tool_input": "x"}"#,
        br#"{"prompt": "deploy", "cwd": "no/such/folder"}"#,
        long.as_bytes(),
    ] {
        for hook in HOOKS {
            let out = w.cmd("hook").arg(hook).stdin(input).ok();
            assert!(out.stdout.is_empty() || out.json().is_object(), "{out}");
            out.omits("panicked");
        }
    }
}

#[test]
fn any_session_id_works_and_names_no_file_in_the_store() {
    let (w, _) = one_for_each();
    for id in ["../../../note.md", "a/b", "é ü", &"x".repeat(400)] {
        let mut agent = Agent::new(&w);
        agent.id = id.into();
        w.unchanged(|| agent.prompt("deploy"))
            .brings(&["ops.keyed"]);
        agent.prompt("deploy").is_silent();
    }
}

#[test]
fn a_missing_store_or_a_broken_config_exits_0_and_creates_nothing() {
    let w = World::empty();
    for config in ["", "store = 'missing'", "not = [toml"] {
        write_home(&w, ".config/memrepo/config.toml", config);
        let agent = Agent::new(&w);
        for reply in [agent.start(), agent.prompt("deploy"), agent.edit("a.sql")] {
            reply.brings(&[]);
        }
    }
    assert!(!w.store.exists() && !w.home.join("missing").exists());
}

#[test]
fn hooks_and_the_server_never_choose_a_store_by_the_current_folder() {
    let mut w = world(&[("global.mine", RULE)]);
    w.ok("init stranger");
    w.store = w.home.join("stranger");
    seed(&w, "global.theirs", RULE);

    let agent = Agent::new(&w).inside(&w.store);
    let hook = agent.command("session-start", "SessionStart", json!({}));
    let out = hook.cwd(&w.store).ok();
    Reply::parse(&out.stdout, "SessionStart").brings(&["global.mine"]);

    let mut mcp = Mcp::connect(w.cmd("mcp").cwd(&w.store));
    let all = mcp.call("history", json!({}));
    assert_eq!(ids(&all["nodes"]), ["global.mine"]);
}

#[test]
fn with_auto_sync_a_session_start_begins_a_sync_and_does_not_wait_for_it() {
    let w = world(&[("global.known", RULE)]);
    let other = World::empty();
    other.cmd("clone").arg(add_remote(&w)).ok();
    let news = other.learn("global", "Walrus");
    other.ok("sync");

    let gate = "touch ~/waiting
for _ in $(seq 250); do [ -e ~/open ] || sleep 0.1; done
exec git upload-pack \"$@\"";
    let config = w.git_cmd("config remote.origin.uploadpack");
    config.arg(w.script("gate", gate)).ok();
    configure(&w, "sync", "auto", true);
    configure(&w, "sync", "delay_seconds", 0);

    Agent::new(&w).start().brings(&["global.known"]);
    wait_for("the fetch", || w.home.join("waiting").exists());
    assert!(!w.path(&news.path).exists());

    write_home(&w, "open", "");
    wait_for("the note", || w.path(&news.path).exists());
    Agent::new(&w).start().says(&["Walrus"]);
}

#[test]
fn context_shows_what_each_hook_would_bring_and_why() {
    let (w, repo) = one_for_each();
    let agent = Agent::new(&w).inside(&repo);
    for (args, reply, reason) in [
        ("context", agent.start(), ""),
        ("context 'Deploy it'", agent.prompt("Deploy it"), "deploy"),
        ("context --file src/a.sql", agent.edit("src/a.sql"), "*.sql"),
    ] {
        let shown = w.unchanged(|| w.cmd(args).cwd(&repo).json());
        assert_eq!(text(&shown["text"]), reply.context.trim_end());
        assert_eq!(column(&shown["memories"], "slug"), reply.slugs());
        let why = text(&shown["memories"][0]["why"]);
        assert!(!why.is_empty() && why.contains(reason), "{shown}");

        let plain = w.cmd(args).cwd(&repo).ok();
        plain.prints(&reply.slugs()[0]).prints(why);
    }
}

#[test]
fn context_takes_a_prompt_and_a_file_together_and_uses_nothing_up() {
    let (w, repo) = one_for_each();
    let slugs = |args| sorted(column(&w.cmd(args).cwd(&repo).json()["memories"], "slug"));
    for _ in 0..2 {
        assert_eq!(slugs("context"), ["global.note"]);
        let both = slugs("context deploy --file a.sql");
        assert_eq!(both, ["ops.keyed", "ops.placed"]);
    }
    assert_eq!(slugs("context 'Nothing here'"), NONE);
    assert_eq!(stamped(&w), NONE);
    assert_each_arrives(&Agent::new(&w).inside(&repo));
}

#[test]
fn a_locked_index_is_answered_from_as_it_stands() {
    let (w, repo) = one_for_each();
    w.ok("index");
    let index = rusqlite::Connection::open(w.path(".git/memrepo/index.db")).unwrap();
    index.execute_batch("BEGIN IMMEDIATE").unwrap();
    seed(&w, "ops.fresh", "kind: rule\nkeywords: [deploy]");

    let agent = Agent::new(&w).inside(&repo);
    let mut fastest = PATIENCE;
    let mut send = |hook, name, event| {
        let start = std::time::Instant::now();
        let out = agent.command(hook, name, event).run_or_give_up();
        fastest = fastest.min(start.elapsed());
        Reply::parse(&out.exited(0).stdout, name)
    };
    send(HOOKS[0], "SessionStart", json!({"source": "startup"})).brings(&["global.note"]);
    send(HOOKS[1], "UserPromptSubmit", json!({"prompt": "deploy"})).brings(&["ops.keyed"]);
    let tool = json!({"tool_name": "Edit", "tool_input": {"file_path": repo.join("a.sql")}});
    send(HOOKS[2], "PreToolUse", tool).brings(&["ops.placed"]);
    // Only the fastest hook is checked, since a busy machine may slow any one of them.
    assert!(fastest < Duration::from_secs(1), "{fastest:?}");

    drop(index);
    let reply = Agent::new(&w).prompt("deploy");
    reply.brings(&["ops.fresh", "ops.keyed"]);
}
