//! Memories that cite code: `--cites`, `check`, `confirm`, and the marks that readers get.

mod citing;
mod delivery;
mod editor;
mod languages;
mod mentions;
mod states;
mod travel;
mod upkeep;

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::agents::{Agent, Mcp};
use crate::world::{Cmd, Out, World, column, text};

const CART: &str = "\
import math

RATE = 19


def total(items):
    return sum(item.price for item in items)


class Cart:
    def add(self, item):
        self.items.append(item)

    def clear(self):
        self.items = []


class Wishlist:
    def add(self, item):
        self.wishes.add(item)
";

/// A user who works in a code repository.
struct Shop {
    w: World,
    root: PathBuf,
}

impl Shop {
    /// A user whose repository has `src/cart.py` committed.
    fn new() -> Self {
        let w = World::new();
        w.program("git", "init -q -b main shop").ok();
        let shop = Self {
            root: w.home.join("shop"),
            w,
        };
        shop.write("src/cart.py", CART);
        shop.commit();
        shop
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let file = self.root.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, bytes).unwrap();
    }

    #[track_caller]
    fn replace(&self, path: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.root.join(path)).unwrap();
        assert!(text.contains(old), "no {old:?} in {text}");
        self.write(path, text.replace(old, new));
    }

    #[track_caller]
    fn git(&self, args: &str) -> String {
        self.w.git_cmd(args).cwd(&self.root).ok().stdout
    }

    fn commit(&self) {
        self.git("add -A");
        self.git("commit -q -m Work");
    }

    fn cmd(&self, args: &str) -> Cmd {
        self.w.cmd(args).cwd(&self.root)
    }

    #[track_caller]
    fn ok(&self, args: &str) -> Out {
        self.cmd(args).ok()
    }

    #[track_caller]
    fn refused(&self, args: &str) -> Out {
        self.w.unchanged(|| self.cmd(args).exits(1))
    }

    /// Records the note `ops.NAME`, which cites `cites`.
    #[track_caller]
    fn cite(&self, name: &str, cites: &str) {
        self.cmd(&format!("learn {name} --domain ops --cites"))
            .arg(cites)
            .ok();
    }

    #[track_caller]
    fn states(&self) -> Vec<String> {
        states(self.cmd("check"))
    }

    fn agent(&self) -> Agent<'_> {
        Agent::new(&self.w).inside(&self.root)
    }
}

/// Runs `check`, and returns its findings as sorted lines of `AT STATE [NOW]`. It also checks the exit code.
#[track_caller]
fn states(check: Cmd) -> Vec<String> {
    let out = check.arg("--json").run();
    let line = |found: &Value| {
        let parts = ["at", "state", "now"].map(|key| found[key].as_str());
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    let found = out.json();
    let is_alarm = column(&found, "state")
        .iter()
        .any(|state| state == "changed" || state == "gone");
    out.exited(i32::from(is_alarm));
    crate::world::sorted(found.as_array().unwrap().iter().map(line).collect())
}
