//! Tells whether cited code is still as it was, and if it is not in its place, where it went.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::cache::{Cache, Table};
use super::file::{self, CodeFile};
use super::history::{History, Known, PathState, SHALLOW};
use super::outline::{self, Language};
use super::repo::CodeRepo;
use super::verdict::{self, CodeState, Verdict};
use crate::format::citation::{self, Citation};
use crate::format::{hash, path};
use crate::platform::process::map_in_parallel;

/// How long the caller can wait.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// Code that was looked for since the last commit is not looked for again.
    Hook,
    Read,
    /// With no time limit to speak of.
    Full,
}

pub struct Checker {
    pub repo: Rc<CodeRepo>,
    cache: Cache,
    effort: Effort,
    known: Known,
    uncommitted: OnceCell<Option<u64>>,
}

/// A verdict, and what it holds for.
#[derive(Serialize, Deserialize)]
struct Kept {
    stamp: i64,
    /// For code that was not in its place: HEAD, and the state of the uncommitted files.
    search: Option<(Option<String>, Option<u64>)>,
    verdict: Verdict,
}

fn key(citation: &Citation) -> String {
    format!(
        "{} {}",
        citation.hash.as_deref().unwrap_or_default(),
        citation.at
    )
}

impl Checker {
    pub fn new(repo: Rc<CodeRepo>, cache: Option<&Path>, effort: Effort) -> Self {
        Self {
            repo,
            cache: Cache::open(cache),
            effort,
            known: Known::default(),
            uncommitted: OnceCell::new(),
        }
    }

    fn limit(&self) -> Duration {
        Duration::from_secs(if self.effort == Effort::Full { 3600 } else { 2 })
    }

    fn history(&self) -> Option<History<'_>> {
        Some(History {
            root: self.repo.root(),
            git: self.repo.git()?,
            cache: &self.cache,
            limit: self.limit(),
            known: &self.known,
        })
    }

    /// A verdict for each.
    pub fn citations(&self, citations: &[&Citation]) -> Vec<Verdict> {
        let root = self.repo.root();
        let stamps: Vec<_> = citations
            .iter()
            .map(|citation| file::stamp(root, citation.path()))
            .collect();
        let kept = citations
            .iter()
            .zip(&stamps)
            .map(|(citation, stamp)| self.kept(citation, (*stamp)?));
        let mut verdicts: Vec<_> = kept.collect();
        let open: Vec<_> = (0..citations.len())
            .filter(|&at| verdicts[at].is_none())
            .collect();
        let asked: Vec<_> = open.iter().map(|&at| citations[at]).collect();

        let mut found = judge(
            root,
            asked.iter().map(|citation| (citation.path(), *citation)),
        );
        let was_lost: Vec<_> = found
            .iter()
            .map(|verdict| verdict.state == CodeState::Gone)
            .collect();
        let lost = asked
            .iter()
            .copied()
            .zip(&mut found)
            .filter(|(_, verdict)| verdict.state == CodeState::Gone);
        self.look_elsewhere(lost.collect());

        let mut facts = Vec::new();
        for ((at, verdict), was_lost) in open.into_iter().zip(found).zip(was_lost) {
            let (citation, now) = (citations[at], verdict.now.as_deref());
            facts.extend(now.map(|now| {
                (
                    Table::Moves,
                    format!("{}\n{}", citation::split(now).0, citation.path()),
                    citation.path().into(),
                )
            }));
            if let Some(stamp) = stamps[at].filter(|_| verdict.state != CodeState::Unknown) {
                let search = was_lost.then(|| (self.head(), self.uncommitted()));
                let kept = Kept {
                    stamp,
                    search,
                    verdict: verdict.clone(),
                };
                facts.push((
                    Table::Verdicts,
                    key(citation),
                    serde_json::json!(kept).to_string(),
                ));
            }
            verdicts[at] = Some(verdict);
        }
        self.cache.put(facts);
        verdicts.into_iter().flatten().collect()
    }

    fn kept(&self, citation: &Citation, stamp: i64) -> Option<Verdict> {
        let kept: Kept =
            serde_json::from_str(&self.cache.get(Table::Verdicts, &key(citation))?).ok()?;
        let holds = |(head, uncommitted): &(_, Option<_>)| {
            *head == self.head()
                && (self.effort == Effort::Hook
                    || (uncommitted.is_some() && *uncommitted == self.uncommitted()))
        };
        (kept.stamp == stamp && kept.search.as_ref().is_none_or(holds)).then_some(kept.verdict)
    }

    fn head(&self) -> Option<String> {
        self.repo.git()?.head()
    }

    /// A number that changes with any uncommitted file. None if that cannot be told now.
    fn uncommitted(&self) -> Option<u64> {
        *self.uncommitted.get_or_init(|| {
            let git = self.repo.git().filter(|_| self.effort != Effort::Hook)?;
            let paths = git.uncommitted(self.limit())?;
            let stamps = paths.iter().map(|path| file::stamp(self.repo.root(), path));
            Some(hash::hash((stamps.collect::<Option<Vec<_>>>()?, &paths)))
        })
    }

    /// For code that is not in its file: follows git's renames, and then looks for the same tokens.
    fn look_elsewhere(&self, mut lost: Vec<(&Citation, &mut Verdict)>) {
        let (root, Some(history)) = (self.repo.root(), self.history()) else {
            return;
        };
        for (citation, verdict) in lost
            .iter_mut()
            .filter(|(citation, _)| !file::exists(root, citation.path()))
        {
            match history.of_file(citation.path()) {
                PathState::Moved(new) => {
                    let there = judge(root, [(new.as_str(), *citation)]).remove(0);
                    if there.state != CodeState::Gone {
                        **verdict = there.found_at(citation.at_path(&new));
                    }
                }
                // Only a hash proves that the repository had it.
                PathState::Never if citation.hash.is_none() => {
                    **verdict = Verdict::unknown("this repository never had that file")
                }
                PathState::Unknown(why)
                    if citation.hash.is_none()
                        || (why == SHALLOW && citation.symbol().is_none()) =>
                {
                    **verdict = Verdict::unknown(why)
                }
                _ => {}
            }
        }
        lost.retain(|(citation, verdict)| citation.hash.is_some() && verdict.now.is_none());
        let candidates = self.candidates(
            &history,
            &lost
                .iter()
                .map(|(citation, _)| *citation)
                .collect::<Vec<_>>(),
        );
        let verdicts = judge(
            root,
            candidates
                .iter()
                .map(|(path, at)| (path.as_str(), lost[*at].0)),
        );
        for ((path, at), there) in candidates.iter().zip(verdicts) {
            let (citation, verdict) = &mut lost[*at];
            if there.state == CodeState::Current
                && verdict.now.is_none()
                && !history.had_twin(citation, path)
            {
                **verdict = there.found_at(citation.at_path(path));
            }
        }
    }

    /// The files that may hold each of these now, with its position.
    fn candidates(&self, history: &History, lost: &[&Citation]) -> Vec<(String, usize)> {
        let root = self.repo.root();
        let (by_symbol, whole): (Vec<_>, Vec<_>) = lost
            .iter()
            .enumerate()
            .partition(|(_, citation)| citation.symbol().is_some());
        let mut candidates = Vec::new();
        if !whole.is_empty() {
            let uncommitted = history.git.uncommitted(self.limit()).unwrap_or_default();
            for (at, citation) in whole {
                let namesakes = history
                    .tracked()
                    .iter()
                    .filter(|other| path::file_name(other) == path::file_name(citation.path()));
                let new = uncommitted.iter().filter(|other| {
                    Path::new(other).extension() == Path::new(citation.path()).extension()
                });
                candidates.extend(namesakes.chain(new).map(|path| (path.clone(), at)));
            }
        }
        let names: Vec<_> = by_symbol
            .iter()
            .filter_map(|(_, citation)| outline::parts(citation.symbol()).pop())
            .collect();
        let files = (!names.is_empty())
            .then(|| history.git.files_holding(&names, self.limit()))
            .flatten();
        let holding = map_in_parallel(&files.unwrap_or_default(), |path| {
            let is_alike = |citation: &Citation| {
                Language::of(citation.path()) == Language::of(path) && citation.path() != path
            };
            let alike: Vec<_> = by_symbol
                .iter()
                .filter(|(_, citation)| is_alike(citation))
                .collect();
            let text = alike
                .first()
                .and_then(|_| CodeFile::read(root, path).ok())
                .map(|file| file.text)
                .unwrap_or_default();
            let held = alike.into_iter().filter(|(_, citation)| {
                outline::parts(citation.symbol())
                    .iter()
                    .all(|part| text.contains(part))
            });
            held.map(|(at, _)| (path.clone(), *at)).collect::<Vec<_>>()
        });
        candidates.extend(holding.into_iter().flatten());
        candidates.sort();
        candidates
    }

    /// For a path in a text, which ends in `/` if it is a folder. None if it is nothing of this repository's.
    pub fn mention(&self, path: &str) -> Option<Verdict> {
        if file::exists(self.repo.root(), path) {
            return Some(CodeState::Current.into());
        }
        let history = self.history().filter(|_| file::is_inside(path))?;
        let state = if path.ends_with('/') {
            history.of_files(path, |_| true)
        } else {
            history.of_file(path)
        };
        let (end, inner) = (format!("/{path}"), |file: &String, end: &str| {
            file.ends_with(end) || (path.ends_with('/') && file.contains(end))
        });
        match state {
            // A word such as `self.name` has the form of a file's name too.
            PathState::Unknown(_) if !path.contains('/') => None,
            // It may mean a deeper file of that name, or one that each user makes for themselves.
            PathState::Gone
                if history.tracked().iter().any(|file| inner(file, &end))
                    || history.git.ignores(path) =>
            {
                None
            }
            state => verdict_of(state, |new| new),
        }
    }

    /// For a pattern of paths. None if it never matched a file here.
    pub fn pattern(&self, pattern: &str, matches: impl Fn(&str) -> bool) -> Option<Verdict> {
        let (root, history) = (self.repo.root(), self.history()?);
        let is_there = |path: &String| matches(path) && file::exists(root, path);
        let plain = pattern
            .trim()
            .trim_start_matches("./")
            .trim_start_matches('/');
        let wild = plain.find(['*', '?', '[', '{']);
        let folder = wild.map_or(plain, |wild| {
            &plain[..plain[..wild].rfind('/').map_or(0, |slash| slash + 1)]
        });
        if history.tracked().iter().any(is_there) || (wild.is_none() && file::exists(root, plain)) {
            return Some(CodeState::Current.into());
        }
        let state = match wild {
            Some(_) => history.of_files(folder, &matches),
            None => match history.of_file(plain) {
                PathState::Never => {
                    history.of_files(&format!("{}/", plain.trim_end_matches('/')), &matches)
                }
                state => state,
            },
        };
        let has_new_file = || {
            history
                .git
                .uncommitted(self.limit())
                .is_some_and(|paths| paths.iter().any(is_there))
        };
        match state {
            PathState::Gone | PathState::Moved(_) if has_new_file() => {
                Some(CodeState::Current.into())
            }
            state => verdict_of(state, |new| format!("{new}{}", &plain[folder.len()..])),
        }
    }

    /// Those of the cited paths that git has renamed to this file, or whose code was last seen to have moved to it.
    pub fn moved_to(&self, path: &str, mut cited: Vec<String>) -> BTreeSet<String> {
        let is_renamed = |old: &String| {
            self.history()
                .is_some_and(|history| history.of_file(old) == PathState::Moved(path.into()))
        };
        cited.retain(|old| !file::exists(self.repo.root(), old) && is_renamed(old));
        let seen = self.cache.below(Table::Moves, &format!("{path}\n"));
        seen.into_values().chain(cited).collect()
    }
}

fn verdict_of(state: PathState, place: impl Fn(String) -> String) -> Option<Verdict> {
    Some(match state {
        PathState::Never => return None,
        PathState::Unknown(why) => Verdict::unknown(why),
        PathState::Gone => CodeState::Gone.into(),
        // A folder whose files now stand at the root has no new name.
        PathState::Moved(new) => match place(new) {
            now if now.is_empty() => CodeState::Gone.into(),
            now => Verdict::from(CodeState::Current).found_at(now),
        },
    })
}

/// Holds each citation against a file, and reads each file once.
fn judge<'a>(
    root: &Path,
    pairs: impl IntoIterator<Item = (&'a str, &'a Citation)>,
) -> Vec<Verdict> {
    let mut by_file = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
    for (at, (path, citation)) in pairs.into_iter().enumerate() {
        by_file.entry(path).or_default().extend([(at, citation)]);
    }
    let files = Vec::from_iter(by_file);
    let verdicts = map_in_parallel(&files, |(path, (places, citations))| {
        places
            .clone()
            .into_iter()
            .zip(verdict::in_file(CodeFile::read(root, path), citations))
    });
    verdicts
        .into_iter()
        .flatten()
        .collect::<BTreeMap<_, _>>()
        .into_values()
        .collect()
}
