//! Replaces the remote's branches and tags with their rewritten forms.

use super::notice;
use super::rewrite::Rewriter;
use crate::error::Result;
use crate::store::commit::Writer;
use crate::store::git::{Git, Oid, raw};
use crate::store::sync::proposal;
use crate::store::sync::remote::{Replacement, Upstream};
use crate::text::some_of;

/// The remote branch for the notices of erasures that left the main branch unchanged. A notice on a
/// proposal's branch would be deleted with that branch, perhaps before a teammate has seen it.
pub const ERASURES: &str = "memrepo-erasures";

/// The remote's references, each under the full name that it has on the remote.
pub struct Remote {
    pub upstream: Upstream,
    /// The remote's branches and tags.
    references: Vec<(String, Oid)>,
    /// The references that only its host can change, such as `refs/pull/1/head`.
    hosts_own: Vec<(String, Oid)>,
}

impl Remote {
    /// The remote as of the last fetch, with its branches but no tags or other references.
    pub fn as_fetched(git: &Git, upstream: Upstream) -> Result<Self> {
        let prefix = upstream.prefix();
        let there = |(name, id): (String, Oid)| {
            Some((format!("refs/heads/{}", name.strip_prefix(&prefix)?), id))
        };
        let references = raw::references(git)?
            .into_iter()
            .filter_map(there)
            .collect();
        Ok(Self {
            upstream,
            references,
            hosts_own: Vec::new(),
        })
    }

    /// Adds what [`Upstream::fetch_tags`] has listed.
    pub fn add(&mut self, [tags, hosts_own]: [Vec<(String, Oid)>; 2]) {
        self.references.extend(tags);
        self.hosts_own = hosts_own;
    }

    pub fn tips(&self) -> impl Iterator<Item = Oid> {
        self.references.iter().map(|(_, id)| *id)
    }

    fn branch(&self, branch: &str) -> (String, Option<Oid>) {
        let name = format!("refs/heads/{branch}");
        let tip = self
            .references
            .iter()
            .find(|(other, _)| *other == name)
            .map(|(_, id)| *id);
        (name, tip)
    }

    /// Lists the references to replace on the remote. Each rewritten branch that clones may follow gets a
    /// notice on top. With `may_be_fetched`, a notice is pushed even if the remote no longer holds what is
    /// erased, since other clones still may.
    pub fn replacements(
        &self,
        writer: &Writer,
        rewriter: &Rewriter,
        may_be_fetched: bool,
    ) -> Result<Vec<Replacement>> {
        let mut all = Vec::new();
        for (name, old) in self
            .references
            .iter()
            .filter(|(_, id)| rewriter.new_id(*id) != *id)
        {
            let mut new = rewriter.new_id(*old);
            if name
                .strip_prefix("refs/heads/")
                .is_some_and(|branch| !branch.starts_with(proposal::BRANCHES))
            {
                new = notice::write(writer, rewriter, new)?;
            }
            all.push(Replacement {
                name: name.clone(),
                old: Some(*old),
                new,
            });
        }
        let [(main, main_tip), (name, old)] =
            [&self.upstream.branch, ERASURES].map(|branch| self.branch(branch));
        let is_told = all.iter().any(|one| one.name == main || one.name == name);
        if let Some(parent) = old
            .or(main_tip)
            .filter(|_| (may_be_fetched || !all.is_empty()) && !is_told)
        {
            all.push(Replacement {
                name,
                old,
                new: notice::write(writer, rewriter, parent)?,
            });
        }
        Ok(all)
    }

    /// Notes on the copies at the remote that no push can remove.
    pub fn out_of_reach(&self, rewriter: &Rewriter) -> Vec<String> {
        // A commit outside the rewritten history was not searched, so it may hold what is erased.
        let may_hold_it = |(_, id): &&(String, Oid)| rewriter.ids.get(id) != Some(id);
        let names: Vec<_> = self
            .hosts_own
            .iter()
            .filter(may_hold_it)
            .map(|(name, _)| rewriter.eraser.shown(name))
            .collect();
        let in_lfs = rewriter.found.in_lfs.iter().filter(|(_, (_, goes))| *goes);
        let in_lfs: Vec<_> = in_lfs.map(|(hash, _)| format!("{hash:.12}")).collect();
        let notes = [
            (!names.is_empty()).then(|| format!("the remote may still hold it under {}, which only its host can change; ask the host to remove them", some_of(&names, 10))),
            (!in_lfs.is_empty()).then(|| format!("the Git LFS server keeps its copy; ask its host to delete the objects that begin with {}", some_of(&in_lfs, 10))),
        ];
        notes.into_iter().flatten().collect()
    }
}
