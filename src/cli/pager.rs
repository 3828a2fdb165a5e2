//! Shows output that is longer than the terminal in the user's pager.

use std::io::Write;
use std::process::{Command, Stdio};

use super::caller;
use crate::platform::variable;

/// Shows a long text in the pager, and returns whether it did. If not, the caller has to print the text. As
/// with git, `PAGER=cat` turns paging off.
pub fn shows(text: &str) -> bool {
    let terminal = console::Term::stdout();
    let Some((rows, columns)) = terminal
        .size_checked()
        .filter(|_| terminal.is_term() && caller::agent().is_none())
    else {
        return false;
    };
    let height = |line: &str| {
        console::measure_text_width(line)
            .div_ceil(usize::from(columns.max(1)))
            .max(1)
    };
    let is_long = text.lines().take(rows.into()).map(height).sum::<usize>() >= rows.into();
    let pager = shlex::split(&std::env::var("PAGER").unwrap_or("less".into())).unwrap_or_default();
    let Some((program, args)) = pager
        .split_first()
        .filter(|_| is_long && variable("TERM").is_none_or(|name| name != "dumb"))
    else {
        return false;
    };
    // Keep colours, and leave the text on the screen afterwards.
    let less = variable("LESS").map_or("FRX".into(), |own| format!("{own} -R"));
    let Ok(mut child) = Command::new(program)
        .args(args)
        .env("LESS", less)
        .stdin(Stdio::piped())
        .spawn()
    else {
        return false;
    };
    // The user may quit before the end.
    let _ = child
        .stdin
        .take()
        .map(|mut stdin| stdin.write_all(text.as_bytes()));
    let _ = child.wait();
    true
}
