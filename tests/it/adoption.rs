//! When a repository counts as the user's store, and when a copy counts as another clone.

use std::path::Path;

use crate::world::{LATER, World};

/// A machine that has a store of its own and a plain clone of someone else's. The file helpers act on the
/// clone.
fn with_a_strangers_clone() -> World {
    let (stranger, mut w) = (World::new(), World::new());
    stranger.learn("ops", "Narwhal");
    w.learn("ops", "Walrus");
    w.store = w.home.join("theirs");
    let clone = w.program("git", "clone -q").arg(&stranger.store);
    clone.arg(&w.store).ok();
    w
}

#[track_caller]
fn listed_from(w: &World, folder: &Path) -> Vec<String> {
    crate::world::column(&w.cmd("list").cwd(folder).json(), "slug")
}

#[test]
fn a_command_inside_a_strangers_clone_uses_the_default_store() {
    let w = with_a_strangers_clone();
    w.append("ops/ops.narwhal.md", "Edited by hand\n");
    let set_up = || (w.read(".git/config"), w.read(".git/HEAD"));
    let before = set_up();
    for args in ["list", "status", "learn Otter --domain ops", "commit"] {
        let out = w.unchanged(|| w.cmd(args).cwd(w.path("ops")).ok());
        out.warns("memrepo init --adopt").omits("narwhal");
    }
    assert_eq!(set_up(), before);
    assert!(!w.path(".git/memrepo").exists());
    assert!(w.home.join("memrepo/ops/ops.otter.md").exists());
}

#[test]
fn a_clone_that_memrepo_was_pointed_at_is_found_from_inside() {
    let ways: [fn(&World); 3] = [
        |w| drop(w.ok("list --store theirs")),
        |w| drop(w.cmd("list").env("MEMREPO_DIR", &w.store).ok()),
        |w| drop(w.ok("init --adopt theirs")),
    ];
    for point in ways {
        let w = with_a_strangers_clone();
        point(&w);
        assert_eq!(listed_from(&w, &w.path("ops")), ["ops.narwhal"]);
        w.cmd("list").cwd(&w.store).ok().omits("--adopt");
    }

    let w = with_a_strangers_clone();
    w.ok("clone theirs mine");
    assert_eq!(listed_from(&w, &w.home.join("mine")), ["ops.narwhal"]);
}

#[test]
fn init_adopt_with_no_folder_takes_the_clone_that_it_is_run_in() {
    let w = with_a_strangers_clone();
    let advice = w.cmd("list").cwd(&w.store).ok().stderr;
    let command = advice.split("`memrepo ").nth(1).expect(&advice);
    let args = command.split('`').next().unwrap();
    w.cmd(args).cwd(&w.store).ok();
    assert_eq!(listed_from(&w, &w.store), ["ops.narwhal"]);
}

/// Writes to the store in `folder`, and returns the clone id that the commit carries.
fn id_of(w: &World, folder: &str, text: &str) -> String {
    w.ok(&format!("learn {text} --domain ops --store {folder}"));
    let format = "%(trailers:key=Memrepo-Clone,valueonly)";
    let log = w.program("git", &format!("-C {folder} log -1 --format={format}"));
    let id = log.ok().stdout.trim().to_owned();
    assert_ne!(id, "");
    id
}

#[test]
fn a_copied_store_gets_a_clone_id_of_its_own() {
    for flag in ["-r", "-a"] {
        let w = World::new();
        let original = id_of(&w, "memrepo", "Walrus");
        w.program("cp", &format!("{flag} memrepo copy")).ok();
        let copy = id_of(&w, "copy", "Otter");
        assert_ne!(copy, original, "cp {flag}");
        assert_eq!(id_of(&w, "copy", "Puffin"), copy);
        assert_eq!(id_of(&w, "memrepo", "Heron"), original);
    }
}

#[test]
fn a_moved_store_keeps_its_clone_id() {
    let w = World::new();
    let original = id_of(&w, "memrepo", "Walrus");
    w.program("mv", "memrepo moved").ok();
    assert_eq!(id_of(&w, "moved", "Otter"), original);
}

#[test]
fn a_store_that_the_last_release_used_works_with_no_new_step() {
    let w = with_a_strangers_clone();
    let id = id_of(&w, "theirs", "Otter");
    // The last release recorded the clone's id, but nothing about where the store was.
    let _ = std::fs::remove_file(w.path(".git/memrepo/clone-id-fingerprint"));
    w.cmd("undo").cwd(w.path("ops")).ok().omits("--adopt");
    assert_eq!(listed_from(&w, &w.store), ["ops.narwhal"]);
    assert_eq!(id_of(&w, "theirs", "Heron"), id);
}

/// Checks that `undo` takes back this store's change, made at the time `now`, and not one merged in from a
/// copy of the store.
fn assert_undo_takes_back_mine(now: &str) {
    let w = World::new();
    w.learn("ops", "Walrus");
    w.program("git", "init -q --bare -b main remote.git").ok();
    w.ok("sync --remote remote.git");
    w.program("cp", "-r memrepo copy").ok();
    w.cmd("learn Mine --domain ops")
        .env("MEMREPO_NOW", now)
        .ok();
    let theirs = w.cmd("learn Theirs --domain ops --store copy");
    theirs.env("MEMREPO_NOW", LATER).ok();
    w.ok("sync --store copy");
    w.ok("sync");
    w.ok("undo");
    assert_eq!(w.slugs("list"), ["ops.theirs", "ops.walrus"]);
}

#[test]
fn undo_never_takes_back_what_a_copy_of_the_store_did() {
    assert_undo_takes_back_mine("2026-03-13T00:00:00Z");
}

#[test]
fn undo_after_a_merge_takes_the_last_change_whatever_the_clock_said() {
    // The clock is set back. Two changes within one second could be confused too, but only if their ids
    // happen to sort that way.
    assert_undo_takes_back_mine("2026-03-12T16:44:59Z");
}
