//! Runs the system's git, for what libgit2 does not do. This is the only file that starts it.

use std::ffi::OsStr;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use super::object::Oid;
use crate::error::ErrorKind;
use crate::error::{Error, Result};
use crate::platform::process;
use crate::store::file_lock::FileLock;

/// The variables that are removed from git's environment. They are set when memrepo is called from a git
/// hook, and would point git at that other repository.
const FOREIGN_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_PREFIX",
];

const FILTER_LIMIT: Duration = Duration::from_secs(20);

/// The arguments that make git flush what it writes to the disk.
pub const DURABLY: [&str; 2] = ["-c", "core.fsync=committed,reference"];

/// The arguments that turn off git's hooks, for internal steps that should not trigger the user's hooks.
pub const NO_HOOKS: [&str; 2] = ["-c", "core.hooksPath=.git/none"];

#[derive(Debug, Clone, Copy)]
pub struct Network {
    /// Whether a person is there to type a password.
    pub may_prompt: bool,
    pub timeout: Duration,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            may_prompt: false,
            timeout: Duration::from_secs(120),
        }
    }
}

#[derive(Clone)]
pub struct SystemGit {
    folder: PathBuf,
    variables: Vec<(String, std::ffi::OsString)>,
}

impl SystemGit {
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            variables: Vec::new(),
        }
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables
            .push((name.into(), value.as_ref().to_owned()));
        self
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        for name in FOREIGN_VARIABLES {
            command.env_remove(name);
        }
        command
            .current_dir(&self.folder)
            // libgit2 has to read what git makes for us, whatever the user's git would choose.
            .env("GIT_DEFAULT_REF_FORMAT", "files")
            .env("GIT_DEFAULT_HASH", "sha1")
            .envs(self.variables.clone())
            .args(args)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Runs git and returns its standard output.
    pub fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        self.feed(args, &[])
    }

    pub fn feed(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut child = self
            .command(args)
            .stdin(Stdio::piped())
            .spawn()
            .map_err(not_started)?;
        let stdin = child.stdin.take();
        let output = std::thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output()
        })?;
        printed(args, output)
    }

    /// Runs a git command that starts one of the user's filters. It has a time limit, since a filter may hang
    /// while we hold the lock.
    pub fn feed_filter(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        match self.feed_within(args, input, FILTER_LIMIT)? {
            Some(output) => printed(args, output),
            None => Err(Error::new(format!(
                "the filter did not finish in {} s",
                FILTER_LIMIT.as_secs()
            ))),
        }
    }

    /// Runs git with `input` on its standard input. None if git had to be stopped, as it is after `limit`.
    pub fn feed_within(
        &self,
        args: &[&str],
        input: &[u8],
        limit: Duration,
    ) -> Result<Option<Output>> {
        let mut command = self.command(args);
        process::leave_terminal(command.stdin(Stdio::piped()));
        let mut child = command.spawn().map_err(not_started)?;
        let (stdin, input) = (child.stdin.take(), input.to_vec());
        std::thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(&input)));
        Ok(process::watch(child, limit, false)?)
    }

    /// Runs a git command that starts the user's hooks or signing program, and stops it after `limit`.
    ///
    /// Git shares `lock`, so that if we are killed, no recovery starts until git has ended too. The lock is
    /// passed as git's stdin, which git hands to no hook or signing agent that might outlive it.
    pub fn run_holding(&self, lock: &FileLock, limit: Duration, args: &[&str]) -> Result<Vec<u8>> {
        let mut command = self.command(args);
        command.stdin(lock.file.try_clone()?);
        // In a process group of its own, git can be stopped together with its hooks, but cannot
        // prompt.
        if !std::io::stderr().is_terminal() {
            process::leave_terminal(&mut command);
        }
        match process::watch(command.spawn().map_err(not_started)?, limit, false)? {
            Some(output) => printed(args, output),
            None => Err(Error::new(format!(
                "a git hook or the signing program did not finish in {} s, and was stopped",
                limit.as_secs()
            ))
            .hint(
                "see that `git commit` works in the store, or raise \
                    `commit.timeout_seconds` in your config",
            )),
        }
    }

    /// Runs git against a remote. It is stopped once it has been silent for too long.
    pub fn transfer(&self, args: &[&str], network: &Network) -> Result<Vec<u8>> {
        let mut command = self.command(args);
        command.stdin(Stdio::null());
        if !network.may_prompt {
            command.envs([
                ("GIT_TERMINAL_PROMPT", "0"),
                ("GCM_INTERACTIVE", "never"),
                ("SSH_ASKPASS_REQUIRE", "never"),
            ]);
            process::leave_terminal(&mut command);
        }
        match process::watch(command.spawn().map_err(not_started)?, network.timeout, true)? {
            Some(output) => printed(args, output),
            None => Err(Error::new(format!(
                "the remote did not answer for {} s",
                network.timeout.as_secs()
            ))
            .with_kind(ErrorKind::TimedOut)),
        }
    }

    /// Starts git and does not wait. Whether it works makes no difference to the caller.
    pub fn detach(&self, args: &[&str]) {
        process::spawn_detached(self.command(args));
    }
}

fn not_started(error: std::io::Error) -> Error {
    Error::new(format!("cannot run git: {error}")).hint("install git and put it on the PATH")
}

/// What git printed, or else why it failed.
fn printed(args: &[&str], output: Output) -> Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = [output.stderr, output.stdout].concat();
    let verb = args
        .iter()
        .find(|arg| !arg.starts_with('-') && !arg.contains('='))
        .unwrap_or(&"");
    let said = String::from_utf8_lossy(&said);
    let lines = said.lines().filter(|line| {
        !line.contains('\r') && !line.ends_with(", done.") && !line.trim().is_empty()
    });
    let said = without_passwords(&lines.collect::<Vec<_>>().join("\n"));
    let why = if said.is_empty() {
        output.status.to_string()
    } else {
        said
    };
    Err(Error::new(format!("git {verb} failed: {why}")))
}

/// The object id that git printed.
pub fn id_in(output: &[u8]) -> Result<Oid> {
    Ok(String::from_utf8_lossy(output).trim().parse()?)
}

/// Takes the user and password out of each web address.
pub fn without_passwords(text: &str) -> String {
    let mut parts = text.split("://");
    let mut clean = parts.next().unwrap_or_default().to_owned();
    for rest in parts {
        let host = &rest[..rest.find(['/', ' ', '\n']).unwrap_or(rest.len())];
        let login = host
            .rfind('@')
            .filter(|&at| !clean.ends_with("ssh") || host[..at].contains(':'));
        clean = format!("{clean}://{}", &rest[login.map_or(0, |at| at + 1)..]);
    }
    clean
}
