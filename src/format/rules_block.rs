//! The marked block of rules that memrepo keeps in a file such as `AGENTS.md`.

use std::ops::Range;

use pulldown_cmark::{Event, Tag, TagEnd};

use super::content::{shape, wording};
use super::memory::Memory;
use super::names::hash::digest;
use super::schema::keys::Key;
use super::syntax::markdown;
use super::syntax::source::lines_with_offsets;
use crate::error::{Result, bail};
use crate::text::one_line;

const BEGIN: &str = "<!-- memrepo:begin";
const END: &str = "<!-- memrepo:end";

/// The byte range of the block, including its begin and end markers. A rule's own lines are indented, so none
/// of them is taken for a marker.
pub fn find(text: &str) -> Result<Option<Range<usize>>> {
    let marks: Vec<_> = lines_with_offsets(text)
        .filter(|(_, line)| line.starts_with(BEGIN) || line.starts_with(END))
        .collect();
    match marks[..] {
        [] => Ok(None),
        [(start, first), (at, last)] if first.starts_with(BEGIN) && last.starts_with(END) => {
            Ok(Some(start..at + last.len()))
        }
        _ => {
            bail!("it does not have one `{BEGIN}` line and then one `{END}` line"; "delete what is left of that block")
        }
    }
}

/// The text around the block.
pub fn without(text: &str) -> String {
    match find(text) {
        Ok(Some(block)) => [&text[..block.start], &text[block.end..]].concat(),
        _ => text.into(),
    }
}

pub fn of(rules: &[Memory]) -> String {
    let list: String = rules.iter().map(item).collect();
    let inner = if list.is_empty() {
        String::new()
    } else {
        format!("\n## Rules\n\n{list}\n")
    };
    format!(
        "{BEGIN}. `memrepo export --rules` writes this block. Change the rules, and not these lines. -->\n{inner}{END} {} {:.8} -->\n",
        hash(&inner),
        digest(&inner)
    )
}

/// Whether a block in a file says what a new one would. A formatter may have restyled its Markdown, and also
/// the code in its fences. The end marker holds a hash of the exact text that was exported, which tells
/// restyled code from a changed rule.
pub fn is_up_to_date(block: &str, new: &str) -> bool {
    let export_hash = |block: &str| {
        Some(
            block
                .rsplit_once(END)?
                .1
                .trim_end()
                .strip_suffix("-->")?
                .split_whitespace()
                .nth(1)?
                .to_owned(),
        )
    };
    match export_hash(block) {
        Some(hash) => {
            Some(hash) == export_hash(new) && wording_of(block, false) == wording_of(new, false)
        }
        None => wording_of(block, true) == wording_of(new, true),
    }
}

/// What a text says, without its Markdown signs and white space. The signs in code blocks count only `with_code_signs`.
fn wording_of(text: &str, with_code_signs: bool) -> String {
    let (mut said, mut is_code) = (String::new(), false);
    for event in markdown::parser(text) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                said += &dest_url
            }
            Event::Html(line) if line.starts_with(BEGIN) || line.starts_with(END) => {}
            Event::Text(code) if is_code && !with_code_signs => {
                said.extend(code.chars().filter(|c| c.is_alphanumeric()))
            }
            Event::Text(words)
            | Event::Code(words)
            | Event::Html(words)
            | Event::InlineHtml(words) => said += &words,
            _ => {}
        }
    }
    said.replace(char::is_whitespace, "")
}

/// A hash of a block's letters and digits, which a formatter leaves alone.
fn hash(inner: &str) -> String {
    digest(inner.replace(|c: char| !c.is_alphanumeric(), ""))[..8].into()
}

/// Whether someone has typed in a block since it was written.
pub fn is_edited(block: &str) -> bool {
    let rest = block.split_once('\n').map_or("", |(_, rest)| rest);
    rest.rsplit_once(END)
        .is_none_or(|(inner, end)| !end.contains(&hash(inner)))
}

fn item(rule: &Memory) -> String {
    let [title, body, why] = wording::parts(rule);
    let title = (!title.is_empty() && !body.starts_with(title)).then(|| {
        if body.is_empty() {
            title.into()
        } else {
            format!("**{}**", one_line(title))
        }
    });
    let occasions = [
        (Key::Paths, "For the files"),
        (Key::Commands, "For the commands"),
        (Key::Keywords, "For work on"),
    ];
    let occasions = occasions.into_iter().filter_map(|(key, lead)| {
        let items = Some(shape::list(rule, key)).filter(|items| !items.is_empty())?;
        Some(format!("({lead} `{}`.)", items.join("`, `")))
    });
    let why = (!why.is_empty()).then(|| format!("Why: {why}"));
    let parts: Vec<_> = title
        .into_iter()
        .chain([body.into()])
        .chain(why)
        .chain(occasions)
        .chain(
            shape::is_on_request(rule).then(|| "(Only for the task that its title names.)".into()),
        )
        .filter(|part| !part.is_empty())
        .collect();
    let lines: Vec<_> = parts
        .join("\n")
        .split(['\n', '\r'])
        .map(|line| format!("  {line}").trim_end().to_owned())
        .collect();
    format!("- {}\n", lines.join("\n").trim_start())
}

/// A text's lines as they are compared with a rule's: without comments, and without the signs and spaces that
/// a formatter may change.
pub fn lines(text: &str) -> Vec<String> {
    let is_style = |c: char| c.is_whitespace() || "*_\\".contains(c);
    let text = markdown::without_comments(text);
    let lines = text
        .split(['\n', '\r'])
        .filter(|line| line.contains(|c| !is_style(c) && !"-|:".contains(c)));
    lines
        .map(|line| {
            line.trim_start_matches(['-', '*', '+', '#', ' ', '\t'])
                .replace(is_style, "")
        })
        .filter(|line| !line.is_empty())
        .collect()
}

/// Whether the [`lines`] of a file hold a rule's text, line for line.
pub fn holds(file: &[String], rule: &Memory) -> bool {
    let wanted = lines(
        Some(rule.body())
            .filter(|body| !body.is_empty())
            .or(rule.text(Key::Title))
            .unwrap_or_default(),
    );
    !wanted.is_empty() && file.windows(wanted.len()).any(|run| run == wanted)
}
