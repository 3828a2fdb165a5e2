//! The one rule for which files belong to the store: those that `git add --all` would take.
//!
//! The scan, the index and the guard all ask here.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::format::hash::hash;
use crate::format::{Source, path};
use crate::store::config::CONFIG_PATH;
use crate::store::disk;
use crate::store::git::{Git, IndexFile};
use crate::store::layout::Store;

/// Why the store does not commit a file's changes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Exclusion {
    /// An ignore rule matches the file, and git does not track it.
    Ignored,
    /// The file is tracked, and marked `skip-worktree` or `assume-unchanged`. It is still read.
    LocalOnly,
    /// The file lies behind a symlink or in another repository.
    Outside,
    NotUtf8,
    /// The file system refuses its name.
    BadName,
}

impl std::fmt::Display for Exclusion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Ignored => "git ignores it; move it, or see `git check-ignore -v` in the store",
            Self::LocalOnly => {
                "git is told to overlook its changes; lift that with `git update-index \
                --no-skip-worktree` or `--no-assume-unchanged`"
            }
            Self::Outside => "it lies behind a symlink or in another repository; move it",
            Self::NotUtf8 => "its name is not UTF-8; rename it, or commit it with git",
            Self::BadName => "this file system refuses its name; choose a shorter or plainer one",
        })
    }
}

pub struct Membership {
    store: Store,
    ignores_case: bool,
    global_ignore_file: Option<PathBuf>,
    common_dir: PathBuf,
    /// Git's index, which is read on first use. Most scans never need it.
    index_file: OnceLock<Option<IndexFile>>,
    /// The folders that have been looked up, by prefix. None marks a folder that is outside the store.
    folders: Mutex<HashMap<String, Option<Arc<Folder>>>>,
}

/// A folder with the ignore rules that apply in it.
#[derive(Default)]
pub struct Folder {
    /// The folder's path with a trailing `/`. Empty for the store's root.
    pub prefix: String,
    /// The ignore rules that apply in the folder, outermost first.
    rules: Vec<Arc<Gitignore>>,
    /// A hash that changes when any of the rules does.
    pub rules_hash: u64,
    is_ignored: bool,
}

impl Membership {
    /// Sets up the rules for a store. Without `git`, as for a repository that libgit2 cannot open, the user's
    /// git settings are unknown and do not apply.
    pub fn new(store: &Store, git: Option<&Git>) -> Self {
        Self {
            store: store.clone(),
            ignores_case: git.is_some_and(|git| git.config().is_on("core.ignoreCase")),
            global_ignore_file: git.and_then(|git| git.config().global_ignore_file()),
            common_dir: git.map_or(store.git_dir.as_path(), Git::common_dir).into(),
            index_file: OnceLock::new(),
            folders: Mutex::default(),
        }
    }

    /// Why the file at `path`, which need not exist, is excluded from the store. None if it belongs to the
    /// store.
    pub fn excludes(&self, path: &str) -> Option<Exclusion> {
        match self.excludes_new(path) {
            None => self
                .index_file()?
                .is_overlooked(path)
                .then_some(Exclusion::LocalOnly),
            excluded => excluded,
        }
    }

    /// Why a path that is in no commit is excluded from the store. Unlike `excludes`, it does not check for
    /// `skip-worktree` or `assume-unchanged`, which usually spares reading git's index.
    pub fn excludes_new(&self, path: &str) -> Option<Exclusion> {
        if !path::is_utf8(path) {
            return Some(Exclusion::NotUtf8);
        } else if !disk::can_hold(&self.store.root, path) {
            return Some(Exclusion::BadName);
        }
        let Some(folder) = self.folder_of(path) else {
            return Some(Exclusion::Outside);
        };
        (folder.matches(path, false) && !self.is_tracked(path)).then_some(Exclusion::Ignored)
    }

    /// Whether an ignore rule matches the path, even if it is tracked.
    pub fn matches_a_rule(&self, path: &str) -> bool {
        self.folder_of(path)
            .is_some_and(|folder| folder.matches(path, false))
    }

    pub fn is_tracked(&self, path: &str) -> bool {
        self.index_file()
            .is_some_and(|index_file| index_file.has(path))
    }

    /// Whether a merge has left the file in conflict.
    pub fn is_unmerged(&self, path: &str) -> bool {
        self.index_file()
            .is_some_and(|index_file| index_file.is_unmerged(path))
    }

    /// Whether a folder can hold files of the store. An ignored one can, if git tracks some.
    pub fn reaches(&self, folder: &Folder) -> bool {
        !folder.is_ignored
            || self
                .index_file()
                .is_some_and(|index_file| index_file.has_folder(&folder.prefix))
    }

    /// The file that a cloud drive's placeholder stands for, if this is the name of one.
    pub fn placeholder_for(name: &str) -> Option<&str> {
        name.strip_prefix('.')?.strip_suffix(".icloud")
    }

    /// Whether a cloud drive's placeholder stands where the file, or a folder above it, should be.
    pub fn is_not_downloaded(&self, path: &str) -> bool {
        let ends = path
            .match_indices('/')
            .map(|(at, _)| at)
            .chain([path.len()]);
        ends.map(|end| &path[..end]).any(|path| {
            let placeholder = path::beside(path, &format!(".{}.icloud", path::file_name(path)));
            [&placeholder[..], path].map(|path| disk::locate(&self.store.root, path).exists())
                == [true, false]
        })
    }

    /// The store's root folder with the global rules and those of `info/exclude`. Pass it to `enter` to add
    /// its own `.gitignore`.
    pub fn root(&self) -> Folder {
        let mut root = Folder::default();
        let global = self
            .global_ignore_file
            .as_ref()
            .map(|file| read_rules(&self.store.root.join(file)));
        // The store's own settings files belong to it even if a global rule such as `.*` ignores
        // them.
        root.add_rules(
            &format!(
                "{}\n!/.memrepo\n!/{CONFIG_PATH}\n!/.gitattributes\n!/.gitignore",
                global.unwrap_or_default()
            ),
            self.ignores_case,
        );
        root.add_rules(
            &read_rules(&self.common_dir.join("info/exclude")),
            self.ignores_case,
        );
        root
    }

    /// Adds the rules of the folder's own `.gitignore`. Fails with the folder's prefix if it is another
    /// repository.
    pub fn enter(&self, mut folder: Folder) -> Result<Folder, String> {
        let path = self.store.root.join(&folder.prefix);
        if !folder.prefix.is_empty() && path.join(".git").exists() {
            return Err(folder.prefix);
        }
        if fs::symlink_metadata(path.join(".gitignore")).is_ok_and(|file| file.is_file()) {
            folder.add_rules(&read_rules(&path.join(".gitignore")), self.ignores_case);
        }
        Ok(folder)
    }

    fn index_file(&self) -> Option<&IndexFile> {
        self.index_file
            .get_or_init(|| IndexFile::open(&self.store.git_dir).ok())
            .as_ref()
    }

    fn folder_of(&self, path: &str) -> Option<Arc<Folder>> {
        let folders = || self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        let prefix = path::beside(path, "");
        if let Some(known) = folders().get(&prefix) {
            return known.clone();
        }
        let folder = match prefix.strip_suffix('/') {
            None => Some(self.root()),
            Some(name)
                if self.store.root.join(name).is_symlink() || path::file_name(name) == ".git" =>
            {
                None
            }
            Some(name) => self.folder_of(name).map(|parent| parent.child(name.into())),
        };
        let entered = folder
            .and_then(|folder| self.enter(folder).ok())
            .map(Arc::new);
        folders().insert(prefix, entered.clone());
        entered
    }
}

impl Folder {
    pub fn child(&self, path: String) -> Self {
        Self {
            is_ignored: self.matches(&path, true),
            prefix: path + "/",
            rules: self.rules.clone(),
            rules_hash: self.rules_hash,
        }
    }

    /// Whether an ignore rule matches `path`, which is in this folder. A cloud drive's placeholders and our
    /// own temporary files count as ignored whatever the rules say.
    pub fn matches(&self, path: &str, is_folder: bool) -> bool {
        let name = path::file_name(path);
        let mut verdicts = self
            .rules
            .iter()
            .rev()
            .map(|rules| rules.matched(path, is_folder));
        self.is_ignored
            || name == disk::ARRIVING
            || Membership::placeholder_for(name).is_some()
            || verdicts
                .find(|verdict| !verdict.is_none())
                .is_some_and(|verdict| verdict.is_ignore())
    }

    /// Adds the patterns of one ignore file. A pattern that cannot be understood matches nothing, as in git.
    fn add_rules(&mut self, text: &str, ignores_case: bool) {
        let mut rules = GitignoreBuilder::new(if self.prefix.is_empty() {
            "."
        } else {
            &self.prefix
        });
        let _ = rules.case_insensitive(ignores_case);
        for line in in_globset_syntax(text).lines() {
            let _ = rules.add_line(None, line);
        }
        self.rules.extend(
            rules
                .build()
                .ok()
                .filter(|rules| !rules.is_empty())
                .map(Arc::new),
        );
        self.rules_hash = hash((self.rules_hash, text, ignores_case));
    }
}

/// Translates gitignore patterns into globset's syntax. Unlike globset, git treats braces as plain characters
/// and knows named classes such as `[:digit:]`.
fn in_globset_syntax(patterns: &str) -> String {
    const SPELLINGS: [(&str, &str); 10] = [
        ("\\{", "{"),
        ("\\}", "}"),
        ("{", "\\{"),
        ("}", "\\}"),
        ("[:digit:]", "0-9"),
        ("[:lower:]", "a-z"),
        ("[:upper:]", "A-Z"),
        ("[:alpha:]", "a-zA-Z"),
        ("[:alnum:]", "a-zA-Z0-9"),
        ("[:space:]", " \t"),
    ];
    SPELLINGS
        .iter()
        .fold(patterns.into(), |text, (git, ours)| text.replace(git, ours))
}

fn read_rules(file: &Path) -> String {
    Source::decode(&fs::read(file).unwrap_or_default()).text
}
