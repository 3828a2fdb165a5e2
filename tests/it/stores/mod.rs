//! Several stores read as one: the user's own, a project's and a team's.

mod front_ends;
mod gate;
mod project;
mod proposals;
mod sharing;
mod simulation;
mod team;
mod wrong_remote;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::agents::{Agent, Mcp};
use crate::world::{Out, World, column, sorted, text};

/// A bare repository, and the machine of whoever reviews what is pushed to it.
struct Host {
    w: World,
    url: PathBuf,
}

impl Host {
    fn new() -> Self {
        let mut w = World::empty();
        w.program("git", "init -q --bare -b main shared.git").ok();
        w.program("git", "clone -q shared.git review").ok();
        w.store = w.home.join("review");
        let url = w.home.join("shared.git");
        Self { w, url }
    }

    /// Adds this repository as a store of `w`, and returns the clone's folder.
    #[track_caller]
    fn add(&self, w: &World, name_and_flags: &str) -> PathBuf {
        let add = w.cmd(&format!("store add {name_and_flags}"));
        text(&add.arg(&self.url).json()["path"]).into()
    }

    /// A new user, who calls this store `team`.
    #[track_caller]
    fn member(&self, name: &str) -> World {
        let w = user(name);
        self.add(&w, "team");
        w
    }

    #[track_caller]
    fn git(&self, args: &str) -> String {
        git_in(&self.w, &self.url, args)
    }

    #[track_caller]
    fn assert_lacks(&self, text: &str) {
        let objects = self.objects().to_lowercase();
        assert!(
            !objects.contains(&text.to_lowercase()),
            "the host has {text}"
        );
    }

    /// The contents of every git object, whether a branch reaches it or not. That includes the trees, which
    /// hold the files' names.
    fn objects(&self) -> String {
        objects(&self.w, &self.url)
    }
}

/// A member of a team whose store has the memory `ops.base`, with the private memory `hr.salary-plan`.
/// The folder is their clone of the team's store.
fn member_with_a_secret() -> (Host, World, PathBuf) {
    let (host, w) = (Host::new(), user("member"));
    let clone = host.add(&w, "team");
    w.ok("learn 'Salary plan' --domain hr");
    w.ok("learn Base --domain ops --to team");
    w.ok("sync");
    (host, w, clone)
}

fn objects(w: &World, repository: &Path) -> String {
    git_in(w, repository, "cat-file --batch-all-objects --batch")
}

fn user(name: &str) -> World {
    let w = World::empty();
    let identity = format!("[user]\nname = {name}\nemail = {name}@example.invalid\n");
    fs::write(w.home.join(".gitconfig"), identity).unwrap();
    w.ok("init");
    w
}

#[track_caller]
fn git_in(w: &World, folder: &Path, args: &str) -> String {
    let out = w.git_cmd(args).cwd(folder).ok();
    out.stdout.trim_end().to_owned()
}

#[track_caller]
fn commit_in(w: &World, folder: &Path) {
    git_in(w, folder, "add -A");
    git_in(w, folder, "commit -q -m 'Work on it'");
}

/// A code repository with one commit.
fn code_repo(w: &World) -> PathBuf {
    w.program("git", "init -q -b main shop").ok();
    let root = w.home.join("shop");
    fs::write(root.join("main.c"), "int main;\n").unwrap();
    commit_in(w, &root);
    root
}

#[track_caller]
fn ok_in(w: &World, folder: &Path, args: &str) -> Out {
    w.cmd(args).cwd(folder).ok()
}

/// What a listing command prints, as `store:slug`, sorted.
#[track_caller]
fn names(list: &Value) -> Vec<String> {
    let pairs = column(list, "store").into_iter().zip(column(list, "slug"));
    sorted(pairs.map(|(at, slug)| format!("{at}:{slug}")).collect())
}

#[track_caller]
fn replace(file: &Path, old: &str, new: &str) {
    let text = fs::read_to_string(file).unwrap();
    assert!(text.contains(old), "no {old:?} in {text}");
    fs::write(file, text.replace(old, new)).unwrap();
}
