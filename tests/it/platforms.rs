//! What goes differently on macOS and Windows. These start no git, so they also run under Wine.

use std::fs;

use crate::world::{World, column};

/// The files of `ops` in the last commit.
fn committed(w: &World) -> Vec<String> {
    let repo = git2::Repository::open(&w.store).unwrap();
    let mut index = git2::Index::new().unwrap();
    let tree = repo.head().unwrap().peel_to_tree().unwrap();
    index.read_tree(&tree).unwrap();
    let paths = index.iter().map(|entry| String::from_utf8(entry.path));
    in_ops(paths.map(Result::unwrap))
}

fn in_ops(paths: impl Iterator<Item = String>) -> Vec<String> {
    paths
        .filter(|path| path.to_lowercase().starts_with("ops/"))
        .collect()
}

#[track_caller]
fn assert_only_file(w: &World, path: &str) {
    assert_eq!(column(&w.json("list"), "path"), [path], "listed");
    assert_eq!(in_ops(w.files().into_keys()), [path], "on disk");
    assert_eq!(committed(w), [path], "committed");
}

fn store() -> World {
    let w = World::new();
    w.write("ops/walrus.md", "Walrus\n");
    w.ok("commit");
    w
}

/// Renames a file and commits. It goes by way of another name, since Wine skips a rename that changes only
/// letter case.
fn rename_and_commit(w: &World, from: &str, to: &str) {
    w.rename(from, "between");
    w.rename("between", to);
    w.ok("commit");
}

fn undo_last_commit(w: &World) -> String {
    let repo = git2::Repository::open(&w.store).unwrap();
    format!("undo {}", repo.refname_to_id("HEAD").unwrap())
}

#[test]
fn a_rename_that_changes_only_letter_case_is_committed_and_undone() {
    for (from, to, path) in [
        ("ops/walrus.md", "ops/Walrus.md", "ops/Walrus.md"),
        ("ops", "Ops", "Ops/walrus.md"),
    ] {
        let w = store();
        rename_and_commit(&w, from, to);
        assert_only_file(&w, path);
        w.ok(&undo_last_commit(&w));
        assert_only_file(&w, "ops/walrus.md");
    }
}

#[cfg(debug_assertions)]
#[test]
fn a_failed_change_of_letter_case_keeps_the_file() {
    let w = store();
    rename_and_commit(&w, "ops/walrus.md", "ops/Walrus.md");
    for step in ["journal", "file", "before-ref"] {
        let undo = w.cmd(&undo_last_commit(&w));
        undo.env("MEMREPO_FAULT", format!("{step}:fail")).exits(1);
        assert_only_file(&w, "ops/Walrus.md");
    }
}

#[test]
fn of_two_names_that_differ_only_by_case_neither_replaces_the_other() {
    let w = store();
    let repo = git2::Repository::open(&w.store).unwrap();
    let parent = repo.head().unwrap().peel_to_commit().unwrap();
    let blob = repo.blob(b"Heron\n").unwrap();
    let tree = git2::build::TreeUpdateBuilder::new()
        .upsert("ops/WALRUS.md", blob, git2::FileMode::Blob)
        .create_updated(&repo, &parent.tree().unwrap());
    let (tree, who) = (repo.find_tree(tree.unwrap()).unwrap(), parent.author());
    repo.commit(Some("HEAD"), &who, &who, "Add", &tree, &[&parent])
        .unwrap();
    if !w.path("ops/WALRUS.md").exists() {
        w.write("ops/WALRUS.md", "Heron\n");
    }
    w.learn("web", "Otter");
    assert_eq!(committed(&w), ["ops/WALRUS.md", "ops/walrus.md"]);
    let now = repo.revparse_single("HEAD:ops/WALRUS.md").unwrap();
    assert_eq!(now.id(), blob);
}

#[test]
fn a_decomposed_name_is_committed_as_git_would() {
    let (w, decomposed) = (World::new(), "ops/cafe\u{301}.md");
    w.write(decomposed, "Walrus\n");
    w.ok("commit");
    let is_joined = cfg!(target_os = "macos");
    let expected = if is_joined {
        "ops/caf\u{E9}.md"
    } else {
        decomposed
    };
    assert_eq!(committed(&w), [expected]);
}

#[test]
fn a_write_waits_for_a_program_that_has_its_file_open() {
    for path in ["ops/walrus.md", ".git/refs/heads/main"] {
        let w = store();
        let mut options = fs::File::options();
        // The file is opened as git and libgit2 do it: others may read and write, but not rename or delete.
        #[cfg(windows)]
        std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 1 | 2);
        let file = options.read(true).open(w.path(path)).unwrap();
        let mut write = w.cmd("revise ops.walrus --body Heron").spawn();
        let pause = std::time::Duration::from_millis(5);
        while !w.path(".git/memrepo/journal").exists() && write.child.try_wait().unwrap().is_none()
        {
            std::thread::sleep(pause);
        }
        std::thread::sleep(pause * 60);
        drop(file);
        write.wait().exited(0);
        assert!(w.read("ops/walrus.md").contains("Heron"));
    }
}
