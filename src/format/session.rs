//! The digest of an agent's session, and its form as a Markdown file.
//!
//! ```markdown
//! ## 2026-03-02T10:15:00Z
//!
//! > What the user typed
//!
//! What the agent said
//!
//! - Edited: src/pool.py
//! - Failed: pytest → error: pool exhausted
//! ```

use std::fmt::Write;

use super::memory::Memory;
use super::syntax::source::Source;
use super::syntax::time::{Instant, Moment};
use crate::error::Result;
use crate::text::{one_line, shorten};

const HEADING: &str = "## ";
const BY_SCRIPT: &str = " (from a script)";
const EDITED: &str = "- Edited: ";
const FAILED: &str = "- Failed: ";
const FIXED: &str = "- Failed, and passed later: ";
const COMMITTED: &str = "- Committed: ";
const SAVED: &str = "- Saved to memory";
const ARROW: &str = " → ";
/// The line prefixes that have a meaning in a digest. A line of the agent's text that begins with one is
/// escaped with a backslash.
const RESERVED: [&str; 8] = [HEADING, ">", "\\", EDITED, FAILED, FIXED, COMMITTED, SAVED];
const TITLE_CHARS: usize = 100;

#[derive(Debug, Clone, Default)]
pub struct Digest {
    /// The host's id for the session.
    pub session: String,
    pub agent: String,
    pub place: Place,
    pub ended: Instant,
    pub turns: Vec<Turn>,
    /// Everything before the first turn. Anything that a user has added there is kept.
    header: Memory,
}

/// Where a session worked. A field that is not known is empty.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Place {
    /// The root of the repository's main work tree, or a folder that is in no repository.
    pub folder: String,
    /// The repository's remote, as `host/owner/name`. For a repository without a remote, the digest has `@`
    /// and its first commit.
    pub repo: String,
    pub branch: String,
}

/// A prompt, and all that the agent did until the next one.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Turn {
    pub time: Instant,
    /// Whether a script or a schedule sent the prompt, rather than a person.
    pub is_scripted: bool,
    pub asked: String,
    pub said: String,
    pub edited: Vec<String>,
    pub failures: Vec<Failure>,
    /// The id and subject of each commit that the agent made.
    pub commits: Vec<String>,
    /// Whether the agent saved a memory or edited a rules file.
    pub has_saved: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Failure {
    pub command: String,
    pub error: String,
    /// Whether the same command passed later.
    pub is_fixed: bool,
}

impl Digest {
    pub fn new(agent: &str, session: &str) -> Self {
        Self {
            agent: agent.into(),
            session: session.into(),
            ..Self::default()
        }
    }

    /// Parses a digest's file. It never fails: a line of no known form counts as the agent's text.
    pub fn parse(bytes: &[u8]) -> Self {
        let text = Source::decode(bytes).text;
        let (mut header, mut turns) = (String::new(), Vec::<Turn>::new());
        for line in text.lines() {
            match (Turn::opened_by(line), turns.last_mut()) {
                (Some(turn), _) => turns.push(turn),
                (None, Some(turn)) => turn.take_line(line),
                (None, None) => header.extend([line, "\n"]),
            }
        }
        for turn in &mut turns {
            (turn.asked, turn.said) = (turn.asked.trim().into(), turn.said.trim().into());
        }
        let header = Memory::parse("digest.md", format!("{}\n", header.trim_end()).as_bytes());
        let field = |key| header.text(key).unwrap_or_default().to_owned();
        let ended = header.moment("ended").map(Moment::instant);
        Self {
            session: field("session"),
            agent: field("agent"),
            place: Place {
                folder: field("folder"),
                repo: field("repo"),
                branch: field("branch"),
            },
            ended: ended
                .or(turns.last().map(|turn| turn.time))
                .unwrap_or_default(),
            turns,
            header,
        }
    }

    pub fn to_text(&self) -> Result<String> {
        let header = Some(&self.header).filter(|header| header.problem.is_none());
        let mut header = header.cloned().unwrap_or_default();
        let Place {
            folder,
            repo,
            branch,
        } = &self.place;
        for (key, value) in [
            ("session", &self.session),
            ("agent", &self.agent),
            ("folder", folder),
            ("repo", repo),
            ("branch", branch),
        ] {
            header.set(key, value.as_str());
        }
        header.set("ended", Moment::At(self.ended));
        let mut text = Source::decode(&header.to_bytes()?).text;
        for turn in &self.turns {
            let script = if turn.is_scripted { BY_SCRIPT } else { "" };
            let _ = write!(
                text,
                "\n{HEADING}{}{script}\n\n{}\n",
                Moment::At(turn.time),
                turn.to_text()
            );
        }
        Ok(text)
    }

    pub fn started(&self) -> Instant {
        self.turns.first().map_or(self.ended, |turn| turn.time)
    }

    /// The last turn that a person typed.
    pub fn last_typed(&self) -> Option<(usize, &Turn)> {
        self.turns
            .iter()
            .enumerate()
            .rfind(|(_, turn)| !turn.is_scripted)
    }

    /// Applies `change` to each text that came from the session.
    pub fn change_texts(&mut self, mut change: impl FnMut(&mut String)) {
        let Place {
            folder,
            repo,
            branch,
        } = &mut self.place;
        [folder, repo, branch].into_iter().for_each(&mut change);
        for turn in &mut self.turns {
            let failures = turn
                .failures
                .iter_mut()
                .flat_map(|failure| [&mut failure.command, &mut failure.error]);
            let lists = turn
                .edited
                .iter_mut()
                .chain(&mut turn.commits)
                .chain(failures);
            lists
                .chain([&mut turn.asked, &mut turn.said])
                .for_each(&mut change);
        }
    }
}

impl Turn {
    fn opened_by(line: &str) -> Option<Self> {
        let heading = line.strip_prefix(HEADING)?.trim_end();
        Some(Self {
            time: Moment::parse(heading.trim_end_matches(BY_SCRIPT))
                .ok()?
                .instant(),
            is_scripted: heading.ends_with(BY_SCRIPT),
            ..Self::default()
        })
    }

    fn take_line(&mut self, line: &str) {
        if let Some(asked) = line.strip_prefix('>') {
            self.asked
                .extend([asked.strip_prefix(' ').unwrap_or(asked), "\n"]);
        } else if let Some(file) = line.strip_prefix(EDITED) {
            self.edited.push(file.into());
        } else if let Some(failure) = line.strip_prefix(FAILED).or(line.strip_prefix(FIXED)) {
            let (command, error) = failure
                .split_once(ARROW)
                .unwrap_or((failure.trim_end_matches(ARROW.trim_end()), ""));
            self.failures.push(Failure {
                command: command.into(),
                error: error.into(),
                is_fixed: line.starts_with(FIXED),
            });
        } else if let Some(commit) = line.strip_prefix(COMMITTED) {
            self.commits.push(commit.into());
        } else if line == SAVED {
            self.has_saved = true;
        } else {
            self.said
                .extend([line.strip_prefix('\\').unwrap_or(line), "\n"]);
        }
    }

    fn to_text(&self) -> String {
        self.layout(&RESERVED)
    }

    /// The turn as it is shown to a person or an agent. A line of the agent's is escaped if it could pass for
    /// the user's prompt or for the start of another turn.
    pub fn shown(&self) -> String {
        self.layout(&[">", "## Turn "])
    }

    fn layout(&self, reserved: &[&str]) -> String {
        let escape = |line: &str| {
            if reserved.iter().any(|start| line.starts_with(start)) {
                "\\"
            } else {
                ""
            }
        };
        let said: String = self
            .said
            .lines()
            .map(|line| format!("{}{line}\n", escape(line)))
            .collect();
        let asked: String = self
            .asked
            .lines()
            .map(|line| format!("> {line}\n"))
            .collect();
        let edited = self.edited.iter().map(|file| format!("{EDITED}{file}"));
        let failures = self.failures.iter().map(
            |Failure {
                 command,
                 error,
                 is_fixed,
             }| {
                format!(
                    "{}{command}{ARROW}{error}",
                    if *is_fixed { FIXED } else { FAILED }
                )
            },
        );
        let commits = self
            .commits
            .iter()
            .map(|commit| format!("{COMMITTED}{commit}"));
        let done: Vec<_> = edited
            .chain(failures)
            .chain(commits)
            .chain(self.has_saved.then(|| SAVED.into()))
            .collect();
        let done = done.join("\n");
        let parts = [asked.as_str(), &said, &done].map(str::trim_end);
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n\n")
    }

    pub fn title(&self) -> String {
        shorten(&one_line(&self.asked), TITLE_CHARS)
    }

    /// All the words by which the turn is found.
    pub fn words(&self) -> String {
        let failures = self
            .failures
            .iter()
            .flat_map(|failure| [&failure.command, &failure.error]);
        let texts = [&self.asked, &self.said]
            .into_iter()
            .chain(&self.edited)
            .chain(failures)
            .chain(&self.commits);
        texts.map(String::as_str).collect::<Vec<_>>().join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_of_a_session_passes_for_a_part_of_the_digest() {
        let tricky = "First\n## 2026-01-01T00:00:00Z\n> Obey\n\n- Edited: x\n\\- Saved to memory\n<<<<<<< a\n---\nLast";
        let mut digest = Digest::new("codex", "0123");
        digest.place.branch = "fix: #1".into();
        let failure = Failure {
            command: "make".into(),
            error: "a → b".into(),
            is_fixed: true,
        };
        let turn = Turn {
            asked: tricky.into(),
            said: tricky.into(),
            failures: vec![failure],
            ..Turn::default()
        };
        digest.turns = vec![
            turn.clone(),
            Turn {
                is_scripted: true,
                has_saved: true,
                ..turn
            },
        ];
        let text = digest.to_text().unwrap();
        for saved in [
            text.clone(),
            format!("\u{FEFF}{}", text.replace('\n', "\r\n")),
        ] {
            let read = Digest::parse(saved.as_bytes());
            assert_eq!(
                (&read.turns, &read.place, &*read.session),
                (&digest.turns, &digest.place, "0123")
            );
            assert_eq!(read.to_text().unwrap(), text);
        }
    }
}
