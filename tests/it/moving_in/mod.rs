//! Bringing memories in from agents' folders and other tools, and what holds for every import.

mod adr;
mod adr_languages;
mod adr_spellings;
mod base;
mod basic_memory;
mod folders;
mod jsonl;
mod knowledge_graph;
mod loose_import;
mod loose_list;
mod loose_purge;
mod markdown;
mod memoryweb;
mod rules;
mod rules_as_hosts;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::world::memories::{NONE, committed, edges, rejected};
use crate::world::{LATER, World, column, fake_token, sorted, text};

/// The memory folder of a Claude Code project whose path is not known.
const CLAUDE: &str = ".claude/projects/-srv-shop/memory";

/// Writes a file below the home folder.
fn put(w: &World, path: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = w.home.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

/// Writes a file into [`CLAUDE`].
fn loose(w: &World, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    put(w, &format!("{CLAUDE}/{name}"), bytes)
}

fn topic(name: &str, description: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\ntype: project\n---\n\n{body}\n")
}

/// A git repository below the home folder, whose remote is `example.invalid/<path>`.
fn repository(w: &World, path: &str) -> PathBuf {
    let root = w.home.join(path);
    w.program("git", "init -q").arg(&root).ok();
    let add = w.git_cmd("remote add origin").cwd(&root);
    add.arg(format!("https://example.invalid/{path}.git")).ok();
    root
}

/// Commits all that is in a repository, on a day in 2019.
fn commit_all(w: &World, root: &Path) {
    w.git_cmd("add -A").cwd(root).ok();
    w.git_cmd("commit -q -m Work --date 2019-06-01T12:00:00Z")
        .cwd(root)
        .ok();
}

/// Another machine with a clone of the store, and a clone of the repository `root` in a folder of another
/// name.
fn second_machine(w: &World, root: &Path) -> World {
    let laptop = World::empty();
    laptop.cmd("clone").arg(&w.store).ok();
    laptop.program("git", "clone -q").arg(root).arg("work").ok();
    let url = w.git_cmd("remote get-url origin").cwd(root).run().stdout;
    if !url.is_empty() {
        let ssh = url
            .trim()
            .replace("https://example.invalid/", "git@example.invalid:");
        laptop
            .program("git", "-C work remote set-url origin")
            .arg(ssh)
            .ok();
    }
    laptop
}

/// Records these paths as the projects that Claude Code has run in.
fn known_projects(w: &World, paths: &[&Path]) {
    let projects: BTreeMap<_, _> = paths.iter().map(|path| (path, json!({}))).collect();
    put(w, ".claude.json", json!({"projects": projects}).to_string());
}

fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut view = World::empty();
    view.store = folder.into();
    view.files()
}

#[track_caller]
fn items(list: &Value) -> &[Value] {
    match list.as_array() {
        Some(items) => items,
        None => panic!("not an array: {list}"),
    }
}

#[track_caller]
fn strings(list: &Value) -> Vec<String> {
    sorted(items(list).iter().map(|item| text(item).into()).collect())
}

/// The live memories, without the domains' own nodes.
#[track_caller]
fn memories(w: &World) -> Vec<Value> {
    let mut all = items(&w.json("list")).to_vec();
    all.retain(|memory| memory["kind"] != "domain");
    all
}

/// The one live memory with these words in its title or body.
#[track_caller]
fn holding(w: &World, words: &str) -> Value {
    let holds = |field: &Value| field.as_str().is_some_and(|held| held.contains(words));
    let mut found = memories(w);
    found.retain(|memory| holds(&memory["title"]) || holds(&memory["body"]));
    assert_eq!(found.len(), 1, "memories with {words:?}: {found:#?}");
    found.remove(0)
}

/// The JSON that `show` prints for a memory, even if its name starts with a dash.
#[track_caller]
fn show(w: &World, name: &str) -> Value {
    w.cmd("show --json --").arg(name).ok().json()
}

#[track_caller]
fn slug(memory: &Value) -> &str {
    text(&memory["slug"])
}

/// An edge as [`edges`] gives it.
#[track_caller]
fn edge(rel: &str, to: &Value) -> String {
    format!("{rel} {}", slug(to))
}

/// Checks the keys of `expected`. White space at the end of a text does not count.
#[track_caller]
fn assert_fields(memory: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        let trimmed = memory[key].as_str().map(|held| json!(held.trim_end()));
        let actual = trimmed.as_ref().unwrap_or(&memory[key]);
        assert_eq!(actual, value, "`{key}` of {memory:#}");
    }
}

/// Whether any file of the store has these words.
fn stored(w: &World, words: &str) -> bool {
    let holds = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).contains(words);
    w.files().values().any(holds)
}

/// Checks that the report names a skipped source, with a reason.
#[track_caller]
fn assert_skipped(report: &Value, source: &str) {
    let named = |item: &Value| text(&item["source"]).contains(source) && item["reason"] != "";
    let skipped = items(&report["skipped"]);
    assert!(skipped.iter().any(named), "no {source:?} in {report:#}");
}

/// Runs an import that must find nothing to do.
#[track_caller]
fn idle(w: &World, args: &str) -> Value {
    let report = w.unchanged(|| w.json(args));
    assert_fields(&report, json!({"added": [], "updated": []}));
    report
}

#[track_caller]
fn exported(w: &World) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).expect(line);
    w.ok("export").stdout.lines().map(parse).collect()
}

/// Writes a source below `old/` with one memory per text, each known by its position, and
/// returns the command that imports it.
type Source = fn(&World, &[&str]) -> &'static str;

const SOURCES: [Source; 6] = [
    loose_import::source,
    markdown::source,
    adr::source,
    base::source,
    memoryweb::source,
    jsonl::source,
];
const TEXTS: [&str; 3] = ["Walruses dive", "Herons wade", "Otters float"];

/// For each kind of import, an empty store and the command that would bring in `texts`.
fn each_import(texts: &[&str]) -> impl Iterator<Item = (World, &'static str)> {
    SOURCES.into_iter().map(move |source| {
        let w = World::new();
        let args = source(&w, texts);
        // Shown only for a failure, whose message may not say which import it was.
        eprintln!("{args}");
        (w, args)
    })
}

#[test]
fn an_import_is_one_commit_and_leaves_its_source_alone() {
    for (w, args) in each_import(&TEXTS) {
        let before = files_in(&w.home.join("old"));
        let report = committed(&w, args);
        let expected = json!({"updated": [], "unchanged": 0, "skipped": [], "dry_run": false});
        assert_fields(&report, expected);
        assert!(report["notes"].is_array(), "{report}");
        for words in TEXTS {
            assert!(items(&report["added"]).contains(&holding(&w, words)["slug"]));
        }
        assert_eq!(memories(&w).len(), 3);
        assert_eq!(files_in(&w.home.join("old")), before);
        assert!(!stored(&w, w.home.to_str().unwrap()), "a local path");
        assert_eq!(w.slugs("recall walruses").len(), 1);
    }
}

#[test]
fn a_dry_run_names_what_would_come_in_and_changes_nothing() {
    for (w, args) in each_import(&TEXTS) {
        let plan = w.unchanged(|| w.json(&format!("{args} --dry-run")));
        assert_eq!(plan["dry_run"], true);
        assert_eq!(plan["added"], committed(&w, args)["added"]);
    }
}

#[test]
fn a_second_run_changes_nothing() {
    for (mut w, args) in each_import(&TEXTS) {
        let added = strings(&committed(&w, args)["added"]);
        w.set("MEMREPO_NOW", LATER);
        assert_eq!(idle(&w, args)["unchanged"], added.len());
    }
}

#[test]
fn a_second_run_on_another_clone_changes_nothing() {
    for (mut w, args) in each_import(&TEXTS) {
        committed(&w, args);
        w.ok("clone memrepo second");
        w.store = w.home.join("second");
        idle(&w, &format!("--store second {args}"));
    }
}

#[test]
fn a_source_that_grew_adds_only_what_is_new() {
    for source in SOURCES {
        let w = World::new();
        committed(&w, source(&w, &TEXTS[..2]));
        let report = committed(&w, source(&w, &TEXTS));
        let added = [&holding(&w, TEXTS[2])["slug"]];
        assert_fields(&report, json!({"added": added, "updated": []}));
    }
}

#[test]
fn a_source_that_changed_updates_its_memory() {
    // Lines of JSON are a copy of a store, and do not record where a memory came from.
    for source in &SOURCES[..5] {
        let w = World::new();
        committed(&w, source(&w, &TEXTS[..1]));
        let before = holding(&w, TEXTS[0]);
        let report = committed(&w, source(&w, &["Walruses rest on ice"]));
        assert_fields(&report, json!({"added": [], "updated": [slug(&before)]}));
        assert_eq!(slug(&holding(&w, "rest on ice")), slug(&before));
    }
}

#[test]
fn a_second_run_keeps_what_the_user_has_revised_and_moved() {
    for (w, args) in each_import(&TEXTS) {
        committed(&w, args);
        let revise = w.cmd("revise --body Rewritten --domain zoo --reason Tidying");
        revise.arg(slug(&holding(&w, TEXTS[0]))).ok();
        idle(&w, args);
    }
}

#[test]
fn a_second_run_does_not_bring_back_what_was_deleted_or_archived() {
    for (w, args) in each_import(&TEXTS) {
        committed(&w, args);
        let [archived, by_git, by_hand] = TEXTS.map(|words| holding(&w, words));
        w.cmd("forget").arg(slug(&archived)).ok();
        w.remove(text(&by_git["path"]));
        w.git_commit();
        w.remove(text(&by_hand["path"]));
        w.ok("commit");
        idle(&w, args);
        assert_eq!(memories(&w).len(), 0);
    }
}

#[test]
fn an_import_can_be_undone_and_then_run_again() {
    for (w, args) in each_import(&TEXTS) {
        let first = committed(&w, args);
        committed(&w, "undo");
        assert_eq!(w.slugs("list"), NONE);
        assert_eq!(committed(&w, args)["added"], first["added"]);
        assert_eq!(memories(&w).len(), 3);
    }
}

#[test]
fn the_domain_flag_puts_everything_into_one_domain() {
    for (w, args) in each_import(&TEXTS) {
        committed(&w, &format!("{args} --domain 'Old Notes'"));
        let domains = column(&json!(memories(&w)), "domain");
        assert_eq!(domains, ["old-notes"; 3]);
    }
}

#[test]
fn a_memory_with_a_likely_secret_is_skipped_and_named_and_the_rest_go_on() {
    let token = fake_token();
    let secret = format!("Log in with {token}");
    for (w, args) in each_import(&[TEXTS[0], &secret, TEXTS[2]]) {
        let plan = w.ok(&format!("{args} --dry-run"));
        let done = w.cmd(args).arg("--json").ok();
        let skipped = &done.json()["skipped"];
        assert_eq!(items(skipped).len(), 1, "{done}");
        done.mentions("secret");
        plan.mentions("secret")
            .mentions(text(&skipped[0]["source"]));
        assert_eq!(memories(&w).len(), 2);

        // A slug made from the text would leak it in lower case.
        let history = w.git_cmd("log --all --patch").ok();
        for out in [plan, done, history] {
            out.omits(&token[4..20]).omits(&token[4..20].to_lowercase());
        }
        w.assert_clean();
    }
}

#[test]
fn waiting_hand_edits_stay_out_of_an_import_and_its_undo() {
    for (w, args) in each_import(&TEXTS) {
        w.write("ops/mine.md", "Typed by hand\n");
        w.ok(args);
        w.assert_clean();
        committed(&w, "undo");
        assert_eq!(w.slugs("list"), ["ops.mine"]);
    }
}

#[test]
fn the_first_import_creates_the_default_store_and_says_how_many_came_in() {
    for source in SOURCES {
        let w = World::empty();
        let out = w.ok(source(&w, &TEXTS));
        out.prints("3").omits("\x1b").omits("\r");
        assert_eq!(memories(&w).len(), 3);
    }
}

#[test]
fn a_missing_source_is_an_error_that_names_it() {
    let w = World::new();
    for format in ["markdown", "adr", "base", "memoryweb", "jsonl"] {
        w.refused(&format!("import {format} nowhere"))
            .warns("nowhere");
    }
    for args in ["import", "import --dir", "list --dir", "purge --dir"] {
        w.refused(&format!("memory {args} nowhere"))
            .warns("nowhere");
    }
    assert!(!w.home.join("nowhere").exists());
    rejected(&w, "import markdown");
}
