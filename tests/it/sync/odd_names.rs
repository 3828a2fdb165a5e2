//! Names that are not UTF-8, or are too long for this file system.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde_json::json;

use super::*;

const LATIN: [&[u8]; 3] = [b"ops/caf\xe9.md", b"ops/caf\xe8.txt", b"d\xe9j\xe0/vu.md"];

fn raw(w: &World, name: &[u8]) -> PathBuf {
    w.store.join(OsStr::from_bytes(name))
}

fn push_latin_names(w: &World) {
    for name in LATIN {
        fs::create_dir_all(raw(w, name).parent().unwrap()).unwrap();
        fs::write(raw(w, name), name.escape_ascii().to_string()).unwrap();
    }
    git_push(w);
}

#[track_caller]
fn assert_has_latin_names(w: &World) {
    for name in LATIN {
        let expected = name.escape_ascii().to_string();
        assert_eq!(fs::read_to_string(raw(w, name)).ok(), Some(expected));
    }
    w.assert_clean();
}

#[test]
fn names_that_are_not_utf8_arrive_by_fast_forward_and_by_clone() {
    let (remote, a, b) = pair();
    push_latin_names(&a);
    b.ok("sync");
    assert_has_latin_names(&b);
    assert_has_latin_names(&remote.machine());
}

#[test]
fn names_that_are_not_utf8_survive_a_merge_and_an_undo() {
    let (_remote, a, b) = pair();
    push_latin_names(&a);
    b.learn("ops", "Otter");
    b.ok("sync");
    assert_has_latin_names(&b);
    b.ok("undo");
    b.ok("sync");
    a.ok("sync");
    assert_eq!(head(&a), head(&b));
    assert_has_latin_names(&a);
    assert_has_latin_names(&b);
}

#[test]
fn undoing_a_deletion_brings_back_names_that_are_not_utf8() {
    let (_remote, a, _b) = pair();
    push_latin_names(&a);
    for name in LATIN {
        fs::remove_file(raw(&a, name)).unwrap();
    }
    a.git_commit();
    a.ok(&format!("undo {}", head(&a)));
    assert_has_latin_names(&a);
}

/// A path whose name has 273 bytes, too many for Linux. It is legal on macOS and Windows, which count
/// characters.
fn long_name() -> String {
    format!("ops/{}.md", "語".repeat(90))
}

fn blob(w: &World, text: &str) -> String {
    let out = w.git_cmd("hash-object -w --stdin").stdin(text).ok();
    out.stdout.trim().to_owned()
}

fn push_long_name(w: &World) {
    let entry = format!("100644,{},{}", blob(w, "Narwhal\n"), long_name());
    w.git(&format!("update-index --add --cacheinfo {entry}"));
    w.git("commit -q -m 'Add a long name'");
    w.git("push -q");
}

#[track_caller]
fn assert_carries_long_name(w: &World) {
    assert_eq!(w.git(&format!("show HEAD:{}", long_name())), "Narwhal");
    w.assert_clean();
}

#[test]
fn a_name_that_is_too_long_is_reported_and_stays_in_every_commit() {
    for diverged in [false, true] {
        let (remote, a, b) = pair();
        push_long_name(&a);
        if diverged {
            b.learn("ops", "Otter");
        }
        let out = b.ok("sync");
        out.mentions(&long_name()).mentions("cannot be made");
        assert_carries_long_name(&b);
        b.fails("doctor").mentions(&long_name());

        b.append(X, "Puffin\n");
        b.learn("ops", "Gannet");
        b.ok("sync");
        assert_carries_long_name(&b);
        assert!(remote.holds("Narwhal") && remote.holds("Gannet"));
    }
}

#[test]
fn a_remote_with_a_name_that_is_too_long_can_be_cloned() {
    let (remote, a, _b) = pair();
    push_long_name(&a);
    let w = remote.machine();
    w.learn("ops", "Otter");
    assert_holds(&w, &["Walrus"]);
    assert_carries_long_name(&w);
}

#[test]
fn a_name_that_is_too_long_can_leave_again() {
    let (_remote, a, b) = pair();
    push_long_name(&a);
    b.ok("sync");
    a.git(&format!("update-index --force-remove {}", long_name()));
    a.git("commit -q -m 'Remove the long name'");
    a.git("push -q");
    converge(&[&b, &a]);
    b.ok("doctor");
}

#[test]
fn a_conflict_copy_of_a_long_name_is_cut_to_fit_and_still_resolves() {
    let path = format!("ops/{}.txt", "語".repeat(83));
    let (_remote, a, b) = pair_with(|w| w.write(&path, "Walrus\n"));
    a.write(&path, "Otter\n");
    b.write(&path, "Puffin\n");
    converge(&[&a, &b]);
    assert_holds(&b, &["Otter", "Puffin"]);

    let status = b.json("status");
    let [copy] = strings(&status["conflicts"])[..] else {
        panic!("not one conflict: {status}");
    };
    let other = b.read(copy);
    b.cmd("resolve --keep other").arg(copy).ok();
    assert_eq!(b.read(&path), other);
    assert_eq!(b.json("status")["conflicts"], json!([]));
    b.assert_clean();
}

#[test]
fn a_move_onto_a_long_name_that_is_taken_is_cut_to_fit() {
    let name = format!("{}.md", "語".repeat(84));
    for args in [
        "domain merge ops web",
        "revise ops.x --domain web --reason Moved",
    ] {
        let w = World::new();
        w.write(&format!("ops/{name}"), note("ops.x", "", "Otter\n"));
        w.write(&format!("web/{name}"), note("web.y", "", "Puffin\n"));
        w.git_commit();
        w.ok(args);
        assert_eq!(w.json("show ops.x")["domain"], "web");
        assert_holds(&w, &["Otter", "Puffin"]);
        assert_sound(&w);
    }
}

#[test]
fn a_journal_that_names_an_impossible_file_is_rolled_back() {
    for first in ["list", "learn Puffin --domain ops"] {
        let w = World::new();
        w.learn("ops", "Walrus");
        // The journal's first step has been made, and the file of the second still waits in its slot.
        w.write("ops/placed.md", "Otter\n");
        w.write(".git/memrepo/slots/1", "Narwhal\n");
        let steps = json!([
            {"path": "ops/placed.md", "before": null, "after": blob(&w, "Otter\n")},
            {"path": long_name(), "before": null, "after": blob(&w, "Narwhal\n")},
        ]);
        let journal = json!({"parent": head(&w), "steps": steps});
        w.write(".git/memrepo/journal", journal.to_string());

        w.ok(first);
        assert!(!w.path(".git/memrepo/journal").exists(), "{first}");
        assert!(!w.path("ops/placed.md").exists(), "{first}");
        w.learn("ops", "Heron");
        assert_sound(&w);
    }
}
