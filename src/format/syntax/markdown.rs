//! What Markdown says besides its words: headings, tags and properties.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

const OPTIONS: Options = Options::ENABLE_WIKILINKS
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_TABLES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS);

pub fn parser(text: &str) -> Parser<'_> {
    Parser::new_ext(text, OPTIONS)
}

pub struct Heading {
    pub level: HeadingLevel,
    pub text: String,
    pub range: Range<usize>,
}

/// A text's headings, except those inside a list or a quotation.
pub fn headings(text: &str) -> impl Iterator<Item = Heading> {
    let (mut depth, mut words) = (0, String::new());
    parser(text)
        .into_offset_iter()
        .filter_map(move |(event, range)| {
            match event {
                Event::Start(_) if depth == 0 => (depth, words) = (1, String::new()),
                Event::Start(_) => depth += 1,
                Event::End(TagEnd::Heading(level)) if depth == 1 => {
                    depth = 0;
                    return Some(Heading {
                        level,
                        text: words.trim().into(),
                        range,
                    });
                }
                Event::End(_) => depth -= 1,
                Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) => words += &text,
                Event::SoftBreak => words.push(' '),
                _ => {}
            }
            None
        })
}

/// The heading that a text opens with, unless that only begins the first of several sections.
pub fn opening_heading(text: &str) -> Option<String> {
    if !text.contains('#') && !text.contains("\n=") && !text.contains("\n-") {
        return None;
    }
    let text = split_properties(text).1.replace('\u{A0}', " ");
    // Most notes open with a title, and then the rest need not be parsed.
    let first_line = text.lines().next().filter(|line| line.starts_with("# "));
    let mut headings = headings(first_line.unwrap_or(&text));
    let first = headings.next().filter(|first| !first.text.is_empty())?;
    let is_section =
        first.level > HeadingLevel::H1 && headings.any(|later| later.level <= first.level);
    (!is_section && !has_prose(&text[..first.range.start])).then_some(first.text)
}

/// Whether there is more than links, badges, tags and HTML, which may stand above a title.
fn has_prose(text: &str) -> bool {
    let mut links = 0;
    parser(text).any(|event| {
        match event {
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => links += 1,
            Event::End(TagEnd::Link | TagEnd::Image) => links -= 1,
            Event::Text(text) if links == 0 => {
                return text
                    .split_whitespace()
                    .any(|word| !word.starts_with('#') && word.contains(char::is_alphanumeric));
            }
            _ => {}
        }
        false
    })
}

/// The `key:: value` lines that a page of Logseq's opens with, and the text after them.
fn split_properties(text: &str) -> (Vec<(&str, &str)>, &str) {
    let (mut found, mut rest) = (Vec::new(), text.trim_start());
    while let Some(line) = rest.split_inclusive(['\n', '\r']).next()
        && let Some((key, value)) = line.split_once("::")
        && let key = key
            .strip_prefix("- ")
            .filter(|_| found.is_empty())
            .unwrap_or(key)
            .trim()
        && key.starts_with(char::is_alphabetic)
        && key
            .chars()
            .all(|c| c.is_alphanumeric() || "-_.".contains(c))
        && value.chars().next().is_none_or(char::is_whitespace)
    {
        found.push((key, value.trim()));
        rest = rest[line.len()..].trim_start();
    }
    let rest = if found.is_empty() { text } else { rest };
    (found, rest)
}

pub fn property(text: &str, is_key: impl Fn(&str) -> bool) -> Option<&str> {
    let mut found = split_properties(text).0.into_iter();
    found
        .find(|(key, value)| is_key(key) && !value.is_empty())
        .map(|(_, value)| value)
}

/// Whether what Markdown takes for code is a list that an outliner has indented.
pub fn is_outline(event: &Event, source: &str) -> bool {
    matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)))
        && source.trim_start().starts_with("- ")
}

/// An outliner's list (see `is_outline`) without its first level of indentation.
pub fn outdented(source: &str) -> String {
    let lines = source.lines().map(|line| {
        line.strip_prefix('\t')
            .or(line.strip_prefix("    "))
            .unwrap_or(line)
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Each `#tag` and `#[[longer tag]]` outside code, formulas, links and HTML.
pub fn inline_tags(text: &str) -> Vec<String> {
    tags_in(text, true)
}

fn tags_in(text: &str, reads_outlines: bool) -> Vec<String> {
    let marks = text.match_indices('#').map(|(at, _)| at);
    let marks = marks.filter(|&at| {
        text[..at]
            .chars()
            .next_back()
            .is_none_or(char::is_whitespace)
    });
    let mut found = marks
        .filter_map(|at| Some((at, tag_at(&text[at + 1..])?)))
        .peekable();
    let mut tags = Vec::new();
    let parser = found
        .peek()
        .map(|_| Parser::new_ext(text, OPTIONS | Options::ENABLE_MATH).into_offset_iter());
    for (event, range) in parser.into_iter().flatten() {
        use Tag::{CodeBlock, HtmlBlock, Image, Link};
        if matches!(
            event,
            Event::Code(_)
                | Event::InlineHtml(_)
                | Event::DisplayMath(_)
                | Event::Start(CodeBlock(_) | HtmlBlock | Link { .. } | Image { .. })
        ) {
            while let Some((at, tag)) = found.next_if(|(at, _)| *at < range.end) {
                tags.extend((at < range.start).then(|| tag.to_owned()));
            }
            if reads_outlines && is_outline(&event, &text[range.clone()]) {
                tags.extend(tags_in(&outdented(&text[range]), false));
            }
        }
    }
    tags.extend(found.map(|(_, tag)| tag.to_owned()));
    tags
}

/// The tag at the start of `text`, which follows a `#`. None for an issue number or a colour.
fn tag_at(text: &str) -> Option<&str> {
    if let Some(rest) = text.strip_prefix("[[") {
        let end = rest.find(['[', ']', '\n'])?;
        return rest[end..]
            .starts_with("]]")
            .then(|| rest[..end].trim())
            .filter(|tag| !tag.is_empty());
    }
    let is_part = |c: char| {
        c.is_alphanumeric()
            || "_-/".contains(c)
            || unicode_normalization::char::is_combining_mark(c)
    };
    let tag = text[..text.find(|c| !is_part(c)).unwrap_or(text.len())].trim_end_matches(['/', '-']);
    let is_hex = tag.bytes().all(|byte| byte.is_ascii_hexdigit());
    // Three hex digits count as a number only if a digit comes first, so that `#e2e` stays a tag.
    let has_digits = if tag.len() == 3 {
        tag.starts_with(|c: char| c.is_ascii_digit())
    } else {
        tag.contains(|c: char| c.is_ascii_digit())
    };
    let is_colour = is_hex
        && [3, 6, 8].contains(&tag.len())
        && (has_digits || tag.bytes().all(|byte| byte == tag.as_bytes()[0]));
    (tag.contains(char::is_alphabetic) && !tag.starts_with(['/', '-']) && !is_colour).then_some(tag)
}

/// The text without its `<!-- -->` comments.
pub fn without_comments(text: &str) -> String {
    let mut parts = text.split("<!--");
    let first = parts.next();
    first
        .into_iter()
        .chain(parts.map(|part| part.split_once("-->").map_or(part, |(_, rest)| rest)))
        .collect()
}

/// Whether a text is laid out as an outliner writes it: after its first block, there are only list items and
/// headings.
pub fn has_only_blocks(text: &str) -> bool {
    let lines = split_properties(text).1.trim_start().lines();
    let has_items = lines
        .clone()
        .any(|line| line.trim_start().starts_with("- "));
    let mut later = lines.skip_while(|line| !line.trim().is_empty());
    has_items && later.all(|line| line.is_empty() || line.starts_with(['-', '#', ' ', '\t']))
}
