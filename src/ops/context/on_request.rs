//! The rules that come for the task which their title names, as Cursor loads a rule by its description.
//!
//! Such a title has few words, and a prompt often shares just one. That is too little evidence for `by_words`, but
//! enough to name the rule, so that the agent can read it.

use super::scope::Scopes;
use crate::error::Result;
use crate::format::Key;
use crate::index::{Filter, Order, Row, Terms, triggers};
use crate::search::related::subject_terms;
use crate::stores::View;

/// Words that descriptions of rules have, whatever their subject.
const GENERIC: &str = "use add write create work make handle implement follow apply rule guideline guide convention \
    standard pattern best practice instruction application app project code file new";

#[derive(Default)]
pub struct Requested {
    /// The rules whose whole subject the prompt names.
    pub certain: Vec<Row>,
    /// The rules of whose subject the prompt names at least half.
    pub likely: Vec<Row>,
}

pub fn find(view: &View, scopes: &Scopes, sentences: &[&str]) -> Result<Requested> {
    let (ids, mut found) = (
        triggers::with_key(view.index, Key::OnRequest)?,
        Requested::default(),
    );
    if ids.is_empty() {
        return Ok(found);
    }
    let mut terms = Terms::default();
    let (asked, generic) = (
        subject_terms(&sentences.join("\n"), &mut terms),
        terms.significant(GENERIC),
    );
    let rules = view.index.rows(
        &Filter::of_ids(ids.into_iter().map(|(id, _)| id)),
        Order::OldestFirst,
        None,
    )?;
    for rule in rules.into_iter().filter(|rule| !scopes.is_elsewhere(rule)) {
        let mut subject = subject_terms(&rule.title, &mut terms);
        subject.retain(|term| !generic.contains(term));
        match subject.iter().filter(|term| asked.contains(term)).count() {
            0 => {}
            shared if shared == subject.len() => found.certain.push(rule),
            shared if 2 * shared >= subject.len() => found.likely.push(rule),
            _ => {}
        }
    }
    Ok(found)
}
