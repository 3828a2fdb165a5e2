//! Registers the hooks and the MCP server in agents' settings, and keeps everything else there.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use crate::error::{AtPath, Error, Result, bail};
use crate::format::Source;
use crate::platform::Homes;
use crate::store::write_atomically;
use crate::text::shell_word;

const NAME: &str = "memrepo";
const HOOKS: [&str; 3] = ["session-start", "user-prompt-submit", "pre-tool-use"];
const HOOK_SECONDS: u32 = 20;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Agent {
    ClaudeCode,
    Codex,
    Gemini,
    Cursor,
    ClaudeDesktop,
}

/// How agents are to start us.
pub struct Launch {
    pub program: String,
    /// Names a store that is not the default.
    pub options: Vec<String>,
}

/// A settings file, and its new text if it has to change.
pub struct Edit {
    pub path: PathBuf,
    pub new_text: Option<String>,
}

impl Agent {
    fn folder(self, homes: &Homes) -> PathBuf {
        match self {
            Self::ClaudeCode => homes.claude(),
            Self::Codex => homes.codex(),
            Self::Gemini => homes.gemini(),
            Self::Cursor => homes.home.join(".cursor"),
            Self::ClaudeDesktop => homes.applications.join("Claude"),
        }
    }

    pub fn is_installed(self, homes: &Homes) -> bool {
        self.folder(homes).is_dir()
    }

    fn hooks_file(self, homes: &Homes) -> Option<PathBuf> {
        match self {
            Self::ClaudeCode | Self::Gemini => Some(self.folder(homes).join("settings.json")),
            Self::Codex => Some(self.folder(homes).join("hooks.json")),
            Self::Cursor | Self::ClaudeDesktop => None,
        }
    }

    fn server_file(self, homes: &Homes) -> PathBuf {
        self.folder(homes).join(match self {
            Self::ClaudeCode => return homes.claude_state(),
            Self::Codex => "config.toml",
            Self::Gemini => "settings.json",
            Self::Cursor => "mcp.json",
            Self::ClaudeDesktop => "claude_desktop_config.json",
        })
    }

    /// Each event's name, and the tools that it is limited to.
    fn events(self) -> [(&'static str, Option<&'static str>); 3] {
        match self {
            Self::Gemini => [
                ("SessionStart", None),
                ("BeforeAgent", None),
                (
                    "BeforeTool",
                    Some("read_file|read_many_files|write_file|replace"),
                ),
            ],
            Self::Codex => [
                ("SessionStart", None),
                ("UserPromptSubmit", None),
                ("PreToolUse", Some("apply_patch|Edit|Write")),
            ],
            _ => [
                ("SessionStart", None),
                ("UserPromptSubmit", None),
                ("PreToolUse", Some("Read|Edit|MultiEdit|Write|NotebookEdit")),
            ],
        }
    }

    /// What registering takes, or with no `launch` removing. It writes nothing.
    pub fn plan(self, homes: &Homes, launch: Option<&Launch>) -> Result<Vec<Edit>> {
        let (hooks, server) = (self.hooks_file(homes), self.server_file(homes));
        let mut paths: Vec<_> = hooks.iter().chain([&server]).collect();
        paths.dedup();
        paths
            .into_iter()
            .map(|path| {
                let old = read(path)?;
                let new_text = match self {
                    Self::Codex if *path == server => edit_toml(&old, launch),
                    _ => edit_json(&old, |settings| {
                        if Some(path) == hooks.as_ref() {
                            self.set_hooks(settings, launch)?;
                        }
                        if *path == server {
                            self.set_server(settings, launch)
                        } else {
                            Ok(())
                        }
                    }),
                };
                let refused = |error: Error| {
                    error
                        .within(path.display())
                        .hint("correct that file and run this again; nothing was changed")
                };
                Ok(Edit {
                    path: path.clone(),
                    new_text: new_text.map_err(refused)?,
                })
            })
            .collect()
    }

    fn set_server(self, settings: &mut Map<String, Json>, launch: Option<&Launch>) -> Result<()> {
        within(settings, "mcpServers", json!({}), |servers| {
            let servers = servers.as_object_mut()?;
            let Some(launch) = launch else {
                servers.shift_remove(NAME);
                return Some(());
            };
            let server = servers.entry(NAME).or_insert(json!({})).as_object_mut()?;
            server.extend(
                matches!(self, Self::ClaudeCode | Self::Cursor)
                    .then(|| ("type".into(), json!("stdio"))),
            );
            server.extend([
                ("command".into(), json!(launch.program)),
                ("args".into(), json!(launch.arguments(&["mcp"]))),
            ]);
            Some(())
        })
    }

    fn set_hooks(self, settings: &mut Map<String, Json>, launch: Option<&Launch>) -> Result<()> {
        let timeout = if self == Self::Gemini {
            HOOK_SECONDS * 1000
        } else {
            HOOK_SECONDS
        };
        within(settings, "hooks", json!({}), |events| {
            self.events()
                .into_iter()
                .zip(HOOKS)
                .try_for_each(|((event, tools), hook)| {
                    let wanted = launch.map(|launch| {
                        let command = launch.shell_command(&["hook", hook]);
                        let hook =
                            json!({ "type": "command", "command": command, "timeout": timeout });
                        let mut group = json!({ "hooks": [hook] });
                        tools
                            .into_iter()
                            .for_each(|tools| group["matcher"] = json!(tools));
                        group
                    });
                    within(events.as_object_mut()?, event, json!([]), |groups| {
                        groups.as_array_mut().map(|groups| set_hook(groups, wanted))
                    })
                    .ok()
                })
        })
    }

    /// The programs that this agent's settings start as our hooks.
    pub fn hooked_programs(self, homes: &Homes) -> Vec<String> {
        let settings: Json = self
            .hooks_file(homes)
            .and_then(|file| serde_json::from_str(&read(&file).ok()?).ok())
            .unwrap_or_default();
        let groups = self
            .events()
            .into_iter()
            .filter_map(|(event, _)| settings["hooks"][event].as_array())
            .flatten();
        let mut programs: Vec<_> = groups
            .filter_map(|group| group["hooks"].as_array())
            .flatten()
            .filter_map(our_program)
            .collect();
        programs.dedup();
        programs
    }
}

impl Launch {
    fn arguments<'a>(&'a self, command: &[&'a str]) -> Vec<&'a str> {
        command
            .iter()
            .copied()
            .chain(self.options.iter().map(String::as_str))
            .collect()
    }

    fn shell_command(&self, command: &[&str]) -> String {
        [vec![self.program.as_str()], self.arguments(command)]
            .concat()
            .into_iter()
            .map(shell_word)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

fn our_program(hook: &Json) -> Option<String> {
    let words = shlex::split(hook["command"].as_str()?)?;
    let is_ours = Path::new(words.first()?)
        .file_name()?
        .to_str()?
        .starts_with(NAME)
        && words
            .windows(2)
            .any(|pair| pair[0] == "hook" && HOOKS.contains(&pair[1].as_str()));
    is_ours.then(|| words[0].clone())
}

/// Leaves just `wanted` of ours among an event's groups of hooks.
fn set_hook(groups: &mut Vec<Json>, mut wanted: Option<Json>) {
    groups.retain_mut(|group| {
        if wanted.take_if(|wanted| wanted == group).is_some() {
            return true;
        }
        let Some(hooks) = group
            .get_mut("hooks")
            .and_then(Json::as_array_mut)
            .filter(|hooks| !hooks.is_empty())
        else {
            return true;
        };
        hooks.retain(|hook| our_program(hook).is_none());
        !hooks.is_empty()
    });
    groups.extend(wanted);
}

/// Edits the value of a key. The key goes if that leaves it empty. `edit` gives None for a value of
/// the wrong shape.
fn within(
    object: &mut Map<String, Json>,
    key: &str,
    empty: Json,
    edit: impl FnOnce(&mut Json) -> Option<()>,
) -> Result<()> {
    let was_empty = object.get(key) == Some(&empty);
    let value = object.entry(key).or_insert(empty.clone());
    if edit(value).is_none() {
        bail!("`{key}` does not have the shape that this agent documents");
    } else if *value == empty && !was_empty {
        object.shift_remove(key);
    }
    Ok(())
}

fn read(path: &Path) -> Result<String> {
    let source = Source::decode(&if path.exists() {
        std::fs::read(path).at(path)?
    } else {
        Vec::new()
    });
    if source.lossy {
        bail!("{} is not UTF-8", path.display();
            "convert it and run this again; nothing was changed");
    }
    Ok(source.text)
}

fn edit_json(
    text: &str,
    edit: impl FnOnce(&mut Map<String, Json>) -> Result<()>,
) -> Result<Option<String>> {
    let old: Map<_, _> = serde_json::from_str(if text.trim().is_empty() { "{}" } else { text })
        .map_err(|error| Error::new(format!("not a JSON object: {error}")))?;
    let mut new = old.clone();
    edit(&mut new)?;
    Ok((new != old).then(|| format!("{:#}\n", Json::Object(new))))
}

fn edit_toml(text: &str, launch: Option<&Launch>) -> Result<Option<String>> {
    let mut document: toml_edit::DocumentMut = text
        .parse()
        .map_err(|error| Error::new(format!("not TOML: {error}")))?;
    let old = document.to_string();
    let mut implicit = toml_edit::Table::new();
    implicit.set_implicit(true);
    let misshapen = || Error::new("`mcp_servers` is not a table of tables");
    let servers = document
        .entry("mcp_servers")
        .or_insert(implicit.into())
        .as_table_like_mut()
        .ok_or_else(misshapen)?;
    if let Some(launch) = launch {
        let server = servers
            .entry(NAME)
            .or_insert(toml_edit::table())
            .as_table_like_mut()
            .ok_or_else(misshapen)?;
        server.insert("command", toml_edit::value(&launch.program));
        server.insert(
            "args",
            toml_edit::value(toml_edit::Array::from_iter(launch.arguments(&["mcp"]))),
        );
    } else {
        servers.remove(NAME);
    }
    Ok(Some(document.to_string()).filter(|new| *new != old))
}

impl Edit {
    /// A file that is a symlink, as dotfile managers make them, stays one.
    pub fn apply(&self) -> Result<()> {
        let path = self.path.canonicalize().unwrap_or(self.path.clone());
        self.new_text
            .as_ref()
            .map_or(Ok(()), |text| write_atomically(&path, text.as_bytes()))
    }
}
