//! Makes a citation of what a user typed.

use std::path::Path;

use super::file::{CodeFile, Unreadable};
use super::outline;
use super::repo::CodeRepo;
use crate::error::{Error, Result, bail};
use crate::format::citation::{self, Citation};
use crate::format::path;
use crate::text::{nearest, shorten, some_of};

/// Converts a path that the user gave into a path from the repository's root. The given path may be absolute,
/// or relative to `folder` or to the root.
pub fn locate(repo: &CodeRepo, folder: &Path, given: &str) -> Result<String> {
    let given = given.trim().replace('\\', "/");
    let places = [folder.join(&given), repo.root().join(&given)];
    let is_relative_to_folder =
        places[0].symlink_metadata().is_ok() || given.starts_with('.') && given.contains("./");
    let place = &places[usize::from(!is_relative_to_folder)];
    match repo.relative(place).filter(|path| !path.is_empty()) {
        Some(path) => Ok(path),
        None => {
            bail!("{} is not a file inside the repository {}", shorten(&given, 200), repo.root().display(); "give a path inside it")
        }
    }
}

/// Makes a citation of the code at `PATH` or `PATH#SYMBOL` by hashing it as it is now. The path is relative
/// to the root. The flag is true if the whole file was hashed in place of the symbol, because its language is
/// not parsed.
pub fn cite(repo: &CodeRepo, at: &str) -> Result<(Citation, bool)> {
    let (path, symbol) = citation::split(at);
    let refusal = |why: Unreadable| {
        let hint = match why {
            Unreadable::Missing => near_files(repo, path),
            Unreadable::NoFile => "cite a file in it, or give the memory a path pattern".into(),
            _ => "name it in the text instead".into(),
        };
        Error::new(format!("{} {why}", shorten(path, 200))).hint(hint)
    };
    let file = CodeFile::read(repo.root(), path).map_err(refusal)?;
    let outline = file.outline(&[symbol]).map_err(refusal)?;
    let hash = match (&outline.matches(symbol)[..], outline.error_line) {
        ([only], _) if !only.has_error => only.hash.clone(),
        (several @ [_, _, ..], _) => {
            let names: Vec<_> = several
                .iter()
                .map(|found| format!("{path}#{}", found.name.join(".")))
                .collect();
            bail!("{at} names {} symbols: {}", names.len(), some_of(&names, 10); "give one of those")
        }
        (_, Some(line)) => {
            bail!("{path} does not parse at line {line}"; "mend that, or name the file in the text instead")
        }
        (_, None) => {
            let names: Vec<_> = outline
                .definitions
                .iter()
                .skip(1)
                .map(|found| found.name.join("."))
                .collect();
            let own_names = outline
                .definitions
                .iter()
                .filter_map(|found| found.name.last());
            let near = nearest(
                outline::parts(symbol).last().unwrap_or(&""),
                own_names.map(|name| name.to_lowercase()).collect(),
            );
            let is_near = |name: &&String| {
                near.iter()
                    .any(|near| name.to_lowercase().rsplit('.').next() == Some(near))
            };
            let near: Vec<_> = names.iter().filter(is_near).collect();
            let hint = match (near.is_empty(), names.is_empty()) {
                (false, _) => format!("did you mean {}?", some_of(&near, 5)),
                (_, false) => format!("it has {}", some_of(&names, 10)),
                _ => "cite the whole file".into(),
            };
            bail!("{path} has no symbol {}", shorten(symbol.unwrap_or_default(), 200); hint)
        }
    };
    let mut citation = Citation {
        at: at.into(),
        repo: Some(repo.identity()),
        hash,
        file: None,
    };
    citation.file = Some(file.file_hasher()(&citation));
    Ok((citation, symbol.is_some() && !file.has_symbols()))
}

fn near_files(repo: &CodeRepo, wanted: &str) -> String {
    let files = repo.git().map(|git| git.tracked()).unwrap_or_default();
    let mut near: Vec<_> = files
        .iter()
        .filter(|file| path::file_name(file).eq_ignore_ascii_case(path::file_name(wanted)))
        .cloned()
        .collect();
    if near.is_empty() {
        near = nearest(wanted, files);
    }
    match near.is_empty() {
        true => "give a path from the repository's root, as PATH or PATH#SYMBOL".into(),
        false => format!("did you mean {}?", some_of(&near, 3)),
    }
}
