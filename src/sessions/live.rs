//! The sessions that are open now. A transcript does not say that, so the prompt hook leaves a note.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::config::Config;
use super::ledger::key;
use super::place::Here;
use super::private;
use crate::error::Result;
use crate::format::session::Place;
use crate::format::{DAY, Instant};
use crate::platform::process;
use crate::store::disk;

/// Where it cannot be seen whether a host still runs, its session counts as open for this many seconds of silence.
const OPEN_UNSEEN: i64 = 10 * 60;
/// A terminal that has been left alone for longer is where the work stopped, although its host still runs.
const OPEN_IDLE: i64 = 4 * 3_600;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    pub agent: String,
    pub session: String,
    pub transcript: Option<PathBuf>,
    pub place: Place,
    pub is_scripted: bool,
    /// The host's process, if it is known and serves just this session.
    pub process: Option<String>,
    /// When the last prompt came, in Unix seconds.
    pub prompted: i64,
    /// The agent has ended its turn.
    pub is_idle: bool,
    /// The transcript's size when a hook last had it read.
    pub size_read: u64,
}

fn folder(config: &Config) -> PathBuf {
    config.state_folder().join("open")
}

fn file(config: &Config, agent: &str, session: &str) -> PathBuf {
    folder(config).join(format!("{:016x}.json", key(agent, session)))
}

fn load(file: PathBuf) -> Option<Note> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

pub fn all(config: &Config) -> Vec<Note> {
    let files = disk::entries(&folder(config)).map(|entry| entry.path());
    files
        .filter(|file| file.extension().is_some_and(|end| end == "json"))
        .filter_map(load)
        .collect()
}

impl Note {
    pub fn of(config: &Config, agent: &str, session: &str) -> Option<Self> {
        load(file(config, agent, session))
    }

    /// Nothing is noted of a session in an excluded folder.
    pub fn save(&self, config: &Config) -> Result<()> {
        if config.excludes(&self.place.folder) {
            return Ok(());
        }
        private::prepare_folder(&config.state_folder())?;
        private::prepare_folder(&folder(config))?;
        private::write(
            &file(config, &self.agent, &self.session),
            &serde_json::json!(self).to_string(),
        )
    }

    pub fn has_ended(&self) -> bool {
        self.process.as_deref().is_some_and(process::has_ended)
    }
}

/// Whether a session that was last heard of at `active`, in Unix seconds, is still open. `note` is the session's.
pub fn is_open(note: Option<&Note>, active: i64, now: Instant) -> bool {
    let silence = now.timestamp() - note.map_or(active, |note| active.max(note.prompted));
    match note.and_then(|note| note.process.as_deref()) {
        // A host in a terminal runs one session at a time. If it has started this process, the noted session has ended.
        Some(host) => {
            !process::has_ended(host) && !process::is_ancestor(host) && silence < OPEN_IDLE
        }
        None => silence < OPEN_UNSEEN,
    }
}

/// The session from which an agent is calling. An MCP server is not told that, so it is the one whose host has
/// started this process, or else the one in this repository that is at work.
pub fn calling(config: &Config, agent: &str, here: &Here) -> Option<String> {
    let candidates = all(config)
        .into_iter()
        .filter(|note| note.agent == agent)
        .filter_map(|note| {
            let is_parent = note.process.as_deref().is_some_and(process::is_ancestor);
            (is_parent || (here.is(&note.place) && !note.has_ended() && !note.is_idle))
                .then_some((is_parent, note))
        });
    candidates
        .max_by_key(|(is_parent, note)| (*is_parent, !note.is_idle, note.prompted))
        .map(|(_, note)| note.session)
}

/// Call this only once the transcripts are read, since the notes add to them.
pub(super) fn remove_old(config: &Config, notes: &[Note], now: Instant) {
    for note in notes {
        let kept_for = if note.is_scripted || note.has_ended() {
            OPEN_UNSEEN
        } else {
            DAY
        };
        if now.timestamp() - note.prompted > kept_for || (note.is_scripted && note.is_idle) {
            let _ = fs::remove_file(file(config, &note.agent, &note.session));
        }
    }
}
