//! A write that dies or fails at any step is wholly there or wholly absent.

use crate::world::{Out, World, column, sorted};

pub const STEPS: [&str; 6] = [
    "objects",
    "journal",
    "file",
    "before-ref",
    "after-ref",
    "after-index",
];
const CREATE: &str = "learn Linked --domain web --project Launch --entity Proxy";
const UPDATE: &str = "decision update ops.cache-pages --rationale Changed";
const DELETE: &str = "decision delete --keyword cache --yes";

fn store() -> World {
    let w = World::new();
    w.decide("ops", "Cache pages", "Quick");
    w.decide("ops", "Cache images", "Cheap");
    w
}

/// What a reader sees.
fn view(w: &World) -> Vec<String> {
    let list = w.json("list");
    sorted(
        list.as_array()
            .unwrap()
            .iter()
            .map(|memory| memory.to_string())
            .collect(),
    )
}

fn crash(w: &World, args: &str, step: &str) {
    let out = w
        .cmd(args)
        .env("MEMREPO_FAULT", format!("{step}:crash"))
        .run();
    // An abort is a signal on Unix, and on Windows the status STATUS_STACK_BUFFER_OVERRUN.
    let aborted = cfg!(windows).then_some(0xC000_0409_u32.cast_signed());
    assert!(out.code == aborted, "no crash at {step}\n{out}");
}

fn fail(w: &World, args: &str, step: &str) -> Out {
    w.cmd(args)
        .env("MEMREPO_FAULT", format!("{step}:fail"))
        .run()
}

/// Makes the next write, which must work unaided, and returns the tree that it commits.
fn settle(w: &World) -> String {
    w.learn("next", "Life goes on");
    w.assert_clean();
    w.git("fsck --strict");
    w.git("ls-tree -r HEAD")
}

/// Compares each interrupted run with a store that never ran `args` and one that finished.
fn assert_atomic(args: &str) {
    let (without, with) = (store(), store());
    with.ok(args);
    let views = [view(&without), view(&with)];
    let trees = [settle(&without), settle(&with)];
    assert_ne!(trees[0], trees[1]);

    for step in STEPS {
        let committed = step.starts_with("after");
        // Recovery must work whether a reader or a writer comes first.
        for read_first in [true, false] {
            let w = store();
            crash(&w, args, step);
            if read_first {
                let seen = view(&w);
                assert!(
                    views.contains(&seen),
                    "half a change after {step}: {seen:#?}"
                );
            }
            let tree = settle(&w);
            let whole = tree == trees[1] || (tree == trees[0] && !committed);
            assert!(whole, "after a crash at {step}:\n{tree}");
        }

        let w = store();
        if committed {
            fail(&w, args, step).exited(0);
            assert_eq!(settle(&w), trees[1], "after a failure at {step}");
        } else {
            w.unchanged(|| fail(&w, args, step).exited(1));
            assert_eq!(settle(&w), trees[0], "after a failure at {step}");
        }
    }
}

#[test]
fn creating_several_files_is_all_or_nothing() {
    assert_atomic(CREATE);
}

#[test]
fn changing_a_file_is_all_or_nothing() {
    assert_atomic(UPDATE);
}

#[test]
fn deleting_several_files_is_all_or_nothing() {
    assert_atomic(DELETE);
}

#[test]
fn hand_edits_made_before_and_after_a_crash_survive_it() {
    const PATH: &str = "ops/ops.cache-pages.md";
    for step in STEPS {
        for edit_first in [true, false] {
            let w = store();
            if edit_first {
                w.append(PATH, "Typed by hand\n");
                crash(&w, UPDATE, step);
            } else {
                crash(&w, UPDATE, step);
                w.append(PATH, "Typed by hand\n");
            }
            settle(&w);
            assert!(w.read(PATH).contains("Typed by hand"), "lost after {step}");
            assert_eq!(column(&w.json("recall typed"), "path"), [PATH]);
        }
    }
}
