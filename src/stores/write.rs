//! Runs a write from lock to commit.

use std::collections::HashSet;
use std::path::Path;

use super::open::{Session, Settings};
use super::tx::Tx;
use super::view::View;
use super::{erasure, others};
use crate::error::{Error, ErrorKind, Hint, Result, bail};
use crate::format::{DAY, Moment};
use crate::index::{Filter, Index, Part, Scanned, State, files, refresh};
use crate::store::adopted;
use crate::store::commit::{hand_edits, lock, reads, transaction};
use crate::store::sync::clone;
use crate::store::{
    Allow, FileChange, Git, Guard, HandEdit, Message, Oid, Operation, Role, Store, Writer, init,
    project, secrets,
};
use crate::text::some_of;

/// What became of the edits that were waiting.
#[derive(Debug, Default)]
pub struct HandCommit {
    pub commit: Option<Oid>,
    pub edits: Vec<HandEdit>,
}

impl Session {
    /// Makes a store, or completes one, and commits the Markdown that is already there.
    pub fn init(root: &Path, adopt: bool, settings: Settings) -> Result<Self> {
        let mut session = Self::of(Store::at(root)?, settings);
        session.set_up(adopt)?;
        Ok(session)
    }

    fn set_up(&mut self, adopt: bool) -> Result<()> {
        refuse_project(&self.store)?;
        self.store.config()?;
        clone::clear_unfinished(&self.store.root);
        let (_, lock) = init::create_repository(&self.store.root, adopt)?;
        let writer = Writer::begin(&self.store, lock, self.now())?;
        let is_new = !self.exists() || writer.git.head()?.is_none();
        init::write_template(&self.store)?;
        self.index = None;
        self.with_fresh_index(keep_file_times)?;
        let message = is_new.then(|| Message::new(Operation::Init, "make the store"));
        let done = self.with_fresh_index(|session| {
            session.commit_hand_edits(&writer, Allow::default(), message.clone())
        })?;
        if is_new {
            reads::mark_flushed(&self.store, self.now());
        }
        self.mention_held_back(&done.edits);
        drop(writer);
        self.complete_set_up();
        Ok(())
    }

    /// The first write makes the default store, but takes over no folder that holds other things.
    pub fn create_default_store(&mut self) -> Result<()> {
        let root = &self.store.root;
        clone::clear_unfinished(root);
        let holds_files = std::fs::read_dir(root).is_ok_and(|mut entries| entries.next().is_some());
        if holds_files && !root.join(".git").exists() {
            bail!("{} holds files and is not a store", root.display();
                "run `memrepo init` to adopt them");
        }
        self.set_up(false)?;
        self.notice(format!("made a new store at {}", self.store.root.display()));
        Ok(())
    }

    pub fn writer(&self) -> Result<Writer> {
        Store::open(&self.store.root)?.config()?;
        let lock = if self.settings.never_wait {
            lock::try_take(&self.store)?
        } else {
            Some(lock::take(&self.store)?)
        };
        let lock = lock.ok_or_else(|| Error::new("another write is under way"))?;
        erasure::finish(self, &lock)?;
        if self.store.role == Role::Project {
            project::start_record(&self.store, &lock)?;
        }
        Ok(Writer {
            agent: self.settings.agent.clone(),
            ..Writer::begin(&self.store, lock, self.now())?
        })
    }

    /// Makes one commit of all that `change` does, or changes nothing. Then `present` sees the
    /// result.
    pub fn write<T, R>(
        &mut self,
        allow: Allow,
        mut change: impl FnMut(&mut Tx) -> Result<T>,
        mut present: impl FnMut(&View, &T) -> Result<R>,
    ) -> Result<R> {
        others::refresh(self);
        others::in_its_store(self, |session| {
            session.write_here(allow, &mut change, &mut present)
        })
    }

    fn write_here<T, R>(
        &mut self,
        allow: Allow,
        mut change: impl FnMut(&mut Tx) -> Result<T>,
        mut present: impl FnMut(&View, &T) -> Result<R>,
    ) -> Result<R> {
        if !self.exists() {
            // A write that is going to be refused should leave no store behind.
            try_out(self, allow, &mut change)?;
            self.take_notices();
            self.create_default_store()?;
        }
        let writer = match self.writer() {
            // What blocks this store must not block a change to another.
            Err(blocked) if !self.others.is_empty() => {
                let elsewhere = try_out(self, allow, change)
                    .err()
                    .filter(|error| error.kind == ErrorKind::Elsewhere);
                return Err(elsewhere.unwrap_or(blocked));
            }
            writer => writer?,
        };
        let mut made = None;
        self.with_fresh_index(|session| {
            // If the index fails after the commit, only the presenting is done again.
            let value = match &made {
                Some(value) => value,
                None => {
                    let (value, changes, message) = session
                        .view(|view| Tx::run(view, Some(&writer.git), allow, &mut change))?;
                    // `allow` covers this write's own text, not hand edits that happen to be
                    // uncommitted.
                    let hand = session.commit_hand_edits(&writer, Allow::default(), None)?;
                    let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
                    if !changes.is_empty() {
                        session.commit_with_reads(&writer, changes, &message, allow)?;
                    }
                    let value = &*made.insert(value);
                    let written: HashSet<_> = paths.iter().collect();
                    session.mention_held_back(
                        hand.edits
                            .iter()
                            .filter(|edit| !written.contains(&edit.path)),
                    );
                    session.reindex(&writer, paths)?;
                    value
                }
            };
            session.view(|view| present(view, value))
        })
    }

    /// Runs a change and throws it away.
    pub fn dry_run<T>(
        &mut self,
        allow: Allow,
        mut change: impl FnMut(&mut Tx) -> Result<T>,
    ) -> Result<T> {
        others::refresh(self);
        others::in_its_store(self, |session| try_out(session, allow, &mut change))
    }

    /// Commits the changes. At most once a day, the commit also carries the last-read dates.
    fn commit_with_reads(
        &self,
        writer: &Writer,
        mut changes: Vec<FileChange>,
        message: &Message,
        allow: Allow,
    ) -> Result<()> {
        let is_due = reads::are_due(&self.store, writer.now)
            && !changes.iter().any(|change| reads::is_file(&change.path));
        let reads = if is_due {
            reads::flush(&self.store, &Guard::new(&self.store, &writer.git, allow)?)?
        } else {
            None
        };
        let flushes = reads.is_some();
        changes.extend(reads);
        commit_and_warn(self, writer, &changes, message, allow)?;
        others::note_change(self, message.operation);
        if flushes {
            reads::mark_flushed(&self.store, writer.now);
        }
        self.after_commit();
        Ok(())
    }

    pub fn after_commit(&self) {
        self.settings
            .after_commit
            .iter()
            .for_each(|tell| tell(&self.store));
    }

    /// Tells the index of files that were just written.
    pub fn reindex(&self, writer: &Writer, paths: Vec<String>) -> Result<()> {
        let progress = |what: &str, done, total| self.report(what, done, total);
        match paths.len() {
            0 => Ok(()),
            1..=1000 => {
                refresh::from_paths(self.index(), &self.store, &writer.git, paths, &progress)
            }
            // A scan also takes their stat, which saves the next command from reading them again.
            _ => refresh::from_scan(
                self.index(),
                &self.store,
                Scanned::of(&self.store),
                &progress,
            )
            .map(drop),
        }
    }

    /// Commits the hand edits now.
    pub fn commit(&mut self, allow: Allow, subject: Option<&str>) -> Result<HandCommit> {
        if !allow.secret
            && let Some(secret) = subject.and_then(|subject| secrets::find_new(subject, ""))
        {
            bail!("the message holds {secret}"; Hint::RemoveSecret);
        }
        let message = subject.filter(|text| !text.trim().is_empty()).map(|text| {
            let mut message = Message {
                subject: text.lines().next().unwrap_or_default().into(),
                ..Message::new(Operation::HandEdit, "")
            };
            message
                .details
                .extend((message.subject() != text.trim()).then(|| text.to_owned()));
            message
        });
        refuse_project(&self.store)?;
        let writer = self.writer()?;
        transaction::check_writable(&writer.git)?;
        let done = self.with_fresh_index(|session| {
            session.commit_hand_edits(&writer, allow, message.clone())
        })?;
        done.commit.inspect(|_| self.after_commit());
        Ok(done)
    }

    pub fn commit_hand_edits(
        &self,
        writer: &Writer,
        allow: Allow,
        message: Option<Message>,
    ) -> Result<HandCommit> {
        // A change of branch looks like any edit, and the project's record never leaves this machine.
        let is_project = self.store.role == Role::Project;
        let allow = if is_project {
            Allow {
                secret: true,
                mass_delete: true,
            }
        } else {
            allow
        };
        let unchecked = files::unchecked(self.index(), &writer.git)?;
        let mut edits = self.find_hand_edits(&writer.git, unchecked.candidates(), allow)?;
        let mut commit = None;
        if let Some((changes, usual)) = hand_edits::to_commit(&writer.git, &mut edits) {
            let message = message.map_or(usual.clone(), |message| Message {
                slugs: usual.slugs,
                ..message
            });
            commit = Some(commit_and_warn(self, writer, &changes, &message, allow)?);
        }
        let held: HashSet<_> = edits
            .iter()
            .filter(|edit| edit.objection.is_some())
            .map(|edit| edit.path.as_str())
            .collect();
        if let Some(head) = writer.git.head()? {
            // This only saves the next write some work.
            let _ = files::mark_checked(self.index(), head, &unchecked, |path| held.contains(path));
        }
        edits.retain(|edit| !edit.is_excluded() && !is_project);
        Ok(HandCommit { commit, edits })
    }

    pub fn find_hand_edits(
        &self,
        git: &Git,
        candidates: Vec<hand_edits::Candidate>,
        allow: Allow,
    ) -> Result<Vec<HandEdit>> {
        let everything = Filter::in_state(State::Any);
        let index = Index::of(vec![Part::new(0, self.name.clone(), self.index())]);
        let count = (!allow.mass_delete).then_some(|| index.count(&everything));
        hand_edits::find(&Guard::new(&self.store, git, allow)?, candidates, count)
    }

    pub fn mention_held_back<'a>(&self, edits: impl IntoIterator<Item = &'a HandEdit>) {
        hand_edits::objection_lines(edits)
            .into_iter()
            .for_each(|line| self.notice(line));
    }
}

/// Commits, and warns of what may be a secret. The guard refuses only what certainly is.
fn commit_and_warn(
    session: &Session,
    writer: &Writer,
    changes: &[FileChange],
    message: &Message,
    allow: Allow,
) -> Result<Oid> {
    let before = writer.git.head()?;
    let commit = writer.commit(changes, message, allow)?;
    if !allow.secret {
        let found = Guard::against(&session.store, &writer.git, before, allow)
            .map(|guard| guard.possible_secrets(changes))
            .unwrap_or_default();
        let mut places: Vec<_> = found
            .iter()
            .map(|(path, secret)| format!("{path}:{} ({})", secret.line, secret.what))
            .collect();
        places.extend(
            secrets::all_new(&message.details.join("\n"), "")
                .first()
                .map(|secret| format!("the reason ({})", secret.what)),
        );
        if !places.is_empty() {
            session.notice(format!("this may be a secret: {}; if so, `memrepo erase --text -` takes it out of the store and its history", some_of(&places, 5)));
        }
    }
    Ok(commit)
}

fn try_out<T>(
    session: &mut Session,
    allow: Allow,
    mut change: impl FnMut(&mut Tx) -> Result<T>,
) -> Result<T> {
    let git = session.exists().then(|| session.store.git().ok()).flatten();
    session.read_index(|session| {
        session.view(|view| Ok(Tx::run(view, git.as_ref(), allow, &mut change)?.0))
    })
}

/// For what would commit or sync a store as a whole.
pub fn refuse_project(store: &Store) -> Result<()> {
    if store.role == Role::Project {
        bail!("{} is part of a code repository", store.root.display(); "commit and push it with the code");
    }
    Ok(())
}

/// Without this, old notes would be as new as the commit that adopts them.
fn keep_file_times(session: &Session) -> Result<()> {
    let mut old = Vec::new();
    for (path, time) in files::dated_by_file(session.index(), session.now().timestamp() - DAY)? {
        old.extend(
            session
                .index()
                .blob_at(&path)?
                .map(|blob| (adopted::key(&path, blob), Moment::from_unix(time))),
        );
    }
    adopted::record(&session.store, old)
}
