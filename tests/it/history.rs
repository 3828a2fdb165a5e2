//! `log`, `show --at` and `undo`.

use serde_json::{Value, json};

use crate::world::memories::{committed, edges, path_of, rejected, store};
use crate::world::{LATER, NOW, World, column, text};

/// What each commit did to its first memory, newest first.
#[track_caller]
fn changes(log: &Value) -> Vec<&str> {
    let commits = log.as_array().unwrap().iter();
    commits
        .map(|commit| text(&commit["changes"][0]["change"]))
        .collect()
}

#[track_caller]
fn field(commit: &Value, name: &str) -> Value {
    let mut fields = commit["changes"][0]["fields"].as_array().unwrap().iter();
    let found = fields.find(|field| field["field"] == name).expect(name);
    json!([found["old"], found["new"]])
}

#[test]
fn log_shows_changes_newest_first_field_by_field() {
    let mut w = store(&[("ops.a", "why: Before\ntags: [x]")]);
    w.learn("ops", "Other");
    w.set("MEMREPO_NOW", LATER);
    w.ok("revise ops.a --why After --tags '' --occurred 2026-01-01");

    let log = w.unchanged(|| w.json("log ops.a"));
    assert_eq!(changes(&log), ["changed", "added"]);
    assert_eq!(column(&log, "time"), [LATER, NOW]);
    assert_eq!(log[1]["author"], "test");
    assert!(w.git("rev-parse HEAD").starts_with(text(&log[0]["commit"])));
    assert_eq!(log[0]["operation"], "revise");
    assert_eq!(log[0]["subject"], w.git("log -1 --format=%s"));
    assert_eq!(column(&log[0]["changes"], "path"), [path_of("ops.a")]);
    assert_eq!(field(&log[0], "why"), json!(["Before", "After"]));
    assert_eq!(field(&log[0], "tags"), json!([["x"], null]));
    assert_eq!(field(&log[0], "occurred"), json!([null, "2026-01-01"]));
    assert!(!column(&log[0]["changes"][0]["fields"], "field").contains(&"title".into()));
    w.ok("log ops.a")
        .prints("Before")
        .prints("After")
        .omits("ops.other");

    let latest = w.json("log --limit 2");
    assert_eq!(changes(&latest), ["changed", "added"]);
    assert_eq!(latest[1]["changes"][0]["slug"], "ops.other");
    w.fails("log ops.absent").warns("ops.absent");
}

#[test]
fn patch_shows_the_lines_that_changed() {
    let w = store(&[("ops.a", "")]);
    w.ok("revise ops.a --body 'Same\nWalrus'");
    w.ok("revise ops.a --body 'Same\nHeron'");
    w.ok("log ops.a --patch --limit 1")
        .prints("-Walrus")
        .prints("+Heron")
        .omits("+Walrus");
}

#[test]
fn log_follows_a_memory_across_moves_and_past_its_deletion() {
    let w = store(&[("ops.a", "")]);
    let moved = w.json("revise ops.a --domain web --reason Misfiled");
    // The file changes so much that git does not count this as a rename.
    w.rename(text(&moved["path"]), "db/new.md");
    w.append("db/new.md", &"Many more words\n".repeat(50));
    w.git_commit();
    w.ok("revise ops.a --why New");
    w.ok("learn --remove ops.a");
    let log = w.json("log ops.a");
    assert_eq!(
        changes(&log),
        ["deleted", "changed", "moved", "moved", "added"]
    );
    assert!(
        log[3]["details"]
            .to_string()
            .contains("domain (was ops → web): Misfiled")
    );
}

#[test]
fn log_never_takes_a_similar_file_for_the_same_memory() {
    let w = World::new();
    let body = "Shared words\n".repeat(50);
    w.write("ops/a.md", format!("---\nslug: ops.a\n---\n{body}"));
    w.git_commit();
    w.remove("ops/a.md");
    w.write("ops/b.md", format!("---\nslug: ops.b\n---\n{body}"));
    w.git_commit();
    assert_eq!(changes(&w.json("log ops.a")), ["deleted", "added"]);
    assert_eq!(changes(&w.json("log ops.b")), ["added"]);
}

#[test]
fn log_reaches_back_before_the_slug_was_written_down() {
    let w = World::new();
    w.write("ops/plain.md", "Plain\n");
    w.ok("revise ops.plain --domain web --reason Misfiled");
    assert_eq!(changes(&w.json("log ops.plain")), ["moved", "added"]);
}

#[test]
fn show_at_gives_a_memory_as_it_was() {
    let mut w = store(&[("ops.a", "why: First")]);
    let first = w.git("rev-parse --short HEAD");
    w.set("MEMREPO_NOW", LATER);
    w.ok("revise ops.a --why Second --domain web --reason Misfiled");
    w.set("MEMREPO_NOW", "2026-06-01T00:00:00Z");
    w.ok("learn --remove ops.a");
    for (at, expected) in [
        (first.as_str(), ["First", "ops"]),
        ("2026-04-01", ["First", "ops"]),
        ("2026-04-20T09:29:59Z", ["First", "ops"]),
        (LATER, ["Second", "web"]),
        ("HEAD~1", ["Second", "web"]),
    ] {
        let then = w.unchanged(|| w.json(&format!("show ops.a --at {at}")));
        assert_eq!([&then["why"], &then["domain"]], expected, "{at}");
    }
    for at in ["2020-01-01", "2026-07-01", "2026-02-30", "nonsense"] {
        rejected(&w, &format!("show ops.a --at {at}"));
    }
}

#[test]
fn undo_reverses_every_kind_of_change_in_a_new_commit() {
    let w = store(&[
        ("ops.a", "led_to: web.b"),
        ("ops.gone", "archived: 2026-03-01"),
        ("ops.r", "kind: reminder\ndue: 2026-03-01"),
        ("web.b", ""),
    ]);
    w.write("ops/chart.png", [0x89, 0, 1]);
    w.git_commit();
    let before = w.files();
    for args in [
        "learn New --domain db --project P --entity E",
        "learn --mention ops.a",
        "learn --remove ops.a",
        "revise ops.a --title New --body Text --tags x",
        "revise ops.a --domain web --reason Misfiled",
        "connect web.b caused_by ops.a",
        "disconnect ops.a led_to web.b",
        "forget ops.a web.b",
        "restore ops.gone",
        "rule add --domain ops --text Rule",
        "reminder snooze ops.r 1d",
        "domain rename ops platform",
        "domain merge ops web",
    ] {
        w.ok(args);
        let mistake = w.git("rev-parse --short HEAD");
        let done = committed(&w, "undo");
        assert!(
            done["undid"].to_string().contains(&mistake),
            "{args}: {done}"
        );
        assert!(w.git("rev-parse HEAD").starts_with(text(&done["commit"])));
        assert!(w.files() == before, "{args}: {}", w.git("diff HEAD~2"));
    }
}

#[test]
fn repeating_undo_goes_further_back_until_nothing_is_left() {
    let w = World::new();
    w.refused("undo");
    w.learn("ops", "One");
    w.learn("ops", "Two");
    w.ok("undo").prints("ops.two");
    w.learn("ops", "Three");
    w.ok("undo").prints("ops.three");
    assert_eq!(w.slugs("list"), ["ops.one"]);
    w.ok("undo").prints("ops.one");
    w.refused("undo");
}

#[test]
fn undo_passes_over_hand_edits_and_keeps_them() {
    let w = store(&[("ops.a", "why: Before")]);
    w.ok("revise ops.a --why Mistake");
    w.append(&path_of("ops.a"), "By git\n");
    w.git_commit();
    w.append(&path_of("ops.a"), "By commit\n");
    w.ok("commit");
    w.append(&path_of("ops.a"), "Pending\n");
    w.rename(&path_of("ops.a"), "web/moved.md");
    w.ok("undo");
    let a = w.json("show ops.a");
    assert_eq!([&a["why"], &a["path"]], ["Before", "web/moved.md"]);
    assert_eq!(text(&a["body"]), "By git\nBy commit\nPending");
    w.assert_clean();
}

#[test]
fn undo_passes_over_what_another_clone_did() {
    let w = World::new();
    w.learn("ops", "Mine");
    w.program("git", "clone -q memrepo other").ok();
    w.ok("--store other learn Theirs --domain ops");
    w.git("pull -q --ff-only ../other");
    w.ok("undo");
    assert_eq!(w.slugs("list"), ["ops.theirs"]);
    w.refused("undo");
}

#[test]
fn undoing_an_earlier_commit_keeps_later_fields_items_and_lines() {
    let mut w = store(&[
        ("ops.a", "why: Before\ntags: [kept, dropped]"),
        ("ops.b", ""),
    ]);
    w.ok("revise ops.a --body 'One\nTwo\nThree\nFour'");
    w.ok("revise ops.a --why Mistake --tags kept,wrong --body 'Wrong\nTwo\nThree\nFour'");
    let mistake = w.git("rev-parse --short HEAD");
    w.set("MEMREPO_NOW", LATER);
    w.ok("revise ops.a --title Later --tags kept,wrong,later --body 'Wrong\nTwo\nThree\nLater'");
    w.ok("connect ops.a led_to ops.b");

    committed(&w, &format!("undo {mistake}"));
    let a = w.json("show ops.a");
    assert_eq!([&a["why"], &a["title"]], ["Before", "Later"]);
    assert_eq!(text(&a["body"]), "One\nTwo\nThree\nLater");
    let mut tags: Vec<_> = a["tags"].as_array().unwrap().iter().map(text).collect();
    tags.sort();
    assert_eq!(tags, ["dropped", "kept", "later"]);
    assert_eq!(edges(&a), ["led_to ops.b"]);
    assert!(a["conflicts"].is_null());
}

#[test]
fn undo_never_loses_a_later_edit_that_it_collides_with() {
    // In the first case, the later edit leaves nothing to undo. In the second, the undo works, and the later
    // edit wins.
    for (mistake, code) in [
        ("learn B --domain ops", 1),
        ("learn B --domain ops;revise ops.b --why Mistake", 0),
    ] {
        let mut w = World::new();
        for args in mistake.split(';') {
            w.ok(args);
        }
        let commit = w.git("rev-parse HEAD");
        w.set("MEMREPO_NOW", LATER);
        w.ok("revise ops.b --why Later");
        w.cmd("undo").arg(commit).exits(code).mentions("ops.b");
        assert_eq!(w.json("show ops.b")["why"], "Later");
        w.assert_clean();
    }
}

#[test]
fn a_hand_edit_is_undone_by_its_commit_and_so_is_an_undo() {
    let w = store(&[("ops.a", ""), ("ops.b", ""), ("ops.c", "")]);
    let before = w.files();
    w.write(&path_of("ops.a"), "---\ntitle: \"broken\n---\n");
    w.remove(&path_of("ops.b"));
    w.rename(&path_of("ops.c"), "web/c.md");
    w.write("ops/chart.png", [0x89, 0, 1]);
    w.ok("commit");
    let after = w.files();
    for expected in [before, after] {
        committed(&w, "undo HEAD");
        assert!(w.files() == expected, "{}", w.git("show"));
    }
}

#[test]
fn undo_refuses_what_it_cannot_undo() {
    let w = World::new();
    let first = w.git("rev-parse HEAD");
    w.learn("ops", "One");
    let undone = w.git("rev-parse HEAD");
    w.ok("undo");
    for commit in ["nonsense", "0123456", &first, &undone] {
        w.refused(&format!("undo {commit}"));
    }
}

#[test]
fn an_undo_with_nothing_left_to_do_names_the_change_before() {
    let w = World::new();
    w.learn("ops", "Walruses dive");
    let earlier = w.git("rev-parse --short=8 HEAD");
    w.append(&w.learn("ops", "Herons wade").path, "By hand\n");
    w.fails("undo").warns(&format!("undo {earlier}"));
}

#[test]
fn repeating_undo_goes_past_a_change_that_cannot_be_undone() {
    let w = World::new();
    for text in ["One", "Two", "Three"] {
        w.learn("ops", text);
    }
    w.append("ops/ops.three.md", "By hand\n");
    w.fails("undo").warns("again");
    w.ok("undo").prints("ops.two");
    w.ok("undo").prints("ops.one");
    assert_eq!(w.slugs("list"), ["ops.three"]);
}

#[test]
fn a_long_history_gives_a_memorys_changes_across_moves_new_commits_and_a_reset() {
    let w = World::new();
    let note = w.learn("ops", "Walrus");
    let commit = |n: usize| {
        format!("commit refs/heads/main\ncommitter t <t@example.invalid> {n} +0000\ndata 0\n")
    };
    let stream: String = (1..=310).map(commit).collect();
    w.git_cmd("fast-import --quiet")
        .stdin(stream.replacen("data 0\n", "data 0\nfrom refs/heads/main^0\n", 1))
        .ok();
    let operations = || column(&w.json(&format!("log {}", note.slug)), "operation");
    w.ok("revise ops.walrus --domain sea --reason Misfiled");
    w.learn("ops", "Heron");
    assert_eq!(operations(), ["revise", "learn"]);
    assert!(w.path(".git/memrepo/paths.db").exists());
    w.ok("forget ops.walrus");
    assert_eq!(operations(), ["forget", "revise", "learn"]);
    w.git("reset -q --hard HEAD~3");
    assert_eq!(operations(), ["learn"]);
    w.write(".git/memrepo/paths.db", "Damaged");
    assert_eq!(operations(), ["learn"]);
}
