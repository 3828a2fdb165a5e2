//! The code that each memory cites or mentions, kept so that checking it parses no memory.

use super::database::Id;
use super::pool::Index;
use crate::error::Result;
use crate::format::Memory;
use crate::format::citation::{self, Citation};

pub struct Reference {
    pub citation: Citation,
    /// Whether the path appears in the text, rather than under `cites`.
    pub is_mention: bool,
}

/// A memory's citations, then the paths that its text mentions. A cited path does not count as mentioned too.
pub fn of(memory: &Memory) -> Vec<Reference> {
    let (cited, mut mentioned) = (citation::all(memory), citation::mentioned(memory));
    mentioned.retain(|path| cited.iter().all(|citation| citation.path() != path));
    let mentions = mentioned.into_iter().map(|at| Reference {
        citation: Citation {
            at,
            ..Citation::default()
        },
        is_mention: true,
    });
    let cited = cited.into_iter().map(|citation| Reference {
        citation,
        is_mention: false,
    });
    cited.chain(mentions).collect()
}

pub fn all(index: &Index) -> Result<Vec<(Id, Reference)>> {
    select(index, "", [])
}

pub fn to_path(index: &Index, path: &str) -> Result<Vec<(Id, Reference)>> {
    select(index, "WHERE path = ?", [path])
}

pub fn any_hashed(index: &Index) -> Result<bool> {
    Ok(!select(index, "WHERE hash IS NOT NULL LIMIT 1", [])?.is_empty())
}

fn select(
    index: &Index,
    condition: &str,
    params: impl rusqlite::Params + Clone,
) -> Result<Vec<(Id, Reference)>> {
    let sql = format!("SELECT id, at, repo, hash, file, mention FROM citations {condition}");
    index.select(&sql, params, |part, row| {
        let citation = Citation {
            at: row.get(1)?,
            repo: row.get(2)?,
            hash: row.get(3)?,
            file: row.get(4)?,
        };
        Ok((
            part.id(row, 0)?,
            Reference {
                citation,
                is_mention: row.get(5)?,
            },
        ))
    })
}

pub fn hashed_paths(index: &Index) -> Result<Vec<String>> {
    let sql =
        "SELECT DISTINCT path FROM citations INDEXED BY citations_hashed WHERE hash IS NOT NULL";
    index.select(sql, [], |_, row| row.get(0))
}
