//! The state of one agent session across its hook calls: what it has been given, and what it still has to
//! get.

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

/// The note that the session-start text must be given again, because a compaction dropped it and the host
/// fires no new start event.
const START_IS_OWED: &str = "start-is-owed";
/// The note that the recap after a compaction is still to be given. The recap is needed even on a host that
/// keeps the session-start text.
const RECAP_IS_OWED: &str = "recap-is-owed";
/// The note that the user has not had the session-start notices, because the session was not yet known to be
/// attended when it started.
const NOTICES_ARE_OWED: &str = "notices-are-owed";
/// The note of how many bytes of the transcript have been searched for a compaction.
const SEARCHED: &str = "searched";
const YES: &str = "yes";
const NO: &str = "no";

pub struct Session<'a> {
    host: &'a dyn Host,
    event: &'a Event,
    pub seen: Seen,
}

impl<'a> Session<'a> {
    /// Opens the state of the event's session. A subagent has its own context, so it counts as a separate
    /// session.
    pub fn open(host: &'a dyn Host, event: &'a Event, stores: &Stores) -> Self {
        let capabilities = host.capabilities();
        let is_known = stores.first().exists()
            && (event.hook != Hook::SubagentStart || event.subagent().is_some());
        let name = event
            .session()
            .filter(|_| is_known)
            .map(|id| format!("{id} {}", event.subagent().unwrap_or_default()));
        let is_afresh = event.hook == Hook::SessionStart
            && !(event.resumes() && capabilities.keeps_start_on_resume);
        let mut seen = name.map_or_else(Seen::default, |name| {
            Seen::open(stores.first(), &name, is_afresh)
        });
        fit_to_host(&mut seen, host, event.folder());
        Self { host, event, seen }
    }

    fn audience(&self) -> Audience {
        match self.host.is_attended(self.event) {
            true if self.host.capabilities().shows_messages => Audience::Person,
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
                // A resumed session still has its own conversation, so it needs no summary of the last
                // session.
                _ if self.event.resumes() => None,
                source => {
                    context::last_session(stores.first(), &caller, repo, source == Some("clear"))
                }
            });
        context::start_session(stores, repo, &self.seen, audience, past.as_deref())
    }

    /// Records a compaction. The agent may have lost all that it was given, so each memory may be given
    /// again.
    pub fn note_compaction(&mut self) {
        // An automatic compaction may fail. If the host marks successful ones in its transcript, wait for
        // that mark.
        let capabilities = self.host.capabilities();
        if capabilities.compaction_mark.is_none() || self.event.text("trigger") != Some("auto") {
            self.seen.forget_memories();
            self.seen.set_note(RECAP_IS_OWED, YES);
            self.seen.set_note(
                START_IS_OWED,
                if capabilities.keeps_start_on_compaction {
                    NO
                } else {
                    YES
                },
            );
        }
    }

    /// Returns whatever the session still has to get: the recap, the session-start text and the user's
    /// notices. Each is marked as given.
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
        let (Some(mark), true) = (
            self.host.capabilities().compaction_mark,
            self.seen.is_kept(),
        ) else {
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

/// Copies into `seen` the host's traits that affect an answer: how it measures length, whether it can hold
/// commands, and which rules files it loads by itself.
pub fn fit_to_host(seen: &mut Seen, host: &dyn Host, folder: &Path) {
    let capabilities = host.capabilities();
    seen.counts_bytes = capabilities.counts_bytes;
    seen.cannot_hold_commands = !capabilities.can_hold_commands;
    seen.loaded = capabilities
        .rules_files
        .map(|reader| Loaded::new(reader, folder));
}

/// The session that an event comes from. None for a subagent, since digests leave out subagents' work.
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
