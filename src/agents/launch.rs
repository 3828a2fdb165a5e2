//! The command by which an agent starts memrepo.

use std::path::Path;

use serde_json::{Value as Json, json};

use super::agent::Agent;
use crate::text::shell_word;

pub const NAME: &str = "memrepo";

pub struct Launch {
    pub program: String,
    /// Names a store that is not the default.
    pub options: Vec<String>,
}

impl Launch {
    pub fn arguments<'a>(&'a self, command: &[&'a str]) -> Vec<&'a str> {
        command
            .iter()
            .copied()
            .chain(self.options.iter().map(String::as_str))
            .collect()
    }

    /// The `command` of a hook's entry, and `args` where no shell is to read it.
    pub fn hook_entry(&self, agent: Agent, hook: &str, on_windows: bool) -> Json {
        let words = [vec![self.program.as_str()], self.arguments(&["hook", hook])].concat();
        if !on_windows {
            return json!({ "command": words.into_iter().map(shell_word).collect::<Vec<_>>().join(" ") });
        }
        // Bash, PowerShell and cmd all read plain words with `/` alike.
        let words: Vec<_> = words
            .iter()
            .map(|word| word.trim_start_matches(r"\\?\").replace('\\', "/"))
            .collect();
        let is_plain = |word: &String| shell_word(word) == *word;
        if words.iter().all(is_plain) {
            json!({ "command": words.join(" ") })
        } else if agent == Agent::ClaudeCode {
            // Its shell is Git Bash or PowerShell, and no quoting suits both.
            json!({ "command": words[0], "args": words[1..] })
        } else {
            // PowerShell takes typographic quotes for quotes too.
            let doubled = |word: &String| {
                word.chars()
                    .flat_map(|c| std::iter::repeat_n(c, 1 + usize::from("'‘’‚‛".contains(c))))
                    .collect::<String>()
            };
            let quoted = words.iter().map(|word| {
                if is_plain(word) {
                    word.clone()
                } else {
                    format!("'{}'", doubled(word))
                }
            });
            json!({ "command": format!("& {}", quoted.collect::<Vec<_>>().join(" ")) })
        }
    }
}

/// The program and the hook that an entry starts, if it is one of ours.
pub fn our_hook(entry: &Json) -> Option<(String, String)> {
    let command = entry["command"].as_str()?;
    let words = match (entry["args"].as_array(), command.strip_prefix("& ")) {
        (Some(args), _) => [command]
            .into_iter()
            .chain(args.iter().filter_map(Json::as_str))
            .map(str::to_owned)
            .collect(),
        (None, Some(powershell)) => shlex::split(&powershell.replace("''", r"'\''"))?,
        (None, None) => shlex::split(command)?,
    };
    let is_ours = Path::new(words.first()?)
        .file_name()?
        .to_str()?
        .starts_with(NAME);
    let hook = words.windows(2).find(|pair| is_ours && pair[0] == "hook")?;
    Some((words[0].clone(), hook[1].clone()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_command_suits_the_shell_of_each_agent_and_is_recognised_again() {
        let quoted = r"C:\Users\O'Neil B\memrepo.exe";
        for (agent, program, expected) in [
            (
                Agent::Codex,
                r"C:\bin\memrepo.exe",
                json!({ "command": "C:/bin/memrepo.exe hook stop" }),
            ),
            (
                Agent::Gemini,
                quoted,
                json!({ "command": "& 'C:/Users/O''Neil B/memrepo.exe' hook stop" }),
            ),
            (
                Agent::ClaudeCode,
                quoted,
                json!({ "command": "C:/Users/O'Neil B/memrepo.exe", "args": ["hook", "stop"] }),
            ),
        ] {
            let launch = Launch {
                program: program.into(),
                options: Vec::new(),
            };
            let entry = launch.hook_entry(agent, "stop", true);
            assert_eq!(entry, expected);
            assert_eq!(
                our_hook(&entry),
                Some((program.replace('\\', "/"), "stop".into()))
            );
        }
    }
}
