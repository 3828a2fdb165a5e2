//! Several machines and one remote: `clone`, `sync`, `resolve` and plain git.

mod auto;
mod bystanders;
mod driver;
mod incoming;
mod interrupted;
mod merging;
#[cfg(target_os = "linux")]
mod odd_names;
mod pairing;
mod plain_git;
mod resolve;
mod rewritten;
mod safety;
mod setup;
mod simulation;
mod transport;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::world::memories::path_of;
use crate::world::{World, text};

/// `X` is the memory that conflicts in most tests, and `Y` is one that does not.
pub const X: &str = "ops/ops.x.md";
pub const Y: &str = "ops/ops.y.md";
pub const EARLY: &str = "updated: 2026-02-01T00:00:00Z\n";
pub const LATE: &str = "updated: 2026-03-01T00:00:00Z\n";

/// A bare repository on a machine of its own.
pub struct Remote {
    pub host: World,
}

impl Remote {
    pub fn empty(branch: &str) -> Self {
        let mut host = World::empty();
        host.store = host.home.join("mem.git");
        host.program("git", "init -q --bare mem.git -b")
            .arg(branch)
            .ok();
        Self { host }
    }

    /// Syncs a machine with this remote for the first time.
    #[track_caller]
    pub fn join(&self, w: &World) -> Value {
        w.cmd("sync --remote").arg(&self.host.store).json()
    }

    /// A new machine, set up with `memrepo clone`.
    #[track_caller]
    pub fn machine(&self) -> World {
        let w = World::empty();
        w.cmd("clone").arg(&self.host.store).ok();
        w
    }

    /// A new machine on which memrepo has never run.
    pub fn git_clone(&self) -> World {
        let w = World::empty();
        let clone = w.program("git", "clone -q").arg(&self.host.store);
        clone.arg(&w.store).ok();
        w
    }

    pub fn tip(&self) -> String {
        head(&self.host)
    }

    pub fn holds(&self, word: &str) -> bool {
        let grep = self.host.git_cmd("grep -qF").arg(word).arg("HEAD");
        grep.run().code == Some(0)
    }

    /// Makes `box:mem.git` reach this remote. `before` is shell code that runs on every
    /// connection, with `$service` set to `fetch` or `push`.
    pub fn mock_ssh(&self, w: &mut World, before: &str) -> PathBuf {
        let home = quoted(self.host.home.to_str().unwrap());
        let body = format!(
            "for command; do :; done
case $command in *receive-pack*) service=push;; *) service=fetch;; esac
{before}
cd {home} && exec sh -c \"$command\""
        );
        // First on the PATH, so that the real ssh never runs.
        let ssh = w.script("mock/ssh", &body);
        let path = w.program("sh", "-c 'printf %s \"$PATH\"'").ok().stdout;
        w.set("PATH", format!("{}/mock:{path}", w.home.display()));
        ssh
    }

    /// Points an existing clone at the mock.
    pub fn over_ssh(&self, w: &mut World, before: &str) {
        self.mock_ssh(w, before);
        w.git("remote set-url origin box:mem.git");
    }
}

/// Two machines in step, holding what `seed` wrote.
pub fn pair_with(seed: impl Fn(&World)) -> (Remote, World, World) {
    let (remote, a) = (Remote::empty("main"), World::new());
    seed(&a);
    remote.join(&a);
    let b = remote.machine();
    (remote, a, b)
}

pub fn pair() -> (Remote, World, World) {
    pair_with(x_and_y)
}

pub fn x_and_y(w: &World) {
    put(w, "ops.x", "", "Walrus\n");
    put(w, "ops.y", "", "Heron\n");
}

pub fn note(slug: &str, fields: &str, body: &str) -> String {
    format!("---\nslug: {slug}\nkind: insight\n{fields}---\n{body}")
}

/// Writes a note by hand, where the tool would put it.
pub fn put(w: &World, slug: &str, fields: &str, body: &str) {
    w.write(&path_of(slug), note(slug, fields, body));
}

pub fn replace(w: &World, path: &str, old: &str, new: &str) {
    let text = w.read(path);
    assert!(text.contains(old), "no {old:?} in {text}");
    w.write(path, text.replacen(old, new, 1));
}

pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap().into_owned()
}

pub fn head(w: &World) -> String {
    w.git("rev-parse HEAD")
}

/// Adds a `[sync]` table to the user's config.
pub fn configure(w: &World, settings: &str) {
    let path = w.home.join(".config/memrepo/config.toml");
    let old = fs::read_to_string(&path).unwrap_or_default();
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("{old}\n[sync]\n{settings}\n")).unwrap();
}

#[track_caller]
pub fn strings(list: &Value) -> Vec<&str> {
    let Some(items) = list.as_array() else {
        panic!("not an array: {list}");
    };
    items.iter().map(text).collect()
}

/// The work tree as text, which makes a failed comparison readable.
pub fn texts(w: &World) -> BTreeMap<String, String> {
    let files = w.files().into_iter();
    files
        .map(|(path, bytes)| (path, String::from_utf8_lossy(&bytes).into_owned()))
        .collect()
}

#[track_caller]
pub fn assert_holds(w: &World, words: &[&str]) {
    let all: String = texts(w).into_values().collect();
    for word in words {
        assert!(all.contains(word), "{word:?} is lost from:\n{all}");
    }
}

/// Checks that the store is on a branch, with nothing half done, no conflict markers and no unreadable
/// memory.
#[track_caller]
pub fn assert_sound(w: &World) {
    w.assert_clean();
    for (path, text) in texts(w) {
        let marked = text.contains("<<<<<<<") || text.contains(">>>>>>>");
        assert!(!marked, "markers in {path}:\n{text}");
    }
    let status = w.json("status");
    assert!(status["blocked"].is_null(), "{status}");
    for key in ["bad_files", "duplicates"] {
        assert_eq!(status[key], serde_json::json!([]), "{key}");
    }
}

/// Syncs until every machine has heard from every other, and checks that they agree.
#[track_caller]
pub fn converge(machines: &[&World]) {
    let (last, others) = machines.split_last().unwrap();
    for w in machines.iter().chain(others) {
        w.ok("sync");
    }
    assert_sound(last);
    for w in others {
        assert_eq!(texts(w), texts(last));
        assert_eq!(head(w), head(last));
        w.assert_clean();
    }
}

/// Commits and pushes with plain git.
#[track_caller]
pub fn git_push(w: &World) {
    w.git_commit();
    w.git("push -q");
}

/// Runs a plain `git pull`, and returns whether it succeeded.
pub fn git_pull(w: &World) -> bool {
    w.git_cmd("pull -q --no-edit").run().code == Some(0)
}

pub struct Merged {
    w: World,
    /// What the `sync` that merged printed.
    report: Value,
    /// Whether plain git managed without `sync`.
    pulled: bool,
}

/// Makes two changes on two machines and merges them three times: by `sync` in both orders, and
/// by a plain pull that `sync` follows. All three must give the same files.
#[track_caller]
pub fn merge(seed: impl Fn(&World), one: impl Fn(&World), other: impl Fn(&World)) -> Merged {
    let diverged = || {
        let (remote, a, b) = pair_with(&seed);
        one(&a);
        other(&b);
        a.git_commit();
        b.git_commit();
        (remote, a, b)
    };

    let (_remote, a, w) = diverged();
    a.ok("sync");
    let report = w.json("sync");
    converge(&[&a, &w]);

    let (_remote, a, b) = diverged();
    b.ok("sync");
    a.ok("sync");
    assert_eq!(texts(&a), texts(&w), "the order of the syncs mattered");

    let (_remote, a, b) = diverged();
    a.git("push -q");
    let pulled = git_pull(&b);
    b.ok("sync");
    assert_eq!(texts(&b), texts(&w), "a plain pull merged differently");
    b.assert_clean();

    Merged { w, report, pulled }
}
