//! Works out all that an erasure would change, and changes nothing.

use super::history::files;
use super::history::publish::Remote;
use super::history::rewrite::Rewriter;
use super::history::{state, switch};
use super::report::{self, Report};
use super::rules::eraser::Eraser;
use super::rules::erasure::Erasure;
use super::target::Meant;
use super::{proof, search};
use crate::error::{Error, ErrorKind, Result, bail};
use crate::store::{Oid, Role, Store};
use crate::stores::OpenStore;
use crate::text::{count, some_of};

/// What is to be erased, and where.
pub struct Request<'a> {
    pub open: &'a OpenStore,
    /// The user's other stores, by name.
    pub others: &'a [(String, Store)],
    pub meant: &'a Meant,
    pub remote: Option<&'a Remote>,
}

impl Request<'_> {
    /// Rewrites the history in `rewriter` without saving it, and reports what would change. Fails if
    /// erasing would do harm, or if there is nothing to erase.
    pub fn plan(&self, rewriter: &mut Rewriter) -> Result<Report> {
        let (store, git, eraser) = (self.open.store(), rewriter.git, rewriter.eraser);
        let mut tips = switch::tips(store, git, None)?;
        tips.extend(self.remote.iter().flat_map(|remote| remote.tips()));
        rewriter.rewrites_settings = true;
        rewriter.rewrite(&tips, &[], &|done, total| {
            self.open.report("Rewriting the history", done, total)
        })?;
        let affected = files::affected(store, git, eraser)?;
        let mut report = self.open.view(|view| {
            proof::check_plan(
                view,
                rewriter,
                &affected,
                &self.meant.paths,
                &self.branches(rewriter)?,
            )?;
            Report::new(view, rewriter, &affected)
        })?;
        if store.role == Role::Project {
            require_clean_project(store, &report)?;
            report.notes.push(CODE_HISTORY.into());
        }
        if let Some(remote) = self
            .remote
            .filter(|remote| remote.tips().any(|id| rewriter.new_id(id) != id))
        {
            report.remote = Some(remote.upstream.url.clone());
        }
        report.notes.extend(
            self.remote
                .iter()
                .flat_map(|remote| remote.out_of_reach(rewriter)),
        );
        report.notes.extend(report::in_other_remotes(
            rewriter,
            self.remote.map(|remote| &remote.upstream),
        )?);
        let own = self
            .others
            .iter()
            .map(|(_, store)| store)
            .find(|store| store.is_own());
        report.local_copies += own.map_or(0, |own| state::holding_for_user(own, eraser).len());
        report
            .notes
            .extend(report::in_other_stores(self.others, eraser));
        report.notes.extend(lines_apart(store, eraser)?);
        report.notes.extend(too_large(store, rewriter)?);
        report.notes.extend(self.meant.notes.iter().cloned());
        let is_in_history = tips.iter().any(|tip| rewriter.new_id(*tip) != *tip);
        if !is_in_history && report.local_copies == 0 && search::in_store(store, eraser)?.is_empty()
        {
            report
                .notes
                .into_iter()
                .for_each(|note| self.open.notice(note));
            return Err(not_found(eraser).with_kind(ErrorKind::NotFound));
        }
        Ok(report)
    }

    /// The tips of this clone's branch and of the remote's, which hold the current files.
    pub fn branches(&self, rewriter: &Rewriter) -> Result<Vec<Oid>> {
        let theirs = self
            .remote
            .map(|remote| remote.upstream.tip(rewriter.git))
            .transpose()?;
        Ok(rewriter
            .git
            .head()?
            .into_iter()
            .chain(theirs.flatten())
            .collect())
    }
}

const CODE_HISTORY: &str = "only memrepo's local history, in .git/memrepo-project, is rewritten; if it was ever committed with the code, rewrite that history with git filter-repo";

/// Fails if the erasure would change current files of a project store. Those belong to the code repository,
/// so the user has to change and commit them.
fn require_clean_project(store: &Store, report: &Report) -> Result<()> {
    let files: Vec<_> = report.files.iter().map(|file| &file.path).collect();
    if !files.is_empty() {
        bail!("{} is part of a code repository, and its history is the code's", store.root.display();
            "edit or delete {} (a marker in a name stands for the text), and run this again to clear memrepo's own record in .git/memrepo-project; if it was committed with the code, also use git filter-repo with the repository's owners", some_of(&files, 5));
    }
    Ok(())
}

/// The lines of the text that was given, if it has several.
fn lines(eraser: &Eraser) -> Vec<&str> {
    let texts = eraser.erasures().flat_map(|erasure| &erasure.texts);
    let lines = texts.map(|text| {
        text.lines()
            .filter(|line| !line.trim().is_empty())
            .collect::<Vec<_>>()
    });
    lines
        .into_iter()
        .find(|lines| lines.len() > 1)
        .unwrap_or_default()
}

/// A note for the user if single lines of a multi-line text also appear on their own, where they stay. The
/// user may have meant a list of secrets.
fn lines_apart(store: &Store, eraser: &Eraser) -> Result<Option<String>> {
    let mut apart = Erasure::new(String::new());
    lines(eraser)
        .into_iter()
        .for_each(|line| apart.add_text(line.trim()));
    if apart.texts.is_empty() {
        return Ok(None);
    }
    let apart = Eraser::new(vec![apart])?;
    let stays = |(_, bytes): &(String, Vec<u8>)| {
        apart.is_in(eraser.everywhere(bytes).as_ref().unwrap_or(bytes))
    };
    let files = files::on_disk(store).filter(stays).count();
    Ok((files > 0).then(|| {
        format!(
            "some lines of the text also appear by themselves in {}, and stay there; erase each line separately",
            count(files, "file")
        )
    }))
}

/// A note on the files that are too large to be read, and are in no commit either.
fn too_large(store: &Store, rewriter: &Rewriter) -> Result<Option<String>> {
    let (mut committed, mut files) = (rewriter.git.snapshot(rewriter.git.head()?)?, Vec::new());
    for file in files::too_large(store) {
        files.extend(
            committed
                .get(&file)?
                .is_none()
                .then(|| rewriter.eraser.shown(&file)),
        );
    }
    Ok((!files.is_empty()).then(|| {
        format!(
            "these are too large to be searched, and are left to you: {}",
            some_of(&files, 10)
        )
    }))
}

fn not_found(eraser: &Eraser) -> Error {
    match lines(eraser).len() {
        0 => Error::new("that is in no file of the store, and nowhere in its history")
            .hint("give it exactly, in the same letter case; if another clone added it, run `memrepo sync` first"),
        lines => Error::new(format!("nothing was erased: those {lines} lines count as one text, and the store does not have them together"))
            .hint("erase takes one text at a time, so run it once for each line"),
    }
}
