//! Runs the system's git, for what libgit2 does not do. This is the only file that starts it.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::Lock;
use crate::error::{Error, Result};
use crate::process;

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

#[derive(Debug, Clone, Copy)]
pub struct Network {
    /// A person is there to type a password.
    pub may_prompt: bool,
    pub patience: std::time::Duration,
}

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
        self.start(args, Stdio::piped(), input)
    }

    /// Git shares `lock`, so that if we are killed nobody recovers until git has ended too. It gets
    /// it as stdin, which it hands to no hook or signing agent that might live on.
    pub fn run_holding(&self, lock: &Lock, args: &[&str]) -> Result<Vec<u8>> {
        self.start(args, lock.share()?.into(), &[])
    }

    fn start(&self, args: &[&str], stdin: Stdio, input: &[u8]) -> Result<Vec<u8>> {
        let mut command = self.command(args);
        command
            .stdin(stdin)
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

    /// Runs git against a remote. It is stopped once it has been silent for too long.
    pub fn transfer(&self, args: &[&str], network: &Network) -> Result<Vec<u8>> {
        let mut command = self.command(args);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        if !network.may_prompt {
            command.envs([
                ("GIT_TERMINAL_PROMPT", "0"),
                ("GCM_INTERACTIVE", "never"),
                ("SSH_ASKPASS_REQUIRE", "never"),
            ]);
            process::leave_terminal(&mut command);
        }
        match process::watch(
            command.spawn().map_err(not_started)?,
            network.patience,
            true,
        )? {
            Some(output) if output.status.success() => Ok(output.stdout),
            Some(output) => Err(failure(args, &[output.stderr, output.stdout].concat())),
            None => Err(Error::new(format!(
                "the remote did not answer for {} s",
                network.patience.as_secs()
            ))),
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

fn failure(args: &[&str], said: &[u8]) -> Error {
    let verb = args
        .iter()
        .find(|arg| !arg.starts_with('-') && !arg.contains('='))
        .unwrap_or(&"");
    let said = String::from_utf8_lossy(said);
    let lines = said.lines().filter(|line| {
        !line.contains('\r') && !line.ends_with(", done.") && !line.trim().is_empty()
    });
    Error::new(format!(
        "git {verb} failed: {}",
        without_passwords(&lines.collect::<Vec<_>>().join("\n"))
    ))
}

/// The object id that git printed.
pub fn id_in(output: &[u8]) -> Result<super::Oid> {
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
