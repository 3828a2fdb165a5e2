//! Three-way merging of front matter, field by field.

use std::collections::{HashMap, HashSet};

use crate::format::content::citation::Citation;
use crate::format::content::edge::Edge;
use crate::format::content::{shape, wording};
use crate::format::memory::Memory;
use crate::format::names::slug;
use crate::format::schema::keys::{self, Key};
use crate::format::syntax::emit;
use crate::format::syntax::time::Moment;
use crate::format::syntax::value::{Fields, Value};

/// Builds an item of `conflicts`.
pub fn conflict(field: &str, other: Value) -> Value {
    Value::Map(Fields::default().with("field", field).with("other", other))
}

/// The value of the side that differs from the base. None if both sides changed it differently.
pub fn changed_side<T: PartialEq>(base: T, shown: T, other: T) -> Option<T> {
    match () {
        _ if shown == other || other == base => Some(shown),
        _ if shown == base => Some(other),
        _ => None,
    }
}

/// Merges the fields of the base, the shown side and the other side. Values that lose a clash are added to
/// `conflicts`.
pub fn merge(versions: [&Memory; 3], conflicts: &mut Vec<Value>) -> Fields {
    let [_, shown, other] = versions;
    let mut merged = Fields::default();
    let only_other = other.fields.iter().filter(|(key, _)| {
        shown.fields.exact(key).is_none() && !(keys::rank(key).is_some() && shown.fields.holds(key))
    });
    for (key, _) in shown.fields.iter().chain(only_other) {
        let [base, shown, other] = versions.map(|version| match keys::rank(key) {
            Some(_) if version.fields.holds(key) => {
                version.fields.exact(key).or(Some(version.fields.get(key)))
            }
            _ => version.fields.exact(key),
        });
        let value = match changed_side(base, shown, other) {
            Some(value) => value.cloned(),
            None => Some(reconcile(
                key,
                versions,
                [base, shown, other].map(|value| value.unwrap_or(&Value::Null)),
                conflicts,
            ))
            .filter(|value| !value.is_empty()),
        };
        if let Some(value) = value {
            merged.0.push((key.to_owned(), value));
        }
    }
    // A person who reviewed one side has not seen what an agent wrote on the other, so the result is
    // unreviewed.
    let is_unseen =
        |side: &&Memory| shape::is_unreviewed(side) && !wording::has_same_effect(versions[0], side);
    let is_new = versions[0].fields.iter().next().is_none();
    if let Some(side) = versions[1..].iter().copied().find(is_unseen)
        && !(is_new && wording::has_same_effect(shown, other))
        && [Key::By, Key::Reviewed]
            .iter()
            .all(|key| !shape::is_users(key.name(), merged.get(key)))
    {
        merged.set(Key::By, shape::agent(side));
        merged.set(Key::Reviewed, "");
    }
    merged
}

/// Merges a field that both sides changed differently.
fn reconcile(
    key: &str,
    versions: [&Memory; 3],
    values: [&Value; 3],
    conflicts: &mut Vec<Value>,
) -> Value {
    let name = key.to_ascii_lowercase();
    let [_, shown, other] = values;
    let instants =
        [shown, other].map(|value| Some(Moment::parse(value.as_text()?).ok()?.instant()));
    let is_list = |value: &Value| matches!(value, Value::List(_) | Value::Null);
    match (name.as_str(), instants) {
        (_, [Some(a), Some(b)]) if a == b && keys::is_date(key) => shown.clone(),
        ("by" | "reviewed", _) if !shape::is_users(key, shown) && !shape::is_users(key, other) => {
            (if instants[0] >= instants[1] {
                shown
            } else {
                other
            })
            .clone()
        }
        ("updated" | "warned", [a, b]) => (if a >= b { shown } else { other }).clone(),
        ("created" | "archived", [Some(a), Some(b)]) => {
            (if a <= b { shown } else { other }).clone()
        }
        (name, _) if keys::is_word_list(name) => {
            let lists = versions.map(|version| Value::from(version.list(name)));
            set(key, lists.each_ref(), conflicts)
        }
        ("edges" | "mentions" | "conflicts", _) => set(key, values, conflicts),
        _ if is_list(shown) && is_list(other) => set(key, values, conflicts),
        _ => {
            conflicts.push(conflict(key, other.clone()));
            shown.clone()
        }
    }
}

fn as_citation(key: &str, item: &Value) -> Option<Citation> {
    key.eq_ignore_ascii_case(Key::Cites.name())
        .then(|| Citation::from_value(item))?
}

/// The text that identifies a list item across versions, such as an edge's relation and target.
pub fn identity(key: &str, item: &Value) -> String {
    if let Some(citation) = as_citation(key, item) {
        return citation.at;
    }
    match Edge::from_value(item).filter(|_| key.eq_ignore_ascii_case("edges")) {
        Some(edge) => format!("{} {}", edge.rel, slug::lookup_key(&edge.to)),
        None => item
            .as_text()
            .map_or_else(|| emit::flow(item), str::to_owned),
    }
}

/// Merges three versions of a list as a set, applying both sides' additions and removals. An item that one
/// side removed and the other changed stays.
fn set(key: &str, lists: [&Value; 3], conflicts: &mut Vec<Value>) -> Value {
    // Items with the same identity are numbered, so that no duplicate is dropped.
    let numbered = lists.map(|list| {
        let mut counts = HashMap::<String, usize>::new();
        let items = list.items().iter().map(|item| {
            let name = identity(key, item);
            let count = counts.entry(name.clone()).or_default();
            *count += 1;
            ((name, *count), item)
        });
        items.collect::<Vec<_>>()
    });
    let by_name = numbered
        .each_ref()
        .map(|items| items.iter().cloned().collect::<HashMap<_, _>>());
    let (mut merged, mut seen) = (Vec::new(), HashSet::new());
    for (name, _) in numbered[1]
        .iter()
        .chain(&numbered[2])
        .filter(|(name, _)| seen.insert(name))
    {
        let [base, shown, other] = by_name.each_ref().map(|items| items.get(name).copied());
        merged.extend(match (changed_side(base, shown, other), shown, other) {
            (Some(item), ..) => item.cloned(),
            // Both sides updated the citation's hash. Either will do, since `check` tells whether it is
            // right.
            (None, Some(shown), Some(other))
                if [shown, other].iter().all(|item| {
                    as_citation(key, item).is_some_and(|citation| citation.hash.is_some())
                }) =>
            {
                Some(shown.clone())
            }
            (None, Some(shown), Some(other)) => Some(edge(key, base, shown, other, conflicts)),
            (None, shown, other) => shown.or(other).cloned(),
        });
    }
    Value::List(merged)
}

/// Merges two versions of one edge, part by part.
fn edge(
    key: &str,
    base: Option<&Value>,
    shown: &Value,
    other: &Value,
    conflicts: &mut Vec<Value>,
) -> Value {
    let (Some(mine), Some(theirs)) = (shown.as_map(), other.as_map()) else {
        return (if shown.as_map().is_some() {
            shown
        } else {
            other
        })
        .clone();
    };
    let (mut merged, mut clashes) = (mine.clone(), false);
    for (part, value) in theirs
        .iter()
        .filter(|(part, _)| !["rel", "to"].contains(part))
    {
        let old = base
            .and_then(Value::as_map)
            .map_or(&Value::Null, |old| old.get(part));
        match changed_side(old, mine.get(part), value) {
            Some(value) => merged.set(part, value.clone()),
            None if part == "created" => merged.set(part, mine.text(part).min(value.as_text())),
            None => clashes = true,
        }
    }
    conflicts.extend(clashes.then(|| conflict(key, other.clone())));
    Value::Map(merged)
}
