//! Makes a project's store, and lets a person decide whether agents may read it.

use std::path::PathBuf;

use serde::Serialize;

use crate::error::{Result, bail};
use crate::format::{Kind, wording};
use crate::index::{Filter, Order};
use crate::store::{Store, project};
use crate::stores::{Registry, Settings, Stores, View};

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

impl Trusted {
    /// The result for an untrusted store, which includes none of the store's content.
    fn not(root: PathBuf) -> Self {
        Self {
            path: root.display().to_string(),
            trusted: false,
            memories: 0,
            rules: Vec::new(),
        }
    }
}

fn project_place(settings: &Settings) -> Result<PathBuf> {
    let place = settings.folder.as_deref().and_then(project::place);
    match place.filter(|root| !root.parent().is_some_and(Store::is_adopted)) {
        Some(root) => Ok(root),
        None => bail!("this folder is in no code repository"; "run this inside one"),
    }
}

/// Makes the project store if there is none, and trusts it if a person runs the command. An agent cannot
/// trust even an empty store, since trust also covers the rules on every other branch.
pub fn init_project(stores: &mut Stores) -> Result<Trusted> {
    let settings = stores.settings();
    let root = project_place(settings)?;
    if root
        .read_dir()
        .is_ok_and(|mut entries| entries.next().is_some())
    {
        refuse_agent(settings)?;
    }
    project::create(&root)?;
    if let Some(ignored) = project::all_ignored_by_code(&root) {
        stores.first().notice(ignored.to_string());
    }
    if settings.agent.is_some() && untrusted(settings).is_some() {
        return Ok(Trusted::not(root));
    }
    set_trust(stores, root)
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
        let rows = view
            .index
            .rows(&Filter::of_kind(Kind::Rule), Order::OldestFirst, None)?;
        let rules = view.index.entries(rows)?.into_iter().map(|rule| Rule {
            text: wording::statement(&rule.memory),
            slug: rule.row.slug,
        });
        Ok(Trusted {
            path: root.display().to_string(),
            trusted: true,
            memories: view.index.count(&Filter::default())?,
            rules: rules.collect(),
        })
    })?;
    Registry::update(stores.settings().registry_file()?, |registry| {
        registry.trust(&root)
    })?;
    stores.ensure_own().map(|()| trusted)
}

pub fn revoke(settings: &Settings) -> Result<Trusted> {
    let root = project_place(settings)?;
    Registry::update(settings.registry_file()?, |registry| {
        registry.revoke(&root);
        Ok(())
    })?;
    Ok(Trusted::not(root))
}

/// The folder of the current repository's project store, if the user has not trusted it.
pub fn untrusted(settings: &Settings) -> Option<PathBuf> {
    let root = project::find(settings.folder.as_deref()?)?;
    let registry = Registry::load(settings.registry.as_deref()?).ok()?;
    (!registry.trusts(&root)).then_some(root)
}

/// A message that the current repository has memories that are not trusted yet, returned only once for each
/// repository. It quotes nothing from those memories.
pub fn invitation(view: &View) -> Option<String> {
    let (root, file) = (
        untrusted(view.settings())?,
        view.settings().registry.as_deref()?,
    );
    let is_new = !Registry::load(file).ok()?.was_told(&root)
        && Registry::update(file, |registry| Ok(registry.note_told(&root))).ok()?;
    is_new.then(|| "This repository has memories in .memory/, which agents do not get yet. To see its rules and allow that, run `memrepo trust` in a terminal.".into())
}
