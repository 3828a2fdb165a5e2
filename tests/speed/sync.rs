//! Merging another machine's changes, beside plain git.

use std::fs;
use std::path::PathBuf;

use crate::measure::{Probe, compare};
use crate::process::{self, GIT};
use crate::report::Row;
use crate::store::Store;
use crate::{Result, corpus};

const CHANGED: usize = 100;

pub fn sync(store: &Store, runs: usize) -> Result<Vec<Row>> {
    let ours = Machines::new(store, "sync-memrepo")?;
    let plain = Machines::new(store, "sync-git")?;
    // This file outranks the store's attributes, so the baseline never meets our driver.
    let attributes = plain.local.dir.join(".git/info/attributes");
    fs::write(attributes, "* -text merge=text\n")?;

    let subject = Probe::new("`sync` of 100 changed memories", |round| {
        ours.diverge(round)?;
        // The index is brought up to date with the local change, as it would be after a write.
        ours.local.memrepo(&["index"])?;
        let synced = ours.local.memrepo(&["sync"])?;
        ours.expect_merged(round)?;
        Ok(synced.elapsed)
    });
    let baseline = Probe::new("`git pull` + `git push`", |round| {
        plain.diverge(round)?;
        let pulled = plain.local.git(&["pull", "--no-rebase", "--no-edit"])?;
        let pushed = plain.local.git(&["push"])?;
        plain.expect_merged(round)?;
        Ok(pulled.elapsed + pushed.elapsed)
    });
    Ok(vec![compare(runs, subject, baseline, Some(2.0))?])
}

/// A copy of the store, and a second clone that shares a remote with it.
struct Machines {
    local: Store,
    peer: PathBuf,
}

impl Machines {
    fn new(store: &Store, name: &str) -> Result<Self> {
        let local = store.copy(name)?;
        let (remote, peer) = (format!("../{name}.git"), format!("../{name}-peer"));
        local.git(&["clone", "--quiet", "--bare", ".", &remote])?;
        local.git(&["clone", "--quiet", &remote, &peer])?;
        local.git(&["remote", "add", "origin", &remote])?;
        local.git(&["push", "--quiet", "--set-upstream", "origin", "HEAD"])?;
        local.settle()?;
        let peer = local.dir.join(peer);
        Ok(Self { local, peer })
    }

    fn peer_git(&self, args: &[&str]) -> Result<process::Finished> {
        let mut git = self.local.command(GIT.program);
        process::run(git.current_dir(&self.peer).args(args))
    }

    fn changed_paths(&self) -> impl Iterator<Item = String> {
        let slugs = self.local.slugs[..CHANGED].iter();
        slugs.map(|slug| corpus::path_of(slug))
    }

    /// The peer pushes its changes while the local clone commits a new memory.
    fn diverge(&self, round: usize) -> Result<()> {
        for path in self.changed_paths() {
            let file = self.peer.join(path);
            fs::write(&file, fs::read_to_string(&file)? + &added_line(round))?;
        }
        self.peer_git(&["commit", "--quiet", "--all", "-m", "Revise memories"])?;
        self.peer_git(&["push", "--quiet"])?;

        let path = local_path(round);
        fs::write(self.local.dir.join(&path), format!("Local take {round}.\n"))?;
        self.local.git(&["add", &path])?;
        self.local.git(&["commit", "--quiet", "-m", "Add a note"])?;
        Ok(())
    }

    /// Fails unless each side has the other's changes and the tree is clean.
    fn expect_merged(&self, round: usize) -> Result<()> {
        for path in self.changed_paths() {
            if !fs::read_to_string(self.local.dir.join(&path))?.ends_with(&added_line(round)) {
                return Err(format!("the change to {path} did not arrive").into());
            }
        }
        let path = local_path(round);
        self.peer_git(&["pull", "--quiet", "--ff-only"])?;
        self.peer_git(&["ls-files", &path])?.printed(&path)?;
        self.local
            .git(&["--no-optional-locks", "status", "--porcelain"])?
            .printed_nothing()?;
        Ok(())
    }
}

fn added_line(round: usize) -> String {
    format!("Revised elsewhere, take {round}.\n")
}

fn local_path(round: usize) -> String {
    format!("area00/area00.local-{round}.md")
}
