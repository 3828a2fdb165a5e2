//! Finds the rules files of a repository or a home folder, in the order in which hosts load them.

use std::path::{Path, PathBuf};

use super::occasion::{Occasion, Use};
use crate::code::rules_files::{
    self, CLAUDE_RULES, COPILOT_RULES, CURSOR_RULES, Import, OF_FOLDER, OF_USER, Target,
};
use crate::format::path;
use crate::ops::import::batch::Skipped;
use crate::ops::import::source_files::{Ignores, lenient, read_bytes, walker};

/// Where other hosts keep rules, in forms that are not read.
const OF_OTHER_HOSTS: [&str; 7] = [
    ".windsurfrules",
    ".windsurf/rules",
    ".clinerules",
    ".roo/rules",
    ".kiro/steering",
    ".continue/rules",
    ".junie/guidelines.md",
];

/// A rules file on disk. Through symlinks and `@path`, hosts may load it in several places.
pub struct RulesFile {
    pub real: PathBuf,
    pub uses: Vec<Use>,
    /// Whether the file lies in the source that the user named. Other files only count for the order of
    /// loading.
    pub is_wanted: bool,
}

pub struct Search<'a> {
    source: &'a Path,
    root: &'a Path,
    /// Whether the root is the user's home, and no project.
    is_users: bool,
    pub files: Vec<RulesFile>,
    pub skipped: Vec<Skipped>,
}

impl<'a> Search<'a> {
    pub fn run(source: &'a Path, root: &'a Path, is_users: bool) -> Self {
        let mut search = Self {
            source,
            root,
            is_users,
            files: Vec::new(),
            skipped: Vec::new(),
        };
        let mut found = Vec::new();
        for file in search
            .candidates()
            .into_iter()
            .filter(|file| file.is_file())
        {
            let path = search.path_of(&file);
            match rules_files::folder_of(&path).or((file == source).then_some("")) {
                Some(folder) => {
                    found.push((if is_users { "" } else { folder }.to_owned(), path, file))
                }
                None if path.starts_with(CURSOR_RULES) && file.starts_with(source) => {
                    search.skip(&path, "Cursor reads only .mdc files there");
                }
                None => {}
            }
        }
        found.sort_by_cached_key(|(folder, path, _)| {
            (
                folder.matches('/').count(),
                folder.clone(),
                rank_in_folder(path),
                path.clone(),
            )
        });
        found.dedup();
        for (folder, path, file) in found {
            search.add_with_imports(
                &file,
                Use {
                    path,
                    folder,
                    inherited: None,
                },
            );
        }
        for name in OF_OTHER_HOSTS
            .into_iter()
            .filter(|name| source == root && root.join(name).exists())
        {
            search.skip(name, "memrepo does not know this tool's rules; `import rules FILE` takes one file in, to apply always");
        }
        search
    }

    fn candidates(&self) -> Vec<PathBuf> {
        let root = self.root;
        let (named, lists) = match self.is_users {
            true => (&OF_USER[..], &[CLAUDE_RULES][..]),
            false => (
                &OF_FOLDER[..],
                &[CLAUDE_RULES, CURSOR_RULES, COPILOT_RULES][..],
            ),
        };
        // People keep their own rules out of git, so at the root it does not matter what git ignores.
        let mut walks: Vec<_> = lists
            .iter()
            .map(|list| {
                walker(&root.join(list), Ignores::None)
                    .follow_links(true)
                    .build()
            })
            .collect();
        if !self.is_users {
            let ignores = if root.join(".git").exists() {
                Ignores::Repo
            } else {
                Ignores::Own
            };
            walks.push(walker(root, ignores).build());
            walks.extend((self.source != root).then(|| walker(self.source, ignores).build()));
        }
        let walked = walks
            .into_iter()
            .flatten()
            .flatten()
            .map(ignore::DirEntry::into_path);
        let named = named.iter().map(|name| root.join(name));
        named.chain(walked).chain([self.source.into()]).collect()
    }

    /// A file's path from the root. A file of the user's that lies elsewhere goes by its name.
    fn path_of(&self, file: &Path) -> String {
        let name = Path::new(file.file_name().unwrap_or_default());
        let below = file.strip_prefix(self.root).unwrap_or(name);
        below
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    }

    fn add_with_imports(&mut self, file: &Path, own: Use) {
        let (is_wanted, skipped_before) = (file.starts_with(self.source), self.skipped.len());
        match file.canonicalize().ok().filter(|real| self.may_read(real)) {
            Some(real) => {
                let inherited = read_bytes(&real)
                    .ok()
                    .and_then(|bytes| Occasion::for_imports(&lenient(&bytes, false), &own));
                let of_imports = Use {
                    inherited,
                    ..own.clone()
                };
                self.add(real, own, is_wanted);
                for import in rules_files::imports(file) {
                    self.add_import(import, &of_imports, is_wanted);
                }
            }
            None => self.skip(
                &own.path,
                "it is a link to a file outside the repository; name that file to import it",
            ),
        }
        if !is_wanted {
            self.skipped.truncate(skipped_before);
        }
    }

    fn add_import(&mut self, Import { from, name, target }: Import, place: &Use, is_wanted: bool) {
        // If a file was skipped, such as a README or a private file, its imports are skipped too.
        if self.files.iter().all(|file| file.real != from) {
            return;
        }
        let reason = match target {
            Target::Text(real) if !self.may_read(&real) => {
                "it lies outside the repository; name that file to import it"
            }
            Target::Text(_) if path::stem(&name).eq_ignore_ascii_case("README") => {
                "a README is not a list of rules; `import rules FILE` takes it in all the same"
            }
            Target::Text(real) => {
                let path = self.path_of(&real);
                return self.add(
                    real,
                    Use {
                        path,
                        ..place.clone()
                    },
                    is_wanted,
                );
            }
            Target::Other => "it is code or data, not a list of rules",
            Target::Missing if is_meant_as_path(&name) => "there is no such file",
            Target::Missing => return,
        };
        self.skip(&format!("@{name} in {}", self.path_of(&from)), reason);
    }

    /// Whether a file may be imported. A repository must not be able to pull in a private file of the user's
    /// from outside it.
    fn may_read(&self, real: &Path) -> bool {
        self.is_users || real.starts_with(self.root)
    }

    fn add(&mut self, real: PathBuf, place: Use, is_wanted: bool) {
        match self.files.iter_mut().find(|file| file.real == real) {
            Some(file) if file.uses.contains(&place) => file.is_wanted |= is_wanted,
            Some(file) => {
                file.uses.push(place);
                file.is_wanted |= is_wanted;
            }
            None => self.files.push(RulesFile {
                real,
                uses: vec![place],
                is_wanted,
            }),
        }
    }

    fn skip(&mut self, what: &str, reason: &str) {
        if self.skipped.iter().all(|known| known.source != what) {
            self.skipped.push(Skipped::new(what, reason));
        }
    }
}

/// A file's place in the order of loading within its folder. Claude Code loads the main files, then the
/// folder of rules, and last the user's local file.
fn rank_in_folder(file: &str) -> usize {
    let below = &file[rules_files::folder_of(file).map_or(0, str::len)..];
    match OF_FOLDER
        .iter()
        .position(|name| name.eq_ignore_ascii_case(below))
    {
        Some(_) if below.ends_with(".local.md") => usize::MAX,
        Some(rank) => rank,
        None => OF_FOLDER.len(),
    }
}

/// Whether the word after an `@` is a path, and not a person, a package such as `@types/node` or an
/// annotation.
fn is_meant_as_path(name: &str) -> bool {
    path::as_markdown(name).is_some()
        || name.ends_with(".txt")
        || ["./", "../", "~/"]
            .iter()
            .any(|start| name.starts_with(start))
}
