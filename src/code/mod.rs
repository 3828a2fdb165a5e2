//! The code repository that a user works in, by names that hold on every machine.

use std::path::{Path, PathBuf};

use crate::error::{Result, bail};
use crate::format::path;
use crate::store::git::state;

#[derive(Debug, Clone)]
pub struct CodeRepo {
    root: PathBuf,
    /// `host/owner/name` for each remote, `origin` first, and then the folder's name.
    names: Vec<String>,
}

impl CodeRepo {
    pub fn around(folder: &Path) -> Option<Self> {
        let folder = folder.canonicalize().ok()?;
        let root = folder
            .ancestors()
            .find(|folder| folder.join(".git").exists())?;
        let (remotes, main_folder) = state::remotes_and_main_folder(root).unwrap_or_default();
        let hosted = remotes.iter().filter(|url| {
            !Path::new(url).is_absolute() && !url.starts_with('.') && !url.starts_with("file:")
        });
        let folders = main_folder
            .as_deref()
            .into_iter()
            .chain([root])
            .filter_map(Path::file_name);
        let names = hosted
            .map(|url| Self::name_of_remote(url))
            .chain(folders.map(|name| name.display().to_string()));
        Some(Self {
            root: root.into(),
            names: names.collect(),
        })
    }

    /// A folder that is in no repository stands for one.
    pub fn at(folder: &Path) -> Self {
        Self::around(folder).unwrap_or_else(|| Self {
            root: folder.canonicalize().unwrap_or(folder.into()),
            names: folder
                .file_name()
                .map(|name| name.display().to_string())
                .into_iter()
                .collect(),
        })
    }

    /// A file's path from the root, with `/`. None if it lies outside. The file need not exist.
    pub fn relative(&self, file: &Path) -> Option<String> {
        let (real, existing) = file
            .ancestors()
            .skip(1)
            .find_map(|folder| Some((folder.canonicalize().ok()?, folder)))?;
        let below = real
            .join(file.strip_prefix(existing).ok()?)
            .strip_prefix(&self.root)
            .ok()?
            .to_string_lossy()
            .replace('\\', "/");
        path::join("", &below)
    }

    /// `git@host:owner/name.git` and `https://user@host:443/owner/name/` are both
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

    pub fn is_rooted_at(&self, folder: &Path) -> bool {
        folder
            .canonicalize()
            .is_ok_and(|folder| folder == self.root)
    }

    pub fn name(&self) -> String {
        self.names.first().cloned().unwrap_or_default()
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
