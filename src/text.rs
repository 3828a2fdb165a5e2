//! Small helpers for showing text.

/// Runs of white space and control characters become one space.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// At most `max` characters, the last of them `…` if any were cut.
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

/// `1 memory`, `2 memories`.
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ries"),
        _ => format!("{number} {noun}s"),
    }
}

/// The first few items, and how many more there are.
pub fn some_of<T: AsRef<str>>(items: &[T], max: usize) -> String {
    let shown = items
        .iter()
        .take(max)
        .map(AsRef::as_ref)
        .collect::<Vec<_>>()
        .join(", ");
    match items.len().saturating_sub(max) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
