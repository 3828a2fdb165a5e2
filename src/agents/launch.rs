//! The command by which a host starts memrepo.

use std::path::Path;

use clap::ValueEnum;
use serde_json::{Value as Json, json};

use super::event::Hook;
use crate::platform::IS_WINDOWS;
use crate::text::shell_word;

pub const NAME: &str = "memrepo";

#[derive(Default)]
pub struct Launch {
    pub program: String,
    /// The arguments after the subcommand: `--store PATH`, or none for the default store.
    pub options: Vec<String>,
}

impl Launch {
    /// The program and its arguments.
    pub fn words(&self, command: &[&str]) -> Vec<String> {
        let command = command.iter().map(|word| word.to_string());
        [self.program.clone()]
            .into_iter()
            .chain(command)
            .chain(self.options.clone())
            .collect()
    }

    /// The `command` and `args` of an MCP server, as most hosts spell them.
    pub fn server(&self) -> Json {
        json!({ "command": self.program, "args": self.words(&["mcp"])[1..] })
    }

    pub fn hook_words(&self, host: &str, hook: Hook) -> Vec<String> {
        self.words(&["hook", &hook.name(), "--agent", host])
    }

    /// The shell command line with which a host runs a hook.
    pub fn hook_line(&self, host: &str, hook: Hook) -> String {
        let words = self.hook_words(host, hook);
        if IS_WINDOWS {
            return windows_line(&words);
        }
        let line = words
            .iter()
            .map(|word| shell_word(word))
            .collect::<Vec<_>>()
            .join(" ");
        // Some hosts refuse a prompt or a tool if its hook fails, as it would once memrepo is uninstalled. No
        // host stops for a failed session-start hook, so that one may fail and show the user why.
        match hook {
            Hook::SessionStart => line,
            _ => line + " || true",
        }
    }

    /// Reads the command from an MCP server's entry, assuming that its first argument is `mcp`. None if the
    /// entry has no command.
    pub fn of_server(entry: &Json) -> Option<Self> {
        let mut words = words_in(&entry["command"]).chain(words_in(&entry["args"]));
        Some(Self {
            program: words.next()?,
            options: words.skip(1).collect(),
        })
    }
}

fn words_in(value: &Json) -> impl Iterator<Item = String> {
    let items = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Json::as_str).map(str::to_owned)
}

/// Joins words into a Windows command line. Words that need no quoting are joined as they are, since Bash,
/// PowerShell and cmd all read those alike. Otherwise the line is for PowerShell, and begins with `&`.
fn windows_line(words: &[String]) -> String {
    let words = words
        .iter()
        .map(|word| word.trim_start_matches(r"\\?\").replace('\\', "/"));
    let words: Vec<_> = words.collect();
    let is_plain = |word: &String| shell_word(word) == *word;
    if words.iter().all(is_plain) {
        return words.join(" ");
    }
    // PowerShell takes typographic quotes for quotes too.
    let doubled = |c: char| std::iter::repeat_n(c, 1 + usize::from("'‘’‚‛".contains(c)));
    let quoted = words.iter().map(|word| match is_plain(word) {
        true => word.clone(),
        false => format!("'{}'", word.chars().flat_map(doubled).collect::<String>()),
    });
    format!("& {}", quoted.collect::<Vec<_>>().join(" "))
}

/// The program and the arguments that a hook's entry starts, if it is one of ours.
pub fn our_hook(entry: &Json) -> Option<Vec<String>> {
    let command = entry["command"].as_str()?;
    let words = match (entry["args"].is_array(), command.strip_prefix("& ")) {
        (true, _) => words_in(&entry["command"])
            .chain(words_in(&entry["args"]))
            .collect(),
        (false, Some(powershell)) => shlex::split(&powershell.replace("''", r"'\''"))?,
        (false, None) => shlex::split(command)?,
    };
    let is_ours = Path::new(words.first()?)
        .file_name()?
        .to_str()?
        .starts_with(NAME);
    (is_ours
        && words
            .windows(2)
            .any(|pair| pair[0] == "hook" && Hook::from_str(&pair[1], false).is_ok()))
    .then_some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_command_suits_the_shell_and_is_recognised_again() {
        for (program, expected) in [
            (r"C:\bin\memrepo.exe", "C:/bin/memrepo.exe hook stop"),
            (
                r"C:\Users\O'Neil B\memrepo.exe",
                "& 'C:/Users/O''Neil B/memrepo.exe' hook stop",
            ),
        ] {
            let line = windows_line(&[program, "hook", "stop"].map(String::from));
            assert_eq!(line, expected);
            assert_eq!(
                our_hook(&json!({ "command": line })).unwrap()[0],
                program.replace('\\', "/")
            );
        }
    }
}
