//! Plain `git pull` and `git push`, and the traps in git's own merging.

use serde_json::json;

use super::*;
use crate::world::{BIN, sorted};

/// Leaves a pushed and a local change to one line, which only our driver merges.
fn diverge(a: &World, b: &World) {
    put(a, "ops.x", LATE, "Otter\n");
    git_push(a);
    put(b, "ops.x", EARLY, "Puffin\n");
    b.git_commit();
}

#[track_caller]
fn assert_driver_merges(a: &World, b: &World) {
    diverge(a, b);
    b.git("pull -q --no-edit");
    assert_eq!(b.git("log -1 --format=%P").split(' ').count(), 2);
    assert_eq!(text(&b.json("show ops.x")["body"]), "Otter");
    assert_holds(b, &["Puffin"]);
    assert_sound(b);
}

/// A clone that a copy of the binary set up, with no memrepo on the PATH.
fn set_up_by_a_copy(remote: &Remote) -> (World, PathBuf) {
    let mut w = remote.git_clone();
    let path = std::env::var_os("PATH").unwrap();
    let folders = std::env::split_paths(&path).filter(|dir| !dir.join("memrepo").exists());
    w.set("PATH", std::env::join_paths(folders).unwrap());
    let copy = w.home.join("it's 100% mine/memrepo");
    fs::create_dir(copy.parent().unwrap()).unwrap();
    w.program("cp", "").arg(BIN).arg(&copy).ok();
    w.program(&copy, "status").ok();
    (w, copy)
}

#[test]
fn pull_and_push_need_no_arguments_and_no_sync() {
    let (remote, a, b) = pair();
    assert_driver_merges(&a, &b);
    b.git("push -q");
    a.git("pull -q");
    assert_eq!(head(&a), remote.tip());
    assert_eq!(a.json("status")["conflicts"], json!(["ops.x"]));
}

#[test]
fn any_command_sets_up_a_clone_that_git_made() {
    let (remote, _a, _b) = pair();
    for command in ["status", "list", "recall walrus", "learn New --domain ops"] {
        let w = remote.git_clone();
        w.ok(command);
        assert!(
            w.git("config merge.memrepo.driver")
                .contains("merge-driver")
        );
        for (key, value) in [
            ("merge.directoryRenames", "false"),
            ("pull.rebase", "false"),
            ("pull.ff", "true"),
        ] {
            assert_eq!(w.git(&format!("config --local {key}")), value, "{command}");
        }
        let attributes = w.read(".git/info/attributes");
        assert!(attributes.contains("* -text merge=memrepo"), "{command}");
        assert!(attributes.contains(".memrepo/reads/* merge=union"));
    }
}

#[test]
fn a_lost_driver_setting_is_restored() {
    let (_remote, a, b) = pair();
    b.git("config --remove-section merge.memrepo");
    b.ok("list");
    assert_driver_merges(&a, &b);
}

#[test]
fn a_pull_merges_whatever_the_global_config_prefers() {
    let (_remote, a, b) = pair();
    b.git("config --global pull.rebase true");
    b.git("config --global pull.ff only");
    assert_driver_merges(&a, &b);
}

#[test]
fn the_driver_runs_without_the_tracked_attributes() {
    let (_remote, a, b) = pair();
    b.remove(".gitattributes");
    assert_driver_merges(&a, &b);
}

#[test]
fn the_driver_is_found_when_it_is_not_on_the_path() {
    let (remote, a, _b) = pair();
    let (b, _copy) = set_up_by_a_copy(&remote);
    assert_driver_merges(&a, &b);
}

#[test]
fn a_missing_driver_leaves_both_sides_so_that_commit_all_drops_neither() {
    let (remote, a, _b) = pair();
    let (b, copy) = set_up_by_a_copy(&remote);
    fs::remove_file(copy).unwrap();
    diverge(&a, &b);
    assert!(!git_pull(&b));
    assert_holds(&b, &["<<<<<<<", "Otter", "Puffin"]);

    b.git("commit -qam 'Merge without looking'");
    b.git("push -q");
    converge(&[&a, &b]);
    assert_holds(&a, &["Otter", "Puffin"]);
    assert_eq!(sorted(a.slugs("list")), ["ops.x", "ops.y"]);
}

#[test]
fn sync_recomputes_a_merge_that_a_failed_driver_left_with_only_our_side() {
    let (_remote, a, b) = pair();
    diverge(&a, &b);
    b.git_cmd("-c merge.memrepo.driver=false pull -q").exits(1);
    assert!(!b.read(X).contains("Otter"));
    converge(&[&b, &a]);
    assert_holds(&a, &["Otter", "Puffin"]);
}

#[test]
fn sync_finishes_a_pull_made_before_the_driver_was_set_up() {
    let (remote, a, _b) = pair();
    let b = remote.git_clone();
    diverge(&a, &b);
    b.git_cmd("pull -q --no-rebase").exits(1);
    converge(&[&b, &a]);
    assert_eq!(text(&a.json("show ops.x")["body"]), "Otter");
    assert_holds(&a, &["Puffin"]);
}

#[test]
fn line_ends_travel_unchanged_whatever_git_is_told() {
    let (remote, a, _b) = pair();
    let files = [
        ("ops/dos.md", "One\r\nTwo\r\n"),
        ("ops/unix.md", "One\nTwo\n"),
    ];
    a.append(".gitattributes", "* text=auto eol=lf\n");
    files.iter().for_each(|(path, text)| a.write(path, text));
    git_push(&a);

    let b = World::empty();
    b.program("git", "config --global core.autocrlf true").ok();
    b.cmd("clone").arg(&remote.host.store).ok();
    converge(&[&a, &b]);
    for (path, text) in files {
        assert_eq!(b.read(path), text);
    }
}

#[test]
fn one_key_added_at_two_places_does_not_become_a_duplicate() {
    let fields = "title: T\nwhy: W\nrecall: R\ntarget: G\n";
    let m = merge(
        |w| put(w, "ops.x", fields, "Walrus\n"),
        |w| replace(w, X, "title:", "status: otter\ntitle:"),
        |w| replace(w, X, "target: G\n", "target: G\nstatus: puffin\n"),
    );
    assert!(m.pulled);
    assert_eq!(m.w.read(X).matches("\nstatus:").count(), 1);
    assert_holds(&m.w, &["otter", "puffin"]);
}

#[test]
fn a_move_that_git_does_not_see_as_a_rename_is_matched_by_slug() {
    // Git compares chunks of 64 bytes, and a longer first word shifts them all.
    let line =
        "the nightly export runs after the backup has finished and the replica has caught up";
    let m = merge(
        |w| put(w, "ops.x", "", &format!("Today {line}\n")),
        |w| {
            replace(w, X, "Today", "Tonight");
            w.rename(X, "web/ops.x.md");
        },
        |w| replace(w, X, "kind: insight\n", "kind: insight\nwhy: Otter\n"),
    );
    assert!(!m.pulled, "git saw the rename, so this tests nothing");
    assert_eq!(m.w.slugs("list"), ["ops.x"]);
    let expected = note("ops.x", "why: Otter\n", &format!("Tonight {line}\n"));
    assert_eq!(m.w.read("web/ops.x.md"), expected);
}

#[test]
fn two_notes_that_git_takes_for_a_rename_stay_two() {
    let fields = "tags: [deploy, backup]\ncreated: 2026-01-01T00:00:00Z\nstatus: accepted\n";
    let m = merge(
        |w| put(w, "ops.x", fields, "Walrus\n"),
        |w| {
            w.remove(X);
            put(w, "ops.y", fields, "Heron\n");
        },
        |w| replace(w, X, "backup", "backup, otter"),
    );
    assert!(!m.pulled, "the driver merged two different memories");
    assert_eq!(m.w.read(Y), note("ops.y", fields, "Heron\n"));
    assert!(m.w.read(X).contains("otter"));
}

#[test]
fn a_new_memory_does_not_follow_the_move_of_its_neighbours() {
    let m = merge(
        x_and_y,
        |w| w.rename("ops", "platform"),
        |w| put(w, "ops.z", "", "Otter\n"),
    );
    assert!(m.pulled);
    assert_eq!(m.w.json("show ops.z")["domain"], "ops");
    assert_eq!(m.w.json("show ops.x")["domain"], "platform");
}

/// Runs a pull that stops at a deletion against an edit, which no merge driver can settle. The edit is the
/// second of three local commits.
fn stop(pull: &str) -> (Remote, World, World, String) {
    let (remote, a, b) = pair();
    a.remove(X);
    a.append(Y, "Gannet\n");
    git_push(&a);
    b.learn("web", "Before");
    b.append(X, "Otter\n");
    b.learn("web", "After");
    let tip = head(&b);
    b.git_cmd(pull).exits(1);
    (remote, a, b, tip)
}

#[test]
fn sync_finishes_a_stopped_merge_or_rebase_as_a_merge() {
    for pull in ["pull", "pull --rebase"] {
        let (remote, a, b, ours) = stop(pull);
        let theirs = remote.tip();
        b.refused("learn Blocked --domain ops").mentions("sync");
        converge(&[&b, &a]);
        assert_holds(&a, &["Gannet", "Before", "Otter", "After"]);
        for parent in [ours, theirs] {
            a.git(&format!("merge-base --is-ancestor {parent} HEAD"));
        }
        b.learn("ops", "Unblocked");
    }
}

#[test]
fn hand_edits_made_since_a_pull_stopped_are_kept() {
    for pull in ["pull", "pull --rebase"] {
        let (_remote, a, b, _) = stop(pull);
        b.append(X, "Tern\n");
        b.append(Y, "Skua\n");
        b.write("ops/new.md", "Puffin\n");
        converge(&[&b, &a]);
        assert_holds(&a, &["Otter", "Tern", "Gannet", "Skua", "Puffin", "After"]);
        assert_eq!(a.read(Y).matches("Gannet").count(), 1, "{pull}");
    }
}

#[test]
fn a_fast_forward_repairs_what_git_let_through_the_same_way_on_every_clone() {
    let torn = |one, other| format!("<<<<<<< HEAD\n{one}\n=======\n{other}\n>>>>>>> theirs\n");
    let (remote, a, b) = pair();
    let mut c = remote.machine();
    c.set("MEMREPO_NOW", crate::world::LATER);
    a.write("web/copy.md", note("ops.x", "", "Otter\n"));
    a.write("web/twin.md", a.read(Y));
    put(
        &a,
        "ops.keys",
        "why: Puffin\ntitle: T\nwhy: Gannet\n",
        "Keys\n",
    );
    put(&a, "ops.body", "", &torn("Tern", "Skua"));
    put(
        &a,
        "ops.front",
        &torn("why: Petrel", "why: Fulmar"),
        "Front\n",
    );
    git_push(&a);

    let damaged = remote.tip();
    b.ok("sync");
    assert_eq!(remote.tip(), head(&b), "the repair is pushed");
    // Hide the first repair, so that the second clone has to make its own.
    remote.host.git(&format!("update-ref HEAD {damaged}"));
    c.ok("sync");
    assert_eq!(texts(&b), texts(&c));

    b.ok("sync --restore-remote");
    converge(&[&a, &b, &c]);
    assert_eq!(
        a.slugs("list").len(),
        6,
        "the twin is folded, the copy is not"
    );
    assert_holds(&a, &["Walrus", "Otter", "Heron", "Puffin", "Gannet"]);
    assert_holds(&a, &["Tern", "Skua", "Petrel", "Fulmar"]);
}
