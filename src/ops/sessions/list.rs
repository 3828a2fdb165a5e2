//! Lists past sessions by date.

use std::path::Path;

use serde_json::{Value as Json, json};

use super::access::list_or_notice;
use crate::error::Result;
use crate::format::session::{Digest, Place, Turn};
use crate::format::{Instant, Key, Kind, Memory, Moment};
use crate::index::sessions::DigestRow;
use crate::ops::read;
use crate::sessions::{STORE, reference};
use crate::stores::OpenStore;
use crate::text::count;

/// A first prompt that is shorter than this, such as "hi", says too little to be the title.
const LEAST_TITLE_CHARS: usize = 16;

#[derive(Default)]
pub struct Listing<'a> {
    pub since: Option<Moment>,
    pub until: Option<Moment>,
    /// Limits the list to the sessions that changed this file, or a file in this folder.
    pub file: Option<&'a str>,
    /// Whether to list the sessions of every repository. Outside a repository they are all listed anyway.
    pub is_everywhere: bool,
    pub limit: Option<usize>,
}

/// A summary of a session, or of those of its turns that were asked for.
pub struct Summary {
    /// The reference with which `show` reads the session from the first summarized turn on.
    pub reference: String,
    pub session: String,
    pub agent: String,
    pub place: Place,
    pub started: Instant,
    pub ended: Instant,
    pub title: String,
    /// The last prompt, unless that is the title.
    pub last_asked: Option<String>,
    pub prompts: usize,
    pub is_scripted: bool,
    pub files: Vec<String>,
    pub commits: Vec<String>,
}

impl Summary {
    /// Summarizes the turns of a digest that `is_wanted` accepts. None if it accepts none.
    pub(super) fn of(
        name: &str,
        digest: &Digest,
        is_wanted: impl Fn(usize, &Turn) -> bool,
    ) -> Option<Self> {
        let numbered = digest
            .turns
            .iter()
            .enumerate()
            .filter(|(number, turn)| is_wanted(*number, turn));
        let (numbers, turns): (Vec<_>, Vec<&Turn>) = numbered.unzip();
        let (first, last) = (*turns.first()?, *turns.last()?);
        let title = turns
            .iter()
            .find(|turn| turn.asked.chars().count() >= LEAST_TITLE_CHARS)
            .unwrap_or(&first)
            .title();
        let mut files = Vec::new();
        for file in turns.iter().flat_map(|turn| &turn.edited) {
            files.extend((!files.contains(file)).then(|| file.clone()));
        }
        Some(Self {
            reference: reference(name, numbers.first().copied().filter(|number| *number > 0)),
            session: digest.session.clone(),
            agent: digest.agent.clone(),
            place: digest.place.clone(),
            started: first.time,
            ended: if numbers.last() == Some(&(digest.turns.len() - 1)) {
                digest.ended
            } else {
                last.time
            },
            last_asked: Some(last.title()).filter(|last| *last != title),
            title,
            prompts: turns.len(),
            is_scripted: turns.iter().all(|turn| turn.is_scripted),
            files,
            commits: turns.iter().flat_map(|turn| turn.commits.clone()).collect(),
        })
    }

    /// The agent, the branch, and with `names_folder` the folder, in a few words.
    pub fn about(&self, names_folder: bool) -> String {
        let Place { folder, branch, .. } = &self.place;
        let folder = Path::new(folder).file_name().filter(|_| names_folder);
        let parts = [
            Some(self.agent.clone()),
            folder.map(|name| format!("in {}", name.display())),
            (!branch.is_empty()).then(|| format!("on {branch}")),
            self.is_scripted.then(|| "(run by a script)".into()),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(" ")
    }

    /// The JSON fields that a session has and a memory does not.
    pub fn facts(&self) -> Json {
        let given = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
        let Place {
            folder,
            repo,
            branch,
        } = &self.place;
        json!({
            "session": self.session, "agent": self.agent, "branch": given(branch), "files": self.files, "commits": self.commits,
            "folder": given(folder), "repo": given(repo).filter(|repo| !repo.starts_with('@')), "unattended": self.is_scripted,
        })
    }

    /// The object that `--json` prints: a memory's keys, and the [`Self::facts`].
    pub fn to_json(&self, body: &str) -> Json {
        let name = &self.reference[STORE.len() + 1..];
        let memory = Memory::new(Kind::Document).with(Key::Title, self.title.as_str());
        let own = json!({
            "slug": name, "id": self.reference, "domain": STORE, "path": format!("{}.md", name.split('#').next().unwrap_or(name)), "body": body,
            "created": Moment::At(self.started), "updated": Moment::At(self.ended), "superseded_by": null,
            "prompts": self.prompts, "last_asked": self.last_asked,
        });
        [own, self.facts()]
            .into_iter()
            .fold(json!(read::bare_object(STORE, &memory)), read::extended)
    }
}

/// Lists the matching sessions, newest first. A session that went on for days is summarized by only the
/// turns that lie within the dates.
pub fn list(store: &OpenStore, listing: &Listing) -> Result<Vec<Summary>> {
    let (since, until) = (
        listing.since.map_or(i64::MIN, Moment::unix),
        listing
            .until
            .map_or(i64::MAX, |until| until.end().timestamp()),
    );
    list_or_notice(store, |kept| {
        let here = kept.here.as_ref().filter(|_| !listing.is_everywhere);
        let from_root = |file: &str| {
            Some(
                kept.here
                    .as_ref()?
                    .relative(&store.settings().folder.as_ref()?.join(file)),
            )
        };
        let names: Vec<_> = listing
            .file
            .iter()
            .flat_map(|file| [from_root(file), Some(file.trim_start_matches("./").into())])
            .flatten()
            .collect();
        let is_wanted = |row: &DigestRow| row.ended >= since && row.started <= until;
        let (rows, elsewhere): (Vec<_>, Vec<_>) = kept
            .digests
            .index
            .newest(usize::MAX, is_wanted)?
            .into_iter()
            .partition(|row| here.is_none_or(|here| here.is(&row.place)));
        let mut found = Vec::new();
        for row in rows {
            let Some(digest) = kept.digests.read(&row.name)? else {
                continue;
            };
            let has_file = |turn: &Turn| {
                names.is_empty()
                    || turn
                        .edited
                        .iter()
                        .any(|file| names.iter().any(|name| is_named(&digest.place, file, name)))
            };
            // The last turn lasts until the session ends, so it may start before `since` and still reach
            // into the range.
            let end = |number: usize, turn: &Turn| {
                if number + 1 == digest.turns.len() {
                    row.ended
                } else {
                    turn.time.timestamp()
                }
            };
            found.extend(Summary::of(&row.name, &digest, |number, turn| {
                end(number, turn) >= since && turn.time.timestamp() <= until && has_file(turn)
            }));
        }
        if found.is_empty() && !elsewhere.is_empty() {
            store.notice(format!(
                "`memrepo sessions --all` also looks at {} of other folders",
                count(elsewhere.len(), "session")
            ));
        }
        found.sort_by_key(|summary| std::cmp::Reverse(summary.ended));
        found.truncate(listing.limit.unwrap_or(usize::MAX));
        Ok(found)
    })
}

/// Whether a name means an edited file: by its path, its folder, or the end of its path.
fn is_named(place: &Place, file: &str, name: &str) -> bool {
    let whole = Path::new(&place.folder).join(file);
    Path::new(file).starts_with(name) || whole.ends_with(name) || whole.starts_with(name)
}
