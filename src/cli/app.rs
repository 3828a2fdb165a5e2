//! `App`, which gives every command its settings, its stores and its output.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::args::Global;
use super::output::{self, Output};
use super::user_config::{self, UserConfig};
use super::{auto_sync, caller, render};
use crate::error::{AtPath, Error, Result, bail};
use crate::format::{self, Moment, Source, slug};
use crate::ops::erase;
use crate::ops::write::Outcome;
use crate::platform::{own_path, variable};
use crate::store::{Allow, Fault, OWN, PROJECT, Store, layout};
use crate::stores::{Opener, Settings, Stores, Tx, View, no_such_store, places};

/// The most bytes of input that are read. The limit is above a memory's own, so that text which is too long
/// for a memory can still be kept for the user.
const MAX_INPUT_BYTES: usize = 4 * format::MAX_BYTES;

pub struct App {
    pub out: Output,
    /// Builds clap's description of all commands, from which completions and manual pages are printed.
    pub describe: fn() -> clap::Command,
    /// The name or the folder of the store that the user asked for.
    pub store_flag: Option<PathBuf>,
    /// The name of the store to create memories in, if that is not the usual one.
    pub destination: Option<String>,
    pub stores: Option<Stores>,
    /// The text read from stdin. It exists nowhere else, so it is saved if the command fails.
    typed: Option<Vec<u8>>,
}

impl App {
    pub fn new(global: Global, describe: fn() -> clap::Command) -> Self {
        Self {
            out: Output::new(global.json),
            describe,
            store_flag: global.store,
            destination: None,
            stores: None,
            typed: None,
        }
    }

    /// The value of `--store`, if it could be a store's name. None if a folder of that name holds a store,
    /// since the folder wins.
    fn store_name(&self) -> Option<&str> {
        let name = self
            .store_flag
            .as_ref()
            .filter(|given| !Store::exists_at(given))?
            .to_str()?;
        (name == slug::words(name)).then_some(name)
    }

    /// Limits reads to the store that `--from` names. Unlike `--store`, that flag takes no folder.
    pub fn read_only(&mut self, name: Option<String>) -> Result<()> {
        let Some(name) = name else { return Ok(()) };
        let places = places(&Self::settings(&own_store()?)?)?;
        let found = places
            .into_iter()
            .find(|(known, _)| *known == name)
            .ok_or_else(|| no_such_store(&name))?;
        let root = if name == OWN {
            self.store_root(true)?
        } else {
            found.1
        };
        let stores = Stores::open(&root, Self::settings(&root)?)?;
        self.stores.insert(stores).set_alone(true);
        Ok(())
    }

    /// The folder of the store to use. With `nearby`, a store that holds the current folder is considered
    /// too.
    pub fn store_root(&self, nearby: bool) -> Result<PathBuf> {
        match (self.store_name(), &self.store_flag) {
            (Some(name), _) => {
                let settings = Self::settings(&own_store()?)?;
                let found = places(&settings)?
                    .into_iter()
                    .find(|(known, _)| known == name);
                match found {
                    Some((_, root)) => return Ok(root),
                    None if name == PROJECT => return Err(no_such_store(name)),
                    None if nearby && !Path::new(name).exists() && places(&settings)?.len() > 1 => {
                        return Err(no_such_store(name));
                    }
                    None => return Ok(name.into()),
                }
            }
            (None, Some(folder)) => return Ok(folder.clone()),
            (None, None) if named_by_variable().is_some() => return own_store(),
            (None, None) => {}
        }
        let here = std::env::current_dir().ok().filter(|_| nearby);
        let around: Vec<_> = here
            .iter()
            .flat_map(|here| here.ancestors())
            .filter(|dir| Store::exists_at(dir) && !Store::is_project_folder(dir))
            .collect();
        if let Some(root) = around.iter().find(|dir| Store::is_adopted(dir)) {
            return Ok(root.into());
        }
        let default = own_store()?;
        if let Some(other) = around
            .first()
            .filter(|dir| !same_file::is_same_file(dir, &default).unwrap_or(false))
        {
            let other = other.display();
            output::notice(&format!(
                "{other} looks like a store, but you have not adopted it, so {} is \
                    used; if it is yours, run `memrepo init --adopt {other}`",
                default.display()
            ));
        }
        Ok(default)
    }

    pub fn settings(root: &Path) -> Result<Settings> {
        let clock = variable("MEMREPO_NOW")
            .map(|now| Moment::parse(&now).map_err(|error| error.within("MEMREPO_NOW")));
        let config = UserConfig::load().unwrap_or_default();
        Ok(Settings {
            clock: clock.transpose()?.map(Moment::instant),
            create_on_write: user_config::default_store().is_ok_and(|default| default == root),
            finish_erasure: Some(erase::finish_pending),
            fault: Fault(variable("MEMREPO_FAULT")),
            progress: Some(output::progress()),
            commit_limit: config
                .commit
                .timeout_seconds
                .map(|seconds| std::time::Duration::from_secs(seconds.into())),

            after_commit: Some(Arc::new(auto_sync::start_if_automatic)),
            program: own_path().map(Into::into),
            folder: std::env::current_dir().ok(),
            agent: caller::agent(),
            registry: user_config::registry().ok(),
            sessions: Some(user_config::sessions),
            own: private_store().ok(),
            withhold_unreviewed_rules: !config.hooks.unreviewed_rules,
            #[cfg(feature = "model")]
            model: Some(Arc::new(super::model::load)),
            #[cfg(feature = "model")]
            reranker: Some(Arc::new(super::model::load_reranker)),
            ..Settings::default()
        })
    }

    pub fn opener(&self, nearby: bool) -> Result<Opener> {
        self.store_root(nearby).map(opener_of)
    }

    pub fn stores(&mut self) -> Result<&mut Stores> {
        let stores = self.take_stores()?;
        Ok(self.stores.insert(stores))
    }

    fn take_stores(&mut self) -> Result<Stores> {
        if let Some(stores) = self.stores.take() {
            return Ok(stores);
        }
        let root = self.store_root(true)?;
        let mut stores = Stores::open(&root, Self::settings(&root)?)?;
        if self.store_name() == Some(OWN) {
            stores.set_alone(true);
        }
        // A shared store gets its name from the user's list of stores, which is read when the others are
        // opened.
        if !stores.first().store().is_own() {
            stores.open_others();
        }
        Ok(stores)
    }

    /// Reads the store and prints from it.
    pub fn read(&mut self, mut show: impl FnMut(&View, &mut Output) -> Result<()>) -> Result<()> {
        let stores = self.take_stores()?;
        let (stores, out) = (self.stores.insert(stores), &mut self.out);
        if !stores.first().exists() {
            output::notice(&format!(
                "there is no store at {} yet; the first `memrepo learn` or `memrepo init` makes it",
                stores.first().store().root.display()
            ));
        }
        stores.read(|view| {
            out.start_over();
            view.mention_bad_files()?;
            show(view, out)
        })
    }

    /// Changes the store and prints from the result.
    pub fn write<T>(
        &mut self,
        allow: impl Into<Allow>,
        mut change: impl FnMut(&mut Tx) -> Result<T>,
        mut show: impl FnMut(&View, &mut Output, &T) -> Result<()>,
    ) -> Result<()> {
        let stores = self.take_stores()?;
        let (stores, out) = (self.stores.insert(stores), &mut self.out);
        let change = |tx: &mut Tx| {
            self.destination
                .iter()
                .try_for_each(|name| tx.require_store(name))?;
            change(tx)
        };
        stores.write(allow.into(), change, |view, value| {
            out.start_over();
            show(view, out, value)
        })
    }

    /// Changes one memory, and prints its name, or with `--json` the whole memory.
    pub fn write_one(
        &mut self,
        allow: impl Into<Allow>,
        change: impl FnMut(&mut Tx) -> Result<Outcome>,
    ) -> Result<()> {
        self.write(allow, change, |view, out, outcome| {
            render::outcome(view, out, outcome, "Updated").map(drop)
        })
    }

    /// The text of an argument, which is read from stdin if the argument is `-`.
    pub fn text(&mut self, argument: &str) -> Result<String> {
        if argument != "-" {
            return Ok(argument.into());
        } else if self.typed.is_some() {
            bail!("only one argument can be read from stdin"; "give the other as text");
        }
        let bytes = read_input(std::io::stdin(), Path::new("stdin"))?;
        let source = Source::decode(self.typed.insert(bytes));
        if source.lossy {
            bail!("the input is neither UTF-8 nor UTF-16 with a BOM"; "convert it with iconv");
        }
        Ok(source.text)
    }

    /// The given references, with `-` replaced by one reference for each line of stdin. The output of `list`
    /// or `recall` is accepted there too.
    pub fn references(&self, given: &[String]) -> Result<Vec<String>> {
        let mut all: Vec<_> = given.iter().filter(|name| *name != "-").cloned().collect();
        if all.len() < given.len() {
            let text = Source::decode(&read_input(std::io::stdin(), Path::new("stdin"))?).text;
            all.extend(render::names_in(&text).map(str::to_owned));
            if all.is_empty() {
                bail!("stdin names no memory"; "give one on each line");
            }
        }
        Ok(all)
    }

    pub fn optional_text(&mut self, argument: &Option<String>) -> Result<Option<String>> {
        argument.as_deref().map(|text| self.text(text)).transpose()
    }

    /// Saves the text from stdin after a failure, and adds the saved file's path to the error.
    pub fn keep_typed_text(&self, error: Error) -> Error {
        let Some(text) = self
            .typed
            .as_ref()
            .filter(|text| !text.trim_ascii().is_empty())
        else {
            return error;
        };
        let kept = match self
            .stores
            .as_ref()
            .filter(|stores| stores.first().exists())
        {
            Some(stores) => stores.first().store().keep_draft(text),
            None => layout::keep_draft_outside(text),
        };
        match kept {
            Ok(path) => kept_in(error, &path),
            Err(_) => error,
        }
    }

    pub fn print_notices(&self) {
        self.stores
            .iter()
            .flat_map(Stores::take_notices)
            .for_each(|notice| output::notice(&notice));
    }
}

/// Returns a function that opens the stores at `root`. A server needs one, since it opens them on first use
/// and may have to open them again.
pub fn opener_of(root: PathBuf) -> Opener {
    // The program's path is looked up now, since an upgrade may delete this version while the server runs.
    own_path();
    Box::new(move || {
        Stores::open(
            &root,
            Settings {
                progress: None,
                watch: true,
                ..App::settings(&root)?
            },
        )
    })
}

pub fn kept_in(error: Error, path: &Path) -> Error {
    Error {
        message: format!("{}\nyour text is kept in {}", error.message, path.display()),
        ..error
    }
}

pub fn read_input(input: impl Read, name: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input
        .take(MAX_INPUT_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .at(name)?;
    if bytes.len() > MAX_INPUT_BYTES {
        bail!("the input is far over the limit of 4 MiB a memory"; "split it into several");
    }
    Ok(bytes)
}

fn named_by_variable() -> Option<PathBuf> {
    std::env::var_os("MEMREPO_DIR")
        .filter(|dir| !dir.is_empty())
        .map(|dir| user_config::expand_home(dir.into()))
}

/// The folder of the user's store, whatever the current folder is: `MEMREPO_DIR`, or else the configured one.
pub fn own_store() -> Result<PathBuf> {
    named_by_variable().map_or_else(configured_store, Ok)
}

/// The folder of the store with the user's private memories, even while `MEMREPO_DIR` names a shared store.
fn private_store() -> Result<PathBuf> {
    let named =
        named_by_variable().filter(|root| Store::at(root).is_ok_and(|store| store.is_own()));
    named.map_or_else(configured_store, Ok)
}

fn configured_store() -> Result<PathBuf> {
    UserConfig::load()?
        .store()
        .map_or_else(user_config::default_store, Ok)
}
