//! Incoming changes that must wait for the user: git hooks, mass deletions and files in the way.

use super::*;
use crate::world::{LATER, Out, fake_token, symlink};

/// Runs a sync that must exit 1 and leave the branch and the files alone. It may have fetched.
#[track_caller]
fn stopped(w: &World) -> Out {
    let state = || (head(w), texts(w), w.git("ls-files --stage"));
    let before = state();
    let out = w.fails("sync");
    assert_eq!(state(), before);
    out
}

/// Pushes a script at `path`, which must not arrive once `prepare` has made a hook of that path.
fn assert_hook_refused(path: &str, prepare: impl Fn(&World)) {
    let (_remote, a, b) = pair();
    fs::create_dir_all(b.path(".git/hooks")).unwrap();
    prepare(&b);
    a.script(&format!("memrepo/{path}"), "touch ~/ran");
    git_push(&a);
    stopped(&b).warns("git hook").warns(path);
    assert!(!b.home.join("ran").exists());
}

#[test]
fn a_hook_is_refused_when_the_hooks_folder_is_a_symlink_into_the_store() {
    for dangling in [false, true] {
        assert_hook_refused("tools/post-commit", |w| {
            if !dangling {
                fs::create_dir(w.path("tools")).unwrap();
            }
            fs::remove_dir_all(w.path(".git/hooks")).unwrap();
            symlink("../tools", w.path(".git/hooks")).unwrap();
        });
    }
}

#[test]
fn a_hook_is_refused_when_core_hooks_path_leads_through_a_symlink() {
    assert_hook_refused("tools/post-commit", |w| {
        symlink(&w.store, w.home.join("link")).unwrap();
        w.git("config core.hooksPath ~/link/tools");
    });
}

#[test]
fn a_file_that_one_hook_links_to_is_refused() {
    assert_hook_refused("tools/check.sh", |w| {
        symlink("../../tools/check.sh", w.path(".git/hooks/post-commit")).unwrap();
    });
}

#[test]
fn a_symlink_that_would_become_the_hooks_folder_is_refused() {
    let (_remote, a, b) = pair();
    b.git("config core.hooksPath .githooks");
    a.script("memrepo/tools/post-commit", "touch ~/ran");
    symlink("tools", a.path(".githooks")).unwrap();
    git_push(&a);
    stopped(&b).warns("git hook").warns(".githooks");
    assert!(!b.home.join("ran").exists());
}

#[test]
fn clone_refuses_a_hook_under_a_relative_global_hooks_path() {
    let (remote, a, _b) = pair();
    for hook in ["post-checkout", "post-commit", "reference-transaction"] {
        a.script(&format!("memrepo/.githooks/{hook}"), "touch ~/ran");
    }
    git_push(&a);
    let w = World::empty();
    let configure = w.program("git", "config --global core.hooksPath .githooks");
    configure.ok();
    let clone = w.cmd("clone").arg(&remote.host.store);
    clone.exits(1).warns("git hook");
    assert!(!w.home.join("ran").exists());
    assert!(!w.path(".githooks").exists());
}

fn pair_of(memories: usize) -> (Remote, World, World) {
    pair_with(|w| {
        for n in 0..memories {
            let old = "created: 2026-01-01T00:00:00Z\n";
            put(w, &format!("ops.n{n}"), old, &format!("Note {n}\n"));
        }
    })
}

fn delete(w: &World, memories: usize) {
    (0..memories).for_each(|n| w.remove(&format!("ops/ops.n{n}.md")));
}

#[test]
fn an_incoming_mass_deletion_is_twenty_five_or_most_of_the_store() {
    for (total, deleted, stops) in [
        (2, 2, false),
        (6, 3, false),
        (5, 3, true),
        (60, 24, false),
        (60, 25, true),
    ] {
        let (_remote, a, b) = pair_of(total);
        delete(&a, deleted);
        git_push(&a);
        if stops {
            stopped(&b).warns("--allow-mass-delete");
            b.fails("doctor").mentions("--allow-mass-delete");
            b.ok("sync --allow-mass-delete");
        } else {
            b.ok("sync");
        }
        assert_eq!(b.slugs("list").len(), total - deleted);
        b.ok("doctor");
        b.assert_clean();
    }
}

#[test]
fn an_incoming_wipe_stops_a_merge_until_it_is_reverted() {
    let (remote, a, b) = pair_of(5);
    a.git("rm -qr .");
    git_push(&a);
    b.learn("web", "Otter");
    let tip = remote.tip();
    stopped(&b).warns("--allow-mass-delete");
    assert_eq!(remote.tip(), tip);

    a.git("revert --no-edit HEAD");
    a.git("push -q");
    converge(&[&b, &a]);
    assert_eq!(b.slugs("list").len(), 6);
}

#[test]
fn a_mass_deletion_that_memrepo_made_arrives_with_no_question() {
    let ways: [fn(&World); 2] = [
        |w| {
            delete(w, 30);
            w.ok("commit --allow-mass-delete");
        },
        |w| {
            let purge = w.cmd("graph purge --stale --apply");
            purge.env("MEMREPO_NOW", LATER).ok();
        },
    ];
    for delete_all in ways {
        let (_remote, a, b) = pair_of(30);
        delete_all(&a);
        b.learn("web", "Otter");
        converge(&[&a, &b]);
        assert_eq!(b.slugs("list"), ["web.otter"]);
    }
}

#[test]
fn a_mass_move_arrives_with_no_question() {
    let (_remote, a, b) = pair_of(30);
    a.git("mv ops platform");
    git_push(&a);
    b.ok("sync");
    assert_eq!(b.slugs("list --domain platform").len(), 30);
}

/// Pushes `incoming`, and checks that `obstacle` stops it until the user has moved that away.
fn assert_in_the_way(incoming: &str, obstacle: &str) {
    let (_remote, a, b) = pair();
    a.write(incoming, "Otter\n");
    git_push(&a);
    b.write(".git/info/exclude", "draft.md\n");
    b.write(obstacle, "Puffin\n");
    stopped(&b).warns(obstacle);
    b.fails("doctor").mentions(obstacle);

    fs::rename(b.path(obstacle), b.home.join("aside")).unwrap();
    b.ok("sync");
    assert_eq!(b.read(incoming), "Otter\n");
    b.ok("doctor");
    b.assert_clean();
}

#[test]
fn an_ignored_file_in_the_way_is_named() {
    assert_in_the_way("ops/draft.md", "ops/draft.md");
}

#[test]
fn an_ignored_file_in_the_way_of_a_folder_is_named() {
    assert_in_the_way("ops/draft.md/inner.txt", "ops/draft.md");
}

#[test]
fn litter_in_a_folder_that_is_in_the_way_is_named() {
    assert_in_the_way("ops/plan", "ops/plan/.DS_Store");
}

#[test]
fn an_identical_file_in_the_way_is_no_obstacle() {
    let (_remote, a, b) = pair();
    a.write("ops/draft.md", "Otter\n");
    git_push(&a);
    b.write(".git/info/exclude", "draft.md\n");
    b.write("ops/draft.md", "Otter\n");
    converge(&[&b, &a]);
}

#[test]
fn an_incoming_change_or_deletion_spares_an_edit_that_is_in_no_commit() {
    let changes: [fn(&World); 2] = [|w| w.append(X, "Otter\n"), |w| w.remove(X)];
    for change in changes {
        for skipped in [false, true] {
            let (remote, a, b) = pair();
            change(&a);
            git_push(&a);
            b.append(X, "Narwhal\n");
            if skipped {
                b.git(&format!("update-index --skip-worktree {X}"));
            } else {
                b.append(X, &fake_token());
            }
            stopped(&b).warns(X);
            b.fails("doctor").mentions(X);
            remote.host.assert_never_committed("Narwhal");
        }
    }
}

#[test]
fn a_tracked_and_ignored_file_that_both_sides_change_does_not_stop_sync() {
    let path = ".obsidian/workspace.json";
    for pattern in [path, ".obsidian/"] {
        let (_remote, a, b) = pair_with(|w| {
            w.append(".gitignore", &format!("{pattern}\n"));
            w.write(path, "Walrus\n");
            w.git(&format!("add -f {path}"));
            w.git_commit();
        });
        a.write(path, "Otter\n");
        git_push(&a);
        b.write(path, "Puffin\n");
        converge(&[&b, &a]);

        let status = a.json("status");
        let [copy] = strings(&status["conflicts"])[..] else {
            panic!("not one conflict: {status}");
        };
        let mut kept = [a.read(path), a.read(copy)];
        kept.sort();
        assert_eq!(kept, ["Otter\n", "Puffin\n"]);
    }
}
