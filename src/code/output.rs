//! Reads the output of a shell command: whether it failed, and why.

use std::collections::HashSet;

use super::command;
use crate::text::is_error_code;

const MAX_LINES: usize = 3;
const MAX_LINE_CHARS: usize = 300;
/// The phrases with which compilers, test runners and shells report an error. They count anywhere in a line.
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
/// Words for errors that also stand in ordinary output, and so count only once the command is known to have
/// failed.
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

/// The few lines of a command's output that say what went wrong, or none if nothing did. Not every host
/// reports failures, so without `is_known_to_have_failed` the output itself has to show one.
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
    // Rust prints a panic's message on the line after its location.
    let is_report = |at: &usize| {
        says(lines[*at], &REPORTS) || (*at > 0 && lines[at - 1].contains("panicked at"))
    };
    let mut found: Vec<_> = (0..lines.len())
        .filter(is_report)
        .map(|at| lines[at])
        .collect();
    if !has_failed {
        // A search through code or a log also prints error lines, but among many others. So they count only
        // if they are at least one line in 20, and the host gave no exit code.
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
    // Only the first line with each error code is kept, since a compiler may report one error many times
    // before it comes to another.
    let mut seen = HashSet::new();
    found.retain(|line| {
        seen.insert(
            line.split([' ', ':', '[', ']'])
                .find(|word| is_error_code(word))
                .unwrap_or(line),
        )
    });
    found.truncate(MAX_LINES);
    found
}

/// Whether a command line only prints files or searches them. An error in its output is then a quotation.
pub fn only_quotes(line: &str) -> bool {
    const READERS: &str =
        "cd,cat,head,tail,sed,awk,grep,rg,nl,sort,git diff,git show,git log,git grep";
    let is_reader = |words: &Vec<String>| {
        READERS
            .split(',')
            .any(|reader| command::begins_with(words, reader))
    };
    command::parse(line).iter().all(is_reader)
}

fn cut(line: &str) -> &str {
    line.char_indices()
        .nth(MAX_LINE_CHARS)
        .map_or(line, |(at, _)| &line[..at])
}

/// The exit code in a status line that the host added, such as "Exit Code: 1" or "Process exited with code
/// 1".
fn exit_code(line: &str) -> Option<u32> {
    let line = line.to_ascii_lowercase();
    let (before, code) = line
        .split_once("exit code")
        .or(line.split_once("process exited with code"))?;
    code.trim_matches([' ', ':', '>'])
        .parse()
        .ok()
        .filter(|_| before.is_empty() || before.starts_with('<'))
}

/// Whether the output has a status line from the host with an exit code other than 0.
pub fn has_failed(output: &str) -> bool {
    output
        .lines()
        .filter_map(|line| exit_code(cut(line.trim())))
        .any(|code| code != 0)
}

/// The id and subject of each commit that `git commit` reports, in a line such as
/// `[main 1a2b3c4] Fix the pool`.
pub fn commits(output: &str) -> impl Iterator<Item = String> {
    output.lines().filter_map(|line| {
        let (place, subject) = line
            .trim_start_matches("Output: ")
            .strip_prefix('[')?
            .split_once("] ")?;
        let (_, id) = place.rsplit_once(' ')?;
        (id.len() >= 7 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .then(|| format!("{id} {subject}"))
    })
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
        let repeated = format!(
            "{}{tsc}",
            (1..9)
                .map(|n| format!("b.ts({n},1): error TS2322: No\n"))
                .collect::<String>()
        );
        assert!(error_lines(&repeated, true)[1].contains("TS2741"));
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
