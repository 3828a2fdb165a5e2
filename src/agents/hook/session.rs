//! One session of an agent, across the calls of its hooks: what it has been given, and what it is owed.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use crate::agents::event::{Event, Hook};
use crate::agents::hosts::Host;
use crate::code::CodeRepo;
use crate::code::rules_files::Loaded;
use crate::error::Result;
use crate::ops::context::{self, Audience, Briefing, Caller, Seen};
use crate::stores::Stores;

/// A compaction has taken the text of the session's start, and the host fires no new start.
const START_IS_OWED: &str = "start-is-owed";
/// The note that the session's recap is still to be given. A host that keeps the start needs it too.
const RECAP_IS_OWED: &str = "recap-is-owed";
/// At the start it was not known that a person is there, so they have not had their notices.
const NOTICES_ARE_OWED: &str = "notices-are-owed";
/// How many bytes of the transcript have been searched for a compaction.
const SEARCHED: &str = "searched";
const YES: &str = "yes";
const NO: &str = "no";

pub struct Session<'a> {
    host: &'a dyn Host,
    event: &'a Event,
    pub seen: Seen,
}

impl<'a> Session<'a> {
    /// A subagent has a context of its own, and so counts as a session.
    pub fn open(host: &'a dyn Host, event: &'a Event, stores: &Stores) -> Self {
        let ways = host.ways();
        let is_known = stores.first().exists()
            && (event.hook != Hook::SubagentStart || event.subagent().is_some());
        let name = event
            .session()
            .filter(|_| is_known)
            .map(|id| format!("{id} {}", event.subagent().unwrap_or_default()));
        let is_afresh =
            event.hook == Hook::SessionStart && !(event.resumes() && ways.keeps_start_on_resume);
        let mut seen = name.map_or_else(Seen::default, |name| {
            Seen::open(stores.first(), &name, is_afresh)
        });
        fit_to_host(&mut seen, host, event.folder());
        Self { host, event, seen }
    }

    fn audience(&self) -> Audience {
        match self.host.is_attended(self.event) {
            true if self.host.ways().shows_messages => Audience::Person,
            true => Audience::PersonThroughAgent,
            false => Audience::Nobody,
        }
    }

    pub fn start(&mut self, stores: &mut Stores, repo: &CodeRepo) -> Result<Briefing> {
        let audience = self.audience();
        if audience == Audience::Nobody {
            self.seen.set_note(NOTICES_ARE_OWED, YES);
        }
        self.has_compacted();
        let past =
            caller(self.host, self.event).and_then(|caller| match self.event.text("source") {
                Some("compact") => context::recap(stores.first(), &caller),
                // The session still has its own conversation.
                _ if self.event.resumes() => None,
                source => {
                    context::last_session(stores.first(), &caller, repo, source == Some("clear"))
                }
            });
        context::start_session(stores, repo, &self.seen, audience, past.as_deref())
    }

    /// The agent may have lost all that it was given, so each memory may arrive again.
    pub fn note_compaction(&mut self) {
        // An automatic compaction may fail. If the host marks successful ones in its transcript, wait for that mark.
        let ways = self.host.ways();
        if ways.compaction_mark.is_none() || self.event.text("trigger") != Some("auto") {
            self.seen.forget_memories();
            self.seen.set_note(RECAP_IS_OWED, YES);
            self.seen.set_note(
                START_IS_OWED,
                if ways.keeps_start_on_compaction {
                    NO
                } else {
                    YES
                },
            );
        }
    }

    /// What the session is owed, if anything. It counts as given from here on.
    pub fn catch_up(&mut self, stores: &mut Stores, repo: &CodeRepo) -> Result<Briefing> {
        if self.has_compacted() {
            self.note_compaction();
        }
        let mut briefing = Briefing::default();
        if self.seen.note(RECAP_IS_OWED) == Some(YES) {
            let recap = caller(self.host, self.event)
                .and_then(|caller| context::recap(stores.first(), &caller));
            briefing.text = recap.unwrap_or_default();
            self.seen.set_note(RECAP_IS_OWED, NO);
        }
        if self.seen.note(START_IS_OWED) == Some(YES) {
            let recap = Some(briefing.text.as_str()).filter(|text| !text.is_empty());
            briefing = context::start_session(stores, repo, &self.seen, Audience::Nobody, recap)?;
            self.seen.set_note(START_IS_OWED, NO);
            self.seen.count_as_given(&briefing);
        }
        let is_prompt = self.event.hook == Hook::UserPromptSubmit;
        if is_prompt
            && self.seen.note(NOTICES_ARE_OWED) == Some(YES)
            && self.audience() != Audience::Nobody
        {
            briefing.append(context::notify_person(stores, &self.seen, self.audience())?);
            self.seen.set_note(NOTICES_ARE_OWED, NO);
        }
        Ok(briefing)
    }

    /// Whether the transcript has gained the host's mark of a compaction since it was last searched.
    fn has_compacted(&mut self) -> bool {
        let (Some(mark), true) = (self.host.ways().compaction_mark, self.seen.is_kept()) else {
            return false;
        };
        let searched: u64 = self
            .seen
            .note(SEARCHED)
            .and_then(|bytes| bytes.parse().ok())
            .unwrap_or(0);
        let mut new = Vec::new();
        if let Some(mut file) = self
            .event
            .text("transcript_path")
            .and_then(|path| File::open(path).ok())
            && file
                .seek(SeekFrom::Start(searched))
                .and_then(|_| file.read_to_end(&mut new))
                .is_ok()
        {
            self.seen
                .set_note(SEARCHED, &(searched + new.len() as u64).to_string());
        }
        String::from_utf8_lossy(&new).contains(mark)
    }
}

/// Tells `seen` what of the host's ways bears on an answer.
pub fn fit_to_host(seen: &mut Seen, host: &dyn Host, folder: &Path) {
    let ways = host.ways();
    seen.counts_bytes = ways.counts_bytes;
    seen.cannot_hold_commands = !ways.can_hold_commands;
    seen.loaded = ways.rules_files.map(|reader| Loaded::new(reader, folder));
}

/// The session that an event is from. None for a subagent, whose work is part of no digest.
pub fn caller<'e>(host: &dyn Host, event: &'e Event) -> Option<Caller<'e>> {
    event.subagent().is_none().then(|| Caller {
        agent: host.name(),
        session: event.session().unwrap_or_default(),
        transcript: event
            .text("transcript_path")
            .or(event.text("transcriptPath"))
            .map(Path::new),
        folder: event.folder(),
    })
}
