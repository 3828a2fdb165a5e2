//! Three users, each with a private store and two shared ones, work at random. No word may be lost,
//! and none that is private or was taken back may reach a shared repository. The store `guild` takes
//! changes by review only, and for `team` each user switches review on and off.
//!
//! `MEMREPO_SIM_OPS` and `MEMREPO_SIM_SEED` choose another run. With `--nocapture` it prints each step
//! and a summary.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, SecondsFormat, TimeDelta};
use fastrand::Rng;

use super::proposals::{LANDINGS, Landing};
use super::*;
use crate::world::{NOW, setting};

const STORES: [&str; 3] = ["own", "team", "guild"];
/// The prefix of each word, and so of each slug, of a memory that is never shared.
const PRIVATE: &str = "zqprivate";
/// The prefix of each word and folder name that is written to a store and taken back before any sync.
const WITHDRAWN: &str = "zqwithdrawn";

struct User {
    w: World,
    /// The folders of the user's stores, in the order of `STORES`.
    folders: [PathBuf; 3],
}

struct Simulation {
    rng: Rng,
    hosts: [Host; 2],
    /// The words that must survive. Each is written once, and none is ever removed on purpose.
    words: Vec<String>,
    withdrawn: usize,
}

fn memories(folder: &Path) -> Vec<(String, PathBuf)> {
    let files = fs::read_dir(folder.join("ops"))
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    let slug = |file: &Path| file.file_stem().unwrap().to_str().unwrap().to_owned();
    let mut found: Vec<_> = files.map(|file| (slug(&file), file)).collect();
    found.sort();
    found
}

impl Simulation {
    fn word(&mut self, is_private: bool) -> String {
        let start = if is_private { PRIVATE } else { "w" };
        self.words.push(format!("{start}{}q", self.words.len()));
        self.words[self.words.len() - 1].clone()
    }

    /// Picks a memory of a store. Most picks are among the first few, so that users collide in a store of any
    /// size.
    fn pick(&mut self, folder: &Path, is_private: bool) -> Option<(String, PathBuf)> {
        let mut found = memories(folder);
        found.retain(|(slug, _)| slug.contains(PRIVATE) == is_private);
        found.truncate(if self.rng.u8(..3) > 0 { 4 } else { usize::MAX });
        self.rng.choice(found)
    }

    /// Runs a random operation, and returns its name. None if the user has no memory that the operation
    /// needs.
    fn step(&mut self, User { w, folders }: &User) -> Option<&'static str> {
        let (any, shared) = (self.rng.usize(..3), self.rng.usize(1..3));
        Some(match self.rng.u8(..100) {
            0..18 => {
                w.ok("sync").omits("in review");
                "sync"
            }
            18..25 => {
                let branch = self.rng.choice(self.hosts[shared - 1].proposals())?;
                let how = self.rng.choice(LANDINGS)?;
                self.review(shared - 1, &branch, how)
            }
            25..40 => {
                let is_private = any == 0 && self.rng.bool();
                let [text, why] = [(); 2].map(|()| self.word(is_private));
                w.ok(&format!(
                    "learn {text} --why {why} --domain ops --to {}",
                    STORES[any]
                ));
                "learn"
            }
            40..54 => {
                let is_private = any == 0 && self.rng.bool();
                let (_, file) = self.pick(&folders[any], is_private)?;
                let old = fs::read_to_string(&file).unwrap();
                fs::write(file, old + &self.word(is_private) + "\n").unwrap();
                "edit by hand"
            }
            54..62 => {
                let (slug, _) = self.pick(&folders[any], false)?;
                let name = format!("{}:{slug}", STORES[any]);
                let old = w.json(&format!("show {name}"))["tags"].take();
                let mut tags: Vec<String> = serde_json::from_value(old).unwrap();
                tags.push(self.word(false));
                w.ok(&format!("revise {name} --tags {}", tags.join(",")));
                "revise"
            }
            62..68 => {
                let (slug, _) = self.pick(&folders[shared], false)?;
                let (rel, text) = (
                    self.rng.choice(["corrects", "supersedes"])?,
                    self.word(true),
                );
                let private = w.learn("ops", &text).slug;
                w.ok(&format!(
                    "connect {private} {rel} {}:{slug}",
                    STORES[shared]
                ));
                "private correction"
            }
            68..80 => {
                let (private, _) = self.pick(&folders[0], true)?;
                let (slug, file) = self.pick(&folders[0], false)?;
                w.ok(&format!("connect own:{slug} depends_on {private}"));
                let old = fs::read_to_string(&file).unwrap();
                fs::write(file, format!("{old}See [[{private}]], or {private}.\n")).unwrap();
                "link to a private memory"
            }
            80..86 => {
                let (private, _) = self.pick(&folders[0], true)?;
                let (slug, _) = self.pick(&folders[shared], false)?;
                let name = format!("{}:{slug}", STORES[shared]);
                w.fails(&format!("connect {name} depends_on {private}"));
                w.fails(&format!("revise {name} --why 'See {private}'"));
                w.ok(&format!("connect {private} depends_on {name}"));
                "refused leak"
            }
            86..96 => {
                let (slug, _) = self.pick(&folders[0], false)?;
                let share = || w.cmd(&format!("share {slug} --to {}", STORES[shared]));
                let is_killed = self.rng.u8(..4) == 0 && cfg!(debug_assertions);
                if is_killed {
                    share().env("MEMREPO_FAULT", "shared:crash").run();
                }
                share().ok();
                if is_killed { "killed share" } else { "share" }
            }
            _ => {
                let word = self.rng.choice(&self.words)?;
                w.ok(&format!("recall {word}"));
                Agent::new(w).prompt(&format!("What about {word}?"));
                "read"
            }
        })
    }

    fn withdrawn_word(&mut self) -> String {
        self.withdrawn += 1;
        format!("{WITHDRAWN}{}q", self.withdrawn)
    }

    /// Makes a random mistake, changes the user's mind or works with plain git, and returns the name of that
    /// step. None if the user has no memory that it needs.
    fn slip(&mut self, User { w, folders }: &User, mate: &User) -> Option<&'static str> {
        let (any, shared) = (self.rng.usize(..3), self.rng.usize(1..3));
        let (store, clone) = (STORES[shared], &folders[shared]);
        Some(match self.rng.u8(..12) {
            0 => {
                let (word, store) = (self.withdrawn_word(), STORES[any]);
                w.ok(&format!("learn {word} --domain ops --to {store}"));
                w.ok(&format!("undo --store {store}"));
                "undone learn"
            }
            1 => {
                let (slug, _) = self.pick(&folders[any], false)?;
                let (word, store) = (self.withdrawn_word(), STORES[any]);
                w.ok(&format!("revise {store}:{slug} --append {word}"));
                w.ok(&format!("undo --store {store}"));
                "undone edit"
            }
            2 => {
                let (slug, _) = self.pick(&folders[0], true)?;
                w.ok(&format!("share {slug} --to {store}"));
                w.ok(&format!("undo --store {store}"));
                w.ok("undo --store own");
                "undone share"
            }
            3 => {
                let (word, folder) = (self.word(false), self.withdrawn_word());
                w.ok(&format!("learn {word} --domain ops --to {store}"));
                w.ok(&format!(
                    "revise {store}:ops.{word} --domain {folder} --reason {folder}"
                ));
                w.ok(&format!("undo --store {store}"));
                "undone move"
            }
            4 => {
                let flag = if self.rng.bool() { "--propose" } else { "" };
                self.hosts[0].add(w, &format!("team {flag}"));
                "switch review"
            }
            5 => {
                let url = self.hosts[shared - 1].url.display().to_string();
                let spellings = [format!("file://{url}"), format!("{url}/."), url];
                let wrong = format!(
                    "--store {} sync --remote",
                    STORES[self.rng.choice([0, 3 - shared])?]
                );
                w.cmd(&wrong).arg(self.rng.choice(spellings)?).exits(1);
                "wrong remote"
            }
            6 => {
                let (slug, file) = self.pick(clone, false)?;
                let theirs = mate.folders[shared].join(format!("ops/{slug}.md"));
                let old = fs::read_to_string(&file).unwrap();
                fs::read_to_string(&theirs)
                    .ok()
                    .filter(|text| *text == old)?;
                let new = old + &self.word(false) + "\n";
                for file in [file, theirs] {
                    fs::write(file, &new).unwrap();
                }
                "same edit by two members"
            }
            7 | 8 => {
                let (slug, file) = self.pick(clone, false)?;
                let (path, old) = (format!("ops/{slug}.md"), fs::read_to_string(&file).unwrap());
                let on_main = self.hosts[shared - 1]
                    .w
                    .git_cmd(&format!("show main:{path}"));
                (on_main.cwd(&self.hosts[shared - 1].url).run().stdout == old).then_some(())?;
                let (new, word) = (old + &self.word(false) + "\n", self.word(false));
                fs::write(file, &new).unwrap();
                w.ok(&format!(
                    "learn {word} --why {} --domain ops --to {store}",
                    self.word(false)
                ));
                w.ok("sync").omits("in review");
                // The reviewer makes the same edit on main, unless the user's edit went straight there.
                let host = &self.hosts[shared - 1];
                if host.git(&format!("show main:{path}")) != new.trim_end() {
                    host.edit("main", |host| host.write(&path, &new));
                }
                "same edit on main"
            }
            9 => {
                let ((private, _), (_, file)) =
                    (self.pick(&folders[0], true)?, self.pick(clone, false)?);
                let old = fs::read_to_string(&file).unwrap();
                fs::write(file, old + &self.word(false) + "\n").unwrap();
                git_in(w, clone, &format!("commit -qam 'As in {private}'"));
                "git commit with a private message"
            }
            10 => {
                let ((private, _), list) = (self.pick(&folders[0], true)?, clone.join("list.txt"));
                fs::write(&list, format!("See {private}\n")).unwrap();
                commit_in(w, clone);
                w.ok("sync").mentions("list.txt").omits("in review");
                fs::remove_file(list).unwrap();
                "git commit of a private slug"
            }
            _ => {
                w.ok(&format!("commit --store {store}"));
                fs::write(clone.join("draft.md"), self.withdrawn_word()).unwrap();
                commit_in(w, clone);
                git_in(w, clone, "revert --no-edit HEAD");
                "git revert"
            }
        })
    }

    fn review(&mut self, host: usize, branch: &str, how: Landing) -> &'static str {
        let host = &self.hosts[host];
        if !host.land(branch, how) {
            return "proposal that git cannot land yet";
        }
        host.delete(branch);
        match how {
            Landing::Merge => "merge",
            Landing::Squash => "squash",
            Landing::Rebase => "rebase",
        }
    }
}

/// The words in a store's memories. Slugs are left out, since one would hide the loss of the text that it was
/// made from.
fn words_in(folder: &Path) -> BTreeSet<String> {
    let texts = memories(folder)
        .into_iter()
        .map(|(_, file)| fs::read_to_string(file).unwrap());
    let all: String = texts.collect();
    all.split(|c: char| !c.is_ascii_alphanumeric() && c != '.')
        .map(String::from)
        .collect()
}

#[test]
fn three_users_lose_no_word_and_leak_none() {
    let (operations, seed) = (
        setting("MEMREPO_SIM_OPS", 150),
        setting("MEMREPO_SIM_SEED", 1),
    );
    let hosts = [Host::new(), Host::new()];
    let mut users = ["first", "second", "third"].map(|name| {
        let w = user(name);
        let folders = [
            w.store.clone(),
            hosts[0].add(&w, "team"),
            hosts[1].add(&w, "guild --propose"),
        ];
        w.ok("sync");
        User { w, folders }
    });
    hosts[1].protect_main();
    let mut simulation = Simulation {
        rng: Rng::with_seed(seed),
        hosts,
        words: Vec::new(),
        withdrawn: 0,
    };
    let (start, mut tally) = (DateTime::parse_from_rfc3339(NOW).unwrap(), BTreeMap::new());
    for step in 0..operations {
        let n = simulation.rng.usize(..users.len());
        let now = start + TimeDelta::minutes(step as i64);
        users[n].w.set(
            "MEMREPO_NOW",
            now.to_rfc3339_opts(SecondsFormat::Secs, true),
        );
        let done = std::iter::repeat_with(|| match simulation.rng.u8(..4) {
            0 => simulation.slip(&users[n], &users[(n + 1) % users.len()]),
            _ => simulation.step(&users[n]),
        })
        .flatten()
        .next()
        .unwrap();
        println!("{step}: user {n}: {done}");
        *tally.entry(done).or_insert(0) += 1;
    }
    for User { w, .. } in users.iter().chain(&users) {
        w.ok("sync").omits("in review");
        for host in 0..2 {
            for branch in simulation.hosts[host].proposals() {
                simulation.review(host, &branch, Landing::Squash);
            }
        }
    }

    let mut present = BTreeSet::new();
    for User { w, folders } in &users {
        w.ok("sync").omits("wait for review");
        assert_eq!(w.json("status")["duplicates"], json!([]));
        for (host, clone) in simulation.hosts.iter().zip(&folders[1..]) {
            assert_eq!(
                git_in(w, clone, "rev-parse HEAD^{tree}"),
                host.git("rev-parse main^{tree}")
            );
            let objects = host.objects();
            for private in [
                PRIVATE,
                WITHDRAWN,
                "team:",
                "guild:",
                w.home.to_str().unwrap(),
            ] {
                assert!(!objects.contains(private), "seed {seed} leaked {private}");
            }
        }
        present.extend(folders.iter().flat_map(|folder| words_in(folder)));
    }
    let lost: Vec<_> = simulation
        .words
        .iter()
        .filter(|word| !present.contains(*word))
        .collect();
    let private = simulation
        .words
        .iter()
        .filter(|word| word.starts_with(PRIVATE))
        .count();
    println!(
        "{tally:?}\n{} words, {private} of them private, {} lost; {} more taken back",
        simulation.words.len(),
        lost.len(),
        simulation.withdrawn
    );
    assert!(lost.is_empty(), "seed {seed} lost {lost:?}");
    assert!(
        private > 0 && simulation.withdrawn > 0 && tally.contains_key("share"),
        "the run was too short to check anything"
    );
}
