//! Finds memories and tags from the little that a user has typed.

use super::history::deleted;
use crate::error::{Error, ErrorKind, Result};
use crate::index::{Row, completion};
use crate::stores::View;
use crate::text::some_of;

/// The names of the memories whose slug begins with `typed`, with or without its store's name.
pub fn names_beginning(view: &View, typed: &str) -> Result<Vec<String>> {
    let (store, start) = typed
        .split_once(':')
        .map_or((None, typed), |(store, start)| (Some(store), start));
    let mut slugs = completion::slugs_beginning(view.index, start)?;
    slugs.retain(|(own, _)| store.is_none_or(|store| store == &**own));
    let mut names: Vec<_> = slugs
        .into_iter()
        .map(|(_, slug)| store.map_or(slug.clone(), |store| format!("{store}:{slug}")))
        .collect();
    names.sort();
    names.dedup();
    Ok(names)
}

/// The reference, or else the one slug that begins with it. This is for reading only, since a
/// change must never hit a memory that the user did not name.
pub fn expanded(view: &View, reference: &str) -> Result<String> {
    let typed = reference.trim().to_lowercase();
    if typed.is_empty() || !is_unknown(view, reference) {
        return Ok(reference.into());
    }
    match &names_beginning(view, &typed)?[..] {
        [] => Ok(reference.into()),
        [only] => {
            view.notice(format!("{reference} stands for {only}"));
            Ok(only.clone())
        }
        several => Err(Error::new(format!(
            "no memory is named {reference:?}, and {} begin with it: {}",
            several.len(),
            some_of(several, 10)
        ))
        .hint("give more of the slug")
        .with_kind(ErrorKind::NotFound)),
    }
}

/// Expands a reference as `expanded` does, but leaves the name of a deleted memory as it is, for commands
/// that look at history.
pub fn expanded_in_history(view: &View, reference: &str) -> Result<String> {
    let (home, name) = view.home(reference);
    match is_unknown(view, reference) && deleted(&home, &name)?.is_none() {
        true => expanded(view, reference),
        false => Ok(reference.into()),
    }
}

pub fn all_expanded(view: &View, references: &[String]) -> Result<Vec<String>> {
    references
        .iter()
        .map(|reference| expanded(view, reference))
        .collect()
}

fn is_unknown(view: &View, reference: &str) -> bool {
    view.resolve(reference)
        .is_err_and(|error| error.kind == ErrorKind::NotFound)
}

/// The tags of the stores' memories in lower case, the most used first.
pub fn tags(view: &View) -> Result<Vec<String>> {
    completion::tags(view.index)
}

/// Live memories whose title or slug has all these words. Those whose title begins with `typed` come first,
/// and then the newest.
pub fn titled(view: &View, typed: &str, limit: usize) -> Result<Vec<Row>> {
    completion::titled(view.index, typed, limit)
}
