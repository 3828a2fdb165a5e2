//! The index is disposable and always fresh, and reading needs no lock or write access.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use crate::world::World;

const INDEX: &str = ".git/memrepo/index.db";

fn indexed_store() -> World {
    let w = World::new();
    w.learn("ops", "Walrus");
    w.learn("ops", "Heron");
    w.ok("index");
    w
}

/// Replaces the index, and drops SQLite's side files so that they cannot undo the damage.
fn replace_index(w: &World, bytes: &[u8]) {
    w.write(INDEX, bytes);
    for suffix in ["-wal", "-shm"] {
        fs::remove_file(w.path(&format!("{INDEX}{suffix}"))).ok();
    }
}

#[test]
fn a_missing_index_is_rebuilt() {
    let w = indexed_store();
    let before = w.json("list");
    w.remove(INDEX);
    assert_eq!(w.json("list"), before);
    assert!(w.path(INDEX).exists());
    fs::remove_dir_all(w.path(".git/memrepo")).unwrap();
    assert_eq!(w.slugs("recall walrus"), ["ops.walrus"]);
}

#[test]
fn a_corrupt_index_is_rebuilt_by_readers_and_writers() {
    let w = indexed_store();
    let good = w.bytes(INDEX);
    // With its first page whole, the file opens and fails only in a later query.
    let mut bad_pages = good.clone();
    bad_pages[4096..].fill(0xA5);
    let damaged = [
        &b"not a database"[..],
        &[],
        &good[..good.len() / 2],
        &bad_pages,
    ];
    for (n, bytes) in damaged.into_iter().enumerate() {
        replace_index(&w, bytes);
        assert_eq!(w.slugs("recall walrus"), ["ops.walrus"], "damage {n}");
        assert_ne!(w.bytes(INDEX), bytes, "damage {n}");
        replace_index(&w, bytes);
        w.learn("ops", &format!("Note {n}"));
        assert_eq!(w.slugs("list").len(), 3 + n);
    }
}

#[test]
fn an_index_of_another_version_is_rebuilt() {
    const USER_VERSION: std::ops::Range<usize> = 60..64;
    let w = indexed_store();
    let mut other = w.bytes(INDEX);
    other[USER_VERSION].copy_from_slice(&9999u32.to_be_bytes());
    replace_index(&w, &other);
    assert_eq!(w.slugs("recall walrus"), ["ops.walrus"]);
    assert_ne!(w.bytes(INDEX)[USER_VERSION], other[USER_VERSION]);
}

#[test]
fn a_rebuild_gives_the_same_answers_as_many_refreshes() {
    let w = indexed_store();
    w.ok("learn --update ops.heron --text 'Heron meets [[ops.walrus]]'");
    w.learn("ops", "Short-lived [[ops.walrus]]");
    w.git("reset -q --hard HEAD~");
    w.rename("ops", "sea");
    w.learn("land", "Old");
    w.ok("forget land.old");
    w.write("land/kept.md", "Kept");
    w.ok("list");
    w.write("land/kept.md", "---\nkind: decision\n---\nKept");
    let answers = || {
        (
            w.json("domain list"),
            w.json("status"),
            w.json("show ops.walrus"),
            w.slugs("recall walrus"),
            w.json("list"),
        )
    };
    let before = answers();
    w.unchanged(|| w.json("index --rebuild"));
    assert_eq!(answers(), before);
}

#[test]
fn old_and_restored_modification_times_hide_nothing() {
    let w = indexed_store();
    for word in ["narwhal", "dolphin"] {
        w.write("ops/old.md", word);
        let file = File::options()
            .write(true)
            .open(w.path("ops/old.md"))
            .unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000))
            .unwrap();
        assert_eq!(w.slugs(&format!("recall {word}")), ["ops.old"]);
        w.ok("commit");
        assert_eq!(w.git("show HEAD:ops/old.md"), word);
    }
    assert!(w.slugs("recall narwhal").is_empty());
}

/// Counts read calls rather than time. Linux adds a finished child's count to its parent's.
#[test]
#[cfg(target_os = "linux")]
fn one_edit_in_a_large_store_does_not_reread_the_rest() {
    const FILES: usize = 2000;
    if fs::read("/proc/self/io").is_err() {
        return crate::skip::skip("this kernel does not count reads");
    }
    let w = World::new();
    for n in 0..FILES {
        w.write(
            &format!("d{}/n{n}.md", n % 10),
            format!("Note {n}, after [[d0.n0]]\n"),
        );
    }
    w.git_commit();
    w.ok("index");

    // Files as new as the last scan are rightly read again, so let them age.
    let mut reads = 0;
    for round in 0..20 {
        w.append("d1/n1.md", &format!("walrus{round} [[d2.n2]]\n"));
        let script = format!("memrepo recall walrus{round} && grep syscr /proc/$$/io");
        let out = w.program("sh", "-c").arg(script).ok();
        let count = out.prints("d1.n1").stdout.split_whitespace().next_back();
        reads = count.unwrap().parse().unwrap();
        if reads < FILES / 2 {
            return;
        }
        std::thread::sleep(Duration::from_millis(250));
    }
    panic!("{reads} read calls after one edit among {FILES} files");
}

#[test]
fn a_reader_does_not_wait_for_the_lock_but_a_writer_does() {
    let w = indexed_store();
    w.write("ops/x.md", "Narwhal\n");
    let lock = File::create(w.path(".git/memrepo/lock")).unwrap();
    lock.lock().unwrap();
    let before = w.commits();
    let mut writer = w.cmd("learn Queued --domain ops").spawn();

    assert_eq!(w.slugs("recall narwhal"), ["ops.x"]);
    assert_eq!(w.json("status")["memories"], 3);
    // If the readers had waited for the lock to time out, the earlier writer would have given up by now.
    assert!(writer.child.try_wait().unwrap().is_none());
    assert_eq!(w.commits(), before);

    lock.unlock().unwrap();
    writer.wait().exited(0);
    w.assert_clean();
}

#[test]
fn a_reader_never_sees_half_a_batch() {
    let w = World::new();
    for n in 0..6 {
        let args = format!("learn 'Note {n}' --domain ops --project P{n} --entity E{n}");
        let mut writer = w.cmd(&args).spawn();
        while writer.child.try_wait().unwrap().is_none() {
            let seen = w.slugs("list");
            assert_eq!(seen.len() % 3, 0, "{seen:?}");
        }
        writer.wait().exited(0);
    }
    assert_eq!(w.slugs("list").len(), 18);
}

#[test]
#[cfg(unix)]
fn a_read_only_store_is_read_with_a_stale_index_or_none() {
    use std::os::unix::{fs::MetadataExt, process::CommandExt};

    use crate::world::BIN;

    const NOBODY: u32 = 65534;
    for keep_index in [true, false] {
        let w = indexed_store();
        w.write("ops/x.md", "---\nkind: insight\n---\nNarwhal\n");
        if !keep_index {
            fs::remove_dir_all(w.path(".git/memrepo")).unwrap();
        }
        // Root ignores permissions, and another user may not reach the build folder.
        let root = w.home.metadata().unwrap().uid() == 0;
        let mut binary = BIN.into();
        if root {
            binary = w.home.join("binary");
            w.program("cp", "").arg(BIN).arg(&binary).ok();
            w.program("chown", &format!("-R {NOBODY}:{NOBODY} .")).ok();
        }
        let run = |args| {
            let mut cmd = w.program(&binary, args);
            if root {
                cmd.raw.uid(NOBODY).gid(NOBODY);
            }
            cmd.run()
        };

        w.program("chmod", "-R a-w memrepo").ok();
        let [recall, status, write] = [
            "recall narwhal --json",
            "status --json",
            "learn Next --domain ops",
        ]
        .map(run);
        // Write access comes back before any assertion, so that the scratch folder can always be removed.
        w.program("chmod", "-R u+w memrepo").ok();
        assert_eq!(
            crate::world::column(&recall.exited(0).json(), "slug"),
            ["ops.x"]
        );
        assert_eq!(status.exited(0).json()["memories"], 3);
        write.exited(1);
    }
}

#[test]
fn a_filter_of_very_many_tags_is_answered_without_a_rebuild() {
    let w = indexed_store();
    w.ok("learn Otter --domain ops --tags t1099");
    w.ok("learn Puffin --domain ops --tags other");
    w.ok("index");
    let run = |sql| rusqlite::Connection::open(w.path(INDEX))?.execute_batch(sql);
    run("CREATE TABLE witness (x)").unwrap();

    let tags: Vec<_> = (0..1100).map(|n| format!("t{n}")).collect();
    let listed = w.slugs(&format!("list --tag {}", tags.join(",")));
    assert_eq!(listed, ["ops.otter"]);
    run("DROP TABLE witness").expect("the index was rebuilt");
}
