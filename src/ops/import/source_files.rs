//! Finds and reads the files of an import's source.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::batch::Skipped;
use crate::code::CodeRepo;
use crate::error::{AtPath, Result, bail};
use crate::format::{self, Key, Memory, Moment, Source, digest, repair, rules_block};
use crate::store::disk;

/// The prefix of a source's ids. It is a hash, which tells sources apart without revealing their paths.
pub fn origin(tool: &str, source: &Path) -> String {
    let real = source.canonicalize().unwrap_or(source.into());
    format!(
        "{tool}:{}",
        &digest(real.as_os_str().as_encoded_bytes())[..8]
    )
}

/// The repository that a source lies in, by which its files are known on every machine.
pub struct SourceRepo {
    pub repo: CodeRepo,
    /// The prefixes of its files' ids, best first.
    pub origins: Vec<String>,
}

impl SourceRepo {
    /// The repository around a source. None if there is none, or if git ignores the source, since another
    /// machine does not have it then.
    pub fn around(tool: &str, source: &Path) -> Option<Self> {
        let found = Self::of(tool, CodeRepo::around(source)?);
        let path = found.path_of(source)?;
        let slash = if source.is_dir() { "/" } else { "" };
        (path.is_empty() || !found.repo.git()?.ignores(&format!("{path}{slash}"))).then_some(found)
    }

    pub fn of(tool: &str, repo: CodeRepo) -> Self {
        let names = repo.lasting_names().into_iter();
        Self {
            origins: names
                .map(|name| format!("{tool}:{:.8}", digest(name)))
                .collect(),
            repo,
        }
    }

    pub fn path_of(&self, file: &Path) -> Option<String> {
        let real = file.canonicalize().ok()?;
        Some(
            real.strip_prefix(self.repo.root())
                .ok()?
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/"),
        )
    }

    /// When each file of a source was first committed.
    pub fn dates(&self, source: &Path) -> Dates {
        let times = self
            .repo
            .git()
            .zip(self.path_of(source))
            .map(|(git, folder)| git.first_times(&folder));
        times
            .into_iter()
            .flatten()
            .map(|(path, time)| (self.repo.root().join(path), time))
            .collect()
    }

    pub fn ids(&self, file: &Path) -> Vec<String> {
        let path = self.path_of(file);
        self.origins
            .iter()
            .filter_map(|origin| Some(format!("{origin}/{}", path.as_ref()?)))
            .collect()
    }
}

/// The code repository that a source belongs to, even if git ignores the source. A home folder that is a
/// repository of dotfiles has nothing to do with the notes below it.
pub fn project_around(source: &Path) -> Option<CodeRepo> {
    CodeRepo::around(source)
        .filter(|repo| !etcetera::home_dir().is_ok_and(|home| repo.is_rooted_at(&home)))
}

pub fn folder_name(path: &Path) -> String {
    let real = path.canonicalize().unwrap_or(path.into());
    real.file_name().map_or(format::path::INBOX.into(), |name| {
        name.display().to_string()
    })
}

/// A file, and its path below the folder that was searched.
pub struct Found {
    pub path: PathBuf,
    pub below: String,
}

/// Which ignore rules leave files out.
#[derive(Clone, Copy, PartialEq)]
pub enum Ignores {
    None,
    /// The `.gitignore` files inside the folder.
    Own,
    /// Every ignore rule that git applies in the repository around the folder.
    Repo,
}

pub fn walker(folder: &Path, ignores: Ignores) -> WalkBuilder {
    let (mut walker, in_repo) = (WalkBuilder::new(folder), ignores == Ignores::Repo);
    walker
        .standard_filters(false)
        .git_ignore(ignores != Ignores::None)
        .require_git(in_repo);
    walker
        .parents(in_repo)
        .git_exclude(in_repo)
        .git_global(in_repo)
        .sort_by_file_name(Ord::cmp);
    walker.filter_entry(|entry| entry.file_name() != "node_modules" && entry.file_name() != ".git");
    walker
}

/// The files under a folder, in order and outside hidden folders. Symlinks are not followed.
pub fn walk(folder: &Path, ignores: Ignores, skipped: &mut Vec<Skipped>) -> Vec<Found> {
    let mut files = Vec::new();
    for entry in walker(folder, ignores).hidden(true).build() {
        match entry {
            Ok(entry) if entry.path_is_symlink() && entry.depth() > 0 => skipped.push(
                Skipped::new(entry.path().display(), "symlinks are not followed"),
            ),
            Ok(entry) if entry.file_type().is_some_and(|found| found.is_file()) => {
                let below = entry
                    .path()
                    .strip_prefix(folder)
                    .ok()
                    .filter(|_| entry.depth() > 0);
                let below = below
                    .unwrap_or(Path::new(entry.file_name()))
                    .to_string_lossy()
                    .replace(std::path::MAIN_SEPARATOR, "/");
                // A `!` line in an ignore file overrides the walker's test for hidden files, so that is
                // repeated here.
                if entry.depth() == 0 || !format!("/{below}").contains("/.") {
                    files.push(Found {
                        below,
                        path: entry.into_path(),
                    });
                }
            }
            Ok(_) => {}
            Err(error) => skipped.push(Skipped::new(folder.display(), &error)),
        }
    }
    files
}

pub fn is_markdown(name: &str) -> bool {
    format::path::without_extension(name) != name
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    match disk::read_file(path, format::MAX_BYTES).at(path)? {
        Some(bytes) if bytes.len() > format::MAX_BYTES => bail!("it is over the limit of 4 MiB"),
        Some(bytes) if Source::decode(&bytes).lossy => {
            bail!("it is neither UTF-8 nor UTF-16 with a BOM")
        }
        Some(bytes) => Ok(bytes),
        None => bail!("it is gone"),
    }
}

/// A file of another tool as a memory. Front matter that cannot be mended becomes part of the text.
pub fn lenient(bytes: &[u8], any_hash: bool) -> Memory {
    let mut source = Source::decode(bytes);
    if source.has_only_cr_line_ends() {
        source.text = source.text.replace('\r', "\n");
    }
    // What `export --rules` wrote is in the store already.
    source.text = rules_block::without(&source.text);
    let parsed = Memory::parse("", &source.encode());
    let mut memory = Some(repair::with_values_quoted(&parsed, any_hash))
        .filter(|memory| memory.problem.is_none())
        .unwrap_or_else(|| Memory::default().with_body(parsed.source.text.as_str()));
    // Web clippers put a URL under `source`, which imports use for their own id, so it moves to another key.
    if memory.source("hash").is_none() {
        memory.set("original_source", memory.fields.get(Key::Source).clone());
    }
    memory.with(Key::Source, "")
}

pub type Dates = std::collections::HashMap<PathBuf, i64>;

/// When a file was written: its modification time, or its first commit if that is earlier. In a fresh clone
/// every file is only as old as the clone.
pub fn written(committed: Option<&Dates>, file: &Path) -> Option<Moment> {
    let modified =
        chrono::DateTime::<chrono::Utc>::from(file.metadata().ok()?.modified().ok()?).timestamp();
    let committed = committed.and_then(|dates| dates.get(&file.canonicalize().ok()?));
    Some(Moment::from_unix(
        modified.min(*committed.unwrap_or(&modified)),
    ))
}
