//! Searches the history for what an erasure has to know: which slugs were made from a text, and which lines
//! a memory had before an erased one was merged into it.

use std::collections::{BTreeMap, HashSet};

use super::history::files::on_disk;
use super::rules::eraser::Eraser;
use super::rules::erasure::{self, Erasure};
use super::rules::forms;
use crate::error::Result;
use crate::format::{Key, Memory, marker, path, slug, wording};
use crate::store::git::history;
use crate::store::git::raw::{Kind, Objects};
use crate::store::{Git, Oid, Operation, Parsed, Store};

/// How many rounds of hashing are checked for a hash of the text. When a memory's slug is taken, naming
/// tries another hash in each round.
const ROUNDS: usize = 8;

/// Fills in the `sources` and `renamed` of an erasure, from every version in git and from the store's files.
pub fn find(erasure: &mut Erasure, store: &Store, git: &Git) -> Result<()> {
    let Some(texts) = forms::spellings(erasure.texts.iter().map(String::as_str))? else {
        return Ok(());
    };
    // For each slug: whether it ends in a hash of the text, against which a guess could be tested.
    let mut slugs = BTreeMap::<String, bool>::new();
    let mut add = |slug: String, memory: &Memory| {
        let stem = path::stem(&memory.path);
        let names = [
            memory.text(Key::Title).unwrap_or_default(),
            memory.body(),
            stem,
        ]
        .map(str::to_owned);
        let mut hashed = names
            .into_iter()
            .chain((0..ROUNDS).map(|round| wording::identity(memory, round)));
        let has_hash = hashed
            .any(|text| texts.is_match(text.as_bytes()) && slug::hash_of(&slug, &text).is_some());
        *slugs.entry(slug).or_default() |= has_hash;
    };
    let objects = Objects::of(git)?;
    for id in objects.all()? {
        if objects.kind(id)? == Kind::Blob
            && let blob = objects.read(id)?
            && texts.is_match(blob.data())
        {
            let memory = Memory::parse("", blob.data());
            slug::stated(&memory.fields)
                .into_iter()
                .for_each(|slug| add(slug.into(), &memory));
        }
    }
    for (file, bytes) in on_disk(store) {
        if path::is_memory(&file) && (texts.is_match(&bytes) || texts.is_match(file.as_bytes())) {
            let memory = Memory::parse(&file, &bytes);
            add(memory.slug(), &memory);
        }
    }
    erasure.sources.extend(slugs.keys().cloned());
    let (plain, marker) = (
        Eraser::new(vec![erasure.clone()])?,
        marker::in_slug(&erasure.tag),
    );
    let mut taken: HashSet<_> = erasure.renamed.values().cloned().collect();
    for (old, has_hash) in slugs {
        let mut new = String::from_utf8_lossy(&plain.text(old.as_bytes())).into_owned();
        if erasure.renamed.contains_key(&old) || (new == old && !has_hash) {
            continue;
        } else if has_hash {
            new = without_hash(&new, &marker, &taken);
        }
        taken.insert(new.clone());
        erasure.renamed.insert(old, new);
    }
    Ok(())
}

/// Fills `spared_lines` with what each memory said before an erased one was merged into it.
pub fn spare_own_lines(erasure: &mut Erasure, git: &Git, tips: &[Oid]) -> Result<()> {
    let objects = Objects::of(git)?;
    let has_alias = |memory: &Memory| {
        memory
            .list(Key::Aliases)
            .iter()
            .any(|alias| erasure.slugs.contains(alias))
    };
    let mut lines = Vec::new();
    for id in objects.oldest_first(tips, &[])? {
        let message = objects.commit(id)?.message;
        if Parsed::new(&String::from_utf8_lossy(&message)).operation() != Some(Operation::Merge) {
            continue;
        }
        for diff in history::changed_files(git, &git.commit(id)?)? {
            if let [Some(old), Some(new)] =
                [&diff.old, &diff.new].map(|file| file.as_ref()?.memory())
                && has_alias(new)
                && !has_alias(old)
                && !erasure.slugs.contains(&old.slug())
            {
                lines.extend(erasure::lines_of(old));
            }
        }
    }
    erasure.spared_lines.extend(lines);
    Ok(())
}

/// Replaces a slug's hash with a marker, and drops as many words before it as the length limit requires.
/// The hash told slugs apart, so the marker is repeated until the slug is free. Only markers may be added,
/// since other clones use them to work out what was erased.
fn without_hash(slug: &str, marker: &str, taken: &HashSet<String>) -> String {
    let without_last_word = |slug: &str| {
        let slug = slug.trim_end_matches('-');
        let start = slug.strip_suffix(marker).map(str::len);
        slug[..start
            .or(slug.rfind(['-', '.']).map(|at| at + 1))
            .unwrap_or(0)]
            .to_owned()
    };
    let mut head = without_last_word(slug);
    if head.trim_end_matches('-').ends_with(marker) {
        head = without_last_word(&head);
    }
    let mut end = marker.to_owned();
    loop {
        let new = format!("{head}{end}");
        if !slug::fits(&new) && head.ends_with('-') {
            head = without_last_word(&head);
        } else if taken.contains(&new) {
            end += marker;
        } else {
            return new;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MARKER: &str = "erased-ab12";

    #[test]
    fn the_hash_gives_way_to_one_marker() {
        let new = |slug| without_hash(slug, MARKER, &HashSet::new());
        assert_eq!(new("ops.code-erased-ab12-1a2b3c"), "ops.code-erased-ab12");
        assert_eq!(
            new("ops.erased-ab12-opens-1a2b3c"),
            "ops.erased-ab12-opens-erased-ab12"
        );
        assert_eq!(new("ops.1a2b3c"), "ops.erased-ab12");
    }

    #[test]
    fn the_new_slug_is_free_and_fits() {
        let long = format!("ops.{}1a2b3c", "word-".repeat(14));
        let mut taken = HashSet::new();
        for _ in 0..4 {
            let new = without_hash(&long, MARKER, &taken);
            assert!(slug::is_slug(&new) && taken.insert(new));
        }
    }
}
