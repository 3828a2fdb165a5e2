//! Reads agents' files of instructions, and makes a rule of each section.

mod files;
mod occasion;
mod reimport;
mod sections;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use self::files::{RulesFile, Search};
use self::occasion::{Dialect, Occasion, Use};
use self::reimport::ReadFile;
use self::sections::Section;
use crate::code::CodeRepo;
use crate::code::rules_files::{OF_FOLDER, OF_USER, TOOL};
use crate::error::{AtPath, Result, bail};
use crate::format::{Key, Kind, Memory, Source, path, rules_block, rules_text, slug};
use crate::ops::import::batch::{Batch, Incoming, Report, Skipped};
use crate::ops::import::source_files::{SourceRepo, lenient, origin, read_bytes};
use crate::ops::read::{self, GLOBAL};
use crate::stores::Tx;

/// The files whose hosts show comments to the model.
const WITH_VISIBLE_COMMENTS: [&str; 3] = ["GEMINI.md", ".cursorrules", "copilot-instructions.md"];

/// The rules that were read from a source, before they are imported.
pub struct Rules {
    batch: Batch,
    root: PathBuf,
    /// The prefixes of these rules' ids, best first.
    origins: Vec<String>,
    files: Vec<ReadFile>,
}

/// Reads the rules files in `source`. Those of `home` itself are for every project.
pub fn read(source: &Path, domain: Option<&str>, home: &Path) -> Result<Rules> {
    let (source, home) = (
        source.canonicalize().at(source)?,
        home.canonicalize().unwrap_or(home.into()),
    );
    let is_users = source == home
        || OF_USER
            .iter()
            .any(|file| source.starts_with(home.join(file).with_file_name("")));
    let mut rules = if is_users {
        Rules::new(home, vec![format!("{TOOL}:user")])
    } else {
        Rules::of_project(&source)
    };
    let domain = domain.or(is_users.then_some(GLOBAL)).unwrap_or_default();
    let Search { files, skipped, .. } = Search::run(&source, &rules.root, is_users);
    if skipped.is_empty() && !files.iter().any(|file| file.is_wanted) {
        bail!("{} has no rules file", source.display();
            "looked for CLAUDE.md, AGENTS.md, GEMINI.md, .claude/rules, .cursor/rules and Copilot's instruction files");
    }
    rules.batch.skipped = skipped;
    let mut parsed: Vec<_> = files.iter().map(|file| (file, parse(file))).collect();
    // A host loads rules that have globs after the files of all folders on the way to the matching file.
    parsed.sort_by_key(|(file, parsed)| {
        let Use {
            path, inherited, ..
        } = &file.uses[0];
        matches!(inherited, Some(Occasion::Files(_)))
            || parsed
                .as_ref()
                .is_ok_and(|(whole, _)| !occasion::own_globs(whole, path).is_empty())
    });
    for (number, (file, parsed)) in (1..).zip(parsed).filter(|(_, (file, _))| file.is_wanted) {
        let added =
            parsed.and_then(|(whole, text)| rules.add_file(file, number, &whole, &text, domain));
        rules.batch.skipped.extend(
            added
                .err()
                .map(|error| Skipped::new(&file.uses[0].path, error)),
        );
    }
    rules.batch.items = without_repeats(rules.batch.items);
    Ok(rules)
}

/// A file's front matter and body, and its whole text.
fn parse(file: &RulesFile) -> Result<(Memory, String)> {
    let bytes = read_bytes(&file.real)?;
    let text = Source::decode(&bytes).text;
    rules_block::find(&text)?;
    Ok((lenient(&bytes, false), text))
}

/// Drops repeated sections, since several agents' files often have the same text. The first stays, and takes
/// the ids of the others as former ids.
fn without_repeats(items: Vec<Incoming>) -> Vec<Incoming> {
    let (mut kept, mut places) = (Vec::<Incoming>::new(), HashMap::new());
    for item in items {
        let rule = &item.memory;
        let occasion = (rule.list(Key::Paths), read::has_own_triggers(rule));
        match places.entry((
            reimport::anchor(&item.label).to_owned(),
            rules_block::lines(rule.body()),
            occasion,
        )) {
            Entry::Occupied(first) => {
                let first: &mut Incoming = &mut kept[*first.get()];
                first.former_ids.extend(item.ids().cloned());
            }
            Entry::Vacant(place) => {
                place.insert(kept.len());
                kept.push(item);
            }
        }
    }
    kept
}

impl Rules {
    fn new(root: PathBuf, origins: Vec<String>) -> Self {
        Self {
            batch: Batch::default(),
            root,
            origins,
            files: Vec::new(),
        }
    }

    fn of_project(source: &Path) -> Self {
        let folder = if source.is_file() {
            source.with_file_name("")
        } else {
            source.into()
        };
        let SourceRepo { repo, mut origins } = SourceRepo::of(TOOL, CodeRepo::at(&folder));
        origins.push(origin(TOOL, repo.root()));
        let mut rules = Self::new(repo.root().into(), origins);
        rules.batch.repo = Some(repo.root().into());
        rules
    }

    /// Adds the rules of the file that has this `number` in the order of loading.
    fn add_file(
        &mut self,
        file: &RulesFile,
        number: u32,
        whole: &Memory,
        text: &str,
        domain: &str,
    ) -> Result<()> {
        let path = &file.uses[0].path;
        let occasion = Occasion::of(whole, &file.uses);
        let mut shared = Memory::new(Kind::Rule);
        occasion.apply(&mut shared);
        read::check_triggers(&shared)?;
        let doubts = occasion::not_understood(whole, path).into_iter();
        self.batch
            .not_understood
            .extend(doubts.map(|doubt| format!("{path}: {doubt}")));
        let body = visible_body(whole, path);
        if body != whole.body() {
            self.batch.notes.push(format!(
                "{path}: its comments are left out, as Claude Code hides them from the model"
            ));
        }
        let is_on_request = occasion == Occasion::OnRequest;
        let parts = match whole
            .text("description")
            .filter(|_| is_on_request && !body.is_empty())
        {
            // Its host loads the file whole, for the task that the description names.
            Some(description) => vec![Part {
                anchor: String::new(),
                title: description.into(),
                text: &body,
            }],
            None => {
                shared.set(Key::Recall, whole.text("description"));
                parts(&body, whole, path)
            }
        };
        for (
            section,
            Part {
                anchor,
                title,
                text,
            },
        ) in (1..).zip(parts)
        {
            let paths = file.uses.iter().map(|place| &place.path);
            let ids = paths.flat_map(|path| {
                self.origins
                    .iter()
                    .map(move |origin| format!("{origin}/{path}"))
            });
            let item = Incoming {
                label: format!("{path}#{anchor}"),
                domain: domain.into(),
                memory: shared.clone().with(Key::Title, title).with_body(text),
                order: Some(format!("{number}.{section}")),
                ..Incoming::default()
            };
            self.batch
                .items
                .push(item.with_ids(ids.map(|id| format!("{id}#{anchor}")).collect()));
        }
        self.files.extend(file.uses.iter().map(|place| ReadFile {
            path: place.path.clone(),
            lines: rules_block::lines(text),
            is_one_rule: is_on_request,
        }));
        Ok(())
    }

    pub fn import(&self, tx: &mut Tx) -> Result<Report> {
        reimport::import(
            tx,
            self.batch.clone(),
            &self.root,
            &self.origins,
            &self.files,
        )
    }
}

/// The text of a file that its host shows to the model.
fn visible_body(whole: &Memory, file: &str) -> String {
    match Dialect::of(file) == Dialect::Claude
        && !WITH_VISIBLE_COMMENTS.contains(&path::file_name(file))
    {
        true => rules_text::without_hidden_comments(whole.body()),
        false => whole.body().into(),
    }
}

/// The part of a file that makes one rule.
struct Part<'t> {
    /// The name of its section, which no other part of the file has.
    anchor: String,
    title: String,
    text: &'t str,
}

fn parts<'t>(body: &'t str, whole: &Memory, file: &str) -> Vec<Part<'t>> {
    let (own_title, sections) = sections::of(body);
    let is_general = OF_FOLDER.iter().any(|known| file.ends_with(known));
    let name = path::file_name(file)
        .split('.')
        .find(|part| !part.is_empty())
        .filter(|_| !is_general);
    let file_title = own_title
        .as_deref()
        .or(whole.text("name"))
        .or(whole.text("description"))
        .or(name)
        .unwrap_or(file);
    let mut anchors = HashSet::new();
    let part = |Section { headings, text }| {
        let words = slug::words(&headings.join(" "));
        let numbered = (2..).map(|number| format!("{words}~{number}"));
        let anchor = [words.clone()]
            .into_iter()
            .chain(numbered)
            .find(|anchor| anchors.insert(anchor.clone()));
        // A file about one subject names it in its title, which then goes before each section's heading.
        let lead = match headings.is_empty() {
            true => Some(file_title),
            false => own_title.as_deref().filter(|_| !is_general),
        };
        let names: Vec<_> = lead
            .into_iter()
            .chain(headings.iter().map(String::as_str))
            .collect();
        Part {
            anchor: anchor.unwrap_or_default(),
            title: names.join(": "),
            text,
        }
    };
    sections.into_iter().map(part).collect()
}
