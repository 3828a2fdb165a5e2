//! Opens the digests for an operation, brought up to date.

use crate::code::CodeRepo;
use crate::error::{ErrorKind, Result};
use crate::sessions::update::{Outcome, Update};
use crate::sessions::{Config, Digests, Here, Ledger, STORE};
use crate::stores::{OpenStore, Settings, places};

pub(super) const NOT_KEPT: &str =
    "past sessions are not kept; `memrepo config set sessions.keep true` starts that";

/// Whether a store's name refers to the past sessions. A store that the user has added under that name
/// takes precedence.
pub fn is_meant(settings: &Settings, store: Option<&str>) -> bool {
    store == Some(STORE)
        && !places(settings).is_ok_and(|all| all.iter().any(|(name, _)| name == STORE))
}

pub fn is_reference(settings: &Settings, reference: &str) -> bool {
    is_meant(
        settings,
        reference.trim().split_once(':').map(|(store, _)| store),
    )
}

/// The up-to-date digests, which stay locked for as long as this value lives.
pub struct Kept {
    pub config: Config,
    pub digests: Digests,
    pub ledger: Ledger,
    /// The repository that the user is in, if any.
    pub here: Option<Here>,
    outcome: Outcome,
}

impl Kept {
    fn updated(store: &OpenStore, config: Config) -> Result<Self> {
        let timeout = store.settings().index_timeout();
        let (ledger, digests) = (
            Ledger::open(&config, timeout)?,
            Digests::open(&config, timeout)?,
        );
        let report = |done, total| store.report("Reading past sessions", done, total);
        let outcome = Update::new(&config, &ledger, &digests, store.now()).complete(&report)?;
        let repo = store
            .settings()
            .folder
            .as_deref()
            .and_then(CodeRepo::around);
        let here = repo.filter(|repo| {
            !repo.is_rooted_at(&config.home) && !repo.is_rooted_at(&store.store().root)
        });
        Ok(Self {
            here: here.as_ref().map(Here::of),
            config,
            digests,
            ledger,
            outcome,
        })
    }
}

/// Reads what is new in the transcripts, and runs `work`. None if the user has not agreed to keep sessions.
pub(super) fn with_digests<T>(
    store: &OpenStore,
    work: impl Fn(&Kept) -> Result<T>,
) -> Result<Option<T>> {
    let Some(load) = store.settings().sessions else {
        return Ok(None);
    };
    if !load()?.options.keep {
        return Ok(None);
    }
    let attempt = || {
        let kept = Kept::updated(store, load()?)?;
        kept.outcome
            .problems
            .iter()
            .take(3)
            .for_each(|problem| store.notice(problem.clone()));
        work(&kept)
    };
    let done = match attempt() {
        Err(error) if error.kind == ErrorKind::IndexDamaged => {
            Digests::discard_index(&load()?);
            attempt()
        }
        done => done,
    };
    // An error about the digests' index gets another kind, since the store would take it to be about its
    // own index.
    done.map(Some)
        .map_err(|error| match error.kind.is_about_index() {
            true => error
                .within("past sessions")
                .with_kind(ErrorKind::Failed)
                .hint("check the owner, permissions and free space of their folder"),
            false => error,
        })
}

/// Runs `with_digests` for work that returns a list. If sessions are not kept, tells the user so and
/// returns an empty list.
pub fn list_or_notice<T>(
    store: &OpenStore,
    work: impl Fn(&Kept) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    Ok(with_digests(store, work)?.unwrap_or_else(|| {
        store.notice(NOT_KEPT.into());
        Vec::new()
    }))
}

fn is_idle(store: &OpenStore) -> bool {
    store
        .settings()
        .kept_sessions()
        .is_none_or(|config| config.is_blank())
}

/// Brings the digests up to date with all transcripts, and returns the number of digests.
pub fn take_in(store: &OpenStore) -> Result<usize> {
    if is_idle(store) {
        return Ok(0);
    }
    Ok(with_digests(store, |kept| Ok(kept.digests.on_disk().len()))?.unwrap_or(0))
}

/// A line for each host whose sessions are not being kept, although the user wants that.
pub fn problems(store: &OpenStore) -> Vec<String> {
    if is_idle(store) {
        return Vec::new();
    }
    let found = with_digests(store, |kept| {
        let mut lines = kept.outcome.problems.clone();
        for agent in kept.config.hosts.iter().map(|host| host.agent()) {
            lines.extend(kept.ledger.unreadable(agent)?.map(|file| {
                format!("{agent} may have changed the format of its transcripts, since no conversation can be made out in {}; upgrade memrepo, or report this", file.display())
            }));
        }
        Ok(lines)
    });
    found.map_or_else(|error| vec![error.to_string()], Option::unwrap_or_default)
}

/// What to tell a user who switches past sessions off. None if nothing was kept.
pub fn how_to_delete(settings: &Settings) -> Option<String> {
    let folder = settings.sessions?().ok()?.digests_folder();
    folder.is_dir().then(|| {
        format!(
            "The digests of past sessions stay in {}. To delete them for good, delete that folder.",
            folder.display()
        )
    })
}
