//! Makes one memory of several, and loses none of their text, tags, edges or names.

use std::collections::HashSet;

use super::outcome::Outcome;
use crate::error::{Result, bail};
use crate::format::citation::Citation;
use crate::format::merge::{conflict, fields::identity};
use crate::format::{
    Edge, EdgeType, Key, Kind, Memory, Moment, Relation, Value, edge, keys, path, shape, slug,
    wording,
};
use crate::index::{Entry, triggers};
use crate::ops::read;
use crate::store::Operation;
use crate::stores::Tx;
use crate::text::{count, one_line};

/// Keys that describe the file, or that [`absorb`] handles in a way of their own.
const NOT_COPIED: [Key; 8] = [
    Key::Slug,
    Key::Kind,
    Key::Title,
    Key::Why,
    Key::Edges,
    Key::Source,
    Key::Created,
    Key::Updated,
];

/// Merges memories into the memory `into`. Their files are deleted, and their slugs become its aliases, so
/// links to them still work.
pub fn merge_into(tx: &mut Tx, references: &[String], into: &str) -> Result<Outcome> {
    let target = mergeable(tx, into)?;
    let mut ids = HashSet::from([target.row.id]);
    let mut others = references
        .iter()
        .map(|name| mergeable(tx, name))
        .collect::<Result<Vec<_>>>()?;
    others.retain(|other| ids.insert(other.row.id));
    if others.is_empty() {
        bail!("{} cannot be merged into itself", target.row.slug; "name another memory too");
    }
    let mut merged = target.memory.clone();
    for other in others.iter().chain([&target]) {
        let successors = read::sources_by(tx.before, &other.row, Relation::Supersedes)?;
        if let Some(successor) = successors.iter().find(|row| !ids.contains(&row.id)) {
            bail!("{} is superseded by {}, and the merged memory would be too", other.row.slug, successor.slug;
                "disconnect those two first, or leave it out");
        }
    }
    for other in &others {
        if other.row.kind == Kind::Rule && target.row.kind != Kind::Rule {
            bail!("{} is a rule, and would stop applying as part of {}", other.row.slug, target.row.slug; "merge the other way round");
        }
        if tx.agent().is_some()
            && other.row.kind == Kind::Rule
            && !other.row.unreviewed
            && target.row.unreviewed
        {
            bail!("{} is the user's rule, and would become part of an agent's", other.row.slug; "merge the other way round");
        }
        absorb(&mut merged, &other.memory);
        if other.row.created
            < merged
                .moment(Key::Created)
                .unwrap_or(target.created())
                .unix()
        {
            merged.set(Key::Created, other.created());
        }
        tx.remove(&other.memory)?;
        tx.details.push(format!("merged: {}", other.row.slug));
    }
    let leads_outside = |edge: &Edge| {
        let target = tx.before.index.link_target(&edge.to).ok().flatten();
        target.is_none_or(|row| !ids.contains(&row.id))
    };
    // An edge between two of the merged memories is removed, and its reason is kept in the body.
    let reasons = edge::stated(&merged.fields)
        .into_iter()
        .filter(|edge| !leads_outside(edge));
    for because in reasons.filter_map(|edge| edge.because) {
        append(&mut merged, &because);
    }
    edge::retain(&mut merged, leads_outside);
    tx.did(
        Operation::Merge,
        format!("{} into {}", count(others.len(), "memory"), target.row.slug),
    );
    if merged.kind() == Kind::Rule
        && let occasions @ [_, ..] = &read::occasions(tx.before, &merged)?[..]
    {
        tx.before.notice(format!(
            "the merged rule fires {}",
            occasions.join(", and ")
        ));
    }
    tx.save(merged)?;
    Ok(Outcome::of_change(target.row.path, true))
}

fn mergeable(tx: &Tx, reference: &str) -> Result<Entry> {
    let entry = tx.before.get(reference)?;
    tx.load_live(&entry.row.path)?.require_intact()?;
    if entry.row.kind == Kind::Domain {
        bail!("{} is a domain's own node", entry.row.slug; "merge the domains instead");
    } else if conflict::any(&entry.memory) {
        bail!("{} has a conflict", entry.row.slug; "resolve that first");
    }
    Ok(entry)
}

fn absorb(merged: &mut Memory, other: &Memory) {
    let [title, body, why] = wording::parts(other);
    if !title.is_empty() && merged.title() != title && !body.starts_with(title) {
        let mark = if body.is_empty() { "" } else { "## " };
        append(merged, &format!("{mark}{}", one_line(title)));
    }
    append(merged, body);
    let own_why = merged.text(Key::Why).unwrap_or_default();
    if !why.is_empty() && !has_paragraphs(own_why, why) {
        merged.set(Key::Why, format!("{own_why}\n\n{why}"));
    }
    for (key, value) in other.fields.iter().filter(|(_, value)| !value.is_empty()) {
        absorb_field(merged, other, key, value);
    }
    let mut edges = merged.fields.get(Key::Edges).items().to_vec();
    for edge in edge::stated(&other.fields) {
        let item = edge.to_value();
        match edges
            .iter()
            .find(|known| identity("edges", known) == identity("edges", &item))
        {
            Some(known)
                if Edge::from_value(known).is_some_and(|known| known.because == edge.because) => {}
            Some(_) => append(merged, &edge.because.unwrap_or_default()),
            None => edges.push(item),
        }
    }
    merged.set(Key::Edges, edges);
    wording::comments(other)
        .lines()
        .for_each(|comment| append(merged, comment.trim()));

    // A link may name a memory by its file.
    let stem = path::stem(&other.path).to_owned();
    let stem = (slug::lookup_key(&stem) != other.slug()).then_some(stem);
    merged.add_to_list(
        Key::Aliases,
        [other.slug()].into_iter().chain(stem).collect(),
    );
    // Words that nobody has reviewed must not pass as reviewed in their new place.
    if shape::is_unreviewed(other) && shape::require_ours(merged, Key::By).is_ok() {
        merged.set(Key::By, shape::agent(other));
        if merged.moment(Key::Reviewed).is_some() {
            merged.set(Key::Reviewed, "");
        }
    }
}

/// Merges one field of `other` into `merged`. Lists are joined, and a single value that differs from that
/// of `merged` is appended to the body.
fn absorb_field(merged: &mut Memory, other: &Memory, key: &str, value: &Value) {
    let own = merged.fields.get(key).clone();
    let is_ours = !shape::is_users(key, value);
    let name = Key::named(&key.to_ascii_lowercase());
    match name {
        Some(key) if NOT_COPIED.contains(&key) => {}
        Some(Key::By | Key::Reviewed) if is_ours => {}
        None if EdgeType::parse(key).is_known() && value.items().iter().all(edge::is_link) => {}
        // A rule or decision with no triggers of its own does not take the other's, since it would then
        // apply only when they match.
        Some(key)
            if triggers::LISTS.contains(&key)
                && [Kind::Rule, Kind::Decision].contains(&merged.kind())
                && !read::has_own_triggers(merged) => {}
        Some(key) if keys::is_word_list(key) => merged.add_to_list(key, other.list(key)),
        _ if own.is_empty() => merged.set(key, value.clone()),
        // Of two citations of the same code, that of the memory which was changed last stays.
        Some(Key::Cites) if is_ours && !shape::is_users(key, &own) => {
            let mut items = [own.items(), value.items()];
            if other.moment(Key::Updated).map(Moment::unix)
                >= merged.moment(Key::Updated).map(Moment::unix)
            {
                items.reverse();
            }
            let mut places = HashSet::new();
            let place =
                |item: &Value| Citation::from_value(item).map(|cited| (cited.at, cited.repo));
            merged.set(
                key,
                items
                    .concat()
                    .into_iter()
                    .filter(|item| places.insert(place(item)))
                    .collect::<Vec<_>>(),
            );
        }
        _ if own == *value => {}
        _ if matches!((&own, value), (Value::List(_), Value::List(_)))
            && is_ours != shape::is_users(key, &own) =>
        {
            let new = value
                .items()
                .iter()
                .filter(|item| !own.items().contains(item));
            merged.set(
                key,
                own.items().iter().chain(new).cloned().collect::<Vec<_>>(),
            );
        }
        _ => append(merged, &format!("{key}: {}", value.scalars().join(", "))),
    }
}

/// Whether `text` contains `part` as whole paragraphs. A substring is not enough, since "use X" is also a
/// part of "never use X".
fn has_paragraphs(text: &str, part: &str) -> bool {
    format!("\n\n{}\n\n", text.trim()).contains(&format!("\n\n{}\n\n", part.trim()))
}

/// Adds a paragraph, unless the memory has those words already.
fn append(memory: &mut Memory, text: &str) {
    if !text.trim().is_empty() && !has_paragraphs(memory.body(), text) {
        memory.set_body(&format!("{}\n\n{text}", memory.body()));
    }
}
