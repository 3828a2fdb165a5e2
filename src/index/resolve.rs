//! Resolves what depends on several files: which file gets a slug, and which file a link leads to.

use rusqlite::params;
use rustc_hash::{FxHashMap, FxHashSet};

use super::database::{Database, Id};
use super::names::{Naming, fallback_key, linkable, name_key};
use crate::error::Result;
use crate::format::{links, path, slug};

/// A memory that has a name, with its path and the rank of that name.
type Candidate = (Id, String, u8);

fn candidates(index: &Database, key: i64) -> Result<Vec<Candidate>> {
    let sql = format!(
        "SELECT id, path, rank FROM names JOIN memories USING (id) WHERE key = ? AND {} ORDER BY rank, path",
        linkable()
    );
    index.select(&sql, [key], |row| row.try_into())
}

fn best(candidates: &[Candidate], from: &str, name: &str) -> Option<Id> {
    let distance = std::cell::LazyCell::new(|| links::distance(from, name));
    let order = |(_, path, rank): &&Candidate| {
        let (place, same_end, same_start, length) = distance(path);
        // Among files with the link's file name, the kind of name is ignored, so that the nearest wins.
        let right = match same_end.0 {
            // A title is the weakest claim, since it is often just a note's first line.
            0 if *rank == Naming::Title as u8 => u8::MAX,
            0 => *rank,
            _ => 0,
        };
        (
            *rank != Naming::Slug as u8,
            place,
            same_end,
            right,
            same_start,
            length,
        )
    };
    match candidates {
        [only] => Some(only.0),
        several => several.iter().min_by_key(order).map(|found| found.0),
    }
}

/// The memory that a link in the file at `from` leads to.
pub fn link(index: &Database, from: &str, name: &str) -> Result<Option<Id>> {
    for key in [Some(name_key(name)), fallback_key(name)]
        .into_iter()
        .flatten()
    {
        if let Some(id) = best(&candidates(index, key)?, from, name) {
            return Ok(Some(id));
        }
    }
    Ok(None)
}

/// Resolves the targets of the edges whose names have these keys, or of all edges if `keys` is None.
pub fn edges(index: &Database, keys: Option<&FxHashSet<i64>>) -> Result<()> {
    let named = |column: &str| {
        format!(
            "(SELECT iif(max(id) > min(id), -1, min(id)) FROM names WHERE names.key = edges.{column} AND {})",
            linkable()
        )
    };
    let update = format!(
        "UPDATE edges SET target = coalesce({}, {})",
        named("key"),
        named("fallback")
    );
    let for_one_name = format!("{update} WHERE key = ?1 OR fallback = ?1");
    match keys {
        Some(keys) => keys
            .iter()
            .try_for_each(|key| index.run(&for_one_name, [key]))?,
        None => index.run(&update, [])?,
    }
    // The update has set the target to -1 where several memories have the name. Those are resolved one by
    // one.
    let sql = "SELECT source, rel, key, fallback, name, path FROM edges JOIN memories ON id = source WHERE target = -1";
    let mut known = FxHashMap::default();
    for (source, rel, key, fallback, name, from) in index.select(sql, [], |row| {
        <(Id, String, i64, Option<i64>, String, String)>::try_from(row)
    })? {
        let mut target = None;
        for key in [Some(key), fallback].into_iter().flatten() {
            if let std::collections::hash_map::Entry::Vacant(place) = known.entry(key) {
                place.insert(candidates(index, key)?);
            }
            target = target.or_else(|| best(&known[&key], &from, &name));
        }
        index.run(
            "UPDATE edges SET target = ? WHERE source = ? AND rel = ? AND key = ?",
            params![target, source, rel, key],
        )?;
    }
    Ok(())
}

/// Resolves clashes between paths that give the same slug, such as `C.md` and `C++.md`. A file that states
/// the slug keeps it, or else the file with the shortest path, and the others get a suffix. Returns the keys
/// of the names that were added or removed.
pub fn slugs(index: &Database, keys: Option<&FxHashSet<i64>>) -> Result<Vec<i64>> {
    let keys = match keys {
        Some(keys) => Vec::from_iter(keys.iter().copied()),
        None => index.select(
            "SELECT key FROM names WHERE rank = 0 GROUP BY key HAVING count(*) > 1",
            [],
            |row| row.get(0),
        )?,
    };
    let sql = "SELECT id, path, slug, states_slug FROM names JOIN memories USING (id) WHERE key = ? \
        AND (rank = 0 OR rank = ? AND NOT states_slug) ORDER BY states_slug DESC, length(path), path";
    let (other_slug, mut changed) = (Naming::OtherSlug as u8, Vec::new());
    for key in keys {
        let mut claims = index.select(sql, params![key, other_slug], |row| {
            <(Id, String, String, bool)>::try_from(row)
        })?;
        claims.retain(|(_, path, _, is_stated)| {
            *is_stated || name_key(&path::derived_slug(path)) == key
        });
        for (place, (id, path, old, _)) in
            claims.into_iter().enumerate().filter(|(_, claim)| !claim.3)
        {
            let plain = path::derived_slug(&path);
            // `set_apart` hashes both Unicode forms of a name alike, yet both can exist as files, so the path
            // is hashed first.
            let new = if place == 0 {
                plain
            } else {
                slug::set_apart(&plain, &crate::format::digest(&path))
            };
            if new != old {
                index.run(
                    "UPDATE memories SET slug = ? WHERE id = ?",
                    params![new, id],
                )?;
                index.run("DELETE FROM names WHERE id = ?1 AND (key = ?2 AND rank = 0 OR key = ?3 AND rank = ?4)", params![id, name_key(&old), key, other_slug])?;
                index.run(
                    "INSERT OR IGNORE INTO names VALUES (?, 0, ?)",
                    [name_key(&new), id],
                )?;
                if place > 0 {
                    index.run(
                        "INSERT OR IGNORE INTO names VALUES (?, ?, ?)",
                        params![key, other_slug, id],
                    )?;
                }
                changed.extend([name_key(&old), name_key(&new)]);
            }
        }
    }
    Ok(changed)
}
