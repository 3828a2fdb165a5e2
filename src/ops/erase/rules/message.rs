//! Erases from a commit's message.

use std::borrow::Cow;

use super::eraser::Eraser;
use super::erasure::Erasure;
use super::forms;
use crate::error::Result;
use crate::format::marker;
use crate::store::commit::message::{AGENT, CLONE, ERASED, MARKER, OPERATION, SLUG, UNDOES};
use crate::store::commit::{Operation, Parsed};

/// How a commit's own change relates to what is erased.
pub enum Concern<'e> {
    None,
    /// The commit added, changed or removed the text, or an edge to the memory.
    Mentions,
    /// The commit changed an erased memory, and with `and_others` other memories too.
    Changes {
        erasure: &'e Erasure,
        and_others: bool,
    },
}

/// A message without what is erased. In memrepo's own trailers, only slugs and agents' names change.
pub fn rewritten(eraser: &Eraser, message: &[u8], concern: &Concern) -> Result<Vec<u8>> {
    let lossy = String::from_utf8_lossy(message);
    let parsed = Parsed::new(&lossy);
    let start = format!("\n{OPERATION}: ");
    let trailers_at = message
        .windows(start.len())
        .rposition(|window| window == start.as_bytes())
        .filter(|_| parsed.operation().is_some());
    let (prose, trailers) = message.split_at(trailers_at.unwrap_or(message.len()));
    let prose = &*eraser.shortened_slugs(prose.into());
    let mut new = match concern {
        Concern::None => eraser.text(prose).into_owned(),
        Concern::Mentions => eraser.shortened(eraser.text(prose)).into_owned(),
        Concern::Changes {
            erasure,
            and_others,
        } => {
            let is_general = matches!(parsed.operation(), Some(Operation::Init | Operation::Sync));
            match *and_others || is_general {
                true => without_memory(eraser.shortened(eraser.text(prose)), erasure)?,
                false => only_operation(&parsed, erasure).into_bytes(),
            }
        }
    };
    for line in trailers.split_inclusive(|byte| *byte == b'\n') {
        let name = [SLUG, AGENT]
            .iter()
            .find(|key| line.starts_with(key.as_bytes()));
        let is_fixed = [OPERATION, CLONE, UNDOES, ERASED, MARKER]
            .iter()
            .any(|key| line.starts_with(key.as_bytes()));
        // The user may have added trailers of their own.
        let kept = name.map_or(if is_fixed { line.len() } else { 0 }, |key| {
            key.len() + ": ".len()
        });
        let (key, value) = line.split_at(kept.min(line.len()));
        new.extend(key);
        new.extend(eraser.text(value).iter());
    }
    Ok(new)
}

/// Whether what is erased occurs in the fixed words of memrepo's trailers, which are their keys and the
/// operation's name. Ids do not count, since any few digits occur in an id by chance.
pub fn is_in_trailers(eraser: &Eraser, message: &[u8]) -> bool {
    let message = String::from_utf8_lossy(message);
    let fixed = |operation: Operation| {
        format!(
            "{OPERATION}: {}\n{SLUG}\n{CLONE}\n{AGENT}\n{UNDOES}\n{ERASED}",
            operation.name()
        )
    };
    Parsed::new(&message)
        .operation()
        .is_some_and(|operation| eraser.is_in(fixed(operation).as_bytes()))
}

/// The message for a commit that changed only an erased memory: its operation, and markers for the rest.
fn only_operation(message: &Parsed, erasure: &Erasure) -> String {
    let marker = marker::in_slug(&erasure.tag);
    let prefix = message
        .operation()
        .map(|operation| operation.prefix())
        .filter(|prefix| message.subject.starts_with(prefix));
    let details = if message.details.is_empty() {
        String::new()
    } else {
        format!("\n{marker}\n")
    };
    format!("{}{marker}\n{details}", prefix.unwrap_or_default())
}

/// Replaces the erased memory's names with a marker, and likewise each whole line below the subject that
/// mentions it.
fn without_memory(prose: Cow<[u8]>, erasure: &Erasure) -> Result<Vec<u8>> {
    let marker = marker::in_slug(&erasure.tag);
    let names = forms::spellings(erasure.names())?;
    let is_whole = |span: &std::ops::Range<usize>| forms::name_around(&prose, span) == *span;
    let spans: Vec<_> = names
        .iter()
        .flat_map(|names| names.find_iter(&prose))
        .map(|found| found.range())
        .filter(is_whole)
        .collect();
    let prose = forms::replaced(prose, &spans, &marker);
    let lines = prose
        .split(|byte| *byte == b'\n')
        .enumerate()
        .map(|(number, line)| {
            let names_it = number > 0 && String::from_utf8_lossy(line).contains(&marker);
            if names_it { marker.as_bytes() } else { line }
        });
    Ok(lines.collect::<Vec<_>>().join(&b'\n'))
}
