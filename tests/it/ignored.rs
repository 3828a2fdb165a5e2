//! Which files belong to the store. memrepo has to ignore exactly the files that git ignores.

use std::fs;

use serde_json::json;

use crate::world::World;
use crate::world::memories::{NONE, store};

const X: &str = "ops/ops.x.md";
const PRIVATE: &str = "ops/private.md";

#[track_caller]
fn assert_ignored(w: &World) {
    w.write(PRIVATE, "Narwhal\n");
    w.git(&format!("check-ignore {PRIVATE}"));
    assert_eq!(w.slugs("recall narwhal"), NONE);
    assert_eq!(w.json("status")["pending"], json!([]));
    w.learn("ops", "Otter");
    w.ok("commit");
    assert_eq!(w.git(&format!("ls-tree HEAD {PRIVATE}")), "");
    assert_eq!(w.read(PRIVATE), "Narwhal\n");
    w.assert_clean();
}

#[test]
fn a_file_that_core_excludes_file_names_is_no_memory() {
    let w = World::new();
    fs::write(w.home.join("ignores"), "private.md\n").unwrap();
    w.git("config --global core.excludesFile ~/ignores");
    assert_ignored(&w);
}

#[test]
fn a_file_that_the_default_global_ignore_file_names_is_no_memory() {
    let w = World::new();
    fs::create_dir_all(w.home.join(".config/git")).unwrap();
    fs::write(w.home.join(".config/git/ignore"), "private.md\n").unwrap();
    assert_ignored(&w);
}

#[test]
fn a_file_that_info_exclude_names_is_no_memory() {
    let w = World::new();
    w.write(".git/info/exclude", "/ops/private.md\n");
    assert_ignored(&w);
}

#[test]
fn info_exclude_holds_in_a_linked_work_tree() {
    let mut w = World::new();
    w.write(".git/info/exclude", "/ops/private.md\n");
    w.git("worktree add -q ../linked");
    w.store = w.home.join("linked");
    w.set("MEMREPO_DIR", w.store.clone());
    assert_ignored(&w);
}

#[test]
fn a_memory_that_is_untracked_and_excluded_stops_being_one() {
    let w = World::new();
    w.write(PRIVATE, "Narwhal\n");
    w.ok("commit");
    w.write(".git/info/exclude", "private.md\n");
    assert_eq!(w.slugs("recall narwhal"), ["ops.private"]);
    w.git(&format!("rm -q --cached {PRIVATE}"));
    w.git("commit -q -m Untrack");
    assert_eq!(w.slugs("recall narwhal"), NONE);
    assert_ignored(&w);
}

#[test]
fn a_pattern_matches_in_any_letter_case_where_git_ignores_case() {
    let w = World::new();
    w.append(".gitignore", "PRIVATE.MD\n");
    w.git_commit();
    w.git("config core.ignoreCase true");
    assert_ignored(&w);
}

fn assert_edits_wait_for(flag: &str) {
    let w = store(&[("ops.x", "")]);
    w.git(&format!("update-index --{flag} {X}"));
    w.append(X, "Narwhal\n");
    assert_eq!(w.slugs("recall narwhal"), ["ops.x"]);
    assert_eq!(w.json("status")["pending"], json!([]));
    w.learn("ops", "Otter");
    w.ok("commit");
    w.refused("learn --update ops.x --text New").warns(X);
    w.refused("learn --remove ops.x").warns(X);
    w.assert_never_committed("Narwhal");

    w.git(&format!("update-index --no-{flag} {X}"));
    w.ok("commit");
    assert!(w.git(&format!("show HEAD:{X}")).ends_with("Narwhal"));
    w.assert_clean();
}

#[test]
fn an_edit_under_skip_worktree_is_read_and_not_committed() {
    assert_edits_wait_for("skip-worktree");
}

#[test]
fn an_edit_under_assume_unchanged_is_read_and_not_committed() {
    assert_edits_wait_for("assume-unchanged");
}

#[test]
fn a_tracked_file_is_a_memory_whatever_the_ignore_rules_say() {
    for pattern in ["ops.x.md", "/ops/"] {
        let w = store(&[("ops.x", "")]);
        w.append(".gitignore", &format!("{pattern}\n"));
        w.git_commit();
        w.append(X, "Narwhal\n");
        assert_eq!(w.slugs("recall narwhal"), ["ops.x"], "{pattern}");
        w.ok("commit");
        assert_eq!(w.touched("HEAD"), [X], "{pattern}");
        w.ok("revise ops.x --tags new");
        assert_eq!(w.touched("HEAD"), [X], "{pattern}");
        w.assert_clean();
    }
}

#[test]
fn a_tracked_file_does_not_bring_in_the_rest_of_its_ignored_folder() {
    let w = store(&[("ops.x", "")]);
    w.append(".gitignore", "/ops/\n");
    w.git_commit();
    w.write(PRIVATE, "Narwhal\n");
    assert_eq!(w.slugs("list"), ["ops.x"]);
    w.learn("web", "Otter");
    w.assert_never_committed("Narwhal");
}

#[test]
fn the_files_that_make_a_store_are_committed_though_dot_files_are_ignored() {
    let w = World::empty();
    std::fs::create_dir_all(w.home.join(".config/git")).unwrap();
    std::fs::write(w.home.join(".config/git/ignore"), ".*\n").unwrap();
    w.learn("ops", "Otter");
    let tracked = w.git("ls-files .memrepo/config.toml .gitattributes .gitignore");
    assert_eq!(tracked.lines().count(), 3);
}
