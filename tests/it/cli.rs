//! What holds for every command: exit codes, streams and terminal safety.

use crate::world::{World, text};

#[test]
fn wrong_usage_exits_two_and_changes_nothing() {
    let w = World::new();
    for args in [
        "no-such-command",
        "list --no-such-flag",
        "list --limit many",
        "learn --domain ops",
        "learn Note --domain ops --type no-such-type",
        "learn --update ops.x",
        "decision log --domain ops --decision 'No rationale'",
        "show",
        "completions no-such-shell",
    ] {
        let out = w.unchanged(|| w.cmd(args).exits(2));
        assert!(out.stdout.is_empty() && !out.stderr.is_empty(), "{out}");
    }
}

#[test]
fn a_clock_that_cannot_be_read_is_named() {
    let w = World::new();
    let out = w.unchanged(|| {
        w.cmd("learn Note --domain ops")
            .env("MEMREPO_NOW", "soon")
            .exits(1)
    });
    out.warns("MEMREPO_NOW");
}

#[test]
fn json_stays_valid_beside_warnings() {
    let w = World::new();
    w.write("ops/bad.md", "---\ntitle: a: b\n---\n");
    w.git_commit();
    for args in [
        "init",
        "learn Note --domain fresh",
        "learn --list",
        "decision log --domain ops --decision Choice --rationale Because",
        "decision list",
        "decision search choice",
        "decision delete ops.choice --dry-run",
        "recall note",
        "show ops.bad",
        "list",
        "commit",
        "status",
        "index",
        "completions bash",
    ] {
        w.json(args);
    }
}

#[test]
fn completions_and_version_need_no_store() {
    let w = World::empty();
    for shell in ["bash", "zsh", "fish"] {
        w.cmd("completions")
            .arg(shell)
            .ok()
            .prints("recall")
            .prints("rationale");
    }
    w.ok("--version").prints(env!("CARGO_PKG_VERSION"));
    assert!(!w.store.exists());
}

#[test]
fn a_closed_pipe_is_no_error() {
    let w = World::new();
    w.learn("ops", "Walrus");
    for args in [
        "list",
        "list --json",
        "show ops.walrus",
        "recall walrus",
        "completions bash",
        "learn Next --domain ops",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut cmd = w.cmd(args);
        cmd.raw.stdout(writer);
        assert_eq!(cmd.ok().stderr, "", "{args}");
    }
    assert_eq!(w.slugs("list").len(), 2);
}

#[test]
fn control_characters_never_reach_the_terminal_raw() {
    let w = World::new();
    let body = "Walrus \x1b[2J \x07 \x08 \u{9b}31m over\rwritten";
    w.write(
        "ops/x.md",
        format!("---\ntitle: \"Walrus \\e[31m\"\ntags: [\"\\a\"]\n---\n{body}\n"),
    );
    w.write("ops/bell\x07.md", "---\ntitle: a: b\n---\n");
    let runs = ["show ops.x", "list", "recall walrus", "status", "commit"].map(|args| w.ok(args));
    for out in runs
        .iter()
        .chain([&w.cmd("learn --domain ops").arg(body).ok()])
    {
        let raw = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
        assert!(
            !out.stdout.contains(raw) && !out.stderr.contains(raw),
            "{:?}",
            out.to_string()
        );
    }
    assert_eq!(text(&w.json("show ops.x")["body"]), body);
}
