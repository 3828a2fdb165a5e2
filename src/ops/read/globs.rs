//! Matches the patterns under `paths` with the files of a code repository.

use globset::{GlobBuilder, GlobSet};

use crate::error::{Error, Result};

/// Compiles a `paths` pattern. A pattern with no slash matches in any folder, and a folder matches all that
/// is in it.
pub fn glob(pattern: &str) -> Result<GlobSet> {
    let plain = pattern.trim().trim_start_matches("./").trim_matches('/');
    let anywhere =
        if plain.contains('/') || pattern.starts_with(['/', '.']) && pattern.contains('/') {
            ""
        } else {
            "**/"
        };
    // In `app/[id]/page.tsx` the brackets are part of a name, so the pattern is also tried with literal
    // brackets.
    let literal: String = plain
        .split_inclusive(['[', ']'])
        .map(|part| match part.strip_suffix(['[', ']']) {
            Some(head) => format!("{head}[{}]", &part[head.len()..]),
            None => part.into(),
        })
        .collect();
    let has_pairs = plain.contains('[') && plain.matches('[').count() == plain.matches(']').count();
    let is_valid = |text: &str| GlobBuilder::new(text).build().is_ok();
    let readings = [
        (!has_pairs || is_valid(plain)).then_some(plain),
        has_pairs.then_some(&*literal),
    ];
    let pattern_and_below: Vec<_> = readings
        .into_iter()
        .flatten()
        .flat_map(|text| [format!("{anywhere}{text}"), format!("{anywhere}{text}/**")])
        .collect();
    let globs = pattern_and_below
        .iter()
        .map(|text| GlobBuilder::new(text).literal_separator(true).build());
    globs
        .collect::<Result<Vec<_>, _>>()
        .and_then(GlobSet::new)
        .map_err(|error| {
            Error::new(format!(
                "{pattern:?} is not a path pattern: {}",
                error.kind()
            ))
            .hint("write it like src/**/*.rs")
        })
}

/// Whether a pattern matches a file. Compiling a pattern is slow compared with a hook's other work, so its
/// literal parts are looked for first.
pub fn path_matches(pattern: &str, file: &str) -> bool {
    let plain = pattern.split(['[', '{', '\\']).next().unwrap_or_default();
    plain
        .trim()
        .split(['*', '?', '/'])
        .all(|part| part == "." || file.contains(part))
        && glob(pattern).is_ok_and(|glob| glob.is_match(file))
}
