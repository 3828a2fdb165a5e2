//! Tells the person what agents have saved, without nagging.

use super::memory_text::short_title;
use crate::error::Result;
use crate::format::{Kind, Memory, Moment, shape};
use crate::ops::{read, upkeep};
use crate::store::StateFile;
use crate::store::UserFile;
use crate::store::commit::message::AGENT;
use crate::store::git::history;
use crate::store::{FileDiff, Oid, Operation, Parsed, Version, write_atomically};
use crate::stores::View;
use crate::text::{count, harmless};

const MAX_RULES_NAMED: usize = 10;

const MAX_COMMITS_CHECKED: usize = 200;

pub fn review_notice(view: &View) -> Result<Option<String>> {
    let lines = [
        waiting_lines(view)?,
        rule_change_lines(view).unwrap_or_default(),
    ]
    .concat();
    Ok((!lines.is_empty()).then(|| harmless(&lines.join("\n"))))
}

/// Names, once, each commit by which an agent changed which of the user's rules apply. Such a change
/// writes no words of the agent's, and so leaves nothing to review.
fn rule_change_lines(view: &View) -> Result<Vec<String>> {
    use Operation::*;
    let Some((git, head)) = view.first().past()? else {
        return Ok(Vec::new());
    };
    let (path, mut lines) = (
        view.first().store.state(StateFile::RulesChecked),
        Vec::new(),
    );
    let checked = path.text().and_then(|id| id.parse::<Oid>().ok());
    let commits = git
        .commits(head)
        .map_while(Result::ok)
        .take(MAX_COMMITS_CHECKED);
    for commit in commits.take_while(|commit| Some(commit.id) != checked) {
        let message = Parsed::new(&commit.message);
        let is_unmarked = matches!(
            message.operation(),
            Some(Forget | Delete | Restore | Undo | Domain | Revise | Merge)
        );
        if let Some(agent) = message
            .trailer(AGENT)
            .filter(|_| is_unmarked && lines.len() < MAX_RULES_NAMED)
            && history::changed_files(&git, &commit)?
                .iter()
                .any(bears_on_users_rules)
        {
            let id = commit.id.to_string();
            lines.push(format!(
                "memrepo: {agent} changed your rules ({}). `memrepo undo {id:.8}` takes that back.",
                message.subject
            ));
        }
    }
    if checked != Some(head) {
        let _ = path.write(head.to_string());
    }
    Ok(lines)
}

fn bears_on_users_rules(diff: &FileDiff) -> bool {
    let is_users = |memory: &Memory| {
        [Kind::Rule, Kind::Domain].contains(&memory.kind()) && !shape::is_unreviewed(memory)
    };
    [&diff.old, &diff.new]
        .into_iter()
        .flatten()
        .filter_map(Version::memory)
        .any(is_users)
}

/// The lines that tell the person how many memories wait for review, at most once a day. An agent's new rule
/// is named at once.
fn waiting_lines(view: &View) -> Result<Vec<String>> {
    let waiting = upkeep::unreviewed(view, None)?;
    if waiting.is_empty() {
        return Ok(Vec::new());
    }
    let path = view.user_state(UserFile::ReviewNotice);
    // The file holds the day of the last notice, and then a line for each rule that waited then.
    let told = path.text().unwrap_or_default();
    let today = Moment::At(view.now).local_day().to_string();
    let is_due = told.lines().next() != Some(&today);
    let rules = waiting.iter().filter(|row| read::is_standing(view, row));
    let rules: Vec<_> = rules
        .map(|row| (row, format!("{} {}", row.updated, row.name())))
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
            "memrepo: a {} by {agent} {effect}: {} ({})",
            if row.kind == Kind::Rule {
                "rule"
            } else {
                "memory for every session"
            },
            short_title(row),
            row.name()
        ));
    }
    if news.len() > MAX_RULES_NAMED {
        lines.push(format!(
            "memrepo: `memrepo review` shows {}.",
            count(news.len() - MAX_RULES_NAMED, "more rule")
        ));
    }
    if lines.is_empty() {
        return Ok(Vec::new());
    }
    let marks: String = rules.iter().map(|(_, mark)| format!("{mark}\n")).collect();
    // If this fails, the person is only told again.
    let _ = write_atomically(&path, format!("{today}\n{marks}").as_bytes());
    Ok(lines)
}
