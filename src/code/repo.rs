//! The code repository that a user works in, and the names that identify it on every machine.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crate::error::{Result, bail};
use crate::format::path;
use crate::format::slug;
use crate::store::git::ForeignRepo;

/// The most words that are checked for being paths, since each costs a look at the disk.
const MAX_WORDS: usize = 100;
const MAX_PATH_BYTES: usize = 500;

pub struct CodeRepo {
    root: PathBuf,
    /// The repository's names: `host/owner/name` for each remote, `origin` first, and then the names of its
    /// folders.
    names: Vec<String>,
    /// The git repository. None for a plain folder, and for a repository that git cannot open.
    git: Option<ForeignRepo>,
    identity: OnceCell<String>,
}

impl CodeRepo {
    pub fn around(folder: &Path) -> Option<Self> {
        let folder = folder.canonicalize().ok()?;
        let root = work_tree_root(&folder)?;
        let git = ForeignRepo::open(root);
        let remotes = git.iter().flat_map(ForeignRepo::remotes);
        let (local, hosted): (Vec<_>, Vec<_>) = remotes.partition(|url| {
            Path::new(url).is_absolute() || url.starts_with('.') || url.starts_with("file:")
        });
        let main_folder = git.as_ref().and_then(main_folder);
        let sources = local
            .iter()
            .map(|url| Path::new(url.trim_end_matches('/').trim_end_matches(".git")));
        let folders = main_folder
            .into_iter()
            .chain([root])
            .chain(sources)
            .filter_map(Path::file_name);
        let names = hosted
            .iter()
            .map(|url| Self::name_of_remote(url))
            .chain(folders.map(|name| name.display().to_string()));
        Some(Self {
            root: root.into(),
            names: names.collect(),
            git,
            identity: OnceCell::new(),
        })
    }

    /// The repository around a folder. A folder that is in no repository is treated as a repository without
    /// git.
    pub fn at(folder: &Path) -> Self {
        Self::around(folder).unwrap_or_else(|| Self {
            root: folder.canonicalize().unwrap_or(folder.into()),
            names: folder
                .file_name()
                .map(|name| name.display().to_string())
                .into_iter()
                .collect(),
            git: None,
            identity: OnceCell::new(),
        })
    }

    /// A file's path from the root, with `/`. None if it lies outside. The file need not exist, and
    /// may be in another work tree of this repository.
    pub fn relative(&self, file: &Path) -> Option<String> {
        let (real, existing) = file
            .ancestors()
            .skip(1)
            .find_map(|folder| Some((folder.canonicalize().ok()?, folder)))?;
        let other =
            work_tree_root(&real).filter(|root| *root != self.root && self.shares_git_dir(root));
        let file = real.join(file.strip_prefix(existing).ok()?);
        let below = file.strip_prefix(other.unwrap_or(&self.root)).ok()?;
        path::join("", &below.to_string_lossy().replace('\\', "/"))
    }

    /// The other repositories that these files or folders are in. A file of a submodule is also in the
    /// repository around that.
    pub fn others_holding(&self, places: &[PathBuf]) -> Vec<Self> {
        let mut roots: Vec<PathBuf> = Vec::new();
        for place in places {
            let real = place
                .ancestors()
                .find_map(|folder| folder.canonicalize().ok());
            let innermost = real.as_deref().and_then(work_tree_root);
            let all = std::iter::successors(innermost, |root| {
                work_tree_root(root.parent()?).filter(|outer| outer.join(".gitmodules").exists())
            });
            for root in all {
                if root != self.root && !roots.iter().any(|known| known == root) {
                    roots.push(root.into());
                }
            }
        }
        let others = roots.iter().filter(|root| !self.shares_git_dir(root));
        others.filter_map(|root| Self::around(root)).collect()
    }

    fn shares_git_dir(&self, root: &Path) -> bool {
        self.git
            .as_ref()
            .zip(ForeignRepo::open(root))
            .is_some_and(|(own, other)| {
                same_file::is_same_file(own.common_dir(), other.common_dir()).unwrap_or(false)
            })
    }

    /// The paths from the root of the words that look like files: those that exist below `folder`, or have an
    /// extension.
    pub fn files_among<'a>(
        &self,
        folder: &Path,
        words: impl Iterator<Item = &'a str>,
    ) -> Vec<String> {
        let has_extension = |word: &str| {
            let extension = word.rsplit_once('.').map_or("", |(_, extension)| extension);
            extension.starts_with(char::is_alphabetic) && !word.contains([' ', ':', '='])
        };
        let words = words
            .filter(|word| (1..=MAX_PATH_BYTES).contains(&word.len()) && !word.starts_with('-'));
        let files = words
            .take(MAX_WORDS)
            .filter(|word| has_extension(word) || folder.join(word).exists());
        files
            .filter_map(|word| self.relative(&folder.join(word)))
            .collect()
    }

    /// Normalises a remote's URL: `git@host:owner/name.git` and `https://user@host:443/owner/name/` both give
    /// `host/owner/name`.
    pub fn name_of_remote(url: &str) -> String {
        let (has_scheme, rest) = url
            .trim()
            .split_once("://")
            .map_or((false, url.trim()), |(_, rest)| (true, rest));
        let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let host = host.rsplit('@').next().unwrap_or(host);
        let host = if has_scheme {
            host.split(':').next().unwrap_or(host).into()
        } else {
            host.replace(':', "/")
        };
        format!("{host}{path}")
            .replace("//", "/")
            .trim_end_matches('/')
            .trim_end_matches(".git")
            .into()
    }

    /// A name that means the same on every machine, for a folder or an address that a user gave.
    pub fn name_for(given: &str) -> Result<String> {
        if !given.starts_with(['.', '/']) || !Path::new(given).is_dir() {
            return Ok(Self::name_of_remote(given));
        }
        let Some(repo) = Self::around(Path::new(given)) else {
            bail!("{given} is not in a git repository"; "run this inside one, or give its name");
        };
        Ok(repo.name())
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The root of the main work tree, which is the same from any of the repository's work trees.
    pub fn main_root(&self) -> PathBuf {
        let main = self.git.as_ref().and_then(main_folder);
        main.and_then(|folder| folder.canonicalize().ok())
            .unwrap_or(self.root.clone())
    }

    pub fn is_rooted_at(&self, folder: &Path) -> bool {
        folder
            .canonicalize()
            .is_ok_and(|folder| folder == self.root)
    }

    pub fn name(&self) -> String {
        self.names.first().cloned().unwrap_or_default()
    }

    /// The repository's identity in a citation: `NAME@COMMIT`, with its first commit. That commit still
    /// identifies a clone whose folder has another name.
    pub fn identity(&self) -> String {
        let identify = || match self.git.as_ref().and_then(ForeignRepo::first_commit) {
            Some(commit) => format!("{}@{commit:.12}", self.name()),
            None => self.name(),
        };
        self.identity.get_or_init(identify).clone()
    }

    /// The names that identify the repository on any machine, best first: those of its remotes, and then its
    /// first commit.
    pub fn lasting_names(&self) -> Vec<String> {
        let hosted = self
            .names
            .iter()
            .filter(|name| name.contains('/'))
            .map(|name| name.to_lowercase());
        let first = self
            .git
            .as_ref()
            .filter(|git| !git.is_shallow())
            .and_then(ForeignRepo::first_commit);
        hosted.chain(first).collect()
    }

    /// Whether a citation's `identity` refers to this repository, which may also go by `other_names`.
    pub fn has_identity(&self, identity: &str, other_names: &[String]) -> bool {
        let (name, commit) = identity
            .rsplit_once('@')
            .filter(|(_, end)| end.chars().all(|c| c.is_ascii_hexdigit()))
            .unzip();
        let name = name.unwrap_or(identity);
        let is_named = self.answers_to(name) || other_names.iter().any(|other| other == name);
        let Some((git, commit)) = self.git.as_ref().zip(commit) else {
            return is_named;
        };
        let own = self.name();
        match [name, &own].map(|name| name.rsplit_once('/').map(|(_, end)| end.to_lowercase())) {
            [Some(_), _] if is_named => true,
            // Projects made from one template share their first commit, so the last part of the name must
            // match too, as it does in a fork.
            [Some(theirs), Some(ours)] => theirs == ours && git.has_commit(commit),
            // A folder's name proves little, since many are called `app`. So the commit decides, unless the
            // clone is shallow and may lack it.
            _ => git.has_commit(commit) || (is_named && git.is_shallow()),
        }
    }

    /// The candidate names for this repository's domain, best first: `name`, and then `owner-name`.
    pub fn short_names(&self) -> [String; 2] {
        let name = self.name();
        let parts: Vec<_> = name.split('/').collect();
        [1, 2].map(|count| parts[parts.len().saturating_sub(count)..].join("-"))
    }

    /// Whether a domain's name matches one of this repository's names, either as `answers_to` matches it or
    /// as the slug of a name's last part.
    pub fn has_name(&self, guess: &str) -> bool {
        let last_parts = self.names.iter().filter_map(|name| name.rsplit('/').next());
        self.answers_to(guess)
            || last_parts
                .map(slug::domain)
                .any(|name| name == slug::domain(guess))
    }

    pub fn git(&self) -> Option<&ForeignRepo> {
        self.git.as_ref()
    }

    /// Whether an entry of `repos` means this repository. The end of a remote's name will do.
    pub fn answers_to(&self, name: &str) -> bool {
        let wanted = Self::name_of_remote(name).to_lowercase();
        self.names
            .iter()
            .map(|known| known.to_lowercase())
            .any(|known| known == wanted || known.ends_with(&format!("/{wanted}")))
    }
}

/// The folder that holds the common git dir. Its name identifies the repository better than that of a linked
/// work tree, which is often named after its branch.
fn main_folder(git: &ForeignRepo) -> Option<&Path> {
    Some(git.common_dir())
        .filter(|dir| dir.ends_with(".git") || dir.ends_with(".bare"))?
        .parent()
}

pub fn work_tree_root(folder: &Path) -> Option<&Path> {
    folder
        .ancestors()
        .find(|folder| folder.join(".git").exists())
}
