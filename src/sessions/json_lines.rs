//! Transcripts that are files with a JSON record on each line, as most hosts write them.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::reading::Reading;
use super::transcript::{Transcript, Transcripts};
use crate::error::{AtPath, Result};
use crate::platform;
use crate::store::disk;

/// The longest line that is read unchanged. In a longer line, each JSON string is cut to `MAX_STRING_BYTES`.
const LONG_LINE_BYTES: usize = 1 << 20;
const MAX_STRING_BYTES: usize = 64 << 10;
/// The most that is kept of a line after its strings are cut. A line that is still longer counts as
/// unreadable.
const MAX_LINE_BYTES: usize = 2 << 20;

pub struct JsonLines {
    pub agent: &'static str,
    /// The folders to search, each with the number of subfolder levels between it and a transcript.
    pub folders: Vec<(PathBuf, usize)>,
    /// Gives the id of the transcript in a file, or None if the file is not a transcript.
    pub id_of: fn(&Path) -> Option<&str>,
    /// Records one line in the `Reading`. Returns None if the line has a form that memrepo does not know.
    pub read_line: fn(&[u8], &mut Reading) -> Option<()>,
}

impl JsonLines {
    fn find_in(
        &self,
        folder: &Path,
        depth: usize,
        since: Option<SystemTime>,
        found: &mut Vec<Transcript>,
    ) {
        // Creating a file updates its folder's modification time, so an unchanged folder has no new
        // transcript.
        let is_unchanged = |since| {
            fs::metadata(folder)
                .and_then(|folder| folder.modified())
                .is_ok_and(|time| time < since)
        };
        if depth == 0 && since.is_some_and(is_unchanged) {
            return;
        }
        for entry in disk::entries(folder) {
            match depth {
                0 => found.extend(self.at(&entry.path())),
                _ => self.find_in(&entry.path(), depth - 1, since, found),
            }
        }
    }

    /// Opens a transcript at the reading's position, which is an offset in the uncompressed content.
    fn open(file: &Path, reading: &mut Reading) -> io::Result<Box<dyn Read>> {
        let mut opened = File::open(file)?;
        if file.extension().is_some_and(|extension| extension == "zst") {
            let mut plain = ruzstd::decoding::StreamingDecoder::new(BufReader::new(opened))
                .map_err(io::Error::other)?;
            io::copy(
                &mut plain.by_ref().take(reading.position()),
                &mut io::sink(),
            )?;
            return Ok(Box::new(plain));
        }
        // If no line ends at the position, the file has been edited or written anew.
        let mut around = Vec::new();
        opened.seek(SeekFrom::Start(reading.position().saturating_sub(1)))?;
        opened.by_ref().take(2).read_to_end(&mut around)?;
        if !matches!(around[..], [b'\n', ..] | [b'}'] | [b'}', b'\r' | b'\n']) {
            reading.start_over();
        }
        opened.seek(SeekFrom::Start(reading.position()))?;
        Ok(Box::new(opened))
    }
}

impl Transcripts for JsonLines {
    fn agent(&self) -> &'static str {
        self.agent
    }

    fn find(&self, since: Option<SystemTime>) -> Result<Vec<Transcript>> {
        let mut found = Vec::new();
        for (folder, depth) in &self.folders {
            self.find_in(folder, *depth, since, &mut found);
        }
        Ok(found)
    }

    fn at(&self, file: &Path) -> Option<Transcript> {
        let id = (self.id_of)(file)?;
        let metadata = fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
        let modified = metadata.modified().ok()?;
        Some(Transcript {
            id: id.into(),
            file: file.into(),
            stamp: platform::size_and_time(&metadata),
            created: metadata.created().unwrap_or(modified).min(modified),
            modified,
        })
    }

    fn read(&self, transcript: &Transcript, reading: &mut Reading) -> Result<()> {
        let file = &transcript.file;
        let mut input = BufReader::with_capacity(1 << 16, Self::open(file, reading).at(file)?);
        let (mut line, mut position) = (Vec::new(), reading.position());
        while let length @ 1.. = read_line(&mut input, &mut line).at(file)? {
            let record = line
                .strip_prefix("\u{FEFF}".as_bytes())
                .unwrap_or(&line)
                .trim_ascii();
            let is_known = record.is_empty() || (self.read_line)(record, reading).is_some();
            // The host may still be writing the last line.
            if !is_known && !line.ends_with(b"\n") {
                break;
            }
            position += length;
            if !reading.reached(position, length, is_known) {
                break;
            }
        }
        Ok(())
    }
}

/// Reads a line of any length in bounded memory. Returns how many bytes it had.
fn read_line(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<u64> {
    line.clear();
    let mut length = input.take(LONG_LINE_BYTES as u64).read_until(b'\n', line)?;
    if length < LONG_LINE_BYTES || line.ends_with(b"\n") {
        return Ok(length as u64);
    }
    let (mut part, mut cutter) = (std::mem::take(line), StringCutter::default());
    while !part.is_empty() {
        line.extend(part.iter().filter(|byte| cutter.keeps(**byte)));
        line.truncate(MAX_LINE_BYTES);
        if part.ends_with(b"\n") {
            line.push(b'\n');
            break;
        }
        part.clear();
        length += input
            .take(LONG_LINE_BYTES as u64)
            .read_until(b'\n', &mut part)?;
    }
    Ok(length as u64)
}

/// Follows JSON byte by byte, and drops the end of each long string.
#[derive(Default)]
struct StringCutter {
    /// The number of bytes seen so far of the current string. None outside a string.
    length: Option<usize>,
    is_after_backslash: bool,
    /// How many digits of a `\u` escape are still to come.
    digits: u8,
    is_dropping: bool,
}

impl StringCutter {
    fn keeps(&mut self, byte: u8) -> bool {
        let Some(length) = &mut self.length else {
            self.length = (byte == b'"').then_some(0);
            return true;
        };
        *length += 1;
        if std::mem::take(&mut self.is_after_backslash) {
            self.digits = if byte == b'u' { 4 } else { 0 };
        } else if self.digits > 0 {
            self.digits -= 1;
        } else if byte == b'"' {
            *self = Self::default();
        } else {
            self.is_after_backslash = byte == b'\\';
            // A cut may not fall inside an escape or a character.
            self.is_dropping |= *length > MAX_STRING_BYTES && byte & 0xC0 != 0x80;
        }
        !self.is_dropping
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_long_line_stays_json_wherever_its_strings_are_cut() {
        for lead in 0..12 {
            let long = format!("{}{}", "x".repeat(lead), "é\"\\\u{1}".repeat(100_000));
            let text = format!("{}\nnext\n", json!({"image": long, "text": "kept"}));
            let (mut input, mut line) = (text.as_bytes(), Vec::new());
            assert_eq!(
                read_line(&mut input, &mut line).unwrap() as usize,
                text.len() - 5
            );
            let record: Value = serde_json::from_slice(&line).unwrap();
            assert!(
                line.len() < 2 * MAX_STRING_BYTES
                    && long.starts_with(record["image"].as_str().unwrap())
            );
            assert_eq!((&record["text"], input), (&json!("kept"), &b"next\n"[..]));
        }
    }
}
