//! A forced crash and a forced failure at each step, for the writes that `recovery` leaves out.

use std::fs;

use super::trial::{self, Change, Trial};
use super::{after, shell, worked};
use crate::agents::wait_for;
use crate::recovery::STEPS;
use crate::world::{Out, World};

fn stop(trial: &Trial, step: &str, how: &str) -> Out {
    let fault = format!("{step}:{how}");
    // Shown only if the test fails.
    eprintln!("{fault}");
    trial.w.cmd(trial.args).env("MEMREPO_FAULT", fault).run()
}

fn git_locks(w: &World) -> Vec<String> {
    let found = shell(w, "cd memrepo; find .git -name '*.lock'").stdout;
    found.lines().map(String::from).collect()
}

fn survives(change: Change, steps: &[&str]) {
    let trial = Trial::new(3, change);
    for (n, step) in steps.iter().enumerate() {
        let is_committed = step.starts_with("after");
        trial.reset();
        let out = stop(&trial, step, "crash");
        assert_eq!(out.code, None, "{out}");
        // Recovery must work whether a reader or a writer comes first.
        if n % 2 == 0 {
            trial.assert_reads_whole(&out);
        }
        assert_eq!(trial.assert_settles(&out), is_committed);

        trial.reset();
        let files = trial.w.files();
        let out = stop(&trial, step, "fail");
        assert_eq!(worked(&out), is_committed, "{out}");
        assert!(is_committed || trial.w.files() == files, "{out}");
        assert_eq!(git_locks(&trial.w), [""; 0]);
        assert_eq!(trial.assert_settles(&out), is_committed);
    }
}

#[test]
fn a_batch_survives_each_step() {
    survives(trial::batch, &STEPS);
}

#[test]
fn a_commit_through_the_systems_git_survives_each_step() {
    // The first step is skipped, since git writes the objects itself when there is a hook.
    survives(trial::hooked_batch, &STEPS[1..]);
}

#[test]
fn a_domain_move_survives_each_step() {
    survives(trial::domain_move, &STEPS);
}

#[test]
fn an_import_survives_each_step() {
    survives(trial::import, &STEPS);
}

#[test]
fn an_undo_survives_each_step() {
    survives(trial::undo, &STEPS);
}

#[test]
fn a_fast_forward_survives_each_step() {
    survives(trial::fast_forward, &STEPS);
}

#[test]
fn a_merge_survives_each_step() {
    survives(trial::merge, &STEPS);
}

#[test]
fn the_git_locks_of_a_crashed_write_are_cleared_by_a_reader_or_a_writer() {
    let trial = Trial::new(3, trial::batch);
    for next in ["list", "learn Next --domain ops"] {
        trial.reset();
        stop(&trial, "before-ref", "crash");
        assert_eq!(git_locks(&trial.w).len(), 3);
        trial.w.ok(next);
        assert_eq!(git_locks(&trial.w), [""; 0]);
        trial.w.git("commit -q --allow-empty -m 'Git works again'");
    }
}

#[test]
fn a_lock_that_someone_took_in_place_of_ours_is_named_and_left_alone() {
    const LOCK: &str = ".git/index.lock";
    let trial = Trial::new(3, trial::batch);
    let w = &trial.w;
    for step in ["before-ref", "after-ref"] {
        trial.reset();
        let out = stop(&trial, step, "crash");
        // The user clears our lock by hand, and another git starts.
        let _ = fs::remove_file(w.path(LOCK));
        w.write(LOCK, "");

        w.fails("learn Next --domain ops").warns(LOCK);
        assert_eq!(git_locks(w), [LOCK]);
        w.remove(LOCK);
        trial.assert_settles(&out);
    }
}

#[test]
fn a_lock_on_the_tracking_branch_is_named_and_left_alone() {
    const LOCK: &str = ".git/refs/remotes/origin/main.lock";
    let trial = Trial::new(3, trial::fast_forward);
    trial.reset();
    trial.w.write(LOCK, "");
    let out = trial.w.fails("sync");
    out.warns(LOCK);
    trial.w.remove(LOCK);
    trial.assert_settles(&out);
}

#[test]
fn a_git_commit_that_outlives_its_killed_writer_does_no_harm() {
    let trial = Trial::new(3, trial::hooked_batch);
    let w = &trial.w;
    trial.reset();
    // This stands for a slow hook, or for a prompt for a signing key's passphrase.
    let slow = "rm \"$0\"; touch ~/.waiting; sleep 1";
    w.script("memrepo/.git/hooks/pre-commit", slow);
    let mut running = after(w, "exec 3>&1", trial.args).spawn();
    wait_for("the hook", || w.home.join(".waiting").exists());
    running.child.kill().unwrap();
    running.child.wait().unwrap();
    w.ok("list");
    // This waits for git too, which holds a copy of stdout.
    let out = running.wait();

    trial.assert_reads_whole(&out);
    w.assert_clean();
    assert!(trial.assert_settles(&out));
}
