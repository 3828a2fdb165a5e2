//! The harness: a scratch machine with its own home folder, clock and store.

pub mod memories;
mod probes;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

#[cfg(unix)]
pub use self::probes::kill;

pub const BIN: &str = env!("CARGO_BIN_EXE_memrepo");
/// Where every world's clock starts.
pub const NOW: &str = "2026-03-12T16:45:00Z";
pub const LATER: &str = "2026-04-20T09:30:00Z";

pub struct World {
    pub home: PathBuf,
    /// The folder that `git` and the file helpers act on. At first it is the default store.
    pub store: PathBuf,
    env: BTreeMap<String, OsString>,
    _scratch: TempDir,
}

impl World {
    /// A fresh machine: no store, no config and no git identity.
    pub fn empty() -> Self {
        ignore_user_git_settings();
        let scratch = tempfile::Builder::new().prefix("world").tempdir().unwrap();
        let home = real_path(scratch.path());
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let mut path = vec![Path::new(BIN).parent().unwrap().to_owned()];
        path.extend(std::env::split_paths(&inherited));
        let mut world = Self {
            store: home.join("memrepo"),
            home: home.clone(),
            env: BTreeMap::new(),
            _scratch: scratch,
        };
        if cfg!(windows) {
            // Windows programs cannot start, or open a socket, without these.
            for key in ["SystemRoot", "ComSpec", "PATHEXT", "TEMP", "TMP"] {
                world.set(key, std::env::var_os(key).unwrap_or_default());
            }
            // Windows is given the folders that Linux uses, so that a test finds a file at the same path on
            // both.
            world.set("USERPROFILE", &home);
            world.set("APPDATA", home.join(".config"));
            world.set("LOCALAPPDATA", home.join(".cache"));
        }
        world.set("HOME", home);
        world.set("PATH", std::env::join_paths(path).unwrap());
        world.set("MEMREPO_NOW", NOW);
        world.set("TZ", "UTC");
        world.set("GIT_CONFIG_NOSYSTEM", "1");
        world
    }

    /// A machine whose default store exists and is empty.
    pub fn new() -> Self {
        let world = Self::empty();
        world.ok("init");
        world
    }

    /// Sets a variable, such as `MEMREPO_NOW` or `TZ`, for every later command.
    pub fn set(&mut self, key: &str, value: impl AsRef<OsStr>) {
        self.env.insert(key.into(), value.as_ref().into());
    }

    /// Any program, run from the home folder with only this world's environment.
    pub fn program(&self, program: impl AsRef<OsStr>, args: &str) -> Cmd {
        let mut raw = Command::new(program);
        raw.args(shlex::split(args).expect("unbalanced quotes"))
            .env_clear()
            .envs(&self.env)
            .current_dir(&self.home)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        Cmd { raw }
    }

    /// `memrepo` with `args`, which are split as a shell would but never expanded.
    pub fn cmd(&self, args: &str) -> Cmd {
        self.program(BIN, args)
    }

    #[track_caller]
    pub fn ok(&self, args: &str) -> Out {
        self.cmd(args).ok()
    }

    #[track_caller]
    pub fn fails(&self, args: &str) -> Out {
        self.cmd(args).exits(1)
    }

    #[track_caller]
    pub fn json(&self, args: &str) -> Value {
        self.cmd(args).json()
    }

    /// The slugs that a listing command prints, in its order.
    #[track_caller]
    pub fn slugs(&self, args: &str) -> Vec<String> {
        column(&self.json(args), "slug")
    }

    #[track_caller]
    pub fn learn(&self, domain: &str, text: &str) -> Memory {
        Memory::from_json(&self.cmd("learn --domain").arg(domain).arg(text).json())
    }

    #[track_caller]
    pub fn decide(&self, domain: &str, decision: &str, rationale: &str) -> Memory {
        let cmd = self.cmd("decision log --domain").arg(domain);
        let cmd = cmd.arg("--decision").arg(decision);
        Memory::from_json(&cmd.arg("--rationale").arg(rationale).json())
    }

    /// A command for the system's git in the store. Only these commands get a git identity, so `memrepo` runs
    /// without one. They never refresh git's index, since that could hide a stale one.
    pub fn git_cmd(&self, args: &str) -> Cmd {
        let mut cmd = self.program("git", args).cwd(&self.store);
        for role in ["AUTHOR", "COMMITTER"] {
            cmd = cmd
                .env(&format!("GIT_{role}_NAME"), "test")
                .env(&format!("GIT_{role}_EMAIL"), "test@example.invalid")
                .env(&format!("GIT_{role}_DATE"), &self.env["MEMREPO_NOW"]);
        }
        cmd.env("GIT_OPTIONAL_LOCKS", "0")
    }

    /// Runs git, which must succeed, and returns its stdout without the last newline.
    #[track_caller]
    pub fn git(&self, args: &str) -> String {
        self.git_cmd(args).ok().stdout.trim_end().to_owned()
    }

    /// Commits the whole work tree with plain git.
    #[track_caller]
    pub fn git_commit(&self) {
        self.git("add -A");
        self.git("commit -q -m 'Edit with git'");
    }

    #[track_caller]
    pub fn commits(&self) -> usize {
        self.git("rev-list --count HEAD").parse().unwrap()
    }

    /// The paths that one commit changed.
    #[track_caller]
    pub fn touched(&self, commit: &str) -> Vec<String> {
        let args = format!("diff-tree -r -z --no-commit-id --name-only {commit}");
        let paths = self.git(&args);
        paths.split_terminator('\0').map(String::from).collect()
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        assert_eq!(self.git("status --porcelain -uall"), "", "git status");
    }

    /// Runs `action` and checks that no ref, staged entry or work-tree file changed.
    #[track_caller]
    pub fn unchanged<T>(&self, action: impl FnOnce() -> T) -> T {
        let git_state = || (self.git("show-ref --head"), self.git("ls-files --stage"));
        let (git_before, before) = (git_state(), self.files());
        let result = action();
        let after = self.files();
        let paths = before.keys().chain(after.keys());
        let changed: Vec<_> = paths.filter(|p| before.get(*p) != after.get(*p)).collect();
        assert!(changed.is_empty(), "files changed: {changed:?}");
        assert_eq!(git_state(), git_before, "refs or the index changed");
        result
    }

    /// Runs a command that must exit 1 and change nothing.
    #[track_caller]
    pub fn refused(&self, args: &str) -> Out {
        self.unchanged(|| self.fails(args))
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.store.join(path)
    }

    /// Writes a file of the store as an editor would, making its folders.
    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    #[track_caller]
    pub fn append(&self, path: &str, text: &str) {
        self.write(path, self.read(path) + text);
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).unwrap();
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::create_dir_all(self.path(to).parent().unwrap()).unwrap();
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    #[track_caller]
    pub fn bytes(&self, path: &str) -> Vec<u8> {
        match fs::read(self.path(path)) {
            Ok(bytes) => bytes,
            Err(error) => panic!("cannot read {path}: {error}"),
        }
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        String::from_utf8(self.bytes(path)).unwrap()
    }

    /// Every regular file of the work tree, by its path in the store.
    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let mut files = BTreeMap::new();
        let mut folders = vec![self.store.clone()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                let (path, kind) = (entry.path(), entry.file_type().unwrap());
                if kind.is_dir() && entry.file_name() != ".git" {
                    folders.push(path);
                } else if kind.is_file() {
                    let name = path.strip_prefix(&self.store).unwrap().to_string_lossy();
                    let name = name.replace(std::path::MAIN_SEPARATOR, "/");
                    files.insert(name, fs::read(&path).unwrap());
                }
            }
        }
        files
    }

    /// Writes an executable shell script at `path` below the home folder.
    pub fn script(&self, path: &str, body: &str) -> PathBuf {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
        #[cfg(unix)]
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        path
    }

    /// Checks that stderr names a file that holds `text`.
    #[track_caller]
    pub fn assert_kept(&self, out: &Out, text: &str) {
        let kept = out
            .stderr
            .split(|c: char| c.is_whitespace() || "'\"`()".contains(c))
            .map(|word| word.trim_end_matches(['.', ',', ':', ';']))
            .map(|word| self.home.join(word.trim_start_matches("~/")))
            .any(|path| fs::read_to_string(path).is_ok_and(|held| held.contains(text)));
        assert!(kept, "no file named on stderr holds {text:?}\n{out}");
    }
}

/// Resolves symlinks, without the `\\?\` prefix of Windows, which no user's home folder has.
fn real_path(path: &Path) -> PathBuf {
    let real = path.canonicalize().unwrap();
    let plain = real.to_str().and_then(|real| real.strip_prefix(r"\\?\"));
    plain.map_or(real.clone(), PathBuf::from)
}

pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    match link.as_ref().with_file_name("").join(&target).is_dir() {
        true => std::os::windows::fs::symlink_dir(target, link),
        false => std::os::windows::fs::symlink_file(target, link),
    }
}

/// Where a write put a memory.
pub struct Memory {
    pub slug: String,
    pub path: String,
}

impl Memory {
    #[track_caller]
    fn from_json(memory: &Value) -> Self {
        Self {
            slug: text(&memory["slug"]).into(),
            path: text(&memory["path"]).into(),
        }
    }
}

#[must_use]
pub struct Cmd {
    pub raw: Command,
}

impl Cmd {
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.raw.arg(arg);
        self
    }

    pub fn env(mut self, key: &str, value: impl AsRef<OsStr>) -> Self {
        self.raw.env(key, value);
        self
    }

    pub fn cwd(mut self, folder: impl AsRef<Path>) -> Self {
        self.raw.current_dir(folder);
        self
    }

    /// Feeds stdin from a file, so that input of any size cannot block the test.
    pub fn stdin(mut self, input: impl AsRef<[u8]>) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_ref()).unwrap();
        file.rewind().unwrap();
        self.raw.stdin(file);
        self
    }

    pub fn spawn(mut self) -> Running {
        let words = std::iter::once(self.raw.get_program()).chain(self.raw.get_args());
        let line = format!("{:?}", words.collect::<Vec<_>>());
        // Wine now and then fails with ERROR_INTERNAL_ERROR before a new process has run any of its code.
        let is_wines_fault =
            |error: &io::Error| cfg!(windows) && error.raw_os_error() == Some(1359);
        let mut started = self.raw.spawn();
        for _ in 0..3 {
            if started.as_ref().is_err_and(is_wines_fault) {
                started = self.raw.spawn();
            }
        }
        match started {
            Ok(child) => Running { child, line },
            Err(error) => panic!("cannot start {line}: {error}"),
        }
    }

    /// Runs to the end, whatever the exit code.
    pub fn run(self) -> Out {
        self.spawn().wait()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Out {
        self.run().exited(code)
    }

    #[track_caller]
    pub fn ok(self) -> Out {
        self.exits(0)
    }

    /// Adds `--json`, expects success and parses stdout.
    #[track_caller]
    pub fn json(self) -> Value {
        self.arg("--json").ok().json()
    }
}

pub struct Running {
    pub child: Child,
    line: String,
}

impl Running {
    pub fn wait(self) -> Out {
        let output = self.child.wait_with_output().unwrap();
        Out {
            line: self.line,
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

pub struct Out {
    line: String,
    /// The exit code. `None` if a signal ended the process.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Out {
    #[track_caller]
    pub fn exited(self, code: i32) -> Self {
        assert!(self.code == Some(code), "expected exit {code}\n{self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("stdout is not JSON: {error}\n{self}"),
        }
    }

    #[track_caller]
    pub fn prints(&self, fact: &str) -> &Self {
        assert!(self.stdout.contains(fact), "no {fact:?} on stdout\n{self}");
        self
    }

    #[track_caller]
    pub fn warns(&self, fact: &str) -> &Self {
        assert!(self.stderr.contains(fact), "no {fact:?} on stderr\n{self}");
        self
    }

    /// Checks for a fact on either stream, in any letter case.
    #[track_caller]
    pub fn mentions(&self, fact: &str) -> &Self {
        let both = format!("{}\n{}", self.stdout, self.stderr).to_lowercase();
        assert!(both.contains(&fact.to_lowercase()), "no {fact:?}\n{self}");
        self
    }

    /// Checks that `text` is on neither stream.
    #[track_caller]
    pub fn omits(&self, text: &str) -> &Self {
        let shown = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(!shown, "{text:?} was printed\n{self}");
        self
    }
}

impl fmt::Display for Out {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{:.500}\nexit: {:?}", self.line, self.code)?;
        writeln!(f, "--- stdout\n{:.4000}", self.stdout)?;
        write!(f, "--- stderr\n{:.4000}", self.stderr)
    }
}

/// A JSON string without trailing white space, since a body may end in a newline.
#[track_caller]
pub fn text(value: &Value) -> &str {
    match value.as_str() {
        Some(text) => text.trim_end(),
        None => panic!("not a string: {value}"),
    }
}

/// One string field of every object of a JSON array.
#[track_caller]
pub fn column(list: &Value, key: &str) -> Vec<String> {
    let Some(items) = list.as_array() else {
        panic!("not an array: {list}");
    };
    items.iter().map(|item| text(&item[key]).into()).collect()
}

pub fn sorted(mut items: Vec<String>) -> Vec<String> {
    items.sort();
    items
}

/// A string shaped like a GitHub token, built here so that no scanner finds one in the source.
pub fn fake_token() -> String {
    let mut rng = fastrand::Rng::with_seed(7);
    let tail: String = (0..36).map(|_| rng.alphanumeric()).collect();
    ["gh", "p_", &tail].concat()
}

/// The size or seed of a random test, which the environment may change.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

/// Keeps the settings of whoever runs the tests from the libgit2 in this process.
fn ignore_user_git_settings() {
    static DONE: std::sync::Once = std::sync::Once::new();
    DONE.call_once(|| {
        use git2::ConfigLevel::{Global, System, XDG};
        for level in [Global, System, XDG] {
            // SAFETY: every test makes a world before it uses libgit2, and waits here.
            unsafe { git2::opts::set_search_path(level, "").unwrap() };
        }
    });
}
