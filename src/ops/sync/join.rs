//! Chooses a store's remote, and refuses one that belongs to another store.
//!
//! A sync merges all of a store with its remote, so a slip in the address would publish every private
//! note. An address has many spellings, so the checks go by what the remote holds where they can.

use std::path::Path;

use crate::code::CodeRepo;
use crate::error::{Error, ErrorKind, Hint, Result, bail};
use crate::store::git::{raw, without_passwords};
use crate::store::sync::settings::{self, ORIGIN, upstream_settings};
use crate::store::sync::{proposal, remote, rewritten};
use crate::store::{CONFIG_PATH, Commit, Operation, PROJECT_FOLDER, Parsed};
use crate::store::{Git, OWN, Oid, PROJECT, Store, Upstream, Writer};
use crate::stores::{OpenStore, places};

/// The remote that a store had before it was given another.
#[derive(Default)]
pub struct Previous {
    /// The remote's address, including any password. None if there was no remote.
    url: Option<String>,
    /// The remote's branches as they were last fetched, and its former tips, which a forced push has
    /// replaced.
    branches: Vec<(String, Oid)>,
    former_tips: Vec<Oid>,
}

impl Previous {
    fn of(store: &Store, git: &Git, upstream: Option<&Upstream>) -> Result<Self> {
        let Some(upstream) = upstream else {
            return Ok(Self::default());
        };
        let mut branches = raw::references(git)?;
        branches
            .retain(|(name, _)| name.starts_with(&upstream.prefix()) && !name.ends_with("/HEAD"));
        Ok(Self {
            url: git
                .config()
                .get(&format!("remote.{}.url", upstream.remote))
                .map(str::to_owned),
            branches,
            former_tips: rewritten::former_tips(store, git, upstream),
        })
    }

    pub fn had_branches(&self) -> bool {
        !self.branches.is_empty()
    }

    pub fn address(&self) -> Option<String> {
        self.url.as_deref().map(without_passwords)
    }

    pub fn restore(self, open: &OpenStore) -> Result<()> {
        let writer = open.writer()?;
        match self.url {
            Some(url) => set_address(&writer, url)?,
            None => drop(writer.git.system().run(&["remote", "remove", ORIGIN])?),
        }
        let lines: String = self
            .branches
            .iter()
            .map(|(name, id)| format!("update {name} {id}\n"))
            .collect();
        writer
            .git
            .system()
            .feed(&["update-ref", "--stdin"], lines.as_bytes())?;
        rewritten::remember(open.store(), &self.former_tips)
    }
}

/// Returns the remote to sync with. If `url` is given, it becomes the store's remote, and if that is a
/// change, the previous remote is returned too.
pub fn choose_remote(open: &OpenStore, url: Option<&str>) -> Result<(Upstream, Option<Previous>)> {
    let writer = open.writer()?;
    let (store, git, mut previous) = (open.store(), &writer.git, None);
    if let Some(url) = url.map(str::trim) {
        if url.is_empty() || url.starts_with('-') {
            bail!("{url:?} is not the address of a remote"; "give any address that git takes");
        }
        // Git would look for a relative path in the store, and not where the user is.
        let url = std::path::absolute(url)
            .ok()
            .filter(|path| path.exists())
            .map_or(url.into(), |path| path.display().to_string());
        let address = without_passwords(&url);
        if let Some((name, _)) = other_stores(open).iter().find(|(_, other)| {
            Upstream::of_store(other).is_some_and(|theirs| is_same_address(&theirs.url, &address))
        }) {
            return Err(refusal(store, &address, Some(name)));
        }
        let old = Upstream::of(git, &writer.branch);
        if old.as_ref().is_none_or(|old| old.url != address) {
            previous = Some(Previous::of(store, git, old.as_ref())?);
        }
        set_address(&writer, url)?;
    }
    match Upstream::of(&store.git()?, &writer.branch) {
        Some(upstream) => Ok((upstream, previous)),
        None => bail!("the store has no remote"; Hint::GiveRemote),
    }
}

fn set_address(writer: &Writer, url: String) -> Result<()> {
    let old = Upstream::of(&writer.git, &writer.branch);
    if let Some(old) = old.filter(|old| old.url != without_passwords(&url)) {
        rewritten::forget(&writer.store, &writer.git, &old);
        remote::forget_branches(&writer.git, &old)?;
    }
    let fetch = format!("+refs/heads/*:refs/remotes/{ORIGIN}/*");
    let [tracks, _] = upstream_settings(&writer.branch, ORIGIN, "");
    let all = [
        (format!("remote.{ORIGIN}.url"), url),
        (format!("remote.{ORIGIN}.fetch"), fetch),
        tracks,
    ];
    settings::configure(&writer.store, &writer.lock, &all)
}

/// Fails if what was just fetched shows that the remote is not this store's. `is_moving` says that
/// the store has synced with another remote until now.
pub fn check_fetched(
    open: &OpenStore,
    git: &Git,
    upstream: &Upstream,
    theirs: Option<Oid>,
    is_moving: bool,
) -> Result<()> {
    let (store, url) = (open.store(), &upstream.url);
    let Some(theirs) = theirs else { return Ok(()) };
    let bases = git
        .head()?
        .map(|head| git.merge_bases(head, theirs))
        .transpose()?;
    // Shared history is checked only on a first sync, since stores that release 0.1.0 mixed up share their
    // history for good.
    let is_first = bases.is_none_or(|bases| bases.is_empty());
    if is_first
        && let Some((name, _)) = other_stores(open)
            .iter()
            .find(|(_, other)| shares_history(git, theirs, other))
    {
        return Err(refusal(store, url, Some(name)));
    } else if store.is_own() && is_shared(git, upstream, theirs, is_first)? {
        return Err(refusal(store, url, None));
    } else if !store.is_own()
        && is_first
        && is_moving
        && git.snapshot(Some(theirs))?.get(CONFIG_PATH)?.is_some()
    {
        let error = Error::new(format!(
            "{url} holds another store, and a sync would mix the two"
        ));
        return Err(error
            .hint("give an empty repository, or a copy of this store's")
            .with_kind(ErrorKind::WrongRemote));
    }
    Ok(())
}

/// Whether a remote shows signs that other people use it. The usual sign is the `shared = true` mark. While
/// the mark waits for review, or if it was turned down, proposals are the sign. For a code repository, the
/// sign is its project store.
fn is_shared(git: &Git, upstream: &Upstream, theirs: Oid, is_first: bool) -> Result<bool> {
    if remote::is_marked_shared(git, theirs)?
        || !git
            .references(&(upstream.prefix() + proposal::BRANCHES))?
            .is_empty()
    {
        return Ok(true);
    }
    let was_proposed =
        |commit: Commit| Parsed::new(&commit.message).operation() == Some(Operation::Propose);
    let project_config = format!("{PROJECT_FOLDER}/{CONFIG_PATH}");
    Ok(is_first
        && (git.snapshot(Some(theirs))?.get(&project_config)?.is_some()
            || git.commits(theirs).flatten().any(was_proposed)))
}

/// The user's other stores that can have a remote.
fn other_stores(open: &OpenStore) -> Vec<(String, Store)> {
    let is_this = |root: &Path| same_file::is_same_file(root, &open.store().root).unwrap_or(false);
    let others = places(open.settings()).unwrap_or_default().into_iter();
    let others = others.filter(|(name, root)| name != PROJECT && !is_this(root));
    others
        .filter_map(|(name, root)| Some((name, Store::open(&root).ok()?)))
        .collect()
}

/// Whether `commit` of `git` is an earlier or a later state of another store.
pub fn shares_history(git: &Git, commit: Oid, other: &Store) -> bool {
    let Ok(theirs) = other.git() else {
        return false;
    };
    let last_fetched = Upstream::of_store(other).and_then(|upstream| upstream.tip(&theirs).ok()?);
    let is_in =
        |git: &Git, tip: Oid, earlier: Oid| git.has_commit(earlier) && git.contains(tip, earlier);
    let mut tips = theirs.head().ok().flatten().into_iter().chain(last_fetched);
    tips.any(|tip| is_in(git, commit, tip) || is_in(&theirs, tip, commit))
}

/// Whether two addresses name the same remote. An empty remote has no history, so only its address
/// identifies it.
pub fn is_same_address(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|url| {
        let path = url.strip_prefix("file://").unwrap_or(url);
        let folder = [path.to_owned(), format!("{path}.git")]
            .iter()
            .find_map(|path| Path::new(path).canonicalize().ok());
        let url = folder.map_or(path.into(), |folder| folder.display().to_string());
        CodeRepo::name_of_remote(&url)
            .trim_end_matches('/')
            .to_lowercase()
    });
    a == b
}

/// The error for a remote that belongs to another store. `name` is what the user calls that store, if it is
/// one of theirs.
fn refusal(store: &Store, url: &str, name: Option<&str>) -> Error {
    let publishes = "and syncing your own store with it would publish all that is private";
    let (message, hint) = match name {
        Some(OWN) => (format!("{url} is your own store, with all that is private in it"), "give the shared store's address".into()),
        Some(name) if !store.is_own() => (format!("{url} is the store {name}, and a sync would mix the two"), "give this store's address".into()),
        Some(name) => (
            format!("{url} is the shared store {name}, {publishes}"),
            format!("give a private repository with `memrepo sync --remote URL`; `memrepo share REF --to {name}` hands over single memories"),
        ),
        None => (
            format!("{url} is a shared store, {publishes}"),
            "read it with `memrepo store add NAME URL`, and give your own store a private remote; if only you use it, take `shared = true` out of its .memrepo/config.toml with git".into(),
        ),
    };
    Error::new(message)
        .hint(hint)
        .with_kind(ErrorKind::WrongRemote)
}

#[cfg(test)]
mod tests {
    use super::is_same_address;

    #[test]
    fn an_address_is_known_under_its_usual_spellings() {
        for other in [
            "ssh://git@example.com:22/Team/notes",
            "https://me@example.com/team/notes.git/",
            "example.com:team/notes",
        ] {
            assert!(
                is_same_address("git@example.com:team/notes.git", other),
                "{other}"
            );
        }
        assert!(!is_same_address(
            "git@example.com:team/notes.git",
            "git@example.com:me/notes.git"
        ));
    }
}
