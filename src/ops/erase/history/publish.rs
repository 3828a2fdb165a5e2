//! Replaces the remote's branches and tags with their rewritten forms.

use super::notice;
use super::rewrite::Rewriter;
use crate::error::Result;
use crate::store::commit::Writer;
use crate::store::git::{Git, Oid, raw};
use crate::store::sync::proposal;
use crate::store::sync::remote::{Replacement, Upstream};

/// The remote's branches as they were last fetched, by their full names there.
pub fn branches(git: &Git, upstream: &Upstream) -> Result<Vec<(String, Oid)>> {
    let prefix = upstream.prefix();
    let there = |(name, id): (String, Oid)| {
        Some((format!("refs/heads/{}", name.strip_prefix(&prefix)?), id))
    };
    Ok(raw::references(git)?
        .into_iter()
        .filter_map(there)
        .collect())
}

/// What has to change on the remote. Each branch that clones may follow gets a notice on top.
pub fn replacements(
    writer: &Writer,
    rewriter: &Rewriter,
    remote: &[(String, Oid)],
) -> Result<Vec<Replacement>> {
    let mut all = Vec::new();
    for (name, old) in remote.iter().filter(|(_, id)| rewriter.new_id(*id) != *id) {
        let mut new = rewriter.new_id(*old);
        if name
            .strip_prefix("refs/heads/")
            .is_some_and(|branch| !branch.starts_with(proposal::BRANCHES))
        {
            for erasure in rewriter.eraser.erasures() {
                new = notice::write(writer, erasure, new)?;
            }
        }
        all.push(Replacement {
            name: name.clone(),
            old: *old,
            new,
        });
    }
    Ok(all)
}
