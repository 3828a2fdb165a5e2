//! The files of instructions that agents load by themselves, such as `CLAUDE.md`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::repo::work_tree_root;
use crate::format::{self, Key, Memory, Source, markdown, path, rules_block, rules_text, wording};
use crate::store::disk;

/// The prefix of an imported rule's source id. The whole id is `rules:ORIGIN/PATH#SECTION`.
pub const TOOL: &str = "rules";
/// The rules files in a home folder, which are for all of a user's projects.
pub const OF_USER: [&str; 3] = [".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md"];
/// The rules files that any folder of a project may have, in the order of loading. They apply to the files
/// below that folder.
pub const OF_FOLDER: [&str; 8] = [
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "GEMINI.md",
    ".cursorrules",
    ".github/copilot-instructions.md",
    "CLAUDE.local.md",
];
pub const CLAUDE_RULES: &str = ".claude/rules";
pub const CURSOR_RULES: &str = ".cursor/rules";
pub const COPILOT_RULES: &str = ".github/instructions";
/// Claude Code follows a chain of `@path` imports for this many steps.
const MAX_IMPORT_DEPTH: usize = 4;

/// Which rules files one host loads.
#[derive(Debug, Clone, Copy, Default)]
pub struct Reader {
    /// The files that the host reads in the home folder.
    pub of_user: &'static [&'static str],
    /// The files that the host reads in each folder of a project.
    pub of_folder: &'static [&'static str],
    /// The files that the host reads if the project's root has none of `of_folder`.
    pub fallback: &'static [&'static str],
    /// The folder of rule files that the host reads, such as `.cursor/rules`, and the extension of those
    /// files.
    pub list: Option<(&'static str, &'static str)>,
    /// Whether the host takes in the files that are named with `@path`.
    pub follows_imports: bool,
    pub reads_above_root: bool,
    /// Whether the host reads only the first of `of_folder` that a folder has.
    pub reads_one_per_folder: bool,
    /// Whether the host reads no file below the folder that it was started in.
    pub skips_subfolders: bool,
}

/// The path of the file that a rule was imported from.
pub fn source_path(rule: &Memory) -> Option<&str> {
    let (_, place) = rule
        .source("id")?
        .strip_prefix(TOOL)?
        .strip_prefix(':')?
        .split_once('/')?;
    Some(place.rsplit_once('#')?.0)
}

/// The folder that a rules file applies to, which is empty or ends in `/`. None if `file` is not a rules
/// file.
pub fn folder_of(file: &str) -> Option<&str> {
    let lower = file.to_ascii_lowercase();
    let is_at = |at: &usize| *at == 0 || lower[..*at].ends_with('/');
    let lists = [
        (CLAUDE_RULES, ".md"),
        (CURSOR_RULES, ".mdc"),
        (COPILOT_RULES, ".instructions.md"),
    ];
    let in_list = lists
        .iter()
        .filter(|(_, ending)| lower.ends_with(ending))
        .find_map(|(list, _)| lower.find(&format!("{list}/")).filter(is_at));
    // Below the root, letter case has to match, since a page of the docs may well be called `agents.md`.
    let is_spelled_so = |name: &str, at: usize| at == 0 || file.ends_with(name);
    let by_name = |name: &&str| {
        Some(lower.strip_suffix(&name.to_ascii_lowercase())?.len())
            .filter(is_at)
            .filter(|at| is_spelled_so(name, *at))
    };
    Some(&file[..in_list.or_else(|| OF_FOLDER.iter().filter_map(by_name).min())?])
}

/// Whether writing to a file saves something for later sessions, as with `CLAUDE.md` or a host's own memory.
pub fn is_agents_memory(file: &Path) -> bool {
    let file = file.to_string_lossy().replace('\\', "/");
    let is_in_hosts_folder = ["/.claude/", "/.gemini/", "/.codex/"]
        .iter()
        .any(|folder| file.contains(folder));
    folder_of(&file).is_some()
        || (is_in_hosts_folder && file.contains("memor") && file.ends_with(".md"))
}

pub fn text(file: &Path) -> Option<String> {
    let source =
        Source::decode(&disk::read_file(&file.canonicalize().ok()?, format::MAX_BYTES).ok()??);
    Some(if source.has_only_cr_line_ends() {
        source.text.replace('\r', "\n")
    } else {
        source.text
    })
}

/// An `@path` in a rules file.
pub struct Import {
    /// The file that contains the `@path`.
    pub from: PathBuf,
    /// The path as it is written there.
    pub name: String,
    pub target: Target,
}

/// What an `@path` leads to.
pub enum Target {
    /// A file of prose, by its real path.
    Text(PathBuf),
    /// A file of code or data, such as `package.json`.
    Other,
    Missing,
}

/// Every `@path` import of a file, direct or not, in the order of loading: each import is followed by its own
/// imports.
pub fn imports(file: &Path) -> Vec<Import> {
    let mut found = Vec::new();
    // Imported paths are relative to a symlink's target, not to the symlink.
    if let Ok(real) = file.canonicalize() {
        add_imports(&real, 0, &mut vec![real.clone()], &mut found);
    }
    found
}

/// Whether a file's name suggests prose. `NOTES` and `.cursorrules` do, and `Makefile` and `.env` do not.
fn is_prose(file: &str) -> bool {
    let name = path::file_name(file).to_ascii_lowercase();
    path::as_markdown(file).is_some()
        || name.ends_with(".txt")
        || name.ends_with("rules")
        || !(name.contains('.') || name.ends_with("file"))
}

fn add_imports(file: &Path, depth: usize, seen: &mut Vec<PathBuf>, found: &mut Vec<Import>) {
    for name in rules_text::imported_paths(&text(file).unwrap_or_default()) {
        let place = match name.strip_prefix("~/").zip(etcetera::home_dir().ok()) {
            Some((below, home)) => home.join(below),
            None => file.with_file_name("").join(&name),
        };
        let target = match place.canonicalize() {
            Ok(real) if seen.contains(&real) || !real.is_file() => continue,
            Ok(real) if is_prose(&name) => Target::Text(real),
            Ok(_) => Target::Other,
            Err(_) => Target::Missing,
        };
        let next = match &target {
            Target::Text(real) => Some(real.clone()),
            _ => None,
        };
        seen.extend(next.clone());
        found.push(Import {
            from: file.into(),
            name,
            target,
        });
        if let Some(next) = next.filter(|_| depth + 1 < MAX_IMPORT_DEPTH) {
            add_imports(&next, depth + 1, seen, found);
        }
    }
}

/// A file, followed by the prose files that it imports.
pub fn with_imports(file: PathBuf) -> Vec<PathBuf> {
    let texts = imports(&file)
        .into_iter()
        .filter_map(|import| match import.target {
            Target::Text(real) => Some(real),
            _ => None,
        });
    [file].into_iter().chain(texts).collect()
}

/// The rules files that an agent in a repository has loaded, or will load when it needs them.
pub struct Loaded {
    reader: Reader,
    root: PathBuf,
    /// Where the agent works.
    folder: PathBuf,
    home: Option<PathBuf>,
    /// A cache of the lines in each folder's rules files. The flag in the key says whether the files in the
    /// reader's `list` folder are included.
    known: RefCell<HashMap<(PathBuf, bool), Vec<String>>>,
}

impl Loaded {
    pub fn new(reader: Reader, folder: &Path) -> Self {
        let folder = folder.canonicalize().unwrap_or(folder.into());
        let root = work_tree_root(&folder).unwrap_or(&folder).into();
        Self {
            reader,
            root,
            folder,
            home: etcetera::home_dir().ok(),
            known: RefCell::default(),
        }
    }

    /// Whether the agent already gets this rule from a rules file. The rule's text decides, so a copy, a
    /// symlink and an exported block count too, and a rule that was revised, or whose file is gone, does not.
    pub fn holds(&self, rule: &Memory) -> bool {
        let mut places: Vec<_> = self
            .folder
            .ancestors()
            .filter(|folder| folder.starts_with(&self.root) || self.reader.reads_above_root)
            .map(|folder| (folder.into(), false))
            .collect();
        places.extend(self.home.clone().map(|home| (home, false)));
        if let Some(source) = source_path(rule).filter(|_| !self.reader.skips_subfolders) {
            // A rule from a file that was imported with `@path` names its folder only in its `paths`.
            let paths = rule.list(Key::Paths);
            let in_paths = paths.iter().filter_map(|glob| glob.strip_suffix("/**"));
            let own = in_paths
                .filter(|_| folder_of(source).is_none())
                .chain([folder_of(source).unwrap_or_default()])
                .map(|folder| self.root.join(path::join("", folder).unwrap_or_default()));
            places.extend(own.chain(self.home.clone()).map(|folder| (folder, true)));
        }
        let mut known = self.known.borrow_mut();
        let has_text = places.into_iter().any(|place| {
            let read = |(folder, with_lists): &(PathBuf, bool)| {
                let texts = self
                    .files(folder, *with_lists)
                    .into_iter()
                    .filter_map(|file| text(&file));
                texts.flat_map(|text| rules_block::lines(&text)).collect()
            };
            rules_block::holds(known.entry(place).or_insert_with_key(read), rule)
        });
        has_text || self.has_newer(rule)
    }

    /// Whether the agent loads the file section that a rule was imported from, while the rule itself is
    /// unchanged since the import. The file then has the newer text.
    fn has_newer(&self, rule: &Memory) -> bool {
        let Some((source, title)) = source_path(rule)
            .and_then(|path| path::join("", path))
            .zip(rule.text(Key::Title))
        else {
            return false;
        };
        let (folder, file) = (
            self.root.join(folder_of(&source).unwrap_or_default()),
            self.root.join(&source),
        );
        let has_section = |text: String| {
            markdown::headings(&text).any(|heading| {
                title == heading.text || title.ends_with(&format!(": {}", heading.text))
            })
        };
        // An id that ends in `#` is that of the text before the first section.
        rule.source("id").is_some_and(|id| !id.ends_with('#'))
            && (!self.reader.skips_subfolders || self.folder.starts_with(&folder))
            && rule.source("hash") == Some(&wording::fingerprint(rule))
            && self.files(&folder, true).contains(&file)
            && text(&file).is_some_and(has_section)
    }

    fn files(&self, folder: &Path, with_lists: bool) -> Vec<PathBuf> {
        let present = |names: &[&str]| {
            names
                .iter()
                .map(|name| folder.join(name))
                .filter(|file| file.is_file())
                .collect::<Vec<_>>()
        };
        let is_home = self.home.as_deref() == Some(folder);
        let reader = self.reader;
        let mut files = present(if is_home {
            reader.of_user
        } else {
            reader.of_folder
        });
        if is_home && reader.of_user.is_empty() {
            return files;
        } else if !is_home
            && !reader
                .of_folder
                .iter()
                .any(|name| self.root.join(name).exists())
        {
            files.extend(present(reader.fallback));
        }
        if reader.reads_one_per_folder {
            files.truncate(1);
        }
        if let Some((list, extension)) = reader.list.filter(|_| with_lists) {
            let found = walkdir::WalkDir::new(folder.join(list))
                .follow_links(true)
                .into_iter()
                .flatten()
                .map(walkdir::DirEntry::into_path);
            files.extend(found.filter(|file| file.extension().is_some_and(|end| end == extension)));
        }
        if reader.follows_imports {
            files = files.into_iter().flat_map(with_imports).collect();
        }
        files
    }
}
