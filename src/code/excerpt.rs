//! Cuts a source file down to the top-level items that mention a symbol, since parsing takes far longer than this.
//!
//! The cut is made without parsing, so it is cautious. An excerpt may only confirm that cited code is unchanged, and
//! any other verdict comes from the whole file.

use super::outline::Language;

/// The items of a text that hold one of these names. None if they are most of it.
pub fn mentioning(language: Language, text: &str, names: &[&str]) -> Option<String> {
    let mut items = items(language, text);
    items.retain(|item| names.iter().any(|name| item.contains(name)));
    Some(items.concat()).filter(|excerpt| excerpt.len() < text.len() / 2)
}

/// Splits a text before each unindented line that follows a blank one, unless something is still open there.
fn items(language: Language, text: &str) -> Vec<&str> {
    let (mut items, mut start, mut counted, mut at) = (Vec::new(), 0, 0, 0);
    let (mut open, mut follows_blank, mut follows_attribute) = (Open::default(), false, false);
    for line in text.split_inclusive('\n') {
        let is_attribute = line.starts_with('@') || line.starts_with("#[");
        let begins_item = is_attribute || line.starts_with(|c: char| c.is_alphabetic() || c == '_');
        if begins_item && follows_blank && !follows_attribute {
            open.count(&text[std::mem::replace(&mut counted, at)..at]);
            if open.is_nothing(language) {
                items.push(&text[std::mem::replace(&mut start, at)..at]);
            }
        }
        follows_attribute = if begins_item {
            is_attribute
        } else {
            follows_attribute
        };
        follows_blank = line.trim().is_empty();
        at += line.len();
    }
    items.push(&text[start..]);
    items
}

/// Counts of the signs that open and close what may span lines. A stray one in a string makes an item longer.
#[derive(Default)]
struct Open {
    brackets: isize,
    block_comments: isize,
    quotes: usize,
    backticks: usize,
    /// The counts of Python's two sorts of triple quotes.
    long_quotes: [usize; 2],
}

impl Open {
    fn count(&mut self, text: &str) {
        let bytes = text.as_bytes();
        for (at, byte) in bytes.iter().enumerate() {
            match (byte, &bytes[at + 1..]) {
                (b'(' | b'[' | b'{', _) => self.brackets += 1,
                (b')' | b']' | b'}', _) => self.brackets -= 1,
                (b'/', [b'*', ..]) => self.block_comments += 1,
                // The same signs in a glob such as `**/` close nothing.
                (b'*', [b'/', ..]) => self.block_comments = (self.block_comments - 1).max(0),
                (b'`', _) => self.backticks += 1,
                (b'\'', [b'\'', b'\'', ..]) => self.long_quotes[1] += 1,
                (b'"', rest) => {
                    self.quotes += 1;
                    self.long_quotes[0] += usize::from(rest.starts_with(b"\"\""));
                }
                _ => {}
            }
        }
    }

    fn is_nothing(&self, language: Language) -> bool {
        self.brackets == 0
            && match language {
                Language::Python => self.long_quotes.iter().all(|count| count.is_multiple_of(2)),
                Language::Rust => self.block_comments == 0 && self.quotes.is_multiple_of(2),
                _ => self.block_comments == 0 && self.backticks.is_multiple_of(2),
            }
    }
}
