//! Small helpers for showing text.

/// Puts the text on one line: each run of white space and control characters becomes one space.
pub fn one_line(text: &str) -> String {
    let is_plain = text.is_ascii() && text.bytes().min() >= Some(b' ') && !text.contains('\x7F');
    if is_plain && text.trim().len() == text.len() && !text.contains("  ") {
        return text.into();
    }
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// Cuts the text to at most `max` characters. If any were cut, the last character is `…`.
pub fn shorten(text: &str, max: usize) -> String {
    match text.chars().nth(max) {
        Some(_) => {
            text.chars()
                .take(max.saturating_sub(1))
                .collect::<String>()
                .trim_end()
                .to_owned()
                + "…"
        }
        None => text.to_owned(),
    }
}

/// Cuts a longer text to about `max` characters by replacing its middle with `…`.
pub fn shorten_middle(text: &str, max: usize) -> String {
    let mut starts = text.char_indices().map(|(at, _)| at);
    match (starts.nth(max / 2), starts.nth_back(max / 2)) {
        (Some(head), Some(tail)) => format!(
            "{} … {}",
            text[..head].trim_end(),
            text[tail..].trim_start()
        ),
        _ => text.to_owned(),
    }
}

/// A number with its noun in the singular or plural, such as `1 memory` or `2 memories`.
pub fn count(number: usize, noun: &str) -> String {
    match number {
        1 => format!("1 {noun}"),
        _ => format!("{number} {}", plural(noun)),
    }
}

/// The first few items, and how many more there are.
pub fn some_of<T: AsRef<str>>(items: &[T], max: usize) -> String {
    let (shown, rest) = items.split_at(max.min(items.len()));
    and_more(shown, rest.len())
}

pub fn and_more<T: AsRef<str>>(shown: &[T], more: usize) -> String {
    let shown = shown
        .iter()
        .map(AsRef::as_ref)
        .collect::<Vec<_>>()
        .join(", ");
    match more {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// Whether a word names one kind of error, as `TS2741`, `E0502` and `EADDRINUSE` do.
pub fn is_error_code(word: &str) -> bool {
    const OF_SYSTEM: &str = "EACCES EADDRINUSE ECONNREFUSED ECONNRESET EMFILE ENOSPC ENOTFOUND EPERM ERESOLVE ETIMEDOUT";
    /// Prefixes that look like those of error codes but begin the names of standards, ciphers and types.
    const NO_ERRORS: &str = "SHA MD AES RSA ED RFC ISO INT UINT U I X V P PY ES ADR PR";
    let digits = word.trim_start_matches(|c: char| c.is_ascii_uppercase());
    let letters = &word[..word.len() - digits.len()];
    let is_numbered = (1..=4).contains(&letters.len())
        && (3..=5).contains(&digits.len())
        && digits.bytes().all(|byte| byte.is_ascii_digit());
    (is_numbered && !NO_ERRORS.split(' ').any(|other| other == letters))
        || OF_SYSTEM.split(' ').any(|code| code == word)
}

/// Whether the text holds the phrase as whole words. Both are in lower case already.
pub fn has_phrase(text: &str, phrase: &str) -> bool {
    // Scripts that are written without spaces have no word boundaries to respect.
    let is_word = |c: char| c == '_' || (c.is_alphanumeric() && !is_unspaced(c));
    let joined =
        |a: Option<char>, b: Option<char>| a.is_some_and(is_word) && b.is_some_and(is_word);
    // `contains` comes first because it rules out an absent phrase much faster than `match_indices`.
    !phrase.is_empty()
        && text.contains(phrase)
        && text.match_indices(phrase).any(|(at, _)| {
            !joined(text[..at].chars().next_back(), phrase.chars().next())
                && !joined(
                    phrase.chars().next_back(),
                    text[at + phrase.len()..].chars().next(),
                )
        })
}

/// The form of a text in which phrases are compared: on one line and in lower case.
pub fn phrase_key(text: &str) -> String {
    use unicode_normalization::UnicodeNormalization;
    let line = one_line(text);
    if line.is_ascii() {
        line.to_ascii_lowercase()
    } else {
        line.nfc()
            .collect::<String>()
            .to_lowercase()
            .replace('’', "'")
    }
}

pub fn has_any_phrase(text: &str, phrases: &[&str]) -> bool {
    let text = phrase_key(text);
    phrases.iter().any(|phrase| has_phrase(&text, phrase))
}

/// Where each sentence's closing mark stands, and where the next sentence begins.
pub fn sentence_starts(text: &str) -> Vec<(usize, usize)> {
    const ABBREVIATIONS: [&str; 8] = ["e.g", "i.e", "vs", "cf", "mr", "mrs", "dr", "approx"];
    let marks = text.match_indices(['.', '!', '?', '。', '！', '？']);
    let starts = marks.filter_map(|(at, mark)| {
        let after =
            text[at + mark.len()..].trim_start_matches([')', '"', '\'', '*', '_', '”', '’']);
        let next = after.trim_start();
        // Chinese and Japanese leave no space after their marks.
        let is_spaced = next.len() < after.len() || !mark.is_ascii();
        if !is_spaced || next.is_empty() {
            return None;
        }
        let is_abbreviation = mark == "." && {
            let word = text[..at]
                .rsplit([' ', '\n', '('])
                .next()
                .unwrap_or_default();
            let may_go_on = word == "etc" || word.ends_with('.');
            ABBREVIATIONS
                .iter()
                .any(|short| short.eq_ignore_ascii_case(word))
                || may_go_on && next.starts_with(char::is_lowercase)
        };
        (!is_abbreviation).then_some((at, text.len() - next.len()))
    });
    starts.collect()
}

/// The English plural of a phrase's last word.
pub fn plural(phrase: &str) -> String {
    match phrase.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if ["s", "x", "z", "ch", "sh"]
            .iter()
            .any(|end| phrase.ends_with(end)) =>
        {
            format!("{phrase}es")
        }
        _ => format!("{phrase}s"),
    }
}

/// Whether a character is of a script that is treated as having no spaces between words: Chinese, Japanese,
/// Korean, Thai, Lao, Burmese or Khmer.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}'
        | '\u{3040}'..='\u{30FA}' | '\u{30FC}' | '\u{3400}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}' | '\u{20000}'..='\u{3FFFF}')
}

/// A unified diff of two texts, with a few lines of context and no file names.
pub fn unified_diff(old: &str, new: &str) -> String {
    let mut config = similar::TextDiff::configure();
    let diff = config
        .timeout(std::time::Duration::from_secs(2))
        .diff_lines(old, new);
    diff.unified_diff()
        .missing_newline_hint(false)
        .to_string()
        .replace("\r\n", "\n")
}

/// Shows control characters, and those that reverse the text's direction, as escapes.
pub fn harmless(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\t' => shown.push(c),
            '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => shown.extend(c.escape_unicode()),
            _ if c.is_control() => shown.extend(c.escape_default()),
            _ => shown.push(c),
        }
    }
    shown
}

/// Quotes the text, if need be, so that a shell reads it as one word.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || "._-/:+".contains(c));
    if is_plain {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// Up to three names that `wanted` may be a typo of, or that contain it.
pub fn nearest(wanted: &str, names: Vec<String>) -> Vec<String> {
    let wanted = wanted.to_lowercase();
    let slips = (wanted.len() / 4).clamp(1, 4);
    let distance = |name: &str| match name.len().abs_diff(wanted.len()) {
        gap if wanted.len() >= 3
            && name.len() >= 3
            && (name.contains(&wanted) || wanted.contains(name)) =>
        {
            Some(gap)
        }
        gap if gap <= slips => {
            Some(strsim::osa_distance(name, &wanted)).filter(|&distance| distance <= slips)
        }
        _ => None,
    };
    let mut near: Vec<_> = names
        .into_iter()
        .filter_map(|name| Some((distance(&name)?, name)))
        .collect();
    near.sort();
    near.into_iter().map(|(_, name)| name).take(3).collect()
}
