//! Tells whether cited code is still as it was, and if it is not in its place, where it went.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::cache::{Cache, Table};
use super::file::{self, CodeFile};
use super::history::{History, Known, NOT_CHECKED_OUT, PathState, SHALLOW};
use super::outline::{self, Language};
use super::repo::CodeRepo;
use super::verdict::{self, CodeState, Verdict};
use crate::format::citation::{self, Citation};
use crate::format::{hash, path};
use crate::platform::process::map_in_parallel;

/// In a repository with more files, a hook does not search them all for code that has left its file.
const MAX_SEARCHED_BY_HOOK: usize = 3_000;
/// Only `check` parses more files than this to find where code went.
const MAX_CANDIDATES: usize = 300;

/// How long the caller can wait.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// The shortest limits. Missing code that was already searched for since the last commit is not searched
    /// for again.
    Hook,
    Read,
    /// Practically no time limit.
    Full,
}

pub struct Checker {
    pub repo: Rc<CodeRepo>,
    cache: Cache,
    effort: Effort,
    known: Known,
    uncommitted: OnceCell<Option<u64>>,
}

/// A cached verdict, with the state of the repository for which it is valid.
#[derive(Serialize, Deserialize)]
struct Cached {
    stamp: i64,
    /// HEAD and the hash of the uncommitted files at the time of the search, if the code had left its cited
    /// file.
    search: Option<(Option<String>, Option<u64>)>,
    /// The stamp of the file that the code has moved to.
    stamp_there: Option<i64>,
    /// Whether the search ran with `Effort::Full`, without the limits that hooks and reads have.
    #[serde(default)]
    is_thorough: bool,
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

    /// The time limit for each run of git.
    pub(super) fn limit(&self) -> Duration {
        match self.effort {
            Effort::Hook => Duration::from_millis(700),
            Effort::Read => Duration::from_secs(2),
            Effort::Full => Duration::from_secs(3600),
        }
    }

    fn parse_time(&self) -> Duration {
        match self.effort {
            Effort::Hook => Duration::from_millis(300),
            Effort::Read => Duration::from_secs(1),
            Effort::Full => file::PARSE_TIME,
        }
    }

    pub(super) fn history(&self) -> Option<History<'_>> {
        Some(History {
            root: self.repo.root(),
            git: self.repo.git()?,
            cache: &self.cache,
            limit: self.limit(),
            parse_time: self.parse_time(),
            known: &self.known,
        })
    }

    /// The verdict on each citation, in the same order. Cached verdicts are reused while they are valid.
    pub fn citations(&self, citations: &[&Citation]) -> Vec<Verdict> {
        let root = self.repo.root();
        let stamps: Vec<_> = citations
            .iter()
            .map(|citation| file::stamp(root, citation.path()))
            .collect();
        let cached = citations
            .iter()
            .zip(&stamps)
            .map(|(citation, stamp)| self.cached(citation, (*stamp)?));
        let mut verdicts: Vec<_> = cached.collect();
        let open: Vec<_> = (0..citations.len())
            .filter(|&at| verdicts[at].is_none())
            .collect();
        let asked: Vec<_> = open.iter().map(|&at| citations[at]).collect();

        let mut found = self.judge(asked.iter().map(|citation| (citation.path(), *citation)));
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
            if let Some(stamp) = stamps[at] {
                let search = was_lost.then(|| (self.head(), self.uncommitted()));
                let cached = Cached {
                    stamp,
                    search,
                    stamp_there: self.stamp_there(&verdict),
                    is_thorough: self.effort == Effort::Full,
                    verdict: verdict.clone(),
                };
                facts.push((
                    Table::Verdicts,
                    key(citation),
                    serde_json::json!(cached).to_string(),
                ));
            }
            verdicts[at] = Some(verdict);
        }
        self.cache.put(facts);
        verdicts.into_iter().flatten().collect()
    }

    fn stamp_there(&self, verdict: &Verdict) -> Option<i64> {
        file::stamp(self.repo.root(), citation::split(verdict.now.as_deref()?).0)
    }

    fn last_verdict(&self, citation: &Citation) -> Option<Cached> {
        serde_json::from_str(&self.cache.get(Table::Verdicts, &key(citation))?).ok()
    }

    fn cached(&self, citation: &Citation, stamp: i64) -> Option<Verdict> {
        // A caller with more time may find what was unknown, or seemed gone.
        let cached = self
            .last_verdict(citation)
            .filter(|cached| match cached.verdict.state {
                CodeState::Unknown => self.effort == Effort::Hook,
                CodeState::Gone => cached.is_thorough || self.effort != Effort::Full,
                _ => true,
            })?;
        let holds = |(head, uncommitted): &(_, Option<_>)| {
            *head == self.head()
                && (self.effort == Effort::Hook
                    || (uncommitted.is_some() && *uncommitted == self.uncommitted()))
        };
        let is_same_there = cached.verdict.now.is_none()
            || (cached.stamp_there.is_some()
                && cached.stamp_there == self.stamp_there(&cached.verdict));
        (cached.stamp == stamp && is_same_there && cached.search.as_ref().is_none_or(holds))
            .then_some(cached.verdict)
    }

    /// Checks each citation against the file that it is paired with, reading each file only once.
    fn judge<'a>(&self, pairs: impl IntoIterator<Item = (&'a str, &'a Citation)>) -> Vec<Verdict> {
        let mut by_file = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
        for (at, (path, citation)) in pairs.into_iter().enumerate() {
            by_file.entry(path).or_default().extend([(at, citation)]);
        }
        let (root, parse_time) = (self.repo.root(), self.parse_time());
        let files = Vec::from_iter(by_file);
        let verdicts = map_in_parallel(&files, |(path, (places, citations))| {
            places.clone().into_iter().zip(verdict::in_file(
                CodeFile::read(root, path).map(|file| file.parsed_within(parse_time)),
                citations,
            ))
        });
        verdicts
            .into_iter()
            .flatten()
            .collect::<BTreeMap<_, _>>()
            .into_values()
            .collect()
    }

    fn head(&self) -> Option<String> {
        self.repo.git()?.head()
    }

    /// A hash that changes whenever any uncommitted file does. None in a hook, if git fails or times out, or
    /// if a file changed too recently to have a stamp.
    fn uncommitted(&self) -> Option<u64> {
        *self.uncommitted.get_or_init(|| {
            let git = self.repo.git().filter(|_| self.effort != Effort::Hook)?;
            let paths = git.uncommitted(self.limit())?;
            let stamps = paths.iter().map(|path| file::stamp(self.repo.root(), path));
            Some(hash::hash((stamps.collect::<Option<Vec<_>>>()?, &paths)))
        })
    }

    /// Searches for cited code that is not in its file, and updates the verdicts. It follows git's renames,
    /// and then looks for the same tokens in other files and on other branches.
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
                    let there = self.judge([(new.as_str(), *citation)]).remove(0);
                    if there.state != CodeState::Gone {
                        **verdict = there.found_at(citation.at_path(&new));
                    }
                }
                // A citation with a hash proves that the code existed, so only one without a hash becomes
                // unknown.
                PathState::Never if citation.hash.is_none() => {
                    **verdict = Verdict::unknown("this repository never had that file")
                }
                PathState::Unknown(why)
                    if citation.hash.is_none()
                        || why == NOT_CHECKED_OUT
                        || (why == SHALLOW && citation.symbol().is_none()) =>
                {
                    **verdict = Verdict::unknown(why)
                }
                _ => {}
            }
        }
        lost.retain(|(citation, verdict)| {
            citation.hash.is_some()
                && verdict.now.is_none()
                && verdict.note.as_deref() != Some(NOT_CHECKED_OUT)
        });
        let candidates = self.candidates(
            &history,
            &lost
                .iter()
                .map(|(citation, _)| *citation)
                .collect::<Vec<_>>(),
        );
        let verdicts = self.judge(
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
        for (citation, verdict) in lost
            .iter_mut()
            .filter(|(_, verdict)| verdict.state == CodeState::Gone)
        {
            if let Some(branch) = history.branch_with(citation) {
                **verdict = Verdict::unknown(format!("it is only on the branch {branch}"));
            }
        }
    }

    /// The files that may now hold the code of the `lost` citations, each paired with the citation's index in
    /// `lost`.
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
        let symbols: Vec<_> = by_symbol.iter().map(|(_, citation)| **citation).collect();
        let holding = map_in_parallel(&self.files_to_search(history, &symbols), |path| {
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

    /// The files to search for symbols that have left their cited files: all files that contain the symbols'
    /// names. If that would take too long, the search covers only the files where the symbols were last
    /// found, the uncommitted files, and the files that were recently committed together with the cited ones.
    fn files_to_search(&self, history: &History, lost: &[&Citation]) -> Vec<String> {
        if lost.is_empty() {
            return Vec::new();
        }
        let names: Vec<_> = lost
            .iter()
            .filter_map(|citation| outline::parts(citation.symbol()).pop())
            .collect();
        let may_search_all =
            self.effort != Effort::Hook || history.tracked().len() <= MAX_SEARCHED_BY_HOOK;
        let holding = may_search_all
            .then(|| history.git.files_holding(&names, self.limit()))
            .flatten();
        if let Some(files) =
            holding.filter(|files| self.effort == Effort::Full || files.len() <= MAX_CANDIDATES)
        {
            return files;
        }
        let last_found = lost
            .iter()
            .filter_map(|citation| self.last_verdict(citation)?.verdict.now);
        let mut files: Vec<_> = last_found
            .map(|now| citation::split(&now).0.to_owned())
            .collect();
        files.extend(history.git.uncommitted(self.limit()).unwrap_or_default());
        let started = Instant::now();
        let left: BTreeSet<_> = lost.iter().map(|citation| citation.path()).collect();
        for path in left.iter().take_while(|_| started.elapsed() < self.limit()) {
            files.extend(
                history
                    .git
                    .changed_along_with(path, 3, self.limit())
                    .into_iter()
                    .take(MAX_CANDIDATES),
            );
        }
        files.truncate(MAX_CANDIDATES);
        files
    }

    /// A few lines that show how cited code has changed. There are none if git does not have the cited
    /// version.
    pub fn change(&self, citation: &Citation, verdict: &Verdict) -> Vec<String> {
        let path = verdict
            .now
            .as_deref()
            .map_or(citation.path(), |now| citation::split(now).0);
        let (key, stamp) = (key(citation), file::stamp(self.repo.root(), path));
        let cached = self
            .cache
            .get(Table::Changes, &key)
            .and_then(|text| serde_json::from_str::<(i64, Vec<String>)>(&text).ok());
        if let Some((_, lines)) = cached.filter(|(cached, lines)| {
            Some(*cached) == stamp && (!lines.is_empty() || self.effort == Effort::Hook)
        }) {
            return lines;
        }
        let lines = self
            .history()
            .and_then(|history| history.change(citation, path))
            .unwrap_or_default();
        self.cache.put(stamp.map(|stamp| {
            (
                Table::Changes,
                key,
                serde_json::json!((stamp, &lines)).to_string(),
            )
        }));
        lines
    }

    /// The cited paths whose code is now in the file `path`: those in `cited` that git renamed to it, and
    /// those whose code an earlier check found there.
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
