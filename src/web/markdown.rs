//! A memory's Markdown as HTML that can do nothing but show text, link, and show the store's own
//! images.

use std::sync::LazyLock;

use pulldown_cmark::{Alignment, Event, HeadingLevel, LinkType, Tag, TagEnd, TextMergeStream};
use regex::Regex;

use super::parts::url_of;
use super::urls::{encoded, image_type};
use crate::error::Result;
use crate::format::links;
use crate::format::markdown::{Heading, headings, parser};
use crate::ops::read::{self, LinkEnd};
use crate::stores::View;

/// The most source lines that `plain_snippet` looks at, since each costs a pass over the snippet.
const MAX_SNIPPET_SOURCE_LINES: usize = 2_000;

/// Renders a memory's Markdown as safe HTML. `path` is the memory's file, against which links are resolved. A
/// first heading that only repeats `title` is left out.
pub fn render(view: &View, text: &str, path: &str, title: &str) -> Result<String> {
    let repeats = |heading: &Heading| {
        heading.range.start == 0
            && heading.text == title
            && !text[heading.range.clone()].contains('[')
    };
    let text = &text[headings(text)
        .next()
        .filter(repeats)
        .map_or(0, |heading| heading.range.end)..];
    let lower = |level: HeadingLevel| {
        HeadingLevel::try_from(level as usize + 1).unwrap_or(HeadingLevel::H6)
    };
    // Ids have a prefix, so that a memory cannot take one of the page's own.
    let note = |name: &str| format!("note-{}", encoded(name)).into();
    let (mut events, mut closers, mut heading_at) = (Vec::new(), Vec::new(), 0);
    let (mut parsed, mut is_in_code) = (TextMergeStream::new(parser(text)).peekable(), false);
    while let Some(event) = parsed.next() {
        let event = match event {
            Event::Html(html) | Event::InlineHtml(html) => Event::Text(html),
            Event::Start(Tag::HtmlBlock) => Event::Html("<pre>".into()),
            Event::End(TagEnd::HtmlBlock) => Event::Html("</pre>".into()),
            Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => {
                is_in_code = !is_in_code;
                event
            }
            Event::Text(text) if closers.is_empty() && !is_in_code => {
                events.extend(with_bare_links(&text));
                continue;
            }
            Event::SoftBreak => Event::Text("\n".into()),
            // Alignment is written as an inline style, which the content security policy forbids.
            Event::Start(Tag::Table(columns)) => {
                events.push(Event::Html("<div class=\"table\" tabindex=\"0\">".into()));
                Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
            }
            Event::End(TagEnd::Table) => {
                events.push(event);
                Event::Html("</div>".into())
            }
            Event::FootnoteReference(name) => Event::FootnoteReference(note(&name)),
            Event::Start(Tag::FootnoteDefinition(name)) => {
                Event::Start(Tag::FootnoteDefinition(note(&name)))
            }
            Event::Start(Tag::Heading { .. }) => {
                heading_at = events.len();
                event
            }
            Event::End(TagEnd::Heading(level)) => {
                let words = events[heading_at..].iter().filter_map(|event| match event {
                    Event::Text(text) | Event::Code(text) => Some(&**text),
                    _ => None,
                });
                let id = Some(format!("h-{}", links::anchor(&words.collect::<String>())).into());
                events[heading_at] = Event::Start(Tag::Heading {
                    level: lower(level),
                    id,
                    classes: Vec::new(),
                    attrs: Vec::new(),
                });
                Event::End(TagEnd::Heading(lower(level)))
            }
            Event::Start(
                Tag::Link {
                    link_type,
                    ref dest_url,
                    ref title,
                    ..
                }
                | Tag::Image {
                    link_type,
                    ref dest_url,
                    ref title,
                    ..
                },
            ) => {
                let is_image = matches!(event, Event::Start(Tag::Image { .. }));
                let (open, close) = safe_link(
                    destination(view, path, link_type, dest_url)?,
                    is_image,
                    title,
                );
                // A link without text would be invisible, so it shows its URL.
                let is_empty = matches!(
                    parsed.peek(),
                    Some(Event::End(TagEnd::Link | TagEnd::Image))
                );
                events.push(open);
                closers.push(close);
                Event::Text(if is_empty {
                    dest_url.clone()
                } else {
                    "".into()
                })
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                closers.pop().unwrap_or(Event::Text("".into()))
            }
            other => other,
        };
        events.push(event);
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    Ok(html)
}

/// The events for a text, with each web address in it made a link. Punctuation that follows an address is not
/// part of the link.
fn with_bare_links<'a>(text: &str) -> Vec<Event<'a>> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"\bhttps?://(?:[^\s<>()]|\([^\s<>()]*\))*(?:[^\s<>().,:;!?'"\]]|\([^\s<>()]*\))"#,
        )
        .expect("a valid pattern")
    });
    let (mut events, mut at) = (Vec::new(), 0);
    let plain = |text: &str| Event::Text(text.to_owned().into());
    for address in ADDRESS.find_iter(text) {
        let (open, close) = safe_link(Some(address.as_str().into()), false, "");
        events.extend([
            plain(&text[at..address.start()]),
            open,
            plain(address.as_str()),
            close,
        ]);
        at = address.end();
    }
    events.push(plain(&text[at..]));
    events
}

/// A snippet's words without their Markdown. A snippet is part of `source` joined into one line, so marks
/// that began lines, such as `#` and `-`, stand among its words. `source` shows which words are such marks.
pub fn plain_snippet(snippet: &str, source: &str) -> String {
    let is_mark =
        |word: &str| word.starts_with("```") || word.chars().all(|c| "#|>-:*".contains(c));
    let mut line = format!(" {snippet} ");
    for mut words in source
        .lines()
        .map(str::split_whitespace)
        .take(MAX_SNIPPET_SOURCE_LINES)
    {
        match (words.next().filter(|first| is_mark(first)), words.next()) {
            (Some(mark), Some(next)) => {
                line = line.replace(&format!(" {mark} {next}"), &format!(" {next}"))
            }
            (Some(mark), None) if mark.len() > 2 => line = line.replace(&format!(" {mark} "), " "),
            _ => {}
        }
    }
    let texts = parser(line.trim()).filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => {
            Some(text.to_string())
        }
        _ => None,
    });
    texts.collect()
}

/// The URL to use for a link in the memory at `from`. None if the target is missing, or its scheme is not
/// safe.
fn destination(view: &View, from: &str, link_type: LinkType, url: &str) -> Result<Option<String>> {
    let anchor = links::anchor_of(url)
        .map(|anchor| format!("#h-{}", encoded(&anchor)))
        .unwrap_or_default();
    let is_safe = ["http://", "https://", "mailto:"]
        .iter()
        .any(|scheme| url.to_lowercase().starts_with(scheme));
    Ok(match read::link_end(view, from, link_type, url)? {
        _ if link_type == LinkType::Email => Some(format!("mailto:{url}")),
        LinkEnd::Memory(row) => Some(url_of(view, &row)? + &anchor),
        LinkEnd::File(file) => {
            let store = (!view.first().store.is_own())
                .then(|| format!("?store={}", encoded(view.first().name)));
            Some(format!(
                "/files/{}{}",
                file.split('/').map(encoded).collect::<Vec<_>>().join("/"),
                store.unwrap_or_default()
            ))
        }
        LinkEnd::Here => Some(format!("#{}", anchor.trim_start_matches('#'))),
        LinkEnd::Outside => is_safe.then(|| url.into()),
        LinkEnd::Folder | LinkEnd::Missing => None,
    })
}

/// The events that open and close a link or an image. A remote image becomes a link, so that nothing is
/// fetched unasked.
fn safe_link<'a>(url: Option<String>, is_image: bool, title: &str) -> (Event<'a>, Event<'a>) {
    let Some(url) = url else {
        let open = "<span class=\"missing\" title=\"This link leads nowhere in the store\">";
        return (
            Event::InlineHtml(open.into()),
            Event::InlineHtml("</span>".into()),
        );
    };
    let is_shown = is_image
        && url.starts_with("/files/")
        && url.split('?').next().and_then(image_type).is_some();
    let (link_type, dest_url, title, id) = (
        LinkType::Inline,
        url.into(),
        title.to_owned().into(),
        "".into(),
    );
    match is_shown {
        true => (
            Event::Start(Tag::Image {
                link_type,
                dest_url,
                title,
                id,
            }),
            Event::End(TagEnd::Image),
        ),
        false => (
            Event::Start(Tag::Link {
                link_type,
                dest_url,
                title,
                id,
            }),
            Event::End(TagEnd::Link),
        ),
    }
}
