//! What the readers of the hosts' transcripts have in common.

use serde_json::Value as Json;

use super::common;
use crate::agents::tool::Tool;
use crate::format::{Instant, Moment};
use crate::ops::context::REQUEST_MARK;
use crate::ops::read::QUESTION_MARK;
use crate::sessions::Reading;

/// A host may put a few words or a tag of its own before a request of memrepo's.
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

/// Notes if a text is memrepo's request to save, whose answer is not for the user. Tells whether it is.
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

/// Takes in the texts of a message in the user's role, less all that a host or memrepo has added.
/// The prompt's key is `id` and its text. Only copies of one prompt may share a key.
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

/// None if no word of it is the user's.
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
    // `graph query` hands an agent memories, which have no place in a digest.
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
