//! Parses a shell command line to tell which programs it starts, and with which arguments.

use std::path::Path;

use tree_sitter::{Node, Parser};

/// The most of a command line that is parsed. The rest of a longer line is usually a file's content.
const MAX_LINE_BYTES: usize = 20_000;
/// Once a line has given this many commands, those that a runner such as `npx` starts are left out.
const MAX_COMMANDS: usize = 200;
/// The most nested scripts, as in `bash -c`, that are parsed for one command line.
const MAX_SCRIPTS: usize = 20;
/// The programs that start another, each with the letters of its flags that take a value.
const WRAPPERS: [(&str, &str); 13] = [
    ("sudo", "CDghpRTUu"),
    ("doas", "Cu"),
    ("env", "Cu"),
    ("timeout", "ks"),
    ("nice", "n"),
    ("xargs", "adEILnPs"),
    ("watch", "n"),
    ("stdbuf", "eio"),
    ("time", "fo"),
    ("exec", "a"),
    ("command", ""),
    ("nohup", ""),
    ("setsid", ""),
];

/// The words with which a package manager or an interpreter starts another program.
const RUNNERS: [&str; 10] = [
    "npx",
    "bunx",
    "uvx",
    "uv run",
    "poetry run",
    "pipenv run",
    "bundle exec",
    "pnpm exec",
    "python -m",
    "python3 -m",
];

/// The words of each simple command in a line, in order: both sides of `&&`, what stands in `$(…)`, and
/// the script of `bash -c`. Comments and here-documents hold none. `sudo psql` also gives `psql`.
pub fn parse(line: &str) -> Vec<Vec<String>> {
    let (mut commands, mut scripts) = (Vec::new(), 0);
    let mut waiting: Vec<_> = simple_commands(line).into_iter().rev().collect();
    while let Some(whole) = waiting.pop() {
        let words = unwrapped(&whole);
        commands.extend((words.len() < whole.len()).then(|| whole.clone()));
        waiting.extend(run_by_runner(words).filter(|_| commands.len() < MAX_COMMANDS));
        match script_of(words).filter(|_| scripts < MAX_SCRIPTS) {
            Some(script) => {
                scripts += 1;
                waiting.extend(simple_commands(script).into_iter().rev());
            }
            None => commands.push(words.to_vec()),
        }
    }
    commands
}

fn simple_commands(line: &str) -> Vec<Vec<String>> {
    // Most lines, and nearly all triggers, are plain words that need no parser.
    if line
        .chars()
        .all(|c| c.is_alphanumeric() || " -_./:,@+".contains(c))
    {
        let words: Vec<_> = line.split_whitespace().map(str::to_owned).collect();
        return Vec::from_iter(Some(words).filter(|words| !words.is_empty()));
    }
    let (source, mut parser) = (
        &line.as_bytes()[..line.len().min(MAX_LINE_BYTES)],
        Parser::new(),
    );
    let tree = parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .ok()
        .and_then(|()| parser.parse(source, None));
    let (mut commands, mut waiting) = (
        Vec::new(),
        Vec::from_iter(tree.as_ref().map(|tree| tree.root_node())),
    );
    while let Some(node) = waiting.pop() {
        if node.kind() == "command" {
            commands.push(words_of(node, source));
        }
        let children: Vec<_> = node.named_children(&mut node.walk()).collect();
        waiting.extend(children.into_iter().rev());
    }
    commands.retain(|words| !words.is_empty());
    commands
}

/// A command's name and arguments without their quotes, and then the files that it is redirected to.
fn words_of(command: Node, source: &[u8]) -> Vec<String> {
    let field = |node, name| {
        Node::children_by_field_name(&node, name, &mut Node::walk(&node)).collect::<Vec<_>>()
    };
    let statement = command
        .parent()
        .filter(|parent| parent.kind() == "redirected_statement");
    let redirects = statement
        .into_iter()
        .chain([command])
        .flat_map(|node| field(node, "redirect"));
    let files = redirects.flat_map(|redirect| field(redirect, "destination"));
    let word = |node: Node| {
        let text = String::from_utf8_lossy(&source[node.byte_range()]);
        shlex::split(&text).map_or(text.to_string(), |parts| parts.join(" "))
    };
    field(command, "name")
        .into_iter()
        .chain(field(command, "argument"))
        .chain(files)
        .map(word)
        .collect()
}

/// The command that remains once wrappers such as `sudo -u postgres` or `timeout -k 5 60s` are stripped.
fn unwrapped(mut words: &[String]) -> &[String] {
    while let Some((_, with_value)) = words
        .first()
        .and_then(|first| WRAPPERS.iter().find(|(name, _)| *name == program(first)))
    {
        let mut at = 1;
        while let Some(word) = words.get(at) {
            let takes_value = match word.strip_prefix('-') {
                Some(long) if long.starts_with('-') => [
                    "-user",
                    "-group",
                    "-unset",
                    "-chdir",
                    "-signal",
                    "-kill-after",
                ]
                .contains(&long),
                Some(letters) => letters
                    .find(|letter| with_value.contains(letter))
                    .is_some_and(|first| first + 1 == letters.len()),
                None if word.contains('=')
                    || word
                        .trim_end_matches(['s', 'm', 'h'])
                        .parse::<f32>()
                        .is_ok() =>
                {
                    false
                }
                None => break,
            };
            at += 1 + usize::from(takes_value);
        }
        // `command -v psql` only looks the program up.
        if at >= words.len() || (words[0] == "command" && words[1].eq_ignore_ascii_case("-v")) {
            break;
        }
        words = &words[at..];
    }
    words
}

/// The command that follows a runner such as `uv run`.
fn run_by_runner(words: &[String]) -> Option<Vec<String>> {
    let length = |runner: &str| runner.split(' ').count();
    let runner = RUNNERS.iter().find(|runner| {
        words
            .iter()
            .take(length(runner))
            .map(|word| program(word))
            .eq(runner.split(' '))
    })?;
    let rest: Vec<_> = words[length(runner)..]
        .iter()
        .skip_while(|word| word.starts_with('-'))
        .cloned()
        .collect();
    Some(rest).filter(|rest| !rest.is_empty())
}

/// The script that a shell is given with `-c`, or `eval` as its argument.
fn script_of(words: &[String]) -> Option<&str> {
    let (first, rest) = words.split_first()?;
    let is_script_flag =
        |flag: &String| flag.starts_with('-') && !flag.starts_with("--") && flag.contains('c');
    let after_flag = match program(first) {
        "eval" if rest.len() == 1 => 0,
        "sh" | "bash" | "zsh" | "dash" | "ksh" | "fish" | "su" => {
            rest.iter().position(is_script_flag)? + 1
        }
        _ => return None,
    };
    rest[after_flag..]
        .iter()
        .find(|word| !word.starts_with('-'))
        .map(String::as_str)
}

/// Whether the arguments include the flag `wanted`. Short flags may be joined in any order, as in `-rf`,
/// `-fr` and `-r -f`. A flag of more than three letters, such as `-delete`, counts as one word.
fn has_flag(given: &[String], wanted: &str) -> bool {
    let is_short = |flag: &str| flag.starts_with('-') && !flag.starts_with("--");
    let has_letter = |letter: char| {
        given
            .iter()
            .any(|flag| is_short(flag) && flag.contains(letter))
    };
    given
        .iter()
        .any(|flag| flag == wanted || flag.split('=').next() == Some(wanted))
        || (is_short(wanted) && wanted.len() <= 4 && wanted.chars().all(has_letter))
}

fn program(word: &str) -> &str {
    let name = Path::new(word).file_name().and_then(|name| name.to_str());
    name.unwrap_or(word).trim_end_matches(".exe")
}

/// Whether a command begins with a trigger's words. The trigger's flags may stand anywhere, so
/// `git push --force` matches `git -C app push origin main --force`.
pub fn begins_with(command: &[String], trigger: &str) -> bool {
    let wanted = simple_commands(trigger).pop().unwrap_or_default();
    let (Some((first, wanted)), Some((name, given))) =
        (wanted.split_first(), command.split_first())
    else {
        return false;
    };
    let may_be_value =
        |at: usize| at > 0 && given[at - 1].starts_with('-') && !given[at - 1].contains('=');
    let mut plain = given
        .iter()
        .enumerate()
        .filter(|(_, word)| !word.starts_with('-'));
    // A word after a flag may be that flag's value, as `prod` is in `kubectl -n prod delete`.
    let mut comes_next = |wanted: &String| {
        let next = plain.find(|(at, word)| *word == wanted || !may_be_value(*at));
        next.is_some_and(|(_, word)| word == wanted)
    };
    program(first) == program(name)
        && (given.starts_with(wanted)
            || wanted.iter().all(|word| match word.starts_with('-') {
                true => has_flag(given, word),
                false => comes_next(word),
            }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trigger_keeps_its_wrapper_and_passes_over_the_values_of_flags() {
        for (trigger, line, fires) in [
            ("pytest", "sudo uv run --frozen python -m pytest -x", true),
            ("pytest", "uv add pytest", false),
            ("sudo", "sudo apt install jq", true),
            ("sudo rm", "sudo -u root rm x", true),
            ("sudo rm", "rm x", false),
            ("kubectl delete", "kubectl -n prod delete pod x", true),
            ("kubectl delete", "kubectl get delete", false),
            ("find -delete", "find . -name x -delete", true),
            ("find -delete", "find . -maxdepth 1 -ls", false),
        ] {
            let is_match = parse(line).iter().any(|words| begins_with(words, trigger));
            assert_eq!(is_match, fires, "{trigger} on {line}");
        }
    }
}
