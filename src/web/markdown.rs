//! A memory's Markdown as HTML that can do nothing but show text, link, and show the store's own
//! images.

use pulldown_cmark::{Alignment, Event, HeadingLevel, LinkType, Tag, TagEnd};

use super::urls::{encoded, image_type, memory_url};
use crate::error::Result;
use crate::format::links;
use crate::format::markdown::parser;
use crate::session::View;

/// `path` is the memory's. A first heading that only repeats `title` is left out.
pub fn render(view: &View, text: &str, path: &str, title: &str) -> Result<String> {
    let first_line = text.lines().next().unwrap_or_default();
    let text = if first_line.starts_with("# ") && first_line[2..].trim().ends_with(title) {
        &text[first_line.len()..]
    } else {
        text
    };
    let (mut events, mut closers) = (Vec::new(), Vec::new());
    let lower = |level: HeadingLevel| {
        HeadingLevel::try_from(level as usize + 1).unwrap_or(HeadingLevel::H6)
    };
    for event in parser(text) {
        events.push(match event {
            Event::Html(html) | Event::InlineHtml(html) => Event::Text(html),
            Event::Start(Tag::HtmlBlock) => Event::Html("<pre>".into()),
            Event::End(TagEnd::HtmlBlock) => Event::Html("</pre>".into()),
            Event::SoftBreak => Event::Text("\n".into()),
            // Alignment is written as an inline style, which the content security policy forbids.
            Event::Start(Tag::Table(columns)) => {
                Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
            }
            Event::Start(Tag::Heading { level, .. }) => Event::Start(Tag::Heading {
                level: lower(level),
                id: None,
                classes: Vec::new(),
                attrs: Vec::new(),
            }),
            Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(lower(level))),
            Event::Start(tag @ (Tag::Link { .. } | Tag::Image { .. })) => {
                let (open, close) = safe_link(view, tag, path)?;
                closers.push(close);
                open
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                closers.pop().unwrap_or(Event::Text("".into()))
            }
            other => other,
        });
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    Ok(html)
}

/// What opens and closes a link or an image. A remote image becomes a link, so that nothing is
/// fetched unasked.
fn safe_link<'a>(view: &View, tag: Tag<'a>, from: &str) -> Result<(Event<'a>, Event<'a>)> {
    let is_image = matches!(tag, Tag::Image { .. });
    let (Tag::Link {
        link_type,
        dest_url,
        title,
        id,
    }
    | Tag::Image {
        link_type,
        dest_url,
        title,
        id,
    }) = tag
    else {
        return Ok((Event::Text("".into()), Event::Text("".into())));
    };
    let is_wikilink = matches!(link_type, LinkType::WikiLink { .. });
    let is_outside = !is_wikilink
        && ["http://", "https://", "mailto:"]
            .iter()
            .any(|scheme| dest_url.to_lowercase().starts_with(scheme));
    let file = percent_encoding::percent_decode_str(&dest_url)
        .decode_utf8_lossy()
        .into_owned();
    let (url, is_own_image) = match links::target(link_type, &dest_url, from) {
        _ if link_type == LinkType::Email => (Some(format!("mailto:{dest_url}")), false),
        _ if is_outside => (Some(dest_url.to_string()), false),
        Some(name) => (
            view.all
                .link_from(&view.session.name, from, &name)?
                .map(|row| memory_url(&row.name())),
            false,
        ),
        None if image_type(&file).is_some() => {
            let url = |place: String| {
                format!(
                    "/files/{}",
                    place.split('/').map(encoded).collect::<Vec<_>>().join("/")
                )
            };
            (view.attachment(from, &file)?.map(url), is_image)
        }
        None => (None, false),
    };
    let link_type = LinkType::Inline;
    Ok(match url.map(Into::into) {
        Some(dest_url) if is_own_image => (
            Event::Start(Tag::Image {
                link_type,
                dest_url,
                title,
                id,
            }),
            Event::End(TagEnd::Image),
        ),
        Some(dest_url) => (
            Event::Start(Tag::Link {
                link_type,
                dest_url,
                title,
                id,
            }),
            Event::End(TagEnd::Link),
        ),
        None => (
            Event::InlineHtml(
                "<span class=\"missing\" title=\"This link leads nowhere in the store\">".into(),
            ),
            Event::InlineHtml("</span>".into()),
        ),
    })
}
