//! Erases from the digests of past sessions. Digests are in no git repository, so they have no history to
//! rewrite. But the transcripts that they were made from remain, and reading those again must not bring the
//! erased text back.

use super::report::{File, Report};
use super::rules::eraser::Eraser;
use super::rules::forms;
use crate::error::{Result, bail};
use crate::ops::sessions::take_in;
use crate::sessions::{Config, Digests, ERASED_MARK, Ledger, STORE, reference};
use crate::stores::OpenStore;

/// The shortest line of an erased memory that is also erased from digests. A shorter line could appear
/// there by chance.
const LEAST_LINE_BYTES: usize = 30;
const MAX_LINES: usize = 50;

/// Loads the settings for past sessions even if `sessions.keep` is off, since digests remain on disk after
/// it is switched off.
fn config(store: &OpenStore) -> Result<Option<Config>> {
    store.settings().sessions.map(|load| load()).transpose()
}

/// Deletes whole sessions, or with `is_preview` only names them.
pub fn delete(store: &OpenStore, references: &[String], is_preview: bool) -> Result<Report> {
    take_in(store)?;
    let (config, timeout) = (config(store)?, store.settings().index_timeout());
    let Some((config, digests)) = config.as_ref().zip(
        config
            .as_ref()
            .map(|config| Digests::existing(config, timeout))
            .transpose()?
            .flatten(),
    ) else {
        bail!("no past session is kept"; "give a memory, or a text with --text");
    };
    let _lock = Ledger::open(config, timeout)?;
    digests.refresh()?;
    let mut names = Vec::new();
    for wanted in references {
        let (rows, turn) = digests.find(wanted)?;
        if turn.is_some() {
            store.notice(format!(
                "{wanted} is one turn, but the whole session is erased"
            ));
        }
        names.extend(
            digests
                .index
                .of_session(&rows[0].session)?
                .into_iter()
                .map(|row| row.name),
        );
    }
    if !is_preview {
        names.iter().try_for_each(|name| digests.delete(name))?;
        digests.index.compact()?;
    }
    let files = names.iter().map(|name| File {
        path: reference(name, None),
        removed: true,
        line: None,
    });
    Ok(Report {
        erased: !is_preview,
        store: STORE.into(),
        files: files.collect(),
        ..Report::default()
    })
}

/// The strings to erase from digests: the erased texts and slugs, and the longer lines of the erased
/// memories.
fn texts(eraser: &Eraser) -> Vec<&str> {
    let given = eraser.erasures().flat_map(|erasure| {
        erasure
            .texts
            .iter()
            .chain(erasure.renamed.keys())
            .chain(&erasure.slugs)
    });
    let lines = eraser.erasures().flat_map(|erasure| {
        erasure
            .lines
            .iter()
            .flatten()
            .filter(|line| !erasure.spared_lines.contains(*line))
    });
    given
        .chain(
            lines
                .filter(|line| line.len() >= LEAST_LINE_BYTES)
                .take(MAX_LINES),
        )
        .map(String::as_str)
        .collect()
}

/// Replaces what is erased in every digest, or with `is_preview` only searches for it. Returns the
/// references of the digests that held it.
pub fn clean(store: &OpenStore, eraser: &Eraser, is_preview: bool) -> Result<Vec<String>> {
    take_in(store)?;
    let Some(config) = config(store)? else {
        return Ok(Vec::new());
    };
    let (texts, timeout) = (texts(eraser), store.settings().index_timeout());
    let digests = Digests::existing(&config, timeout)?;
    // Even without digests, the ledger has to record the erasure: the user may agree to keep sessions
    // later, and today's transcripts are then read.
    if digests.is_none() && (is_preview || config.is_blank()) {
        return Ok(Vec::new());
    }
    let ledger = Ledger::open(&config, timeout)?;
    if !is_preview {
        ledger.note_erased(texts.iter().copied())?;
    }
    let (Some(digests), Some(search)) = (digests, forms::spellings(texts)?) else {
        return Ok(Vec::new());
    };
    let mut held = Vec::new();
    for name in digests.on_disk().into_keys() {
        let (mut digest, mut holds_it) = (digests.read(&name)?.unwrap_or_default(), false);
        digest.change_texts(|text| {
            if search.is_match(text.as_bytes()) {
                *text = String::from_utf8_lossy(
                    &search.replace_all(text.as_bytes(), ERASED_MARK.as_bytes()),
                )
                .into();
                holds_it = true;
            }
        });
        if holds_it && !is_preview {
            digests.write(&name, &digest)?;
        }
        held.extend(holds_it.then(|| reference(&name, None)));
    }
    if !is_preview {
        // The index may have the words of a digest that was deleted earlier, so it is made anew.
        drop(digests);
        Digests::discard_index(&config);
        Digests::open(&config, timeout)?.refresh()?;
    }
    held.sort();
    Ok(held)
}
