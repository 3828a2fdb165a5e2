//! Keeps the documentation true: the reference equals `--help`, and the examples run.

use std::fs;
use std::path::{Path, PathBuf};

use crate::world::World;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub struct Help {
    /// The command's full name, such as `memrepo decision log`.
    pub command: String,
    pub text: String,
    pub leaf: bool,
}

/// The names in the `  name  description` lines under a help text's headings.
fn subcommands(help: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut listing = false;
    for line in help.lines().filter(|line| !line.is_empty()) {
        match line.strip_prefix("  ") {
            None => {
                let other = ["Options", "Example", "Arguments", "Usage"];
                listing = line.ends_with(':') && !other.iter().any(|name| line.starts_with(name));
            }
            Some(entry) => {
                let name = entry.split_once("  ").map_or("", |(name, _)| name);
                let word =
                    name.starts_with(|c: char| c.is_ascii_lowercase()) && !name.contains(' ');
                if listing && word && name != "help" {
                    names.push(name);
                }
            }
        }
    }
    names
}

/// The help of a command and of everything below it, in the order listed.
pub fn helps(w: &World, args: &str) -> Vec<Help> {
    assert!(
        args.split_whitespace().count() < 5,
        "help nests without end: {args}"
    );
    let text = w.cmd(args).arg("--help");
    let text = if args.is_empty() {
        text.arg("--all")
    } else {
        text
    }
    .ok()
    .stdout;
    let names = subcommands(&text);
    let below: Vec<_> = names
        .iter()
        .flat_map(|name| helps(w, &format!("{args} {name}")))
        .collect();
    let own = Help {
        command: format!("memrepo{args}"),
        leaf: below.is_empty(),
        text,
    };
    std::iter::once(own).chain(below).collect()
}

#[test]
fn the_command_reference_equals_the_help() {
    let mut expected = String::from(
        "# Commands\n\nThe `--help` of every command. To regenerate this page, run\n\
         `UPDATE_DOCS=1 cargo test --test it docs`.\n",
    );
    for Help { command, text, .. } in helps(&World::empty(), "") {
        let level = "#".repeat(command.split(' ').count().max(2));
        let lines: Vec<_> = text.trim_end().lines().map(str::trim_end).collect();
        expected += &format!(
            "\n{level} {command}\n\n```text\n{}\n```\n",
            lines.join("\n")
        );
    }
    let path = Path::new(ROOT).join("docs/commands.md");
    if std::env::var_os("UPDATE_DOCS").is_some_and(|value| value == "1") {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &expected).unwrap();
    }
    let actual = fs::read_to_string(&path).unwrap_or_default();
    let same = actual
        .lines()
        .zip(expected.lines())
        .take_while(|(a, b)| a == b);
    assert!(
        actual == expected,
        "docs/commands.md differs from --help at line {}: run UPDATE_DOCS=1 cargo test --test it docs",
        same.count() + 1
    );
}

#[test]
fn the_help_of_every_command_shows_an_example() {
    let helps = helps(&World::empty(), "");
    for known in [
        "memrepo learn",
        "memrepo completions",
        "memrepo decision log",
    ] {
        assert!(
            helps.iter().any(|help| help.command == known),
            "{known} is not listed"
        );
    }
    for Help { command, text, .. } in helps.iter().filter(|help| help.leaf) {
        let mut example = text.lines().skip_while(|line| !line.starts_with("Example"));
        assert!(
            example.any(|line| line.contains("memrepo ")),
            "{command} has no example:\n{text}"
        );
    }
}

struct Example<'a> {
    line: usize,
    command: String,
    output: Vec<&'a str>,
}

/// The `$ ` lines of a page's `console` blocks. A trailing backslash continues a command.
fn examples(page: &str) -> Vec<Example<'_>> {
    let mut examples: Vec<Example> = Vec::new();
    let mut lines = page.lines().zip(1..);
    while let Some((fence, start)) = lines.find(|(line, _)| line.trim() == "```console") {
        let indent = &fence[..fence.len() - fence.trim_start().len()];
        for (text, line) in lines.by_ref().take_while(|(line, _)| line.trim() != "```") {
            let text = text.strip_prefix(indent).unwrap_or(text);
            let current = examples.last_mut().filter(|example| example.line > start);
            match (current, text.strip_prefix("$ ")) {
                (Some(example), _) if example.command.ends_with('\\') => {
                    example.command += &format!("\n{text}");
                }
                (_, Some(command)) => examples.push(Example {
                    line,
                    command: command.into(),
                    output: Vec::new(),
                }),
                (Some(example), None) => example.output.push(text),
                (None, None) => panic!("line {line}: output before any `$ ` command"),
            }
        }
    }
    examples
}

fn line_matches(pattern: &str, line: &str) -> bool {
    let Some((head, tail)) = pattern.split_once("...") else {
        return pattern == line;
    };
    line.strip_prefix(head).is_some_and(|rest| {
        (0..=rest.len()).any(|at| rest.get(at..).is_some_and(|end| line_matches(tail, end)))
    })
}

fn lines_match(patterns: &[&str], lines: &[&str]) -> bool {
    match (patterns, lines) {
        ([], _) => lines.is_empty(),
        ([any, rest @ ..], _) if any.trim() == "..." => {
            (0..=lines.len()).any(|at| lines_match(rest, &lines[at..]))
        }
        ([pattern, patterns @ ..], [line, lines @ ..]) => {
            line_matches(pattern, line) && lines_match(patterns, lines)
        }
        _ => false,
    }
}

/// Compares output with a pattern, ignoring white space at the ends of lines and of the text.
fn output_matches(pattern: &str, output: &str) -> bool {
    let [patterns, lines] = [pattern, output].map(|text| {
        text.trim_end()
            .lines()
            .map(str::trim_end)
            .collect::<Vec<_>>()
    });
    lines_match(&patterns, &lines)
}

#[test]
fn wildcards_match_only_what_they_should() {
    for (pattern, output, matches) in [
        ("a ... c", "a é c\n", true),
        ("a ... c", "a b d", false),
        ("a...", "a\nb", false),
        ("a\n...\nz", "a\nb\nc\nz", true),
        ("a\n...\nz", "a\nz", true),
        ("a\n...\nz", "a\nb", false),
        ("", "a", false),
        ("a", "", false),
    ] {
        assert_eq!(
            output_matches(pattern, output),
            matches,
            "{pattern:?} on {output:?}"
        );
    }
}

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).expect("docs/");
    let mut pages: Vec<_> = docs.map(|entry| entry.unwrap().path()).collect();
    pages.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.push(Path::new(ROOT).join("README.md"));
    pages.sort();
    pages
}

#[test]
fn the_console_examples_print_what_they_show() {
    let mut ran = 0;
    let mut failures = Vec::new();
    for path in pages() {
        let w = World::empty();
        let page = fs::read_to_string(&path).unwrap();
        for example in examples(&page) {
            let out = w.program("sh", "-c").arg(&example.command).run();
            let shown = out.stdout.replace(w.home.to_str().unwrap(), "~");
            let expected = example.output.join("\n");
            if out.code != Some(0) || !output_matches(&expected, &shown) {
                let place = format!("{}:{}", path.display(), example.line);
                failures.push(format!("{place}\n--- expected\n{expected}\n--- ran\n{out}"));
            }
            ran += 1;
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    assert!(ran > 0, "no console example was found");
}
