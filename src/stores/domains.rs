//! Domains: their names, aliases and nodes.

use super::view::View;
use crate::error::{Error, ErrorKind, Hint, Result, bail};
use crate::format::{Key, Kind, path, slug};
use crate::index::Column;
use crate::index::{Entry, Filter, Order, State};
use crate::store::secrets;
use crate::text::nearest;

impl View<'_> {
    pub fn domain_nodes(&self) -> Result<&[Entry]> {
        if self.domains.get().is_none() {
            let rows = self
                .index
                .rows(&Filter::of_kind(Kind::Domain), Order::NewestFirst, None)?;
            let _ = self.domains.set(self.index.entries(rows)?);
        }
        Ok(self.domains.get().map_or(&[], Vec::as_slice))
    }

    pub fn domain_node(&self, domain: &str) -> Result<Option<&Entry>> {
        Ok(self
            .domain_nodes()?
            .iter()
            .filter(|node| node.row.domain == domain)
            // Several files may have the kind `domain`. The one named after the folder wins.
            .min_by_key(|node| (!node.row.is_own(), !path::is_domain_node(&node.row.path))))
    }

    /// Maps each alias of a domain to that domain's node.
    pub fn domain_aliases(&self) -> Result<std::collections::BTreeMap<String, &Entry>> {
        Ok(self
            .domain_nodes()?
            .iter()
            .flat_map(|node| aliases(node).into_iter().map(move |alias| (alias, node)))
            .collect())
    }

    /// Resolves a name like [`View::domain`], but fails if the domain does not exist.
    pub fn known_domain(&self, name: &str) -> Result<String> {
        let domain = self.domain(name)?;
        if !self.has_domain(&domain)? {
            if let Some(store) = other_stores_with(self, &domain)?
                .first()
                .filter(|_| !self.is_alone())
            {
                return Err(
                    Error::new(format!("the domain {domain} is in the store {store}"))
                        .hint(format!("add --store {store} to change it for everyone")),
                );
            }
            let missing = Error::new(format!(
                "there is no domain {domain}{}",
                self.near_domains(&domain)?
            ));
            return Err(missing
                .hint(Hint::ListDomains)
                .with_kind(ErrorKind::NotFound));
        }
        Ok(domain)
    }

    /// Each domain that has a live memory or a node, and the number of its memories.
    pub fn domain_counts(&self) -> Result<Vec<(String, usize)>> {
        let mut counts = self.index.count_by(Column::Domain, &Filter::default())?;
        for (domain, count) in &mut counts {
            *count -= self
                .domain_nodes()?
                .iter()
                .filter(|node| node.row.domain == *domain)
                .count();
        }
        Ok(counts)
    }

    /// The domain that a name or an alias stands for, whether or not it exists yet.
    pub fn domain(&self, name: &str) -> Result<String> {
        if name.trim().is_empty() {
            bail!("the domain is empty"; Hint::GiveDomain);
        } else if secrets::find_new(name, "").is_some() {
            bail!("the domain's name looks like a secret"; "choose another");
        }
        let wanted = slug::domain(name);
        let nodes = self.domain_nodes()?;
        let owner = nodes
            .iter()
            .find(|node| node.row.domain == wanted)
            .or_else(|| nodes.iter().find(|node| aliases(node).contains(&wanted)));
        Ok(owner.map_or(wanted, |node| node.row.domain.clone()))
    }

    /// A domain and its aliases. Another clone may have filed memories under an old name.
    pub fn domain_names(&self, name: &str) -> Result<Vec<String>> {
        let domain = self.domain(name)?;
        let nodes = self
            .domain_nodes()?
            .iter()
            .filter(|node| node.row.domain == domain);
        let mut names: Vec<_> = nodes.flat_map(aliases).collect();
        names.push(domain);
        Ok(names)
    }

    pub fn has_domain(&self, domain: &str) -> Result<bool> {
        self.index.any(&Filter::of_domain(domain, State::Any))
    }

    /// Tells the user of a new domain, since its name may be a typo.
    pub fn announce_if_new(&self, domain: &str) -> Result<()> {
        if !self.has_domain(domain)? {
            self.notice(format!("new domain {domain}{}", self.near_domains(domain)?));
        }
        Ok(())
    }

    /// Explains an empty answer that a misspelled domain caused.
    pub fn mention_if_unknown(&self, name: Option<&str>) -> Result<()> {
        if let Some(domain) = name.map(|name| self.domain(name)).transpose()?
            && !self.has_domain(&domain)?
        {
            self.notice(format!(
                "there is no domain {domain}{}",
                self.near_domains(&domain)?
            ));
        }
        Ok(())
    }

    pub fn near_domains(&self, domain: &str) -> Result<String> {
        let known = self
            .index
            .count_by(Column::Domain, &Filter::default())?
            .into_iter()
            .map(|(name, _)| name);
        let near = nearest(domain, known.collect());
        Ok(if near.is_empty() {
            String::new()
        } else {
            format!(" (did you mean {}?)", near.join(", "))
        })
    }
}

pub fn aliases(node: &Entry) -> Vec<String> {
    node.memory
        .list(Key::Aliases)
        .iter()
        .map(|alias| slug::domain(alias))
        .collect()
}

/// The names of the open stores outside this view that have the domain.
pub fn other_stores_with(view: &View, domain: &str) -> Result<Vec<String>> {
    let mut stores = Vec::new();
    for part in view
        .all
        .parts
        .iter()
        .filter(|part| view.index.part(&part.store).is_none())
    {
        let filter = Filter {
            domains: vec![domain.into()],
            store: Some(part.store.to_string()),
            ..Filter::default()
        };
        stores.extend(view.all.any(&filter)?.then(|| part.store.to_string()));
    }
    Ok(stores)
}
