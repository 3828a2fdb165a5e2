//! Which memories an agent's session has been given, and in which version.

use std::collections::HashMap;
use std::fs;
use std::io::{Read, Seek, Write};
use std::time::Duration;

use super::briefing::Briefing;
use crate::code::rules_files::Loaded;
use crate::format::digest;
use crate::store::UserFile;
use crate::store::commit::reads;
use crate::store::{FileLock, disk};
use crate::stores::OpenStore;
use crate::stores::Stores;

pub(super) const TIMEOUT: Duration = Duration::from_millis(400);
/// The prefix of a note's name in the session's file. Each line there is a value and a name, and a name
/// without this prefix is a memory's slug.
const NOTE: &str = "#";
const KEPT_FOR: Duration = Duration::from_secs(30 * 86_400);

/// The record of what one session has been given. If its file cannot be opened, nothing is remembered, and
/// memories arrive more often than they need to.
#[derive(Default)]
pub struct Seen {
    lock: Option<FileLock>,
    versions: HashMap<String, String>,
    /// Other facts that the hooks keep about the session, by name.
    notes: HashMap<String, String>,
    /// Whether the host limits a hook's answer in bytes rather than in characters.
    pub counts_bytes: bool,
    /// Whether the host is unable to refuse a command, so that the rules for commands have to come at session
    /// start.
    pub cannot_hold_commands: bool,
    /// The rules files that the agent reads by itself, if it is known which agent it is.
    pub loaded: Option<Loaded>,
}

impl Seen {
    /// Opens and locks a session's record, since its hooks may run at the same time. `afresh` forgets what
    /// the session was given.
    pub fn open(store: &OpenStore, session: &str, afresh: bool) -> Self {
        let open = || {
            let name = digest(session);
            // Going by the hash, about one session in sixteen deletes the old files.
            if afresh && name.starts_with('0') {
                forget_old_sessions(store);
            }
            let path = store
                .user_state(UserFile::AgentSessions)
                .child(name)
                .prepare()
                .ok()?;
            let mut lock = FileLock::take(&path, TIMEOUT).ok()??;
            let mut text = String::new();
            match afresh {
                true => lock.file.set_len(0).ok()?,
                false => lock.file.read_to_string(&mut text).map(drop).ok()?,
            }
            let lines = text.lines().filter_map(|line| line.split_once(' '));
            let lines = lines.map(|(value, name)| (name.to_owned(), value.to_owned()));
            let (notes, versions) = lines.partition(|(name, _)| name.starts_with(NOTE));
            Some(Self {
                versions,
                notes,
                lock: Some(lock),
                ..Self::default()
            })
        };
        open().unwrap_or_default()
    }

    pub fn has(&self, slug: &str, version: &str) -> bool {
        self.versions
            .get(slug)
            .is_some_and(|known| known == version)
    }

    /// Whether what is recorded will be known to the next hook.
    pub fn is_kept(&self) -> bool {
        self.lock.is_some()
    }

    /// Whether the session has been given this memory in any version.
    pub fn knows(&self, slug: &str) -> bool {
        self.versions.contains_key(slug)
    }

    /// Whether the session has been given anything, and so has had its start.
    pub fn is_under_way(&self) -> bool {
        !self.versions.is_empty()
    }

    pub fn note(&self, name: &str) -> Option<&str> {
        self.notes.get(&format!("{NOTE}{name}")).map(String::as_str)
    }

    /// Records a note about the session. `value` must be one word.
    pub fn set_note(&mut self, name: &str, value: &str) {
        if self
            .notes
            .insert(format!("{NOTE}{name}"), value.into())
            .as_deref()
            != Some(value)
        {
            self.write(&format!("{value} {NOTE}{name}\n"));
        }
    }

    pub fn forget_memories(&mut self) {
        self.versions.clear();
        let _ = self
            .lock
            .as_mut()
            .map(|lock| lock.file.set_len(0).and_then(|()| lock.file.rewind()));
        let notes: String = self
            .notes
            .iter()
            .map(|(name, value)| format!("{value} {name}\n"))
            .collect();
        self.write(&notes);
    }

    /// Keeps a later part of the same answer from repeating the briefing's memories. Unlike `record`, it
    /// saves nothing for later hooks.
    pub fn count_as_given(&mut self, briefing: &Briefing) {
        self.versions
            .extend(given(briefing).map(|(version, slug)| (slug, version.into())));
    }

    pub fn record(&mut self, stores: &Stores, briefing: &Briefing) {
        let mut lines: String = given(briefing)
            .map(|(version, slug)| format!("{version} {slug}\n"))
            .collect();
        if !briefing.text.is_empty() && !self.is_under_way() {
            lines += "started -\n";
        }
        self.write(&lines);
        let slugs: Vec<_> = given(briefing).map(|(_, slug)| slug).collect();
        reads::stamp_given(stores.first().store(), &slugs, stores.first().now());
    }

    fn write(&mut self, lines: &str) {
        let _ = self
            .lock
            .as_mut()
            .map(|lock| lock.file.write_all(lines.as_bytes()));
    }
}

/// The version and the name of each memory whose text a briefing has.
fn given(briefing: &Briefing) -> impl Iterator<Item = (&str, String)> {
    briefing
        .memories
        .iter()
        .filter_map(|given| Some((given.version.as_deref()?, given.name.clone())))
}

fn forget_old_sessions(store: &OpenStore) {
    for file in disk::entries(&store.user_state(UserFile::AgentSessions)) {
        let age = file
            .metadata()
            .and_then(|file| file.modified())
            .ok()
            .and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_FOR) {
            let _ = fs::remove_file(file.path());
        }
    }
}
