//! What a failed command brings before an agent: the memory that names its error.

use super::briefing::Briefing;
use super::by_words::{self, Chosen};
use super::page::Page;
use super::scope::Scopes;
use super::seen::Seen;
use super::standing::because;
use super::triggered::write_notes;
use crate::code::CodeRepo;
use crate::error::Result;
use crate::search::confidence::Source;
use crate::stores::View;

pub fn on_failure(view: &View, errors: &[&str], repo: &CodeRepo, seen: &Seen) -> Result<Briefing> {
    let (mut page, scopes) = (Page::new(view, seen), Scopes::new(view, repo)?);
    let found = by_words::find(view, &scopes, errors, &|_| false)?;
    let Chosen { passages, lines } = Chosen::among(&found.hits, Source::Error, &mut page);
    write_notes(
        view,
        &mut page,
        &because(passages, "it names this error"),
        &found.weights,
    )?;
    by_words::write_lines(
        view,
        &mut page,
        &because(lines, "it may be about this error"),
    )?;
    Ok(page.finish())
}
