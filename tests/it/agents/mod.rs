//! What agents see: the hooks, the MCP server, and the `setup` that registers both.

mod capture;
mod delivery;
mod hooks;
mod hosts;
mod mcp_links;
mod mcp_pages;
mod mcp_protocol;
mod mcp_read;
mod mcp_write;
mod other_repos;
mod own_domain;
mod prompts;
mod reminders;
mod review;
mod session_start;
mod setup;
mod stats;
mod switch_over;
mod unattended;
mod wiring;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::world::memories::{NONE, path_of, seed, store};
use crate::world::{Cmd, LATER, NOW, World, column, sorted, text};

/// The most characters that a host takes in one string of a hook's output.
const CAP: usize = 10_000;
/// How long a test waits before it counts a hang as a failure. This is shorter than a writer's wait for the
/// lock.
pub const PATIENCE: Duration = Duration::from_secs(25);
const HOOKS: [&str; 3] = ["session-start", "user-prompt-submit", "pre-tool-use"];
const RULE: &str = "kind: rule";
const DECISION: &str = "kind: decision";

/// A store with these memories, in which only triggers bring a memory to a prompt.
pub fn world(memories: &[(&str, &str)]) -> World {
    let w = match memories {
        [] => World::new(),
        _ => store(memories),
    };
    configure(&w, "hooks", "related", false);
    w
}

/// Sets one key of the user's config.
pub fn configure(w: &World, table: &str, key: &str, value: impl Into<toml::Value>) {
    let path = ".config/memrepo/config.toml";
    let old = fs::read_to_string(w.home.join(path)).unwrap_or_default();
    let mut config: toml::Table = old.parse().unwrap();
    let table = config.entry(table).or_insert(toml::Table::new().into());
    let table = table.as_table_mut().unwrap();
    table.insert(key.into(), value.into());
    write_home(w, path, &config.to_string());
}

fn write_home(w: &World, path: &str, text: &str) {
    let path = w.home.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Writes a memory with these lines of front matter and this text.
fn seed_text(w: &World, slug: &str, lines: &str, text: &str) {
    seed(w, slug, lines);
    w.append(&path_of(slug), &format!("{text}\n"));
}

/// Writes a domain's own node with these lines of front matter.
fn domain(w: &World, name: &str, lines: &str) {
    let node = format!("---\nkind: domain\n{lines}\n---\n");
    w.write(&format!("{name}/{name}.md"), node);
}

/// A code repository in the home folder, whose remote is `example.invalid/team/<name>`.
pub fn code_repo(w: &World, name: &str) -> PathBuf {
    let root = w.home.join(name);
    w.program("git", "init -q").arg(&root).ok();
    let add = w.program("git", "remote add origin").cwd(&root);
    add.arg(format!("git@example.invalid:team/{name}.git")).ok();
    fs::create_dir(root.join("src")).unwrap();
    root
}

/// Syncs the store with a new bare repository in the home folder.
fn add_remote(w: &World) -> PathBuf {
    let remote = w.home.join("remote.git");
    w.program("git", "init -q --bare -b main").arg(&remote).ok();
    w.cmd("sync --remote").arg(&remote).ok();
    remote
}

/// The notes with a last-read date that has yet to be committed.
pub fn stamped(w: &World) -> Vec<String> {
    let stamps = fs::read_to_string(w.path(".git/memrepo/reads")).unwrap_or_default();
    let slugs = stamps.lines().filter_map(|line| line.split(' ').next());
    sorted(slugs.map(String::from).collect())
}

#[track_caller]
pub fn wait_for(what: &str, mut done: impl FnMut() -> bool) {
    let pause = PATIENCE / 1000;
    for _ in 0..1000 {
        if done() {
            return;
        }
        thread::sleep(pause);
    }
    panic!("gave up waiting for {what}");
}

/// One session of an agent, which calls the hooks as its host would.
pub struct Agent<'w> {
    w: &'w World,
    id: String,
    cwd: PathBuf,
    now: Option<String>,
    /// The `--agent` of its hooks, if they have one.
    host: Option<&'static str>,
    env: Vec<(&'static str, &'static str)>,
}

impl<'w> Agent<'w> {
    /// A new session in the home folder.
    pub fn new(w: &'w World) -> Self {
        Self {
            w,
            id: format!("{:032x}", fastrand::u128(..)),
            cwd: w.home.clone(),
            now: None,
            host: None,
            env: Vec::new(),
        }
    }

    /// Sets the folder that the session's events name. The hook's process still runs in the home folder.
    pub fn inside(mut self, folder: &Path) -> Self {
        self.cwd = folder.into();
        self
    }

    pub fn with_id(mut self, id: &str) -> Self {
        self.id = id.into();
        self
    }

    pub fn in_host(mut self, host: &'static str) -> Self {
        self.host = Some(host);
        self
    }

    pub fn with_env(mut self, name: &'static str, value: &'static str) -> Self {
        self.env.push((name, value));
        self
    }

    pub fn at(mut self, now: &str) -> Self {
        self.now = Some(now.into());
        self
    }

    #[track_caller]
    pub fn start(&self) -> Reply {
        self.restart("startup")
    }

    #[track_caller]
    pub fn restart(&self, source: &str) -> Reply {
        self.send("session-start", "SessionStart", json!({"source": source}))
    }

    #[track_caller]
    pub fn prompt(&self, prompt: &str) -> Reply {
        let event = json!({"prompt": prompt});
        self.send("user-prompt-submit", "UserPromptSubmit", event)
    }

    #[track_caller]
    pub fn tool(&self, name: &str, input: Value) -> Reply {
        let event = json!({"tool_name": name, "tool_input": input});
        self.send("pre-tool-use", "PreToolUse", event)
    }

    #[track_caller]
    pub fn edit(&self, path: &str) -> Reply {
        self.tool("Edit", json!({"file_path": self.cwd.join(path)}))
    }

    #[track_caller]
    pub fn shell(&self, command: &str) -> Reply {
        self.tool("Bash", json!({"command": command}))
    }

    /// Why a shell command was kept from running, if it was.
    #[track_caller]
    pub fn held(&self, command: &str) -> Option<String> {
        let answer = self.raw(
            "pre-tool-use",
            "PreToolUse",
            json!({"tool_input": {"command": command}}),
        );
        let answer = &answer["hookSpecificOutput"];
        (answer["permissionDecision"] == "deny")
            .then(|| text(&answer["permissionDecisionReason"]).into())
    }

    /// Runs a hook, and returns the JSON that it prints, or null if it prints nothing.
    #[track_caller]
    pub fn raw(&self, hook: &str, name: &str, event: Value) -> Value {
        let out = self.command(hook, name, event).ok();
        assert_eq!(out.stderr, "");
        if out.stdout.is_empty() {
            Value::Null
        } else {
            out.json()
        }
    }

    #[track_caller]
    pub fn send(&self, hook: &str, name: &str, event: Value) -> Reply {
        Reply::parse(&self.command(hook, name, event).ok().stdout, name)
    }

    fn command(&self, hook: &str, name: &str, mut event: Value) -> Cmd {
        event["hook_event_name"] = json!(name);
        event["session_id"] = json!(self.id);
        event["cwd"] = json!(self.cwd);
        event["transcript_path"] = event["transcript_path"].take();
        let mut cmd = self.w.cmd("hook").arg(hook).stdin(event.to_string());
        cmd.raw.args(
            self.host
                .map(|host| ["--agent", host])
                .into_iter()
                .flatten(),
        );
        cmd.raw.envs(self.env.iter().copied());
        match &self.now {
            Some(now) => cmd.env("MEMREPO_NOW", now),
            None => cmd,
        }
    }
}

/// What a hook printed. Both texts are empty if it printed nothing.
#[derive(Debug, Default, PartialEq)]
pub struct Reply {
    /// The text for the agent.
    pub context: String,
    /// The text for the person.
    pub message: String,
}

impl Reply {
    /// Parses a hook's output, and checks its shape, the event's name and the limit on its length.
    #[track_caller]
    fn parse(stdout: &str, event: &str) -> Self {
        if stdout.is_empty() {
            return Self::default();
        }
        let output: Value = serde_json::from_str(stdout).expect(stdout);
        let specific = &output["hookSpecificOutput"];
        assert!(specific.is_null() || specific["hookEventName"] == event);
        // Any of these would block the user, or approve a tool in their name.
        for key in ["decision", "continue", "permissionDecision", "updatedInput"] {
            assert!(output[key].is_null() && specific[key].is_null(), "{output}");
        }
        let [context, message] = [&specific["additionalContext"], &output["systemMessage"]]
            .map(|text| text.as_str().unwrap_or_default().to_owned());
        for text in [&context, &message] {
            assert!(text.chars().count() <= CAP, "over the cap:\n{text}");
        }
        assert!(!context.is_empty() || !message.is_empty(), "{output}");
        Self { context, message }
    }

    /// The slugs that stand in brackets, in the order in which they first appear.
    pub fn slugs(&self) -> Vec<String> {
        let mut slugs = Vec::new();
        for rest in self.context.split('[').skip(1) {
            let slug = rest.split(']').next().unwrap().to_owned();
            if slug.contains('.') && !slug.contains(' ') && !slugs.contains(&slug) {
                slugs.push(slug);
            }
        }
        slugs
    }

    /// Checks that exactly these memories arrived, in any order.
    #[track_caller]
    pub fn brings(&self, slugs: &[&str]) -> &Self {
        let expected = sorted(slugs.iter().map(|slug| slug.to_string()).collect());
        assert_eq!(sorted(self.slugs()), expected, "in:\n{}", self.context);
        self
    }

    /// Checks that the agent is told these, in this order.
    #[track_caller]
    pub fn says(&self, facts: &[&str]) -> &Self {
        let mut rest = &self.context[..];
        for fact in facts {
            match rest.split_once(fact) {
                Some((_, after)) => rest = after,
                None => panic!("{fact:?} is missing or early in:\n{}", self.context),
            }
        }
        self
    }

    /// Checks that the agent and the person are both told.
    #[track_caller]
    pub fn tells_both(&self, fact: &str) -> &Self {
        assert!(self.message.contains(fact), "no {fact:?} in {self:#?}");
        self.says(&[fact])
    }

    #[track_caller]
    pub fn omits(&self, text: &str) -> &Self {
        let shown = self.context.contains(text) || self.message.contains(text);
        assert!(!shown, "{text:?} is in {self:#?}");
        self
    }

    #[track_caller]
    pub fn is_silent(&self) {
        assert_eq!(*self, Self::default());
    }
}

/// A running `memrepo mcp`, and a JSON-RPC client that has one request open at a time.
pub struct Mcp {
    pub child: Child,
    lines: Receiver<String>,
    last_id: u64,
}

impl Mcp {
    /// A server that is past the `initialize` handshake.
    #[track_caller]
    pub fn new(w: &World) -> Self {
        Self::connect(w.cmd("mcp"))
    }

    #[track_caller]
    pub fn connect(cmd: Cmd) -> Self {
        let mut mcp = Self::spawn(cmd);
        mcp.initialize("2025-11-25");
        mcp
    }

    fn spawn(mut cmd: Cmd) -> Self {
        cmd.raw.stdin(Stdio::piped());
        let mut child = cmd.spawn().child;
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let stderr = BufReader::new(child.stderr.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            let mut lines = stdout.lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(line))
        });
        // The server's stderr goes through the test runner, which shows it only for a failure.
        thread::spawn(move || {
            let lines = stderr.lines().map_while(Result::ok);
            lines.for_each(|line| eprintln!("{line}"));
        });
        Self {
            child,
            lines,
            last_id: 0,
        }
    }

    #[track_caller]
    fn initialize(&mut self, version: &str) -> Value {
        let client = json!({"name": "test", "version": "1"});
        let params = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": client});
        let result = self.result("initialize", params);
        self.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string());
        result
    }

    #[track_caller]
    fn send(&mut self, line: impl AsRef<[u8]>) {
        let stdin = self.child.stdin.as_mut().unwrap();
        let line = [line.as_ref(), b"\n"].concat();
        stdin.write_all(&line).expect("the server has stopped");
    }

    /// The next message that is not a notification.
    #[track_caller]
    fn receive(&mut self) -> Value {
        loop {
            let line = self.lines.recv_timeout(PATIENCE).expect("no answer");
            let message: Value = serde_json::from_str(&line).expect(&line);
            assert_eq!(message["jsonrpc"], "2.0", "{message}");
            if message["method"].is_null() {
                return message;
            }
        }
    }

    /// Sends a request and returns the whole response, which may be an error.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        self.send(request.to_string());
        let response = self.receive();
        assert_eq!(response["id"], id, "{response}");
        response
    }

    #[track_caller]
    pub fn result(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.request(method, params);
        assert!(response["result"].is_object(), "{method}: {response}");
        response["result"].take()
    }

    /// Calls a tool and returns its one block of text, as `Err` if the result is marked `isError`.
    #[track_caller]
    pub fn attempt(&mut self, tool: &str, arguments: &Value) -> Result<String, String> {
        let result = self.result("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_eq!(column(&result["content"], "type"), ["text"]);
        let said = text(&result["content"][0]["text"]).to_owned();
        match result["isError"] == true {
            true => Err(said),
            false => Ok(said),
        }
    }

    /// Calls a tool that must succeed, and may answer in prose.
    #[track_caller]
    pub fn prose(&mut self, tool: &str, arguments: Value) -> String {
        match self.attempt(tool, &arguments) {
            Ok(said) => said,
            Err(said) => panic!("{tool} {arguments} failed: {said}"),
        }
    }

    /// Calls a tool that must succeed and answer in JSON.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let said = self.prose(tool, arguments);
        serde_json::from_str(&said).expect(&said)
    }

    /// Calls a tool that must fail with a message that holds `fact`.
    #[track_caller]
    pub fn fails(&mut self, tool: &str, arguments: Value, fact: &str) -> String {
        match self.attempt(tool, &arguments) {
            Err(said) if said.contains(fact) && !said.is_empty() => said,
            other => panic!("{tool} {arguments} should fail with {fact:?}: {other:?}"),
        }
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A store with these memories, and a server on it.
fn serve(memories: &[(&str, &str)]) -> (World, Mcp) {
    let w = world(memories);
    let mcp = Mcp::new(&w);
    (w, mcp)
}

#[track_caller]
pub fn ids(nodes: &Value) -> Vec<String> {
    column(nodes, "id")
}

/// Checks that `actual` has every key of `expected`. A null stands for an absent key too.
#[track_caller]
fn assert_has(actual: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(actual[key], *value, "`{key}` of {actual}");
    }
}

/// Runs `action`, which must make exactly one commit and leave the tree clean.
#[track_caller]
fn one_commit<T>(w: &World, action: impl FnOnce() -> T) -> T {
    let before = w.commits();
    let result = action();
    assert_eq!(w.commits(), before + 1, "commits");
    w.assert_clean();
    result
}
