//! Steps that several commands share.

use serde_json::json;

use super::app::App;
use super::output::Output;
use super::user_config::UserConfig;
use super::{output, render};
use crate::error::Result;
use crate::index::{Entry, graph};
use crate::ops::read::{self, Query};
use crate::ops::write::{self, Outcome};
use crate::store::{Allow, PROJECT, Store, project};
use crate::stores::{Selection, Tx, View};
use crate::text::{count, one_line, shorten, some_of};

pub fn query_text(app: &mut App, words: Vec<String>, keyword: Option<String>) -> Result<String> {
    let text = words
        .into_iter()
        .chain(keyword)
        .collect::<Vec<_>>()
        .join(" ");
    Ok(app.text(&text)?.trim_end_matches(['\r', '\n']).into())
}

pub fn recall(app: &mut App, query: &Query, is_full: bool) -> Result<()> {
    app.read(|view, out| {
        view.mention_if_unknown(query.selection.domain.as_deref())?;
        let hits = read::recall(view, query)?;
        if !is_full || out.json || hits.is_empty() {
            return render::hits(view, out, &hits);
        }
        for (at, hit) in hits.iter().enumerate() {
            (at > 0).then(|| out.line(""));
            render::whole(view, out, &hit.entry)?;
        }
        Ok(())
    })
}

pub fn list(app: &mut App, selection: &Selection, limit: Option<usize>) -> Result<()> {
    app.read(|view, out| {
        view.mention_if_unknown(selection.domain.as_deref())?;
        render::rows(view, out, &view.list(selection, limit)?)
    })
}

/// Deletes one memory, and prints what it was.
pub fn remove(app: &mut App, find: impl Fn(&View) -> Result<Entry>) -> Result<()> {
    let delete = |tx: &mut Tx| {
        let entry = find(tx.before)?;
        write::delete(tx, std::slice::from_ref(&entry))?;
        Ok((read::to_json(tx.before, &entry)?, entry.row))
    };
    app.write(Allow::default(), delete, |_, out, (json, row)| {
        out.either(json, |out| render::row(out, "Deleted ", row))
    })
}

pub fn report_new_store(app: &mut App) -> Result<()> {
    let root = app.stores()?.first().store().root.clone();
    if let Err(error) = UserConfig::adopt_first_store(&root) {
        output::notice(&format!(
            "the store was not made the default: {}",
            error.message
        ));
    }
    let is_default = App::new(Default::default(), app.describe)
        .store_root(false)
        .is_ok_and(|default| default == root);
    app.read(|view, out| {
        let status = read::status(view)?;
        let (resolved, dangling) = graph::link_counts(view.index)?;
        let links = json!({ "links": { "resolved": resolved, "dangling": dangling.len() } });
        out.either(&read::extended(json!(status), links), |out| {
            out.line(&format!(
                "The store at {} is ready, with {}.",
                status.store,
                count(status.memories, "memory")
            ));
            print_understood(out, &status, resolved, &dangling);
            if !is_default {
                out.line(
                    "It is not your default store. Use it from inside its folder, or with \
                    --store or MEMREPO_DIR.",
                );
            }
        })
    })
}

/// Prints how many links resolved and how many files were unreadable, so that someone who has adopted their
/// notes can tell whether those were read as intended.
fn print_understood(out: &mut Output, status: &read::Status, resolved: usize, dangling: &[String]) {
    if resolved + dangling.len() > 0 {
        let mut names: Vec<_> = dangling
            .iter()
            .map(|name| shorten(&one_line(name), 40))
            .collect();
        names.dedup();
        let names = (!names.is_empty()).then(|| format!(", to {}", some_of(&names, 3)));
        out.line(&format!(
            "Links: {resolved} resolved and {} dangling{}.",
            dangling.len(),
            names.unwrap_or_default()
        ));
    }
    if !status.bad_files.is_empty() {
        out.line(&format!(
            "Unreadable, in part or whole: {}, which `memrepo doctor` explains.",
            count(status.bad_files.len(), "file")
        ));
    }
}

/// Changes several memories in one commit, and names each.
pub fn write_each(
    app: &mut App,
    allow: Allow,
    names: &[String],
    verb: &str,
    change: impl Fn(&mut Tx, &str) -> Result<Outcome>,
) -> Result<()> {
    let names = app.references(names)?;
    app.write(
        allow,
        |tx| {
            names
                .iter()
                .map(|name| change(tx, name))
                .collect::<Result<Vec<_>>>()
        },
        |view, out, done| match &done[..] {
            [only] => render::outcome(view, out, only, verb).map(drop),
            several => render::outcomes(view, out, several, verb),
        },
    )
}

/// Selects the project store if `--store project` was given, or without `--store` if the current folder is
/// inside it or the user has no store. The commands that check a store call this. They need no trust, so they
/// also work in a repository's CI.
pub fn use_project_if_meant(app: &mut App) -> Result<()> {
    let here = std::env::current_dir()?;
    if let Some(root) = project::find(&here)
        && match &app.store_flag {
            Some(name) => name.as_os_str() == PROJECT,
            None => {
                here.canonicalize()?.starts_with(&root) || !Store::exists_at(&app.store_root(true)?)
            }
        }
    {
        app.store_flag = Some(root);
    }
    Ok(())
}
