//! Adds, lists and removes shared stores.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::error::{Error, Result, bail};
use crate::format::slug;
use crate::index::Filter;
use crate::ops::sync;
use crate::sessions;
use crate::store::CONFIG_PATH;
use crate::store::git::without_passwords;
use crate::store::{Network, OWN, PROJECT, Role, Store, Upstream};
use crate::stores::{Registry, Settings, Stores, View, no_such_store, places};

#[derive(Serialize)]
pub struct Listed {
    pub name: String,
    pub path: String,
    /// The number of live memories. None if the store cannot be read.
    pub memories: Option<usize>,
    pub remote: Option<String>,
    pub propose: bool,
    pub problem: Option<String>,
}

fn remote_of(store: &Store) -> Option<String> {
    Upstream::of_store(store).map(|upstream| upstream.url)
}

pub fn list(view: &View) -> Result<Vec<Listed>> {
    let places = places(view.settings())?.into_iter();
    places
        .map(|(name, root)| {
            let open = view.each().find(|single| **single.name == name);
            let problem = view.why_unavailable(&name).map(Error::to_string);
            Ok(Listed {
                path: open
                    .map_or(&root, |single| &single.store.root)
                    .display()
                    .to_string(),
                memories: open
                    .map(|single| single.index.count(&Filter::default()))
                    .transpose()?,
                remote: open.and_then(|single| remote_of(single.store)),
                propose: open
                    .is_some_and(|single| single.store.role == Role::Shared { proposes: true }),
                name,
                problem,
            })
        })
        .collect()
}

/// Registers the store in the local folder `source`, or else clones `source` below `folder`. Adding a store
/// again only changes whether it proposes its changes for review.
pub fn add(
    stores: &mut Stores,
    name: &str,
    source: &str,
    proposes: bool,
    folder: &Path,
    network: &Network,
) -> Result<()> {
    if name.len() > 40
        || name != slug::words(name)
        || name.is_empty()
        || [OWN, PROJECT, sessions::STORE].contains(&name)
    {
        bail!("{name:?} cannot name a store"; "use lower-case letters, digits and hyphens, and not {OWN}, {PROJECT} or sessions");
    }
    let file = stores.settings().registry_file()?.to_owned();
    let known = Registry::load(&file)?.stores;
    let local = Path::new(source).canonicalize().ok();
    let address = local
        .as_ref()
        .map_or(without_passwords(source), |path| path.display().to_string());
    let is_its_clone = |root: &PathBuf| {
        Store::open(root)
            .ok()
            .and_then(|store| remote_of(&store))
            .is_some_and(|url| sync::is_same_address(&url, &address))
    };
    let is_free = |root: &PathBuf| !root.join(".git").exists();
    let root = match local
        .clone()
        .filter(|path| !path.join("HEAD").is_file() && path.is_dir())
    {
        Some(root) => root,
        // An earlier clone of this remote is reused and no other clone is overwritten, since a clone that
        // was removed from the list may hold work that was never sent.
        None => {
            let numbered = (2..).map(|number| folder.join(format!("{name}-{number}")));
            let mut places = known
                .get(name)
                .cloned()
                .into_iter()
                .chain([folder.join(name)])
                .chain(numbered);
            places
                .find(|root| is_its_clone(root) || (is_free(root) && root.starts_with(folder)))
                .unwrap_or_default()
        }
    };
    let is_same =
        |other: &Path| other == root || same_file::is_same_file(other, &root).unwrap_or(false);
    let own = stores
        .settings()
        .own
        .as_deref()
        .and_then(|own| Store::open(own).ok());
    if own.as_ref().is_some_and(|own| {
        is_same(&own.root)
            || remote_of(own).is_some_and(|url| sync::is_same_address(&url, &address))
    }) {
        return Err(is_own_store(&address));
    } else if let Some((other, place)) = known
        .iter()
        .find(|(other, place)| (*other == name) != is_same(place))
    {
        bail!("the store {other} is {} already", place.display(); "choose another, or run `memrepo store remove {other}` first");
    }
    let settings = Settings {
        registry: None,
        create_on_write: false,
        ..stores.settings().clone()
    };
    let is_cloned = local.as_ref() != Some(&root) && !Store::exists_at(&root);
    if is_cloned {
        let url = local.as_ref().map_or(source, |_| &address);
        sync::clone(url, &root, false, settings.clone(), network)?;
    }
    let store = Store::open(&root)?;
    if store.role == Role::Project {
        bail!("{} is a project store", root.display(); "run `memrepo trust` in its repository");
    }
    store.config()?;
    let fetched =
        Upstream::of_store(&store).and_then(|upstream| upstream.tip(&store.git().ok()?).ok()?);
    // A new clone of the user's own remote is recognized by its history, however the address is spelled.
    if let Some((own, tip)) = own.zip(fetched).filter(|_| is_cloned)
        && sync::shares_history(&store.git()?, tip, &own)
    {
        let _ = std::fs::remove_dir_all(&root);
        return Err(is_own_store(&address));
    }
    store.mark_shared(proposes)?;
    Registry::update(&file, |registry| {
        Ok(registry.stores.insert(name.into(), store.root.clone()))
    })?;
    stores.ensure_own()?;
    let is_store = store.git()?.snapshot(fetched)?.get(CONFIG_PATH)?.is_some();
    if fetched.is_none() || (is_cloned && !is_store && !proposes) {
        // Mark the store as shared at once: until a new remote has that mark, anyone could mistake it for a
        // remote for their own store. If this fails, the next sync adds the mark, or says why it cannot.
        let mut added = Stores::open(
            &root,
            Settings {
                after_commit: None,
                ..settings
            },
        )?;
        let _ = match is_cloned {
            true => sync::run(added.first_mut(), None, network, Default::default()).map(drop),
            false => added
                .first()
                .writer()
                .and_then(|writer| sync::commit_shared_mark(&writer).map(drop)),
        };
    }
    Ok(())
}

fn is_own_store(address: &str) -> Error {
    Error::new(format!(
        "{address} is your own store, with all that is private in it"
    ))
    .hint("use another repository, and `memrepo share` memories to it")
}

/// Takes a store off the user's list, and returns its folder, which is left untouched.
pub fn remove(settings: &Settings, name: &str) -> Result<PathBuf> {
    Registry::update(settings.registry_file()?, |registry| {
        match registry.stores.remove(name) {
            Some(root) => Ok(root),
            None if name == PROJECT => {
                bail!("the project store belongs to its repository"; "`memrepo trust --revoke` stops reading it")
            }
            None if name == OWN => bail!("your own store cannot be removed"),
            None => Err(no_such_store(name)),
        }
    })
}
