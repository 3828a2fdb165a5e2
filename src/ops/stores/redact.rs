//! Takes out of a memory what must not follow it into a shared store.

use std::collections::{BTreeSet, HashSet};

use pulldown_cmark::{Event, LinkType, Tag};

use crate::error::Result;
use crate::format::links;
use crate::format::{Key, Memory, Value, edge, keys, markdown, path, shape, slug};
use crate::index::{Entry, Id};
use crate::stores::{View, privacy};

/// The text that replaces the name of a private memory.
const PLACEHOLDER: &str = "(a private memory)";

struct Redactor<'a> {
    view: &'a View<'a>,
    to: &'a str,
    /// The memories that move to the store `to` together.
    moving: &'a HashSet<Id>,
    entry: &'a Entry,
    left_out: BTreeSet<String>,
}

/// The memory as it may be published, and a line for each thing that is left out.
pub fn redacted(
    view: &View,
    entry: &Entry,
    to: &str,
    moving: &HashSet<Id>,
) -> Result<(Memory, Vec<String>)> {
    let mut redactor = Redactor {
        view,
        to,
        moving,
        entry,
        left_out: BTreeSet::new(),
    };
    let mut memory = entry.memory.clone();
    for (key, what) in [
        (Key::Source, "where it was imported from"),
        (Key::Mentions, "where it was mentioned"),
    ] {
        if !memory.fields.get(key).is_empty() {
            memory.set(key, "");
            redactor.left_out.insert(what.into());
        }
    }
    if shape::session(&memory).is_some() {
        memory.set(keys::SESSION, "");
        redactor
            .left_out
            .insert("the session that it came from".into());
    }
    // An alias that is a slug is that of a private memory that was merged into this one.
    let (former, aliases): (Vec<_>, Vec<_>) = memory
        .list(Key::Aliases)
        .into_iter()
        .partition(|alias| entry.row.is_own() && slug::is_slug(alias));
    if !former.is_empty() {
        memory.set_list(Key::Aliases, aliases);
        redactor
            .left_out
            .extend(former.iter().map(|alias| format!("its alias {alias}")));
    }
    let mut private = edge::stated(&memory.fields);
    private.retain(|edge| !redactor.is_there(&edge.to));
    edge::retain(&mut memory, |edge| {
        private.iter().all(|gone| gone.to != edge.to)
    });
    redactor.left_out.extend(
        private
            .iter()
            .map(|edge| format!("its {} edge to {}", edge.rel, edge.to)),
    );
    // Links lose their `STORE:` prefix, since a store's name means nothing to other people.
    let names: Vec<_> = memory
        .edges()
        .into_iter()
        .map(|edge| edge.to)
        .filter(|name| redactor.is_there(name))
        .collect();
    edge::relink(&mut memory, &|name| {
        Some(
            names
                .iter()
                .find(|known| *known == name)?
                .split_once(':')
                .filter(|(store, _)| view.all.part(store).is_some())?
                .1,
        )
    });

    for (key, value) in memory.fields.0.iter_mut() {
        if ![Key::Slug, Key::Aliases]
            .iter()
            .any(|kept| kept.name().eq_ignore_ascii_case(key))
        {
            redactor.value(value)?;
        }
    }
    let body = redactor.text(memory.body())?;
    if body != memory.body() {
        memory.set_body(&body);
    }
    Ok((memory, redactor.left_out.into_iter().collect()))
}

impl Redactor<'_> {
    /// Whether readers of the other store can follow a link to this name. None if the name leads to no
    /// memory.
    fn reaches(&self, name: &str) -> Option<bool> {
        let linked = self
            .view
            .all
            .link_from(&self.entry.row.store, &self.entry.row.path, name)
            .ok()?;
        // A link by title does not resolve here, but it reveals as much as a slug.
        let row = linked.or_else(|| self.view.all.named(name).ok()?.pop())?;
        Some(self.moving.contains(&row.id) || &*row.store == self.to)
    }

    fn is_there(&self, name: &str) -> bool {
        self.reaches(name) == Some(true)
    }

    fn value(&mut self, value: &mut Value) -> Result<()> {
        match value {
            Value::Text(text) => *text = self.text(text)?,
            Value::List(items) => items.iter_mut().try_for_each(|item| self.value(item))?,
            Value::Map(fields) => fields
                .0
                .iter_mut()
                .try_for_each(|(_, value)| self.value(value))?,
            _ => {}
        }
        Ok(())
    }

    /// Takes the links to private memories, their slugs and the home folder's path out of a text. A removed
    /// link leaves its label behind if that is the author's wording and not the memory's name.
    fn text(&mut self, text: &str) -> Result<String> {
        let (mut result, mut done) = (String::new(), 0);
        for (event, range) in markdown::parser(text).into_offset_iter() {
            if let Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) = event
                && range.start >= done
                && let Some(name) = links::target(link_type, &dest_url, &self.entry.row.path)
                // A slug that leads nowhere may be that of a private memory that was deleted.
                && !self.reaches(&name).unwrap_or(!slug::is_slug(&name))
            {
                let source = text[range.clone()].trim_start_matches('!');
                let label = match link_type {
                    LinkType::WikiLink { .. } => source
                        .split_once('|')
                        .map(|(_, label)| label.trim_end_matches(']')),
                    _ => source
                        .strip_prefix('[')
                        .and_then(|rest| rest.split(']').next()),
                };
                let label =
                    label.filter(|label| slug::words(label) != slug::words(path::stem(&name)));
                result.extend([&text[done..range.start], label.unwrap_or(PLACEHOLDER)]);
                done = range.end;
                self.left_out.insert(format!("its link to {name}"));
            }
        }
        result += &text[done..];
        let home = etcetera::home_dir()
            .ok()
            .filter(|home| home.parent().is_some());
        if let Some(home) = home
            .map(|home| format!("{}{}", home.display(), std::path::MAIN_SEPARATOR))
            .filter(|home| result.contains(home))
        {
            result = result.replace(&home, "~/");
            self.left_out.insert("the path of your home folder".into());
        }
        let mut named: Vec<_> = privacy::private_slugs(self.view, self.to, &result)?
            .into_iter()
            .map(str::to_owned)
            .collect();
        // The longest first, since one slug may begin with another.
        named.sort_by_key(|slug| std::cmp::Reverse(slug.len()));
        for slug in named
            .iter()
            .filter(|slug| !self.is_there(slug))
            .collect::<Vec<_>>()
        {
            result = replace_word(&result, slug);
            self.left_out.insert(format!("its mention of {slug}"));
        }
        Ok(result)
    }
}

fn replace_word(text: &str, slug: &str) -> String {
    let is_inner = |c: char| c.is_ascii_alphanumeric() || c == '-';
    let (mut result, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(slug) {
        let end = at + slug.len();
        let (before, after) = (&text[..at], &text[end..]);
        // A double hyphen is punctuation and counts as a word boundary, since no slug contains one.
        if (!before.ends_with(is_inner) || before.ends_with("--"))
            && (!after.starts_with(is_inner) || after.starts_with("--"))
        {
            result.extend([&text[done..at], PLACEHOLDER]);
            done = end;
        }
    }
    result + &text[done..]
}
