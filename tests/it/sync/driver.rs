//! `merge-driver`, called as git calls it.

use super::*;

/// Runs the driver outside any store. Returns its exit code and what it left in `%A`.
fn drive(base: &str, ours: &str, theirs: &str) -> (Option<i32>, String) {
    let mut w = World::empty();
    w.store = w.home.clone();
    for (name, text) in [("O", base), ("A", ours), ("B", theirs)] {
        w.write(name, text);
    }
    let mut before = texts(&w);
    let code = w.cmd("merge-driver O A B ops/ops.x.md").run().code;
    before.insert("A".into(), w.read("A"));
    assert_eq!(texts(&w), before, "only %A may be written");
    (code, w.read("A"))
}

#[track_caller]
fn merged(base: &str, one: &str, other: &str) -> String {
    let result = drive(base, one, other);
    assert_eq!(result.0, Some(0));
    assert_eq!(drive(base, other, one), result, "the sides were swapped");
    result.1
}

#[test]
fn the_driver_gives_the_same_bytes_whichever_side_is_ours() {
    let base = note("ops.x", "why: Old\ntags: [old]\n", "Top\n");
    let one = note("ops.x", "tags: [old, tern]\nwhy: Otter\n", "Top\nGannet\n");
    let other = note("ops.x", "why: Puffin\ntags:\n- skua\n", "Top\r\nHeron\r\n");
    let result = merged(&base, &one, &other);
    for word in ["tern", "Otter", "Gannet", "Puffin", "skua", "Heron"] {
        assert!(result.contains(word), "no {word} in {result}");
    }
}

#[test]
fn the_driver_accepts_an_empty_or_broken_base() {
    let one = note("ops.x", "why: Otter\n", "Walrus\n");
    let other = note("ops.x", "tags: [puffin]\n", "Walrus\n");
    let torn = "<<<<<<< one\nwhy: A\n=======\nwhy: B\n>>>>>>> other\n";
    for base in [
        String::new(),
        note("ops.x", "title: [open\n", "Walrus\n"),
        note("ops.x", torn, "Walrus\n"),
    ] {
        let result = merged(&base, &one, &other);
        for word in ["Otter", "puffin", "Walrus"] {
            assert_eq!(result.matches(word).count(), 1, "{word} in {result}");
        }
    }
}

#[test]
fn the_driver_refuses_two_different_memories() {
    let base = note("ops.x", "", "Walrus\n");
    let (ours, theirs) = (base.clone() + "Otter\n", note("ops.y", "", "Walrus\n"));
    let (code, left) = drive(&base, &ours, &theirs);
    assert_eq!(code, Some(1));
    assert!(left.contains(&ours), "{left}");
}
