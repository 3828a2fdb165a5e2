//! A disk that is full or read-only, and an editor that saves at the wrong moment.

use std::fs::{self, File};
use std::io::{self, Read};
use std::thread;
use std::time::Instant;

use super::trial::{self, Change, Trial};
use super::{after, assert_usable, seeded, shell, worked};
use crate::skip::skip;
use crate::world::memories::store;
use crate::world::{BIN, Cmd, World};

const PAGE: u64 = 4096;

/// Whether this process has mounts of its own. If not, runs `test` again in one that has, where
/// the system permits it.
fn has_own_mounts(test: &str) -> bool {
    const INSIDE: &str = "MEMREPO_TEST_OWN_MOUNTS";
    if std::env::var_os(INSIDE).is_some() {
        return true;
    }
    let w = World::empty();
    let probe = w.program("sh", "-c 'unshare -rm mount -t tmpfs tmpfs ~'");
    if probe.run().code == Some(0) {
        let again = w.program("unshare", "-rm").env(INSIDE, "1");
        let again = again.arg(std::env::current_exe().unwrap());
        let again = again.arg("--include-ignored").arg(test);
        again.env("TMPDIR", &w.home).ok().prints("1 passed");
    } else {
        skip("this system permits no mounts");
    }
    false
}

/// Puts the store on a small disk of its own.
fn mount(trial: &Trial) {
    shell(&trial.w, "mount -t tmpfs -o size=4m tmpfs memrepo");
    trial.reset();
}

#[test]
fn a_full_disk_fails_a_write_whole_and_reading_goes_on() {
    const FILLER: &str = ".git/filler";
    if !has_own_mounts("a_full_disk_fails_a_write_whole_and_reading_goes_on") {
        return;
    }
    let mut rng = seeded();
    for change in [trial::batch as Change, trial::domain_move, trial::merge] {
        let trial = Trial::new(4, change);
        let w = &trial.w;
        mount(&trial);
        // Each run gets a little further before the space runs out.
        let mut free = 0;
        loop {
            trial.reset();
            w.ok("list");
            let mut filler = File::create(w.path(FILLER)).unwrap();
            io::copy(&mut io::repeat(0).take(8 << 20), &mut filler).unwrap_err();
            let size = filler.metadata().unwrap().len();
            filler.set_len(size - free * PAGE).unwrap();
            drop(filler);

            eprintln!("{free} pages are free");
            let out = w.cmd(trial.args).run();
            let has_worked = worked(&out);
            trial.assert_reads_whole(&out);
            w.remove(FILLER);
            trial.assert_settles(&out);
            if has_worked {
                assert!(free > 0, "{out}");
                break;
            }
            free += rng.u64(1..8);
        }
    }
}

#[test]
fn a_limit_on_file_size_fails_a_write_whole_and_reading_goes_on() {
    let trial = Trial::new(20, trial::batch);
    let mut outcomes = Vec::new();
    for blocks in [0, 1, 2, 4, 8, 32, 128, 8192] {
        trial.reset();
        trial.w.ok("list");
        // With the signal ignored, a write past the limit fails as it would on a full disk.
        let limit = format!("trap '' XFSZ; ulimit -f {blocks}");
        let out = after(&trial.w, &limit, trial.args).run();
        outcomes.push(worked(&out));
        let read = after(&trial.w, &limit, "list").ok();
        read.prints("kept.acknowledged-earlier");
        trial.assert_reads_whole(&out);
        trial.assert_settles(&out);
    }
    assert!(outcomes.contains(&false) && outcomes.contains(&true));
}

/// Checks a store that `lock` makes read-only, with a stale index and with none.
fn assert_only_reads(trial: &Trial, [lock, unlock]: [&str; 2], cmd: impl Fn(&str) -> Cmd) {
    let w = &trial.w;
    for prepare in ["true", "rm -r memrepo/.git/memrepo"] {
        trial.reset();
        w.write("ops/late.md", "A walrus came late\n");
        shell(w, &format!("{prepare}; {lock}"));
        w.unchanged(|| {
            for args in ["recall walrus", "list", "show ops.late", "export"] {
                cmd(args).ok().prints("ops.late");
            }
            for args in ["status", "log", "orient ops", "context walrus"] {
                cmd(args).ok();
            }
            for args in [trial.args, "commit"] {
                cmd(args).exits(1).warns("memrepo");
            }
            let out = cmd("learn - --domain ops").stdin("Typed at length");
            w.assert_kept(&out.env("TMPDIR", &w.home).exits(1), "Typed at length");
        });
        shell(w, unlock);
        assert_usable(w);
    }
}

#[test]
fn a_store_on_a_read_only_disk_is_read_and_refuses_writes() {
    if has_own_mounts("a_store_on_a_read_only_disk_is_read_and_refuses_writes") {
        let trial = Trial::new(3, trial::batch);
        mount(&trial);
        let switch = [
            "mount --bind memrepo memrepo; mount -o remount,bind,ro memrepo",
            "umount memrepo",
        ];
        assert_only_reads(&trial, switch, |args| trial.w.cmd(args));
    }
}

#[test]
fn a_store_without_write_permission_is_read_and_refuses_writes() {
    let trial = Trial::new(3, trial::batch);
    let w = &trial.w;
    let switch = ["chmod -R a-w memrepo", "chmod -R u+w memrepo"];
    if shell(w, "id -u").stdout.trim() != "0" {
        assert_only_reads(&trial, switch, |args| w.cmd(args));
    } else if w.program("sh", "-c 'unshare -U true'").run().code == Some(0) {
        // In a user namespace, permissions bind root too.
        let bound = |args: &str| w.program("unshare", &format!("-U '{BIN}' {args}"));
        assert_only_reads(&trial, switch, bound);
    } else {
        skip("permissions do not bind root");
    }
}

#[test]
fn a_save_during_a_write_to_the_same_file_is_never_lost() {
    const PATH: &str = "ops/ops.x.md";
    let (w, mut rng) = (store(&[("ops.x", "")]), seeded());
    let start = Instant::now();
    w.ok("revise ops.x --why First");
    let span = start.elapsed();
    for round in 0..40 {
        let (typed, why) = (format!("Typed {round}\n"), format!("Reason{round}."));
        let buffer = w.read(PATH) + &typed;
        let running = w.cmd("revise ops.x --why").arg(&why).spawn();
        thread::sleep(span.mul_f64(rng.f64() * 1.2));
        // Some editors write in place, and others rename a new file over the old.
        if rng.bool() {
            w.write(PATH, buffer);
        } else {
            fs::write(w.home.join("buffer"), buffer).unwrap();
            fs::rename(w.home.join("buffer"), w.path(PATH)).unwrap();
        }
        let out = running.wait();
        assert!(w.read(PATH).contains(&typed), "{typed}is lost to {out}");
        // The editor may overwrite the change, which history then keeps.
        let is_committed = w.git("show HEAD:ops/ops.x.md").contains(&why);
        assert_eq!(worked(&out), is_committed, "{out}");
        w.ok("commit");
        assert!(w.git("show HEAD:ops/ops.x.md").contains(typed.trim_end()));
    }
    assert_usable(&w);
}

#[test]
fn a_file_system_that_may_be_shared_gets_no_write_ahead_log() {
    if !has_own_mounts("a_file_system_that_may_be_shared_gets_no_write_ahead_log") {
        return;
    }
    let w = store(&[("ops.walrus", "")]);
    // The byte at this offset of a SQLite file is 2 with a write-ahead log, and otherwise 1.
    let journal_version =
        |store: &str| fs::read(w.home.join(store).join(".git/memrepo/index.db")).unwrap()[18];
    w.ok("recall walrus");
    // Like a network share, ramfs is not among the file systems that are known to be local.
    shell(
        &w,
        "mkdir share && mount -t ramfs ramfs share && cp -a memrepo/. share",
    );
    w.ok("--store ./share learn Heron --domain ops");
    assert_eq!(w.slugs("--store ./share recall heron"), ["ops.heron"]);
    assert_eq!(["memrepo", "share"].map(journal_version), [2, 1]);
    shell(&w, "umount share");
}
