//! The past: `log`, `show --at`, and memories that were deleted.

use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::error::{ErrorKind, Result, bail};
use crate::format::{Key, Memory, Moment, Value, path, slug};
use crate::index::Author;
use crate::index::{Row, files, path_log};
use crate::store::Git;
use crate::store::PROJECT_FOLDER;
use crate::store::Role;
use crate::store::commit::message::AGENT;
use crate::store::commit::message::OPERATION;
use crate::store::commit::reads;
use crate::store::git::{changes, history};
use crate::store::sync::unsent::UNPUBLISHED;
use crate::store::{Change, Commit, FileDiff, Oid, Parsed, Version};
use crate::stores::{StoreView, View};
use crate::text::unified_diff;

#[derive(Debug, Serialize)]
pub struct LogEntry {
    pub commit: String,
    pub time: Moment,
    pub author: String,
    /// The agent that made the commit.
    pub by: Option<String>,
    /// The memrepo operation. None for a commit that was made with plain git.
    pub operation: Option<String>,
    pub subject: String,
    pub details: Option<String>,
    pub changes: Vec<FileHistory>,
}

/// What one commit did to one file.
#[derive(Debug, Serialize)]
pub struct FileHistory {
    /// The memory's slug. None for a file that is not a memory.
    pub slug: Option<String>,
    pub path: String,
    pub change: Change,
    pub fields: Vec<FieldChange>,
    /// A unified diff, if one was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct FieldChange {
    pub field: String,
    pub old: Json,
    pub new: Json,
}

impl LogEntry {
    pub fn new(commit: &Commit, diffs: &[FileDiff], patch: bool) -> Self {
        let message = Parsed::new(&commit.message);
        let of_users = diffs
            .iter()
            .filter(|diff| !reads::is_file(&diff.latest().path));
        Self {
            commit: commit.id.to_string(),
            time: commit.time,
            author: commit.author.clone(),
            by: message.trailer(AGENT).map(str::to_owned),
            operation: message.trailer(OPERATION).map(str::to_owned),
            subject: message.subject.into(),
            details: Some(message.details.to_owned()).filter(|details| !details.is_empty()),
            changes: of_users.map(|diff| FileHistory::new(diff, patch)).collect(),
        }
    }

    /// The entry for one memory's history. If the commit moved several memories, the reasons for moving the
    /// others are left out.
    fn of_one(commit: &Commit, diff: FileDiff, patch: bool) -> Self {
        const MOVE: &str = "domain (was ";
        let own_slug = diff.latest().slug();
        let (mut entry, mut is_own) = (Self::new(commit, &[diff], patch), true);
        let details = entry.details.take().unwrap_or_default();
        let own_lines = details.lines().filter_map(|line| {
            let named = line
                .split_once(": ")
                .filter(|(_, rest)| rest.starts_with(MOVE));
            if let Some((slug, _)) = named {
                is_own = own_slug.as_deref() == Some(slug);
            }
            is_own.then_some(named.map_or(line, |(_, rest)| rest))
        });
        entry.details =
            Some(own_lines.collect::<Vec<_>>().join("\n")).filter(|lines| !lines.is_empty());
        entry
    }
}

impl FileHistory {
    fn new(diff: &FileDiff, patch: bool) -> Self {
        let [old, new] = [&diff.old, &diff.new].map(|file| file.as_ref().and_then(Version::memory));
        let texts = || {
            [&diff.old, &diff.new].map(|file| file.as_ref().map(Version::text).unwrap_or_default())
        };
        Self {
            slug: diff.latest().slug(),
            path: diff.latest().path.clone(),
            change: diff.change(),
            fields: field_changes(old, new),
            patch: patch.then(texts).map(|[old, new]| unified_diff(&old, &new)),
        }
    }
}

/// The fields that differ between two versions. `updated` is left out, since every change sets it.
fn field_changes(old: Option<&Memory>, new: Option<&Memory>) -> Vec<FieldChange> {
    let value = |memory: Option<&Memory>, key: &str| match (memory, key) {
        (None, _) => Value::Null,
        (Some(memory), "domain") => memory.domain().into(),
        (Some(memory), "slug") => memory.slug().into(),
        (Some(memory), "body") => Some(memory.body()).filter(|body| !body.is_empty()).into(),
        (Some(memory), key) => memory.fields.get(key).clone(),
    };
    let stated = new
        .iter()
        .chain(&old)
        .flat_map(|memory| memory.fields.iter().map(|(key, _)| key));
    let mut seen = std::collections::HashSet::from(["updated".to_owned()]);
    let keys = ["domain"]
        .into_iter()
        .chain(stated)
        .chain(["body"])
        .filter(|key| seen.insert(key.to_lowercase()));
    keys.map(|key| (key, value(old, key), value(new, key)))
        .filter(|(_, old, new)| old != new)
        .map(|(key, old, new)| FieldChange {
            field: key.into(),
            old: json!(old.to_json()),
            new: json!(new.to_json()),
        })
        .collect()
}

/// Which commits `log` gives, and how.
#[derive(Default)]
pub struct LogQuery<'a> {
    /// Only the changes of this memory, across its moves.
    pub reference: Option<&'a str>,
    pub by: Option<Author>,
    pub since: Option<Moment>,
    pub limit: usize,
    pub patch: bool,
}

impl<'a> LogQuery<'a> {
    pub fn of(reference: Option<&'a str>, limit: usize) -> Self {
        Self {
            reference,
            limit,
            ..Self::default()
        }
    }

    fn admits(&self, commit: &Commit) -> bool {
        self.since
            .is_none_or(|since| commit.time.unix() >= since.unix())
            && self
                .by
                .as_ref()
                .is_none_or(|by| by.is(Parsed::new(&commit.message).trailer(AGENT)))
    }
}

fn file_history<'a>(
    view: &StoreView,
    git: &'a Git,
    head: Oid,
    path: &'a str,
) -> impl Iterator<Item = Result<(Commit, FileDiff)>> + use<'a> {
    path_log::file_history(view.store, git, head, path, &|what, done, total| {
        view.report(what, done, total)
    })
}

/// The commits that a query selects, newest first.
pub fn log(view: &View, query: &LogQuery) -> Result<Vec<LogEntry>> {
    let (view, reference) = query.reference.map_or((view.first(), None), |name| {
        let (home, name) = view.home(name);
        (home, Some(name))
    });
    if view.store.role == Role::Project {
        view.notice(
            "these are memrepo's changes in this work tree; `git log -- .memory` has the rest"
                .into(),
        );
    }
    let path = reference
        .map(|reference| committed_path(&view, &reference))
        .transpose()?;
    let Some((git, head)) = view.past()? else {
        return Ok(Vec::new());
    };
    match path {
        Some(path) => file_history(&view.first(), &git, head, &path)
            .filter(|step| {
                step.as_ref()
                    .map_or(true, |(commit, _)| query.admits(commit))
            })
            .take(query.limit)
            .map(|step| step.map(|(commit, diff)| LogEntry::of_one(&commit, diff, query.patch)))
            .collect(),
        None => git
            .commits(head)
            .filter(|commit| commit.as_ref().map_or(true, |commit| query.admits(commit)))
            .take(query.limit)
            .map(|commit| {
                let commit = commit?;
                let diffs = history::changed_files(&git, &commit)?;
                Ok(LogEntry::new(&commit, &diffs, query.patch))
            })
            .collect(),
    }
}

/// The latest commits' times and subjects, each with a few of the memories that it names. No diff
/// is read.
pub fn recent_commits(view: &StoreView, limit: usize) -> Result<Vec<(Moment, String, Vec<Row>)>> {
    let Some((git, head)) = view.past()? else {
        return Ok(Vec::new());
    };
    git.commits(head)
        .take(limit)
        .map(|commit| {
            let commit = commit?;
            let message = Parsed::new(&commit.message);
            let rows = message
                .slugs()
                .take(3)
                .map(|slug| view.index.with_slug(slug))
                .collect::<Result<Vec<_>>>()?;
            Ok((commit.time, message.subject.into(), rows.concat()))
        })
        .collect()
}

/// A memory as it was at a date or in a commit.
pub fn as_of(view: &View, reference: &str, when: &str) -> Result<Memory> {
    let (view, reference) = &view.home(reference);
    let path = match committed_path(view, reference) {
        Err(missing) if missing.kind == ErrorKind::NotFound => {
            return only_in_commit(view, reference, when)?.ok_or(missing);
        }
        path => path?,
    };
    let mut found = None;
    if let Some((git, head)) = view.past()? {
        let (until, pinned) = match (Moment::parse(when), git.find_commit(when)) {
            (Ok(date), _) if when.contains(|c: char| !c.is_ascii_digit()) => {
                (Some(date.end()), None)
            }
            (_, Some(commit)) => (None, Some(commit)),
            (Ok(date), None) => (Some(date.end()), None),
            (Err(error), None) => {
                bail!("{}, nor a commit", error.message;
                    "give a date like 2026-03-12, or a hash from `memrepo log`")
            }
        };
        for step in file_history(view, &git, head, &path) {
            let (commit, diff) = step?;
            if until.is_some_and(|until| commit.time.instant() <= until)
                || pinned.is_some_and(|pinned| git.contains(pinned, commit.id))
            {
                found = diff.new.and_then(|file| file.memory().cloned());
                break;
            }
        }
    }
    match found {
        Some(memory) => Ok(memory),
        None => {
            bail!("{reference} was not in the store at {when}";
                "`memrepo log {reference}` shows when it was")
        }
    }
}

/// Finds a memory that exists in `commit` but no longer does. That covers one which a merge removed, as after
/// a review, and which so has no deleting commit of its own.
fn only_in_commit(view: &StoreView, slug: &str, commit: &str) -> Result<Option<Memory>> {
    let Some((git, head)) = view.past()? else {
        return Ok(None);
    };
    let deltas = git
        .find_commit(commit)
        .map(|then| git.diff(Some(then), Some(head)));
    let diffs = changes::diffs(&git, &deltas.transpose()?.unwrap_or_default())?;
    let mut memories = diffs.iter().filter_map(|diff| diff.old.as_ref()?.memory());
    Ok(memories.find(|memory| memory.slug() == slug).cloned())
}

/// Where the last commit has a memory, or where it was when it was deleted.
fn committed_path(view: &StoreView, reference: &str) -> Result<String> {
    let row = match view.resolve(reference) {
        Err(missing) if [ErrorKind::NotFound, ErrorKind::Elsewhere].contains(&missing.kind) => {
            return Ok(deleted(view, reference)?.ok_or(missing)?.path);
        }
        row => row?,
    };
    let is_committed = match view.past()? {
        Some((git, head)) => git.snapshot(Some(head))?.get(&row.path)?.is_some(),
        None => true,
    };
    let moved_from = if is_committed {
        None
    } else {
        deleted_by_hand(view)?
            .into_iter()
            .find(|file| file.slug().as_ref() == Some(&row.slug))
    };
    Ok(moved_from.map_or(row.path, |file| file.path))
}

/// The last version of a memory that is no longer in the store.
pub fn deleted(view: &StoreView, reference: &str) -> Result<Option<Version>> {
    let wanted = slug::lookup_key(reference);
    let is_it = |file: &Version| {
        file.memory().is_some_and(|memory| {
            let names = [
                memory.slug(),
                file.path.clone(),
                path::file_name(&file.path).into(),
                memory.title(),
            ];
            names
                .iter()
                .chain(&memory.list(Key::Aliases))
                .any(|name| slug::lookup_key(name) == wanted)
        })
    };
    last_deleted(view, is_it)
}

/// The last version of the deleted memory that had this very slug. An alias does not count.
pub fn deleted_with_slug(view: &StoreView, slug: &str) -> Result<Option<Version>> {
    last_deleted(view, |file| file.slug().as_deref() == Some(slug))
}

fn last_deleted(
    view: &StoreView,
    is_it: impl Fn(&Version) -> bool + Copy,
) -> Result<Option<Version>> {
    let mut found = deleted_by_hand(view)?.into_iter().find(is_it);
    if let Some((git, head)) = view.past()? {
        let tips = [head].into_iter().chain(git.reference(UNPUBLISHED)?);
        let mut deletions = tips.flat_map(|tip| history::deletions(&git, tip));
        while found.is_none()
            && let Some((_, files)) = deletions.next().transpose()?
        {
            found = files.into_iter().find(is_it);
        }
    }
    Ok(found)
}

/// The memories whose files are gone, though that is not committed yet.
pub fn deleted_by_hand(view: &StoreView) -> Result<Vec<Version>> {
    let Some((git, head)) = view.past()? else {
        return Ok(Vec::new());
    };
    let (mut tree, mut files) = (git.snapshot(Some(head))?, Vec::new());
    for (path, _) in files::unchecked(view.index.first(), &git)?
        .candidates()
        .iter()
        .filter(|(path, blob)| blob.is_none() && path::is_memory(path))
    {
        files.extend(
            tree.get(path)?
                .map(|blob| Version::read(&git, path, blob))
                .transpose()?,
        );
    }
    Ok(files)
}

/// The authors of a shared memory's first and last commits. None for a memory in the user's own store, or in
/// no commit.
pub fn authors(view: &View, row: &Row) -> Result<Option<[String; 2]>> {
    let store = view.of(&row.store).store;
    let (git, path) = match (store.role, store.root.parent()) {
        (Role::Own, _) => return Ok(None),
        (Role::Project, Some(code)) => (Git::open(code), format!("{PROJECT_FOLDER}/{}", row.path)),
        _ => (store.git(), row.path.clone()),
    };
    let Some((head, git)) = git.ok().and_then(|git| Some((git.head().ok()??, git))) else {
        return Ok(None);
    };
    let mut names = Vec::new();
    if git.snapshot(Some(head))?.get(&path)?.is_some() {
        // A partial clone lacks old versions, which is no reason to hide the memory.
        let steps: Box<dyn Iterator<Item = _>> = match store.role {
            Role::Project => Box::new(history::file_history(&git, head, &path)),
            _ => Box::new(file_history(&view.of(&row.store), &git, head, &path)),
        };
        for (commit, diff) in steps.map_while(Result::ok) {
            names.push(commit.author);
            if diff.old.is_none() {
                break;
            }
        }
    }
    Ok(names
        .last()
        .zip(names.first())
        .map(|(first, last)| [first.clone(), last.clone()]))
}
