//! Edits made outside the tool, and `status` and `commit`.

use serde_json::json;

use crate::world::{World, column, sorted, symlink, text};

#[test]
fn a_hand_edit_shows_in_the_very_next_command() {
    let w = World::new();
    let note = w.learn("ops", "Backups");
    assert!(w.slugs("recall walrus").is_empty());
    w.append(&note.path, "Walrus\n");
    assert_eq!(w.unchanged(|| w.slugs("recall walrus")), ["ops.backups"]);
    w.remove(&note.path);
    assert!(w.slugs("recall walrus").is_empty());
}

#[test]
fn a_write_first_commits_hand_edits_and_attachments_on_their_own() {
    let w = World::new();
    let before = w.commits();
    w.write("ops/chart.png", b"\x89PNG\0\x01");
    w.write("ops/x.md", "By hand\n");
    // A read in between refreshes the index, which must not make the edits look committed.
    w.ok("list");
    let note = w.learn("ops", "By command");
    assert_eq!(w.commits(), before + 2);
    assert_eq!(w.touched("HEAD~"), ["ops/chart.png", "ops/x.md"]);
    assert_eq!(w.touched("HEAD"), [note.path]);
    assert_eq!(w.read("ops/x.md"), "By hand\n");
    w.assert_clean();
}

#[test]
fn edits_staged_with_git_are_hand_edits_too() {
    let w = World::new();
    w.write("ops/x.md", "Staged\n");
    w.git("add ops/x.md");
    let note = w.learn("ops", "By command");
    assert_eq!(w.touched("HEAD~"), ["ops/x.md"]);
    assert_eq!(w.touched("HEAD"), [note.path]);
    w.assert_clean();
}

#[test]
fn history_changed_with_plain_git_is_followed() {
    let w = World::new();
    w.learn("ops", "Alpha");
    w.learn("ops", "Beta");
    w.git("reset -q --hard HEAD~");
    assert_eq!(w.slugs("list"), ["ops.alpha"]);
    w.learn("ops", "Gamma");
    assert_eq!(
        w.git("ls-tree --name-only HEAD:ops"),
        "ops.alpha.md\nops.gamma.md"
    );
    w.assert_clean();
}

#[test]
fn status_counts_a_healthy_store() {
    let w = World::new();
    w.learn("ops", "Alpha");
    w.learn("web", "Beta");
    w.decide("web", "Gamma", "Because");
    let status = w.json("status");
    assert_eq!(status["memories"], 3);
    assert_eq!(status["archived"], 0);
    assert_eq!(status["domains"], 2);
    assert_eq!(status["kinds"], json!({"insight": 2, "decision": 1}));
    assert_eq!(status.get("blocked"), Some(&json!(null)));
    for key in ["pending", "bad_files", "duplicates", "conflicts"] {
        assert_eq!(status[key], json!([]), "{key}");
    }
    w.ok("status").prints(&w.store.display().to_string());
}

#[test]
fn status_names_memories_with_conflicts() {
    let w = World::new();
    w.write(
        "ops/x.md",
        "---\nwhy: Ours\nconflicts:\n  - field: why\n    other: Theirs\n---\n",
    );
    assert_eq!(w.json("status")["conflicts"], json!(["ops.x"]));
}

#[test]
fn status_lists_pending_edits_and_commit_records_them() {
    let w = World::new();
    let changed = w.learn("ops", "Changed");
    let deleted = w.learn("ops", "Deleted");
    w.append(&changed.path, "More\n");
    w.remove(&deleted.path);
    w.write("ops/added.md", "New\n");

    let status = w.unchanged(|| w.json("status"));
    let mut pending = status["pending"].as_array().unwrap().clone();
    pending.sort_by_key(|edit| edit["path"].to_string());
    let expected = [
        json!({"path": "ops/added.md", "change": "added", "held": null}),
        json!({"path": changed.path, "change": "changed", "held": null}),
        json!({"path": deleted.path, "change": "deleted", "held": null}),
    ];
    assert_eq!(pending, expected);

    let done = w.json("commit -m 'Tidy the notes'");
    assert!(w.git("rev-parse HEAD").starts_with(text(&done["commit"])));
    let committed = sorted(serde_json::from_value(done["committed"].clone()).unwrap());
    assert_eq!(committed, ["ops/added.md", &changed.path, &deleted.path]);
    assert_eq!(w.touched("HEAD"), committed);
    assert_eq!(w.git("log -1 --format=%s"), "Tidy the notes");
    w.assert_clean();
}

#[test]
fn a_file_saved_without_a_change_gives_no_commit() {
    let w = World::new();
    let note = w.learn("ops", "Alpha");
    w.append(&note.path, "");
    assert_eq!(w.json("status")["pending"], json!([]));
    let done = w.unchanged(|| w.json("commit"));
    assert_eq!(done, json!({"commit": null, "committed": [], "held": []}));
}

#[test]
fn editor_litter_and_ignored_files_are_neither_read_nor_committed() {
    let w = World::new();
    w.append(".gitignore", "private/\n");
    for path in ["ops/n.md", "ops/n.md~", "ops/.n.md.swp", "private/x.md"] {
        w.write(path, "Walrus\n");
    }
    symlink("nobody", w.path("ops/.#n.md")).unwrap();
    assert_eq!(w.slugs("recall walrus"), ["ops.n"]);
    w.ok("commit");
    assert_eq!(w.touched("HEAD"), [".gitignore", "ops/n.md"]);
    w.assert_clean();
}

#[test]
fn symlinks_are_not_followed() {
    let w = World::new();
    w.write("../outside/x.md", "Walrus\n");
    w.write("ops/real.md", "Heron\n");
    symlink(w.home.join("outside/x.md"), w.path("ops/link.md")).unwrap();
    symlink(w.home.join("outside"), w.path("linked")).unwrap();
    symlink(".", w.path("ops/loop")).unwrap();
    assert_eq!(column(&w.json("list"), "path"), ["ops/real.md"]);

    w.fails("learn Alpha --domain linked").warns("symlink");
    assert_eq!(w.home.join("outside").read_dir().unwrap().count(), 1);
    assert!(!w.git("log -p").contains("Walrus"));
}

#[test]
fn a_file_in_the_place_of_a_tracked_symlink_is_committed() {
    let w = World::new();
    symlink("README.md", w.path("x.md")).unwrap();
    w.git_commit();
    w.remove("x.md");
    w.write("x.md", "Otter\n");
    w.ok("commit");
    assert_eq!(w.git("show HEAD:x.md"), "Otter");
}
