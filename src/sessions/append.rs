//! Adds the steps that were read from a transcript to its digest.
//!
//! A reading may repeat the end of the one before, and some hosts record a message twice. So adding
//! a step that the digest has already changes nothing.

use std::path::Path;

use super::ledger::{Ledger, Progress, key};
use super::place::Here;
use super::reading::Step;
use crate::error::Result;
use crate::format::session::{Digest, Turn};
use crate::format::{Instant, Moment};
use crate::text::shorten_middle;

/// The most characters kept of what an agent says in one turn. A longer text keeps its start and its end.
const MAX_SAID_CHARS: usize = 64_000;
/// The most edited files that one turn keeps, and likewise the most failures and the most commits.
const MAX_ITEMS: usize = 100;

/// A session goes on in another digest once its own has about this much text, or this many turns.
const FULL_BYTES: usize = 512 << 10;
const FULL_TURNS: usize = 2_000;

pub struct Appender<'a> {
    pub ledger: &'a Ledger,
    pub digest: &'a mut Digest,
    pub progress: &'a mut Progress,
    pub here: &'a Here,
    /// A hook has seen that a script runs the session, which not every transcript shows.
    pub is_scripted: bool,
    /// The digests that became full while steps were added, each with its name if it has one yet.
    pub filled: Vec<(Option<String>, Digest)>,
}

impl Appender<'_> {
    pub fn add(&mut self, step: Step) -> Result<()> {
        match step {
            Step::Prompt {
                id,
                time,
                text,
                is_scripted,
            } => {
                let turn = Turn {
                    time: whole_seconds(time),
                    asked: text,
                    is_scripted: is_scripted || self.is_scripted,
                    ..Turn::default()
                };
                self.begin_turn(key(&self.digest.agent, &id), turn)?;
            }
            Step::Rewound(id) => {
                if let Some(time) = self.ledger.time_of_prompt(key(&self.digest.agent, &id))? {
                    self.digest
                        .turns
                        .retain(|turn| turn.time.timestamp() < time);
                }
            }
            _ if self.progress.is_in_copy => {}
            Step::Passed(command) => {
                let failures = self
                    .digest
                    .turns
                    .iter_mut()
                    .flat_map(|turn| &mut turn.failures);
                failures
                    .filter(|failure| failure.command == command)
                    .for_each(|failure| failure.is_fixed = true);
            }
            step => self.add_to_last_turn(step),
        }
        Ok(())
    }

    fn begin_turn(&mut self, key: i64, turn: Turn) -> Result<()> {
        let is_unknown = self.ledger.note_prompt(key, turn.time)?;
        let turns = &self.digest.turns;
        // A prompt is a repeat if the user sent it again before the agent did anything, or the host recorded
        // it twice.
        let is_repeat = turns.last().is_some_and(|last| {
            *last
                == Turn {
                    time: last.time,
                    is_scripted: last.is_scripted,
                    asked: turn.asked.clone(),
                    ..Turn::default()
                }
        });
        // If memrepo was killed, the digest may have turns that the ledger lacks.
        let kept_at = turns
            .iter()
            .rposition(|kept| kept.time == turn.time && kept.asked == turn.asked);
        // If the user types the same words twice during one Codex turn, both prompts have the same key, so
        // only the time shows that the second is new.
        let is_typed_again = turns.last().is_some_and(|last| last.time < turn.time)
            && turns.iter().any(|kept| kept.asked == turn.asked);
        let is_last = key == self.progress.last_prompt
            || (is_unknown && (is_repeat || kept_at.is_some_and(|at| at + 1 == turns.len())));
        self.progress.is_in_copy =
            !is_last && (kept_at.is_some() || !(is_unknown || is_typed_again));
        if !self.progress.is_in_copy {
            self.progress.last_prompt = key;
        }
        if !self.progress.is_in_copy && !is_last {
            // A digest's name hashes its start time, so the next digest must start later.
            if is_full(self.digest) && turn.time > self.digest.started() {
                self.filled
                    .push((self.progress.digest.take(), self.digest.clone()));
                self.digest.turns.clear();
            }
            self.digest.ended = self.digest.ended.max(turn.time);
            self.digest.turns.push(turn);
        }
        Ok(())
    }

    fn add_to_last_turn(&mut self, step: Step) {
        let Some(turn) = self.digest.turns.last_mut() else {
            return;
        };
        let add = |items: &mut Vec<String>, item| {
            if items.len() < MAX_ITEMS && !items.contains(&item) {
                items.push(item);
            }
        };
        match step {
            Step::Answer { time, text } => {
                self.digest.ended = self
                    .digest
                    .ended
                    .max(time.map(whole_seconds).unwrap_or_default());
                if !format!("\n{}\n", turn.said).contains(&format!("\n{text}\n")) {
                    turn.said =
                        shorten_middle(format!("{}\n\n{text}", turn.said).trim(), MAX_SAID_CHARS);
                }
            }
            Step::Edited(file) => add(&mut turn.edited, self.here.relative(Path::new(&file))),
            Step::Committed(commit) => add(&mut turn.commits, commit),
            Step::Failed(failure) => {
                turn.failures.retain(|earlier| {
                    (&earlier.command, &earlier.error) != (&failure.command, &failure.error)
                });
                turn.failures
                    .extend((turn.failures.len() < MAX_ITEMS).then_some(failure));
            }
            Step::Saved => turn.has_saved = true,
            Step::Prompt { .. } | Step::Rewound(_) | Step::Passed(_) => {}
        }
    }
}

fn whole_seconds(time: Instant) -> Instant {
    Moment::from_unix(time.timestamp()).instant()
}

fn is_full(digest: &Digest) -> bool {
    let bytes = digest.turns.iter().map(|turn| {
        turn.asked.len() + turn.said.len() + 100 * (turn.edited.len() + turn.failures.len())
    });
    digest.turns.len() >= FULL_TURNS || bytes.sum::<usize>() >= FULL_BYTES
}

/// A digest's name: the day on which it began, and eight digits. It holds no word of the session, which could
/// be a secret.
pub fn name_for(digest: &Digest) -> String {
    let hash = key(
        &digest.agent,
        &format!("{} {}", digest.session, digest.started()),
    );
    format!(
        "{}-{:08x}",
        Moment::At(digest.started()).local_day(),
        hash as u32
    )
}
