//! Watches a store for changed files through the system's file events.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use notify::event::{AccessKind, AccessMode};
use notify::{Event, EventKind, RecursiveMode, Watcher};

use crate::platform;
use crate::store::layout::Store;
use crate::store::state::StateFile;

const TIMEOUT: Duration = Duration::from_secs(1);
/// The most changed paths that a watch tracks. A scan is quicker for any more.
pub const MAX_PATHS: usize = 2_000;

pub struct Watch {
    _watcher: notify::RecommendedWatcher,
    root: PathBuf,
    folders: HashSet<PathBuf>,
    /// The folder for marker files. Events arrive in order, so once a file made here is reported, all earlier
    /// edits have been.
    markers: PathBuf,
    markers_made: u64,
    markers_seen: Receiver<PathBuf>,
    /// The paths that changed since the last call of `changes`. None once events were lost or too many paths
    /// changed.
    changed: Arc<Mutex<Option<BTreeSet<PathBuf>>>>,
}

impl Watch {
    /// Starts recording the changes to a store's files. None if the system cannot watch the store reliably.
    pub fn start(store: &Store) -> Option<Self> {
        (platform::EVENTS_ARE_ORDERED && platform::is_local(&store.root)).then_some(())?;
        let root = store.root.canonicalize().ok()?;
        let markers = store
            .state(StateFile::Watch)
            .child("markers/marker")
            .prepare()
            .ok()?
            .parent()?
            .canonicalize()
            .ok()?;
        let (changed, (sender, markers_seen)) =
            (Arc::new(Mutex::new(Some(BTreeSet::new()))), mpsc::channel());
        let noted = changed.clone();
        let own_marker = markers.join(format!("{}-", std::process::id()));
        let marker_folder = markers.clone();
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            let mut noted = noted.lock().unwrap_or_else(PoisonError::into_inner);
            let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
                return *noted = None;
            };
            let is_read = event.kind.is_access()
                && event.kind != EventKind::Access(AccessKind::Close(AccessMode::Write));
            for path in event.paths.into_iter().filter(|_| !is_read) {
                if !path.starts_with(&marker_folder) {
                    noted
                        .iter_mut()
                        .for_each(|paths| paths.extend([path.clone()]));
                } else if path
                    .as_os_str()
                    .as_encoded_bytes()
                    .starts_with(own_marker.as_os_str().as_encoded_bytes())
                {
                    let _ = sender.send(path);
                }
            }
            noted.take_if(|paths| paths.len() > MAX_PATHS);
        })
        .ok()?;
        watcher.watch(&markers, RecursiveMode::NonRecursive).ok()?;
        // Each folder is watched before it is listed, so that none made meanwhile is missed.
        let (mut folders, mut waiting) = (HashSet::new(), vec![root.clone()]);
        while let Some(folder) = waiting.pop() {
            watcher.watch(&folder, RecursiveMode::NonRecursive).ok()?;
            let entries = std::fs::read_dir(&folder).ok()?.flatten();
            waiting.extend(
                entries
                    .filter(|entry| {
                        entry.file_type().is_ok_and(|kind| kind.is_dir())
                            && entry.file_name() != ".git"
                    })
                    .map(|entry| entry.path()),
            );
            folders.insert(folder);
        }
        Some(Self {
            _watcher: watcher,
            root,
            folders,
            markers,
            markers_made: 0,
            markers_seen,
            changed,
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The files that changed since the last call, up to this instant. None if only a scan can
    /// tell, after which this watch is of no more use.
    pub fn changes(&mut self) -> Option<Vec<String>> {
        self.markers_made += 1;
        let marker = self
            .markers
            .join(format!("{}-{}", std::process::id(), self.markers_made));
        std::fs::File::create(&marker).ok()?;
        let is_seen = std::iter::from_fn(|| self.markers_seen.recv_timeout(TIMEOUT).ok())
            .any(|seen| seen == marker);
        std::fs::remove_file(&marker).ok().filter(|()| is_seen)?;
        let paths = std::mem::take(
            self.changed
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .as_mut()?,
        );
        paths
            .iter()
            .map(|path| {
                let changes_others = self.folders.contains(path)
                    || path.is_dir()
                    // A folder with `.git` in it is another repository, and no part of the store.
|| path.ends_with(".git") || path.ends_with(".gitignore")
                    || path.extension().is_some_and(|end| end == "icloud");
                Some(
                    path.strip_prefix(&self.root)
                        .ok()
                        .filter(|_| !changes_others)?
                        .to_str()?
                        .replace(std::path::MAIN_SEPARATOR, "/"),
                )
            })
            .collect()
    }
}
