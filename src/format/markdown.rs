//! Headings and links in Markdown.

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use super::path;

pub fn parser(text: &str) -> Parser<'_> {
    let options = Options::ENABLE_WIKILINKS
        | Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS;
    Parser::new_ext(text, options)
}

pub fn first_heading(text: &str) -> Option<String> {
    if !text.contains('#') && !text.contains("\n=") && !text.contains("\n-") {
        return None;
    }
    let heading: String = parser(text)
        .skip_while(|event| !matches!(event, Event::Start(Tag::Heading { .. })))
        .take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))))
        .filter_map(|event| match event {
            Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) => {
                Some(text.to_string())
            }
            Event::SoftBreak => Some(" ".into()),
            _ => None,
        })
        .collect();
    Some(heading.trim().to_owned()).filter(|heading| !heading.is_empty())
}

/// The names of the memories that text in the file at `from` links to.
pub fn links(text: &str, from: &str) -> Vec<String> {
    if !text.contains('[') {
        return Vec::new();
    }
    let name = |event| match event {
        Event::Start(
            Tag::Link {
                link_type,
                dest_url,
                ..
            }
            | Tag::Image {
                link_type,
                dest_url,
                ..
            },
        ) => link_target(link_type, &dest_url, from),
        _ => None,
    };
    parser(text).filter_map(name).collect()
}

/// The memory that a link names, if it can name one.
pub fn link_target(link_type: LinkType, url: &str, from: &str) -> Option<String> {
    let name = url.split('#').next()?.trim().trim_end_matches('\\');
    if matches!(link_type, LinkType::WikiLink { .. }) {
        return Some(name.to_owned()).filter(|name| !name.is_empty() && !is_attachment(name));
    }
    if name.contains(':') || name.starts_with("//") {
        return None;
    }
    let decoded = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
    path::join(from, &decoded).filter(|target| path::is_memory(target))
}

fn is_attachment(name: &str) -> bool {
    const EXTENSIONS: [&str; 11] = [
        "png", "jpg", "jpeg", "gif", "svg", "webp", "pdf", "mp3", "mp4", "canvas", "base",
    ];
    name.rsplit_once('.')
        .is_some_and(|(_, end)| EXTENSIONS.iter().any(|e| e.eq_ignore_ascii_case(end)))
}

/// The text with each wikilink pointed at the new name that `renamed` gives for its target.
pub fn relinked<'a>(text: &str, renamed: &dyn Fn(&str) -> Option<&'a str>) -> String {
    let mut parts = text.split("[[");
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let end = part.find([']', '|', '#']).unwrap_or(0);
        let (name, rest) = part.split_at(end);
        let is_link = !rest.starts_with(']') || rest.starts_with("]]");
        result.extend([
            "[[",
            renamed(name).filter(|_| is_link).unwrap_or(name),
            rest,
        ]);
    }
    result
}
