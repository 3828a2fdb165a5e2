//! Reads a shell command line well enough to tell which programs it starts, and with what.

use std::path::Path;

/// Only the start of a longer line is read. The rest is usually a file's content.
const MAX_LINE_BYTES: usize = 20_000;
/// Words that only lead up to the real command.
const PREFIXES: [&str; 16] = [
    "timeout", "nice", "xargs", "sudo", "env", "time", "command", "exec", "nohup", "if", "then",
    "else", "do", "while", "!", "{",
];

/// The words of each simple command in a line, such as both sides of `&&`.
pub fn parse(line: &str) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    let mut lines = vec![line.to_owned()];
    while let Some(line) = lines.pop() {
        for part in split_at_operators(&line) {
            let plain = || part.split_whitespace().map(str::to_owned).collect();
            let words = shlex::split(part).unwrap_or_else(plain).into_iter();
            let words: Vec<_> = words.skip_while(|word| is_prefix(word)).collect();
            match &words[..] {
                [] => {}
                [shell, flag, script, ..]
                    if program(shell).ends_with("sh") && is_script_flag(flag) =>
                {
                    lines.push(script.clone())
                }
                _ => commands.push(words),
            }
        }
    }
    commands
}

/// Such as `sudo`, `CI=1`, and the flags and numbers in `timeout -k 5 60s`.
fn is_prefix(word: &str) -> bool {
    let is_amount = word
        .trim_end_matches(['s', 'm', 'h'])
        .parse::<f32>()
        .is_ok();
    PREFIXES.contains(&word) || word.contains('=') || word.starts_with('-') || is_amount
}

/// Short flags may be joined in any order, as in `-rf`, `-fr` and `-r -f`.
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
        || (is_short(wanted) && wanted.chars().all(has_letter))
}

fn is_script_flag(flag: &str) -> bool {
    flag.starts_with('-') && flag.ends_with('c')
}

/// Cuts at each `;`, `&`, `|`, bracket and line end outside quotes, and drops here-documents.
fn split_at_operators(line: &str) -> Vec<&str> {
    let (mut parts, mut start, mut quote, mut is_escaped) = (Vec::new(), 0, None, false);
    let mut document_end: Option<&str> = None;
    let mut in_document = false;
    for (at, c) in line
        .char_indices()
        .take_while(|(at, _)| *at < MAX_LINE_BYTES)
    {
        let part = &line[start..at];
        match c {
            '\n' if in_document => {
                in_document = document_end.take_if(|end| *end == part.trim()).is_none();
                start = at + 1;
            }
            _ if in_document || std::mem::take(&mut is_escaped) => {}
            '\\' if quote != Some('\'') => is_escaped = true,
            '\'' | '"' if quote.is_none() => quote = Some(c),
            _ if quote.is_some() => quote = quote.filter(|open| *open != c),
            ';' | '&' | '|' | '(' | ')' | '`' | '\n' => {
                document_end = document_end.or(here_document_end(part));
                in_document = c == '\n' && document_end.is_some();
                parts.push(part);
                start = at + 1;
            }
            _ => {}
        }
    }
    let is_whole = line.len() <= MAX_LINE_BYTES && !in_document;
    parts.extend(is_whole.then(|| &line[start..]));
    parts
}

/// The `EOF` of `cat <<'EOF'`.
fn here_document_end(command: &str) -> Option<&str> {
    let word = command.split_once("<<")?.1.split_whitespace().next()?;
    Some(word.trim_matches(['-', '\'', '"']))
        .filter(|word| word.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

fn program(word: &str) -> &str {
    let name = Path::new(word).file_name().and_then(|name| name.to_str());
    name.unwrap_or(word).trim_end_matches(".exe")
}

/// Whether a command begins with a trigger's words. The trigger's flags may stand anywhere, so
/// `git push --force` matches `git -C app push origin main --force`.
pub fn begins_with(command: &[String], trigger: &str) -> bool {
    let wanted = parse(trigger).pop().unwrap_or_default();
    let (Some((first, wanted)), Some((name, given))) =
        (wanted.split_first(), command.split_first())
    else {
        return false;
    };
    // These options take a value, and stand before a subcommand.
    let is_value = |at: usize| {
        at > 0 && ["-C", "-c", "--git-dir", "--work-tree"].contains(&given[at - 1].as_str())
    };
    let plain = given
        .iter()
        .enumerate()
        .filter(|(at, word)| !word.starts_with('-') && !is_value(*at));
    let mut plain = plain.map(|(_, word)| word);
    program(first) == program(name)
        && (given.starts_with(wanted)
            || wanted.iter().all(|word| match word.starts_with('-') {
                true => has_flag(given, word),
                false => plain.next() == Some(word),
            }))
}
