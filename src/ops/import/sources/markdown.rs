//! Any folder of Markdown, Obsidian vaults included.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::relations;
use crate::code::CodeRepo;
use crate::error::{AtPath, Result};
use crate::format::{Key, Kind, Memory, links, markdown, path, properties, repair, slug};
use crate::ops::import::batch::{Attachment, Batch, Incoming, Skipped};
use crate::ops::import::source_files::{
    Found, Ignores, SourceRepo, folder_name, lenient, origin, project_around, read_bytes, walk,
    written,
};

/// Reads a folder of notes. A folder inside a code repository goes into that repository's domain, and
/// otherwise its top folders become domains. Names and subfolders stay, so that links hold.
pub fn read(source: &Path, domain: Option<&str>) -> Result<Batch> {
    let home = folder_name(if source.is_file() {
        source.parent().unwrap_or(source)
    } else {
        source
    });
    // A repository that holds nothing but the notes, such as a vault under git, is not a project that they
    // are about.
    let is_vault = |repo: &CodeRepo| {
        repo.is_rooted_at(source)
            || [".obsidian", "logseq"]
                .iter()
                .any(|mark| repo.root().join(mark).is_dir())
    };
    let owner = project_around(source).filter(|repo| !is_vault(repo));
    let is_logseq = source
        .ancestors()
        .take(2)
        .any(|folder| folder.join("logseq/config.edn").is_file());
    // Every Logseq graph has the top folders `pages` and `journals`, so those would mix two graphs up.
    let domain = domain
        .or(owner.as_ref().map(|_| ""))
        .or(is_logseq.then_some(&*home));
    let place = |below: &str| {
        let split = below.split_once('/').filter(|_| domain.is_none());
        let (top, below) = split.unwrap_or((domain.unwrap_or(&home), below));
        (top.into(), below.into())
    };
    let mut batch = each_file("markdown", source, place, |mut item| {
        let note = &mut item.memory;
        if note.text(Key::Kind).is_none() {
            // Outside basic-memory, `type: rule` may mark a page about a lint rule, which must not steer agents.
            let kind = note.kind_of_type().filter(|kind| *kind != Kind::Rule);
            note.set(
                Key::Kind,
                kind.or(Some(note.kind()).filter(|kind| *kind != Kind::Domain))
                    .unwrap_or(Kind::Document)
                    .name(),
            );
        }
        // The page may land outside a folder `pages`, where its first heading would count as its title.
        if is_logseq
            && markdown::opening_heading(note.body()).is_some()
            && note.text(Key::Title).is_none()
        {
            let stated = markdown::property(note.body(), |key| key.eq_ignore_ascii_case("title"))
                .map(str::to_owned);
            note.set(
                Key::Title,
                stated.or(path::typed_name(&note.path, &note.fields)),
            );
        }
        Ok(item)
    })?;
    relations::carry_over(&mut batch);
    batch.repo = owner.map(|repo| repo.root().into());
    Ok(batch)
}

/// Reads each Markdown file, and lets `shape` finish it or say why it is skipped. `place` gives the domain
/// for a path in the source, and the path below that.
pub fn each_file(
    tool: &str,
    source: &Path,
    place: impl Fn(&str) -> (String, String),
    mut shape: impl FnMut(Incoming) -> Result<Incoming>,
) -> Result<Batch> {
    source.metadata().at(source)?;
    let (mut batch, origin, repo) = (
        Batch::default(),
        origin(tool, source),
        SourceRepo::around(tool, source),
    );
    let mut files = walk(
        source,
        if repo.is_some() {
            Ignores::Repo
        } else {
            Ignores::Own
        },
        &mut batch.skipped,
    );
    files.retain(|file| !path::is_backup(&file.below));
    if files.is_empty()
        && source
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_some())
    {
        batch.skipped.push(Skipped::new(
            source.display(),
            "it holds only what is hidden, empty or ignored by git",
        ));
    }
    let dates = repo.as_ref().map(|repo| repo.dates(source));
    let mut others = Vec::new();
    for file in files {
        let Some(name) = path::as_markdown(&file.below) else {
            others.push(file);
            continue;
        };
        let (domain, below) = place(&name);
        let read = |bytes: Vec<u8>| {
            let mut memory = Memory {
                path: name,
                ..lenient(&bytes, false)
            };
            if memory.fields.get(Key::Created).is_empty()
                && repair::unreadable_value(&memory).is_none()
            {
                let created = properties::created(&memory)
                    .or(properties::updated(&memory))
                    .or_else(|| written(dates.as_ref(), &file.path));
                memory.set(Key::Created, created);
            }
            let ids = repo
                .iter()
                .flat_map(|repo| repo.ids(&file.path))
                .chain([format!("{origin}/{}", file.below)]);
            let item = Incoming {
                label: file.below.clone(),
                domain,
                file: Some(below),
                memory,
                ..Incoming::default()
            };
            shape(item.with_ids(ids.collect()))
        };
        match read_bytes(&file.path).and_then(read) {
            Ok(item) => batch.items.push(item),
            Err(error) => batch.skipped.push(Skipped::new(&file.below, error.message)),
        }
    }
    let linked = linked(&batch.items, &others);
    keep_targets(&mut batch.items, &others, &place);
    for Found {
        path: source,
        below: label,
    } in others
    {
        let (domain, file) = place(&label);
        match linked.contains(&label) {
            true => batch.attachments.push(Attachment {
                label,
                source,
                domain,
                file,
            }),
            false => batch.skipped.push(Skipped::new(
                label,
                "it is not Markdown, and no note links to it",
            )),
        }
    }
    Ok(batch)
}

/// The paths of those `files` that the notes link to, in their text or in a key such as `cover`.
fn linked(notes: &[Incoming], files: &[Found]) -> BTreeSet<String> {
    let key = |file: &str| slug::lookup_key(path::file_name(file));
    let mut by_name = HashMap::<_, Vec<_>>::new();
    files.iter().for_each(|file| {
        by_name
            .entry(key(&file.below))
            .or_default()
            .push(file.below.as_str())
    });
    let mut linked = BTreeSet::new();
    for Incoming { label, memory, .. } in notes.iter().filter(|_| !files.is_empty()) {
        let values = memory.fields.iter().flat_map(|(_, value)| value.scalars());
        let in_texts = values
            .clone()
            .chain([memory.body()])
            .flat_map(links::to_attachments);
        for link in in_texts.chain(values.map(str::to_owned)) {
            let namesakes = by_name.get(&key(&link)).into_iter().flatten().copied();
            linked.extend(links::nearest(label, &link, namesakes).map(str::to_owned));
        }
    }
    linked
}

/// Keeps links pointing at the same files after the import, which renames top folders and moves top-level
/// files into a folder. A link that would then lead to another file of the same name gets the whole path.
fn keep_targets(
    notes: &mut [Incoming],
    others: &[Found],
    place: impl Fn(&str) -> (String, String),
) {
    let key = |file: &str| slug::lookup_key(path::file_name(file));
    let moved = |file: &str| {
        let (domain, below) = place(file);
        (!domain.is_empty()).then(|| format!("{}/{below}", slug::domain(&domain)))
    };
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for file in notes
        .iter()
        .map(|note| &note.memory.path)
        .chain(others.iter().map(|file| &file.below))
    {
        by_name
            .entry(key(file))
            .or_default()
            .extend(moved(file).map(|new| (file.clone(), new)));
    }
    by_name.retain(|_, namesakes| namesakes.len() > 1);
    for Incoming { memory, .. } in notes.iter_mut().filter(|_| !by_name.is_empty()) {
        let Some(new_from) = moved(&memory.path) else {
            continue;
        };
        let new_path = |link: &str| {
            let namesakes = by_name.get(&key(link))?;
            let meant = links::nearest(
                &memory.path,
                link,
                namesakes.iter().map(|(old, _)| old.as_str()),
            )
            .and_then(moved)?;
            let found = links::nearest(
                &new_from,
                link,
                namesakes.iter().map(|(_, new)| new.as_str()),
            );
            (found != Some(&meant)).then_some(meant)
        };
        memory.body = links::repointed(
            &memory.body,
            &memory.path,
            new_from.matches('/').count(),
            new_path,
        );
    }
}
