//! The log of what hooks gave agents on this machine, and of what was opened. It has counts and slugs,
//! and no text. Each day is a file of JSON lines, to which any process appends without a lock.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use chrono::{Days, NaiveDate};
use serde::{Deserialize, Serialize};

use super::open::OpenStore;
use crate::format::Moment;
use crate::store::{UserFile, disk};

pub const KEPT_DAYS: u64 = 90;

/// One answer of a hook, or one reading of memories.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Use {
    /// A hash of the session's id.
    pub session: Option<String>,
    pub hook: Option<String>,
    pub characters: usize,
    /// Every memory that the answer names.
    pub given: Vec<String>,
    /// The memories in `given` that came as only a line or an excerpt, which the agent can open if it wants
    /// more.
    pub offered: Vec<String>,
    pub opened: Vec<String>,
}

pub fn today(store: &OpenStore) -> NaiveDate {
    Moment::At(store.now()).local_day()
}

/// The oldest day that is still kept.
pub fn first_day(store: &OpenStore) -> NaiveDate {
    today(store) - Days::new(KEPT_DAYS - 1)
}

fn day_of(file: &Path) -> Option<NaiveDate> {
    file.file_name()?.to_str()?.parse().ok()
}

/// Appends an entry to today's log, and deletes expired days. Errors are ignored, since a count is not
/// worth failing a hook or a read for.
pub fn record(store: &OpenStore, entry: &Use) {
    let folder = store.user_state(UserFile::Usage);
    let file = folder.child(today(store).to_string());
    if !store.exists() {
        return;
    } else if !file.exists() {
        let files = disk::entries(&folder).map(|entry| entry.path());
        files
            .filter(|old| day_of(old).is_some_and(|day| day < first_day(store)))
            .for_each(|old| drop(fs::remove_file(old)));
    }
    if let Ok(path) = file.prepare() {
        let line = format!("{}\n", serde_json::json!(entry));
        let _ = File::options()
            .append(true)
            .create(true)
            .open(path)
            .and_then(|mut log| log.write_all(line.as_bytes()));
    }
}

/// Every entry from a day on, oldest first. A damaged line is passed over.
pub fn since(
    store: &OpenStore,
    first: NaiveDate,
) -> impl Iterator<Item = (NaiveDate, Use)> + use<> {
    let (folder, today) = (store.user_state(UserFile::Usage), today(store));
    let days = first
        .max(first_day(store))
        .iter_days()
        .take_while(move |day| *day <= today);
    days.flat_map(move |day| {
        let bytes = fs::read(folder.child(day.to_string())).unwrap_or_default();
        let entries = bytes
            .split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok());
        entries.map(|entry| (day, entry)).collect::<Vec<_>>()
    })
}
