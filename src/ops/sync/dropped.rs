//! What sync does about a remote whose history was rewritten by something other than `erase`.

use super::report::Synced;
use crate::error::{Error, Result, bail};
use crate::store::sync::remote;
use crate::store::sync::rewritten::{self, Dropped};
use crate::store::{Allow, Change, Git, Oid, Parsed, Upstream};
use crate::stores::OpenStore;
use crate::stores::Stores;
use crate::text::{count, some_of};

const COMMITS_SHOWN: usize = 5;

/// The user's choice of what to do if the remote's history was rewritten.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum IfRewritten {
    #[default]
    Stop,
    Follow,
    Restore,
}

/// Applies the user's choice if the remote has dropped commits. Succeeds only if it is then safe to merge
/// and push.
pub fn settle(
    open: &mut OpenStore,
    upstream: &Upstream,
    theirs: Option<Oid>,
    choice: IfRewritten,
    report: &mut Synced,
) -> Result<()> {
    let (store, git) = (open.store().clone(), open.store().git()?);
    let former = rewritten::former_tips(&store, &git, upstream);
    if former.is_empty() {
        return Ok(());
    }
    if let Some(theirs) = theirs
        && let Some(dropped) = Dropped::find(&git, &former, theirs)?
    {
        let commits = count(dropped.commits.len(), "commit");
        match choice {
            IfRewritten::Stop => {
                // The old tips are saved, since git's reflog expires and the user may not answer before it
                // does.
                rewritten::remember(&store, &former)?;
                return Err(question(open, &git, upstream, &dropped, theirs)?);
            }
            IfRewritten::Restore => report.notes.push(format!(
                "put back the {commits} that the remote had dropped"
            )),
            IfRewritten::Follow => {
                let writer = open.writer()?;
                open.with_fresh_index(|open| {
                    open.commit_hand_edits(&writer, Allow::default(), None)
                })?;
                let before = git.head()?;
                for (path, draft) in dropped.carry_over(&writer, theirs)? {
                    report.notes.push(format!("your edit of {path} would have brought back what the remote dropped, and is kept in {}", draft.display()));
                }
                report.note_arrivals(&git, before)?;
                let old = before.map(|id| id.to_string()).unwrap_or_default();
                report.notes.push(format!("followed the remote, without the {commits} that it dropped; git keeps them here for a month as {old:.8}, and `memrepo erase --text -` removes a secret from them now"));
            }
        }
    }
    rewritten::forget(&store, &git, upstream);
    Ok(())
}

pub fn question(
    open: &OpenStore,
    git: &Git,
    upstream: &Upstream,
    dropped: &Dropped,
    theirs: Oid,
) -> Result<Error> {
    let mut message = format!(
        "sync stopped, since the history of {} was rewritten, and it has dropped {}:",
        upstream.url,
        count(dropped.commits.len(), "commit")
    );
    for commit in dropped.commits.iter().take(COMMITS_SHOWN) {
        message += &format!(
            "\n  {:.8} {}",
            commit.id.to_string(),
            Parsed::new(&commit.message).subject
        );
    }
    if dropped.commits.len() > COMMITS_SHOWN {
        message += &format!("\n  and {} more", dropped.commits.len() - COMMITS_SHOWN);
    }
    let (gone, changed): (Vec<_>, Vec<_>) = dropped
        .files(git, theirs)?
        .into_iter()
        .partition(|diff| diff.change() == Change::Deleted);
    for (what, diffs) in [
        ("it no longer has", gone),
        ("it has another version of", changed),
    ] {
        let names: Vec<_> = diffs
            .iter()
            .map(|diff| diff.latest().slug().unwrap_or(diff.latest().path.clone()))
            .collect();
        if !names.is_empty() {
            message += &format!("\n{what} {}", some_of(&names, 10));
        }
    }
    let store = match open.store().is_own() {
        true => String::new(),
        false => format!(" --store {}", open.name()),
    };
    Ok(Error::new(message).hint(format!("if that was meant, `memrepo sync --follow-remote{store}` drops them here too, and keeps your unsent work; if not, `memrepo sync --restore-remote{store}` puts them back; you can go on working meanwhile")))
}

/// The name of the store that `choice` applies to: the store whose sync has stopped at a rewritten remote,
/// or else the first store.
pub fn asking_store(stores: &Stores, choice: IfRewritten) -> Result<String> {
    let waits = |open: &&OpenStore| {
        !rewritten::remembered(open.store()).is_empty()
            && remote::sync_failure(open.store()).is_some()
    };
    let names: Vec<_> = stores
        .each()
        .iter()
        .filter(waits)
        .map(OpenStore::name)
        .collect();
    if names.len() > 1 && choice != IfRewritten::Stop {
        bail!("the remotes of several stores were rewritten: {}", some_of(&names, 10); "answer for each with --store NAME");
    }
    Ok(names
        .first()
        .copied()
        .unwrap_or(stores.first().name())
        .into())
}
