//! Handles file systems that ignore letter case, or that treat composed and decomposed accents as the same.

use std::ffi::OsString;
use std::fs::DirEntry;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

/// A folder entry's name as git sees it. macOS apps write `é` as two characters, and git composes them into
/// one.
pub fn entry_name(entry: &DirEntry) -> OsString {
    let name = entry.file_name();
    match name.to_str() {
        Some(text) if cfg!(target_os = "macos") && !text.is_ascii() => precomposed(text).into(),
        _ => name,
    }
}

/// The spelling on disk of the file at `root/path`, if it differs from `path` in letter case or in how
/// accents are composed. That happens after a rename that changed nothing but letter case.
pub fn other_spelling(root: &Path, path: &str) -> Option<String> {
    if cfg!(target_os = "linux") {
        return None;
    }
    let real = root.join(path).canonicalize().ok()?;
    let names = real.iter().rev().take(path.split('/').count());
    let mut names: Vec<_> = names.map(|name| name.to_str()).collect::<Option<_>>()?;
    names.reverse();
    let real = match cfg!(target_os = "macos") {
        true => precomposed(&names.join("/")),
        false => names.join("/"),
    };
    // If the names differ in more than case and accent composition, `canonicalize` has followed a symlink.
    let folded = |name: &str| name.nfc().collect::<String>().to_lowercase();
    (real != path && folded(&real) == folded(path)).then_some(real)
}

/// Apple's variant of NFC, which leaves three ranges of symbols and ideographs alone.
fn precomposed(name: &str) -> String {
    let is_kept = |c| matches!(c, '\u{2000}'..='\u{2FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{2F800}'..='\u{2FAFF}');
    let parts = name.split_inclusive(is_kept).flat_map(|part| {
        let text = part.trim_end_matches(is_kept);
        text.nfc().chain(part[text.len()..].chars())
    });
    parts.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accents_are_joined_and_the_ohm_sign_is_kept() {
        assert_eq!(
            precomposed("e\u{301}\u{2126}\u{F900}/u\u{308}.md"),
            "\u{E9}\u{2126}\u{F900}/\u{FC}.md"
        );
    }
}
