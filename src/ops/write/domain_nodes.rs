//! Writes a domain's node, and chooses the domain for a new memory.

use crate::code::CodeRepo;
use crate::error::Result;
use crate::format::{Key, Kind, Memory, slug};
use crate::ops::read::{self, FIRST_COMMITS};
use crate::store::{Operation, Role};
use crate::stores::Tx;

/// A domain's node, or a new one that is not written yet.
pub fn node_of(tx: &Tx, domain: &str) -> Result<Memory> {
    if let Some(node) = tx.before.domain_node(domain)? {
        return tx.load(&node.row.path);
    }
    if let Some(written) = tx
        .written(&slug::of(domain, domain))
        .filter(|node| node.kind() == Kind::Domain)
    {
        return Ok(written);
    }
    let mut node = Memory::new(Kind::Domain).with(Key::Created, tx.moment());
    tx.name(&mut node, domain, domain)?;
    let usual = format!("{}/{domain}.md", tx.folder(domain));
    if tx.is_free(&usual) {
        node.path = usual;
    }
    Ok(node)
}

pub fn save_node(tx: &mut Tx, domain: String, mut node: Memory, verb: &str) -> Result<String> {
    read::check_triggers(&node)?;
    note_first_commit(tx, &mut node, tx.before.repo())?;
    tx.did(Operation::Domain, format!("{verb} {domain}"));
    tx.save(node).map(|_| domain)
}

/// Keeps `first_commits` in step with `repos`, as far as the repository at hand allows.
fn note_first_commit(tx: &Tx, node: &mut Memory, repo: Option<&CodeRepo>) -> Result<()> {
    let (repos, old) = (
        node.list(Key::Repos),
        tx.before.domain_node(&node.domain())?,
    );
    if old.is_some_and(|old| {
        old.memory
            .list(Key::Repos)
            .iter()
            .any(|name| !repos.contains(name))
    }) {
        node.set(FIRST_COMMITS, "");
    }
    if let Some(repo) = repo.filter(|repo| read::names_repo(node, repo)) {
        add_first_commit(node, repo);
    }
    Ok(())
}

/// Adds the repository's first commit to a node, to record that its `repos` mean this repository and no
/// other of the same name.
pub fn add_first_commit(node: &mut Memory, repo: &CodeRepo) {
    // A young repository's first commit is often amended, and git drops the old one in time. So while the
    // history is this short, the current first commit is added even if the node has one that git still
    // knows.
    const YOUNG_COMMITS: usize = 100;
    let first =
        repo.git().filter(|git| !git.is_shallow()).and_then(|git| {
            match read::shares_history(node, repo) {
                true => git.first_commit_within(YOUNG_COMMITS),
                false => git.first_commit(),
            }
        });
    if let Some(commit) = first.filter(|commit| !node.list(FIRST_COMMITS).contains(commit)) {
        node.add_to_list(FIRST_COMMITS, vec![commit]);
    }
}

/// Chooses the domain for a new memory. The code repository's own domain is used if no name is given, or if
/// the name is the repository's and no domain has it. That domain is created and bound to the repository on
/// first use.
pub fn domain_for_new(tx: &mut Tx, name: Option<&str>) -> Result<String> {
    let view = tx.everywhere;
    if let Some(name) = name {
        let domain = tx.before.domain(name)?;
        let is_guess = |repo: &CodeRepo| {
            let own = read::own_domain(view, repo).unwrap_or_default();
            // In a fork, the name of the original is a good guess too.
            let bound = view
                .domain_node(&own)
                .ok()
                .flatten()
                .map(|node| node.memory.list(Key::Repos));
            let is_named = |known: &String| format!("/{known}").ends_with(&format!("/{name}"));
            repo.has_name(name) || own == domain || bound.iter().flatten().any(is_named)
        };
        if domain == read::GLOBAL || view.has_domain(&domain)? || !view.repo().is_some_and(is_guess)
        {
            return bind_like_own(tx, &domain).map(|()| domain);
        }
    }
    let domain = read::default_domain(view)?;
    view.repo()
        .iter()
        .try_for_each(|repo| bind(tx, &domain, repo))
        .map(|()| domain)
}

/// Binds a domain that is new to a shared store to the current repository, if another of the user's stores
/// binds it so. Otherwise other people would get its memories everywhere, and its rules nowhere.
pub fn bind_like_own(tx: &mut Tx, domain: &str) -> Result<()> {
    let Some(repo) = tx.before.repo().filter(|_| !tx.before.store.is_own()) else {
        return Ok(());
    };
    if !tx.before.has_domain(domain)?
        && read::bound_domains(tx.everywhere, repo)?
            .iter()
            .any(|bound| bound == domain)
    {
        bind(tx, domain, repo)?;
    }
    Ok(())
}

/// Binds a domain to a repository in the domain's node. A project store is skipped, since all of it belongs
/// to its repository anyway, and a node there would make branches conflict.
pub fn bind(tx: &mut Tx, domain: &str, repo: &CodeRepo) -> Result<()> {
    let view = tx.before;
    if view.store.role != Role::Project {
        let mut node = node_of(tx, domain)?;
        if node.list(Key::Repos).is_empty() {
            view.notice(format!(
                "the domain {domain} now belongs to the repository {}",
                repo.name()
            ));
            node.add_to_list(Key::Repos, vec![repo.name()]);
        }
        note_first_commit(tx, &mut node, Some(repo))?;
        tx.quietly(|tx| save_node(tx, domain.into(), node, "bind"))?;
    }
    Ok(())
}
