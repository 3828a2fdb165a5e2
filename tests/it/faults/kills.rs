//! `kill -9` at random instants.

use std::fs;
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::trial::{self, Change, Trial};
use super::{after, assert_usable, seeded, setting};
use crate::world::memories::seed;
use crate::world::{Out, World};

/// How many commands the tests below kill. They share `MEMREPO_KILLS` between them.
const COMMANDS: u64 = 8;
const FILES: usize = 40;

struct Killer {
    rng: Rng,
    /// How long the command takes when it is left alone.
    span: Duration,
    sent: u64,
    landed: u64,
}

impl Killer {
    fn timing(w: &World, args: &str) -> Self {
        let start = Instant::now();
        w.ok(args);
        Self {
            span: start.elapsed(),
            rng: seeded(),
            sent: 0,
            landed: 0,
        }
    }

    /// Whether more kills are needed. Only a kill that found the process still running counts.
    fn has_more(&self) -> bool {
        self.landed < setting("MEMREPO_KILLS", 30).div_ceil(COMMANDS)
    }

    /// Kills the command, and runs `next` at once, while any git that it started may live on.
    fn kill(&mut self, w: &World, args: &str, next: impl FnOnce()) -> Out {
        // Each descendant inherits this copy of stdout, so the last `wait` outlasts them all.
        let mut running = after(w, "exec 3>&1", args).spawn();
        let delay = self.span.mul_f64(self.rng.f64() * 1.1);
        thread::sleep(delay);
        running.child.kill().unwrap();
        let has_landed = running.child.wait().unwrap().code().is_none();
        self.sent += 1;
        self.landed += u64::from(has_landed);
        // The span follows the machine's load, and settles where one kill in six is too late.
        self.span = self.span.mul_f64(if has_landed { 1.02 } else { 0.9 });
        next();
        let out = running.wait();
        assert!(matches!(out.code, None | Some(0)), "{out}");
        out
    }

    fn report(&self, args: &str) {
        let Self { landed, sent, .. } = self;
        println!("{args}: {landed} of {sent} kills landed while it was running");
    }
}

fn survives_kills(changes: &[Change]) {
    for change in changes {
        let trial = Trial::new(FILES, |w, slugs| {
            let args = change(w, slugs);
            seed(w, "kept.by-hand", "kind: rule");
            args
        });
        let (w, args) = (&trial.w, trial.args);
        trial.reset();
        let mut killer = Killer::timing(w, args);
        let mut made = 0;
        while killer.has_more() {
            trial.reset();
            let next = killer.rng.choice(["", "list", "commit"]).unwrap();
            let out = killer.kill(w, args, || {
                if !next.is_empty() {
                    w.ok(next);
                }
            });
            if killer.rng.bool() {
                trial.assert_reads_whole(&out);
            }
            made += u64::from(trial.assert_settles(&out) && out.code.is_none());
        }
        killer.report(args);
        println!("{args}: {made} of those came after the commit point");
    }
}

#[test]
fn a_killed_batch_is_whole_or_absent() {
    survives_kills(&[trial::batch, trial::hooked_batch]);
}

#[test]
fn a_killed_domain_move_is_whole_or_absent() {
    survives_kills(&[trial::domain_move]);
}

#[test]
fn a_killed_import_is_whole_or_absent() {
    survives_kills(&[trial::import]);
}

#[test]
fn a_killed_purge_of_stale_notes_is_whole_or_absent() {
    survives_kills(&[trial::purge]);
}

#[test]
fn a_killed_sync_is_whole_or_absent_and_the_next_one_finishes_it() {
    survives_kills(&[trial::fast_forward, trial::merge]);
}

#[test]
fn a_killed_purge_of_loose_files_can_be_put_back() {
    const PURGE: &str = "memory purge --dir loose";
    let w = World::new();
    let mut loose = World::empty();
    loose.store = w.home.join("loose");
    let mut index = String::from("# Index\n");
    for n in 0..FILES {
        loose.write(&format!("t{n}.md"), format!("Fact number {n}\n"));
        index += &format!("- [T{n}](t{n}.md)\n");
    }
    loose.write("MEMORY.md", index);
    w.ok("memory import --dir loose");
    let (files, tree) = (loose.files(), w.git("rev-parse HEAD^{tree}"));

    let mut killer = Killer::timing(&w, PURGE);
    w.ok("memory restore");
    while killer.has_more() {
        let out = killer.kill(&w, PURGE, || ());
        // The restore may fail, since it has nothing to put back if the kill came early.
        let restore = w.cmd("memory restore").run();
        for (name, bytes) in &files {
            let held = fs::read(loose.path(name)).ok();
            assert_eq!(held.as_ref(), Some(bytes), "{name}\n{out}\n{restore}");
        }
        let removed = &w.json(PURGE)["removed"];
        assert_eq!(removed.as_array().unwrap().len(), FILES, "after {out}");
        w.ok("memory restore");
    }
    killer.report(PURGE);
    assert_eq!(w.git("rev-parse HEAD^{tree}"), tree);
    assert_usable(&w);
}
