//! Everything that reaches the terminal passes through here, with control characters made harmless.

use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use super::{hints, pager};
use crate::error::{Error, Result};
use crate::format::Source;
use crate::stores::Reporter;
use crate::text::harmless;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const SLUG: Style = AnsiColor::Cyan.on_default();
pub const ALERT: Style = AnsiColor::Yellow.on_default();

/// A command's output. It is buffered until the command is done, so that no lock is held while a slow reader
/// takes it.
pub struct Output {
    pub json: bool,
    buffer: String,
    coloured: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        let coloured = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        Self {
            json,
            buffer: String::new(),
            coloured,
        }
    }

    /// Discards the buffered output, so that nothing is printed twice when a read is repeated on a rebuilt
    /// index.
    pub fn start_over(&mut self) {
        self.buffer.clear();
    }

    /// Prints `value` under `--json`, and otherwise lets `text` print.
    pub fn either(&mut self, value: &impl Serialize, text: impl FnOnce(&mut Self)) -> Result<()> {
        if !self.json {
            text(self);
            return Ok(());
        }
        self.push_json(serde_json::to_string_pretty(value).map_err(io::Error::from)?);
        Ok(())
    }

    /// Prints a value as one line of JSON. The buffer is flushed above 1 MiB, since such output may be too
    /// long to hold until the end.
    pub fn json_line(&mut self, value: &serde_json::Value) -> Result<()> {
        self.push_json(value.to_string());
        if self.buffer.len() > 1 << 20 {
            self.flush()
        } else {
            Ok(())
        }
    }

    fn push_json(&mut self, json: String) {
        let is_control = |c| matches!(c, '\u{7F}'..='\u{9F}');
        if self.buffer.is_empty() && !json.contains(is_control) {
            // The JSON may be long, so it is moved into the buffer rather than copied.
            self.buffer = json;
        } else {
            for c in json.chars() {
                match is_control(c) {
                    true => drop(write!(self.buffer, "\\u{:04x}", c as u32)),
                    false => self.buffer.push(c),
                }
            }
        }
        self.buffer.push('\n');
    }

    /// Prints a JSON array or a text for each item, and computes only the one that is wanted.
    pub fn each<T, J: Serialize>(
        &mut self,
        items: &[T],
        json: impl Fn(&T) -> Result<J>,
        mut text: impl FnMut(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        if !self.json {
            return items.iter().try_for_each(|item| text(self, item));
        }
        let mut writer = serde_json::Serializer::pretty(Vec::new());
        let mut array = writer
            .serialize_seq(Some(items.len()))
            .map_err(io::Error::from)?;
        for item in items {
            array
                .serialize_element(&json(item)?)
                .map_err(io::Error::from)?;
        }
        array.end().map_err(io::Error::from)?;
        self.push_json(String::from_utf8(writer.into_inner()).map_err(io::Error::other)?);
        Ok(())
    }

    pub fn line(&mut self, text: &str) {
        self.styled(&[(PLAIN, text)]);
    }

    pub fn styled(&mut self, parts: &[(Style, &str)]) {
        for (style, text) in parts.iter().filter(|(_, text)| !text.is_empty()) {
            let style = if self.coloured { *style } else { PLAIN };
            let _ = write!(self.buffer, "{style}{}{style:#}", harmless(text));
        }
        self.buffer.push('\n');
    }

    /// Prints a file's bytes unchanged. On a terminal they are decoded, and control characters are made
    /// harmless.
    pub fn raw(&mut self, bytes: &[u8]) -> Result<()> {
        if io::stdout().is_terminal() {
            Source::decode(bytes)
                .text
                .lines()
                .for_each(|line| self.line(line));
            return Ok(());
        }
        Ok(io::stdout().write_all(bytes)?)
    }

    /// Prints what is left, through the pager if it is long.
    pub fn finish(&mut self) -> Result<()> {
        if !self.json && pager::shows(&self.buffer) {
            self.buffer.clear();
        }
        self.flush()
    }

    pub fn flush(&mut self) -> Result<()> {
        let mut stdout = anstream::AutoStream::always(io::stdout().lock());
        stdout.write_all(std::mem::take(&mut self.buffer).as_bytes())?;
        Ok(stdout.flush()?)
    }
}

fn to_stderr(style: Style, label: &str, text: &str) {
    let _ = writeln!(
        anstream::stderr(),
        "{style}{label}:{style:#} {}",
        harmless(text)
    );
}

pub fn notice(text: &str) {
    to_stderr(ALERT, "note", text);
}

pub fn error(error: &Error) {
    to_stderr(AnsiColor::Red.on_default().bold(), "error", &error.message);
    if let Some(hint) = &error.hint {
        to_stderr(STRONG, "hint", &hints::word(hint));
    }
}

/// Returns a reporter that draws a progress bar on a terminal's stderr, once the work has taken over 200 ms.
pub fn progress() -> Reporter {
    let current = Mutex::new(None::<(ProgressBar, std::time::Instant)>);
    std::sync::Arc::new(move |what, done, total| {
        let Ok(mut current) = current.lock() else {
            return;
        };
        let (bar, started) =
            current.get_or_insert_with(|| (ProgressBar::hidden(), std::time::Instant::now()));
        if done >= total {
            bar.finish_and_clear();
            *current = None;
        } else if bar.length().is_some() {
            bar.set_position(done as u64);
        } else if started.elapsed().as_millis() > 200 {
            let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}")
                .unwrap_or(ProgressStyle::default_bar());
            *bar = ProgressBar::new(total as u64)
                .with_style(style)
                .with_message(what.to_owned());
        }
    })
}

/// Asks a question on the terminal, and returns the answer. None at the end of input.
pub fn ask(question: &str) -> Option<String> {
    let _ = write!(anstream::stderr(), "{question} ");
    io::stdin()
        .lines()
        .next()?
        .ok()
        .map(|answer| answer.trim().into())
}

/// Asks on the terminal for a single key, which needs no Enter. Escape gives a space. None at Ctrl-D, or if
/// the terminal has gone.
pub fn ask_for_key(question: &str) -> Option<char> {
    const END_OF_INPUT: char = '\u{4}';
    let _ = write!(anstream::stderr(), "{question} ");
    let key = loop {
        match console::Term::stdout().read_key().ok()? {
            console::Key::Char(END_OF_INPUT | '\0') | console::Key::Unknown => return None,
            console::Key::Char(key) if !key.is_control() => break key.to_ascii_lowercase(),
            console::Key::Escape => break ' ',
            _ => {}
        }
    };
    let _ = writeln!(anstream::stderr(), "{key}");
    Some(key)
}

/// Asks a question until the answer is yes or no. Enter means yes, and the end of input means no.
pub fn confirm(question: &str) -> bool {
    loop {
        match ask(&format!("{question} [Y/n]")).map(|answer| answer.to_lowercase()) {
            Some(answer) if ["", "y", "yes"].contains(&answer.as_str()) => return true,
            Some(answer) if !answer.starts_with(['n', 'q']) => {}
            _ => return false,
        }
    }
}

pub fn diff(out: &mut Output, patch: &str) {
    for line in patch.lines() {
        let style = match line.bytes().next() {
            Some(b'+') => AnsiColor::Green.on_default(),
            Some(b'-') => AnsiColor::Red.on_default(),
            _ => FAINT,
        };
        out.styled(&[(PLAIN, "    "), (style, line)]);
    }
}
