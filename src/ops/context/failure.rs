//! What a failed command brings before an agent: the memory that names its error.

use super::briefing::Briefing;
use super::by_words::{self, Chosen};
use super::page::Page;
use super::scope::Scopes;
use super::seen::Seen;
use super::standing::because;
use super::triggered::write_notes;
use crate::code::CodeRepo;
use crate::error::Result;
use crate::search::confidence::Source;
use crate::stores::View;

const MAX_LINES: usize = 3;
const MAX_LINE_CHARS: usize = 300;
/// How compilers, test runners and shells say that something is wrong, wherever that stands in a line.
const REPORTS: [&str; 12] = [
    "error:",
    "error[",
    "error ts",
    "error cs",
    "exception:",
    "fatal:",
    "panic:",
    "panicked at",
    "npm err",
    "npm error",
    "--- fail",
    "command not found",
];
/// These also stand in ordinary output, so they count only once the command is known to have failed.
const HINTS: [&str; 11] = [
    "error",
    "fail",
    "cannot",
    "can't",
    "unable",
    "denied",
    "refused",
    "not found",
    "no such",
    "undefined",
    "invalid",
];

/// The few lines of a command's output that say what went wrong. Empty if nothing did. Not every host
/// tells whether a command has failed, and then its output has to show it.
pub fn error_lines(output: &str, is_known_to_have_failed: bool) -> Vec<&str> {
    let says = |line: &str, words: &[&str]| {
        let line = line.to_ascii_lowercase();
        // `error::` is a path in code.
        let line = line.replace("::", " ");
        words.iter().any(|word| line.contains(word))
    };
    let (statuses, lines): (Vec<_>, Vec<_>) = output
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map(cut)
        .partition(|line| exit_code(line).is_some());
    let has_failed =
        is_known_to_have_failed || statuses.iter().any(|line| exit_code(line) != Some(0));
    // Rust gives a panic's message on the line after its place.
    let is_report = |at: &usize| {
        says(lines[*at], &REPORTS) || (*at > 0 && lines[at - 1].contains("panicked at"))
    };
    let mut found: Vec<_> = (0..lines.len())
        .filter(is_report)
        .map(|at| lines[at])
        .collect();
    if !has_failed {
        // A search through code or a log quotes such lines among many others.
        let is_report = statuses.is_empty() && found.len() * 20 >= lines.len();
        found.retain(|_| is_report);
    } else if found.is_empty() {
        found = lines
            .iter()
            .copied()
            .filter(|line| says(line, &HINTS))
            .collect();
    }
    if has_failed && found.is_empty() {
        found = lines[lines.len().saturating_sub(MAX_LINES)..].to_vec();
    }
    found.dedup();
    found.truncate(MAX_LINES);
    found
}

fn cut(line: &str) -> &str {
    line.char_indices()
        .nth(MAX_LINE_CHARS)
        .map_or(line, |(at, _)| &line[..at])
}

/// The number in a line of the host's, such as "Exit Code: 1" or "<exited with exit code 1>".
fn exit_code(line: &str) -> Option<u32> {
    let line = line.to_ascii_lowercase();
    let (before, code) = line.split_once("exit code")?;
    code.trim_matches([' ', ':', '>'])
        .parse()
        .ok()
        .filter(|_| before.is_empty() || before.starts_with('<'))
}

pub fn on_failure(view: &View, errors: &[&str], repo: &CodeRepo, seen: &Seen) -> Result<Briefing> {
    let (mut page, scopes) = (Page::new(view, seen), Scopes::new(view, repo)?);
    let found = by_words::find(view, &scopes, errors, Source::Error, &|_| false)?;
    let Chosen { passages, lines } = Chosen::among(&found.hits, Source::Error, &mut page);
    write_notes(
        view,
        &mut page,
        &because(passages, "it names this error"),
        &found.weights,
    )?;
    by_words::write_lines(
        view,
        &mut page,
        &because(lines, "it may be about this error"),
    )?;
    Ok(page.finish())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lines_that_report_an_error_count_and_the_rest_does_not() {
        let tsc =
            "Exit code 2\n> tsc\na.ts(3,5): error TS2741: Property 'id' is missing\nFound 1 error.";
        assert_eq!(
            error_lines(tsc, false),
            ["a.ts(3,5): error TS2741: Property 'id' is missing"]
        );
        assert_eq!(
            error_lines("Building\nport 3000 is in use", true),
            ["Building", "port 3000 is in use"]
        );
        assert_eq!(
            error_lines("fatal: bad object", false),
            ["fatal: bad object"]
        );
        let panic = "running 1 test\nthread 'a' panicked at a.rs:3:5:\npool exhausted";
        assert_eq!(error_lines(panic, true).last(), Some(&"pool exhausted"));
        for output in [
            "use crate::error::Result;",
            "0 errors, 0 failed",
            "error: is what it prints\n<exited with exit code 0>",
            "",
        ] {
            assert_eq!(error_lines(output, false), [""; 0], "{output}");
        }
    }
}
