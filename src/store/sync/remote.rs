//! The remote that a store syncs with. Nothing here needs the store's lock.

use serde::{Deserialize, Serialize};

use super::gate::Cleared;
use super::settings::ORIGIN;
use super::transfer_locks;
use crate::error::{Error, Result};
use crate::format::{Instant, Moment, path};
use crate::store::config::{CONFIG_PATH, Config};
use crate::store::failures::{self, FailedStep};
use crate::store::git::raw::Objects;
use crate::store::git::{Git, Network, Oid, SystemGit, convert, short_name, without_passwords};
use crate::store::layout::Store;
use crate::store::state::StateFile;

#[derive(Debug, Clone)]
pub struct Upstream {
    pub remote: String,
    /// The address without any password.
    pub url: String,
    pub branch: String,
    /// A warning for the user, which a fetch sets if other clones follow a different branch.
    pub warning: Option<String>,
}

/// A branch or a tag of the remote, by its full name, and what is to take its place.
pub struct Replacement {
    pub name: String,
    /// The object that the reference is expected to point to. None for a new reference.
    pub old: Option<Oid>,
    pub new: Oid,
}

impl Upstream {
    pub fn of(git: &Git, local: &str) -> Option<Self> {
        let setting = |key| {
            git.config()
                .get(&format!("branch.{}.{key}", short_name(local)))
        };
        let url_of = |remote: &str| {
            Some((
                git.config().get(&format!("remote.{remote}.url"))?,
                remote.to_owned(),
            ))
        };
        let (url, remote) = setting("remote")
            .and_then(url_of)
            .or_else(|| url_of(ORIGIN))?;
        let branch = short_name(setting("merge").unwrap_or(local)).into();
        Some(Self {
            remote,
            url: without_passwords(url),
            branch,
            warning: None,
        })
    }

    /// The remote of the branch that a store is on.
    pub fn of_store(store: &Store) -> Option<Self> {
        let git = store.git().ok()?;
        Self::of(&git, &git.branch().ok()?.unwrap_or_default())
    }

    /// The prefix of this remote's tracking references, such as `refs/remotes/origin/`.
    pub fn prefix(&self) -> String {
        format!("refs/remotes/{}/", self.remote)
    }

    /// The remote's branch as it was last fetched.
    pub fn tip(&self, git: &Git) -> Result<Option<Oid>> {
        git.reference(&(self.prefix() + &self.branch))
    }

    /// Fetches all of the remote's branches, and returns the tip of the one that the store syncs with. If the
    /// remote lacks that branch, the store follows the remote's default branch.
    pub fn fetch(&mut self, store: &Store, network: &Network) -> Result<Option<Oid>> {
        let all = format!("+refs/heads/*:{}*", self.prefix());
        let quickly = [
            "-c",
            "fetch.unpackLimit=1",
            "-c",
            "maintenance.auto=false",
            "-c",
            "gc.auto=0",
            // The reflog is how `rewritten` notices that the remote has dropped commits.
            "-c",
            "core.logAllRefUpdates=true",
        ];
        // A partial clone would otherwise get commits without their files.
        let fetch = [
            "fetch",
            "--progress",
            "--prune",
            "--no-tags",
            "--no-filter",
            "--no-recurse-submodules",
            "--",
            &self.remote,
            &all,
        ];
        self.transfer(store, &[&quickly[..], &fetch].concat(), network)?;
        let git = store.git()?;
        self.choose_branch(&git, network)?;
        failures::record(store, FailedStep::SideBranch, self.warning.clone());
        self.tip(&git)
    }

    fn choose_branch(&mut self, git: &Git, network: &Network) -> Result<()> {
        let mut theirs = git.references(&self.prefix())?;
        theirs.retain(|name| name != "HEAD");
        let usual: Vec<_> = theirs
            .iter()
            .filter(|name| ["main", "master"].contains(&name.as_str()))
            .collect();
        // Asking for the remote's default branch takes one more connection, so it is skipped if our branch is
        // the obvious choice.
        if theirs == [self.branch.as_str()] || usual == [&self.branch] {
            return Ok(());
        }
        let default = self
            .default_branch(git, &theirs, network)
            .filter(|name| theirs.is_empty() || theirs.contains(name));
        let Some(default) = default
            .or(usual_branch(&theirs))
            .filter(|name| *name != self.branch)
        else {
            return Ok(());
        };
        let follows_default = |local: &String| {
            git.config()
                .get(&format!("branch.{local}.merge"))
                .map(short_name)
                == Some(&default)
        };
        // If the remote has this branch too, or another local branch follows the default, the user chose this
        // branch, so it is not merged into the default.
        if theirs.contains(&self.branch)
            || git.references("refs/heads/")?.iter().any(follows_default)
        {
            let (remote, branch) = (&self.remote, &self.branch);
            self.warning = Some(format!(
                "this store syncs with the branch {branch}, and other clones follow \
                    {default}; to join them, run `git branch --set-upstream-to \
                    {remote}/{default}` in the store"
            ));
        } else {
            self.branch = default;
        }
        Ok(())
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
        // Only `git clone` learns the default branch of an empty remote.
        let scratch = tempfile::tempdir_in(git.dir()).ok()?;
        let url = git.config().get(&format!("remote.{}.url", self.remote))?;
        let guess = format!("init.defaultBranch={}", self.branch);
        git.system()
            .transfer(
                &[
                    "-c",
                    &guess,
                    "clone",
                    "--bare",
                    "--",
                    url,
                    scratch.path().to_str()?,
                ],
                network,
            )
            .ok()?;
        Some(short_name(&Git::open(scratch.path()).ok()?.branch().ok()??).into())
    }

    /// Pushes a commit that has passed the gate, never with force.
    pub fn push(&self, store: &Store, cleared: Cleared, network: &Network) -> Result<()> {
        let target = format!("{}:refs/heads/{}", cleared.commit(), self.branch);
        let mut push = vec!["push", "--progress", "--no-recurse-submodules"];
        // With `push.followTags`, git would send tags, whose names and messages the gate has not seen.
        push.extend((!store.is_own()).then_some("--no-follow-tags"));
        push.extend(["--", &self.remote, &target]);
        self.transfer(store, &push, network).map(drop)
    }

    /// The remote's references that are no branches, by their full names: its tags, and then the rest,
    /// such as a host's `refs/pull/1/head`. This fetches the tags that we lack, and makes no reference.
    pub fn fetch_tags(&self, store: &Store, network: &Network) -> Result<[Vec<(String, Oid)>; 2]> {
        let listed = self.transfer(store, &["ls-remote", "--refs", "--", &self.remote], network)?;
        let reference = |line: &str| {
            line.split_once('\t')
                .and_then(|(id, name)| Some((name.to_owned(), id.parse().ok()?)))
        };
        let (tags, others): (Vec<_>, Vec<_>) = String::from_utf8_lossy(&listed)
            .lines()
            .filter_map(reference)
            .filter(|(name, _)| !name.starts_with("refs/heads/"))
            .partition(|(name, _)| name.starts_with("refs/tags/"));
        let git = store.git()?;
        let objects = Objects::of(&git)?;
        let missing: Vec<_> = tags
            .iter()
            .filter(|(_, id)| !objects.has(*id))
            .map(|(name, _)| name.as_str())
            .collect();
        if !missing.is_empty() {
            let fetch = [
                "fetch",
                "--no-tags",
                "--no-auto-gc",
                "--no-recurse-submodules",
                "--",
                &self.remote,
            ];
            self.transfer(store, &[&fetch[..], &missing].concat(), network)?;
        }
        Ok([tags, others])
    }

    /// Force-pushes new targets for the remote's references, which only `erase` does. It makes all of the
    /// changes or none, and none if one of those references has moved.
    pub fn replace(&self, store: &Store, all: &[Replacement], network: &Network) -> Result<()> {
        let leases = all.iter().map(|one| {
            format!(
                "--force-with-lease={}:{}",
                one.name,
                one.old.map(|id| id.to_string()).unwrap_or_default()
            )
        });
        let targets = all.iter().map(|one| format!("{}:{}", one.new, one.name));
        // A thin pack would hold deltas against the old objects, which are being erased.
        let push = [
            "push",
            "--progress",
            "--no-thin",
            "--no-follow-tags",
            "--no-recurse-submodules",
        ]
        .map(String::from);
        let atomic = (all.len() > 1).then(|| "--atomic".into());
        let args: Vec<_> = push
            .into_iter()
            .chain(atomic)
            .chain(leases)
            .chain(["--".into(), self.remote.clone()])
            .chain(targets)
            .collect();
        self.transfer(
            store,
            &args.iter().map(String::as_str).collect::<Vec<_>>(),
            network,
        )
        .map(drop)
    }

    /// A copy of this upstream that names another branch of the same remote.
    pub fn on(&self, branch: String) -> Self {
        Self {
            branch,
            ..self.clone()
        }
    }

    /// Deletes the branch on the remote, unless it has moved on from `tip`.
    pub fn delete(&self, store: &Store, tip: Oid, network: &Network) -> Result<()> {
        let branch = format!("refs/heads/{}", self.branch);
        let (lease, target) = (
            format!("--force-with-lease={branch}:{tip}"),
            format!(":{branch}"),
        );
        let push = [
            "push",
            "--no-follow-tags",
            &lease,
            "--",
            &self.remote,
            &target,
        ];
        transfer_locks::while_transferring(store, || {
            SystemGit::new(&store.root).transfer(&push, network)
        })
        .map(drop)
    }

    fn transfer(&self, store: &Store, args: &[&str], network: &Network) -> Result<Vec<u8>> {
        let done = transfer_locks::while_transferring(store, || {
            SystemGit::new(&store.root).transfer(args, network)
        });
        let done = done.map_err(|error| {
            let hint = match transfer_locks::foreign_locks(store).iter().find(|lock| {
                lock.to_str()
                    .is_some_and(|lock| error.message.contains(lock))
            }) {
                Some(lock) => format!("if no git is running, delete {}", lock.display()),
                None => "check the network and your credentials".into(),
            };
            error
                .within(format!("cannot sync with {}", self.url))
                .hint(format!(
                    "everything is kept here; {hint}, then run `memrepo sync` again"
                ))
        });
        failures::record(
            store,
            FailedStep::Transfer,
            done.as_ref()
                .err()
                .map(|error| format!("the last sync failed: {error}")),
        );
        done
    }
}

pub fn usual_branch(names: &[String]) -> Option<String> {
    names
        .iter()
        .filter(|name| *name != "HEAD")
        .min_by_key(|name| (*name != "main", *name != "master", *name))
        .cloned()
}

/// Whether the commit is a store, or holds only Markdown, dotfiles and a new repository's README and licence.
/// Fails for a store of a newer format.
pub fn is_store_or_notes(git: &Git, commit: Oid) -> Result<bool> {
    if let Some(config) = git.snapshot(Some(commit))?.get(CONFIG_PATH)? {
        return Config::parse(&convert::read(git, CONFIG_PATH, config.id)?)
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

/// Whether a commit's config says that the store is shared.
pub fn is_marked_shared(git: &Git, commit: Oid) -> Result<bool> {
    let Some(config) = git.snapshot(Some(commit))?.get(CONFIG_PATH)? else {
        return Ok(false);
    };
    Ok(Config::parse(&convert::read(git, CONFIG_PATH, config.id)?)
        .is_ok_and(|config| config.is_shared))
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Failure {
    pub at: String,
    pub message: String,
}

/// The failure of the last sync. None once a sync has succeeded.
pub fn sync_failure(store: &Store) -> Option<Failure> {
    store.state(StateFile::SyncFailure).json()
}

pub fn record_sync(store: &Store, error: Option<&Error>, now: Instant) {
    let failure = error.map(|error| Failure {
        at: Moment::At(now).to_string(),
        message: error.message.clone(),
    });
    let file = store.state(StateFile::SyncFailure);
    match failure {
        Some(failure) => drop(file.write_json(&failure)),
        None => file.remove(),
    }
}

/// Deletes the remote-tracking references when the remote's address changes, since what the old remote had
/// says nothing of the new one.
pub fn forget_branches(git: &Git, old: &Upstream) -> Result<()> {
    let names = git.references(&old.prefix())?;
    let lines: String = names
        .iter()
        .map(|name| format!("delete {}{name}\n", old.prefix()))
        .collect();
    git.system()
        .feed(&["update-ref", "--no-deref", "--stdin"], lines.as_bytes())
        .map(drop)
}
