//! Notes as people keep them in Obsidian, Logseq, Dendron and site generators, adopted with `init`.

mod dates;
mod front_matter;
mod links;
mod names;
mod words;

use serde_json::{Value, json};

use crate::world::{World, column, sorted, text};

/// A store made of these files. Checks that adopting them changes none.
#[track_caller]
fn adopted<T: AsRef<[u8]>>(files: &[(&str, T)]) -> World {
    let w = World::empty();
    files.iter().for_each(|(path, bytes)| w.write(path, bytes));
    w.ok("init");
    for (path, bytes) in files {
        assert_eq!(w.bytes(path), bytes.as_ref(), "{path}");
    }
    w
}

/// The text as different editors save it.
pub fn as_saved(text: &str) -> [Vec<u8>; 5] {
    let utf16 = [0xFEFF]
        .into_iter()
        .chain(text.encode_utf16())
        .flat_map(u16::to_le_bytes);
    let [crlf, with_bom, padded] = [
        text.replace('\n', "\r\n"),
        format!("\u{FEFF}{text}"),
        format!("\n\n{text}\n\n"),
    ]
    .map(String::into_bytes);
    [text.into(), crlf, with_bom, padded, utf16.collect()]
}

#[track_caller]
fn show(w: &World, name: &str) -> Value {
    w.cmd("show").arg(name).json()
}

/// Checks the field `key` for each case of a file name, a text and the expected value. Each text is tried in
/// every way that `as_saved` saves it.
#[track_caller]
fn assert_read(key: &str, cases: &[(&str, &str, Value)]) {
    let files = cases
        .iter()
        .enumerate()
        .flat_map(|(case, (name, text, expected))| {
            let ways = as_saved(text).into_iter().enumerate();
            ways.map(move |(way, bytes)| (format!("case{case}-{way}/{name}"), bytes, expected))
        });
    let files: Vec<_> = files.collect();
    let w = adopted(
        &files
            .iter()
            .map(|(path, bytes, _)| (path.as_str(), bytes))
            .collect::<Vec<_>>(),
    );
    let listed = w.ok("list --json");
    assert_eq!(listed.stderr, "");
    let listed = listed.json();
    for (path, _, expected) in files {
        let memory = listed
            .as_array()
            .unwrap()
            .iter()
            .find(|memory| memory["path"] == path);
        assert_eq!(&memory.expect(&path)[key], expected, "{path}");
    }
}

#[test]
fn init_says_what_it_understood_and_what_it_did_not() {
    let w = World::empty();
    w.write("a.md", "[[b]] and [[Missing page]]");
    w.write("b.md", "[a](a.md), [[missing page]] and [[Gone]]");
    w.write("c.md", "---\ntitle: a: b\n---\n");
    let out = w.ok("init");
    out.prints("with 3 memories")
        .prints("2 resolved and 3 dangling")
        .mentions("to missing page")
        .prints("1 file")
        .warns("c.md:2");
    assert_eq!(out.stdout.lines().count(), 3);
    assert_eq!(
        w.json("init")["links"],
        json!({"resolved": 2, "dangling": 3})
    );
    assert_eq!(World::empty().ok("init").stdout.lines().count(), 1);
}

#[test]
fn logseqs_backups_are_no_memories() {
    let w = adopted(&[
        ("logseq/config.edn", "{}"),
        ("logseq/bak/pages/Pg/2024.md", "Old"),
        ("work/logseq/version-files/local/Pg.md", "Older"),
        ("logseq/bakery.md", "Bread"),
        ("pages/Pg.md", "New"),
    ]);
    assert_eq!(
        sorted(column(&w.json("list"), "path")),
        ["logseq/bakery.md", "pages/Pg.md"]
    );
}

#[test]
fn a_template_is_no_fault_and_is_not_mended() {
    let template = "---\ncreated: {{date}}\ntitle: {{title}} #draft\n---\n";
    let w = adopted(&[
        (
            ".obsidian/templates.json",
            "\u{FEFF}{\"folder\": \"Meta/Templates/\"}",
        ),
        ("meta/templates/day.md", template),
        (
            "work/.obsidian/plugins/templater-obsidian/data.json",
            r#"{"templates_folder": "t"}"#,
        ),
        ("work/t/day.md", "---\ncreated: <% tp.date.now() %>\n---\n"),
    ]);
    assert_eq!(w.ok("list").stderr, "");
    w.unchanged(|| w.ok("doctor --fix --yes"));
    w.write("meta/templates-old/day.md", template);
    w.ok("list").warns("templates-old/day.md");
}

#[test]
fn a_tilde_that_no_shell_expanded_is_the_home_folder() {
    let w = World::empty();
    w.cmd("init")
        .env("MEMREPO_DIR", "~/store")
        .cwd(std::env::temp_dir())
        .ok();
    assert!(w.home.join("store/.memrepo").is_dir());
    std::fs::create_dir(w.home.join("old")).unwrap();
    std::fs::write(w.home.join("old/a.md"), "Herons").unwrap();
    w.cmd("import markdown ~/old --store ~/store")
        .cwd(std::env::temp_dir())
        .ok();
    assert_eq!(w.slugs("--store store list"), ["old.a"]);
}

#[test]
fn half_an_emoji_in_json_stops_nothing() {
    let w = World::new();
    w.ok("rule add --domain global --text 'Ask first' --keywords deploy");
    let event = r#"{"session_id": "1", "prompt": "\\ud83d \ude00 \ud83d\ude00 deploy it \ud83d"}"#;
    w.cmd("hook user-prompt-submit")
        .stdin(event)
        .ok()
        .prints("Ask first");
    w.cmd("import jsonl -")
        .stdin(r#"{"slug": "a.b", "body": "\\ud83d \ud83d\ude00 cut \uD83D"}"#)
        .ok();
    assert_eq!(show(&w, "a.b")["body"], "\\ud83d 😀 cut \u{FFFD}");
}
