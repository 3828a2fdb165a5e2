//! The remote that a store syncs with. Nothing here needs the store's lock.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::git::short_name;
use super::set_up::ORIGIN;
use super::system_git::{Network, SystemGit, without_passwords};
use super::{CONFIG_PATH, Config, Git, Oid, Store, write_atomically};
use crate::error::{AtPath, Error, Result, bail};
use crate::memory::{Instant, Moment, path};

const LAST_FAILURE: &str = "sync-failure";

#[derive(Debug, Clone)]
pub struct Upstream {
    pub remote: String,
    /// Fit to be shown.
    pub url: String,
    pub branch: String,
}

impl Upstream {
    pub fn of(git: &Git, local: &str) -> Option<Self> {
        let setting = |key| git.setting(&format!("branch.{}.{key}", short_name(local)));
        let url_of = |remote: String| Some((git.setting(&format!("remote.{remote}.url"))?, remote));
        let (url, remote) = setting("remote")
            .and_then(url_of)
            .or_else(|| url_of(ORIGIN.into()))?;
        let branch = short_name(&setting("merge").unwrap_or(local.into())).into();
        Some(Self {
            remote,
            url: without_passwords(&url),
            branch,
        })
    }

    fn prefix(&self) -> String {
        format!("refs/remotes/{}/", self.remote)
    }

    /// The remote's branch as it was last fetched.
    pub fn tip(&self, git: &Git) -> Result<Option<Oid>> {
        git.reference(&(self.prefix() + &self.branch))
    }

    /// If the remote lacks the branch, a store that has just one goes by the remote's default.
    pub fn fetch(&mut self, store: &Store, network: &Network) -> Result<Option<Oid>> {
        let system = SystemGit::new(&store.root);
        let all = format!("+refs/heads/*:{}*", self.prefix());
        let quickly = [
            "-c",
            "fetch.unpackLimit=1",
            "-c",
            "maintenance.auto=false",
            "-c",
            "gc.auto=0",
        ];
        let fetch = [
            "fetch",
            "--progress",
            "--prune",
            "--no-tags",
            "--no-recurse-submodules",
            "--",
            &self.remote,
            &all,
        ];
        system
            .transfer(&[&quickly[..], &fetch].concat(), network)
            .map_err(|error| self.unreachable(error))?;
        let git = store.git()?;
        if self.tip(&git)?.is_none() && git.references("refs/heads/")?.len() <= 1 {
            let mut theirs = git.references(&self.prefix())?;
            theirs.retain(|name| name != "HEAD");
            let default = self
                .default_branch(&git, &theirs, network)
                .filter(|name| theirs.is_empty() || theirs.contains(name));
            self.branch = default
                .or(usual_branch(&theirs))
                .unwrap_or(self.branch.clone());
        }
        self.tip(&git)
    }

    fn default_branch(&self, git: &Git, theirs: &[String], network: &Network) -> Option<String> {
        if !theirs.is_empty() {
            let listed = git
                .system()
                .transfer(
                    &["ls-remote", "--symref", "--", &self.remote, "HEAD"],
                    network,
                )
                .ok()?;
            return Some(
                String::from_utf8_lossy(&listed)
                    .strip_prefix("ref: refs/heads/")?
                    .split('\t')
                    .next()?
                    .into(),
            );
        }
        // Only a clone learns the name that an empty remote expects.
        let scratch = tempfile::tempdir_in(git.dir()).ok()?;
        let url = git.setting(&format!("remote.{}.url", self.remote))?;
        let guess = format!("init.defaultBranch={}", self.branch);
        git.system()
            .transfer(
                &[
                    "-c",
                    &guess,
                    "clone",
                    "--bare",
                    "--",
                    &url,
                    scratch.path().to_str()?,
                ],
                network,
            )
            .ok()?;
        Some(short_name(&Git::open(scratch.path()).ok()?.branch().ok()??).into())
    }

    /// Never forced.
    pub fn push(&self, store: &Store, commit: Oid, network: &Network) -> Result<()> {
        let target = format!("{commit}:refs/heads/{}", self.branch);
        let push = [
            "push",
            "--progress",
            "--no-recurse-submodules",
            "--",
            &self.remote,
            &target,
        ];
        SystemGit::new(&store.root)
            .transfer(&push, network)
            .map(drop)
            .map_err(|error| self.unreachable(error))
    }

    fn unreachable(&self, error: Error) -> Error {
        error.within(format!("cannot sync with {}", self.url)).hint("everything is kept here; check the network and your credentials, then run `memrepo sync` again")
    }
}

fn usual_branch(names: &[String]) -> Option<String> {
    names
        .iter()
        .filter(|name| *name != "HEAD")
        .min_by_key(|name| (*name != "main", *name != "master", *name))
        .cloned()
}

/// Refuses a store of a newer format. Tells whether the commit is a store, or holds no more than a new
/// repository's README and licence beside Markdown.
pub fn is_store_or_notes(git: &Git, commit: Oid) -> Result<bool> {
    if let Some(config) = git.snapshot(Some(commit))?.get(CONFIG_PATH)? {
        return Config::parse(&git.read(CONFIG_PATH, config.id)?)
            .map(|_| true)
            .map_err(|error| error.within("the remote"));
    }
    let is_harmless = |file: &str| {
        path::without_extension(file) != file
            || file.starts_with('.')
            || ["license", "readme", "copying"]
                .iter()
                .any(|name| file.to_lowercase().starts_with(name))
    };
    Ok(git
        .diff(None, Some(commit))?
        .iter()
        .all(|delta| is_harmless(&delta.path)))
}

/// Fetches a repository into a new or empty folder. A failure leaves the folder as it was.
pub fn clone(url: &str, root: &Path, adopt: bool, network: &Network) -> Result<()> {
    if std::fs::read_dir(root).is_ok_and(|mut entries| entries.next().is_some()) {
        bail!("{} is not empty", root.display(); "name another folder, or join a store that is there with `memrepo sync --remote URL`");
    }
    let (existed, folder) = (root.exists(), root.to_string_lossy());
    let clone = [
        "-c",
        "init.defaultBranch=main",
        "clone",
        "--progress",
        "--no-checkout",
        "--origin",
        ORIGIN,
        "--",
        url,
        &folder,
    ];
    let fetched = SystemGit::new(Path::new("."))
        .transfer(&clone, network)
        .map_err(|error| error.hint("check the address, the network and your credentials"));
    let done = fetched.and_then(|_| check_out(root, adopt));
    if done.is_err() {
        let _ = std::fs::remove_dir_all(root);
        if existed {
            std::fs::create_dir(root).at(root)?;
        }
    }
    done
}

fn check_out(root: &Path, adopt: bool) -> Result<()> {
    let git = Git::open(root)?;
    let prefix = format!("refs/remotes/{ORIGIN}/");
    let own = git
        .head()?
        .and(git.branch()?)
        .map(|branch| short_name(&branch).to_owned());
    let Some(branch) = own.or(usual_branch(&git.references(&prefix)?)) else {
        return Ok(());
    };
    let start = prefix + &branch;
    if let Some(tip) = git.reference(&start)?
        && !is_store_or_notes(&git, tip)?
        && !adopt
    {
        bail!("the remote is not a store, and holds more than notes"; "check the address, or pass --adopt if every edit in it is to be committed");
    }
    super::init::append_marked(&git.dir().join("info/attributes"), super::init::ATTRIBUTES)?;
    git.system()
        .run(&[
            "-c",
            "core.hooksPath=.git/none",
            "checkout",
            "--quiet",
            "--force",
            "--track",
            "-B",
            &branch,
            &start,
        ])
        .map(drop)
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Failure {
    pub at: String,
    pub message: String,
}

impl Store {
    /// None once a sync has gone well.
    pub fn sync_failure(&self) -> Option<Failure> {
        serde_json::from_slice(&std::fs::read(self.state(LAST_FAILURE)).ok()?).ok()
    }

    pub fn record_sync(&self, error: Option<&Error>, now: Instant) {
        let failure = error.map(|error| Failure {
            at: Moment::At(now).to_string(),
            message: error.message.clone(),
        });
        match failure.and_then(|failure| serde_json::to_vec(&failure).ok()) {
            Some(json) => drop(write_atomically(&self.state(LAST_FAILURE), &json)),
            None => drop(std::fs::remove_file(self.state(LAST_FAILURE))),
        }
    }
}
