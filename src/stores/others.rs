//! The stores that are read along with a session's own, and how a change finds the one it is for.

use std::path::PathBuf;
use std::{fs, mem};

use super::open::{Session, Settings};
use super::registry::Registry;
use crate::error::{Error, ErrorKind, Hint, Result, bail};
use crate::platform::process;
use crate::store::UserFile;
use crate::store::{OWN, Operation, PROJECT, Role, Store, project};

/// Each store's name and folder, in the order in which a link is looked up.
pub fn places(settings: &Settings) -> Result<Vec<(String, PathBuf)>> {
    let Some(file) = &settings.registry else {
        return Ok(Vec::new());
    };
    let registry = Registry::load(file)?;
    let project = settings
        .folder
        .as_deref()
        .and_then(project::find)
        .filter(|root| registry.trusts(root));
    let fixed = [(OWN, settings.own.clone()), (PROJECT, project)];
    Ok(fixed
        .into_iter()
        .filter_map(|(name, root)| Some((name.into(), root?)))
        .chain(registry.stores)
        .collect())
}

/// Opens the other stores that apply now, and drops those that no longer do. One that cannot be
/// opened is named, and does not stop the rest.
pub fn open(session: &mut Session) {
    if session.settings.registry.is_none() {
        return;
    }
    session.unavailable.clear();
    let mut known = mem::take(&mut session.others);
    let places = places(&session.settings).unwrap_or_else(|error| {
        session.unavailable.push(("list".into(), error));
        Vec::new()
    });
    for (name, root) in places {
        let is_this = match name.as_str() {
            OWN => session.store.is_own(),
            _ => {
                !session.store.is_own()
                    && same_file::is_same_file(&root, &session.store.root).unwrap_or(false)
            }
        };
        if is_this {
            session.name = name.into();
        } else if name != *session.name && (name != OWN || Store::exists_at(&root)) {
            let is_it = |other: &mut Session| {
                *other.name == name && other.store.root == root && other.exists()
            };
            let kept = known.extract_if(.., is_it).next();
            match kept.map_or_else(|| open_one(session, &name, root), Ok) {
                Ok(other) => session.others.push(other),
                Err(error) => session.unavailable.push((name, error)),
            }
        }
    }
}

fn open_one(session: &Session, name: &str, root: PathBuf) -> Result<Session> {
    let mut store = Store::open(&root).map_err(|error| {
        error.hint(format!("put it back, or run `memrepo store remove {name}`"))
    })?;
    // A clone that was made anew at the same place has lost its mark.
    if store.is_own() && name != OWN {
        store.role = Role::Shared { proposes: false };
    }
    let settings = Settings {
        registry: None,
        create_on_write: false,
        // A change of branch may replace the project's folder, which would end a watch.
        watch: session.settings.watch && name != PROJECT,
        ..session.settings.clone()
    };
    let mut other = Session::of(store, settings);
    other.name = name.into();
    Ok(other)
}

/// Brings their indexes up to date. One that fails is left out until the next time.
pub fn refresh(session: &mut Session) {
    open(session);
    let failures: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = session
            .others
            .iter_mut()
            .map(|other| {
                scope.spawn(|| {
                    let failure = other.read_index(|_| Ok(())).err()?;
                    other.index = None;
                    Some((other.name.to_string(), failure))
                })
            })
            .collect();
        threads.into_iter().filter_map(process::joined).collect()
    });
    session.unavailable.extend(failures);
}

/// Runs a change, and runs it again in another store if it turns out to be about that one.
pub fn in_its_store<T>(
    session: &mut Session,
    mut change: impl FnMut(&mut Session) -> Result<T>,
) -> Result<T> {
    let error = match change(session) {
        Err(error) if error.kind == ErrorKind::Elsewhere && !session.is_alone => error,
        done => return done,
    };
    let is_meant = |other: &Session| matches!(&error.hint, Some(Hint::InStore { name }) if *name == *other.name);
    let Some(at) = session.others.iter().position(is_meant) else {
        return Err(error);
    };
    swap(session, at);
    session.complete_set_up();
    let done = change(session);
    swap(session, at);
    done
}

/// Puts another store first. What belongs to the caller, and not to a store, stays in front.
fn swap(session: &mut Session, at: usize) {
    let mut others = mem::take(&mut session.others);
    mem::swap(session, &mut others[at]);
    session.unavailable = mem::take(&mut others[at].unavailable);
    session.is_alone = others[at].is_alone;
    session.settings.agent = others[at].settings.agent.clone();
    session.others = others;
}

/// The error by which an operation asks to be run in another store.
pub fn elsewhere(what: &str, store: &str) -> Error {
    Error::new(format!("{what} is in the store {store}"))
        .hint(Hint::InStore { name: store.into() })
        .with_kind(ErrorKind::Elsewhere)
}

pub fn no_such_store(name: &str) -> Error {
    match name {
        PROJECT => Error::new("there is no trusted project store here").hint("check out a branch that has .memory/ and run `memrepo trust`, or make one with `memrepo init --project`"),
        _ => Error::new(format!("there is no store named {name:?}")).hint(Hint::ListStores),
    }
}

/// Notes where a change was made, since a plain `undo` must not take back an older one elsewhere.
pub fn note_change(session: &Session, operation: Operation) {
    let own = session
        .settings
        .own
        .as_deref()
        .filter(|_| operation != Operation::Hook);
    let Some(file) =
        own.and_then(|own| Some(Store::open(own).ok()?.user_state(UserFile::LastChange)))
    else {
        return;
    };
    let _ = match operation {
        Operation::Share => fs::write(file, ""),
        _ if session.store.is_own() => fs::remove_file(file),
        _ => fs::write(file, &*session.name),
    };
}

pub fn require_last_change_here(session: &Session) -> Result<()> {
    match session
        .store
        .user_state(UserFile::LastChange)
        .text()
        .filter(|_| !session.is_alone)
    {
        None => Ok(()),
        Some(name) if name.is_empty() => bail!("your last change moved memories between stores";
            "`memrepo share REF --to STORE` moves them back, and `memrepo undo --store NAME` acts on one store"),
        Some(name) => bail!("your last change was made in the store {name}";
            "say where to undo, with --store {name} or --store {OWN}"),
    }
}
