//! Conflicts as data: how they show, what they do not block, and how they are settled.

use serde_json::json;

use super::*;
use crate::world::column;

/// Two machines with conflicts in `ops.x`. Both show Puffin and Skua, and keep Otter and Tern as the other
/// side.
fn conflicted() -> (Remote, World, World) {
    let (remote, a, b) = pair();
    put(&a, "ops.x", &format!("why: Tern\n{EARLY}"), "Otter\n");
    a.append(Y, "Gannet\n");
    put(&b, "ops.x", &format!("why: Skua\n{LATE}"), "Puffin\n");
    converge(&[&a, &b]);
    (remote, a, b)
}

#[track_caller]
fn assert_settled(a: &World, b: &World) {
    converge(&[a, b]);
    assert_eq!(b.json("status")["conflicts"], json!([]));
    assert_eq!(b.json("resolve"), json!([]));
    assert!(!b.read(X).contains("conflicts"));
}

#[test]
fn status_show_and_recall_mark_a_conflict() {
    let (_remote, a, _b) = conflicted();
    assert_eq!(a.json("status")["conflicts"], json!(["ops.x"]));
    for command in ["status", "show ops.x", "recall puffin"] {
        a.ok(command).prints("ops.x").mentions("conflict");
    }
    assert!(a.json("recall puffin")[0]["conflicts"].is_array());
    a.ok("recall heron").omits("conflict");
}

#[test]
fn resolve_lists_both_sides_and_changes_nothing() {
    let (_remote, a, _b) = conflicted();
    assert_eq!(a.slugs("resolve"), ["ops.x"]);
    for command in ["resolve", "resolve ops.x"] {
        let out = a.unchanged(|| a.ok(command));
        for fact in ["ops.x", "Otter", "Puffin", "Tern", "Skua"] {
            out.prints(fact);
        }
    }
}

#[test]
fn keeping_a_side_is_one_commit_that_reverts_no_other_edit() {
    for (side, body, why) in [("shown", "Puffin", "Skua"), ("other", "Otter", "Tern")] {
        let (_remote, a, b) = conflicted();
        let commits = b.commits();
        let x = b.cmd("resolve ops.x --keep").arg(side).json();
        assert_eq!((text(&x["body"]), text(&x["why"])), (body, why));
        assert!(x["conflicts"].is_null(), "{x}");
        assert_eq!(b.commits(), commits + 1);
        assert_eq!(b.touched("HEAD"), [X]);
        assert_settled(&b, &a);
        assert_holds(&a, &[body, why, "Gannet"]);
    }
}

#[test]
fn deleting_the_key_by_hand_settles_it_even_against_another_edit() {
    let (_remote, a, b) = conflicted();
    put(&a, "ops.x", &format!("why: Skua\n{LATE}"), "Puffin\n");
    b.append(X, "Petrel\n");
    assert_settled(&a, &b);
    assert_holds(&a, &["Petrel"]);
}

#[test]
fn keeping_the_other_domain_moves_the_file() {
    let w = World::new();
    let conflict = "conflicts:\n  - field: domain\n    other: web\n";
    put(&w, "ops.x", conflict, "Walrus\n");
    let x = w.json("resolve ops.x --keep other");
    assert_eq!(x["path"], "web/ops.x.md");
    assert_eq!(w.slugs("list"), ["ops.x"]);
    w.assert_clean();
}

#[test]
fn a_wrong_resolve_changes_nothing() {
    let (_remote, a, _b) = conflicted();
    a.refused("resolve ops.missing --keep shown");
    for args in ["resolve ops.x --keep both", "resolve --keep other"] {
        a.unchanged(|| a.cmd(args).exits(2));
    }
}

#[test]
fn an_open_conflict_blocks_neither_writes_nor_later_pushes() {
    let (remote, a, b) = conflicted();
    b.learn("ops", "Petrel");
    b.ok("learn --update ops.x --text Fulmar");
    converge(&[&b, &a]);
    assert!(remote.holds("Petrel") && remote.holds("Fulmar"));
    assert_eq!(a.json("status")["conflicts"], json!(["ops.x"]));
    assert_holds(&a, &["Otter"]);
}

#[test]
fn a_second_conflict_does_not_push_out_the_first() {
    let (_remote, a, b) = conflicted();
    a.ok("learn --update ops.x --text Petrel");
    b.ok("learn --update ops.x --text Fulmar");
    converge(&[&a, &b]);
    assert_holds(&a, &["Otter", "Petrel", "Fulmar"]);
    let fields = column(&a.json("show ops.x")["conflicts"], "field");
    assert_eq!(fields.iter().filter(|field| *field == "body").count(), 2);
}

#[test]
fn other_files_keep_both_sides_until_the_copy_is_deleted() {
    let config = |chars| format!("format = 1\n\n[budget]\nmemory_chars = {chars}\n");
    let files = [
        (".memrepo/config", "toml", [10, 20, 30].map(config)),
        ("ops/chart", "png", [0, 1, 2].map(|n| format!("PNG\0{n}"))),
        ("README", "md", [0, 1, 2].map(|n| format!("Take {n}\n"))),
    ];
    let write = |w: &World, side: usize| {
        for (stem, extension, sides) in &files {
            w.write(&format!("{stem}.{extension}"), &sides[side]);
        }
    };
    for pull_first in [false, true] {
        let (_remote, a, b) = pair_with(|w| write(w, 0));
        write(&a, 1);
        git_push(&a);
        write(&b, 2);
        b.git_commit();
        if pull_first {
            assert!(!git_pull(&b));
        }
        converge(&[&b, &a]);

        let status = a.json("status");
        let copies = strings(&status["conflicts"]);
        assert_eq!(copies.len(), files.len(), "{status}");
        for (stem, extension, sides) in &files {
            let prefix = format!("{stem}.conflict-");
            let copy = copies.iter().find(|path| path.starts_with(&prefix));
            let copy = copy.unwrap_or_else(|| panic!("no copy of {stem}: {status}"));
            // A copy that ended in .md would be a memory.
            assert!(
                copy.ends_with(&format!(".{extension}").replace(".md", ".md.txt")),
                "{copy}"
            );
            let mut kept = [a.read(copy), a.read(&format!("{stem}.{extension}"))];
            kept.sort();
            assert_eq!(kept, sides[1..]);
            a.remove(copy);
        }
        converge(&[&a, &b]);
        assert_eq!(b.json("status")["conflicts"], json!([]));
    }
}

#[test]
fn a_file_and_a_folder_of_one_name_both_survive() {
    let (_remote, a, b) = pair();
    a.write("web", "Otter\n");
    put(&b, "web.z", "", "Puffin\n");
    converge(&[&a, &b]);
    assert_holds(&a, &["Otter", "Puffin"]);
}

#[test]
fn keeping_the_other_side_is_refused_when_there_are_several() {
    let w = World::new();
    let others = "conflicts:\n  - {field: why, other: Tern}\n  - {field: why, other: Auk}";
    w.write(
        X,
        format!("---\nslug: ops.x\nwhy: Skua\n{others}\n---\nOtter\n"),
    );
    w.refused("resolve ops.x --keep other").warns("edit");
}

#[test]
fn keeping_the_other_body_keeps_what_was_added_since_the_conflict() {
    let (_remote, a, b) = conflicted();
    b.append(X, "Petrel\n");
    converge(&[&b, &a]);
    a.append(X, "Fulmar\n");
    let x = a.json("resolve ops.x --keep other");
    assert_eq!(x["body"], "Otter\nPetrel\nFulmar");
}
