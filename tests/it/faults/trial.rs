//! A change of many files that can be interrupted again and again, from the same start.

use std::fs;

use serde_json::{Value, json};

use super::{assert_usable, second_machine, shell};
use crate::world::memories::{path_of, seed};
use crate::world::{LATER, Out, World, sorted};

/// Prepares a store that holds these memories, and returns the command that changes them.
pub type Change = fn(&World, &[String]) -> &'static str;

pub fn batch(w: &World, slugs: &[String]) -> &'static str {
    let item = |slug| json!({"id": slug, "why_matters": "Revised"});
    let items: Value = slugs.iter().map(item).collect();
    fs::write(w.home.join("items.json"), items.to_string()).unwrap();
    "revise --batch items.json"
}

/// Prepares a batch in a store with a commit hook, which makes memrepo commit through the system's git.
pub fn hooked_batch(w: &World, slugs: &[String]) -> &'static str {
    w.script("memrepo/.git/hooks/pre-commit", "true");
    batch(w, slugs)
}

pub fn domain_move(_: &World, _: &[String]) -> &'static str {
    "domain rename ops platform"
}

pub fn import(w: &World, slugs: &[String]) -> &'static str {
    for (n, slug) in slugs.iter().enumerate() {
        let folder = w.home.join(format!("vault/topic{}/deep", n % 3));
        fs::create_dir_all(&folder).unwrap();
        let text = format!("---\ncreated: 2026-01-01\n---\nAbout {slug}\n");
        fs::write(folder.join(format!("page{n}.md")), text).unwrap();
    }
    "import markdown vault"
}

pub fn purge(_: &World, _: &[String]) -> &'static str {
    "graph purge --stale --apply"
}

pub fn undo(w: &World, slugs: &[String]) -> &'static str {
    w.ok(domain_move(w, slugs));
    "undo"
}

/// Prepares a sync that fast-forwards, after another machine has changed, moved, deleted and added memories.
pub fn fast_forward(w: &World, slugs: &[String]) -> &'static str {
    let other = second_machine(w);
    for slug in slugs {
        other.append(&path_of(slug), "From afar\n");
    }
    other.rename(&path_of(&slugs[0]), "web/moved.md");
    other.remove(&path_of(&slugs[1]));
    seed(&other, "web.new", "");
    other.ok("sync");
    "sync"
}

pub fn merge(w: &World, slugs: &[String]) -> &'static str {
    fast_forward(w, slugs);
    w.ok(batch(w, slugs));
    "sync"
}

#[derive(Default)]
struct State {
    /// What a reader sees.
    view: Vec<String>,
    /// What is committed once another write has followed.
    tree: String,
}

pub struct Trial {
    pub w: World,
    pub args: &'static str,
    before: State,
    after: State,
}

impl Trial {
    pub fn new(size: usize, change: impl Fn(&World, &[String]) -> &'static str) -> Self {
        let mut w = World::new();
        let slugs: Vec<_> = (0..size).map(|n| format!("ops.note{n}")).collect();
        slugs.iter().for_each(|slug| seed(&w, slug, ""));
        w.ok("commit");
        w.set("MEMREPO_NOW", LATER);
        w.learn("kept", "Acknowledged earlier");
        let args = change(&w, &slugs);
        shell(&w, "mkdir .start; cp -a ./* .start");

        let state = || State {
            view: view(&w),
            tree: settle(&w),
        };
        let before = state();
        reset(&w);
        w.ok(args);
        let after = state();
        assert_ne!(before.tree, after.tree, "{args} changes nothing");
        Self {
            w,
            args,
            before,
            after,
        }
    }

    pub fn reset(&self) {
        reset(&self.w);
    }

    /// Checks that a reader sees all of the change or none, and all if `out` acknowledged it.
    #[track_caller]
    pub fn assert_reads_whole(&self, out: &Out) {
        let seen = view(&self.w);
        let whole = seen == self.after.view || (seen == self.before.view && out.code != Some(0));
        assert!(whole, "a reader sees:\n{}\nafter {out}", seen.join("\n"));
    }

    /// Checks that the next write commits all of the change or none, and all if `out` acknowledged it. Also
    /// checks that a missing change can still be made. Returns whether it had been made already.
    #[track_caller]
    pub fn assert_settles(&self, out: &Out) -> bool {
        let w = &self.w;
        let tree = settle(w);
        let is_made = tree == self.after.tree;
        let whole = is_made || (tree == self.before.tree && out.code != Some(0));
        assert!(whole, "the store holds:\n{tree}\nafter {out}");
        if self.args == "sync" {
            w.ok("sync");
            let pushed = w.git("-C ../remote.git rev-parse HEAD");
            assert_eq!(pushed, w.git("rev-parse HEAD"), "after {out}");
            w.git("-C ../remote.git fsck --strict");
        } else if !is_made && self.args != "undo" {
            w.ok(self.args);
        } else {
            return is_made;
        }
        assert_eq!(w.git("ls-tree -r HEAD"), self.after.tree, "after {out}");
        is_made
    }
}

/// Puts the home folder back as it was at the start. Its top folders stay, since one may be a mount point.
fn reset(w: &World) {
    shell(w, "find ./* -mindepth 1 -delete; cp -a .start/* .");
}

fn view(w: &World) -> Vec<String> {
    let list = w.json("list");
    let memories = list.as_array().unwrap().iter();
    sorted(memories.map(Value::to_string).collect())
}

#[track_caller]
fn settle(w: &World) -> String {
    assert_usable(w);
    w.git("ls-tree -r HEAD")
}
