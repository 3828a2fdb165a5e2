//! What memrepo has to know of a host's transcripts. Each host's file in `agents/hosts` provides it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::reading::Reading;
use crate::error::Result;

/// One session, as its host has recorded it.
#[derive(Debug, Clone)]
pub struct Transcript {
    /// Tells it from the host's other sessions, also after its file is moved or compressed.
    pub id: String,
    pub file: PathBuf,
    /// Differs whenever there is more to read.
    pub stamp: String,
    pub created: SystemTime,
    pub modified: SystemTime,
}

pub trait Transcripts: Sync {
    /// The host's name.
    fn agent(&self) -> &'static str;

    /// All of its transcripts. With `since`, those that began before then may be left out.
    fn find(&self, since: Option<SystemTime>) -> Result<Vec<Transcript>>;

    /// The transcript in this file, if that holds just one.
    fn at(&self, _file: &Path) -> Option<Transcript> {
        None
    }

    /// Tells `reading` of each record after its position, for as long as it asks for more.
    fn read(&self, transcript: &Transcript, reading: &mut Reading) -> Result<()>;
}
