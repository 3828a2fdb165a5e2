//! Agents' files of instructions, as a rule for each section.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::sections::{self, Section};
use crate::code::CodeRepo;
use crate::code::rules_files::{
    self, CLAUDE_RULES, COPILOT_RULES, CURSOR_RULES, OF_FOLDER, OF_USER, TOOL,
};
use crate::error::{AtPath, Result, bail};
use crate::format::{Key, Kind, Memory, Source, path, rules_block, slug};
use crate::index::{Filter, Order, State};
use crate::ops::import::batch::{Batch, Incoming, Report, Skipped};
use crate::ops::import::importer::Importer;
use crate::ops::import::source_files::{Ignores, SourceRepo, lenient, origin, read_bytes, walker};
use crate::ops::read::{self, GLOBAL};
use crate::stores::Tx;

const LEFT_ITS_FILE: &str = "its section is no longer in the file that it was imported from";

pub struct Rules {
    batch: Batch,
    root: PathBuf,
    /// What the ids of these rules begin with.
    origins: Vec<String>,
    /// The path and the lines of each file that was read.
    files: Vec<(String, Vec<String>)>,
}

/// The rules of `home` itself are for every project.
pub fn read(source: &Path, domain: Option<&str>, home: &Path) -> Result<Rules> {
    let (source, home) = (
        source.canonicalize().at(source)?,
        home.canonicalize().unwrap_or(home.into()),
    );
    let is_users = source == home
        || OF_USER
            .iter()
            .any(|file| source.starts_with(home.join(file).with_file_name("")));
    let folder = if source.is_file() {
        source.with_file_name("")
    } else {
        source.clone()
    };
    let SourceRepo { repo, mut origins } = SourceRepo::of(TOOL, CodeRepo::at(&folder));
    let root = if is_users { &home } else { repo.root() };
    origins = if is_users {
        vec![format!("{TOOL}:user")]
    } else {
        [origins, vec![origin(TOOL, root)]].concat()
    };
    let mut rules = Rules {
        batch: Batch::default(),
        root: root.into(),
        origins,
        files: Vec::new(),
    };
    rules.batch.repo = (!is_users).then(|| root.into());
    let domain = domain.or(is_users.then_some(GLOBAL)).unwrap_or_default();
    let found = find(&source, root, is_users);
    if found.is_empty() {
        bail!("{} has no rules file", source.display();
            "looked for CLAUDE.md, AGENTS.md, GEMINI.md, .claude/rules, .cursor/rules and Copilot's instruction files");
    }
    let mut seen = HashSet::new();
    for (file, folder) in found {
        match rules.add_file(root, &file, &folder, domain) {
            // One text often stands in several agents' files.
            Ok(items) => rules.batch.items.extend(items.into_iter().filter(
                |Incoming { memory, label, .. }| {
                    seen.insert((
                        anchor(label).to_owned(),
                        rules_block::lines(memory.body()),
                        memory.list(Key::Paths),
                    ))
                },
            )),
            Err(error) => rules.batch.skipped.push(Skipped::new(file, error)),
        }
    }
    Ok(rules)
}

/// The part of an id or a label that names the section.
fn anchor(id: &str) -> &str {
    id.rsplit_once('#').map_or("", |(_, anchor)| anchor)
}

/// The path of each file from the root, and the folder that it is about.
fn find(source: &Path, root: &Path, is_users: bool) -> Vec<(String, String)> {
    let below = |file: &Path| {
        Some(
            file.strip_prefix(root)
                .ok()?
                .to_str()?
                .replace(std::path::MAIN_SEPARATOR, "/"),
        )
    };
    let files_in = |folder: PathBuf, ignores| {
        walker(&folder, ignores)
            .build()
            .flatten()
            .map(ignore::DirEntry::into_path)
    };
    // People keep their own rules out of git, so at the root it does not matter what that ignores.
    let (named, lists) = match is_users {
        true => (&OF_USER[..], &[CLAUDE_RULES][..]),
        false => (
            &OF_FOLDER[..],
            &[CLAUDE_RULES, CURSOR_RULES, COPILOT_RULES][..],
        ),
    };
    let mut files: Vec<_> = named.iter().map(|name| root.join(name)).collect();
    files.extend(
        lists
            .iter()
            .flat_map(|list| files_in(root.join(list), Ignores::None)),
    );
    if !is_users {
        files.extend(files_in(
            source.into(),
            if root.join(".git").exists() {
                Ignores::Repo
            } else {
                Ignores::Own
            },
        ));
    }
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    for file in files
        .into_iter()
        .chain([source.into()])
        .filter(|file| file.starts_with(source))
    {
        let Some(path) = below(&file) else { continue };
        let folder = rules_files::folder_of(&path)
            .or((file == source).then_some(""))
            .map(|folder| if is_users { "" } else { folder });
        let Some(folder) = folder.filter(|_| file.is_file()) else {
            continue;
        };
        // An agent may be told to read the README, which does not make that a list of rules.
        let is_readme = |file: &PathBuf| {
            file.file_stem()
                .is_some_and(|stem| stem.eq_ignore_ascii_case("README"))
                && file != source
        };
        for taken in rules_files::with_imports(file)
            .into_iter()
            .filter(|file| !is_readme(file))
        {
            // A repository must not be able to have a private file of the user's imported.
            let real = taken
                .canonicalize()
                .ok()
                .filter(|real| is_users || real.starts_with(root));
            if real.is_some_and(|real| seen.insert(real)) {
                found.extend(below(&taken).map(|path| (path, folder.to_owned())));
            }
        }
    }
    found
}

impl Rules {
    fn add_file(
        &mut self,
        root: &Path,
        file: &str,
        folder: &str,
        domain: &str,
    ) -> Result<Vec<Incoming>> {
        let bytes = read_bytes(&root.join(file).canonicalize()?)?;
        let text = Source::decode(&bytes).text;
        rules_block::find(&text)?;
        let whole = lenient(&bytes, false);
        let mut shared = Memory::new(Kind::Rule).with(Key::Recall, whole.text("description"));
        let name = path::file_name(file)
            .split('.')
            .find(|part| !part.is_empty())
            .unwrap_or(file);
        match paths(&whole, file, folder) {
            Some(paths) => shared.set_list(Key::Paths, paths),
            None => {
                let words = slug::words(name)
                    .trim_start_matches(|c: char| c.is_ascii_digit() || c == '-')
                    .replace('-', " ");
                self.batch.notes.push(format!("{file} names no files and is not always on, so it arrives on a prompt with {words:?}"));
                shared.add_to_list(Key::Keywords, vec![words, name.to_lowercase()]);
            }
        }
        read::check_triggers(&shared)?;
        self.files.push((file.into(), rules_block::lines(&text)));
        let (mut items, mut anchors) = (Vec::new(), HashSet::new());
        let (own_title, sections) = sections::of(whole.body());
        let is_general = OF_FOLDER.iter().any(|known| file.ends_with(known));
        let stated = whole
            .text("name")
            .or(whole.text("description"))
            .map(str::to_owned);
        let file_title = own_title
            .clone()
            .or(stated)
            .unwrap_or(if is_general { file } else { name }.into());
        for Section { headings, text } in sections {
            let words = slug::words(&headings.join(" "));
            let mut numbered = (1..).map(|number| {
                if number == 1 {
                    words.clone()
                } else {
                    format!("{words}~{number}")
                }
            });
            let anchor = numbered
                .find(|anchor| anchors.insert(anchor.clone()))
                .unwrap_or_default();
            // A file about one subject names that in its title.
            let lead = if headings.is_empty() {
                Some(&file_title)
            } else {
                own_title.as_ref().filter(|_| !is_general)
            };
            let title = lead
                .into_iter()
                .chain(&headings)
                .map(String::as_str)
                .collect::<Vec<_>>()
                .join(": ");
            let memory = shared.clone().with(Key::Title, title).with_body(text);
            let item = Incoming {
                label: format!("{file}#{anchor}"),
                domain: domain.into(),
                memory,
                ..Incoming::default()
            };
            items.push(
                item.with_ids(
                    self.origins
                        .iter()
                        .map(|origin| format!("{origin}/{file}#{anchor}"))
                        .collect(),
                ),
            );
        }
        Ok(items)
    }

    /// A rule whose section was taken out is archived. If its whole file is gone, the user has moved in, and
    /// it stays.
    pub fn import(&self, tx: &mut Tx) -> Result<Report> {
        let filter = Filter {
            state: State::Any,
            ..Filter::of_kind(Kind::Rule)
        };
        let mut earlier =
            tx.before
                .index
                .entries(tx.before.index.rows(&filter, Order::OldestFirst, None)?)?;
        let id = |rule: &Memory| rule.source("id").unwrap_or_default().to_owned();
        earlier.retain(|entry| {
            self.origins
                .iter()
                .any(|origin| id(&entry.memory).starts_with(&format!("{origin}/")))
        });
        let mut batch = self.batch.clone();
        let has = |batch: &Batch, rule: &Memory| {
            batch
                .items
                .iter()
                .flat_map(Incoming::ids)
                .any(|other| *other == id(rule))
        };
        // A section that was renamed, or moved to another file, is the same rule.
        for entry in earlier
            .iter()
            .filter(|entry| !has(&self.batch, &entry.memory))
        {
            let is_new = |item: &Incoming| {
                !earlier
                    .iter()
                    .any(|known| item.ids().any(|own| *own == id(&known.memory)))
            };
            let (rule, old_id) = (&entry.memory, id(&entry.memory));
            let is_gone =
                rules_files::source_path(rule).is_some_and(|file| !self.root.join(file).exists());
            let is_it = |item: &Incoming| {
                let has_its_name = !anchor(&old_id).is_empty()
                    && anchor(&item.label) == anchor(&old_id)
                    && item.memory.list(Key::Paths) == rule.list(Key::Paths);
                (item.memory.body() == rule.body() && !rule.body().is_empty())
                    || (is_gone && has_its_name)
            };
            if let Some(item) = batch
                .items
                .iter_mut()
                .find(|item| is_it(item) && is_new(item))
            {
                item.former_ids.push(old_id);
            }
        }
        let mut changes = Vec::new();
        for entry in &earlier {
            let (rule, slug) = (&entry.memory, &entry.row.slug);
            let file = self
                .files
                .iter()
                .find(|(file, _)| Some(file.as_str()) == rules_files::source_path(rule));
            if !has(&batch, rule)
                && !entry.row.archived
                && file.is_some_and(|(_, lines)| !rules_block::holds(lines, rule))
            {
                batch.notes.push(format!("{slug} is archived, since {LEFT_ITS_FILE}; `memrepo restore {slug}` brings it back"));
                changes.push(entry);
            }
        }
        let now = tx.moment();
        let mut importer = Importer::new(tx);
        importer.take(batch)?;
        for entry in changes {
            importer.change(&entry.row.path, |rule| {
                rule.archive(now, Some(LEFT_ITS_FILE));
                // With no source, it stays if the user restores it.
                rule.set(Key::Source, "");
            })?;
        }
        importer.finish("rules files")
    }
}

/// The globs that a file's rules are for, or none for all files. None if its agent loads it only on request.
fn paths(file: &Memory, name: &str, folder: &str) -> Option<Vec<String>> {
    let listed = ["paths", "globs", "applyTo"]
        .into_iter()
        .flat_map(|key| file.list(key));
    let mut globs: Vec<_> = listed
        .flat_map(|item| {
            let parts = crate::format::split_commas(&item).into_iter();
            parts
                .map(|glob| glob.trim_matches(['"', '\'']).to_owned())
                .collect::<Vec<_>>()
        })
        .collect();
    let is_always = file.flag("alwaysApply")
        || globs
            .iter()
            .any(|glob| ["*", "**", "**/*"].contains(&glob.as_str()));
    if is_always {
        globs.clear();
    } else if globs.is_empty() && (name.ends_with(".mdc") || name.ends_with(".instructions.md")) {
        return None;
    }
    if globs.is_empty() && !folder.is_empty() {
        globs.push("**".into());
    }
    let placed = |glob: String| match glob.contains('/') || glob == "**" {
        _ if folder.is_empty() || glob.starts_with(folder) => glob,
        true => format!("{folder}{}", glob.trim_start_matches("./")),
        false => format!("{folder}**/{glob}"),
    };
    Some(globs.into_iter().map(placed).collect())
}
