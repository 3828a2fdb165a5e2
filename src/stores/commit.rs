//! Creates an open store's repository, and commits changes and hand edits to it.

use std::collections::HashSet;

use super::open::OpenStore;
use crate::error::{Error, Hint, Result, bail};
use crate::format::{DAY, Moment};
use crate::index::{Filter, Scanned, State, files, refresh};
use crate::store::StateFile;
use crate::store::commit::{Lock, hand_edits, lock, reads, transaction};
use crate::store::private::PrivateSlugs;
use crate::store::sync::clone;
use crate::store::{
    Allow, FileChange, Git, Guard, HandEdit, Message, Oid, Operation, Role, Store, UserFile,
    Writer, adopted, init, project, secrets,
};
use crate::text::some_of;

/// The result of committing hand edits.
#[derive(Debug, Default)]
pub struct HandCommit {
    pub commit: Option<Oid>,
    pub edits: Vec<HandEdit>,
}

impl OpenStore {
    /// Makes the store, or completes it, and commits the Markdown that is already there.
    pub(super) fn set_up(&mut self, adopt: bool) -> Result<()> {
        self.refuse_project()?;
        self.store().config()?;
        clone::clear_unfinished(&self.store().root);
        let (_, lock) = init::create_repository(&self.store().root, adopt)?;
        let writer = Writer::begin(self.store(), lock, self.now())?;
        let is_new = !self.exists() || writer.git.head()?.is_none();
        init::write_template(self.store())?;
        if let Role::Shared { proposes } = self.store().role {
            self.store().mark_shared(proposes)?;
        }
        self.close_index();
        self.with_fresh_index(Self::keep_file_times)?;
        let message = is_new.then(|| Message::new(Operation::Init, "make the store"));
        let done = self.with_fresh_index(|open| {
            open.commit_hand_edits(&writer, Allow::default(), message.clone())
        })?;
        if is_new {
            reads::mark_flushed(self.store(), self.now());
        }
        self.mention_held_back(&done.edits);
        drop(writer);
        self.complete_set_up();
        Ok(())
    }

    /// Creates the default store for the first write. Fails if its folder holds other files and is not a
    /// git repository.
    pub fn create_default_store(&mut self) -> Result<()> {
        let root = &self.store().root;
        clone::clear_unfinished(root);
        let holds_files = std::fs::read_dir(root).is_ok_and(|mut entries| entries.next().is_some());
        if holds_files && !root.join(".git").exists() {
            bail!("{} holds files and is not a store", root.display();
                "run `memrepo init` to adopt them");
        }
        self.set_up(false)?;
        self.notice(format!(
            "made a new store at {}",
            self.store().root.display()
        ));
        Ok(())
    }

    pub fn writer(&self) -> Result<Writer> {
        Store::open(&self.store().root)?.config()?;
        let lock = if self.settings.never_wait {
            lock::try_take(self.store())?
        } else {
            Some(lock::take(self.store())?)
        };
        let lock = lock.ok_or_else(|| Error::new("another write is under way"))?;
        self.finish_erasure(&lock)?;
        if self.store().role == Role::Project {
            project::start_record(self.store(), &lock)?;
        }
        Ok(Writer {
            agent: self.settings.agent.clone(),
            ..Writer::begin(self.store(), lock, self.now())?
        })
    }

    /// Commits the changes. At most once a day, the commit also carries the last-read dates.
    pub(super) fn commit_with_reads(
        &self,
        writer: &Writer,
        mut changes: Vec<FileChange>,
        message: &Message,
        allow: Allow,
    ) -> Result<()> {
        let is_due = reads::are_due(self.store(), writer.now)
            && !changes.iter().any(|change| reads::is_file(&change.path));
        let reads = if is_due {
            reads::flush(self.store(), &Guard::new(self.store(), &writer.git, allow)?)?
        } else {
            None
        };
        let flushes = reads.is_some();
        changes.extend(reads);
        self.commit_and_warn(writer, &changes, message, allow)?;
        self.note_change(message.operation);
        if flushes {
            reads::mark_flushed(self.store(), writer.now);
        }
        self.after_commit();
        Ok(())
    }

    pub fn after_commit(&self) {
        self.settings
            .after_commit
            .iter()
            .for_each(|tell| tell(self.store()));
    }

    /// Tells the index of files that were just written.
    pub fn reindex(&self, writer: &Writer, paths: Vec<String>) -> Result<()> {
        let progress = |what: &str, done, total| self.report(what, done, total);
        match paths.len() {
            0 => Ok(()),
            1..=1000 => refresh::from_paths(
                self.database(),
                self.store(),
                &writer.git,
                writer.git.head()?,
                paths,
                &progress,
            ),
            // For many files a scan is better: it also records their size and times, which saves the next
            // command from reading them again.
            _ => refresh::from_scan(
                self.database(),
                self.store(),
                Scanned::of(self.store()),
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
        let private = PrivateSlugs::new(self.store().privacy_check.clone());
        if let Some(slug) = private.in_text(subject.unwrap_or_default())?.first() {
            bail!("the message names your private memory {slug}"; "leave that out");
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
        self.refuse_project()?;
        let writer = self.writer()?;
        transaction::check_writable(&writer.git)?;
        let done =
            self.with_fresh_index(|open| open.commit_hand_edits(&writer, allow, message.clone()))?;
        done.commit.inspect(|_| self.after_commit());
        Ok(done)
    }

    pub fn commit_hand_edits(
        &self,
        writer: &Writer,
        allow: Allow,
        message: Option<Message>,
    ) -> Result<HandCommit> {
        // A project store skips the checks for secrets and mass deletion: switching the code's branch looks
        // like any other edit, and the store's own repository never leaves this machine.
        let is_project = self.store().role == Role::Project;
        let allow = if is_project {
            Allow {
                secret: true,
                mass_delete: true,
            }
        } else {
            allow
        };
        let unchecked = files::unchecked(self.database(), &writer.git)?;
        let mut edits = self.find_hand_edits(&writer.git, unchecked.candidates(), allow)?;
        let mut commit = None;
        if let Some((changes, usual)) = hand_edits::to_commit(&writer.git, &mut edits) {
            let message = message.map_or(usual.clone(), |message| Message {
                slugs: usual.slugs,
                ..message
            });
            commit = Some(self.commit_and_warn(writer, &changes, &message, allow)?);
        }
        let held: HashSet<_> = edits
            .iter()
            .filter(|edit| edit.objection.is_some())
            .map(|edit| edit.path.as_str())
            .collect();
        if let Some(head) = writer.git.head()? {
            // An error is ignored, since marking the files only saves the next write some work.
            let _ = files::mark_checked(self.database(), head, &unchecked, |path| {
                held.contains(path)
            });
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
        let index = self.index();
        let count = (!allow.mass_delete).then_some(|| index.count(&everything));
        hand_edits::find(&Guard::new(self.store(), git, allow)?, candidates, count)
    }

    pub fn mention_held_back<'a>(&self, edits: impl IntoIterator<Item = &'a HandEdit>) {
        hand_edits::objection_lines(edits)
            .into_iter()
            .for_each(|line| self.notice(line));
    }

    /// Commits, and warns of what may be a secret. The guard refuses only what certainly is.
    fn commit_and_warn(
        &self,
        writer: &Writer,
        changes: &[FileChange],
        message: &Message,
        allow: Allow,
    ) -> Result<Oid> {
        let before = writer.git.head()?;
        let commit = writer.commit(changes, message, allow)?;
        if !allow.secret {
            let found = Guard::against(self.store(), &writer.git, before, allow)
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
                self.notice(format!("this may be a secret: {}; if so, `memrepo erase --text -` takes it out of the store and its history", some_of(&places, 5)));
            }
        }
        Ok(commit)
    }

    /// Records the file times of notes that have no date, before they are first committed. Otherwise old
    /// notes would look as new as the commit that adopts them.
    fn keep_file_times(&self) -> Result<()> {
        let mut old = Vec::new();
        for (path, time) in files::dated_by_file(self.database(), self.now().timestamp() - DAY)? {
            old.extend(
                self.database()
                    .blob_at(&path)?
                    .map(|blob| (adopted::key(&path, blob), Moment::from_unix(time))),
            );
        }
        adopted::record(self.store(), old)
    }

    /// Whether an interrupted erasure is waiting for this process to finish it. Always false in a hook,
    /// since finishing takes seconds.
    pub(super) fn has_erasure_to_finish(&self) -> bool {
        !self.settings.never_wait && self.store().state(StateFile::Erasing).exists()
    }

    pub(super) fn finish_erasure(&self, lock: &Lock) -> Result<()> {
        if let Some(finish) = self
            .settings
            .finish_erasure
            .filter(|_| self.has_erasure_to_finish())
        {
            finish(self.store(), &self.settings, lock)?
                .into_iter()
                .for_each(|warning| self.notice(warning));
        }
        Ok(())
    }

    /// Fails for a project store, which is committed and pushed with the code. Operations that commit or
    /// sync a whole store call this first.
    pub fn refuse_project(&self) -> Result<()> {
        if self.store().role == Role::Project {
            bail!("{} is part of a code repository", self.store().root.display(); "commit and push it with the code");
        }
        Ok(())
    }

    /// Records which store the last change was made in, so that a plain `undo` does not take back an older
    /// change in another store.
    fn note_change(&self, operation: Operation) {
        let file = self.user_state(UserFile::LastChange);
        match operation {
            Operation::Hook => {}
            Operation::Share => drop(file.write("")),
            _ if self.store().is_own() => file.remove(),
            _ => drop(file.write(self.name())),
        }
    }
}
