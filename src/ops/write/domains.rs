//! Creates, changes, renames and merges domains. Each returns the domain's name.

use super::revise::Revision;
use crate::error::{ErrorKind, Result, bail};
use crate::format::{Kind, Memory, keys, path, slug};
use crate::index::Filter;
use crate::ops::read::{self, GLOBAL};
use crate::session::{Tx, domains};
use crate::store::commit::guard::{Objection, Origin};
use crate::store::worktree::membership::Exclusion;

/// Lists of a domain's node, each with some items.
pub type Triggers = Vec<(&'static str, Vec<String>)>;

impl Tx<'_> {
    /// A domain's node, or a new one that is not written yet.
    pub fn node_of(&self, domain: &str) -> Result<Memory> {
        if let Some(node) = self.domain_node(domain)? {
            return self.load(&node.row.path);
        }
        let mut node = Memory::new(Kind::Domain).with("created", self.moment());
        self.name(&mut node, domain, domain)?;
        let usual = format!("{}/{domain}.md", self.folder(domain));
        if self.is_free(&usual) {
            node.path = usual;
        }
        Ok(node)
    }

    fn save_node(&mut self, domain: String, node: Memory, verb: &str) -> Result<String> {
        read::check_triggers(&node)?;
        self.did("domain", format!("{verb} {domain}"));
        self.save(node).map(|_| domain)
    }

    /// A domain that has a node already gains what is given.
    pub fn create_domain(
        &mut self,
        name: &str,
        revision: &Revision,
        triggers: &Triggers,
    ) -> Result<String> {
        let domain = self.domain(name)?;
        self.announce_if_new(&domain)?;
        let mut node = self.node_of(&domain)?;
        if self.domain_node(&domain)?.is_some() {
            self.notice(format!("the domain {domain} exists already"));
        } else if name.trim() != domain {
            node.set("title", name);
        }
        revision.apply(&mut node)?;
        triggers
            .iter()
            .for_each(|(key, items)| node.add_to_list(key, items.clone()));
        self.save_node(domain, node, "create")
    }

    pub fn update_domain(&mut self, name: &str, revision: &Revision) -> Result<String> {
        let domain = self.known_domain(name)?;
        let mut node = self.node_of(&domain)?;
        revision.apply(&mut node)?;
        self.save_node(domain, node, "update")
    }

    pub fn add_triggers(&mut self, name: &str, triggers: &Triggers) -> Result<String> {
        require_some(triggers)?;
        let domain = self.domain(name)?;
        self.announce_if_new(&domain)?;
        let mut node = self.node_of(&domain)?;
        triggers
            .iter()
            .for_each(|(key, items)| node.add_to_list(key, items.clone()));
        self.save_node(domain, node, "add triggers to")
    }

    pub fn remove_triggers(&mut self, name: &str, triggers: &Triggers) -> Result<String> {
        require_some(triggers)?;
        let domain = self.known_domain(name)?;
        let mut node = self.node_of(&domain)?;
        for (key, item) in triggers
            .iter()
            .flat_map(|(key, items)| items.iter().map(move |item| (key, item)))
        {
            let (going, staying): (Vec<_>, _) = node
                .list(key)
                .into_iter()
                .partition(|known| known.to_lowercase() == item.to_lowercase());
            if going.is_empty() {
                bail!("{domain} has no {item:?} among its {key}"; "see `memrepo domain get {domain}`");
            }
            node.set_list(key, staying);
        }
        self.save_node(domain, node, "remove triggers from")
    }

    /// An alias that another domain has is taken from it.
    pub fn add_alias(&mut self, name: &str, alias: &str) -> Result<String> {
        let (domain, owner) = (self.domain(name)?, self.domain(alias)?);
        let alias = slug::domain(alias);
        if alias == domain
            || self.index.any(&Filter {
                domains: vec![alias.clone()],
                ..Filter::default()
            })?
        {
            bail!("{alias} is a domain, and so cannot be an alias"; "join the two with `memrepo domain merge {alias} {domain}`");
        } else if owner != alias && owner != domain {
            self.quietly(|tx| tx.remove_alias(&alias))?;
        }
        let mut node = self.node_of(&domain)?;
        node.add_to_list("aliases", vec![alias]);
        self.save_node(domain, node, "add an alias to")
    }

    pub fn remove_alias(&mut self, alias: &str) -> Result<String> {
        let alias = slug::domain(alias);
        let Some(owner) = self
            .domain_nodes()?
            .iter()
            .find(|node| domains::aliases(node).contains(&alias))
        else {
            bail!("{alias} is no domain's alias"; "see `memrepo domain list`");
        };
        let mut node = owner.memory.clone();
        node.set_list(
            "aliases",
            node.list("aliases")
                .into_iter()
                .filter(|known| slug::domain(known) != alias)
                .collect(),
        );
        self.save_node(node.domain(), node, "remove an alias from")
    }

    /// Every slug stays, and the old name becomes an alias.
    pub fn rename_domain(&mut self, old: &str, new: &str) -> Result<String> {
        let (old, taken) = (self.known_domain(old)?, self.domain(new)?);
        let new = slug::domain(new);
        if new == old {
            bail!("the domain is named {new} already"; "to change how it is shown, use `memrepo domain update {new} --title`");
        } else if self.has_domain(&new)? || (taken != new && taken != old) {
            bail!("{new} is taken by the domain {taken}"; "join the two with `memrepo domain merge {old} {taken}`");
        }
        self.did("domain", format!("rename {old} to {new}"));
        self.move_domain(&old, new, "renamed")
    }

    /// `from` may be a folder whose name is an alias by now.
    pub fn merge_domains(&mut self, from: &str, into: &str) -> Result<String> {
        let literal = slug::domain(from);
        let from = if self.has_domain(&literal)? {
            literal
        } else {
            self.known_domain(from)?
        };
        let into = self.known_domain(into)?;
        if from == into {
            bail!("both names mean the domain {into}"; "name two different domains");
        }
        self.did("domain", format!("merge {from} into {into}"));
        self.move_domain(&from, into, "merged")
    }

    fn move_domain(&mut self, old: &str, new: String, reason: &str) -> Result<String> {
        if old == GLOBAL {
            bail!("global cannot be {reason}, since its rules would stop reaching agents"; "move single memories with `memrepo revise REF --domain {new}`");
        }
        let mut node = self.move_node(old, &new)?;
        if self.can_rewrite(&node)? {
            let mut aliases = node.list("aliases");
            aliases.retain(|alias| slug::domain(alias) != new);
            node.set_list("aliases", aliases);
            node.add_to_list("aliases", vec![old.into()]);
            self.put(node.with("updated", self.moment()))?;
        } else {
            self.notice(format!("{} cannot be changed, so {old} is no alias of {new}; once it is mended, add that with `memrepo domain alias`", node.path));
        }

        let folder = self.folder(&new);
        for file in self.index.files()? {
            let is_memory = path::is_memory(&file);
            let is_in_domain = (is_memory || file.contains('/') && !file.starts_with('.'))
                && path::domain(&file) == old;
            if !is_in_domain || self.is_free(&file) {
                continue;
            }
            let destination = format!("{folder}/{}", path::below_domain(&file));
            match self.obstacle(&file)? {
                Some(Objection::Excluded(Exclusion::Ignored)) => {}
                Some(why) => self.notice(format!("{file} stays where it is, since {why}")),
                // What it hides stays behind, on every clone, and would be committed without it.
                None if path::file_name(&file) == ".gitignore" => {
                    if self.is_free(&destination) {
                        self.set_origin(&destination, Origin::Moved(file.clone()));
                        self.put_file(&destination, self.store.read(&file)?)?;
                    }
                }
                None => match is_memory.then(|| self.load(&file)).transpose()? {
                    Some(mut memory) if self.can_rewrite(&memory)? => {
                        self.relocate(&mut memory, &destination)?;
                        self.put(memory)?;
                    }
                    _ => match self.move_file(&file, &destination) {
                        Err(error) if error.kind == ErrorKind::Failed => self
                            .notice(format!("{file} stays where it is, since {}", error.message)),
                        moved => moved?,
                    },
                },
            }
        }
        self.message.details.push(format!(
            "domain (was {old} → {new}): the domain was {reason}"
        ));
        Ok(new)
    }

    /// False for a file that is broken or held back, or whose front matter takes no new key.
    fn can_rewrite(&self, memory: &Memory) -> Result<bool> {
        let takes_slug = memory.text("slug").is_some()
            || memory
                .clone()
                .with("slug", memory.slug())
                .to_bytes()
                .is_ok();
        let is_on_disk = self.index.at_path(&memory.path)?.is_some();
        Ok(memory.problem.is_none()
            && takes_slug
            && !(is_on_disk && self.obstacle(&memory.path)?.is_some()))
    }

    /// The node that the new domain is to have. Where both have one, the old one's text stays as a document.
    fn move_node(&mut self, old: &str, new: &str) -> Result<Memory> {
        let mut node = self.node_of(new)?;
        let Some(mut leaving) = self.domain_node(old)?.map(|node| node.memory.clone()) else {
            return Ok(node);
        };
        if !self.can_rewrite(&leaving)? || !self.can_rewrite(&node)? {
            return Ok(node);
        }
        if self.domain_node(new)?.is_none() {
            self.relocate(&mut leaving, &node.path)?;
            return Ok(leaving);
        }
        for key in keys::WORD_LISTS {
            node.add_to_list(key, leaving.list(key));
            leaving.set(key, "");
        }
        if leaving.flag("always") {
            node.set("always", true);
        }
        let says_more = !leaving.body().is_empty()
            || leaving.text("why").is_some()
            || !leaving.edges().is_empty()
            || leaving
                .fields
                .iter()
                .any(|(key, _)| keys::rank(key).is_none());
        let is_linked = self
            .index
            .sources(self.resolve(&leaving.path)?.id)?
            .pop()
            .is_some();
        if says_more || is_linked {
            self.relocate(&mut leaving, &format!("{}/{old}.md", self.folder(new)))?;
            self.put(
                leaving
                    .with("kind", Kind::Document.name())
                    .with("always", ""),
            )?;
        } else {
            self.remove(&leaving)?;
        }
        Ok(node)
    }
}

fn require_some(triggers: &Triggers) -> Result<()> {
    if triggers.iter().all(|(_, items)| items.is_empty()) {
        bail!("no trigger was given"; "pass --keyword, --path, --repo or --exclude");
    }
    Ok(())
}
