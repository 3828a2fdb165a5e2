//! File systems that lack something: a flush of folders, locks, modes, hard links, or a rename
//! between the git dir and the work tree.

use std::os::unix::fs::MetadataExt;

use super::*;
use crate::skip::skip;
use crate::world::sorted;

/// A fresh machine on which the file operation `what` fails in every program. `refuse.c` lists the names.
fn refusing(what: &str) -> World {
    let mut w = World::empty();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/refuse.c");
    let compile = w.program("cc", "-shared -fPIC -o refuse.so").arg(source);
    compile.arg("-ldl").ok();
    // The remote stands for another machine.
    w.program("git", "init -q --bare -b main remote.git").ok();
    w.set("LD_PRELOAD", w.home.join("refuse.so"));
    w.set("REFUSE", what);
    w
}

/// Makes every sort of change to a file, in a store that is empty and has `remote.git` beside it.
fn assert_everything_works(w: &World) {
    for text in ["Walrus", "Heron", "Tern"] {
        w.learn("ops", text);
    }
    w.ok("revise ops.walrus --body Dives");
    w.ok("learn --remove ops.heron");
    w.ok("learn --remove ops.tern");
    w.ok("undo");
    w.ok("domain rename ops infra");
    w.ok("sync --remote remote.git");

    let other = World::empty();
    other.cmd("clone").arg(w.home.join("remote.git")).ok();
    other.ok("revise ops.walrus --why Puffin");
    other.ok("sync");
    w.append("infra/ops.walrus.md", "Otter\n");
    w.ok("sync");

    let walrus = w.json("show ops.walrus");
    assert_eq!(walrus["body"], "Dives\nOtter");
    assert_eq!(walrus["why"], "Puffin");
    let notes = sorted(w.slugs("list --kind insight --domain infra"));
    assert_eq!(notes, ["ops.tern", "ops.walrus"]);
    w.ok("doctor");
    assert_usable(w);
}

fn assert_works_without(what: &str) {
    let w = refusing(what);
    w.ok("init").omits("LD_PRELOAD");
    assert_everything_works(&w);
}

#[test]
fn a_store_works_where_folders_cannot_be_flushed() {
    assert_works_without("fsync");
}

#[test]
fn a_store_works_without_file_locks() {
    assert_works_without("flock");
}

#[test]
fn a_store_works_without_modes() {
    assert_works_without("chmod");
}

#[test]
fn a_store_works_without_hard_links() {
    assert_works_without("link");
}

#[test]
fn a_store_works_where_nothing_can_be_renamed_out_of_the_git_dir() {
    assert_works_without("rename");
}

#[test]
fn a_store_works_with_its_git_dir_on_another_volume() {
    let w = World::empty();
    let device = |path: &std::path::Path| path.metadata().unwrap().dev();
    let places = ["/dev/shm", env!("CARGO_TARGET_TMPDIR")].into_iter();
    let mut volumes = places.filter_map(|place| tempfile::tempdir_in(place).ok());
    let Some(volume) = volumes.find(|volume| device(volume.path()) != device(&w.home)) else {
        return skip("there is no second volume");
    };
    let init = w.program("git", "init -q -b main memrepo --separate-git-dir");
    init.arg(volume.path().join("git")).ok();
    w.program("git", "init -q --bare -b main remote.git").ok();
    w.ok("init --adopt");
    assert_everything_works(&w);
}

#[test]
fn parallel_writers_lose_nothing_without_file_locks() {
    let w = refusing("flock");
    w.learn("ops", "Walrus");
    let before = w.commits();
    // Each changes the same file, so a writer that did not wait its turn would drop a mention.
    let mention = |n| w.cmd(&format!("learn --mention ops.walrus --context place{n}"));
    let writers: Vec<_> = (0..8).map(|n| mention(n).spawn()).collect();
    for writer in writers {
        writer.wait().exited(0);
    }
    let text = w.read("ops/ops.walrus.md");
    assert!(
        (0..8).all(|n| text.contains(&format!("place{n}"))),
        "{text}"
    );
    assert_eq!(w.commits(), before + 8);
    assert_usable(&w);
}

#[cfg(debug_assertions)]
#[test]
fn a_killed_writer_does_not_block_the_next_without_file_locks() {
    let w = refusing("flock");
    w.ok("init");
    for step in crate::recovery::STEPS {
        let killed = w.cmd(&format!("learn 'Killed at {step}' --domain ops"));
        let out = killed.env("MEMREPO_FAULT", format!("{step}:crash")).run();
        assert_eq!(out.code, None, "{out}");
        let next = w.cmd(&format!("learn 'Past {step}' --domain ops"));
        next.run_or_give_up().exited(0);
        w.assert_clean();
    }
}
