//! Matches the sections of rules files with the rules that an earlier import made of them.

use std::path::Path;

use crate::code::rules_files;
use crate::error::Result;
use crate::format::{Key, Kind, Memory, rules_block};
use crate::index::{Entry, Filter, Order, State};
use crate::ops::import::batch::{Batch, Incoming, Report};
use crate::ops::import::importer::Importer;
use crate::stores::Tx;

const LEFT_ITS_FILE: &str = "its section is no longer in the file that it was imported from";

/// A rules file that this import has read.
pub struct ReadFile {
    pub path: String,
    /// Its text, as `rules_block::lines` gives it.
    pub lines: Vec<String>,
    /// Whether the file is kept whole, so that no rule may remain for one of its sections.
    pub is_one_rule: bool,
}

/// The part of an id or a label that names the section.
pub fn anchor(id: &str) -> &str {
    id.rsplit_once('#').map_or("", |(_, anchor)| anchor)
}

/// Imports the batch, and archives each rule whose section was taken out of its file. If the whole file is
/// gone, its rules stay, since the user has replaced it with memrepo.
pub fn import(
    tx: &mut Tx,
    mut batch: Batch,
    root: &Path,
    origins: &[String],
    files: &[ReadFile],
) -> Result<Report> {
    let filter = Filter {
        state: State::Any,
        ..Filter::of_kind(Kind::Rule)
    };
    let mut earlier =
        tx.before
            .index
            .entries(tx.before.index.rows(&filter, Order::OldestFirst, None)?)?;
    earlier.retain(|entry| {
        origins
            .iter()
            .any(|origin| id(&entry.memory).starts_with(&format!("{origin}/")))
    });
    follow_moved_sections(&mut batch.items, &earlier, root);
    earlier.retain(
        |Entry {
             row, memory: rule, ..
         }| {
            let file = files
                .iter()
                .find(|file| Some(file.path.as_str()) == rules_files::source_path(rule));
            !row.archived
                && !batch.items.iter().any(|item| is_source_of(item, rule))
                && file
                    .is_some_and(|file| file.is_one_rule || !rules_block::holds(&file.lines, rule))
        },
    );
    batch.notes.extend(earlier.iter().map(|entry| {
        let slug = &entry.row.slug;
        format!(
            "{slug} is archived, since {LEFT_ITS_FILE}; `memrepo restore {slug}` brings it back"
        )
    }));
    let now = tx.moment();
    let mut importer = Importer::new(tx);
    importer.take(batch)?;
    for entry in earlier {
        importer.change(&entry.row.path, |rule| {
            rule.archive(now, Some(LEFT_ITS_FILE));
            // With no source, the rule stays if the user restores it.
            rule.set(Key::Source, "");
        })?;
    }
    importer.finish("rules files")
}

fn id(rule: &Memory) -> &str {
    rule.source("id").unwrap_or_default()
}

fn is_source_of(item: &Incoming, rule: &Memory) -> bool {
    item.ids().any(|own| own == id(rule))
}

/// Gives a section that was renamed, or moved to another file, the id of the rule that it already is.
fn follow_moved_sections(items: &mut [Incoming], earlier: &[Entry], root: &Path) {
    for rule in earlier.iter().map(|entry| &entry.memory) {
        if items.iter().any(|item| is_source_of(item, rule)) {
            continue;
        }
        let is_file_gone =
            rules_files::source_path(rule).is_some_and(|file| !root.join(file).exists());
        let is_same = |item: &Incoming| {
            let has_its_name = !anchor(id(rule)).is_empty()
                && anchor(&item.label) == anchor(id(rule))
                && item.memory.list(Key::Paths) == rule.list(Key::Paths);
            (item.memory.body() == rule.body() && !rule.body().is_empty())
                || (is_file_gone && has_its_name)
        };
        let is_new = |item: &Incoming| {
            !earlier
                .iter()
                .any(|known| is_source_of(item, &known.memory))
        };
        if let Some(item) = items.iter_mut().find(|item| is_same(item) && is_new(item)) {
            item.former_ids.push(id(rule).into());
        }
    }
}
