//! Tells the person what agents have saved, without nagging.

use std::fs;

use super::memory_text::short_title;
use crate::error::Result;
use crate::format::{Kind, Moment};
use crate::ops::{read, upkeep};
use crate::session::View;
use crate::store::write_atomically;
use crate::text::{count, harmless};

/// The day of the last notice, and then a line for each rule that waited then.
const TOLD: &str = "review-notice";
const MAX_RULES_NAMED: usize = 10;

/// How many memories wait for review, at most once a day. A new rule of an agent's is named at once.
pub fn review_notice(view: &View) -> Result<Option<String>> {
    let waiting = upkeep::waiting(view, None)?;
    if waiting.is_empty() {
        return Ok(None);
    }
    let path = view.store.state(TOLD);
    let told = fs::read_to_string(&path).unwrap_or_default();
    let today = Moment::At(view.now).local_day().to_string();
    let is_due = told.lines().next() != Some(&today);
    let rules = waiting.iter().filter(|row| row.kind == Kind::Rule);
    let rules: Vec<_> = rules
        .map(|row| (row, format!("{} {}", row.updated, row.slug)))
        .collect();
    let news: Vec<_> = rules
        .iter()
        .filter(|(_, mark)| is_due || !told.lines().any(|line| line == mark))
        .collect();

    let mut lines = Vec::new();
    if is_due {
        lines.push(format!(
            "memrepo: {} from agents to review. Run `memrepo review`.",
            count(waiting.len(), "memory")
        ));
    }
    for (row, _) in news.iter().take(MAX_RULES_NAMED) {
        let effect = if read::is_withheld(view, row) {
            "is withheld until you keep it"
        } else {
            "applies already"
        };
        let agent = row.by.as_deref().unwrap_or_default();
        lines.push(format!(
            "memrepo: a rule by {agent} {effect}: {} ({})",
            short_title(row),
            row.slug
        ));
    }
    if news.len() > MAX_RULES_NAMED {
        lines.push(format!(
            "memrepo: `memrepo review` shows {}.",
            count(news.len() - MAX_RULES_NAMED, "more rule")
        ));
    }
    if lines.is_empty() {
        return Ok(None);
    }
    let marks: String = rules.iter().map(|(_, mark)| format!("{mark}\n")).collect();
    // If this fails, the person is only told again.
    let _ = write_atomically(&path, format!("{today}\n{marks}").as_bytes());
    Ok(Some(harmless(&lines.join("\n"))))
}
