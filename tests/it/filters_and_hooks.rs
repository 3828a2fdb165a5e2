//! Git filters and hooks that misbehave, and other rare set-ups.

use crate::world::{BIN, World, fake_token, symlink};

fn with_filter(clean: &str) -> World {
    let w = World::new();
    w.git_cmd("config filter.f.clean").arg(clean).ok();
    w.append(".git/info/attributes", "d/*.md filter=f\n");
    w
}

#[test]
fn text_that_a_filter_keeps_out_is_neither_an_edit_nor_overwritten() {
    let w = with_filter("grep -v LOCAL");
    w.write("d/x.md", "Shared\nLOCAL only\n");
    w.ok("commit");
    w.unchanged(|| w.ok("commit").prints("Nothing to commit").stdout.len());
    w.refused("revise d.x --body New").mentions("filter");
}

#[test]
fn a_failing_filter_holds_back_only_its_own_file() {
    let w = with_filter("false");
    w.git("config filter.f.required true");
    w.write("d/x.md", "Text\n");
    w.ok("learn Otter --domain ops").warns("filter fails");
    w.fails("doctor").mentions("d/x.md");
}

#[test]
fn doctor_as_a_commit_hook_does_not_fail_over_an_earlier_failure() {
    let w = World::new();
    w.script("memrepo/.git/hooks/pre-commit", "exit 1");
    w.refused("learn Otter --domain ops").mentions("exit");
    w.script("memrepo/.git/hooks/pre-commit", &format!("'{BIN}' doctor"));
    w.ok("learn Otter --domain ops");
}

#[test]
fn a_file_that_a_failing_hook_rewrote_is_named() {
    let w = World::new();
    let note = w.learn("ops", "Otter");
    let hook = format!("echo More >> {}; exit 1", note.path);
    w.script("memrepo/.git/hooks/pre-commit", &hook);
    w.fails("revise ops.otter --why Because")
        .mentions(&note.path);
}

#[test]
fn allowing_a_secret_in_a_command_does_not_hand_over_a_typed_one() {
    let w = World::new();
    let note = w.learn("ops", "Otter");
    w.append(&note.path, &fake_token());
    w.refused("revise ops.otter --why Because --allow-secret")
        .mentions("commit --allow-secret");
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
