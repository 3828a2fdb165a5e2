//! The files of instructions that agents load by themselves, such as `CLAUDE.md`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::repo::work_tree_root;
use crate::format::{self, Key, Memory, Source, markdown, path, rules_block, wording};
use crate::store::disk;

/// What the source ids of imported rules begin with. Then come `:ORIGIN/PATH#SECTION`.
pub const TOOL: &str = "rules";
/// In a home folder, for all of a user's projects.
pub const OF_USER: [&str; 3] = [".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md"];
/// In any folder of a project, for the files below it.
pub const OF_FOLDER: [&str; 8] = [
    ".claude/CLAUDE.md",
    ".github/copilot-instructions.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    ".cursorrules",
];
pub const CLAUDE_RULES: &str = ".claude/rules";
pub const CURSOR_RULES: &str = ".cursor/rules";
pub const COPILOT_RULES: &str = ".github/instructions";
const MAX_IMPORT_DEPTH: usize = 4;

/// Which of these files one host loads.
#[derive(Debug, Clone, Copy, Default)]
pub struct Reader {
    /// In the home folder.
    pub of_user: &'static [&'static str],
    /// In each folder of a project.
    pub of_folder: &'static [&'static str],
    /// These too, if the project's root has none of `of_folder`.
    pub fallback: &'static [&'static str],
    /// A folder of rules, and their extension.
    pub list: Option<(&'static str, &'static str)>,
    /// It takes in the files that are named with `@path`.
    pub follows_imports: bool,
    pub reads_above_root: bool,
    /// Only the first of `of_folder` that is there.
    pub reads_one_per_folder: bool,
    /// It reads no file below the folder that it was started in.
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

/// The folder that a rules file is about, which is empty or ends in `/`. None for any other file.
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
    // A page of the docs may well be called `agents.md`.
    let is_spelled_so = |name: &str, at: usize| at == 0 || file.ends_with(name);
    let by_name = |name: &&str| {
        Some(lower.strip_suffix(&name.to_ascii_lowercase())?.len())
            .filter(is_at)
            .filter(|at| is_spelled_so(name, *at))
    };
    Some(&file[..in_list.or_else(|| OF_FOLDER.iter().find_map(by_name))?])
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
    Some(
        Source::decode(&disk::read_file(&file.canonicalize().ok()?, format::MAX_BYTES).ok()??).text,
    )
}

/// A file, and the Markdown files that it takes in with `@path`.
pub fn with_imports(file: PathBuf) -> Vec<PathBuf> {
    let (mut files, mut done) = (vec![file], 0);
    for _ in 0..MAX_IMPORT_DEPTH {
        for at in std::mem::replace(&mut done, files.len())..files.len() {
            let text = text(&files[at]).unwrap_or_default();
            let words = text.split("```").step_by(2).flat_map(str::split_whitespace);
            for name in words
                .filter_map(|word| word.strip_prefix('@'))
                .map(|name| name.trim_end_matches(['.', ',', ')']))
            {
                let named = files[at].with_file_name("").join(name).canonicalize().ok();
                files.extend(
                    named.filter(|named| {
                        path::as_markdown(name).is_some() && !files.contains(named)
                    }),
                );
            }
        }
    }
    files
}

/// What an agent that works in a repository has read, or will read when it needs to.
pub struct Loaded {
    reader: Reader,
    root: PathBuf,
    /// Where the agent works.
    folder: PathBuf,
    home: Option<PathBuf>,
    /// The lines of the files of each folder that has been looked at.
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

    /// This goes by the text, and so also covers a copy, a symlink and an exported block. And a rule
    /// that was revised, or whose file is gone, does not count.
    pub fn holds(&self, rule: &Memory) -> bool {
        let mut places: Vec<_> = self
            .folder
            .ancestors()
            .filter(|folder| folder.starts_with(&self.root) || self.reader.reads_above_root)
            .map(|folder| (folder.into(), false))
            .collect();
        places.extend(self.home.clone().map(|home| (home, false)));
        if let Some(source) = source_path(rule).filter(|_| !self.reader.skips_subfolders) {
            let own = self
                .root
                .join(path::join("", folder_of(source).unwrap_or_default()).unwrap_or_default());
            places.extend(
                [own]
                    .into_iter()
                    .chain(self.home.clone())
                    .map(|folder| (folder, true)),
            );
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

    /// Whether the agent loads the section that a rule came from, and only that has been edited since.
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
        if reader.follows_imports {
            files = files.into_iter().flat_map(with_imports).collect();
        }
        if let Some((list, extension)) = reader.list.filter(|_| with_lists) {
            let found = walkdir::WalkDir::new(folder.join(list))
                .into_iter()
                .flatten()
                .map(walkdir::DirEntry::into_path);
            files.extend(found.filter(|file| file.extension().is_some_and(|end| end == extension)));
        }
        files
    }
}
