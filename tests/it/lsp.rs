//! `lsp`, through the protocol. `tests/clients/neovim.py` drives it from a real editor.

use std::io::{BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::world::memories::seed;
use crate::world::{World, column, fake_token, text};

/// The character that marks the cursor's position in a test's text.
const CURSOR: char = '‸';

pub struct Editor {
    child: Child,
    output: BufReader<ChildStdout>,
    uri: String,
    position: Value,
}

fn uri_of(file: &Path) -> String {
    let path = file
        .display()
        .to_string()
        .replace('\\', "/")
        .replace(' ', "%20");
    format!("file:///{}", path.trim_start_matches('/'))
}

impl Editor {
    pub fn new(w: &World, workspace: &Path) -> Self {
        let mut cmd = w.cmd("lsp");
        cmd.raw.stdin(Stdio::piped()).stderr(Stdio::inherit());
        let mut child = cmd.spawn().child;
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut editor = Self {
            child,
            output,
            uri: String::new(),
            position: Value::Null,
        };
        editor
            .request(
                "initialize",
                json!({ "capabilities": {}, "rootUri": uri_of(workspace) }),
            )
            .unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    fn send(&mut self, message: Message) {
        let input = self.child.stdin.as_mut().unwrap();
        message.write(input).and_then(|()| input.flush()).unwrap();
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params).into());
    }

    fn receive(&mut self) -> Message {
        Message::read(&mut self.output)
            .unwrap()
            .expect("the server has ended")
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.send(Request::new(1.into(), method.into(), params).into());
        loop {
            if let Message::Response(response) = self.receive() {
                return response.response_result.map_err(|error| error.message);
            }
        }
    }

    fn diagnostics(&mut self) -> Value {
        match self.receive() {
            Message::Notification(found) if found.method.ends_with("Diagnostics") => {
                found.params["diagnostics"].clone()
            }
            other => panic!("{other:?}"),
        }
    }

    /// Opens a file with this text, puts the cursor at `CURSOR`, and returns the diagnostics.
    pub fn open(&mut self, file: &Path, text: &str) -> Value {
        let before = text.split(CURSOR).next().unwrap();
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        (self.uri, self.position) = (
            uri_of(file),
            json!({ "line": before.matches('\n').count(), "character": column }),
        );
        self.notify(
            "textDocument/didOpen",
            json!({ "textDocument": { "uri": self.uri, "text": text.replace(CURSOR, "") } }),
        );
        self.diagnostics()
    }

    #[track_caller]
    pub fn ask(&mut self, what: &str) -> Value {
        let range = json!({ "start": self.position, "end": self.position });
        let params = json!({ "textDocument": { "uri": self.uri }, "position": self.position, "range": range });
        self.request(&format!("textDocument/{what}"), params)
            .unwrap()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn store() -> (World, Editor) {
    let w = World::new();
    seed(
        &w,
        "billing.cents",
        "kind: decision\ntitle: Store money as integer cents\nwhy: Float sums drift\ntags: [money, tax]\naliases: [Pennies]",
    );
    seed(&w, "ops.old", "title: Old money rule\narchived: 2026-01-01");
    w.write(
        "ops/Über Zoll.md",
        "Customs are paid monthly\n\n## Due dates\n",
    );
    let editor = Editor::new(&w, &w.store);
    (w, editor)
}

/// The line and column of a range's start, and then those of its end.
fn ends(range: &Value) -> [u64; 4] {
    [
        ("start", "line"),
        ("start", "character"),
        ("end", "line"),
        ("end", "character"),
    ]
    .map(|(end, part)| range[end][part].as_u64().unwrap())
}

#[test]
fn links_keys_kinds_relations_and_tags_are_completed() {
    let (w, mut editor) = store();
    for (typed, first) in [
        ("See [[integer MONEY‸", "billing.cents]]"),
        ("See [[money‸]] too", "billing.cents"),
        ("See [[über‸", "Über Zoll]]"),
        ("See [[Über Zoll#da‸", "Due dates]]"),
        ("See [[pennies‸", "billing.cents]]"),
        ("---\nki‸\n---\n", "kind: "),
        ("---\r\nKind: deci‸\r\n---\r\n", "decision"),
        ("---\nkind: ru‸", "rule"),
        ("---\ntags: [tax, mo‸]\n---\n", "money"),
        ("---\ntags:\n  - ta‸\n---\n", "tax"),
        ("---\ntags: ta‸\n---\n", "tax"),
        ("---\nedges:\n  - rel: cau‸\n---\n", "caused_by"),
        (
            "---\nedges:\n  - {rel: about, to: integer‸\n---\n",
            "billing.cents",
        ),
        ("---\nedges:\n  - rel: about\n    bec‸\n---\n", "because: "),
    ] {
        editor.open(&w.path("ops/new/note.md"), typed);
        assert_eq!(
            editor.ask("completion")["items"][0]["textEdit"]["newText"],
            first,
            "{typed}"
        );
    }
    for typed in [
        "Plain ki‸",
        "[[a]] mon‸",
        "See [[old money‸",
        "---\nkind: rule\nki‸\n---\n",
        "---\ntitle: mo‸\n---\n",
        "[[100%‸",
    ] {
        editor.open(&w.path("ops/note.md"), typed);
        assert_eq!(editor.ask("completion")["items"], json!([]), "{typed}");
    }
}

#[test]
fn positions_hold_with_emoji_cjk_and_crlf() {
    let (w, mut editor) = store();
    let found = editor.open(
        &w.path("ops/note.md"),
        "---\r\ntitle: 🦀\r\n---\r\n🦀 記憶 [[none]] [[mon‸\r\n",
    );
    assert_eq!(ends(&found[0]["range"]), [3, 6, 3, 14]);
    assert_eq!(
        ends(&editor.ask("completion")["items"][0]["textEdit"]["range"]),
        [3, 17, 3, 20]
    );
    let range =
        json!({ "start": { "line": 3, "character": 8 }, "end": { "line": 3, "character": 12 } });
    let change = json!({ "textDocument": { "uri": editor.uri }, "contentChanges": [{ "range": range, "text": "billing.cents" }] });
    editor.notify("textDocument/didChange", change);
    assert_eq!(editor.diagnostics(), json!([]));
    editor.open(&w.path("ops/note.md"), "[[bill‸ing.old|label]]");
    assert_eq!(
        ends(&editor.ask("completion")["items"][0]["textEdit"]["range"]),
        [0, 2, 0, 13]
    );
}

#[test]
fn hover_definition_references_and_symbols_follow_links_and_edges() {
    let (w, mut editor) = store();
    w.write(
        "ops/user.md",
        "---\nedges:\n  - {rel: about, to: billing.cents}\n---\n🦀 [[billing.cents|it]]\n",
    );
    for typed in [
        "See [[billing.‸cents]]",
        "---\ncaused_by: billing.ce‸nts\n---\n",
        "[a](../billing/billing.c‸ents.md)",
    ] {
        assert_eq!(editor.open(&w.path("ops/note.md"), typed), json!([]));
        assert!(
            text(&editor.ask("hover")["contents"]["value"]).contains("Why: Float sums drift"),
            "{typed}"
        );
        assert_eq!(
            editor.ask("definition")["uri"],
            uri_of(&w.path("billing/billing.cents.md"))
        );
    }
    editor.open(&w.path("ops/note.md"), "[[Über Zoll#Due d‸ates]]");
    assert_eq!(ends(&editor.ask("definition")["range"])[0], 2);
    editor.open(
        &w.path("billing/billing.cents.md"),
        &w.read("billing/billing.cents.md"),
    );
    let places = editor.ask("references");
    assert_eq!(
        [ends(&places[0]["range"]), ends(&places[1]["range"])],
        [[2, 21, 2, 34], [4, 3, 4, 23]]
    );
    for (query, name) in [
        ("integer", "Store money as integer cents"),
        ("customs", "Über Zoll"),
    ] {
        assert_eq!(
            column(
                &editor
                    .request("workspace/symbol", json!({ "query": query }))
                    .unwrap(),
                "name"
            ),
            [name]
        );
    }
}

#[test]
fn unsaved_text_is_diagnosed_and_nothing_is_committed_or_stamped() {
    let (w, mut editor) = store();
    let secret = format!("Text\n\n{}\n", fake_token());
    w.unchanged(|| {
        for (typed, code, line) in [
            ("---\nkind: rule\ntitle: a: b\n---\n", "broken", 2),
            (
                "Text\n\n[[nowhere]] `[[code]]` [web](https://x.example) [up](#top)\n",
                "dangling_link",
                2,
            ),
            (
                "---\nedges:\n  - {rel: about, to: ops.none}\n---\n",
                "dangling_edge",
                2,
            ),
            (
                "---\ntitle: A\noccurred: 03/04/2026\n---\n",
                "unreadable_date",
                2,
            ),
            (&secret, "secret", 2),
            ("---\nkind: decison\n---\n", "unknown_name", 1),
        ] {
            let found = editor.open(&w.path("ops/note.md"), typed);
            assert_eq!(column(&found, "code"), [code], "{found}");
            assert_eq!(ends(&found[0]["range"])[0], line, "{found}");
            assert!(!found.to_string().contains(&fake_token()));
        }
    });
    assert!(!w.path(".git/memrepo/reads").exists());
    for other in [
        w.home.join("README.md"),
        w.path("ops/script.py"),
        w.path(".obsidian/note.md"),
    ] {
        assert_eq!(editor.open(&other, "[[nowhere]]"), json!([]));
    }
    // `memrepo edit` opens a copy there.
    w.write(".git/memrepo/drafts/memrepo-1.md", "");
    let copy = w.read("billing/billing.cents.md") + "[[nowhere]]\n";
    assert_eq!(
        column(
            &editor.open(&w.path(".git/memrepo/drafts/memrepo-1.md"), &copy),
            "code"
        ),
        ["dangling_link"]
    );
}

#[test]
fn quick_fixes_are_those_of_doctor() {
    let (w, mut editor) = store();
    for (typed, fixed) in [
        (
            "---\r\nkind: insight\r\ntitle: a: ‸b\r\n---\r\nText\r\n",
            "title: \"a: b\"\r\n",
        ),
        ("---\ntitle: PR‸ #12\n---\nText\n", "title: \"PR #12\"\n"),
        (
            "---\nslug: ‸billing.cents\n---\nOther\n",
            "slug: billing.cents-",
        ),
        (
            "---\nkind: ‸correction\n---\nWe no longer STORE money as integer cents.\n",
            "corrects",
        ),
        (
            "---\nkind: ‸correction\n---\nbilling.cents is wrong\n",
            "corrects",
        ),
    ] {
        editor.open(&w.path("ops/note.md"), typed);
        let actions = editor.ask("codeAction");
        let edit = &actions[0]["edit"]["changes"][&editor.uri][0];
        let new = edit["newText"].as_str().unwrap();
        assert!(new.contains(fixed) && !new.contains("---"), "{actions}");
    }
}

#[test]
fn a_shared_store_is_offered_no_private_memory() {
    let (w, mut editor) = store();
    w.program("git", "init -q --bare team.git").ok();
    w.ok("store add team team.git");
    w.ok("learn 'Team money talk' --domain ops --to team");
    let root = w.json("status --store team")["store"].clone();
    editor.open(&Path::new(text(&root)).join("ops/new.md"), "[[money‸");
    assert_eq!(
        column(&editor.ask("completion")["items"], "label"),
        ["Team money talk"]
    );
}

#[test]
fn no_half_typed_text_or_odd_request_ends_the_server() {
    let (w, mut editor) = store();
    let whole = "\u{feff}---\r\nkind: correction\ntitle: \"🦀 #1\"\ntags: [a, 記]\nedges:\n  - {rel: about, to: billing.cents}\ncites: [a.py#f]\n---\n\t- [[é|x]] [a](<b c.md#d>)[^1]\r";
    let cuts: Vec<_> = whole.char_indices().map(|(at, _)| at).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    for &cut in &cuts {
        let rest = &whole[cuts[rng.usize(..cuts.len())].max(cut)..];
        editor.open(
            &w.path("ops/note.md"),
            &format!(
                "{}{CURSOR}{}",
                &whole[..cut],
                if rng.bool() { rest } else { "" }
            ),
        );
        for what in [
            "completion",
            "hover",
            "definition",
            "references",
            "codeAction",
        ] {
            editor.ask(what);
        }
    }
    editor.position = json!({ "line": 4_000_000_000u64, "character": 9 });
    editor.ask("completion");
    assert_eq!(
        editor.request("textDocument/hover", json!(null)),
        Ok(Value::Null)
    );
    assert!(editor.request("textDocument/rename", json!({})).is_err());
    editor.request("shutdown", Value::Null).unwrap();
    editor.notify("exit", Value::Null);
    assert!(editor.child.wait().unwrap().success());
}

#[test]
fn a_link_to_a_folder_is_valid_and_a_block_reference_leads_to_its_block() {
    let (w, mut editor) = store();
    let id = "64f1c2aa-0b1c-4d2e-8f3a-123456789abc";
    w.write(
        "ops/blocks.md",
        format!("First\n\nSecond ^due\n\n- Third\n  id:: {id}\n"),
    );
    let note = w.path("ops/note.md");
    let found = editor.open(&note, "[a](../billing) [b](../billing/) [c](../none/)");
    assert_eq!(column(&found, "code"), ["dangling_link"]);
    for (text, line) in [
        ("[[blo‸cks#^due]]", 2),
        ("[a‸](blocks.md#%5Edue)", 2),
        (&*format!("((‸{id}))"), 4),
    ] {
        editor.open(&note, text);
        let place = editor.ask("definition");
        assert!(
            self::text(&place["uri"]).ends_with("blocks.md"),
            "{text}: {place}"
        );
        assert_eq!(ends(&place["range"])[0], line, "{text}");
    }
}

#[test]
fn a_bad_message_is_refused_and_the_server_carries_on() {
    let (w, mut editor) = store();
    let uri = uri_of(&w.path("ops/note.md"));
    let cut_emoji = format!(
        r#"{{"method":"textDocument/didOpen","params":{{"textDocument":{{"uri":"{uri}","text":"\ud83d [[none]]"}}}}}}"#
    );
    let too_long = format!(
        r#"{{"id":8,"method":"x","params":"{}"}}"#,
        "a".repeat(17 << 20)
    );
    for body in [r#"{"id":7,"method":"x","params":{"#, &too_long, &cut_emoji] {
        write!(
            editor.child.stdin.as_mut().unwrap(),
            "Content-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
    }
    for id in [7, 8] {
        let answer = editor.receive();
        assert!(
            matches!(&answer, Message::Response(refusal) if refusal.id == id.into() && refusal.response_result.is_err()),
            "{answer:?}"
        );
    }
    assert_eq!(column(&editor.diagnostics(), "code"), ["dangling_link"]);
    w.cmd("lsp")
        .stdin("Content-Length: 99999999999999\r\n\r\n{}")
        .exits(1);
}
