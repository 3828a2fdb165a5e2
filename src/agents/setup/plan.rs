//! Gathers the changes to hosts' settings in memory, so that no file is changed if any of them is broken.
//!
//! `--remove` has to put each file back as it was. Hooks and servers can be recognised as ours. For the rest,
//! such as a value that we replaced, a record is kept beside the user's config.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::changes::{self, Undo};
use super::files;
use crate::agents::hosts::Host;
use crate::agents::launch::Launch;
use crate::agents::setting::{Change, MemorySwitch, Setting};
use crate::error::{AtPath, Result, bail};
use crate::format::digest;
use crate::platform::Homes;
use crate::store::disk;

/// What `setup` does only if the user agrees.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Offer {
    AllowTools,
    ReplaceMemory,
    /// Keeping past sessions, which changes memrepo's own settings and no host's.
    KeepSessions,
}

/// What `--remove` needs in order to restore one settings file.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    host: String,
    undo: Vec<Undo>,
    /// The file before `setup`. Kept only if taking our settings out would not give the same bytes.
    original: Option<Original>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Original {
    /// The file's text before `setup`, or None if there was no file.
    text: Option<String>,
    /// The hash of the file without our settings. If that differs later, the user has edited it since.
    without_ours: String,
}

/// A settings file's text, as it was read and as it is to be written. None stands for no file.
pub struct Edit {
    pub host: &'static dyn Host,
    pub path: PathBuf,
    old: Option<String>,
    new: Option<String>,
}

impl Edit {
    pub fn is_change(&self) -> bool {
        self.old != self.new
    }
}

pub struct Plan<'a> {
    homes: &'a Homes,
    launch: &'a Launch,
    pub edits: Vec<Edit>,
    records_file: PathBuf,
    records: BTreeMap<String, Record>,
}

impl<'a> Plan<'a> {
    pub fn new(homes: &'a Homes, launch: &'a Launch, records_file: PathBuf) -> Self {
        let records = fs::read(&records_file)
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self {
            homes,
            launch,
            edits: Vec::new(),
            records_file,
            records: records.unwrap_or_default(),
        }
    }

    /// Adds the hooks and the server. An approval that the user has given is renewed with them.
    pub fn register(&mut self, host: &'static dyn Host) -> Result<()> {
        let was_approved = self
            .offered(host, Offer::AllowTools)
            .first()
            .is_some_and(|setting| self.has(setting));
        self.add(host, self.registration(host))?;
        if was_approved {
            self.accept(host, Offer::AllowTools)?;
        }
        Ok(())
    }

    /// The files that accepting an offer would change, because they lack its settings.
    pub fn files_to_change(&self, host: &dyn Host, offer: Offer) -> Vec<PathBuf> {
        let missing = self
            .offered(host, offer)
            .into_iter()
            .filter(|setting| !self.has(setting));
        let mut files: Vec<_> = missing.map(|setting| setting.file).collect();
        files.dedup();
        files
    }

    /// The file in which the user has switched off all of the host's hooks, if they have.
    pub fn hooks_off_in(&self, host: &dyn Host) -> Option<PathBuf> {
        host.hooks_off(self.homes)
            .filter(|setting| self.has(setting))
            .map(|setting| setting.file)
    }

    pub fn accept(&mut self, host: &'static dyn Host, offer: Offer) -> Result<()> {
        self.add(host, self.offered(host, offer))
    }

    /// Plans the removal of everything that `setup` has added for a host.
    pub fn remove(&mut self, host: &'static dyn Host) -> Result<()> {
        let approval = self
            .offered(host, Offer::AllowTools)
            .into_iter()
            .filter(|setting| setting.file.exists());
        let recorded = self
            .records
            .iter()
            .filter(|(_, record)| record.host == host.name())
            .map(|(path, _)| path.into());
        let mut paths: Vec<PathBuf> = Vec::new();
        for path in self
            .registration(host)
            .into_iter()
            .chain(approval)
            .map(|setting| setting.file)
            .chain(recorded)
        {
            paths.extend((!paths.contains(&path)).then_some(path));
        }
        for path in paths {
            let at = self.edit_of(host, &path)?;
            self.edits[at].new = self.as_before_setup(&self.edits[at])?;
            self.records.remove(&path.display().to_string());
        }
        Ok(())
    }

    /// Writes the files.
    pub fn apply(&self) -> Result<()> {
        // Records are saved before settings are added, and dropped only after they are removed, so that a
        // crash leaves no change without its record.
        let is_removal = self
            .edits
            .iter()
            .all(|edit| !self.records.contains_key(&edit.path.display().to_string()));
        if !is_removal {
            self.save_records()?;
        }
        for Edit {
            host, path, new, ..
        } in self.edits.iter().filter(|edit| edit.is_change())
        {
            match new {
                Some(text) => files::write(path, text)?,
                None => {
                    fs::remove_file(path).at(path)?;
                    // Removing the parent folder succeeds only if it is empty, such as a `plugins` that held
                    // only our file.
                    let _ = path
                        .parent()
                        .filter(|folder| *folder != host.folder(self.homes))
                        .map(fs::remove_dir);
                }
            }
        }
        self.save_records()
    }

    fn save_records(&self) -> Result<()> {
        let path = &self.records_file;
        if self.records.is_empty() {
            let _ = fs::remove_file(path);
            return Ok(());
        }
        disk::create_parent(path)?;
        // A record may copy a host's settings, API keys included. A temporary file is readable only by its
        // owner, and stays so when it is renamed.
        let mut file = tempfile::NamedTempFile::new_in(path.with_file_name("")).at(path)?;
        file.write_all(serde_json::json!(self.records).to_string().as_bytes())
            .at(path)?;
        file.persist(path)
            .map(drop)
            .map_err(|failed| failed.error)
            .at(path)
    }

    /// Whether any release of `setup` has registered hooks with the host.
    fn had_hooks(&self, host: &dyn Host) -> bool {
        let mut texts = host
            .hooks(self.homes, self.launch)
            .into_iter()
            .filter_map(|setting| files::read(&setting.file).ok()?);
        texts.any(|text| text.contains("session-start"))
    }

    fn registration(&self, host: &dyn Host) -> Vec<Setting> {
        host.hooks(self.homes, self.launch)
            .into_iter()
            .chain(host.server(self.homes, self.launch))
            .collect()
    }

    fn offered(&self, host: &dyn Host, offer: Offer) -> Vec<Setting> {
        match offer {
            Offer::AllowTools => {
                host.approval(self.homes, self.launch, &|path| self.settings(path))
            }
            Offer::KeepSessions => Vec::new(),
            Offer::ReplaceMemory => {
                let is_on = |switch: &MemorySwitch| {
                    switch
                        .off
                        .value_in(&self.settings(&switch.off.file))
                        .as_bool()
                        .unwrap_or(switch.is_on_by_default)
                };
                Vec::from_iter(
                    host.memory_switch(self.homes)
                        .filter(is_on)
                        .map(|switch| switch.off),
                )
            }
        }
    }

    /// A file's text with the changes planned so far, or None if there is no such file.
    fn text(&self, path: &Path) -> Option<String> {
        let planned = self.edits.iter().find(|edit| edit.path == path);
        planned.map_or_else(|| files::read(path).ok()?, |edit| edit.new.clone())
    }

    fn settings(&self, path: &Path) -> Json {
        files::parse(path, &self.text(path).unwrap_or_default())
    }

    fn has(&self, setting: &Setting) -> bool {
        let settings = self.settings(&setting.file);
        match &setting.change {
            Change::File(_) => self
                .text(&setting.file)
                .is_some_and(|text| is_written_by_us(&text)),
            Change::Item(ours) => setting
                .value_in(&settings)
                .as_array()
                .is_some_and(|items| items.contains(ours)),
            Change::Value(ours) => setting.value_in(&settings) == ours,
            _ => !setting.value_in(&settings).is_null(),
        }
    }

    /// The index of a file in `edits`. The file is read and added if it is not there yet.
    fn edit_of(&mut self, host: &'static dyn Host, path: &Path) -> Result<usize> {
        if let Some(at) = self.edits.iter().position(|edit| edit.path == path) {
            return Ok(at);
        }
        let old = files::read(path)?;
        self.edits.push(Edit {
            host,
            path: path.into(),
            new: old.clone(),
            old,
        });
        Ok(self.edits.len() - 1)
    }

    /// Plans these settings, and records for each file how `--remove` can put it back.
    fn add(&mut self, host: &'static dyn Host, settings: Vec<Setting>) -> Result<()> {
        for same_file in settings.chunk_by(|one, other| one.file == other.file) {
            let (path, at) = (&same_file[0].file, self.edit_of(host, &same_file[0].file)?);
            if let Change::File(text) = &same_file[0].change {
                if self.edits[at]
                    .new
                    .as_ref()
                    .is_some_and(|old| !is_written_by_us(old))
                {
                    bail!("{} is there already, and `setup` has not written it", path.display(); "move it away and run this again; nothing was changed");
                }
                self.edits[at].new = Some(text.clone());
                continue;
            }
            let (key, before) = (
                path.display().to_string(),
                self.as_before_setup(&self.edits[at])?,
            );
            let mut undo = self
                .records
                .get(&key)
                .map(|record| record.undo.clone())
                .unwrap_or_default();
            let is_first = !self.records.contains_key(&key) && !self.had_hooks(host);
            let add_all = |object: &mut _| {
                same_file
                    .iter()
                    .try_for_each(|setting| changes::add(object, setting, &mut undo, is_first))
            };
            let new = files::edit(
                path,
                self.edits[at].new.as_deref().unwrap_or_default(),
                add_all,
            )?;
            // Before the first setup, a server of our name is the user's own.
            let before = if is_first && !undo.is_empty() {
                self.edits[at].old.clone()
            } else {
                before
            };
            let without_ours = self.without_ours(host, path, &new, &undo)?;
            let original = (before.as_ref() != Some(&without_ours)).then(|| Original {
                text: before,
                without_ours: digest(&without_ours),
            });
            self.records.insert(
                key,
                Record {
                    host: host.name().into(),
                    undo,
                    original,
                },
            );
            self.edits[at].new = Some(new);
        }
        Ok(())
    }

    fn without_ours(
        &self,
        host: &dyn Host,
        path: &Path,
        text: &str,
        undo: &[Undo],
    ) -> Result<String> {
        files::edit(path, text, |object| {
            let settings = self.registration(host);
            settings
                .iter()
                .filter(|setting| setting.file == path)
                .try_for_each(|setting| changes::remove(object, setting))?;
            undo.iter()
                .try_for_each(|undo| changes::take_back(object, undo))
        })
    }

    /// The text that a file would have if `setup` had never run, or None if the file would not exist.
    fn as_before_setup(&self, edit: &Edit) -> Result<Option<String>> {
        let Edit {
            host, path, new, ..
        } = edit;
        let mut ours = self
            .registration(*host)
            .into_iter()
            .chain(self.offered(*host, Offer::AllowTools));
        let is_ours =
            ours.any(|setting| setting.file == *path && matches!(setting.change, Change::File(_)));
        let Some(text) = new.as_ref().filter(|_| !is_ours) else {
            return Ok(new.clone().filter(|text| !is_written_by_us(text)));
        };
        let record = self
            .records
            .get(&path.display().to_string())
            .cloned()
            .unwrap_or_default();
        let text = self.without_ours(*host, path, text, &record.undo)?;
        let original = record
            .original
            .filter(|original| original.without_ours == digest(&text));
        Ok(original.map_or(Some(text), |original| original.text))
    }
}

/// Whether `setup` wrote this text of a file that we would own entirely. Such a file has a comment that says
/// so, or runs our hooks.
fn is_written_by_us(text: &str) -> bool {
    text.contains("`memrepo setup") || (text.contains(" hook ") && text.contains("--agent"))
}
