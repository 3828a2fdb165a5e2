//! What a file's place in the store says about it. Paths are relative, with `/`.

use std::borrow::Cow;

use super::slug;
use crate::format::syntax::value::Fields;

pub const INBOX: &str = "inbox";
/// The domain whose rules hold in every repository.
pub const GLOBAL: &str = "global";
/// The longest file name that common file systems take.
pub const MAX_NAME_BYTES: usize = 255;
/// The offset for escaping bytes in a path. A byte that is not UTF-8 becomes the private-use character
/// `ESCAPE + byte`.
const ESCAPE: u32 = 0x10FF00;

fn escaped_byte(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(ESCAPE)?).ok()
}

/// Converts a name from git, which may be any bytes, to a path. [`to_bytes`] gives the same bytes back.
pub fn from_bytes(name: &[u8]) -> String {
    let escape = |byte: &u8| char::from_u32(ESCAPE + u32::from(*byte));
    let mut path = String::with_capacity(name.len());
    for chunk in name.utf8_chunks() {
        match is_utf8(chunk.valid()) {
            true => path += chunk.valid(),
            false => path.extend(chunk.valid().chars().flat_map(|c| match escaped_byte(c) {
                Some(_) => c.to_string().as_bytes().iter().filter_map(escape).collect(),
                None => vec![c],
            })),
        }
        path.extend(chunk.invalid().iter().filter_map(escape));
    }
    path
}

pub fn to_bytes(path: &str) -> Cow<'_, [u8]> {
    if is_utf8(path) {
        return path.as_bytes().into();
    }
    let bytes = |c: char| escaped_byte(c).map_or(c.to_string().into_bytes(), |byte| vec![byte]);
    path.chars().flat_map(bytes).collect()
}

/// Whether a path is plain UTF-8, in which [`from_bytes`] had to escape nothing.
pub fn is_utf8(path: &str) -> bool {
    path.is_ascii() || path.chars().all(|c| escaped_byte(c).is_none())
}

/// Whether a path is a memory's: a Markdown file outside hidden folders, other than the store's own README
/// and an editor's backups.
pub fn is_memory(path: &str) -> bool {
    without_extension(path).len() < path.len()
        && !path.eq_ignore_ascii_case("README.md")
        && !path.split('/').any(|part| part.starts_with('.'))
        && is_utf8(path)
        && !is_backup(path)
}

/// Whether a path is in one of the folders where Logseq keeps older copies of its pages.
pub fn is_backup(path: &str) -> bool {
    let is_copies = |rest: &str| rest.starts_with("bak/") || rest.starts_with("version-files/");
    let below = |at: usize| {
        (at == 0 || path[..at].ends_with('/')) && is_copies(&path[at + "logseq/".len()..])
    };
    path.match_indices("logseq/").any(|(at, _)| below(at))
}

/// The path with its Markdown extension, such as `.mdx`, changed to `.md`. None for any other extension.
pub fn as_markdown(path: &str) -> Option<String> {
    let (rest, extension) = path.rsplit_once('.')?;
    match &*extension.to_ascii_lowercase() {
        "md" => Some(path.into()),
        "markdown" | "mdc" | "mdown" | "mkd" | "mdx" => Some(format!("{rest}.md")),
        _ => None,
    }
}

/// A file's name as a title, unless it is just a slug. Logseq's escapes for `/` and other characters are
/// decoded.
pub fn typed_name(path: &str, fields: &Fields) -> Option<String> {
    let stem = stem(path);
    let is_slug = slug::is_slug(stem)
        && (slug::stated(fields).is_some() || stem.starts_with(&format!("{}.", domain(path))));
    let name = (!is_slug && !stem.is_empty())
        .then(|| percent_encoding::percent_decode_str(stem).decode_utf8())?;
    Some(name.unwrap_or(stem.into()).replace("___", "/"))
}

/// The path with any name that Windows forbids changed to an allowed one. Most paths are unchanged.
pub fn portable(path: &str) -> String {
    let name = |name: &str| {
        let is_forbidden = |c: char| c.is_ascii_control() || "<>:\"\\|?*".contains(c);
        let name = name
            .replace(": ", " - ")
            .replace([':', '\\', '|'], "-")
            .replace(is_forbidden, "");
        let name = name.trim_end_matches(['.', ' ']);
        let (first, rest) = name.split_at(name.find('.').unwrap_or(name.len()));
        match slug::is_reserved_on_windows(&first.trim_end().to_ascii_lowercase()) {
            true => format!("{first}-notes{rest}"),
            false => name.to_owned(),
        }
    };
    let kept = |old: &str| match name(old) {
        new if new.is_empty() || (new.starts_with('.') && !old.starts_with('.')) => {
            format!("_{new}")
        }
        new => new,
    };
    path.split('/').map(kept).collect::<Vec<_>>().join("/")
}

pub fn without_extension(path: &str) -> &str {
    match path.rsplit_once('.') {
        Some((rest, extension)) if extension.eq_ignore_ascii_case("md") => rest,
        _ => path,
    }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn stem(path: &str) -> &str {
    without_extension(file_name(path))
}

pub fn domain(path: &str) -> String {
    path.split_once('/')
        .map_or_else(|| INBOX.into(), |(folder, _)| slug::domain(folder))
}

/// The part of the path below the domain's folder.
pub fn below_domain(path: &str) -> &str {
    path.split_once('/').map_or(path, |(_, below)| below)
}

/// Whether a path is that of a domain's own node, such as `billing/billing.md`.
pub fn is_domain_node(path: &str) -> bool {
    path.split_once('/').is_some_and(|(folder, below)| {
        !below.contains('/') && slug::domain(stem(below)) == slug::domain(folder)
    })
}

/// The slug of a file that states none.
pub fn derived_slug(path: &str) -> String {
    let (domain, below) = (domain(path), without_extension(below_domain(path)));
    let name = below.strip_prefix(&format!("{domain}.")).unwrap_or(below);
    slug::of(&domain, name)
}

/// Where a relative link in the file at `from` leads. None if it leaves the store.
pub fn join(from: &str, link: &str) -> Option<String> {
    let mut parts: Vec<&str> = if link.starts_with('/') {
        vec![]
    } else {
        from.split('/').collect()
    };
    parts.pop();
    for part in link.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

/// The path of another file in the same folder.
pub fn beside(path: &str, name: &str) -> String {
    format!("{}{name}", &path[..path.len() - file_name(path).len()])
}

/// `a/b.txt` becomes `a/b<suffix>.txt`.
pub fn with_suffix(path: &str, suffix: &str) -> String {
    let (stem, extension) = split_extension(file_name(path));
    with_ending(path, stem, &format!("{suffix}{extension}"))
}

/// Splits a file name into its stem and its extension, which keeps the dot. An ending too long to be an
/// extension counts as part of the stem.
pub fn split_extension(name: &str) -> (&str, &str) {
    let dot = name
        .rfind('.')
        .filter(|&at| at > 0 && name.len() - at <= 32);
    name.split_at(dot.unwrap_or(name.len()))
}

/// The file `<stem><ending>` beside `path`. The stem is cut short if the name would be too long.
pub fn with_ending(path: &str, stem: &str, ending: &str) -> String {
    let room = MAX_NAME_BYTES.saturating_sub(ending.len());
    let kept = (0..=room).rev().find_map(|end| stem.get(..end));
    beside(path, &format!("{}{ending}", kept.unwrap_or(stem)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back_from_a_path() {
        let mut rng = fastrand::Rng::with_seed(1);
        let parts: [&[u8]; 6] = [
            b"a",
            b"/",
            b"\xE9",
            b"\xF4\x8F",
            "é".as_bytes(),
            "\u{10FFE9}".as_bytes(),
        ];
        for _ in 0..500 {
            let name = (0..6)
                .flat_map(|_| parts[rng.usize(..6)])
                .copied()
                .collect::<Vec<_>>();
            assert_eq!(to_bytes(&from_bytes(&name)), name);
        }
    }

    #[test]
    fn a_suffix_never_makes_a_name_too_long() {
        assert_eq!(with_suffix("a/b.txt", "-2"), "a/b-2.txt");
        let long = format!("a/{}.md", "語".repeat(84));
        assert_eq!(
            with_suffix(&long, "-2"),
            format!("a/{}-2.md", "語".repeat(83))
        );
    }
}
