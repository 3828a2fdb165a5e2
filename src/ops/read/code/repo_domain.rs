//! Which domains belong to a code repository.

use crate::code::CodeRepo;
use crate::error::Result;
use crate::format::{Key, Memory, digest, path, slug};
use crate::ops::read::rules::GLOBAL;
use crate::store::PROJECT;
use crate::stores::View;

pub use crate::format::keys::FIRST_COMMITS;

/// Whether a node's `repos` name this repository. Many folders are called `api`, so such a name counts unless
/// the recorded first commits show that another repository is meant.
pub fn names_repo(node: &Memory, repo: &CodeRepo) -> bool {
    let names = node.list(Key::Repos);
    let is_another = || {
        // A shallow clone lacks its first commit, so without a remote it has only its folder's name.
        let is_better_known = repo
            .git()
            .is_some_and(|git| !git.is_shallow() || repo.name().contains('/'));
        is_better_known
            && node.list(FIRST_COMMITS).len() >= names.len()
            && !shares_history(node, repo)
    };
    names
        .iter()
        .any(|name| repo.answers_to(name) && (name.contains('/') || !is_another()))
}

pub fn shares_history(node: &Memory, repo: &CodeRepo) -> bool {
    let commits = node.list(FIRST_COMMITS);
    !node.list(Key::Repos).is_empty()
        && repo
            .git()
            .is_some_and(|git| commits.iter().any(|id| git.has_commit(id)))
}

/// The domains that are bound to a repository, the likeliest to be its own first. Shared history counts only
/// if no domain names the repository, since projects that began from one template share their first commits.
pub fn bound_domains(view: &View, repo: &CodeRepo) -> Result<Vec<String>> {
    let nodes = view.domain_nodes()?.iter().filter(|node| !node.row.broken);
    let mut bound: Vec<_> = nodes
        .clone()
        .filter(|node| names_repo(&node.memory, repo))
        .collect();
    if bound.is_empty() {
        bound.extend(nodes.filter(|node| shares_history(&node.memory, repo)));
    }
    let name = slug::domain(&repo.short_names()[0]);
    bound.sort_by_cached_key(|node| {
        let repos = node.memory.list(Key::Repos).len();
        (
            node.row.domain != name,
            repos,
            node.row.created,
            &node.row.domain,
        )
    });
    Ok(bound
        .into_iter()
        .map(|node| node.row.domain.clone())
        .collect())
}

/// The domain in which a repository's memories go, which may not exist yet. If none is bound to it,
/// that is the first of its names that no other repository has taken.
pub fn own_domain(view: &View, repo: &CodeRepo) -> Result<String> {
    if let Some(bound) = bound_domains(view, repo)?
        .into_iter()
        .find(|name| name != GLOBAL)
    {
        return Ok(bound);
    }
    let [name, with_owner] = repo.short_names();
    for name in [name, with_owner] {
        let Ok(domain) = view.domain(&name) else {
            continue;
        };
        let node = view.domain_node(&domain)?;
        let is_taken = node.is_some_and(|node| !node.memory.list(Key::Repos).is_empty());
        if !is_taken && domain != GLOBAL && domain != path::INBOX {
            return Ok(domain);
        }
    }
    if repo.name().contains('/') {
        return Ok(format!("repo-{:.6}", digest(repo.name())));
    }
    // Repositories with no remote may have the same name, and differ only in their first commit.
    let name = slug::domain(&repo.short_names()[0]);
    Ok(format!("{name}-{:.6}", digest(repo.identity())))
}

/// Every name under which a repository's memories may be filed, aliases included.
pub fn repo_domains(view: &View, repo: &CodeRepo) -> Result<Vec<String>> {
    let mut domains = bound_domains(view, repo)?;
    if domains.is_empty() && repo.git().is_some() {
        let own = own_domain(view, repo)?;
        domains
            .extend((view.has_domain(&own)? || view.index.part(PROJECT).is_some()).then_some(own));
    }
    let names = domains.iter().map(|domain| view.domain_names(domain));
    Ok(names.collect::<Result<Vec<_>>>()?.concat())
}

/// Where a memory goes if no domain is named.
pub fn default_domain(view: &View) -> Result<String> {
    view.repo()
        .map_or(Ok(path::INBOX.into()), |repo| own_domain(view, repo))
}
