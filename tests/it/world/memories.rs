//! Writes memories for a test, and checks what a command did to them.

use serde_json::Value;

use super::{NOW, Out, World, column};

pub const NONE: [&str; 0] = [];

pub fn path_of(slug: &str) -> String {
    format!("{}/{slug}.md", slug.split_once('.').unwrap().0)
}

/// Writes a memory with these lines of front matter. Unless they say otherwise, it is an
/// insight that was created at `NOW` and has its slug's words as its title.
pub fn seed(w: &World, slug: &str, lines: &str) {
    let title = slug.split_once('.').unwrap().1;
    let mut front = format!("slug: {slug}\n");
    for (key, value) in [("kind", "insight"), ("title", title), ("created", NOW)] {
        if !lines
            .lines()
            .any(|line| line.starts_with(&format!("{key}:")))
        {
            front += &format!("{key}: {value}\n");
        }
    }
    front.extend(lines.lines().map(|line| format!("{line}\n")));
    w.write(&path_of(slug), format!("---\n{front}---\n"));
}

/// A store with these memories. Plain git commits them, so that `undo` skips that commit.
pub fn store(memories: &[(&str, &str)]) -> World {
    let w = World::new();
    for (slug, lines) in memories {
        seed(&w, slug, lines);
    }
    w.git_commit();
    w
}

/// The edges of a memory, each as `rel to`.
#[track_caller]
pub fn edges(memory: &Value) -> Vec<String> {
    let [rels, targets] = ["rel", "to"].map(|key| column(&memory["edges"], key));
    let pairs = rels.iter().zip(targets);
    pairs.map(|(rel, to)| format!("{rel} {to}")).collect()
}

/// Runs a command that must explain itself and change nothing. A bad value may count as
/// wrong usage or as a failure.
#[track_caller]
pub fn rejected(w: &World, args: &str) -> Out {
    let out = w.unchanged(|| w.cmd(args).run());
    assert!(matches!(out.code, Some(1 | 2)), "{out}");
    assert!(!out.stderr.is_empty(), "{out}");
    // Without this check, a test with a mistyped command or flag would pass.
    out.omits("unrecognized subcommand")
        .omits("unexpected argument");
    out
}

/// Runs a command that must make exactly one commit and leave the tree clean.
#[track_caller]
pub fn committed(w: &World, args: &str) -> Value {
    let before = w.commits();
    let result = w.json(args);
    assert_eq!(w.commits(), before + 1, "{args}");
    w.assert_clean();
    result
}

/// Seeds a memory that has a body.
pub fn seed_text(w: &World, slug: &str, lines: &str, body: &str) {
    seed(w, slug, lines);
    w.append(&path_of(slug), &format!("{body}\n"));
}
