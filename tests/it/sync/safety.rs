//! What sync never sends, and what an incoming commit can never do.

use super::*;
use crate::world::{fake_token, symlink};

#[test]
fn a_newer_format_is_refused_before_anything_changes() {
    for diverged in [false, true] {
        let (remote, a, b) = pair();
        replace(&a, ".memrepo/config.toml", "format = 1", "format = 2");
        a.append(X, "Otter\n");
        git_push(&a);
        if diverged {
            b.learn("ops", "Puffin");
        }
        let state = || (texts(&b), head(&b), remote.tip());
        let before = state();
        b.fails("sync").warns("format");
        assert_eq!(state(), before);
        b.learn("ops", "Work goes on");

        let w = World::empty();
        let clone = w.cmd("clone").arg(&remote.host.store);
        clone.exits(1).warns("format");
        assert!(!w.store.exists());
    }
}

#[test]
fn a_held_edit_stays_at_home_while_the_rest_syncs() {
    let (remote, a, b) = pair();
    let token = fake_token();
    a.append(Y, "Otter\n");
    a.ok("sync");
    b.append(X, &token);
    b.learn("ops", "Puffin");
    b.ok("sync").warns(X).omits(&token);
    assert_holds(&b, &["Otter", &token]);
    assert!(remote.holds("Puffin") && !remote.holds(&token));
}

#[test]
fn a_held_edit_stops_a_sync_that_needs_its_file() {
    let (remote, a, b) = pair();
    let token = fake_token();
    a.append(X, "Otter\n");
    a.ok("sync");
    b.append(X, &token);
    let before = texts(&b);
    b.fails("sync").warns(X).omits(&token);
    assert_eq!(texts(&b), before);
    assert!(!remote.holds(&token));

    replace(&b, X, &token, "Puffin\n");
    converge(&[&b, &a]);
    assert_holds(&a, &["Otter", "Puffin"]);
}

#[test]
fn an_ignored_file_is_not_overwritten_by_an_incoming_one() {
    let (_remote, a, b) = pair();
    a.write("ops/draft.md", "Otter\n");
    a.ok("sync");
    b.write(".git/info/exclude", "draft.md\n");
    b.write("ops/draft.md", "Puffin\n");
    b.fails("sync").warns("ops/draft.md");
    assert_holds(&b, &["Puffin"]);
}

fn five_notes(w: &World) {
    (0..5).for_each(|n| put(w, &format!("ops.n{n}"), "", "Walrus\n"));
}

#[test]
fn a_mass_deletion_stops_sync_until_it_is_confirmed() {
    let (remote, a, b) = pair_with(five_notes);
    fs::remove_dir_all(a.path("ops")).unwrap();
    a.refused("sync").warns("--allow-mass-delete");
    assert!(remote.holds("Walrus"));

    a.ok("commit --allow-mass-delete");
    converge(&[&a, &b]);
    assert!(b.slugs("list").is_empty());
}

#[test]
fn an_emptied_work_tree_or_a_sparse_checkout_is_never_pushed() {
    let (remote, a, b) = pair_with(five_notes);
    let tip = remote.tip();
    a.files().keys().for_each(|path| a.remove(path));
    a.refused("sync");
    b.git("sparse-checkout set --cone .memrepo");
    b.refused("sync").warns("sparse");
    assert_eq!(remote.tip(), tip);
}

#[test]
fn a_detached_head_is_not_synced() {
    let (_remote, a, _b) = pair();
    a.git("checkout -q --detach");
    a.append(X, "Otter\n");
    a.refused("sync").warns("detached");
}

#[test]
fn sync_leaves_a_code_repository_and_its_staged_work_alone() {
    let (remote, mut w) = (Remote::empty("main"), World::empty());
    w.store = w.home.join("code");
    w.write("main.c", "Committed\n");
    w.git("init -q");
    w.git_commit();
    w.write("main.c", "Staged\n");
    w.git("add main.c");
    let state = || (head(&w), w.git("ls-files --stage"), w.read(".git/config"));
    let before = state();
    let sync = |store| w.cmd("sync --store").arg(store).arg("--remote");

    sync("code").arg(&remote.host.store).exits(1);
    w.ok("init code/notes");
    w.write("notes/ops/new.md", "Otter\n");
    sync("code/notes").arg(&remote.host.store).ok();
    assert_eq!(state(), before);
    assert_eq!(w.read("main.c"), "Staged\n");
    assert!(remote.holds("Otter") && !remote.holds("Committed"));
}

/// Commits `<folder>/planted` on the remote, by plumbing, since `git add` refuses such paths.
fn plant(remote: &Remote, folder: &str) {
    let git = |args: &str, input: String| {
        let out = remote.host.git_cmd(args).stdin(input).ok();
        out.stdout.trim().to_owned()
    };
    let blob = git("hash-object -w --stdin", "Planted\n".into());
    let mut entry = format!("100644 blob {blob}\tplanted\n");
    for name in folder.rsplit('/') {
        entry = format!("040000 tree {}\t{name}\n", git("mktree", entry));
    }
    let root = format!("{}\n{entry}", remote.host.git("ls-tree HEAD"));
    let tree = git("mktree", root);
    let commit = git(&format!("commit-tree -p HEAD {tree}"), "Plant\n".into());
    remote.host.git(&format!("update-ref HEAD {commit}"));
}

#[test]
fn a_path_into_the_git_dir_or_out_of_the_store_is_refused() {
    for folder in [".git", ".GIT", "..", "web/../..", "web/.git"] {
        let (remote, behind, diverged) = pair();
        diverged.learn("ops", "Otter");
        plant(&remote, folder);
        for w in [&behind, &diverged] {
            let before = (texts(w), head(w));
            w.fails("sync").warns("planted");
            assert_eq!((texts(w), head(w)), before, "{folder}");
        }
        let fresh = World::empty();
        fresh.cmd("clone").arg(&remote.host.store).exits(1);
        for w in [&behind, &diverged, &fresh] {
            assert_eq!(w.program("find", ". -name planted").ok().stdout, "");
        }
    }
}

/// A folder beside the store, with one file, for links to point at.
fn outside(w: &World) -> PathBuf {
    let folder = w.home.join("outside");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("private.md"), "Narwhal\n").unwrap();
    folder
}

#[track_caller]
fn assert_untouched(outside: &std::path::Path) {
    assert_eq!(fs::read_dir(outside).unwrap().count(), 1);
    assert_eq!(fs::read(outside.join("private.md")).unwrap(), b"Narwhal\n");
}

#[test]
fn an_incoming_symlink_is_checked_out_but_never_followed() {
    let (remote, a, b) = pair();
    let outside = outside(&b);
    symlink(&outside, a.path("web")).unwrap();
    symlink(outside.join("private.md"), a.path("ops/link.md")).unwrap();
    git_push(&a);
    b.ok("sync");
    assert!(b.path("web").is_symlink() && b.path("ops/link.md").is_symlink());
    assert!(b.slugs("recall narwhal").is_empty());
    b.refused("learn Otter --domain web");

    // Real files now take the places of the links.
    ["web", "ops/link.md"]
        .iter()
        .for_each(|link| a.remove(link));
    a.write("web/private.md", "Puffin\n");
    a.write("ops/link.md", "Gannet\n");
    git_push(&a);
    converge(&[&b, &a]);
    assert_untouched(&outside);
    assert!(!remote.holds("Narwhal"));
}

#[test]
fn a_symlink_that_meets_a_folder_takes_no_memory_outside() {
    let (_remote, a, b) = pair();
    let outside = outside(&b);
    symlink(&outside, a.path("web")).unwrap();
    git_push(&a);
    b.learn("web", "Otter");
    converge(&[&b, &a]);
    assert_holds(&b, &["Otter"]);
    assert_untouched(&outside);
}

#[test]
fn read_stamps_are_not_written_through_an_incoming_symlink() {
    let (_remote, a, b) = pair();
    let outside = outside(&b);
    symlink(&outside, a.path(".memrepo/reads")).unwrap();
    git_push(&a);
    b.ok("sync");
    b.ok("recall walrus");
    b.ok("sync");
    assert_untouched(&outside);
}

#[test]
fn nothing_that_arrives_is_run() {
    let names = ["$(touch ran)", "`touch ran`", "a'; touch ran; '", "--help"];
    let append = |w: &World, line: &str| {
        for name in names {
            w.append(&format!("{name}.md"), line);
        }
    };
    for pull_first in [false, true] {
        let (_remote, a, b) = pair_with(|w| {
            for (n, name) in names.iter().enumerate() {
                w.write(
                    &format!("{name}.md"),
                    note(&format!("inbox.n{n}"), "", "Top\n"),
                );
            }
        });
        for hook in ["hooks/post-merge", ".memrepo/hooks/post-merge"] {
            a.script(&format!("memrepo/{hook}"), "touch ran");
        }
        a.append(".memrepo/config.toml", "[sync]\ncommand = 'touch ran'\n");
        a.write(".gitconfig", "[filter \"x\"]\nsmudge = touch ran\n");
        a.append(".gitattributes", "*.txt filter=x merge=x\n");
        a.write("new.txt", "Text\n");
        append(&a, "Otter\n");
        git_push(&a);
        append(&b, "Puffin\n");
        b.git_commit();
        if pull_first {
            b.git("pull -q --no-edit");
        }
        converge(&[&b, &a]);
        assert_holds(&b, &["Otter", "Puffin"]);
        assert_eq!(b.program("find", ". -name ran").ok().stdout, "");
    }
}

#[test]
fn a_url_is_never_read_as_an_option_of_git() {
    let w = World::new();
    for args in [
        "sync '--remote=--upload-pack=touch ran'",
        "clone -- '--upload-pack=touch ran' other",
    ] {
        w.fails(args).warns("--upload-pack");
    }
    assert_eq!(w.program("find", ". -name ran").ok().stdout, "");
}
