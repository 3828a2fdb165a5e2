//! Runs the system's git, for what libgit2 does not do. This is the only file that starts it.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::{Error, Result};

/// Set when we are called from a git hook, where they would point at some other repository.
const FOREIGN_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_PREFIX",
];

#[derive(Clone)]
pub struct SystemGit {
    folder: PathBuf,
    variables: Vec<(&'static str, std::ffi::OsString)>,
}

impl SystemGit {
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            variables: Vec::new(),
        }
    }

    pub fn env(mut self, name: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name, value.as_ref().to_owned()));
        self
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        for name in FOREIGN_VARIABLES {
            command.env_remove(name);
        }
        command
            .current_dir(&self.folder)
            .envs(self.variables.clone())
            .args(args);
        command
    }

    /// Returns what git printed.
    pub fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        self.feed(args, &[])
    }

    pub fn feed(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut command = self.command(args);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().map_err(not_started)?;
        let stdin = child.stdin.take();
        let output = std::thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output()
        })?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        Err(failure(args, &[output.stderr, output.stdout].concat()))
    }

    /// Starts git and does not wait. Whether it works makes no difference to the caller.
    pub fn detach(&self, args: &[&str]) {
        crate::process::spawn_detached(self.command(args));
    }
}

fn not_started(error: std::io::Error) -> Error {
    Error::new(format!("cannot run git: {error}")).hint("install git and put it on the PATH")
}

fn failure(args: &[&str], said: &[u8]) -> Error {
    let verb = args
        .iter()
        .find(|arg| !arg.starts_with('-') && !arg.contains('='))
        .unwrap_or(&"");
    Error::new(format!(
        "git {verb} failed: {}",
        String::from_utf8_lossy(said).trim()
    ))
}
