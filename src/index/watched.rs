//! Brings the index up to date by asking a server's watcher, and scans only if that cannot tell.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::database::Database;
use super::refresh::{self, Progress, Scanned};
use crate::error::Result;
use crate::store::worktree::monitor::{self, Token};
use crate::store::{Membership, Store};

const KEY: &str = "fresh_until";

#[derive(PartialEq, Serialize, Deserialize)]
struct Fresh {
    token: Token,
    /// The hash of the ignore rules from outside the store, whose changes no watcher sees.
    rules: u64,
}

/// Brings the index up to date. Returns the paths that could not be looked at.
pub fn refresh(
    index: &Database,
    store: &Store,
    patience: Duration,
    progress: Progress,
) -> Result<Vec<(String, String)>> {
    let scan = || refresh::from_scan(index, store, Scanned::of(store), progress);
    let Ok(git) = store.git() else { return scan() };
    let members = Membership::new(store, Some(&git));
    let (rules, old) = (members.root().rules_hash, index.meta::<String>(KEY)?);
    let old = old
        .and_then(|text| serde_json::from_str::<Fresh>(&text).ok())
        .filter(|old| old.rules == rules);
    let head = git.head().ok().flatten();
    let Some(answer) = monitor::ask(store, old.as_ref().map(|old| &old.token), patience) else {
        return scan();
    };
    let skipped = match answer.paths {
        Some(mut paths) => {
            paths.extend(refresh::paths_indexed_from_head(index)?);
            paths.sort();
            paths.dedup();
            if !paths.is_empty() {
                refresh::from_paths(index, store, &git, head, paths, progress)?;
            }
            refresh::apply_git_only_changes(index, store, &git, &members, progress)
                .map(|()| Vec::new())?
        }
        None => scan()?,
    };
    // Only a scan reports unreadable paths, so a store that has any keeps no token and is scanned again next
    // time.
    let new = Some(Fresh {
        token: answer.token,
        rules,
    })
    .filter(|_| skipped.is_empty());
    if new != old {
        index.write(|| index.set_meta(KEY, serde_json::json!(new).to_string()))?;
    }
    Ok(skipped)
}
