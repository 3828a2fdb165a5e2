//! The user's browser and editor.

use std::io::Write;
use std::process::Command;
use std::time::Duration;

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

/// Opens an address that holds a secret, which the browser's command line would show to every user.
/// The browser gets a page that leads there, in a file that only this user can read.
pub fn open_privately(url: &str) {
    const TIME_TO_OPEN: Duration = Duration::from_secs(30);
    let page = format!("<!doctype html><meta http-equiv=\"refresh\" content=\"0;url={url}\">");
    let file = tempfile::Builder::new()
        .prefix("memrepo-")
        .suffix(".html")
        .tempfile();
    if let Ok(mut file) = file
        && file.write_all(page.as_bytes()).is_ok()
    {
        open_in_browser(&file.path().to_string_lossy());
        std::thread::spawn(move || {
            std::thread::sleep(TIME_TO_OPEN);
            drop(file);
        });
    }
}

/// The command that starts the user's editor. As in git, `editor` is a shell command. Arguments that the
/// caller adds are passed as arguments, and never read as shell code.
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
