//! Finds what is wrong with a store, and mends what needs no judgement.

use std::collections::HashSet;

use serde::Serialize;

use crate::error::Result;
use crate::format::edge;
use crate::format::{Edge, Key, Kind, Memory, Relation, Source, path, repair, slug, wording};
use crate::index::{Entry, Filter, Order, Row, State, files, graph};
use crate::ops::read::{self, Decisions};
use crate::ops::write;
use crate::store::commit::{MAX_ATTACHMENT_BYTES, hand_edits, searchable};
use crate::store::git::history;
use crate::store::project;
use crate::store::sync::merge;
use crate::store::{Objection, Operation, Origin, Parsed, Role, disk, editors, health, secrets};
use crate::stores::{StoreView, Tx, View};
use crate::text::count;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProblemKind {
    Broken,
    CutValue,
    DuplicateSlug,
    DanglingEdge,
    ConflictCopy,
    UnportableName,
    DeadRule,
    SplitDomain,
    UnlinkedCorrection,
    Secret,
    Setup,
}

#[derive(Debug, Clone, Serialize)]
pub struct Problem {
    pub kind: ProblemKind,
    pub path: Option<String>,
    pub message: String,
    /// What `--fix` would do. None if a person has to fix the problem.
    pub fix: Option<String>,
    #[serde(skip)]
    action: Option<Fix>,
}

#[derive(Debug, Clone)]
enum Fix {
    Rewrite(Vec<u8>),
    /// Delete the file.
    Delete,
    Rename(String),
    Correct(Box<Row>),
}

impl Problem {
    pub fn new(kind: ProblemKind, path: Option<&str>, message: String) -> Self {
        Self {
            kind,
            path: path.map(str::to_owned),
            message,
            fix: None,
            action: None,
        }
    }

    /// The text of the memory's file after the fix. None if there is no fix, or if the fix deletes the
    /// file.
    pub fn fixed_text(&self, memory: &Memory) -> Option<String> {
        let mut memory = memory.clone();
        match self.action.as_ref()? {
            Fix::Rewrite(bytes) => return Some(Source::decode(bytes).text),
            Fix::Delete => return None,
            Fix::Rename(slug) => memory.set(Key::Slug, slug.as_str()),
            Fix::Correct(wrong) => memory.push(
                Key::Edges,
                Edge::new(Relation::Corrects, &wrong.slug).to_value(),
            ),
        }
        Some(Source::decode(&memory.to_bytes().ok()?).text)
    }

    fn with_fix(self, fix: impl Into<String>, action: Fix) -> Self {
        Self {
            fix: Some(fix.into()),
            action: Some(action),
            ..self
        }
    }
}

/// Finds the problems of the first store. The view has all stores, since the first store's edges and rules
/// may rely on the others.
pub fn diagnose(everywhere: &View) -> Result<Vec<Problem>> {
    let view = everywhere.first();
    let mut problems = unreadable_files(&view)?;
    let rows = view
        .index
        .rows(&Filter::in_state(State::Any), Order::OldestFirst, None)?;
    let decisions = read::titled_decisions(&view)?;
    for row in rows
        .iter()
        .filter(|row| !row.broken && !editors::is_template(&view.store.root, &row.path))
    {
        problems.extend(check_memory(everywhere, &view.entry(row)?, &decisions)?);
    }
    for group in view.index.duplicates()? {
        for copy in &group[1..] {
            problems.push(duplicate(&view.entry(&group[0])?, &view.entry(copy)?));
        }
    }
    let dangling = graph::with_dangling_edges(view.index)?;
    let moved = if dangling.is_empty() {
        HashSet::new()
    } else {
        shared_slugs(&view)?
    };
    for row in dangling {
        let entry = view.entry(&row)?;
        // A link in the text may name a note that is yet to be written.
        let stated = edge::stated(&entry.memory.fields);
        for link in read::outgoing(&view, &entry)?.iter().filter(|link| {
            link.peer.is_none()
                && stated.iter().any(|edge| edge.rel == link.rel)
                && !moved.contains(&link.to)
        }) {
            let (from, rel, to) = (&link.from, &link.rel, &link.to);
            let message = format!(
                "its {rel} edge leads to {to}, which is missing; `memrepo restore \
                    {to}`, or `memrepo disconnect {from} {rel} {to}`"
            );
            problems.push(Problem::new(
                ProblemKind::DanglingEdge,
                Some(&row.path),
                message,
            ));
        }
    }
    for file in &files::all(view.index.first())? {
        if is_conflict_copy(file) {
            let message =
                "it is a copy from a sync conflict; take what you need from it, then delete it"
                    .into();
            problems.push(Problem::new(ProblemKind::ConflictCopy, Some(file), message));
        }
        problems.extend(secret_in(&view, file));
        if path::portable(file) != *file && path::is_utf8(file) {
            let message = format!(
                "Windows forbids this name, so the store cannot be cloned there; rename it, such as to {}",
                path::portable(file)
            );
            problems.push(Problem::new(
                ProblemKind::UnportableName,
                Some(file),
                message,
            ));
        }
    }
    for (alias, node) in view.domain_aliases()? {
        if view.has_domain(&alias)? && alias != node.row.domain {
            let domain = &node.row.domain;
            let message = format!(
                "{alias} is an old name of {domain}, and still holds memories; `memrepo \
                    domain merge {alias} {domain}` joins them"
            );
            problems.push(Problem::new(ProblemKind::SplitDomain, None, message));
        }
    }
    problems.extend(
        setup_faults(&view)?
            .into_iter()
            .map(|message| Problem::new(ProblemKind::Setup, None, message)),
    );
    Ok(problems)
}

/// The problem to report if a file certainly holds a secret. A possible secret only gets a notice, since
/// the user would have no way to dismiss it as a problem.
fn secret_in(view: &StoreView, file: &str) -> Option<Problem> {
    let bytes = disk::read_named(&view.store.root, file, MAX_ATTACHMENT_BYTES).ok()??;
    let found = secrets::all_new(&searchable(file, &bytes), "");
    let secret = found.iter().min_by_key(|secret| !secret.is_certain)?;
    if !secret.is_certain {
        view.notice(format!(
            "{file}:{} may hold a secret ({})",
            secret.line, secret.what
        ));
        return None;
    }
    let message =
        format!("it holds {secret}; rotate it, and take it out with `memrepo erase --text -`");
    Some(Problem::new(ProblemKind::Secret, Some(file), message))
}

/// The slugs of the memories that `share` moved out of the user's own store. They are read from the
/// history, since the memories may be in the store of a project that is not open.
fn shared_slugs(view: &StoreView) -> Result<HashSet<String>> {
    let mut slugs = HashSet::new();
    if let Some((git, head)) = view.past().ok().flatten().filter(|_| view.store.is_own()) {
        for commit in git.commits(head).map_while(Result::ok) {
            if Parsed::new(&commit.message).operation() == Some(Operation::Share) {
                let files = history::changed_files(&git, &commit)?.into_iter();
                slugs.extend(
                    files
                        .filter(|diff| diff.new.is_none())
                        .filter_map(|diff| diff.latest().slug()),
                );
            }
        }
    }
    Ok(slugs)
}

fn unreadable_files(view: &View) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    for bad in view.bad_files()? {
        let line = bad
            .line
            .map(|line| format!("line {line}: "))
            .unwrap_or_default();
        let problem = Problem::new(ProblemKind::Broken, Some(&bad.path), line + &bad.message);
        let memory = view
            .index
            .at_path(&bad.path)?
            .filter(|row| row.broken)
            .map(|row| view.entry(&row))
            .transpose()?;
        problems.push(match memory {
            Some(entry) => with_repair(problem, &entry.memory),
            None => problem,
        });
    }
    Ok(problems)
}

fn with_repair(problem: Problem, broken: &Memory) -> Problem {
    let quoted = repair::with_values_quoted(broken, false);
    match (quoted.to_bytes(), repair::remerged(&quoted)) {
        (Ok(bytes), _) => problem.with_fix("put quotes around the value", Fix::Rewrite(bytes)),
        (_, Some(bytes)) => problem.with_fix("merge the two versions", Fix::Rewrite(bytes)),
        _ => problem,
    }
}

/// The problems in one memory's text, each with its line number. The text may be unsaved. `home` is the
/// view of the memory's store.
pub fn diagnose_text(view: &View, home: &View, entry: &Entry) -> Result<Vec<(usize, Problem)>> {
    let Entry { row, memory, .. } = entry;
    if let Some(broken) = &memory.problem {
        let problem = Problem::new(ProblemKind::Broken, Some(&row.path), broken.message.clone());
        return Ok(vec![(broken.line, with_repair(problem, memory))]);
    }
    let decisions = if row.kind == Kind::Correction {
        read::decisions_for(home, memory)?
    } else {
        Decisions::default()
    };
    let mut problems = check_memory(view, entry, &decisions)?;
    let namesakes = slug::stated(&memory.fields)
        .map(|slug| home.index.with_slug(slug))
        .transpose()?;
    if let Some(original) = namesakes
        .iter()
        .flatten()
        .find(|other| other.path != row.path)
    {
        let copy = Entry {
            row: Row {
                slug: memory.slug(),
                ..row.clone()
            },
            ..entry.clone()
        };
        problems.push(duplicate(&home.entry(original)?, &copy));
    }
    let placed = problems.into_iter().map(|problem| {
        let key = match problem.kind {
            ProblemKind::CutValue => repair::cut_keys(memory).swap_remove(0),
            ProblemKind::DuplicateSlug => slug::key(&memory.fields).into(),
            _ => Key::Kind.name().into(),
        };
        (repair::line_of(memory, &key), problem)
    });
    Ok(placed.collect())
}

fn check_memory(view: &View, entry: &Entry, decisions: &Decisions) -> Result<Vec<Problem>> {
    let Entry { row, memory, .. } = entry;
    let found = |kind, message| Problem::new(kind, Some(&row.path), message);
    let mut problems = Vec::new();
    let cut = repair::cut_keys(memory);
    if !cut.is_empty() {
        let problem = found(
            ProblemKind::CutValue,
            format!("YAML cuts `{}` short at \" #\"", cut.join("` and `")),
        );
        problems.push(match repair::with_values_quoted(memory, false).to_bytes() {
            Ok(bytes) => problem.with_fix("put quotes around the whole value", Fix::Rewrite(bytes)),
            Err(_) => problem,
        });
    }
    if row.archived || row.superseded {
        return Ok(problems);
    } else if let Err(error) = read::check_triggers(memory) {
        problems.push(found(ProblemKind::DeadRule, error.message));
    } else if row.kind == Kind::Rule && read::occasions(view, memory)?.is_empty() {
        problems.push(found(
            ProblemKind::DeadRule,
            format!("the rule can never fire; {}", read::how_to_fire(memory)),
        ));
    } else if row.kind == Kind::Correction
        && let Some(wrong) = read::corrected_by(view, memory, decisions)?
    {
        let problem = found(
            ProblemKind::UnlinkedCorrection,
            format!("the correction names {}, and has no edge to it", wrong.slug),
        );
        problems.push(problem.with_fix("add a corrects edge", Fix::Correct(Box::new(wrong))));
    }
    Ok(problems)
}

fn duplicate(first: &Entry, second: &Entry) -> Problem {
    let (original, copy) = (&first.row, &second.row);
    let problem = Problem::new(
        ProblemKind::DuplicateSlug,
        Some(&copy.path),
        format!("its slug {} is also that of {}", copy.slug, original.path),
    );
    let slug = slug::set_apart(
        &copy.slug,
        &format!("{}\n{}", copy.path, wording::full_text(&second.memory)),
    );
    match () {
        _ if first.blob == second.blob => problem.with_fix(
            "delete this copy, which is the same byte for byte",
            Fix::Delete,
        ),
        _ if copy.broken => problem,
        _ => problem.with_fix(format!("give it the slug {slug}"), Fix::Rename(slug)),
    }
}

fn setup_faults(view: &StoreView) -> Result<Vec<String>> {
    let status = read::status(view)?;
    let held = hand_edits::objection_lines(&status.pending);
    let obstacles = match view.exists() && view.store.role != Role::Project {
        true => health::obstacles(view.store, read::count_all(view)?),
        false => Vec::new(),
    };
    let projects = view
        .everywhere()
        .filter(|store| store.store.role == Role::Project);
    let ignored = projects.filter_map(|store| project::all_ignored_by_code(&store.store.root));
    Ok(status
        .blocked
        .into_iter()
        .chain(held)
        .chain(obstacles)
        .chain(ignored.map(|error| error.to_string()))
        .chain(view.unavailable_lines())
        .collect())
}

/// Whether a file is named like a conflict copy of memrepo, Syncthing, Obsidian Sync, Dropbox or ownCloud.
fn is_conflict_copy(file: &str) -> bool {
    const MARKS: [&str; 6] = [
        merge::KEPT_COPY,
        ".sync-conflict-",
        "conflicted copy",
        "(case conflict",
        "encoding conflict",
        "_conflict-",
    ];
    let name = path::file_name(file).to_lowercase();
    let is_followed_well = |mark: &&str| {
        name.split_once(*mark).is_some_and(|(_, rest)| {
            !mark.ends_with('-') || rest.bytes().take_while(u8::is_ascii_hexdigit).count() >= 6
        })
    };
    MARKS.iter().any(is_followed_well)
}

/// Applies every automatic fix, and returns the problems that were fixed.
pub fn fix_problems(tx: &mut Tx) -> Result<Vec<Problem>> {
    let mut fixable = diagnose(tx.everywhere)?;
    fixable.retain(|problem| problem.action.is_some());
    // Fixes that rewrite a file come first, since the other fixes build on its new content.
    fixable.sort_by_key(|problem| {
        (
            !matches!(problem.action, Some(Fix::Rewrite(_))),
            matches!(problem.action, Some(Fix::Delete)),
        )
    });
    let mut applied = Vec::new();
    for problem in fixable {
        match apply_fix(tx, &problem) {
            Ok(()) => applied.push(problem),
            Err(error) if error.kind.is_about_index() => return Err(error),
            Err(error) => tx.before.notice(format!(
                "not fixed: {}: {}",
                problem.path.unwrap_or_default(),
                error.message
            )),
        }
    }
    tx.did(
        Operation::Doctor,
        format!("fix {}", count(applied.len(), "problem")),
    );
    Ok(applied)
}

fn apply_fix(tx: &mut Tx, problem: &Problem) -> Result<()> {
    let path = problem.path.as_deref().unwrap_or_default();
    match problem.action.clone() {
        Some(Fix::Rewrite(bytes)) => {
            // A file with conflict markers is normally left alone. Replacing it is safe here, since merging
            // the two sides keeps all of its words.
            if let Some(Objection::Markers(_)) = tx.obstacle(path)? {
                tx.set_origin(path, Origin::Reworked);
            }
            tx.put(Memory::parse(path, &bytes))
        }
        Some(Fix::Correct(wrong)) => {
            let mut memory = tx.load(path)?;
            write::attach(
                tx,
                &mut memory,
                &Edge::new(Relation::Corrects, &wrong.address()),
            )?;
            tx.save(memory).map(drop)
        }
        Some(Fix::Rename(slug)) => tx.put(tx.load(path)?.with(Key::Slug, slug)),
        Some(Fix::Delete) => tx.put_file(path, None),
        None => Ok(()),
    }
}
