//! Names that are safe as file names everywhere, and the keys by which names are looked up.

use unicode_normalization::UnicodeNormalization;

use super::hash::digest;
use crate::format::schema::keys::Key;
use crate::format::syntax::value::Fields;

const MAX_SLUG_BYTES: usize = 80;
const MAX_DOMAIN_BYTES: usize = 40;
const SUFFIX_DIGITS: usize = 6;

/// The key that holds memrepo's slug in a file whose `slug` belongs to a site generator.
pub const SECOND_KEY: &str = "memrepo_slug";

/// The file's `slug` if it is a site generator's, such as `/intro` or `my-post`. memrepo's slugs have a
/// domain and a dot.
pub fn of_site(fields: &Fields) -> Option<&str> {
    let is_ours = |slug: &str| {
        let (domain, name) = slug.split_once('.').unwrap_or_default();
        !domain.is_empty() && !name.is_empty() && !slug.contains('/') && !slug.ends_with(".html")
    };
    fields.text(Key::Slug).filter(|slug| !is_ours(slug))
}

/// The slug that a file gives itself.
pub fn stated(fields: &Fields) -> Option<&str> {
    fields.text(key(fields))
}

/// The key under which this file holds memrepo's slug.
pub fn key(fields: &Fields) -> &'static str {
    match of_site(fields).is_some() || fields.holds(SECOND_KEY) {
        true => SECOND_KEY,
        false => Key::Slug.name(),
    }
}

/// Lower-case ASCII words joined by dashes.
pub fn words(text: &str) -> String {
    let ascii = deunicode::deunicode_with_tofu(&text.nfc().collect::<String>(), " ");
    let words = ascii
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_ascii_lowercase()
}

/// The slug that a domain's name or folder stands for.
pub fn domain(name: &str) -> String {
    let words = words(name);
    if is_reserved_on_windows(&words) {
        format!("{words}-notes")
    } else if words.is_empty() || words.len() > MAX_DOMAIN_BYTES {
        with_suffix(&words, name, MAX_DOMAIN_BYTES)
    } else {
        words
    }
}

/// Whether a lower-case name is a Windows device name. Those are reserved whatever follows the first dot.
pub fn is_reserved_on_windows(name: &str) -> bool {
    let port = name.strip_prefix("com").or(name.strip_prefix("lpt"));
    matches!(name, "con" | "prn" | "aux" | "nul")
        || port.is_some_and(|digit| matches!(digit.as_bytes(), [b'0'..=b'9']))
}

/// The first choice of slug for a text. A slug that was cut or transliterated ends in a hash.
pub fn of(domain: &str, text: &str) -> String {
    let words = words(text);
    let transliterated = text.chars().any(|c| !c.is_ascii() && !is_punctuation(c));
    if transliterated || words.is_empty() || domain.len() + 1 + words.len() > MAX_SLUG_BYTES {
        return distinct(domain, text, text);
    }
    format!("{domain}.{words}")
}

fn is_punctuation(c: char) -> bool {
    c.is_whitespace() || ('\u{2010}'..='\u{2027}').contains(&c)
}

/// A slug for `text` that ends in a hash of `identity`, to set it apart from others with the same words.
pub fn distinct(domain: &str, text: &str, identity: &str) -> String {
    let room = MAX_SLUG_BYTES.saturating_sub(domain.len() + 1);
    format!("{domain}.{}", with_suffix(&words(text), identity, room))
}

fn with_suffix(words: &str, identity: &str, room: usize) -> String {
    let room = room.saturating_sub(SUFFIX_DIGITS + 1);
    let kept = match words.get(..=room) {
        Some(head) => &head[..head.rfind('-').unwrap_or(room)],
        None => words,
    };
    let hash = digest(identity.nfc().collect::<String>());
    let hash = &hash[..SUFFIX_DIGITS];
    if kept.is_empty() {
        hash.to_owned()
    } else {
        format!("{kept}-{hash}")
    }
}

/// The hash that ends a slug, if that is the hash of `identity`.
pub fn hash_of<'s>(slug: &'s str, identity: &str) -> Option<&'s str> {
    let end = slug.rsplit(['-', '.']).next()?;
    (end == &digest(identity.nfc().collect::<String>())[..SUFFIX_DIGITS]).then_some(end)
}

/// Whether a slug is within the limit of length.
pub fn fits(slug: &str) -> bool {
    slug.len() <= MAX_SLUG_BYTES
}

/// How many bytes of `words` are left in a slug that was cut short in the middle of them. `start` is the
/// offset in the slug at which they begin. None if the slug was not cut there.
pub fn kept_of(slug: &str, start: usize, words: &str) -> Option<usize> {
    let (head, hash) = slug.rsplit_once('-')?;
    let lost = words.strip_prefix(head.get(start..).filter(|kept| !kept.is_empty())?)?;
    let next = lost
        .strip_prefix('-')
        .map_or(0, |rest| rest.find('-').unwrap_or(rest.len()));
    let was_cut = slug.len() + 1 + next > MAX_SLUG_BYTES && hash.len() == SUFFIX_DIGITS;
    was_cut.then_some(words.len() - lost.len())
}

/// Whether the text has the form `domain.words`.
pub fn is_slug(text: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && part
                .bytes()
                .all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    text.len() <= MAX_SLUG_BYTES
        && text
            .split_once('.')
            .is_some_and(|(a, b)| is_part(a) && is_part(b))
}

/// The parts of a text that have the form of a slug in any letter case, also inside a path or a
/// file's name such as `hr.plan.txt`.
pub fn found_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c));
    let around_each_dot = words.flat_map(|word| word.split("--")).flat_map(|word| {
        word.match_indices('.').map(move |(dot, _)| {
            let start = word[..dot].rfind('.').map_or(0, |at| at + 1);
            let end = word[dot + 1..]
                .find('.')
                .map_or(word.len(), |at| dot + 1 + at);
            word[start..end].trim_matches('-')
        })
    });
    around_each_dot.filter(|word| {
        let lower = word.to_ascii_lowercase();
        is_slug(&lower) && !lower.ends_with(".md")
    })
}

/// A name as it is compared: letter case, Unicode form and a final `.md` make no difference.
pub fn lookup_key(name: &str) -> String {
    let name = name.trim();
    let folded = match name.is_ascii() {
        true => name.to_ascii_lowercase(),
        false => name.nfc().collect::<String>().to_lowercase(),
    };
    folded
        .strip_suffix(".md")
        .map(str::to_owned)
        .unwrap_or(folded)
}

/// The slug for a memory that has to give up `slug` to another.
pub fn set_apart(slug: &str, identity: &str) -> String {
    let (domain, name) = slug.split_once('.').unwrap_or((slug, ""));
    distinct(&self::domain(domain), name, identity)
}

/// Whether [`set_apart`] could have made `slug` from `original`.
pub fn is_set_apart(slug: &str, original: &str) -> bool {
    slug.rsplit_once('-').is_some_and(|(head, hash)| {
        let was_cut =
            original.len() + SUFFIX_DIGITS >= MAX_SLUG_BYTES && original.starts_with(head);
        (head == original || was_cut)
            && hash.len() == SUFFIX_DIGITS
            && hash.bytes().all(|b| b.is_ascii_hexdigit())
    })
}
