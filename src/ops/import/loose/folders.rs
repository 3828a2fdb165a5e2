//! Where agents leave memory files, and the domain that each folder's files belong in.

use std::collections::{BTreeSet, HashMap};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value as Json;

use crate::code::CodeRepo;
use crate::error::{self, AtPath};
use crate::format::path::INBOX;
use crate::format::{Source, json};
use crate::ops::import::batch::Skipped;
use crate::ops::import::source_files::{folder_name, project_around};
use crate::ops::read::GLOBAL;
use crate::platform::Homes;
use crate::store::disk;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Agent {
    ClaudeCode,
    ClaudeSubagent,
    Serena,
    #[serde(rename = "openclaw")]
    OpenClaw,
    Gemini,
    Codex,
    /// A folder that the user named.
    Dir,
}

impl Agent {
    /// The name of the host that writes these files.
    pub fn host(self) -> String {
        if self == Self::ClaudeSubagent {
            Self::ClaudeCode
        } else {
            self
        }
        .name()
    }

    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().into()
    }
}

#[derive(Debug, Clone)]
pub struct Folder {
    pub agent: Agent,
    /// The folder's path, which may also be that of a single file.
    pub path: PathBuf,
    pub domain: String,
    /// The code repository that the folder belongs to, if that is certain.
    pub repo: Option<String>,
    /// That repository's first commit, which tells it from others of its name.
    pub first_commit: Option<String>,
    /// Whether the user named this folder.
    pub is_named: bool,
}

impl Folder {
    fn new(agent: Agent, path: PathBuf, domain: &str) -> Self {
        Self {
            agent,
            path,
            domain: domain.into(),
            repo: None,
            first_commit: None,
            is_named: false,
        }
    }

    fn of_project(agent: Agent, path: PathBuf, project: &Path) -> Self {
        let repo = project_around(project)
            .or_else(|| CodeRepo::around(project).filter(|repo| repo.is_rooted_at(project)));
        let domain = folder_name(
            repo.as_ref()
                .filter(|repo| !repo.is_rooted_at(project))
                .map_or(project, CodeRepo::root),
        );
        let git = repo
            .as_ref()
            .and_then(CodeRepo::git)
            .filter(|git| !git.is_shallow());
        Self {
            repo: repo.as_ref().map(CodeRepo::name),
            first_commit: git.and_then(|git| git.first_commit()),
            ..Self::new(agent, path, &domain)
        }
    }

    /// A folder that the user named. Inside a repository, it belongs to that repository. Elsewhere its domain
    /// is its own name, or the name of the folder above if it is just called `memory`.
    fn named(path: &Path) -> Self {
        let path = std::path::absolute(path).unwrap_or(path.into());
        if let Some(repo) = project_around(&path) {
            return Self {
                is_named: true,
                ..Self::of_project(Agent::Dir, path, repo.root())
            };
        }
        let names = path
            .ancestors()
            .skip(usize::from(path.is_file()))
            .map(folder_name);
        let domain = names.into_iter().find(|name| {
            !name.starts_with('.')
                && !["memory", "memories"].contains(&name.to_lowercase().as_str())
        });
        Self {
            is_named: true,
            ..Self::new(Agent::Dir, path, domain.as_deref().unwrap_or(INBOX))
        }
    }
}

/// Reads a JSON settings file. Null if the file is missing or broken, and a broken one is added to `skipped`.
fn settings(file: &Path, skipped: &mut Vec<Skipped>) -> Json {
    let Ok(bytes) = std::fs::read(file) else {
        return Json::Null;
    };
    json::from_bytes(Source::decode(&bytes).text.as_bytes()).unwrap_or_else(|error| {
        skipped.push(Skipped::new(
            file.display(),
            format!("not JSON, so any folder that it names is passed over: {error}"),
        ));
        Json::Null
    })
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder)
        .min_depth(1)
        .max_depth(1)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    entries
        .filter(|entry| entry.file_type().is_dir())
        .map(walkdir::DirEntry::into_path)
        .collect()
}

/// Claude Code's name for a project's folder. Several paths give the same name, so it is never decoded.
fn encoded(path: &Path) -> String {
    let units = path.to_string_lossy().encode_utf16().collect::<Vec<_>>();
    units
        .into_iter()
        .map(|unit| {
            u8::try_from(unit)
                .ok()
                .filter(u8::is_ascii_alphanumeric)
                .map_or('-', char::from)
        })
        .collect()
}

/// The folders that a project's transcripts say their sessions ran in, and the repositories around
/// those.
fn transcript_folders(project: &Path) -> Vec<PathBuf> {
    let files = disk::entries(project).map(|entry| entry.path());
    let transcripts = files
        .filter(|file| file.extension().is_some_and(|end| end == "jsonl"))
        .take(50)
        .filter_map(|file| std::fs::File::open(file).ok());
    let folders = transcripts.filter_map(|file| {
        BufReader::new(file.take(1 << 20))
            .lines()
            .map_while(Result::ok)
            .find_map(|line| {
                Some(PathBuf::from(
                    json::from_bytes::<Json>(line.as_bytes()).ok()?["cwd"].as_str()?,
                ))
            })
    });
    folders
        .flat_map(|folder| folder.ancestors().map(Path::to_owned).collect::<Vec<_>>())
        .collect()
}

fn claude_project(project: &Path, known: &BTreeSet<PathBuf>, homes: &Homes) -> Folder {
    const CUT_AT: usize = 200;
    let name = project.file_name().unwrap_or_default().to_string_lossy();
    let memory = project.join("memory");
    let is_it = |path: &PathBuf| {
        encoded(path) == name
            || (name.len() > CUT_AT && encoded(path).get(..CUT_AT) == name.get(..CUT_AT))
    };
    let matches: BTreeSet<_> = known
        .iter()
        .cloned()
        .chain(transcript_folders(project))
        .filter(is_it)
        .collect();
    match matches.first().filter(|_| matches.len() == 1) {
        Some(path) => Folder::of_project(Agent::ClaudeCode, memory, path),
        None => Folder::new(
            Agent::ClaudeCode,
            memory,
            name.strip_prefix(&encoded(&homes.home))
                .filter(|rest| rest.len() > 1)
                .unwrap_or(&name),
        ),
    }
}

/// The folders that the user named. A folder that is an agent's, or lies inside an agent's, still counts as
/// that agent's.
pub fn named(paths: &[PathBuf], known: &[Folder]) -> error::Result<Vec<Folder>> {
    paths
        .iter()
        .map(|path| {
            let real = AtPath::at(path.canonicalize(), path)?;
            let owner = known.iter().find(|folder| {
                folder
                    .path
                    .canonicalize()
                    .is_ok_and(|theirs| real.starts_with(theirs))
            });
            let named = Folder::named(path);
            Ok(owner.map_or(named.clone(), |owner| Folder {
                path: named.path,
                is_named: true,
                ..owner.clone()
            }))
        })
        .collect()
}

/// The folders in which agents keep memory files. The projects that are searched are the one around `here`,
/// and those that Claude Code has been run in.
pub fn of_agents(homes: &Homes, here: &Path, skipped: &mut Vec<Skipped>) -> Vec<Folder> {
    use Agent::*;
    let skipped = std::cell::RefCell::new(skipped);
    let json = |file: &Path| settings(file, &mut skipped.borrow_mut());
    let (home, claude) = (&homes.home, homes.claude());
    let state = json(&homes.claude_state());
    let mut projects: BTreeSet<PathBuf> = state["projects"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(path, _)| path.into())
        .collect();
    projects.insert(CodeRepo::at(here).root().into());
    let expanded = |path: &Json| {
        path.as_str()
            .map(|path| home.join(path.strip_prefix("~/").unwrap_or(path)))
    };
    let chosen = |settings: PathBuf| expanded(&json(&settings)["autoMemoryDirectory"]);

    let with_memory = subfolders(&claude.join("projects"))
        .into_iter()
        .filter(|project| project.join("memory").is_dir());
    let mut folders: Vec<_> = with_memory
        .map(|project| claude_project(&project, &projects, homes))
        .collect();
    folders.extend(
        chosen(claude.join("settings.json")).map(|path| Folder::new(ClaudeCode, path, "claude")),
    );
    for agent in subfolders(&claude.join("agent-memory")) {
        folders.push(Folder::new(
            ClaudeSubagent,
            agent.clone(),
            &folder_name(&agent),
        ));
    }
    let workspace =
        expanded(&json(&home.join(".openclaw/openclaw.json"))["agents"]["defaults"]["workspace"])
            .unwrap_or(home.join(".openclaw/workspace"));
    folders.extend([
        Folder::new(Serena, home.join(".serena/memories/global"), GLOBAL),
        Folder::new(OpenClaw, workspace.join("MEMORY.md"), "openclaw"),
        Folder::new(OpenClaw, workspace.join("memory"), "openclaw"),
        Folder::new(Gemini, homes.gemini().join("GEMINI.md"), "gemini"),
        Folder::new(Codex, homes.codex().join("memories"), "codex"),
    ]);
    folders.extend(
        subfolders(&homes.gemini().join("tmp"))
            .into_iter()
            .map(
                |project| match std::fs::read_to_string(project.join(".project_root")) {
                    Ok(root) => {
                        Folder::of_project(Gemini, project.join("memory"), Path::new(root.trim()))
                    }
                    Err(_) => Folder::new(Gemini, project.join("memory"), "gemini"),
                },
            ),
    );
    for project in projects.iter().filter(|project| *project != home) {
        let own = ["settings.json", "settings.local.json"]
            .into_iter()
            .filter_map(|name| chosen(project.join(".claude").join(name)));
        let subagents = ["agent-memory", "agent-memory-local"]
            .into_iter()
            .flat_map(|name| subfolders(&project.join(".claude").join(name)));
        let all = own
            .map(|path| (ClaudeCode, path))
            .chain(subagents.map(|path| (ClaudeSubagent, path)));
        let all = all.chain([
            (ClaudeCode, project.join(".claude/memory")),
            (Serena, project.join(".serena/memories")),
            (Gemini, project.join("GEMINI.md")),
        ]);
        folders.extend(
            all.filter(|(_, path)| path.exists())
                .map(|(agent, path)| Folder::of_project(agent, path, project)),
        );
    }
    folders.retain(|folder| folder.path.exists());
    // Unrelated repositories may have the same folder name, so the later one's domain gets a suffix.
    let mut owners = HashMap::new();
    for folder in &mut folders {
        if let Some(commit) = &folder.first_commit
            && owners
                .entry(folder.domain.clone())
                .or_insert(commit.clone())
                != commit
        {
            folder.domain = format!("{}-{commit:.6}", folder.domain);
        }
    }
    folders
}

/// Where [`of_agents`] looks, for a user in whose folders it has found nothing.
pub fn places_searched(homes: &Homes) -> String {
    let [claude, gemini, codex] =
        [homes.claude(), homes.gemini(), homes.codex()].map(|folder| folder.display().to_string());
    format!(
        "{claude}/projects/*/memory, {gemini}, {codex}/memories, the folders of Serena and OpenClaw, and .claude/memory in this repository"
    )
}
