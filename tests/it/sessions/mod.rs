//! Past sessions. The transcripts here are cut down to the fields that memrepo reads.
//! `tests/clients/agents.py` has the real programs write whole ones.

mod formats;
mod keeping;
mod story;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::agents::{Agent, Mcp, code_repo};
use crate::world::{World, column, text};

/// A time on the day before the test clock's.
const YESTERDAY: &str = "2026-03-11T17:00:00Z";

/// A user who keeps sessions, and their repository `shop` on the branch `main`.
fn keeper() -> (World, PathBuf) {
    let w = World::new();
    w.ok("config set sessions.keep true");
    let shop = repo(&w, "shop");
    (w, shop)
}

fn repo(w: &World, name: &str) -> PathBuf {
    let root = code_repo(w, name);
    w.program("git", "symbolic-ref HEAD refs/heads/main")
        .cwd(&root)
        .ok();
    root
}

fn digests(w: &World) -> PathBuf {
    // On Windows the data folder is the one for settings.
    w.home.join(if cfg!(windows) {
        ".config/memrepo/sessions"
    } else {
        ".local/share/memrepo/sessions"
    })
}

/// All the bytes that memrepo has kept of sessions.
fn kept(w: &World) -> String {
    let files = walkdir::WalkDir::new(digests(w).parent().unwrap())
        .into_iter()
        .flatten();
    let bytes: Vec<u8> = files
        .flat_map(|file| fs::read(file.path()).unwrap_or_default())
        .collect();
    String::from_utf8_lossy(&bytes).into()
}

/// The ids of all sessions, newest first.
fn listed(w: &World) -> Vec<String> {
    column(&w.json("sessions --all"), "session")
}

/// The text of a session's turns.
#[track_caller]
fn shown(w: &World, id: &str) -> String {
    text(&w.json(&format!("show sessions:{id}"))["body"]).into()
}

fn append(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    let mut file = fs::File::options()
        .create(true)
        .append(true)
        .open(file)
        .unwrap();
    file.write_all(text.as_bytes()).unwrap();
}

/// Writes a transcript as Claude Code does. Each record is a second later than the one before.
struct Claude {
    file: PathBuf,
    common: Value,
    time: chrono::DateTime<chrono::Utc>,
}

impl Claude {
    fn new(w: &World, folder: &Path, id: &str, time: &str) -> Self {
        Self {
            file: w.home.join(format!(".claude/projects/-work/{id}.jsonl")),
            common: json!({"sessionId": id, "cwd": folder, "gitBranch": "main", "entrypoint": "cli"}),
            time: time.parse().unwrap(),
        }
    }

    fn with(mut self, key: &str, value: &str) -> Self {
        self.common[key] = value.into();
        self
    }

    fn line(&mut self, mut record: Value) -> String {
        self.time += chrono::TimeDelta::seconds(1);
        record["timestamp"] = self.time.to_rfc3339().into();
        record["uuid"] = format!("{} {}", self.common["sessionId"], self.time).into();
        record
            .as_object_mut()
            .unwrap()
            .extend(self.common.as_object().unwrap().clone());
        format!("{record}\n")
    }

    fn record(mut self, record: Value) -> Self {
        let line = self.line(record);
        append(&self.file, &line);
        self
    }

    fn asks(self, text: &str) -> Self {
        self.record(json!({"type": "user", "message": {"content": text}}))
    }

    fn says(self, text: &str) -> Self {
        let content = json!([{"type": "thinking", "thinking": "Private musing"}, {"type": "text", "text": text}]);
        self.record(json!({"type": "assistant", "message": {"content": content}}))
    }

    fn calls(self, name: &str, input: Value) -> Self {
        let call = json!({"type": "tool_use", "id": "t", "name": name, "input": input});
        self.record(json!({"type": "assistant", "message": {"content": [call]}}))
    }

    fn gets(self, output: &str) -> Self {
        let result = json!({"type": "tool_result", "tool_use_id": "t", "content": output, "is_error": output.starts_with("Exit code")});
        self.record(json!({"type": "user", "message": {"content": [result]}}))
    }

    fn runs(self, command: &str, output: &str) -> Self {
        self.calls("Bash", json!({"command": command})).gets(output)
    }

    fn edits(self, file: &str) -> Self {
        let path = Path::new(text(&self.common["cwd"])).join(file);
        self.calls(
            "Edit",
            json!({"file_path": path, "new_string": "File content"}),
        )
        .gets("Updated")
    }
}
