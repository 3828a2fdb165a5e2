//! When each note was last read. A read appends to a buffer in the git dir, so it leaves the work
//! tree clean and takes no lock.

use std::fs::File;
use std::io::Write;

use super::Store;
use crate::memory::Instant;

const BUFFER: &str = "reads";

impl Store {
    /// A store that cannot be written can still be read, so errors pass.
    pub fn stamp_reads(&self, slugs: &[String], now: Instant) {
        let lines: String = slugs
            .iter()
            .map(|slug| format!("{slug} {}\n", now.date_naive()))
            .collect();
        if !lines.is_empty() {
            let buffer = File::options()
                .append(true)
                .create(true)
                .open(self.state(BUFFER));
            let _ = buffer.and_then(|mut buffer| buffer.write_all(lines.as_bytes()));
        }
    }
}
