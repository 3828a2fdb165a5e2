//! Brings the digests up to date with the transcripts.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::append::{Appender, name_for};
use super::config::Config;
use super::digests::Digests;
use super::erased::{self, ERASED_MARK, Fingerprint};
use super::ledger::{Ledger, Progress};
use super::live::{self, Note};
use super::place::Here;
use super::reading::{Limits, Reading, Step};
use super::transcript::{Transcript, Transcripts};
use crate::error::Result;
use crate::format::Instant;
use crate::format::session::Digest;
use crate::platform::{self, process};

/// How many transcripts are read side by side, and held in memory at once.
const BATCH: usize = 64;
/// How much memory one reading may use as part of a batch. `ALONE_MEMORY` is the limit when it runs alone.
const BATCH_MEMORY: usize = 512 << 10;
const ALONE_MEMORY: usize = 8 << 20;
/// What a hook reads at most: this many transcripts, and about this many bytes of them all.
const HOOK_TRANSCRIPTS: usize = 32;
const HOOK_BYTES: u64 = 32 << 20;
/// A hook looks again at this many of each host's newest transcripts, which may have grown.
const HOOK_KNOWN: u32 = 4;
/// The margin by which a file's time may lag behind the clock.
const CLOCK_SLACK: Duration = Duration::from_secs(2);

/// A progress callback, which gets the number of transcripts read so far and the total.
pub type Reporter<'a> = &'a dyn Fn(usize, usize);

/// A transcript with its host.
type Found<'a> = (&'a dyn Transcripts, Transcript);

/// What an update could not do.
#[derive(Default)]
pub struct Outcome {
    /// A line for each host or transcript that could not be read.
    pub problems: Vec<String>,
    /// Some transcripts have more to read.
    pub has_backlog: bool,
}

pub struct Update<'a> {
    config: &'a Config,
    ledger: &'a Ledger,
    digests: &'a Digests,
    now: Instant,
    notes: Vec<Note>,
    /// The repository of each folder that a session has worked in.
    places: HashMap<PathBuf, Here>,
    /// How many more bytes may be read.
    budget: u64,
    outcome: Outcome,
}

impl<'a> Update<'a> {
    pub fn new(config: &'a Config, ledger: &'a Ledger, digests: &'a Digests, now: Instant) -> Self {
        let (notes, places, outcome) = (live::all(config), HashMap::new(), Outcome::default());
        Self {
            config,
            ledger,
            digests,
            now,
            notes,
            places,
            budget: u64::MAX,
            outcome,
        }
    }

    /// Reads all that is new in the transcripts, and applies the user's changes to the digests and the
    /// settings.
    pub fn complete(mut self, report: Reporter) -> Result<Outcome> {
        let began = SystemTime::now();
        self.digests.refresh()?;
        let found = self.find(None);
        self.read(self.unread(found)?, report)?;
        if !self.config.options.exclude.is_empty() {
            self.delete_excluded()?;
        }
        let digests = self.digests;
        let outcome = self.finish(began, usize::MAX)?;
        digests.index.compact().map(|()| outcome)
    }

    /// Deletes the digests of the sessions that worked in an excluded folder. The ledger is checked too,
    /// since a digest names only its repository, and not every folder that the session worked in.
    fn delete_excluded(&self) -> Result<()> {
        let (all, folders) = (
            self.digests.index.newest(usize::MAX, |_| true)?,
            self.ledger.folders()?,
        );
        let mut verdicts = HashMap::new();
        let mut excludes = |folder: &String| {
            *verdicts
                .entry(folder.clone())
                .or_insert_with(|| self.config.excludes(folder))
        };
        let excluded = all.iter().filter(|row| {
            excludes(&row.place.folder)
                || folders
                    .get(&row.name)
                    .into_iter()
                    .flatten()
                    .any(&mut excludes)
        });
        let sessions: HashSet<_> = excluded.map(|row| &row.session).collect();
        for row in all.iter().filter(|row| sessions.contains(&row.session)) {
            self.digests.delete(&row.name)?;
        }
        Ok(())
    }

    /// A quick update for a hook, which reads a bounded part of what is new, newest first. It lists only
    /// folders with new files. `own` is the transcript of the calling session of `agent`.
    pub fn recent(mut self, agent: &str, own: Option<&Path>) -> Result<Outcome> {
        let began = SystemTime::now();
        let mut since = fs::metadata(self.last_look())
            .and_then(|file| file.modified())
            .ok();
        if self.digests.index.is_empty()? {
            let mut names = Vec::from_iter(self.digests.on_disk().into_keys());
            names.sort_by(|a, b| b.cmp(a));
            self.digests.reindex(&names[..names.len().min(BATCH)])?;
            since = None;
        }
        let mut found = self.find(since);
        for host in self.config.hosts.iter().map(Box::as_ref) {
            let known = self
                .ledger
                .newest(host.agent(), HOOK_KNOWN)?
                .into_iter()
                .map(|(file, _)| file);
            let open = self
                .notes
                .iter()
                .filter(|note| note.agent == host.agent())
                .filter_map(|note| note.transcript.clone());
            let own = own.filter(|_| host.agent() == agent).map(Path::to_owned);
            found.extend(
                known
                    .chain(open)
                    .chain(own)
                    .filter_map(|file| Some((host, host.at(&file)?))),
            );
        }
        let mut unread = self.unread(found)?;
        self.outcome.has_backlog = unread.len() > HOOK_TRANSCRIPTS;
        unread.truncate(HOOK_TRANSCRIPTS);
        self.budget = HOOK_BYTES;
        self.read(unread, &|_, _| {})?;
        self.finish(began, HOOK_TRANSCRIPTS)
    }

    /// The file whose modification time marks the last update that left no backlog.
    fn last_look(&self) -> PathBuf {
        self.config.state_folder().join("last-look")
    }

    fn finish(self, began: SystemTime, max_expired: usize) -> Result<Outcome> {
        for row in self
            .digests
            .index
            .ended_before(self.config.oldest_kept(self.now))?
            .iter()
            .take(max_expired)
        {
            self.ledger.release(&row.name)?;
            self.digests.delete(&row.name)?;
        }
        let time = if self.outcome.has_backlog {
            SystemTime::UNIX_EPOCH
        } else {
            began - CLOCK_SLACK
        };
        platform::create_private_file(&self.last_look())?.set_modified(time)?;
        if !self.outcome.has_backlog {
            live::remove_old(self.config, &self.notes, self.now);
        }
        Ok(self.outcome)
    }

    fn find(&mut self, since: Option<SystemTime>) -> Vec<Found<'a>> {
        let mut all = Vec::new();
        for host in self.config.hosts.iter().map(Box::as_ref) {
            match host.find(since) {
                Ok(found) => all.extend(found.into_iter().map(|transcript| (host, transcript))),
                Err(error) => self.note_problem(host, &error.message),
            }
        }
        all
    }

    fn note_problem(&mut self, host: &dyn Transcripts, why: &str) {
        self.outcome.problems.push(format!(
            "sessions of {} cannot be read: {why}",
            host.agent()
        ));
    }

    /// The transcripts with unread records, newest first. If a session has two files, only the newer is used.
    fn unread(&self, mut found: Vec<Found<'a>>) -> Result<Vec<Found<'a>>> {
        found.sort_by_key(|(_, transcript)| std::cmp::Reverse(transcript.modified));
        let (mut seen, mut unread) = (HashSet::new(), Vec::new());
        let _snapshot = self.ledger.snapshot()?;
        for (host, transcript) in found {
            if seen.insert((host.agent(), transcript.id.clone()))
                && !self.ledger.has_read(host.agent(), &transcript)?
            {
                unread.push((host, transcript));
            }
        }
        Ok(unread)
    }

    fn read(&mut self, mut unread: Vec<Found<'a>>, report: Reporter) -> Result<()> {
        if unread.is_empty() {
            return Ok(());
        }
        // Transcripts are read oldest first, so that a fork comes after its origin. A turn that both have
        // goes to the session that is read first.
        unread.sort_by_key(|(_, transcript)| transcript.created);
        let (ledger, erased, share) = (
            self.ledger,
            self.ledger.erased()?,
            self.budget / unread.len() as u64,
        );
        for (number, batch) in unread.chunks(BATCH).enumerate() {
            report(number * BATCH, unread.len());
            let with_progress = |(host, transcript): &Found<'a>| {
                Ok((
                    *host,
                    transcript.clone(),
                    ledger.progress(host.agent(), transcript)?,
                ))
            };
            let batch: Vec<_> = batch.iter().map(with_progress).collect::<Result<_>>()?;
            let readings = process::map_in_parallel(&batch, |(host, transcript, progress)| {
                read_part(
                    *host,
                    transcript,
                    progress,
                    &erased,
                    Limits {
                        of_transcript: share,
                        of_memory: BATCH_MEMORY,
                    },
                )
            });
            ledger.write(|| {
                let mut written = Vec::new();
                self.budget = self.budget.saturating_sub(
                    readings
                        .iter()
                        .flatten()
                        .map(|reading| reading.bytes_read)
                        .sum(),
                );
                for ((host, transcript, progress), first) in batch.into_iter().zip(readings) {
                    written.extend(self.take_in((host, transcript), progress, first, &erased)?);
                }
                self.digests.reindex(&written)
            })?;
        }
        report(unread.len(), unread.len());
        Ok(())
    }

    /// Adds the first part of a transcript, and reads on while the budget lasts. Returns the names of the
    /// changed digests.
    fn take_in<'e>(
        &mut self,
        (host, transcript): Found,
        mut progress: Progress,
        mut part: Result<Reading<'e>>,
        erased: &'e [Fingerprint],
    ) -> Result<Vec<String>> {
        let mut written = Vec::new();
        loop {
            let reading = match part {
                Ok(reading) => reading,
                Err(error) => {
                    self.note_problem(host, &error.message);
                    return Ok(written);
                }
            };
            progress.bookmark = reading.bookmark;
            if !reading.steps.is_empty() && !progress.bookmark.is_ignored {
                written.extend(self.append(
                    host.agent(),
                    &transcript,
                    &mut progress,
                    reading.steps,
                    erased,
                )?);
                written.dedup();
            }
            self.ledger.note_progress(
                host.agent(),
                &transcript,
                &progress,
                !reading.is_cut_short,
            )?;
            if !reading.is_cut_short || self.budget == 0 {
                self.outcome.has_backlog |= reading.is_cut_short;
                return Ok(written);
            }
            part = read_part(
                host,
                &transcript,
                &progress,
                erased,
                Limits {
                    of_transcript: self.budget,
                    of_memory: ALONE_MEMORY,
                },
            );
            self.budget = self
                .budget
                .saturating_sub(part.as_ref().map_or(0, |reading| reading.bytes_read));
        }
    }

    /// Adds steps to a transcript's digest, and returns the names of the digests that were written. The
    /// prompts of a session that is not kept are still noted in the ledger, so that no fork of it adds them
    /// to a digest.
    fn append(
        &mut self,
        agent: &str,
        transcript: &Transcript,
        progress: &mut Progress,
        steps: Vec<Step>,
        erased: &[Fingerprint],
    ) -> Result<Vec<String>> {
        let bookmark = progress.bookmark.clone();
        let session = bookmark.session.as_ref().unwrap_or(&transcript.id);
        let note = self
            .notes
            .iter()
            .find(|note| note.agent == agent && note.session == *session);
        let here = &*self
            .places
            .entry(bookmark.folder().into())
            .or_insert_with(|| Here::at(bookmark.folder(), &self.config.home));
        let kept = progress
            .digest
            .as_ref()
            .map(|name| self.digests.read(name))
            .transpose()?;
        let is_unwanted = matches!(kept, Some(None))
            || bookmark
                .folders
                .iter()
                .chain([&here.place.folder])
                .any(|folder| self.config.excludes(folder));
        let mut digest = kept
            .flatten()
            .unwrap_or_else(|| Digest::new(agent, session));
        if digest.place.folder.is_empty() {
            digest.place = here.for_digest();
        }
        // The hook's note comes first, since a transcript may name only the branch that its session began on.
        let branches = [note.map(|note| &note.place.branch), Some(&bookmark.branch)];
        if let Some(branch) = branches
            .into_iter()
            .flatten()
            .find(|branch| !branch.is_empty())
        {
            branch.clone_into(&mut digest.place.branch);
        }
        for text in [
            &mut digest.place.folder,
            &mut digest.place.repo,
            &mut digest.place.branch,
        ] {
            erased::blank(text, erased, ERASED_MARK);
        }
        let is_scripted = note.is_some_and(|note| note.is_scripted);
        let name = progress.digest.clone();
        let mut appender = Appender {
            ledger: self.ledger,
            digest: &mut digest,
            progress,
            here,
            is_scripted,
            filled: Vec::new(),
        };
        steps.into_iter().try_for_each(|step| appender.add(step))?;
        let mut digests = appender.filled;
        if is_unwanted {
            name.iter().try_for_each(|name| self.digests.delete(name))?;
            progress.digest = name;
            return Ok(Vec::new());
        }
        digests.push((progress.digest.clone(), digest));
        let mut written = Vec::new();
        for (name, digest) in digests {
            let is_kept = (name.is_some() || !digest.turns.is_empty())
                && digest.ended.timestamp() >= self.config.oldest_kept(self.now);
            progress.digest = is_kept.then(|| name.unwrap_or_else(|| name_for(&digest)));
            if let Some(name) = &progress.digest {
                self.digests.write(name, &digest)?;
                written.push(name.clone());
            }
        }
        Ok(written)
    }
}

fn read_part<'e>(
    host: &dyn Transcripts,
    transcript: &Transcript,
    progress: &Progress,
    erased: &'e [Fingerprint],
    limits: Limits,
) -> Result<Reading<'e>> {
    let mut reading = Reading::new(&transcript.file, progress.bookmark.clone(), erased, limits);
    host.read(transcript, &mut reading).map(|()| reading)
}
