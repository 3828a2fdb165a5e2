//! Whether past sessions are kept, where, and from which hosts.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize};

use super::transcript::Transcripts;
use crate::format::{DAY, Instant};

/// The table `sessions` of the user's settings.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub keep: bool,
    /// The number of days after a session's end at which its digest is deleted. With 0, digests are kept for
    /// ever.
    pub days: u32,
    /// The sessions that worked in or below these folders are not kept.
    #[serde(deserialize_with = "one_or_many")]
    pub exclude: Vec<PathBuf>,
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a folder, or a list of folders")]
    enum Folders {
        One(PathBuf),
        Many(Vec<PathBuf>),
    }
    let mut folders = match Folders::deserialize(deserializer)? {
        Folders::One(folder) => vec![folder],
        Folders::Many(folders) => folders,
    };
    folders.retain(|folder| !folder.as_os_str().is_empty());
    Ok(folders)
}

impl Default for Options {
    fn default() -> Self {
        Self {
            keep: false,
            days: 365,
            exclude: Vec::new(),
        }
    }
}

pub struct Config {
    pub options: Options,
    pub home: PathBuf,
    /// memrepo's own folder among the user's data.
    pub data: PathBuf,
    pub hosts: Vec<Box<dyn Transcripts>>,
}

impl Config {
    /// The folder of the digests and their index.
    pub fn digests_folder(&self) -> PathBuf {
        self.data.join("sessions")
    }

    /// Whether there is neither a folder of digests nor any transcript, in which case no folder needs to be
    /// created.
    pub fn is_blank(&self) -> bool {
        !self.digests_folder().exists()
            && self
                .hosts
                .iter()
                .all(|host| host.find(None).is_ok_and(|found| found.is_empty()))
    }

    /// The folder of the ledger and the notes on open sessions. It is separate from the digests' folder, so
    /// that if the user deletes that folder, the ledger survives and keeps the digests from being made again.
    pub(super) fn state_folder(&self) -> PathBuf {
        self.data.join("sessions-state")
    }

    /// The earliest end time, in Unix seconds, of a session that is still kept.
    pub(super) fn oldest_kept(&self, now: Instant) -> i64 {
        match self.options.days {
            0 => i64::MIN,
            days => now.timestamp() - i64::from(days) * DAY,
        }
    }

    /// Whether the sessions of a folder are not to be kept. An excluded folder may be named through a
    /// symlink.
    pub fn excludes(&self, folder: &str) -> bool {
        self.options.exclude.iter().any(|given| {
            let outer = self.home.join(given.strip_prefix("~").unwrap_or(given));
            Path::new(folder).starts_with(&outer)
                || outer
                    .canonicalize()
                    .is_ok_and(|real| Path::new(folder).starts_with(real))
        })
    }
}
