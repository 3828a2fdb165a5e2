//! Adds, lists and removes shared stores, and makes and trusts a project's.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::error::{AtPath, Error, Result, bail};
use crate::format::{Kind, slug, wording};
use crate::index::{Filter, Order};
use crate::ops::sync;
use crate::store::git::without_passwords;
use crate::store::{Network, OWN, PROJECT, Role, Store, Upstream, project};
use crate::stores::{Registry, Settings, Stores, View, no_such_store, places};

#[derive(Serialize)]
pub struct Listed {
    pub name: String,
    pub path: String,
    /// Live ones. None if it cannot be read.
    pub memories: Option<usize>,
    pub remote: Option<String>,
    pub propose: bool,
    pub problem: Option<String>,
}

fn registry(settings: &Settings) -> Result<&Path> {
    settings.registry.as_deref().ok_or_else(|| {
        Error::new("there is no home folder to keep the list of stores in").hint("set HOME")
    })
}

fn remote_of(store: &Store) -> Option<String> {
    let git = store.git().ok()?;
    Some(Upstream::of(&git, &git.branch().ok()??)?.url)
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

/// Registers the store in a folder, or clones one into `folder`. Adding one again only changes
/// whether it proposes.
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
        || [OWN, PROJECT].contains(&name)
    {
        bail!("{name:?} cannot name a store"; "use lower-case letters, digits and hyphens, and neither {OWN} nor {PROJECT}");
    }
    let file = registry(stores.settings())?.to_owned();
    let known = Registry::load(&file)?.stores;
    let local = Path::new(source).canonicalize().ok();
    let address = local
        .as_ref()
        .map_or(without_passwords(source), |path| path.display().to_string());
    let is_its_clone = |root: &PathBuf| {
        Store::open(root)
            .ok()
            .and_then(|store| remote_of(&store))
            .is_some_and(|url| url == address)
    };
    let is_free = |root: &PathBuf| !root.join(".git").exists();
    let root = match local
        .clone()
        .filter(|path| !path.join("HEAD").is_file() && path.is_dir())
    {
        Some(root) => root,
        // A clone that was removed from the list may hold work that was never sent.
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
    if own.is_some_and(|own| is_same(&own.root) || remote_of(&own).as_ref() == Some(&address)) {
        bail!("{address} is your own store, with all that is private in it"; "use another repository, and `memrepo share` memories to it");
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
    if local.as_ref() != Some(&root) && !Store::exists_at(&root) {
        sync::clone(
            local.as_ref().map_or(source, |_| &address),
            &root,
            false,
            settings,
            network,
        )?;
    }
    let store = Store::open(&root)?;
    if store.role == Role::Project {
        bail!("{} is a project store", root.display(); "run `memrepo trust` in its repository");
    }
    store.config()?;
    store.mark_shared(proposes)?;
    Registry::update(&file, |registry| {
        Ok(registry.stores.insert(name.into(), store.root))
    })?;
    ensure_own(stores)
}

/// Hooks keep what they know of a session in the user's own store.
fn ensure_own(stores: &mut Stores) -> Result<()> {
    if stores.first().exists() {
        Ok(())
    } else {
        stores.first_mut().create_default_store()
    }
}

/// Returns its folder, which stays as it is.
pub fn remove(settings: &Settings, name: &str) -> Result<PathBuf> {
    Registry::update(registry(settings)?, |registry| {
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

fn project_place(settings: &Settings) -> Result<PathBuf> {
    let place = settings.folder.as_deref().and_then(project::place);
    match place.filter(|root| !root.parent().is_some_and(Store::is_adopted)) {
        Some(root) => Ok(root),
        None => bail!("this folder is in no code repository"; "run this inside one"),
    }
}

/// Makes the project store if there is none, and trusts it.
pub fn init_project(stores: &mut Stores) -> Result<Trusted> {
    let root = project_place(stores.settings())?;
    if root
        .read_dir()
        .at(&root)
        .is_ok_and(|mut entries| entries.next().is_some())
    {
        refuse_agent(stores.settings())?;
    }
    project::create(&root)?;
    set_trust(stores, root)
}

#[derive(Serialize)]
pub struct Trusted {
    pub path: String,
    pub trusted: bool,
    pub memories: usize,
    pub rules: Vec<Rule>,
}

#[derive(Serialize)]
pub struct Rule {
    pub slug: String,
    pub text: String,
}

fn refuse_agent(settings: &Settings) -> Result<()> {
    match &settings.agent {
        Some(agent) => {
            bail!("only a person can trust a repository's memories, and this was started by {agent}"; "run it in a terminal of your own")
        }
        None => Ok(()),
    }
}

pub fn trust(stores: &mut Stores) -> Result<Trusted> {
    refuse_agent(stores.settings())?;
    let root = project_place(stores.settings())?;
    if !Store::is_project_folder(&root) || !Store::exists_at(&root) {
        bail!("there is no project store at {}", root.display(); "`memrepo init --project` makes one");
    }
    set_trust(stores, root)
}

fn set_trust(stores: &mut Stores, root: PathBuf) -> Result<Trusted> {
    let settings = Settings {
        registry: None,
        ..stores.settings().clone()
    };
    let trusted = Stores::open(&root, settings)?.read(|view| {
        let rules = view.index.entries(view.index.rows(
            &Filter::of_kind(Kind::Rule),
            Order::OldestFirst,
            None,
        )?)?;
        Ok(Trusted {
            path: root.display().to_string(),
            trusted: true,
            memories: view.index.count(&Filter::default())?,
            rules: rules
                .into_iter()
                .map(|rule| Rule {
                    text: wording::statement(&rule.memory),
                    slug: rule.row.slug,
                })
                .collect(),
        })
    })?;
    Registry::update(registry(stores.settings())?, |registry| {
        Ok(registry.trusted.insert(Registry::key(&root)))
    })?;
    ensure_own(stores).map(|()| trusted)
}

pub fn revoke(settings: &Settings) -> Result<Trusted> {
    let root = project_place(settings)?;
    Registry::update(registry(settings)?, |registry| {
        registry.trusted.remove(&Registry::key(&root));
        Ok(registry.told.insert(Registry::key(&root)))
    })?;
    Ok(Trusted {
        path: root.display().to_string(),
        trusted: false,
        memories: 0,
        rules: Vec::new(),
    })
}

/// The project store at hand, if the user has not trusted it.
pub fn untrusted(settings: &Settings) -> Option<PathBuf> {
    let root = project::find(settings.folder.as_deref()?)?;
    (!Registry::load(settings.registry.as_deref()?)
        .ok()?
        .trusts(&root))
    .then_some(root)
}

/// Says, once for each repository, that it has memories. It holds no word from there.
pub fn invitation(view: &View) -> Option<String> {
    let settings = &view.settings();
    let (key, file) = (
        Registry::key(&untrusted(settings)?),
        settings.registry.as_deref()?,
    );
    let is_new = !Registry::load(file).ok()?.told.contains(&key)
        && Registry::update(file, |registry| Ok(registry.told.insert(key))).ok()?;
    is_new.then(|| "This repository has memories in .memory/, which agents do not get yet. To see its rules and allow that, run `memrepo trust` in a terminal.".into())
}
