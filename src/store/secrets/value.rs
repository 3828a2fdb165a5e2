//! Tells a secret's value from a name or a placeholder.

/// The most bytes of a value that are read, which keeps a scan linear.
pub const MAX_BYTES: usize = 400;

pub struct Found<'t> {
    pub what: &'static str,
    /// A part of the scanned text.
    pub value: &'t str,
    pub is_certain: bool,
}

/// The longest start of `text` whose characters are all allowed, cut at `MAX_BYTES`.
pub fn run(text: &str, is_allowed: impl Fn(char) -> bool) -> &str {
    let mut chars = text.char_indices();
    let end = chars.find(|&(at, c)| at >= MAX_BYTES || !is_allowed(c));
    &text[..end.map_or(text.len(), |(at, _)| at)]
}

pub fn is_token_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-.".contains(c)
}

/// Whether a value only stands for a secret, or says where one is kept.
pub fn is_placeholder(value: &str) -> bool {
    const MARKS: [&str; 15] = [
        "example",
        "xxxxx",
        "***",
        "...",
        "…",
        "your",
        "changeme",
        "change_me",
        "change-me",
        "redacted",
        "placeholder",
        "replace",
        "erased-",
        "${",
        "{{",
    ];
    let lower = value.to_lowercase();
    let is_variable = value.strip_prefix(['$', '%']).is_some_and(|name| {
        let is_name = |is_letter: fn(&char) -> bool| {
            name.chars()
                .all(|c| is_letter(&c) || c.is_ascii_digit() || "_%".contains(c))
        };
        name.starts_with('(')
            || lower.starts_with("$env:")
            || is_name(char::is_ascii_uppercase)
            || is_name(char::is_ascii_lowercase)
    });
    is_variable
        || value.starts_with(['<', '{', '[', '('])
        || value.chars().all(|c| value.starts_with(c))
        || MARKS.iter().any(|mark| lower.contains(mark))
}

/// How many of a value's characters lie in parts that no person would type as a word or a number.
pub fn random_length(value: &str) -> usize {
    let parts = value.split(|c: char| !c.is_ascii_alphanumeric());
    parts.filter(|part| !is_wordlike(part)).map(str::len).sum()
}

/// Whether a value looks made by a machine: a third of it, and at least 12 characters, are random.
pub fn is_generated(value: &str) -> bool {
    let random = random_length(value);
    random >= 12 && random * 3 >= value.len() && !is_placeholder(value)
}

/// Whether a part of a value looks like a word or a number, as `plan`, `PLAN`, `2026`, `api03` and
/// `devDependencies` do and `a1B2c3` does not.
fn is_wordlike(part: &str) -> bool {
    const LONGEST_WORD: usize = 15;
    let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
    let capitals = letters.matches(|c: char| c.is_ascii_uppercase()).count();
    let is_word = match capitals {
        _ if letters.contains(|c: char| c.is_ascii_digit()) => false,
        0 => letters.len() <= LONGEST_WORD,
        all if all == letters.len() => all <= LONGEST_WORD,
        // In a camel-case name the words average about three letters or more, and at least a quarter of the
        // letters are vowels.
        _ => {
            capitals * 3 <= letters.len() + 1
                && letters.matches(['a', 'e', 'i', 'o', 'u', 'y']).count() * 4 >= letters.len()
        }
    };
    is_word && part.len() - letters.len() <= if letters.is_empty() { 10 } else { 4 }
}

/// Whether a value is a name that says where a secret is kept, such as `DB_PASSWORD`, `settings.token` or
/// `my-secret-name`.
pub fn is_name(value: &str) -> bool {
    value.contains(['_', '.', '-'])
        && value
            .chars()
            .all(|c| is_token_char(c) && !c.is_ascii_digit())
        && random_length(value) == 0
}
