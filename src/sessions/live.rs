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

/// The seconds of silence after which a session counts as closed, if memrepo cannot tell whether its host
/// still runs.
const OPEN_UNSEEN: i64 = 10 * 60;
/// The seconds of silence after which a session counts as closed although its host still runs.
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
    /// The transcript's size when a hook last triggered a reading of it.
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

    /// Writes the note, unless the session works in an excluded folder.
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

/// Whether a session is still open. `active` is the time of its last activity in Unix seconds, and `note` is
/// the prompt hook's note on it, if there is one.
pub fn is_open(note: Option<&Note>, active: i64, now: Instant) -> bool {
    let silence = now.timestamp() - note.map_or(active, |note| active.max(note.prompted));
    match note.and_then(|note| note.process.as_deref()) {
        // A host in a terminal runs one session at a time. So if the noted host started this process, it has
        // moved on to another session, and the noted one has ended.
        Some(host) => {
            !process::has_ended(host) && !process::is_ancestor(host) && silence < OPEN_IDLE
        }
        None => silence < OPEN_UNSEEN,
    }
}

/// The id of the session from which an agent is calling. An MCP server is not told the id, so this picks the
/// session whose host started this process, or else one in this repository that is in the middle of a turn.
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

/// Deletes the notes that are no longer needed. Call this only after the transcripts are read, since the
/// notes add facts to the digests.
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
