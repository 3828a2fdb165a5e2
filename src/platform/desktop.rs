//! The user's browser and editor.

use std::process::Command;

use super::process;

pub const DEFAULT_EDITOR: &str = if cfg!(windows) { "notepad" } else { "vi" };

pub fn open_in_browser(url: &str) {
    let mut opener = Command::new(match std::env::consts::OS {
        "macos" => "open",
        "windows" => "explorer",
        _ => "xdg-open",
    });
    opener.arg(url);
    process::spawn_detached(opener);
}

/// An editor is a shell command, as it is for git. What is added goes in as arguments, never as
/// code.
pub fn editor_command(editor: &str) -> Command {
    let words = match cfg!(windows) {
        true => shlex::split(&editor.replace('\\', "/")).unwrap_or_default(),
        false => ["sh", "-c", &format!("{editor} \"$@\""), editor]
            .map(str::to_owned)
            .into(),
    };
    let mut command = Command::new(words.first().map_or(editor, String::as_str));
    command.args(words.iter().skip(1));
    command
}
