//! Three clones with skewed clocks change and sync at random, and must lose no word.
//!
//! `MEMREPO_SIM_OPS` and `MEMREPO_SIM_SEED` choose another run. With `--nocapture` it prints
//! each step and a summary.

use std::collections::BTreeSet;

use chrono::{DateTime, SecondsFormat, TimeDelta};
use fastrand::Rng;

use super::*;
use crate::world::{NOW, setting};

const DOMAINS: [&str; 3] = ["ops", "web", "data"];
const SKEW_MINUTES: [i64; 3] = [0, -3 * 24 * 60, 7];
/// Most changes go to this many memories, so that clones collide in a store of any size.
const BUSY: usize = 4;

struct Simulation {
    rng: Rng,
    /// How many words have been written. Each is `w<number>q`, and is written once.
    written: usize,
    removed: BTreeSet<usize>,
    tally: BTreeMap<&'static str, usize>,
}

/// The numbers of the words in a file. The slug is left out, since it would hide the loss of the text that it
/// was made from.
fn words(file: &str) -> Vec<usize> {
    file.lines()
        .filter(|line| !line.starts_with("slug:"))
        .flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric()))
        .filter_map(|word| word.strip_prefix('w')?.strip_suffix('q')?.parse().ok())
        .collect()
}

/// The file name and path of each memory, in an order that a move does not change.
fn memories(w: &World) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for domain in DOMAINS {
        for entry in fs::read_dir(w.path(domain)).into_iter().flatten() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            found.push((name.clone(), format!("{domain}/{name}")));
        }
    }
    found.sort();
    found
}

impl Simulation {
    fn word(&mut self) -> String {
        self.written += 1;
        format!("w{}q", self.written)
    }

    fn domain(&mut self) -> &'static str {
        DOMAINS[self.rng.usize(..DOMAINS.len())]
    }

    fn step(&mut self, w: &World) -> &'static str {
        let memories = memories(w);
        match self.rng.u8(..100) {
            0..14 => {
                w.ok("sync");
                "sync"
            }
            14..26 => plain_sync(w),
            26..34 => self.learn(w),
            roll if roll < 40 || memories.is_empty() => self.create_by_hand(w, &memories),
            _ => {
                let among = if self.rng.u8(..4) > 0 {
                    BUSY
                } else {
                    usize::MAX
                };
                let (name, path) = &memories[self.rng.usize(..among.min(memories.len()))];
                self.change(w, name, path)
            }
        }
    }

    fn learn(&mut self, w: &World) -> &'static str {
        let (text, why, domain) = (self.word(), self.word(), self.domain());
        w.ok(&format!("learn {text} --why {why} --domain {domain}"));
        "learn"
    }

    /// Creates a memory by hand. Its slug is drawn from only a few at a time, so that clones create the same
    /// one.
    fn create_by_hand(&mut self, w: &World, memories: &[(String, String)]) -> &'static str {
        let slug = format!("data.topic-{}", self.written / 30 + self.rng.usize(..3));
        let name = format!("{slug}.md");
        if memories.iter().any(|(taken, _)| *taken == name) {
            return self.learn(w);
        }
        let fields = format!("why: {}\ntags: [{}]\n", self.word(), self.word());
        let body: String = (0..4).map(|_| self.word() + "\n").collect();
        let path = format!("{}/{name}", self.domain());
        w.write(&path, note(&slug, &fields, &body));
        "create by hand"
    }

    /// Changes one memory, and notes the words that this took out on purpose.
    fn change(&mut self, w: &World, name: &str, path: &str) -> &'static str {
        let before = w.read(path);
        let mut path = path.to_owned();
        let done = match self.rng.u8(..100) {
            0..15 => {
                let text = self.word();
                command(w, &format!("learn --update {path} --text {text}"));
                "revise"
            }
            15..30 => {
                let target = format!("{}/{name}", self.domain());
                if !w.path(&target).exists() {
                    w.rename(&path, &target);
                    path = target;
                }
                "move"
            }
            30..34 => {
                command(w, &format!("learn --remove {path}"));
                "delete"
            }
            34..38 => {
                w.remove(&path);
                w.ok("commit --allow-mass-delete");
                "delete by hand"
            }
            38..48 if before.contains("\nconflicts:") => {
                // With several other values for a field, `other` would be ambiguous.
                let has_one = before.matches("- field:").count() == 1;
                let side = if self.rng.bool() || !has_one {
                    "shown"
                } else {
                    "other"
                };
                command(w, &format!("resolve {path} --keep {side}"));
                // Keeping the other domain moves the file.
                if !w.path(&path).exists() {
                    let moved = memories(w).into_iter().find(|(found, _)| found == name);
                    path = moved.map_or(path, |(_, path)| path);
                }
                "resolve"
            }
            _ => {
                w.write(&path, self.edited(&before));
                "edit by hand"
            }
        };
        // Occurrences are counted, since a word can be in the body and in `conflicts` at once.
        let mut left = words(&fs::read_to_string(w.path(&path)).unwrap_or_default());
        for word in words(&before) {
            if let Some(at) = left.iter().position(|kept| *kept == word) {
                left.swap_remove(at);
            } else {
                self.removed.insert(word);
            }
        }
        done
    }

    fn edited(&mut self, file: &str) -> String {
        let mut lines: Vec<_> = file.lines().map(String::from).collect();
        let body = 2 + lines[1..].iter().position(|line| line == "---").unwrap();
        let at = self.rng.usize(body..=lines.len());
        let field = |start| lines.iter().position(|line| line.starts_with(start));
        match (self.rng.u8(..8), field("why: "), field("tags: [w")) {
            (0 | 1, Some(why), _) => lines[why] = format!("why: {}", self.word()),
            (2, _, Some(tags)) => {
                lines[tags] = lines[tags].replace('[', &format!("[{}, ", self.word()));
            }
            (3 | 4, ..) if at < lines.len() => lines[at] = self.word(),
            (5, ..) if at < lines.len() => drop(lines.remove(at)),
            _ => lines.insert(at, self.word()),
        }
        lines.join("\n") + "\n"
    }
}

/// Runs a command. It may refuse only if two files have one slug, which a plain pull can bring about.
fn command(w: &World, args: &str) {
    let out = w.cmd(args).run();
    if out.code != Some(0) {
        let duplicates = &w.json("status")["duplicates"];
        assert!(out.code == Some(1) && duplicates[0] != Value::Null, "{out}");
    }
}

fn plain_sync(w: &World) -> &'static str {
    if !w.git("status --porcelain").is_empty() {
        w.git_commit();
    }
    if git_pull(w) {
        w.git("push -q");
        return "pull and push";
    }
    assert!(w.path(".git/MERGE_HEAD").exists(), "the pull never began");
    w.ok("sync");
    "stopped pull, then sync"
}

#[test]
fn three_clones_converge_and_lose_no_word() {
    let operations = setting("MEMREPO_SIM_OPS", 150);
    let seed = setting("MEMREPO_SIM_SEED", 1);
    println!("seed {seed}, {operations} operations");
    let mut simulation = Simulation {
        rng: Rng::with_seed(seed),
        written: 0,
        removed: BTreeSet::new(),
        tally: BTreeMap::new(),
    };
    let (remote, a, b) = pair_with(|_| ());
    let mut clones = [a, b, remote.machine()];
    let start = DateTime::parse_from_rfc3339(NOW).unwrap();

    for step in 0..operations {
        let n = simulation.rng.usize(..clones.len());
        let now = start + TimeDelta::minutes(step as i64 + SKEW_MINUTES[n]);
        clones[n].set(
            "MEMREPO_NOW",
            now.to_rfc3339_opts(SecondsFormat::Secs, true),
        );
        print!("{step}: clone {n}: ");
        let done = simulation.step(&clones[n]);
        println!("{done}");
        *simulation.tally.entry(done).or_default() += 1;
    }
    converge(&clones.each_ref());

    let files = texts(&clones[0]);
    let present: BTreeSet<_> = files.values().flat_map(|file| words(file)).collect();
    let owed = (1..=simulation.written).filter(|word| !simulation.removed.contains(word));
    let (kept, lost): (Vec<_>, Vec<_>) = owed.partition(|word| present.contains(word));
    println!(
        "{:?}\n{} memories, {} merges; words: {} written, {} removed, {} kept, {} lost",
        simulation.tally,
        memories(&clones[0]).len(),
        clones[0].git("rev-list --count --merges HEAD"),
        simulation.written,
        simulation.removed.len(),
        kept.len(),
        lost.len(),
    );
    assert!(lost.is_empty(), "seed {seed} lost the words {lost:?}");
    assert!(!kept.is_empty(), "the run was too short to check anything");
}
