//! What the readers of the hosts' transcripts have in common.

use serde_json::Value as Json;

use super::common;
use crate::agents::tool::Tool;
use crate::format::{Instant, Moment};
use crate::ops::context::REQUEST_MARK;
use crate::ops::read::QUESTION_MARK;
use crate::sessions::Reading;

/// The limit on the text, a few words or a tag, that a host may put before memrepo's request to save.
const MAX_LEAD_BYTES: usize = 200;

pub fn time(text: Option<&str>) -> Option<Instant> {
    Moment::parse(text?).ok().map(Moment::instant)
}

pub fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The texts of a message whose content is one text, or a list of parts. Thinking is left out.
pub fn texts(content: &Json) -> impl Iterator<Item = &str> {
    let parts = items(content).iter().filter(|part| part["thought"] != true);
    content
        .as_str()
        .into_iter()
        .chain(parts.filter_map(|part| part["text"].as_str()))
}

/// Returns whether a text is memrepo's request to save. If so, it marks the bookmark, because the agent's
/// answer to that request is not meant for the user.
pub fn note_request(reading: &mut Reading, text: &str) -> bool {
    let is_lead = |lead: &str| {
        lead.len() < MAX_LEAD_BYTES
            && (lead.is_empty() || lead.trim_end_matches(' ').ends_with(['>', ':', '\n']))
    };
    let is_request = text
        .split_once(REQUEST_MARK)
        .is_some_and(|(lead, _)| is_lead(lead));
    reading.bookmark.is_answering_memrepo |= is_request;
    is_request
}

/// Records a message in the user's role as a prompt, without what a host or memrepo added to it. The prompt's
/// key is `id` plus its text, and only copies of the same prompt may share a key.
pub fn prompt<'t>(
    reading: &mut Reading,
    id: &str,
    time: Instant,
    texts: impl IntoIterator<Item = &'t str>,
) {
    if let Some(text) = typed(reading, texts) {
        reading.prompt(format!("{id} {text}"), time, &text);
    }
}

/// The part of a message that the user typed, or None if the user typed none of it.
pub fn typed<'t>(
    reading: &mut Reading,
    texts: impl IntoIterator<Item = &'t str>,
) -> Option<String> {
    let typed = texts
        .into_iter()
        .inspect(|_| reading.skip_prompt())
        .filter_map(common::without_additions);
    let text = typed.collect::<Vec<_>>().join("\n");
    reading.note_message();
    // A session that `graph query` started is ignored, since its prompt holds memories, which do not belong
    // in a digest.
    reading.bookmark.is_ignored |= text.starts_with(QUESTION_MARK);
    (!text.is_empty() && !note_request(reading, &text)).then_some(text)
}

pub fn call(reading: &mut Reading, id: &str, name: &str, input: &Json) {
    let action = Tool {
        name,
        input,
        folder: reading.folder(),
    }
    .action();
    reading.call(id, action);
}
