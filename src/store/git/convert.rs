//! The conversions that git makes between a file and its blob: line ends and filters.

use std::path::Path;

use git2::AttrValue;

use super::object::{Oid, blob_id};
use super::repo::{Git, explain};
use super::system::{DURABLY, id_in};
use crate::error::Result;
use crate::platform;

/// How git treats the line ends of a text file. Blobs always get LF. See gitattributes(5).
#[derive(Clone, Copy)]
struct LineEnds {
    /// Whether git guesses if the file is text. It then does not convert a file that was committed with CRLF.
    is_auto: bool,
    is_crlf_on_disk: bool,
}

/// The content of a blob as it would stand in the work tree at `path`.
pub fn read(git: &Git, path: &str, id: Oid) -> Result<Vec<u8>> {
    if is_filtered(git, path) {
        let args = [
            "cat-file",
            "--filters",
            &format!("--path={path}"),
            &id.to_string(),
        ];
        return git.system().run(&args);
    }
    let blob = git
        .repo
        .find_blob(id)
        .map_err(|error| explain(git, error))?;
    let bytes = blob.content();
    let is_spared = |ends: &LineEnds| ends.is_auto && (bytes.contains(&b'\r') || is_binary(bytes));
    Ok(
        match line_ends(git, path).filter(|ends| ends.is_crlf_on_disk && !is_spared(ends)) {
            Some(_) => with_line_ends(bytes, b"\r\n"),
            None => bytes.to_vec(),
        },
    )
}

/// Whether the work tree's bytes at `path` are what the blob holds.
pub fn holds(git: &Git, path: &str, id: Oid, bytes: &[u8]) -> Result<bool> {
    Ok(blob_id(bytes) == id
        || normalised(git, path, bytes, Some(id)).is_some_and(|bytes| blob_id(&bytes) == id)
        || (is_filtered(git, path) && read(git, path, id)? == bytes))
}

/// The bytes with the LF line ends that git would commit. None if git would not convert them. `previous` is
/// the blob that they replace.
pub fn normalised(git: &Git, path: &str, bytes: &[u8], previous: Option<Oid>) -> Option<Vec<u8>> {
    let ends = bytes.contains(&b'\r').then(|| line_ends(git, path))??;
    let had_crlf = || {
        let blob = previous.and_then(|id| git.repo.find_blob(id).ok());
        blob.is_some_and(|blob| blob.content().windows(2).any(|pair| pair == b"\r\n"))
    };
    (!(ends.is_auto && (is_binary(bytes) || had_crlf()))).then(|| with_line_ends(bytes, b"\n"))
}

/// Whether committing these bytes would give the blob again. A filter may drop some of them.
pub fn commits_as(git: &Git, path: &str, id: Oid, bytes: &[u8]) -> bool {
    holds(git, path, id, bytes).unwrap_or(false)
        || (is_filtered(git, path) && clean(git, path, bytes, false).ok() == Some(id))
}

/// The id of the blob that the file's clean filter makes of `bytes`. The system's git runs the filter, which
/// libgit2 would skip. With `store`, the blob is also written.
pub fn clean(git: &Git, path: &str, bytes: &[u8], store: bool) -> Result<Oid> {
    let path = format!("--path={path}");
    let mut args = [&DURABLY[..], &["hash-object", "--stdin", &path]].concat();
    args.extend(store.then_some("-w"));
    id_in(&git.system().feed_filter(&args, bytes)?)
}

pub fn is_filtered(git: &Git, path: &str) -> bool {
    let config = git.config();
    // If the config came from git, it may name an attributes file that libgit2 does not read. Any path may
    // then have a filter.
    let is_unknown = config.is_from_git && config.get("core.attributesFile").is_some();
    config.has_section("filter")
        && (is_unknown || matches!(attribute(git, path, "filter"), AttrValue::String(_)))
}

/// Whether files may have been checked out with other line ends than their blobs have.
pub fn has_line_end_rules(git: &Git) -> bool {
    let Ok(Some(head)) = git.head() else {
        return false;
    };
    let tracked = git
        .diff(None, Some(head))
        .unwrap_or_default()
        .into_iter()
        .map(|file| file.path);
    let has_any = tracked
        .filter(|path| path.ends_with("/.gitattributes"))
        .chain([".gitattributes".into()])
        .filter_map(|path| std::fs::read_to_string(git.root.join(path)).ok())
        .any(|text| text.lines().any(is_about_line_ends));
    attribute(git, "memory.md", "text") != AttrValue::False
        && (has_any || line_ends(git, "memory.md").is_some())
}

fn line_ends(git: &Git, path: &str) -> Option<LineEnds> {
    // Looking up an attribute loads git's whole index, which most stores can do without.
    let is_off = || {
        let text = std::fs::read_to_string(git.common_dir().join("info/attributes"));
        let text = text.unwrap_or_default();
        let last = text.lines().rfind(|line| is_about_line_ends(line));
        last.is_some_and(|line| line.starts_with("* -text"))
    };
    if *git.keeps_line_ends.get_or_init(is_off) {
        return None;
    }
    let config = git.config();
    let by_file = match attribute(git, path, "eol") {
        AttrValue::String(end) => Some(end == "crlf"),
        _ => None,
    };
    let by_user = match config.get("core.autocrlf") {
        Some("input") => Some(false),
        _ => config.is_on("core.autocrlf").then_some(true),
    };
    let is_auto = match attribute(git, path, "text") {
        AttrValue::False => return None,
        AttrValue::True => false,
        AttrValue::String("auto") => true,
        _ => by_file.or(by_user).map(|_| by_file.is_none())?,
    };
    let native = config.get("core.eol").filter(|end| *end != "native");
    let by_default = native.map_or(platform::USES_CRLF, |end| end == "crlf");
    Some(LineEnds {
        is_auto,
        is_crlf_on_disk: by_file.or(by_user).unwrap_or(by_default),
    })
}

fn attribute<'a>(git: &'a Git, path: &str, name: &str) -> AttrValue<'a> {
    let value = git.repo.get_attr(Path::new(path), name, Default::default());
    AttrValue::from_string(value.ok().flatten())
}

fn is_about_line_ends(line: &str) -> bool {
    let mut attributes = line.split_whitespace().skip(1);
    !line.starts_with('#')
        && attributes.any(|word| {
            matches!(
                word.trim_start_matches(['-', '!']).split('=').next(),
                Some("text" | "eol")
            )
        })
}

/// Whether git would guess that the bytes are binary: they hold a NUL, a CR that ends no line, or over one
/// control character in 128.
fn is_binary(bytes: &[u8]) -> bool {
    let is_control = |byte: &&u8| byte.is_ascii_control() && !b"\x08\t\n\x0C\r\x1B".contains(byte);
    bytes.contains(&0)
        || bytes
            .split(|&byte| byte == b'\r')
            .skip(1)
            .any(|rest| !rest.starts_with(b"\n"))
        || bytes.iter().filter(is_control).count() > bytes.len() / 128
}

fn with_line_ends(bytes: &[u8], end: &[u8]) -> Vec<u8> {
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let parts = lines.flat_map(|line| match line.strip_suffix(b"\n") {
        Some(text) => [text.strip_suffix(b"\r").unwrap_or(text), end],
        None => [line, &[]],
    });
    parts.flatten().copied().collect()
}
