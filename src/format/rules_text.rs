//! How a host preprocesses a rules file before its model sees it: imports and hidden comments. The behaviour
//! is Claude Code's.

use pulldown_cmark::{Event, Tag, TagEnd, TextMergeStream};

use super::syntax::markdown;

/// The paths that a text imports with `@path`, in order. An `@path` in code or in a comment is ignored.
pub fn imported_paths(text: &str) -> Vec<String> {
    /// The placeholder for an escaped space while the text is split into words.
    const ESCAPED_SPACE: &str = "\0";
    if !text.contains('@') {
        return Vec::new();
    }
    let (mut paths, mut is_code) = (Vec::new(), false);
    for event in TextMergeStream::new(markdown::parser(text)) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Text(words) if !is_code => {
                let words = words.replace("\\ ", ESCAPED_SPACE);
                let named = words
                    .split_whitespace()
                    .filter_map(|word| word.strip_prefix('@')?.split('#').next())
                    .map(|path| path.trim_end_matches(['.', ',', ':', ';', '!', '?', ')']))
                    .filter(|path| !path.is_empty());
                paths.extend(named.map(|path| path.replace(ESCAPED_SPACE, " ")));
            }
            _ => {}
        }
    }
    paths
}

/// The text without the HTML comments that stand in blocks of their own, which the model never sees.
/// A comment within a line, a list or a code block does reach the model, and stays.
pub fn without_hidden_comments(text: &str) -> String {
    let (mut visible, mut done, mut depth) = (String::new(), 0, 0);
    for (event, range) in markdown::parser(text).into_offset_iter() {
        let block = &text[range.clone()];
        if depth == 0
            && event == Event::Start(Tag::HtmlBlock)
            && block.trim_start().starts_with("<!--")
            && block.contains("-->")
        {
            let rest = markdown::without_comments(block);
            visible += &text[done..range.start];
            done = range.end;
            if !rest.trim().is_empty() {
                visible += rest.trim_start();
            } else if !visible.ends_with("\n\n") {
                // The comment separated two paragraphs, which must not run together.
                visible.push('\n');
            } else if text[done..].starts_with('\n') {
                done += 1;
            }
        }
        depth +=
            i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
    }
    visible + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_taken_in_only_from_prose() {
        let text = "See @a.md: then **@b_c.md** or @d.md#part.\n@my\\ docs/e.md\n\n\
            `@no.md` me@no.md (@no.md)\n\n<!--\n@no.md\n-->\n\n~~~\n@no.md\n~~~\n";
        assert_eq!(
            imported_paths(text),
            ["a.md", "b_c.md", "d.md", "my docs/e.md"]
        );
    }

    #[test]
    fn only_a_comment_that_is_a_block_of_its_own_is_hidden() {
        let kept = "One <!-- inline -->\n\n```\n<!-- code -->\n```\n\n<!-- never closed\n";
        assert_eq!(without_hidden_comments(kept), kept);
        let text =
            "One\n\n<!--\n## Old\n\nrule\n-->\n\nTwo\n<!-- x -->\nThree\n\n<!-- x --> Four\n";
        assert_eq!(
            without_hidden_comments(text),
            "One\n\nTwo\n\nThree\n\nFour\n"
        );
    }
}
