//! What an agent waits for: the hooks, and a request to a running MCP server.

use std::io::{BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use crate::measure::{Probe, compare};
use crate::report::Row;
use crate::scenarios::git_status;
use crate::store::{MEMREPO, Store};
use crate::{Result, process};

/// How many domains get triggers, and how many rules and reminders of each sort there are.
const TRIGGERED: usize = 5;
/// The size of store from which a server that scanned it for each request would miss its target.
pub const LARGE: usize = 100_000;

pub fn hooks(store: &Store, runs: usize) -> Result<Vec<Row>> {
    let (store, code) = with_triggers(store, "hooks")?;
    let time = |case: Case| compare(runs, case.probe(&store), git_status(&store), Some(1.5));
    cases(&code).into_iter().map(time).collect()
}

/// A copy of the store with rules and reminders, and a code repository that it knows.
pub fn with_triggers(store: &Store, name: &str) -> Result<(Store, PathBuf)> {
    let store = store.copy(name)?;
    add_triggers(&store)?;
    store.git(&["init", "--quiet", "../code"])?;
    store.memrepo(&[
        "domain",
        "add-trigger",
        "--domain",
        "area00",
        "--repo",
        "code",
    ])?;
    store.settle()?;
    let code = store.dir.with_file_name("code");
    Ok((store, code))
}

#[derive(Clone)]
pub struct Case {
    pub label: &'static str,
    pub hook: &'static str,
    pub event: Value,
    pub expected: &'static [&'static str],
}

pub fn cases(code: &Path) -> Vec<Case> {
    let edit = json!({"file_path": code.join("src/part3/main.rs")});
    let cases = [
        (
            "`hook session-start`",
            "session-start",
            json!({"hook_event_name": "SessionStart", "source": "startup"}),
            &["DUE NOW", "Always do step 3", "needle"][..],
        ),
        (
            "`hook user-prompt-submit`",
            "user-prompt-submit",
            json!({
                "hook_event_name": "UserPromptSubmit",
                "prompt": "Why does the topic3 deploy hit a cache timeout?",
            }),
            &["Mind area 3"],
        ),
        (
            "`hook pre-tool-use`",
            "pre-tool-use",
            json!({"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": edit}),
            &["Mind area 3"],
        ),
        (
            "`hook pre-tool-use`, a shell command",
            "pre-tool-use",
            json!({"tool_name": "Bash", "tool_input": {"command": "cargo test && cat src/part3/main.rs"}}),
            &["Mind area 3"],
        ),
        (
            "`hook post-tool-use-failure`",
            "post-tool-use-failure",
            json!({"tool_input": {"command": "make"}, "error": "Exit code 1\nerror: the deploy hit a cache timeout"}),
            &[],
        ),
        (
            "`hook subagent-start`",
            "subagent-start",
            json!({"agent_id": "a1"}),
            &["Always do step 3"],
        ),
        ("`hook stop`, silent", "stop", json!({}), &[]),
        (
            "`hook stop`, asking",
            "stop",
            json!({"tool_input": {"command": "git commit"}, "last_assistant_message": "The deploy has a longer cache timeout"}),
            &["`remember`"],
        ),
    ];
    let cases = cases.map(|(label, hook, mut event, expected)| {
        event["cwd"] = json!(code);
        Case {
            label,
            hook,
            event,
            expected,
        }
    });
    cases.into()
}

impl Case {
    pub fn probe(mut self, store: &Store) -> Probe<'_> {
        Probe::new(self.label, move |_| {
            // Each run is a new session, since one that has already had its memories would be given nothing.
            self.event["session_id"] = json!(fastrand::u64(..).to_string());
            let send = |hook: &str| {
                let mut input = tempfile::tempfile()?;
                input.write_all(self.event.to_string().as_bytes())?;
                input.rewind()?;
                process::run_with_input(store.command(&MEMREPO).args(["hook", hook]), input.into())
            };
            if self.hook == "stop" {
                send("user-prompt-submit")?;
                send("pre-tool-use")?;
            }
            let done = send(self.hook)?;
            for text in self.expected {
                done.printed(text)?;
            }
            Ok(done.elapsed)
        })
    }
}

fn add_triggers(store: &Store) -> Result<()> {
    let run = |line: String| store.memrepo(&line.split('|').collect::<Vec<_>>());
    // The reminders are due, but not for so long that a hook would write a warning.
    let due = (Utc::now() - TimeDelta::days(1)).format("%F");
    for n in 0..TRIGGERED {
        let domain = format!("--domain|area{n:02}");
        let triggers = format!("--keyword|topic{n}|--path|src/part{n}/**");
        run(format!("domain|add-trigger|{domain}|{triggers}"))?;
        run(format!("rule|add|{domain}|--text|Mind area {n}"))?;
        run(format!(
            "rule|add|--domain|global|--text|Always do step {n}"
        ))?;
        run(format!("reminder|add|--name|Chore {n}|--due|{due}"))?;
    }
    Ok(())
}

pub fn mcp(store: &Store, runs: usize) -> Result<Vec<Row>> {
    let mut server = Server::start(store)?;
    let search = json!({"name": "search", "arguments": {"query": "needle42"}});
    let subject = Probe::new("MCP `search` for needle42, running server", |_| {
        server.request("tools/call", &search, &store.slugs[42])
    });
    let target = if store.slugs.len() < LARGE { 0.2 } else { 0.03 };
    let row = compare(runs, subject, git_status(store), Some(target))?;
    Ok(vec![row])
}

pub struct Server {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    last_id: u64,
}

impl Server {
    pub fn start(store: &Store) -> Result<Self> {
        let mut command = store.command(&MEMREPO);
        command.arg("mcp");
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut server = Self {
            input: child.stdin.take().ok_or("no pipe to the server")?,
            output: BufReader::new(child.stdout.take().ok_or("no pipe from the server")?),
            child,
            last_id: 0,
        };
        let client = json!({"name": "benchmark", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        server.request("initialize", &hello, "serverInfo")?;
        let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        writeln!(server.input, "{ready}")?;
        Ok(server)
    }

    /// Sends a request, and returns the time until the answer. Fails unless the answer holds `expected`.
    pub fn request(&mut self, method: &str, params: &Value, expected: &str) -> Result<Duration> {
        self.last_id += 1;
        let id = self.last_id;
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        let (request, mut answer) = (format!("{request}\n"), String::new());
        let start = Instant::now();
        self.input.write_all(request.as_bytes())?;
        self.output.read_line(&mut answer)?;
        let elapsed = start.elapsed();
        match answer.contains(expected) {
            true => Ok(elapsed),
            false => Err(format!("`{method}`: expected `{expected}`, got `{answer}`").into()),
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
