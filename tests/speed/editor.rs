//! A running `memrepo lsp`, from a keystroke to the answer.

use std::cell::RefCell;
use std::fs;
use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::measure::{Probe, compare};
use crate::report::Row;
use crate::scenarios::git_status;
use crate::store::{MEMREPO, Store};
use crate::{Result, corpus};

pub fn editor(store: &Store, runs: usize) -> Result<Vec<Row>> {
    let file = store.dir.join(corpus::path_of(&store.slugs[42]));
    let (saved, editor) = (
        fs::read_to_string(&file)?,
        RefCell::new(Editor::start(store, format!("file://{}", file.display()))?),
    );
    let completions = [
        ("Editor: complete `[[`", format!("{saved}See [["), "area"),
        (
            "Editor: complete a link by two words",
            format!("{saved}See [[deploy a"),
            "area",
        ),
        ("Editor: complete a tag", "---\ntags: [".into(), "newText"),
    ];
    let mut rows = Vec::new();
    for (label, text, expected) in completions {
        let subject = Probe::new(label, |_| editor.borrow_mut().complete(&text, expected));
        rows.push(compare(runs, subject, git_status(store), Some(0.5))?);
    }
    let links: String = store.slugs[..20]
        .iter()
        .map(|slug| format!("[[{slug}]] "))
        .collect();
    let subject = Probe::new("Editor: diagnostics of a memory with 20 links", |round| {
        let name = format!("missing{round}");
        editor
            .borrow_mut()
            .change(&format!("{saved}{links}[[{name}]]\n"), &name)
    });
    rows.push(compare(runs, subject, git_status(store), Some(0.5))?);
    Ok(rows)
}

struct Editor {
    child: Child,
    output: BufReader<ChildStdout>,
    uri: String,
}

impl Editor {
    fn start(store: &Store, uri: String) -> Result<Self> {
        let mut child = store
            .command(&MEMREPO)
            .arg("lsp")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let output = BufReader::new(child.stdout.take().ok_or("no pipe from the server")?);
        let mut editor = Self { child, output, uri };
        editor.exchange(
            Request::new(1.into(), "initialize".into(), json!({ "capabilities": {} })).into(),
            "hoverProvider",
        )?;
        editor.send(Notification::new("initialized".into(), json!({})).into())?;
        let opened = json!({ "textDocument": { "uri": editor.uri, "text": "" } });
        editor.exchange(
            Notification::new("textDocument/didOpen".into(), opened).into(),
            "diagnostics",
        )?;
        Ok(editor)
    }

    fn send(&mut self, message: Message) -> Result<()> {
        Ok(message.write(self.child.stdin.as_mut().ok_or("no pipe to the server")?)?)
    }

    /// Sends a message, and returns the time until the next one arrives. Fails unless that holds `expected`.
    fn exchange(&mut self, message: Message, expected: &str) -> Result<Duration> {
        let start = Instant::now();
        self.send(message)?;
        let answer = Message::read(&mut self.output)?;
        let (elapsed, answer) = (start.elapsed(), serde_json::to_string(&answer)?);
        answer
            .contains(expected)
            .then_some(elapsed)
            .ok_or_else(|| format!("`lsp`: expected `{expected}`, got `{answer:.2000}`").into())
    }

    fn change(&mut self, text: &str, expected: &str) -> Result<Duration> {
        let params =
            json!({ "textDocument": { "uri": self.uri }, "contentChanges": [{ "text": text }] });
        self.exchange(
            Notification::new("textDocument/didChange".into(), params).into(),
            expected,
        )
    }

    fn complete(&mut self, text: &str, expected: &str) -> Result<Duration> {
        self.change(text, "diagnostics")?;
        let end: Value = json!({ "line": text.matches('\n').count(), "character": u32::MAX });
        let params = json!({ "textDocument": { "uri": self.uri }, "position": end });
        self.exchange(
            Request::new(2.into(), "textDocument/completion".into(), params).into(),
            expected,
        )
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
