//! A seeded store in a scratch home, and commands that see nothing else.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::time::Duration;

use tempfile::TempDir;

use crate::process::{self, Finished, GIT};
use crate::{Result, corpus};

pub const MEMREPO: &str = env!("CARGO_BIN_EXE_memrepo");

/// Housekeeping is off because it would detach and compete with later timings.
const GIT_CONFIG: &str = "\
[user]
name = Benchmark
email = benchmark@example.invalid
[gc]
auto = 0
[maintenance]
auto = false
";

/// Git and memrepo both re-read files about as new as their index, which a
/// store at rest does not have. The coarsest file times step by two seconds.
const SETTLING_TIME: Duration = Duration::from_millis(2100);

pub struct Store {
    home: Rc<TempDir>,
    pub dir: PathBuf,
    /// By number: `slugs[42]` holds `needle42`.
    pub slugs: Rc<[String]>,
    /// How many commits a copy with a long history is given.
    pub commits: usize,
}

impl Store {
    pub fn seeded(size: usize, domains: usize, commits: usize) -> Result<Self> {
        let home = Rc::new(TempDir::with_prefix("memrepo-bench-")?);
        fs::write(home.path().join(".gitconfig"), GIT_CONFIG)?;
        let dir = home.path().join("store");
        let slugs = corpus::write(&dir, size, domains)?.into();
        let store = Self {
            home,
            dir,
            slugs,
            commits,
        };

        let mut init = store.command(MEMREPO);
        init.current_dir(store.home.path())
            .env_remove("MEMREPO_DIR");
        let init = process::run(init.arg("init").arg(&store.dir))?;
        let tracked = store.git(&["ls-tree", "-r", "--name-only", "HEAD"])?;
        init.check(
            tracked.stdout.lines().count() >= size,
            "every memory to be committed",
        )?;
        // Loose objects would slow git down in a way that a store in use never sees.
        store.git(&["gc", "--quiet"])?;
        Ok(store)
    }

    /// An identical, settled store, for a baseline that writes.
    pub fn copy(&self, name: &str) -> Result<Self> {
        let copy = Self {
            home: Rc::clone(&self.home),
            dir: self.home.path().join(name),
            slugs: Rc::clone(&self.slugs),
            commits: self.commits,
        };
        copy_tree(&self.dir, &copy.dir)?;
        copy.settle()?;
        Ok(copy)
    }

    /// Brings the store to rest: a clean tree, both indexes fresh, nothing left to flush.
    pub fn settle(&self) -> Result<()> {
        std::thread::sleep(SETTLING_TIME);
        // Written by git itself, so that no baseline pays for what memrepo left behind.
        self.git(&["update-index", "-q", "--refresh", "--force-write-index"])?;
        self.git_status()?.printed_nothing()?;
        self.memrepo(&["index"])?;
        // Otherwise a timed fsync could wait for the set-up's writes.
        if cfg!(unix) {
            self.run("sync", &[])?;
        }
        Ok(())
    }

    /// A command inside the store that inherits only `PATH`.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.dir)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("HOME", self.home.path())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("MEMREPO_DIR", &self.dir);
        command
    }

    pub fn run(&self, program: &str, args: &[&str]) -> Result<Finished> {
        process::run(self.command(program).args(args))
    }

    pub fn memrepo(&self, args: &[&str]) -> Result<Finished> {
        self.run(MEMREPO, args)
    }

    pub fn git(&self, args: &[&str]) -> Result<Finished> {
        self.run(GIT.program, args)
    }

    pub fn git_status(&self) -> Result<Finished> {
        self.git(&["status", "--porcelain"])
    }

    /// Fails unless the last commit added `text` and left the tree clean.
    pub fn expect_committed(&self, text: &str) -> Result<()> {
        self.git(&["show", "--format=", "HEAD"])?.printed(text)?;
        // A plain status would refresh git's index, and spare the next timed write that work.
        self.git(&["--no-optional-locks", "status", "--porcelain"])?
            .printed_nothing()?;
        Ok(())
    }
}

fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            copy_tree(&entry.path(), &target)?;
        } else {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}
