//! Gives a memory its citations, and renews them once someone has seen that it still holds.

use super::archive::put_if_changed;
use super::outcome::Outcome;
use crate::code::{CodeRepo, CodeState, cite};
use crate::error::{Result, bail};
use crate::format::citation::{self, Citation};
use crate::format::{Key, Memory, Value, shape};
use crate::ops::read::{self, Finding, Place};
use crate::store::Operation;
use crate::stores::Tx;

/// Adds citations of `PATH` or `PATH#SYMBOL`, each in place of an older one of the same code.
pub fn add_citations(tx: &Tx, memory: &mut Memory, given: &[String]) -> Result<()> {
    for text in given
        .iter()
        .map(|text| text.trim())
        .filter(|text| !text.is_empty())
    {
        let (repo, folder) = tx
            .before
            .repo()
            .zip(tx.before.settings().folder.as_deref())
            .ok_or_else(read::no_repository)?;
        let (path, symbol) = citation::split(text);
        let path = cite::locate(repo, folder, path)?;
        let at = symbol.map_or(path.clone(), |symbol| format!("{path}#{symbol}"));
        let new = cite_now(tx, repo, &at)?;
        let is_same = |old: &Citation| old.at == at && is_in(repo, old);
        // A citation that is still right stays as it is, so that saying it again changes nothing.
        if !citation::all(memory)
            .iter()
            .any(|old| is_same(old) && old.hash == new.hash)
        {
            replace(memory, is_same, new)?;
        }
    }
    Ok(())
}

/// Replaces a memory's citations with the given ones. Citations that record a path as known to be gone are
/// kept.
pub fn set_citations(tx: &Tx, memory: &mut Memory, given: &[String]) -> Result<()> {
    shape::require_ours(memory, Key::Cites)?;
    let mut fresh = Memory::default();
    add_citations(tx, &mut fresh, given)?;
    let old = citation::all(memory);
    let kept = citation::all(&fresh).into_iter().map(|new| {
        let same = old.iter().find(|old| {
            (&old.at, &old.hash) == (&new.at, &new.hash)
                && tx.before.repo().is_some_and(|repo| is_in(repo, old))
        });
        same.unwrap_or(&new).to_value()
    });
    let absences = old
        .iter()
        .filter(|old| old.is_absent())
        .map(Citation::to_value);
    memory.set(Key::Cites, kept.chain(absences).collect::<Vec<_>>());
    Ok(())
}

fn is_in(repo: &CodeRepo, citation: &Citation) -> bool {
    citation
        .repo
        .as_ref()
        .is_none_or(|name| repo.has_identity(name, &[]))
}

fn cite_now(tx: &Tx, repo: &CodeRepo, at: &str) -> Result<Citation> {
    let (citation, is_widened) = cite::cite(repo, at)?;
    if is_widened {
        tx.before.notice(format!(
            "memrepo knows no symbols in {}, so the citation covers the whole file",
            citation.path()
        ));
    }
    Ok(citation)
}

/// Puts `new` in the place of the item that `is_old`, or else at the end.
fn replace(memory: &mut Memory, is_old: impl Fn(&Citation) -> bool, new: Citation) -> Result<()> {
    shape::require_ours(memory, Key::Cites)?;
    let mut items = memory.fields.get(Key::Cites).items().to_vec();
    match items
        .iter_mut()
        .find(|item| Citation::from_value(item).is_some_and(|old| is_old(&old)))
    {
        Some(item) => *item = new.to_value(),
        None => items.push(new.to_value()),
    }
    memory.set(Key::Cites, Value::List(items));
    Ok(())
}

/// Records that a memory still holds for the current code. This renews the hashes of its citations, and
/// updates the paths of moved files in its citations, text and `paths`. The memory says nothing new, so
/// `updated` stays.
pub fn confirm(tx: &mut Tx, reference: &str) -> Result<Outcome> {
    let mut memory = tx.load_live(reference)?;
    memory.require_intact()?;
    let (entry, repo) = (
        tx.before.get(&memory.path)?,
        tx.before.repo().ok_or_else(read::no_repository)?,
    );
    let slug = memory.slug();
    for finding in read::check_text_too(tx.before, &entry)? {
        let Finding {
            place,
            citation: old,
            verdict,
            ..
        } = &finding;
        match (place, verdict.state, verdict.now.as_deref()) {
            (_, CodeState::Unknown, _) => {
                tx.before.notice(format!("{slug}: {}", finding.sentence()))
            }
            (Place::Cites, CodeState::Gone, _) => bail!("{slug}: {}", finding.sentence();
                "cite what stands for it now with `memrepo revise {slug} --cites ...`, or forget the memory"),
            (Place::Paths, CodeState::Gone, _) => {
                bail!("{slug}: {}", finding.sentence(); "give it other paths, or forget it")
            }
            (Place::Cites, state, now) if state != CodeState::Current || old.hash.is_none() => {
                replace(
                    &mut memory,
                    |other| other == old,
                    cite_now(tx, repo, now.unwrap_or(&old.at))?,
                )?;
            }
            // A memory may rightly mention a file that was removed, so the file is only recorded as gone.
            (Place::Text, CodeState::Gone, _) => {
                let absent = Citation {
                    hash: Some(Citation::ABSENT.into()),
                    ..old.clone()
                };
                replace(&mut memory, |_| false, absent)?;
                tx.before.notice(format!(
                    "{slug} keeps its mention of {}, which is now known to be gone",
                    old.at
                ));
            }
            (Place::Text, _, Some(now)) => {
                let follow = |text: &str| citation::with_path_replaced(text, &old.at, now);
                for key in [Key::Title, Key::Why] {
                    if let Some(new) = memory
                        .text(key)
                        .and_then(|text| Some(follow(text)).filter(|new| new != text))
                    {
                        memory.set(key, new);
                    }
                }
                if let Some(body) = Some(follow(memory.body())).filter(|body| body != memory.body())
                {
                    memory.set_body(&body);
                }
                tx.before
                    .notice(format!("{slug} now says {now} where it said {}", old.at));
            }
            (Place::Paths, _, Some(now)) => {
                let patterns = memory.list(Key::Paths).into_iter();
                memory.set_list(
                    Key::Paths,
                    patterns
                        .map(|pattern| {
                            if pattern == old.at {
                                now.into()
                            } else {
                                pattern
                            }
                        })
                        .collect(),
                );
                tx.before.notice(format!(
                    "{slug} now has the path {now} in place of {}",
                    old.at
                ));
            }
            _ => {}
        }
    }
    tx.did(Operation::Confirm, slug);
    put_if_changed(tx, memory)
}
