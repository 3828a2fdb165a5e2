//! A seeded store in a scratch home, and commands that see nothing else.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::sync::LazyLock;
use std::time::Duration;

use tempfile::TempDir;

use crate::process::{self, Finished, GIT};
use crate::{Result, corpus};

/// The program to time.
pub static MEMREPO: LazyLock<String> = LazyLock::new(|| match std::env::var_os("MEMREPO_BIN") {
    // Commands run inside the store, where a relative path would lead nowhere.
    Some(other) => std::path::absolute(&other)
        .unwrap_or(other.into())
        .display()
        .to_string(),
    None => env!("CARGO_BIN_EXE_memrepo").into(),
});

/// Git's config for the benchmark. Housekeeping is off because it would detach and compete with later
/// timings.
const GIT_CONFIG: &str = "\
[user]
name = Benchmark
email = benchmark@example.invalid
[gc]
auto = 0
[maintenance]
auto = false
";

/// How long to let files age before timing. Git and memrepo both re-read files that are about as new as their
/// index, and a store at rest has none. The coarsest file times step by two seconds.
const SETTLING_TIME: Duration = Duration::from_millis(2100);

pub struct Store {
    home: Rc<TempDir>,
    pub dir: PathBuf,
    /// The memories' slugs, by number: the memory `slugs[42]` holds `needle42`.
    pub slugs: Rc<[String]>,
    /// How many commits a copy with a long history is given.
    pub commits: usize,
}

impl Store {
    pub fn seeded(size: usize, domains: usize, commits: usize) -> Result<Self> {
        let mut store = Self::unmade()?;
        store.slugs = corpus::write(&store.dir, size, domains)?.into();
        store.commits = commits;
        store.init(size)
    }

    /// A store of just these files, in a home of its own.
    pub fn of(files: impl IntoIterator<Item = (String, String)>) -> Result<Self> {
        let store = Self::unmade()?;
        let size = store.write(files)?;
        store.init(size)
    }

    /// Writes files as an editor would, and returns how many.
    pub fn write(&self, files: impl IntoIterator<Item = (String, String)>) -> Result<usize> {
        let mut count = 0;
        for (path, text) in files {
            let file = self.dir.join(path);
            fs::create_dir_all(file.parent().unwrap_or(&self.dir))?;
            fs::write(file, text)?;
            count += 1;
        }
        Ok(count)
    }

    fn unmade() -> Result<Self> {
        let home = Rc::new(TempDir::with_prefix("memrepo-bench-")?);
        fs::write(home.path().join(".gitconfig"), GIT_CONFIG)?;
        Ok(Self {
            dir: home.path().join("store"),
            home,
            slugs: Rc::default(),
            commits: 0,
        })
    }

    fn init(self, size: usize) -> Result<Self> {
        let mut init = self.command(&MEMREPO);
        init.current_dir(self.home.path()).env_remove("MEMREPO_DIR");
        let init = process::run(init.arg("init").arg(&self.dir))?;
        let tracked = self.git(&["ls-tree", "-r", "--name-only", "HEAD"])?;
        init.check(
            tracked.stdout.lines().count() >= size,
            "every memory to be committed",
        )?;
        // Loose objects would slow git down in a way that a store in use never sees.
        self.git(&["gc", "--quiet"])?;
        Ok(self)
    }

    /// An identical, settled store in a home folder of its own.
    pub fn copy_to_new_home(&self) -> Result<Self> {
        self.copy_beside(&Self::unmade()?, "store")
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// An identical, settled store, for a baseline that writes.
    pub fn copy(&self, name: &str) -> Result<Self> {
        self.copy_beside(self, name)
    }

    /// An identical, settled store in the home folder of `other`.
    pub fn copy_beside(&self, other: &Self, name: &str) -> Result<Self> {
        let copy = Self {
            home: Rc::clone(&other.home),
            dir: other.home.path().join(name),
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
        // Git rewrites its index itself, so that no baseline pays for what memrepo left behind.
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
        self.run(&MEMREPO, args)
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
