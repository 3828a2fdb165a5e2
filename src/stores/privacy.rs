//! Refuses a command that would write the slug of a private memory into a shared store, while the
//! user can still change it. `store::sync::gate` catches what gets there by other ways.

use super::view::{StoreView, View};
use crate::error::{Error, Result};
use crate::format::{Key, Memory, Source, path, slug};
use crate::store::commit::{Origin, exposed_text};
use crate::store::private::own_store_unreadable;
use crate::store::{FileChange, OWN};

/// The slugs in a text that name a memory of the user's own store, and none of the store `public`.
pub fn private_slugs<'t>(view: &View, public: &str, text: &'t str) -> Result<Vec<&'t str>> {
    let mut found = Vec::new();
    if let Some(error) = view.why_unavailable(OWN) {
        return Err(own_store_unreadable(error));
    }
    let Some(own) = view.everywhere().find(|store| **store.name == *OWN) else {
        return Ok(found);
    };
    for word in slug::found_in(text) {
        if own.index.has_slug_like(word)? && view.all.link_from(public, "", word)?.is_none() {
            found.push(word);
        }
    }
    Ok(found)
}

/// Fails if a change to a shared store would add a private slug to it. `is_coming` tells whether the same
/// transaction publishes a slug, which is then allowed.
pub fn check(
    view: &StoreView,
    change: &FileChange,
    is_coming: impl Fn(&str) -> bool,
) -> Result<()> {
    let Some(bytes) = &change.content else {
        return Ok(());
    };
    if !path::is_memory(&change.path) {
        let text = exposed_text(&change.path, bytes);
        let is_new = |slug: &&str| !is_coming(slug) && !matches!(change.origin, Origin::Moved(_));
        let found = private_slugs(view, view.name, &text)?
            .into_iter()
            .find(is_new);
        return found.map_or(Ok(()), |slug| {
            Err(refusal(slug, view.name).within(&change.path))
        });
    }
    let memory = Memory::parse(&change.path, bytes);
    let old = || {
        Ok::<_, Error>(Source::decode(&view.store.read(change.source())?.unwrap_or_default()).text)
    };
    let name = view.name;
    for link in memory
        .edges()
        .into_iter()
        .map(|edge| edge.to)
        .filter(|link| !is_coming(link))
    {
        let store = link
            .split_once(':')
            .filter(|(store, _)| view.all.part(store).is_some());
        // A link to a private memory's title does not resolve, but it reveals as much as a slug.
        let is_private = || {
            Ok::<_, Error>(
                view.all.link_from(name, &change.path, &link)?.is_none()
                    && view.index.named(&link)?.is_empty()
                    && view
                        .all
                        .named(&link)?
                        .iter()
                        .any(|row| row.is_own() && !is_coming(&row.slug)),
            )
        };
        if (store.is_some() || is_private()?) && !old()?.contains(&link) {
            return Err(match store {
                Some((store, rest)) if store == &**name => {
                    Error::new(format!("the name {store} means nothing to other people"))
                        .hint(format!("link to just {rest}"))
                }
                _ => refusal(&link, name),
            });
        }
    }
    let own_names = [memory.list(Key::Aliases), vec![memory.slug()]].concat();
    let mut found = private_slugs(view, view.name, &memory.source.text)?;
    found.retain(|slug| !is_coming(slug) && !own_names.iter().any(|name| name == slug));
    if !found.is_empty() {
        let old = old()?;
        if let Some(slug) = found.iter().find(|slug| !old.contains(**slug)) {
            return Err(refusal(slug, view.name));
        }
    }
    Ok(())
}

pub fn refusal(slug: &str, store: &str) -> Error {
    Error::new(format!(
        "{slug} is not in the store {store}, whose readers would learn its name"
    ))
    .hint("share it first, or link the other way, from a private memory")
}
