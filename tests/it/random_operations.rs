//! Random operations, hand edits and undos, checked after each step against a plain model.
//!
//! `MODEL_SEEDS=100 cargo test --test it random_operations` runs more seeds.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use fastrand::Rng;
use serde_json::Value;

use crate::world::memories::{committed, edges, path_of};
use crate::world::{NOW, World, column, sorted, text};

const SEEDS: u64 = 2;
const STEPS: usize = 40;
const DOMAINS: [&str; 3] = ["db", "ops", "web"];
const RELATIONS: [&str; 3] = ["depends_on", "contradicts", "supersedes"];

#[derive(Clone, Debug, Default, PartialEq)]
struct Note {
    domain: String,
    body: String,
    why: Option<String>,
    archived: bool,
    edges: BTreeSet<String>,
}

impl Note {
    fn from_json(memory: &Value) -> Self {
        Self {
            domain: text(&memory["domain"]).into(),
            body: text(&memory["body"]).into(),
            why: memory["why"].as_str().map(String::from),
            archived: !memory["archived"].is_null(),
            edges: edges(memory).into_iter().collect(),
        }
    }
}

/// What one command did to one note. `None` is a note that does not exist.
struct Change {
    slug: String,
    before: Option<Note>,
    after: Option<Note>,
    hand_edited_since: bool,
}

struct Model {
    w: World,
    rng: Rng,
    notes: BTreeMap<String, Note>,
    undoable: Vec<Change>,
}

impl Model {
    fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        self.rng.choice(items).cloned()
    }

    fn pick_note(&mut self, archived: bool) -> Option<(String, Note)> {
        let notes = self.notes.clone().into_iter();
        self.pick(&Vec::from_iter(
            notes.filter(|(_, note)| note.archived == archived),
        ))
    }

    fn put(&mut self, slug: &str, note: Option<Note>) -> Option<Note> {
        match note {
            Some(note) => self.notes.insert(slug.into(), note),
            None => self.notes.remove(slug),
        }
    }

    /// Takes one step and describes it, or gives `None` if the drawn one is not possible now.
    fn step(&mut self, word: &str) -> Option<String> {
        let domain = self.pick(&DOMAINS)?;
        match self.rng.u8(..10) {
            0..6 => self.command(domain, word),
            6..8 => self.hand_edit(domain, word),
            _ => self.undo(),
        }
    }

    fn new_note(domain: &str, word: &str) -> (String, Note) {
        let note = Note {
            domain: domain.into(),
            body: word.into(),
            ..Note::default()
        };
        (format!("{domain}.{word}"), note)
    }

    fn command(&mut self, domain: &str, word: &str) -> Option<String> {
        let choice = self.rng.u8(..11);
        let (slug, mut note) = match choice {
            0..2 => Self::new_note(domain, word),
            _ => self.pick_note(choice == 2)?,
        };
        let args = match choice {
            0..2 => format!("learn {word} --domain {domain}"),
            2 => {
                note.archived = false;
                format!("restore {slug}")
            }
            3 => {
                note.archived = true;
                format!("forget {slug}")
            }
            4 => {
                note.why = Some(word.into());
                format!("revise {slug} --why {word}")
            }
            5 => {
                note.domain = domain.into();
                format!("revise {slug} --domain {domain} --reason Misfiled")
            }
            6..9 => {
                let (to, _) = self.pick_note(false).filter(|(to, _)| *to != slug)?;
                let edge = format!("{} {to}", self.pick(&RELATIONS)?);
                note.edges.insert(edge.clone());
                format!("connect {slug} {edge}")
            }
            9 => format!("disconnect {slug} {}", note.edges.pop_first()?),
            _ => format!("learn --remove {slug}"),
        };
        let after = (choice != 10).then_some(note);
        if self.notes.get(&slug) == after.as_ref() {
            return None;
        }
        committed(&self.w, &args);
        let before = self.put(&slug, after.clone());
        self.undoable.push(Change {
            slug,
            before,
            after,
            hand_edited_since: false,
        });
        Some(args)
    }

    fn hand_edit(&mut self, domain: &str, word: &str) -> Option<String> {
        let action = self.pick(&["add", "append", "append", "move", "delete"])?;
        let (slug, mut note) = match action {
            "add" => Self::new_note(domain, word),
            _ => self.pick_note(false)?,
        };
        let w = &self.w;
        let path = || text(&w.cmd("show").arg(&slug).json()["path"]).to_owned();
        match action {
            "add" => w.write(
                &path_of(&slug),
                format!("---\nslug: {slug}\nkind: insight\ncreated: {NOW}\n---\n{word}\n"),
            ),
            "append" => {
                w.append(&path(), &format!("{word}\n"));
                note.body += &format!("\n{word}");
            }
            "move" => {
                w.rename(&path(), &format!("{domain}/{word}.md"));
                note.domain = domain.into();
            }
            _ => w.remove(&path()),
        }
        let before = self.put(&slug, (action != "delete").then_some(note));
        self.assert_matches(&memories(&self.w, "memrepo"));
        if self.rng.bool() {
            committed(&self.w, "commit");
        } else {
            self.w.git_commit();
        }

        if self.rng.u8(..4) == 0 {
            committed(&self.w, "undo HEAD");
            self.put(&slug, before);
            return Some(format!("{action} {slug} by hand, and undo that"));
        }
        for change in self
            .undoable
            .iter_mut()
            .filter(|change| change.slug == slug)
        {
            change.hand_edited_since = true;
        }
        Some(format!("{action} {slug} by hand"))
    }

    /// Undoes the last change. An undo that collides with a hand edit is not tried, since it has more than
    /// one right outcome.
    fn undo(&mut self) -> Option<String> {
        let Some(change) = self.undoable.last() else {
            self.w.refused("undo");
            return Some("undo nothing".into());
        };
        let expected = match (&change.before, &change.after, self.notes.get(&change.slug)) {
            (before, _, _) if !change.hand_edited_since => before.clone(),
            (Some(before), Some(after), Some(now)) if before.domain == after.domain => Some(Note {
                domain: now.domain.clone(),
                body: now.body.clone(),
                ..before.clone()
            }),
            _ => return None,
        };
        let slug = self.undoable.pop()?.slug;
        committed(&self.w, "undo");
        self.put(&slug, expected);
        Some(format!("undo on {slug}"))
    }

    fn assert_matches(&self, memories: &BTreeMap<String, Value>) {
        let found = memories
            .iter()
            .map(|(slug, memory)| (slug.clone(), Note::from_json(memory)));
        assert_eq!(
            BTreeMap::from_iter(found),
            self.notes,
            "the index and the model"
        );

        let mut files = self.w.files();
        files.retain(|path, _| path.contains('/') && path.ends_with(".md"));
        assert_eq!(files.len(), memories.len(), "{:?}", files.keys());
        for (slug, memory) in memories {
            let file = self.w.read(text(&memory["path"]));
            assert!(file.contains(&format!("slug: {slug}\n")), "{file}");
            assert!(file.trim_end().ends_with(&self.notes[slug].body), "{file}");
        }
    }

    /// Compares the store and a fresh clone of it with the model. The clone holds the last commit and builds
    /// its index from nothing, while the store's own index is only ever refreshed, so that any drift adds up.
    fn check(&mut self) {
        let sample = self.pick_note(false).map(|(slug, _)| slug);
        let w = &self.w;
        w.assert_clean();
        w.program("git", "clone -q --template= memrepo fresh").ok();
        let refreshed = memories(w, "memrepo");
        self.assert_matches(&refreshed);
        assert_eq!(
            refreshed,
            memories(w, "fresh"),
            "the refreshed and the rebuilt index"
        );
        if let Some(slug) = sample {
            let word = self.notes[&slug].body.lines().next_back().unwrap();
            let answers = |store: &str| {
                let ask = |args: String| w.json(&format!("--store {store} {args}"));
                let incoming = column(&ask(format!("show {slug}"))["incoming"], "id");
                let hits = column(&ask(format!("recall {word} --limit 99")), "slug");
                assert!(hits.contains(&slug), "{word} in {store}: {hits:?}");
                (sorted(incoming), sorted(hits))
            };
            assert_eq!(answers("memrepo"), answers("fresh"), "{slug}");
        }
        fs::remove_dir_all(w.home.join("fresh")).unwrap();
    }
}

/// A store's live and archived memories, by slug.
fn memories(w: &World, store: &str) -> BTreeMap<String, Value> {
    let lists = ["", "--archived"].map(|flag| w.json(&format!("--store {store} list {flag}")));
    let all = lists.iter().flat_map(|list| list.as_array().unwrap());
    all.map(|memory| (text(&memory["slug"]).into(), memory.clone()))
        .collect()
}

#[test]
fn the_files_the_last_commit_and_both_indexes_agree_after_every_step() {
    let seeds = std::env::var("MODEL_SEEDS").map_or(SEEDS, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut model = Model {
            w: World::new(),
            rng: Rng::with_seed(seed),
            notes: BTreeMap::new(),
            undoable: Vec::new(),
        };
        for step in 0..STEPS {
            let word = format!("word{step:03}");
            let done = std::iter::repeat_with(|| model.step(&word))
                .flatten()
                .next();
            // Shown only on failure, as the way to reproduce it.
            println!("seed {seed}, step {step}: {}", done.unwrap());
            model.check();
        }
    }
}
