//! What became of the files that a code repository once had.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use super::cache::{Cache, Table};
use super::file;
use crate::store::git::ForeignRepo;

/// The cache key of the commits up to which `Table::Removed` is filled. Several commits are kept, for people
/// who switch branches.
const TIPS: &str = "tips";
const MAX_TIPS: usize = 20;
/// The cache key of the time limit that reading the history last exceeded, so that it is not tried again with
/// the same limit.
const TOO_SLOW: &str = "too slow";
const MAX_RENAMES: usize = 20;
/// How many of a folder's files are followed to find where it went.
const SAMPLE: usize = 12;

#[derive(Debug, PartialEq)]
pub enum PathState {
    /// The repository never had the path.
    Never,
    Unknown(&'static str),
    Gone,
    Moved(String),
}

pub struct History<'r> {
    pub root: &'r Path,
    pub git: &'r ForeignRepo,
    pub cache: &'r Cache,
    /// The time limit for each run of git.
    pub limit: Duration,
    /// The time limit for parsing each file.
    pub parse_time: Duration,
    pub known: &'r Known,
}

/// Facts from git that are computed at most once for each `Checker`.
#[derive(Default)]
pub struct Known {
    /// The reason why the history is incomplete, if it is.
    gap: OnceCell<Option<&'static str>>,
    /// Each commit's renames, from old path to new. The empty commit id stands for the uncommitted changes.
    renames: RefCell<HashMap<String, HashMap<String, String>>>,
    tracked: OnceCell<Vec<String>>,
    left_out_of_checkout: OnceCell<Vec<String>>,
    pub(super) unmerged_branches: OnceCell<Vec<String>>,
}

impl History<'_> {
    /// The paths in git's index.
    pub fn tracked(&self) -> &[String] {
        self.known.tracked.get_or_init(|| self.git.tracked())
    }

    /// Whether a file, or a folder that ends in `/`, is only missing because this work tree leaves it out.
    fn is_not_checked_out(&self, path: &str) -> bool {
        // Git leaves an empty folder for a submodule that is not checked out.
        let is_absent_submodule = |folder: &str| {
            let is_empty = std::fs::read_dir(self.root.join(folder))
                .is_ok_and(|mut entries| entries.next().is_none());
            is_empty && self.tracked().iter().any(|tracked| tracked == folder)
        };
        let is_committed = || match path.ends_with('/') {
            true => !self.git.head_files_in(path).is_empty(),
            false => self.git.head_has_file(path),
        };
        let is_left_out = || {
            let files = self
                .known
                .left_out_of_checkout
                .get_or_init(|| self.git.left_out_of_checkout(self.limit));
            files
                .iter()
                .any(|file| file == path || (path.ends_with('/') && file.starts_with(path)))
        };
        file::is_inside(path)
            && (path
                .match_indices('/')
                .any(|(at, _)| is_absent_submodule(&path[..at]))
                || (is_committed() && is_left_out()))
    }

    /// What became of a file that is missing from the work tree, following its renames.
    pub fn of_file(&self, path: &str) -> PathState {
        if self.is_not_checked_out(path) {
            return PathState::Unknown(NOT_CHECKED_OUT);
        }
        let mut path = path.to_owned();
        for renames in 0..MAX_RENAMES {
            let commit = match self.git.head_has_file(&path) {
                true => Some(String::new()),
                false => {
                    self.gap();
                    self.cache.get(Table::Removed, &path)
                }
            };
            match commit.map(|commit| self.renamed(&commit, &path)) {
                Some(Some(new)) if file::exists(self.root, &new) => return PathState::Moved(new),
                Some(Some(new)) => path = new,
                None if renames == 0 => {
                    return self.gap().map_or(PathState::Never, PathState::Unknown);
                }
                _ => break,
            }
        }
        PathState::Gone
    }

    /// What became of the files below `folder` that `matches` accepts, all of which are missing from the work
    /// tree. `Moved` holds the folder that most of them went to.
    pub fn of_files(&self, folder: &str, matches: impl Fn(&str) -> bool) -> PathState {
        if self.is_not_checked_out(folder) {
            return PathState::Unknown(NOT_CHECKED_OUT);
        }
        let gap = self.gap();
        let removed = self.cache.below(Table::Removed, folder).into_keys();
        let mut files: Vec<_> = removed
            .chain(self.git.head_files_in(folder))
            .filter(|file| matches(file))
            .collect();
        files.sort();
        let mut places = Vec::new();
        let sample = files.iter().step_by(files.len().div_ceil(SAMPLE).max(1));
        for old in sample.clone() {
            if let (PathState::Moved(new), Some(rest)) =
                (self.of_file(old), old.strip_prefix(folder))
            {
                places.extend(
                    new.strip_suffix(rest)
                        .filter(|place| place.is_empty() || place.ends_with('/'))
                        .map(str::to_owned),
                );
            }
        }
        places.sort();
        match places.chunk_by(String::eq).max_by_key(|same| same.len()) {
            // At least half of the sample must agree, so that a deleted folder does not count as moved just
            // because one of its files was.
            Some(most)
                if 2 * most.len() >= sample.count()
                    || self.mostly_holds(&most[0], folder, &files) =>
            {
                PathState::Moved(most[0].clone())
            }
            _ if files.is_empty() => gap.map_or(PathState::Never, PathState::Unknown),
            _ => PathState::Gone,
        }
    }

    /// Whether most files below `place` have the same relative paths as files that were below `folder`. This
    /// detects the move of a folder that, over the years, lost more files than it still had when it moved.
    fn mostly_holds(&self, place: &str, folder: &str, old: &[String]) -> bool {
        let there: Vec<_> = self
            .tracked()
            .iter()
            .filter_map(|file| file.strip_prefix(place))
            .collect();
        2 * there
            .iter()
            .filter(|rest| old.binary_search(&format!("{folder}{rest}")).is_ok())
            .count()
            > there.len()
    }

    fn renamed(&self, commit: &str, path: &str) -> Option<String> {
        let ask = || {
            let cached = self.cache.get(Table::Renames, commit);
            cached
                .and_then(|text| serde_json::from_str(&text).ok())
                .or_else(|| {
                    let found = self
                        .git
                        .renames(Some(commit).filter(|id| !id.is_empty()), self.limit)?;
                    let fact = (
                        Table::Renames,
                        commit.into(),
                        serde_json::json!(found).to_string(),
                    );
                    self.cache.put((!commit.is_empty()).then_some(fact));
                    Some(found)
                })
        };
        let mut known = self.known.renames.borrow_mut();
        known
            .entry(commit.into())
            .or_insert_with(|| ask().unwrap_or_default())
            .get(path)
            .cloned()
    }

    /// Brings the cached list of removed files up to date. Returns the reason why the history is incomplete,
    /// if it is.
    fn gap(&self) -> Option<&'static str> {
        *self
            .known
            .gap
            .get_or_init(|| match self.read_new_commits() {
                None => Some("reading git's history took too long; `memrepo check` reads it"),
                Some(()) => self.git.is_shallow().then_some(SHALLOW),
            })
    }

    fn read_new_commits(&self) -> Option<()> {
        let Some(head) = self.git.head() else {
            return Some(());
        };
        // The key includes the shallow state, since deepening a clone adds history behind the same commits.
        let key = format!("{TIPS} {}", self.git.shallow_state());
        let tips = self.cache.get(Table::Meta, &key).unwrap_or_default();
        let tips: Vec<_> = tips.split_whitespace().take(MAX_TIPS).collect();
        let limit = self.limit.as_millis().to_string();
        if tips.contains(&head.as_str()) {
            return Some(());
        } else if self.cache.get(Table::Meta, TOO_SLOW).as_ref() == Some(&limit) {
            return None;
        }
        let Some(removed) = self.git.removals(&head, &tips, self.limit) else {
            self.cache.put([(Table::Meta, TOO_SLOW.into(), limit)]);
            return None;
        };
        let removed = removed
            .into_iter()
            .map(|(path, commit)| (Table::Removed, path, commit));
        let state = [
            (key, format!("{head} {}", tips.join(" "))),
            (TOO_SLOW.into(), String::new()),
        ];
        self.cache
            .put(removed.chain(state.map(|(key, value)| (Table::Meta, key, value))))
            .then_some(())
    }
}

pub const SHALLOW: &str = "this clone is shallow; `git fetch --unshallow` gets the history";
pub const NOT_CHECKED_OUT: &str = "it is in a submodule or a folder that is not checked out";
