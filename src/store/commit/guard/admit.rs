//! What may enter a commit.

use std::fmt;
use std::path::PathBuf;

use super::change::{Allow, FileChange, Origin};
use super::context::Guard;
use super::git_hooks::HookPaths;
use crate::error::{Result, bail};
use crate::format::{
    self, FALLBACK_MARKER, Memory, Source, conflict_marker_line, path, slug, wording,
};
use crate::platform;
use crate::store::config::CONFIG_PATH;
use crate::store::disk;
use crate::store::git::{Blob, GITLINK, convert};
use crate::store::secrets::{self, Secret};
use crate::store::worktree::membership::Exclusion;
use crate::store::worktree::scan::NOT_DOWNLOADED;
use crate::text::one_line;

pub const MAX_ATTACHMENT_BYTES: usize = 25 << 20;
const MASS_DELETION: usize = 25;
/// The fewest deletions that can count as a mass deletion, however small the store.
const FEW_DELETIONS: usize = 3;

/// Why a file stays out of a commit. Its message also tells the user what to do.
#[derive(Debug, Clone, PartialEq)]
pub enum Objection {
    Excluded(Exclusion),
    NotDownloaded,
    Unreadable(String),
    TooLarge(usize),
    Markers(usize),
    Secret(Secret),
    /// The file is in a shared store and names the private memory with this slug.
    Private(String),
    /// The private slugs cannot be determined, for the reason given.
    PrivacyUnknown(String),
    Filter(String),
    StoreNeedsIt,
    /// The file was moved, and its new path is held back, so the deletion of the old path is held back too.
    MovedToHeldBack,
    MassDeletion(usize),
}

impl fmt::Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Excluded(why) => why.fmt(f),
            Self::NotDownloaded => f.write_str(NOT_DOWNLOADED),
            Self::Unreadable(why) => write!(f, "it cannot be read: {why}"),
            Self::TooLarge(limit) => write!(
                f,
                "it is over the limit of {} MiB; shrink it, or commit it with git",
                limit >> 20
            ),
            Self::Markers(line) => write!(
                f,
                "it holds git conflict markers from line {line}; edit them out"
            ),
            Self::Secret(secret) => write!(
                f,
                "it holds {secret}; remove it, or run `memrepo commit --allow-secret`"
            ),
            Self::Private(slug) => write!(
                f,
                "it names your private memory {slug}; edit that out, or share it"
            ),
            Self::PrivacyUnknown(why) => f.write_str(why),
            Self::Filter(why) => write!(
                f,
                "its git filter fails ({why}); see that `git add` takes it"
            ),
            Self::StoreNeedsIt => write!(
                f,
                "the store needs it; run `git restore {CONFIG_PATH}` in the store"
            ),
            Self::MovedToHeldBack => f.write_str("it was moved to a file that is held back"),
            Self::MassDeletion(count) => write!(
                f,
                "{count} memories are missing; run `git checkout-index --all --quiet` in the store to \
                 bring them back, or `memrepo commit --allow-mass-delete`"
            ),
        }
    }
}

/// A file that differs from its last commit.
pub struct Edit {
    pub committed: Option<Blob>,
    pub is_deleted: bool,
    pub content: Option<Vec<u8>>,
    pub objection: Option<Objection>,
}

/// Whether so many memories are deleted that it is more likely an accident. The rule applies both to local
/// deletions and to those that a sync brings in.
pub fn is_mass_deletion(deleted: usize, remaining: usize) -> bool {
    deleted >= MASS_DELETION || (deleted >= FEW_DELETIONS && deleted > remaining)
}

/// The text of a file that is searched for conflict markers and secrets. For a binary file it is only the
/// long runs of ASCII, since decoding all of an image takes longer than committing it.
pub fn searchable(path: &str, bytes: &[u8]) -> String {
    let is_binary = bytes[..bytes.len().min(8000)].contains(&0)
        && encoding_rs::Encoding::for_bom(bytes).is_none();
    if !is_binary || path::is_memory(path) {
        return Source::decode(bytes).text;
    }
    const RUN: usize = 20;
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let (mut text, mut at) = (String::new(), 0);
    // Each window of `RUN` bytes is checked from its end, and the search resumes after its last non-text
    // byte, so most bytes are never read.
    while let Some(stretch) = bytes.get(at..at + RUN) {
        at += 1 + stretch
            .iter()
            .rposition(|byte| !is_text(byte))
            .unwrap_or_else(|| {
                let length = bytes[at..].iter().take_while(|byte| is_text(byte)).count();
                text.extend(
                    bytes[at..at + length]
                        .iter()
                        .map(|byte| char::from(*byte))
                        .chain(['\n']),
                );
                length
            });
    }
    text
}

/// All that a reader of a file learns: its path, its text, and what escapes in its front matter stand for.
pub fn exposed_text(path: &str, bytes: &[u8]) -> String {
    let mut text = format!("{path}\n{}\n", searchable(path, bytes));
    if path::is_memory(path) && text.contains('\\') {
        text += &wording::all_text(&Memory::parse(path, bytes));
    }
    text
}

fn size_limit(path: &str) -> usize {
    if path::is_memory(path) {
        format::MAX_BYTES
    } else {
        MAX_ATTACHMENT_BYTES
    }
}

impl Guard<'_> {
    /// How the file on disk differs from its last commit, and whether that may be committed.
    /// None if it is the same, or is a symlink, which only git commits.
    pub fn examine(&self, path: &str, allow: Allow) -> Result<Option<Edit>> {
        let committed = self.committed(path)?;
        let file = disk::inside(&self.store.root, path).ok();
        let is_ours = |file: &PathBuf| {
            !file.is_symlink() && (committed.is_none_or(Blob::is_file) || file.is_file())
        };
        // Of two committed names that differ only in letter case, such a disk can hold just one.
        let namesake =
            platform::other_spelling(&self.store.root, path).map(|other| self.committed(&other));
        if file.filter(is_ours).is_none() || namesake.transpose()?.flatten().is_some() {
            return Ok(None);
        }
        let edit = |is_deleted, content, objection| {
            Ok(Some(Edit {
                committed,
                is_deleted,
                content,
                objection,
            }))
        };
        // A file that someone committed with git may be of any size, and has to be compared whole.
        let limit = match (committed, self.members.excludes_new(path)) {
            (Some(_), _) => usize::MAX,
            (None, Some(_)) => 0,
            (None, None) => size_limit(path),
        };
        match (disk::read_named(&self.store.root, path, limit), committed) {
            (Err(error), _) => {
                let excluded = self.members.excludes(path).map(Objection::Excluded);
                edit(
                    false,
                    None,
                    excluded.or(Some(Objection::Unreadable(error.to_string()))),
                )
            }
            (Ok(None), None) => Ok(None),
            (Ok(None), Some(_)) => edit(
                true,
                None,
                self.object_to_deletion(path)
                    .or((path == CONFIG_PATH).then_some(Objection::StoreNeedsIt)),
            ),
            (Ok(Some(bytes)), Some(blob))
                if convert::commits_as(self.git, path, blob.id, &bytes) =>
            {
                Ok(None)
            }
            (Ok(Some(bytes)), _) => {
                let objection = match self.object(path, &bytes, path, allow)? {
                    None => self.object_to_private(path, &bytes)?,
                    found => found,
                };
                edit(false, Some(bytes), objection)
            }
        }
    }

    /// Fails unless the content that a command or a hand edit made may be committed.
    pub fn admit_new(&self, change: &FileChange) -> Result<()> {
        let path = &change.path;
        let objection = match &change.content {
            Some(bytes) => self.object(path, bytes, change.source(), self.allow)?,
            None => self.object_to_deletion(path),
        };
        match objection {
            None => Ok(()),
            // A new memory's path is made from its text, so it is not shown.
            Some(Objection::Secret(secret)) => Err(secret.refusal()),
            Some(Objection::Excluded(Exclusion::Ignored | Exclusion::Outside))
                if change.on_disk.is_none() =>
            {
                bail!("the store skips {path}: it is ignored, or lies behind a symlink or in another repository";
                    "choose another domain, or see `git check-ignore -v` in the store")
            }
            Some(objection) => bail!("{path} cannot be committed: {objection}"),
        }
    }

    /// Fails unless a change that comes from an existing commit is safe on this machine. Such content may be
    /// committed again as it is, so only an unsafe path, a submodule or a git hook is refused.
    pub fn admit_from_history(&self, change: &FileChange, hooks: &HookPaths) -> Result<()> {
        let path = &change.path;
        if !path.split('/').all(disk::is_safe_name) {
            bail!("{path:?} is not a safe path for a file of the store";
                "remove it with git in the clone that added it");
        } else if [change.mode, self.committed(path)?.map(|old| old.mode)].contains(&Some(GITLINK))
        {
            bail!("{path} is a submodule, which memrepo does not change";
                "use `git pull` or `git revert` in the store for this commit");
        } else if change.content.is_some() && hooks.covers(path) {
            bail!("{path} would become a git hook of the store";
                "read it, and if you trust it, use `git pull` in the store");
        }
        Ok(())
    }

    /// The first certain secret in `text` that the committed file at `source` does not hold already.
    pub fn new_secret(&self, text: &str, source: &str) -> Result<Option<Secret>> {
        Ok(self
            .new_secrets(text, source)?
            .into_iter()
            .find(|secret| secret.is_certain))
    }

    /// The first new secret of each file, with its path. It only serves a warning, so it cannot fail.
    pub fn possible_secrets<'c>(&self, changes: &'c [FileChange]) -> Vec<(&'c str, Secret)> {
        let first = |change: &'c FileChange| {
            let text = Source::decode(
                change
                    .content
                    .as_ref()
                    .filter(|_| path::is_memory(&change.path))?,
            )
            .text;
            let found = self.new_secrets(&text, change.source()).ok()?;
            Some((change.path.as_str(), found.into_iter().next()?))
        };
        changes
            .iter()
            .filter(|change| change.origin != Origin::History)
            .filter_map(first)
            .collect()
    }

    fn new_secrets(&self, text: &str, source: &str) -> Result<Vec<Secret>> {
        let found = secrets::all_new(text, "");
        match found
            .first()
            .map(|_| self.committed(source))
            .transpose()?
            .flatten()
        {
            Some(blob) => {
                let known = convert::read(self.git, source, blob.id)?;
                Ok(secrets::all_new(text, &Source::decode(&known).text))
            }
            None => Ok(found),
        }
    }

    /// Objects to a hand edit that adds a private slug to a shared store, in a file's text or name.
    fn object_to_private(&self, path: &str, bytes: &[u8]) -> Result<Option<Objection>> {
        if self.store.privacy_check.is_none() {
            return Ok(None);
        }
        let slugs = match self.private_slugs.in_text(&exposed_text(path, bytes)) {
            Ok(slugs) => slugs,
            Err(error) => return Ok(Some(Objection::PrivacyUnknown(error.message))),
        };
        let old = match self.committed(path)?.filter(|_| !slugs.is_empty()) {
            Some(blob) => {
                exposed_text(path, &convert::read(self.git, path, blob.id)?).to_lowercase()
            }
            None => String::new(),
        };
        let is_new = |slug: &String| slug::found_in(&old).all(|known| known != slug);
        Ok(slugs.into_iter().find(is_new).map(Objection::Private))
    }

    /// The objection to committing `bytes` at `path`, if there is one. `source` is the file's previous path,
    /// which is `path` unless it moves.
    fn object(
        &self,
        path: &str,
        bytes: &[u8],
        source: &str,
        allow: Allow,
    ) -> Result<Option<Objection>> {
        let (before, is_move) = (self.committed(source)?, source != path);
        let excluded = match before.filter(|_| !is_move) {
            Some(_) => self.members.excludes(path),
            // A file that is tracked in spite of an ignore rule stays tracked when it moves.
            None => self.members.excludes_new(path).filter(|why| {
                !(*why == Exclusion::Ignored && is_move && self.members.matches_a_rule(source))
            }),
        };
        if let Some(why) = excluded {
            return Ok(Some(Objection::Excluded(why)));
        } else if let Some(blob) = before.filter(|_| is_move)
            && convert::holds(self.git, source, blob.id, bytes)?
        {
            return Ok(None);
        } else if bytes.len() > size_limit(path) {
            return Ok(Some(Objection::TooLarge(size_limit(path))));
        }
        let mut text = searchable(path, bytes);
        if let Some(line) = self.marker_line(path, &text) {
            return Ok(Some(Objection::Markers(line)));
        } else if path::is_memory(path) && text.contains('\\') {
            // An escape in the front matter can hide where a token begins.
            text += &wording::all_text(&Memory::parse(path, bytes));
        }
        if let Some(secret) = self.new_secret(&text, source)?.filter(|_| !allow.secret) {
            return Ok(Some(Objection::Secret(secret)));
        }
        let cleaned = convert::is_filtered(self.git, path)
            .then(|| convert::clean(self.git, path, bytes, false));
        Ok(cleaned
            .and_then(Result::err)
            .map(|error| Objection::Filter(one_line(&error.message))))
    }

    fn object_to_deletion(&self, path: &str) -> Option<Objection> {
        match self.members.excludes(path) {
            _ if self.members.is_not_downloaded(path) => Some(Objection::NotDownloaded),
            None | Some(Exclusion::Ignored) => None,
            Some(why) => Some(Objection::Excluded(why)),
        }
    }

    /// The line at which a merge's conflict markers begin. Source code may hold markers in a string, so in
    /// anything but prose and settings they count only if git reports a conflict or memrepo's merge driver
    /// left them.
    fn marker_line(&self, path: &str, text: &str) -> Option<usize> {
        const PROSE_AND_SETTINGS: [&str; 8] = [
            "md",
            "markdown",
            "txt",
            "json",
            "canvas",
            "toml",
            "gitignore",
            "gitattributes",
        ];
        let first = text.find("<<<<<<<")?;
        if self.members.is_unmerged(path) && text.contains("\n>>>>>>> ") {
            // If git reports a conflict, markers count even inside a code fence.
            return Some(text[..first].matches('\n').count() + 1);
        }
        let extension = path.rsplit('.').next().unwrap_or_default().to_lowercase();
        let counts =
            PROSE_AND_SETTINGS.contains(&extension.as_str()) || text.contains(FALLBACK_MARKER);
        counts.then(|| conflict_marker_line(text))?
    }
}
