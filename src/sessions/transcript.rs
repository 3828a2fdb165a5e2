//! What memrepo has to know of a host's transcripts. Each host's file in `agents/hosts` provides it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::reading::Reading;
use crate::error::Result;

/// One session, as its host has recorded it.
#[derive(Debug, Clone)]
pub struct Transcript {
    /// An id that is unique among the host's sessions, and stays the same when the file is moved or
    /// compressed.
    pub id: String,
    pub file: PathBuf,
    /// A value that changes whenever the transcript has more to read.
    pub stamp: String,
    pub created: SystemTime,
    pub modified: SystemTime,
}

pub trait Transcripts: Sync {
    /// The host's name.
    fn agent(&self) -> &'static str;

    /// Lists the host's transcripts. With `since`, those that began before then may be left out.
    fn find(&self, since: Option<SystemTime>) -> Result<Vec<Transcript>>;

    /// The transcript in a file, or None if the file does not hold exactly one.
    fn at(&self, _file: &Path) -> Option<Transcript> {
        None
    }

    /// Passes each record after the reading's position to `reading`, until `Reading::reached` says to stop.
    fn read(&self, transcript: &Transcript, reading: &mut Reading) -> Result<()>;
}
