//! Kills, full disks, crowds, limits and mangled input. The default sizes suit CI, and these
//! variables change them: `MEMREPO_KILLS`, `MEMREPO_CROWD_SECONDS`, `MEMREPO_FUZZ_ROUNDS` and
//! `MEMREPO_FAULT_SEED`.

mod crowd;
mod disk;
mod file_systems;
mod fuzz;
mod kills;
mod limits;
// Fault injection is compiled into debug builds only.
#[cfg(debug_assertions)]
mod steps;
mod trial;
mod watching;

use fastrand::Rng;

use crate::world::{BIN, Cmd, Out, World, setting};

fn seeded() -> Rng {
    let seed = setting("MEMREPO_FAULT_SEED", 1);
    eprintln!("MEMREPO_FAULT_SEED={seed}");
    Rng::with_seed(seed)
}

/// Runs shell code in the home folder.
#[track_caller]
fn shell(w: &World, code: &str) -> Out {
    w.program("sh", "-ec").arg(code).ok()
}

/// `memrepo`, in a process that the shell code `prelude` has prepared.
fn after(w: &World, prelude: &str, args: &str) -> Cmd {
    let code = format!("{prelude}\nexec \"$0\" {args} \"$@\"");
    w.program("sh", "-ec").arg(code).arg(BIN)
}

/// Checks that a command either worked or said why not. Returns whether it worked.
#[track_caller]
fn worked(out: &Out) -> bool {
    out.omits("panicked");
    let explained = matches!(out.code, Some(1 | 2)) && !out.stderr.is_empty();
    assert!(out.code == Some(0) || explained, "{out}");
    !explained
}

/// Gives the store a remote, `remote.git`, and returns another machine that has cloned it.
fn second_machine(w: &World) -> World {
    w.program("git", "init -q --bare -b main remote.git").ok();
    w.ok("sync --remote remote.git");
    let other = World::empty();
    other.cmd("clone").arg(w.home.join("remote.git")).ok();
    other
}

/// Checks that a write works unaided, and leaves a sound repository.
#[track_caller]
fn assert_usable(w: &World) {
    w.learn("next", "Life goes on");
    w.assert_clean();
    w.git("fsck --strict");
}
