//! `list`, `show` and `revise` for the commands that are about one kind of memory, such as `entity get`.

use super::app::App;
use super::args::{Listing, Secrets, Target};
use super::{render, shared};
use crate::error::Result;
use crate::format::Kind;
use crate::ops::read;
use crate::ops::write::{self, Revision};

pub fn list(app: &mut App, kind: Kind, listing: &Listing) -> Result<()> {
    shared::list(app, &listing.selection(&[kind]), None)
}

pub fn show(app: &mut App, kind: Kind, target: &Target) -> Result<()> {
    app.read(|view, out| {
        let reference = read::expanded(view, &target.reference)?;
        render::whole(view, out, &view.get_of(&reference, &[kind], kind.name())?)
    })
}

pub fn revise(
    app: &mut App,
    kind: Kind,
    target: &Target,
    revision: Revision,
    secrets: Secrets,
) -> Result<()> {
    let revision = revision.required()?;
    app.write_one(secrets, |tx| {
        write::revise_of(tx, &target.reference, &[kind], kind.name(), &revision)
    })
}
