//! Reads the loose files of a folder, and makes memories of them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::folders::{Agent, Folder};
use super::index::Index;
use super::saved;
use super::trash::{self, id_of};
use crate::error::{Error, Result};
use crate::format::{
    Fields, Key, Kind, LONE_CR, Memory, Moment, Source, Value, digest, keys, path, properties,
    slug, wording,
};
use crate::index::Entry;
use crate::ops::import::batch::Report;
use crate::ops::import::batch::{Batch, Incoming, Skipped};
use crate::ops::import::importer::Importer;
use crate::ops::import::source_files::{
    Ignores, SourceRepo, is_markdown, lenient, read_bytes, walk, written,
};
use crate::ops::read;
use crate::store::Store;
use crate::store::git::state;
use crate::stores::Tx;
use crate::stores::View;
use crate::text::{one_line, phrase_key, unified_diff};

/// The front matter keys that describe the file, and are not part of its content.
const BOOKKEEPING: [&str; 5] = ["name", "type", "node_type", "originSessionId", "modified"];
const INSTRUCTION_FILES: [&str; 4] = ["CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "AGENTS.md"];

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileState {
    #[serde(rename = "held")]
    Stored,
    Changed,
    New,
}

pub struct LooseFile {
    pub path: PathBuf,
    pub below: String,
    /// The file's id, followed by the ids that an earlier import may have given it.
    pub ids: Vec<String>,
    /// The file's content, or why it cannot be read.
    pub bytes: Result<Vec<u8>>,
}

/// A folder with what it holds now.
pub struct Contents {
    pub folder: Folder,
    pub files: Vec<LooseFile>,
    pub indexes: Vec<Index>,
}

/// Reads the loose files of each folder. A file is listed once, under the first folder that has it. The
/// store's own files are skipped.
pub fn read(folders: Vec<Folder>, store: &Store, skipped: &mut Vec<Skipped>) -> Vec<Contents> {
    let purges = trash::purge_counts(store);
    // After a purge the memory is the only copy, so a new file of that name must not replace it.
    let current_ids = |file: &Path, repo: Option<&SourceRepo>| {
        let suffix = purges
            .get(&id_of(file))
            .map(|count| format!("~{}", count + 1));
        let ids = repo
            .iter()
            .flat_map(|repo| repo.ids(file))
            .chain([id_of(file)])
            .collect::<Vec<_>>();
        ids.into_iter()
            .map(|id| id + suffix.as_deref().unwrap_or_default())
            .collect()
    };
    let store = &store.root;
    let (store, mut seen) = (store.canonicalize().unwrap_or(store.into()), HashSet::new());
    folders
        .into_iter()
        .map(|folder| {
            let mut found = walk(&folder.path, Ignores::None, skipped);
            let repo = SourceRepo::around("loose", &folder.path);
            found.retain(|file| {
                let is_skill = folder.agent == Agent::Codex && file.below.starts_with("skills/");
                is_markdown(&file.below)
                    && !is_skill
                    && file
                        .path
                        .canonicalize()
                        .is_ok_and(|real| !real.starts_with(&store) && seen.insert(real))
            });
            let topics: Vec<_> = found.iter().map(|file| file.below.clone()).collect();
            let (mut files, mut indexes) = (Vec::new(), Vec::new());
            for file in found {
                let is_index = path::file_name(&file.below).eq_ignore_ascii_case("MEMORY.md");
                // A purge removes lines from an index, which is not possible if they end in CR alone.
                let bytes = read_bytes(&file.path).and_then(|bytes| {
                    match is_index && Source::decode(&bytes).has_only_cr_line_ends() {
                        true => Err(Error::new(LONE_CR)),
                        false => Ok(bytes),
                    }
                });
                let index = bytes.as_ref().ok().filter(|_| is_index);
                let index = index
                    .map(|bytes| Index::new(file.path.clone(), file.below.clone(), bytes))
                    .filter(|index| match folder.agent {
                        Agent::ClaudeCode | Agent::ClaudeSubagent | Agent::Dir => true,
                        Agent::Gemini => index.points_to_any(&topics),
                        _ => false,
                    });
                match index {
                    Some(index) => indexes.push(index),
                    None => files.push(LooseFile {
                        ids: current_ids(&file.path, repo.as_ref()),
                        path: file.path,
                        below: file.below,
                        bytes,
                    }),
                }
            }
            Contents {
                folder,
                files,
                indexes,
            }
        })
        .collect()
}

/// Whether a file's name tells what it is about, or of which day it is.
fn is_good_name(file: &str) -> bool {
    const GENERIC: [&str; 12] = [
        "memory", "memories", "note", "notes", "index", "readme", "untitled", "new", "gemini",
        "claude", "agents", "local",
    ];
    let is_number = |word: &str| {
        word.contains(|c: char| c.is_ascii_digit())
            && word.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let words = slug::words(path::without_extension(file));
    let is_random = words.len() >= 32
        && words
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    properties::day_of_file(file).is_some()
        || (!is_random
            && words
                .split('-')
                .any(|word| word.len() > 1 && !GENERIC.contains(&word) && !is_number(word)))
}

/// The file as a note, and all the text that it holds.
fn note(bytes: &[u8]) -> (Memory, Vec<String>) {
    let mut file = lenient(bytes, true);
    if let Value::Map(nested) = file.fields.get("metadata").clone() {
        let (lifted, kept): (Vec<_>, Vec<_>) = nested
            .0
            .into_iter()
            .partition(|(key, _)| file.fields.get(key).is_empty());
        lifted
            .into_iter()
            .for_each(|(key, value)| file.fields.set(&key, value));
        file.fields.set(
            "metadata",
            Value::Map(Fields(
                kept.into_iter()
                    .filter(|(key, _)| !BOOKKEEPING.contains(&key.as_str()))
                    .collect(),
            )),
        );
    }
    let is_feedback = file
        .text("type")
        .is_some_and(|kind| kind.eq_ignore_ascii_case("feedback"));
    let name = file.text("name").map(str::to_owned);
    let created = file.moment("modified");
    file.fields.0.retain(|(key, value)| {
        !value.is_empty()
            && !BOOKKEEPING
                .iter()
                .chain(&["slug", "kind", "updated"])
                .any(|known| known.eq_ignore_ascii_case(key))
    });
    let said = file
        .fields
        .iter()
        .filter(|(key, _)| {
            keys::rank(key).is_none()
                || keys::is_late(key)
                || ["title", "why", "recall"].contains(key)
        })
        .flat_map(|(_, value)| value.scalars());
    let texts = said.chain([file.body()]).map(str::to_owned).collect();
    if let (None, Some(description)) = (
        file.text(Key::Title),
        file.text("description").map(str::to_owned),
    ) {
        file = file.with("description", "").with(Key::Title, description);
    }
    file.add_to_list(Key::Aliases, name.into_iter().collect());
    if file.text(Key::Created).is_none() {
        file.set(Key::Created, created);
    }
    (
        file.with(
            Key::Kind,
            if is_feedback {
                Kind::Correction
            } else {
                Kind::Insight
            }
            .name(),
        ),
        texts,
    )
}

impl LooseFile {
    /// Whether the store has this file's text, and the slug of the memory that has it or was
    /// imported from it.
    pub fn state(
        &self,
        view: &View,
        uncommitted: &HashSet<String>,
    ) -> Result<(FileState, Option<String>)> {
        let texts = self
            .bytes
            .as_ref()
            .map(|bytes| note(bytes).1)
            .unwrap_or_default();
        Ok(
            match (
                saved::memory_with_texts(view, &texts, uncommitted)?,
                saved::imported_from(view, &self.ids)?,
            ) {
                (Some(holder), _) => (FileState::Stored, Some(holder.slug)),
                (None, Some(earlier)) => (FileState::Changed, Some(earlier.row.slug)),
                (None, None) => (FileState::New, None),
            },
        )
    }

    /// A diff from the imported memory to the file as it is now.
    pub fn diff(&self, view: &View) -> Result<Option<String>> {
        let texts = saved::imported_from(view, &self.ids)?
            .zip(self.bytes.as_ref().ok())
            .map(|(entry, bytes)| {
                [entry.memory, note(bytes).0].map(|memory| wording::full_text(&memory) + "\n")
            });
        Ok(texts.map(|[stored, file]| unified_diff(&stored, &file)))
    }
}

impl Contents {
    pub fn topics(&self) -> Vec<String> {
        self.files.iter().map(|file| file.below.clone()).collect()
    }

    /// Why a file may never be removed, whether or not the store holds it.
    pub fn protection(&self, file: &Path) -> Option<&'static str> {
        let name = file.file_name().unwrap_or_default();
        match self.folder.agent {
            Agent::Codex => Some("Codex generates it"),
            _ if INSTRUCTION_FILES
                .iter()
                .any(|known| name.eq_ignore_ascii_case(known)) =>
            {
                Some("it is an instruction file")
            }
            _ if !self.folder.is_named && state::is_tracked(file) => {
                Some("a git repository tracks it; --dir on its folder overrides that")
            }
            _ => None,
        }
    }

    /// The domain for this folder's files. Its repository may already have one, from a checkout in a folder
    /// of another name.
    fn domain(&self, view: &View) -> Result<String> {
        let is_new = view.known_domain(&self.folder.domain).is_err();
        let is_same_history = |node: &Entry| {
            let commits = node.memory.list(read::FIRST_COMMITS);
            commits.is_empty()
                || self
                    .folder
                    .first_commit
                    .as_ref()
                    .is_none_or(|own| commits.contains(own))
        };
        let is_bound = |node: &&Entry| {
            self.folder.repo.as_ref().is_some_and(|repo| {
                node.memory.list(Key::Repos) == [repo.as_str()] && is_same_history(node)
            })
        };
        let node = view
            .domain_nodes()?
            .iter()
            .find(is_bound)
            .filter(|_| is_new);
        Ok(node
            .map_or(&self.folder.domain, |node| &node.row.domain)
            .clone())
    }

    /// Adds the new and changed files to `batch`, and returns how many items the store already holds. If
    /// `only` is not empty, just those files are looked at.
    pub fn gather(
        &self,
        view: &View,
        domain: Option<&str>,
        only: &[PathBuf],
        batch: &mut Batch,
    ) -> Result<usize> {
        let uncommitted = read::uncommitted(&view.first())?;
        let topics = self.topics();
        let own_domain = self.domain(view)?;
        let repo = SourceRepo::around("loose", &self.folder.path);
        let dates = repo.as_ref().map(|repo| repo.dates(&self.folder.path));
        let before = batch.items.len();
        let is_wanted = |file: &Path| {
            only.is_empty()
                || file
                    .canonicalize()
                    .is_ok_and(|real| only.iter().any(|named| real.starts_with(named)))
        };
        let summaries: Vec<_> = self
            .indexes
            .iter()
            .flat_map(|index| index.summaries(&topics))
            .collect();
        let mut stored = 0;
        let mut add = |label: &Path,
                       ids: Vec<String>,
                       file: Option<String>,
                       mut memory: Memory,
                       texts: &[String],
                       batch: &mut Batch| {
            if saved::imported_from(view, &ids)?.is_none()
                && saved::memory_with_texts(view, texts, &uncommitted)?.is_some()
            {
                stored += 1;
                return Ok::<_, Error>(());
            }
            let created = properties::created(&memory)
                .or(file.as_deref().and_then(properties::day_of_file))
                .or_else(|| written(dates.as_ref(), label))
                .filter(|created| created.instant() < view.now);
            memory.set(Key::Created, created.unwrap_or(Moment::At(view.now)));
            batch.items.push(
                Incoming {
                    label: label.display().to_string(),
                    file,
                    domain: domain.unwrap_or(&own_domain).into(),
                    // The user has just chosen to keep this note, so it must not count as stale.
                    memory: memory.with(Key::Updated, Moment::At(view.now)),
                    insisted: label.canonicalize().is_ok_and(|real| only.contains(&real)),
                    ..Incoming::default()
                }
                .with_ids(ids),
            );
            Ok(())
        };
        for file in self.files.iter().filter(|file| is_wanted(&file.path)) {
            match file.bytes.as_ref().map(|bytes| note(bytes)) {
                Ok((mut memory, texts)) => {
                    let said = summaries
                        .iter()
                        .filter(|(topic, _)| *topic == file.below)
                        .map(|(_, summary)| summary.as_str());
                    memory.set(
                        Key::Recall,
                        memory
                            .text(Key::Recall)
                            .into_iter()
                            .chain(said)
                            .collect::<Vec<_>>()
                            .join("\n"),
                    );
                    memory.add_to_list(Key::Aliases, vec![path::stem(&file.below).into()]);
                    let titles = self
                        .indexes
                        .iter()
                        .flat_map(|index| index.link_titles(&file.below, &topics));
                    let text = phrase_key(&wording::full_text(&memory));
                    memory.add_to_list(
                        Key::Aliases,
                        titles
                            .filter(|title| !text.contains(&phrase_key(title)))
                            .collect(),
                    );
                    let name = Some(file.below.clone()).filter(|name| is_good_name(name));
                    add(&file.path, file.ids.clone(), name, memory, &texts, batch)?;
                }
                Err(error) => batch
                    .skipped
                    .push(Skipped::new(file.path.display(), &error.message)),
            }
        }
        for index in self.indexes.iter().filter(|index| is_wanted(&index.path)) {
            let mut seen = HashSet::new();
            for fact in index
                .facts(&topics)
                .into_iter()
                .filter(|fact| seen.insert(fact.clone()))
            {
                let id = format!("{}#{}", id_of(&index.path), &digest(one_line(&fact))[..8]);
                add(
                    &index.path,
                    vec![id],
                    None,
                    Memory::new(Kind::Insight).with_body(&fact),
                    &[fact],
                    batch,
                )?;
            }
        }
        if let Some(repo) = self
            .folder
            .repo
            .as_deref()
            .filter(|_| domain.is_none() && batch.items.len() > before)
        {
            bind(
                view,
                &own_domain,
                repo,
                self.folder.first_commit.as_ref(),
                batch,
            )?;
        }
        Ok(stored)
    }
}

/// Binds a new domain to its repository. Binding one that is in use would take its notes out of
/// other projects' sessions.
fn bind(
    view: &View,
    domain: &str,
    repo: &str,
    first_commit: Option<&String>,
    batch: &mut Batch,
) -> Result<()> {
    if view.known_domain(domain).is_ok() {
        return Ok(());
    }
    let id = Some(format!("loose:domain/{}", view.domain(domain)?));
    if !batch.items.iter().any(|item| item.id == id) {
        batch.items.push(Incoming {
            label: format!("the domain {domain}"),
            id: id.clone(),
            domain: domain.into(),
            memory: Memory::new(Kind::Domain),
            ..Incoming::default()
        });
    }
    batch
        .items
        .iter_mut()
        .filter(|item| item.id == id)
        .for_each(|node| {
            node.memory.add_to_list(Key::Repos, vec![repo.into()]);
            node.memory
                .add_to_list(read::FIRST_COMMITS, Vec::from_iter(first_commit.cloned()));
        });
    Ok(())
}

/// Brings in what is new or changed. With `only`, just those files are looked at.
pub fn import(
    tx: &mut Tx,
    folders: &[Contents],
    domain: Option<&str>,
    only: &[PathBuf],
) -> Result<Report> {
    let mut batch = Batch::default();
    let stored = folders
        .iter()
        .map(|folder| folder.gather(tx.before, domain, only, &mut batch));
    let stored: usize = stored.sum::<Result<_>>()?;
    let mut importer = Importer::new(tx);
    importer.take(batch)?;
    let report = importer.finish("loose files")?;
    Ok(Report {
        unchanged: report.unchanged + stored,
        ..report
    })
}

/// How many files hold a text that the store lacks.
pub fn count_waiting(view: &View, folders: &[Contents]) -> Result<usize> {
    let (uncommitted, mut waiting) = (read::uncommitted(&view.first())?, 0);
    for file in folders.iter().flat_map(|folder| &folder.files) {
        let has_text = file
            .bytes
            .as_ref()
            .is_ok_and(|bytes| !bytes.trim_ascii().is_empty());
        waiting += usize::from(has_text && file.state(view, &uncommitted)?.0 != FileState::Stored);
    }
    Ok(waiting)
}
