//! Runs one whole process, times it and checks what it did.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::Result;

/// A program that the benchmark needs from the machine.
pub struct Tool {
    pub program: &'static str,
    package: &'static str,
}

pub const GIT: Tool = Tool {
    program: "git",
    package: "git",
};
pub const RG: Tool = Tool {
    program: "rg",
    package: "ripgrep",
};
pub const TIME: Tool = Tool {
    program: "/usr/bin/time",
    package: "time",
};

impl Tool {
    pub fn require(&self) -> Result<()> {
        let Self { program, package } = self;
        // The exit code is ignored, since BSD's `time` has no `--version`.
        match Command::new(program).arg("--version").output() {
            Ok(_) => Ok(()),
            Err(error) => Err(format!(
                "cannot run `{program}`: {error}. Install the package `{package}`, \
                 or choose groups that do not need it with --only."
            )
            .into()),
        }
    }
}

pub fn git_version() -> Result<String> {
    let version = run(Command::new(GIT.program).arg("--version"))?;
    Ok(version.stdout.trim().to_owned())
}

/// A process that exited with 0.
pub struct Finished {
    command: String,
    pub elapsed: Duration,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command) -> Result<Finished> {
    run_with_input(command, Stdio::null())
}

pub fn run_with_input(command: &mut Command, input: Stdio) -> Result<Finished> {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let shown = words
        .map(|word| word.to_string_lossy())
        .collect::<Vec<_>>()
        .join(" ");
    command.stdin(input);
    let start = Instant::now();
    let output = command.output();
    let elapsed = start.elapsed();
    let output = output.map_err(|error| format!("cannot run `{shown}`: {error}"))?;
    let finished = Finished {
        command: shown,
        elapsed,
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    };
    finished.check(
        output.status.success(),
        &format!("success, got {}", output.status),
    )?;
    Ok(finished)
}

impl Finished {
    /// The time that the process took. Fails unless `right` is true, so that a wrong result cannot look fast.
    pub fn check(&self, right: bool, expected: &str) -> Result<Duration> {
        if right {
            return Ok(self.elapsed);
        }
        let head = |text: &str| text.lines().take(20).collect::<Vec<_>>().join("\n");
        Err(format!(
            "`{}`: expected {expected}\nstdout: {}\nstderr: {}",
            self.command,
            head(&self.stdout),
            head(&self.stderr)
        )
        .into())
    }

    pub fn printed(&self, text: &str) -> Result<Duration> {
        self.check(
            self.stdout.contains(text),
            &format!("`{text}` in the output"),
        )
    }

    pub fn printed_nothing(&self) -> Result<Duration> {
        self.check(self.stdout.is_empty(), "no output")
    }
}
