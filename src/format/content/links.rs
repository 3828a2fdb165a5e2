//! Links in Markdown: how they are spelled, and which of several files of one name is meant.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use percent_encoding::AsciiSet;
use pulldown_cmark::{Event, LinkType, Tag};

use crate::format::names::{path, slug};
use crate::format::syntax::markdown;
use crate::format::syntax::source::lines_with_offsets;
use crate::format::syntax::value::Fields;

/// The type, the address and the place of each link and image.
fn located(text: &str) -> Vec<(LinkType, String, Range<usize>)> {
    let mut found = Vec::new();
    for (event, range) in text
        .contains('[')
        .then(|| markdown::parser(text).into_offset_iter())
        .into_iter()
        .flatten()
    {
        let source = &text[range.clone()];
        if markdown::is_outline(&event, source) {
            // Offsets in the outdented copy do not match `text`, so each link is located by its address.
            let inner = |(link_type, url): (LinkType, String)| {
                let at = source.find(&url).map_or(range.clone(), |at| {
                    range.start + at..range.start + at + url.len()
                });
                (link_type, url, at)
            };
            found.extend(
                markdown::parser(&markdown::outdented(source))
                    .filter_map(address)
                    .map(inner),
            );
        }
        found.extend(address(event).map(|(link_type, url)| (link_type, url, range)));
    }
    found
}

fn all(text: &str) -> Vec<(LinkType, String)> {
    located(text)
        .into_iter()
        .map(|(link_type, url, _)| (link_type, url))
        .collect()
}

/// Each link of a body with its byte range. Dendron's `[[label|name]]` is read as well as the usual order.
pub fn placed(text: &str, fields: &Fields) -> Vec<(LinkType, String, Range<usize>)> {
    let reordered = |(link_type, url, range): (LinkType, String, Range<usize>)| {
        let (link_type, url) = match in_usual_order(&text[range.clone()], fields) {
            Cow::Owned(source) => all(&source).pop().unwrap_or((link_type, url)),
            Cow::Borrowed(_) => (link_type, url),
        };
        (link_type, url, range)
    };
    located(text).into_iter().map(reordered).collect()
}

/// A heading reduced to lower-case letters and digits, for matching against links. Tools differ in how they
/// spell spaces and punctuation in a link, so those are dropped.
pub fn anchor(heading: &str) -> String {
    heading
        .chars()
        .filter(|c| c.is_alphanumeric())
        .collect::<String>()
        .to_lowercase()
}

/// The offset in `text` of the heading or `^block` that the end of `url` names.
pub fn place_of_anchor(url: &str, text: &str) -> Option<usize> {
    let decoded = percent_encoding::percent_decode_str(url).decode_utf8_lossy();
    let Some((_, block)) = decoded.rsplit_once('^') else {
        let wanted = anchor_of(url)?;
        return markdown::headings(text)
            .find(|heading| anchor(&heading.text) == wanted)
            .map(|heading| heading.range.start);
    };
    let mark = format!("^{}", block.trim_end_matches('\\').trim());
    lines_with_offsets(text)
        .find(|(_, line)| line.split_whitespace().next_back() == Some(&mark))
        .map(|(at, _)| at)
}

/// The id in the Logseq block reference, `((id))`, that covers `offset`.
pub fn block_reference_at(text: &str, offset: usize) -> Option<&str> {
    const LENGTH: usize = "((00000000-0000-0000-0000-000000000000))".len();
    let mut starts = (offset.saturating_sub(LENGTH)..=offset).rev();
    starts.find_map(|start| {
        text.get(start..start + LENGTH)?
            .strip_prefix("((")?
            .strip_suffix("))")
    })
}

/// The anchor of the heading that an address ends in.
pub fn anchor_of(url: &str) -> Option<String> {
    let (_, heading) = url
        .rsplit_once('#')
        .filter(|(_, heading)| !heading.starts_with('^'))?;
    Some(anchor(
        &percent_encoding::percent_decode_str(heading).decode_utf8_lossy(),
    ))
    .filter(|anchor| !anchor.is_empty())
}

fn address(event: Event) -> Option<(LinkType, String)> {
    match event {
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
        ) => Some((link_type, dest_url.into_string())),
        _ => None,
    }
}

/// The names of the memories that text in the file at `from` links to.
pub fn to_memories(text: &str, from: &str) -> Vec<String> {
    all(text)
        .iter()
        .filter_map(|(link_type, url)| target(*link_type, url, from))
        .collect()
}

/// The paths of the non-Markdown files that a text links to or embeds, as the text spells them.
pub fn to_attachments(text: &str) -> Vec<String> {
    let in_html = text
        .split(" src=")
        .skip(1)
        .filter_map(|rest| rest.split(['"', '\'']).nth(1));
    let all = all(text)
        .into_iter()
        .chain(in_html.map(|url| (LinkType::Inline, url.into())));
    all.filter_map(|(link_type, url)| file_named(link_type, &url))
        .filter(|file| path::as_markdown(file).is_none())
        .collect()
}

/// The text with links pointed at other files. `new_path` gets the name in each, as [`target`] or
/// [`to_attachments`] gives it, and returns a path from the root. The text will lie `depth` folders down.
pub fn repointed(
    text: &str,
    from: &str,
    depth: usize,
    new_path: impl Fn(&str) -> Option<String>,
) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (event, range) in markdown::parser(text).into_offset_iter() {
        let Some((link_type, url)) = address(event) else {
            continue;
        };
        let name = target(link_type, &url, from).or_else(|| file_named(link_type, &url));
        let Some(new) = name.and_then(|name| new_path(&name)) else {
            continue;
        };
        let source = &text[range.clone()];
        let (old, new, at) = if is_wikilink(link_type, &url) {
            let old = without_anchor(url.trim_matches(['[', ']', '\\']));
            (
                old,
                path::without_extension(&new).to_owned(),
                source.find(old),
            )
        } else {
            const SIGNS: &AsciiSet = &percent_encoding::CONTROLS
                .add(b' ')
                .add(b'%')
                .add(b'#')
                .add(b'?')
                .add(b'(')
                .add(b')');
            let old = url.split('#').next().unwrap_or(&url);
            let up = "../".repeat(depth);
            (
                old,
                format!("{up}{}", percent_encoding::utf8_percent_encode(&new, SIGNS)),
                source.rfind(old),
            )
        };
        if let Some(at) = at.map(|at| range.start + at).filter(|at| *at >= done) {
            result.extend([&text[done..at], &new]);
            done = at + old.len();
        }
    }
    result + &text[done..]
}

fn is_wikilink(link_type: LinkType, url: &str) -> bool {
    // Logseq writes a label as `[label]([[page]])`.
    matches!(link_type, LinkType::WikiLink { .. }) || url.starts_with("[[")
}

/// The file name in a link's address, without its heading or block. None for an external link.
pub fn file_named(link_type: LinkType, url: &str) -> Option<String> {
    let name = if is_wikilink(link_type, url) {
        let url = url
            .strip_prefix("[[")
            .and_then(|url| url.strip_suffix("]]"))
            .unwrap_or(url);
        without_anchor(url.trim_end_matches('\\')).into()
    } else if link_type == LinkType::Email
        || url.split('#').next()?.contains(':')
        || url.starts_with("//")
    {
        return None;
    } else {
        percent_encoding::percent_decode_str(url.split(['#', '?']).next()?).decode_utf8_lossy()
    };
    Some(name.trim().replace('\\', "/").replace('\u{A0}', " ")).filter(|name| !name.is_empty())
}

/// The name in `name#heading` or `name^block`. The `#` of `C#` does not begin a heading.
pub fn without_anchor(link: &str) -> &str {
    let link = link.trim();
    let ends_name = |rest: &str| {
        rest.is_empty() || rest.starts_with(['#', '/']) || rest.eq_ignore_ascii_case(".md")
    };
    let is_language = |at: usize| {
        link[..at]
            .rsplit([' ', '/'])
            .next()
            .is_some_and(|word| ["C", "F", "c", "f"].contains(&word))
            && link[at + 1..].starts_with(' ')
    };
    let mut signs = link.match_indices(['#', '^']).map(|(at, _)| at);
    let anchor = signs.find(|&at| at == 0 || !(ends_name(&link[at + 1..]) || is_language(at)));
    link[..anchor.unwrap_or(link.len())].trim()
}

/// The memory that a link names, if it can name one.
pub fn target(link_type: LinkType, url: &str, from: &str) -> Option<String> {
    let name = file_named(link_type, url)?;
    let markdown = path::as_markdown(&name);
    if is_wikilink(link_type, url) {
        return markdown.or(Some(name)).filter(|name| !is_attachment(name));
    }
    let extension = path::split_extension(path::file_name(&name)).1;
    let has_none = !extension
        .trim_start_matches('.')
        .starts_with(char::is_alphabetic)
        || extension.contains(' ');
    let name = markdown.or(has_none.then(|| format!("{}.md", name.trim_end_matches('/'))))?;
    path::join(from, &name).filter(|target| path::is_memory(target))
}

fn is_attachment(name: &str) -> bool {
    const EXTENSIONS: &str = "png jpg jpeg gif svg webp avif bmp heic pdf mp3 m4a wav ogg flac mp4 mov mkv webm canvas base \
        csv docx xlsx pptx zip";
    name.rsplit_once('.').is_some_and(|(_, end)| {
        EXTENSIONS
            .split(' ')
            .any(|known| known.eq_ignore_ascii_case(end))
    })
}

/// The text with Dendron's `[[label|name]]` links turned into the usual `[[name|label]]`. A Dendron note is
/// recognised by its keys, and any other text is returned unchanged.
pub fn in_usual_order<'t>(text: &'t str, fields: &Fields) -> Cow<'t, str> {
    if !["id", "desc", "title"].iter().all(|key| fields.holds(key)) {
        return text.into();
    }
    let mut parts = text.split("[[");
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        result += &match part
            .split_once("]]")
            .filter(|(link, _)| !link.contains('\n'))
        {
            Some((link, rest)) => {
                let (label, name) = link.split_once('|').unwrap_or((link, link));
                let name = name
                    .strip_prefix("dendron://")
                    .and_then(|rest| rest.split_once('/'))
                    .map_or(name, |(_, name)| name);
                format!("[[{name}|{}]]{rest}", label.trim_end_matches('\\'))
            }
            None => format!("[[{part}"),
        };
    }
    result.into()
}

/// A sort key for the files that a link in `from` could mean, where the least key wins. First comes the file
/// at exactly that path, from the root or from `from`, then the file whose path ends most like the link, then
/// the nearest.
pub fn distance(
    from: &str,
    link: &str,
) -> impl Fn(&str) -> (u8, Reverse<usize>, Reverse<usize>, usize) + use<> {
    let relative = path::join(from, link).map(|path| slug::lookup_key(&path));
    let (link, folder) = (
        slug::lookup_key(link),
        slug::lookup_key(&path::beside(from, "")),
    );
    move |file| {
        let file = slug::lookup_key(file);
        let place = [Some(&link), relative.as_ref()]
            .iter()
            .position(|place| *place == Some(&file));
        let same_end = file
            .rsplit('/')
            .zip(link.rsplit('/'))
            .take_while(|(a, b)| a == b)
            .count();
        let same_start = file
            .split('/')
            .zip(folder.split('/'))
            .take_while(|(a, b)| a == b)
            .count();
        (
            place.unwrap_or(2) as u8,
            Reverse(same_end),
            Reverse(same_start),
            file.len(),
        )
    }
}

/// The file among `files` that a link in `from` means.
pub fn nearest<'f>(
    from: &str,
    link: &str,
    files: impl Iterator<Item = &'f str>,
) -> Option<&'f str> {
    let (name, distance) = (
        slug::lookup_key(path::file_name(link)),
        distance(from, link),
    );
    files
        .filter(|file| slug::lookup_key(path::file_name(file)) == name)
        .min_by_key(|file| distance(file))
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
