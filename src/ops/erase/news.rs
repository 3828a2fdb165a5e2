//! What a clone that has followed an erasure tells its user.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::history::files::Affected;
use super::history::notice::Notice;
use super::history::twins::Twins;
use super::rules::eraser::Eraser;
use crate::error::Result;
use crate::format::marker;
use crate::format::{Key, Memory, Source, path, wording};
use crate::store::{Store, Version};
use crate::text::{count, some_of};

/// Returns the news for the user, one line for each item. Also saves as drafts the words that this clone
/// had added to an erased memory.
pub fn lines(
    store: &Store,
    notices: &[Notice],
    twins: &Twins,
    affected: &[Affected],
    eraser: &Eraser,
) -> Result<Vec<String>> {
    // There is no telling which of several erasures took which file.
    let (of_files, of_texts): (Vec<_>, Vec<_>) =
        notices.iter().partition(|notice| notice.has_files);
    // The notice of an earlier erasure arrives again when a later erasure rewrites it. It is not reported
    // twice.
    let is_new = |notice: &&Notice| {
        eraser.erasures().any(|erasure| {
            erasure.tag == notice.tag && (erasure.has_files() || !erasure.texts.is_empty())
        })
    };
    let told = of_texts
        .into_iter()
        .chain(of_files.into_iter().take(1))
        .filter(is_new);
    let mut lines: Vec<_> = told
        .map(|notice| what_went(notice, twins, affected, eraser))
        .collect();
    // This clone cannot work out an erased text if it stood only in files that a later erasure removed, and
    // its position in them is in doubt.
    let is_unknown = |notice: &&Notice| {
        let is_known = is_new(notice) || twins.ids.values().any(|twin| *twin == notice.commit.id);
        !notice.has_files && !is_known && !twins.dropped.is_empty()
    };
    lines.extend(notices.iter().filter(is_unknown).map(|notice| {
        format!("{} erased a text on {}, and this clone cannot tell which; if you have written it anywhere else, ask them, and erase it here too", notice.commit.author, notice.commit.time.local_day())
    }));
    let stays = affected
        .iter()
        .filter(|file| !file.is_whole && !file.is_ignored);
    let stays: Vec<_> = stays.map(|file| eraser.shown(&file.path)).collect();
    if !stays.is_empty() {
        lines.push(format!("what was erased stays in {}, as part of a key, a relation or the settings; take it out by hand", some_of(&stays, 10)));
    }
    let is_edited = |file: &&Affected| {
        file.new.is_none()
            && !file.is_ignored
            && twins.dropped.values().all(|sent| sent.bytes != file.old)
    };
    for file in affected.iter().filter(is_edited) {
        lines.push(
            match own_words(file, twins)
                .map(|words| store.keep_draft(words.as_bytes()))
                .transpose()?
            {
                Some(draft) => format!(
                    "you had edited an erased memory; the words that you added are kept in {}",
                    draft.display()
                ),
                None => "you had edited an erased file, and your edit went with it".into(),
            },
        );
    }
    let ignored: Vec<_> = affected
        .iter()
        .filter(|file| file.is_ignored)
        .map(|file| eraser.shown(&file.path))
        .collect();
    if !ignored.is_empty() {
        lines.push(format!(
            "these hold what was erased, and are left to you since the store ignores them (a marker in a name stands for the text): {}",
            some_of(&ignored, 10)
        ));
    }
    Ok(lines)
}

/// The line of news that says who erased what, and when. It names no erased slug, since a slug is made of
/// the memory's words.
fn what_went(notice: &Notice, twins: &Twins, affected: &[Affected], eraser: &Eraser) -> String {
    let (who, day) = (&notice.commit.author, notice.commit.time.local_day());
    if notice.has_files {
        let describe = |file: &Version| match file.memory() {
            Some(memory) => (memory.slug(), described(memory)),
            None => (
                file.path.clone(),
                format!("a file in {}", path::domain(&file.path)),
            ),
        };
        let files: BTreeMap<_, _> = twins.dropped.values().map(describe).collect();
        let what = some_of(&files.values().collect::<Vec<_>>(), 10);
        return format!(
            "{who} erased {} on {day}, and this clone has followed: {what}",
            count(files.len(), "file")
        );
    }
    let marker = marker::in_text(&notice.tag);
    let holds = |file: &&Affected| {
        !file.is_ignored
            && file.new.as_ref().is_some_and(|new| {
                Source::decode(new)
                    .text
                    .to_uppercase()
                    .contains(&marker.to_uppercase())
            })
    };
    let files: Vec<_> = affected
        .iter()
        .filter(holds)
        .map(|file| eraser.shown(&file.path))
        .collect();
    let place = if files.is_empty() {
        "earlier commits".into()
    } else {
        some_of(&files, 10)
    };
    format!(
        "{who} erased a text on {day}, and this clone has followed: {marker} stands for it in {place}"
    )
}

fn described(memory: &Memory) -> String {
    let made = memory
        .moment(Key::Created)
        .map(|made| format!(", created {}", made.local()))
        .unwrap_or_default();
    format!("({} in {}{made})", memory.kind_name(), memory.domain())
}

/// The lines that this clone added to an erased memory, without any word that could be part of what was
/// erased.
fn own_words(file: &Affected, twins: &Twins) -> Option<String> {
    let is_gap = |c: char| !c.is_alphanumeric();
    let ours = Some(file)
        .filter(|file| file.new.is_none() && !file.is_ignored && path::is_memory(&file.path))?;
    let theirs: String = twins
        .dropped
        .values()
        .map(|file| file.text() + "\n")
        .collect();
    let (lines, words): (BTreeSet<_>, HashSet<_>) = (
        theirs.lines().map(str::trim).collect(),
        theirs.split(is_gap).map(str::to_lowercase).collect(),
    );
    let masked = |piece: &str| {
        let word = piece.trim_end_matches(is_gap);
        let is_telling = word.len() > 3 || word.contains(|c: char| c.is_ascii_digit());
        if is_telling && words.contains(&word.to_lowercase()) {
            format!("…{}", &piece[word.len()..])
        } else {
            piece.into()
        }
    };
    let text = wording::full_text(&Memory::parse(&ours.path, &ours.old));
    let has_new_word = |line: &&str| {
        line.split(is_gap)
            .any(|word| !word.is_empty() && !words.contains(&word.to_lowercase()))
    };
    let added = text
        .lines()
        .filter(|line| !lines.contains(line.trim()))
        .filter(has_new_word);
    let added: String = added
        .map(|line| line.split_inclusive(is_gap).map(masked).collect::<String>() + "\n")
        .collect();
    Some(added).filter(|added| !added.is_empty())
}
