//! The queries on the words of memories, from which search ranks them.

use super::database::Id;
use super::pool::Index;
use crate::error::Result;

/// One place where a term occurs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Posting {
    pub id: Id,
    pub field: Field,
    pub offset: u32,
}

/// The part of a memory in which a term occurs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Title,
    Text,
    Why,
    /// Tags, recall text, keywords and aliases.
    Label,
    Date,
}

impl Index<'_> {
    /// Every occurrence of a term.
    pub fn postings(&self, term: &str) -> Result<Vec<Posting>> {
        self.first_postings(term, u32::MAX)
    }

    /// The occurrences of a term, at most `limit` from each store.
    pub fn first_postings(&self, term: &str, limit: u32) -> Result<Vec<Posting>> {
        const FIELDS: [Field; 5] = [
            Field::Title,
            Field::Text,
            Field::Why,
            Field::Label,
            Field::Date,
        ];
        // A common word has a row for each of 100,000 occurrences, and fetching a column costs more than packing it.
        let sql = "SELECT (doc << 32) | (offset << 3) \
            | CASE col WHEN 'body' THEN 1 WHEN 'title' THEN 0 WHEN 'why' THEN 2 WHEN 'dates' THEN 4 ELSE 3 END \
            FROM occurrences WHERE term = ? LIMIT ?";
        self.select(sql, rusqlite::params![term, limit], |part, row| {
            let packed = row.get_ref(0)?.as_i64()?;
            Ok(Posting {
                id: part.first_id + (packed >> 32),
                field: FIELDS[packed as usize & 7],
                offset: packed as u32 >> 3,
            })
        })
    }

    /// The occurrences of a word that has several terms, sorted. A memory counts only with the first term that it has,
    /// since the others stand for the same occurrences.
    pub fn postings_of_any(&self, terms: &[String], limit: u32) -> Result<Vec<Posting>> {
        let mut found = Vec::<Posting>::new();
        for term in terms {
            let mut more = self.first_postings(term, limit)?;
            if !found.is_empty() {
                more.retain(|new| {
                    found
                        .binary_search_by_key(&new.id, |known| known.id)
                        .is_err()
                });
                more.append(&mut found);
            }
            found = more;
            found.sort();
        }
        Ok(found)
    }

    pub fn has_term(&self, term: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM occurrences WHERE term = ? LIMIT 1";
        Ok(!self.select(sql, [term], |_, _| Ok(()))?.is_empty())
    }

    /// The first term from `start` on, in alphabetical order, that begins with `prefix`.
    pub fn next_term(&self, start: &str, prefix: &str) -> Result<Option<String>> {
        let sql = "SELECT term FROM occurrences WHERE term >= ?1 AND term <= ?2 || 'zzzz' LIMIT 1";
        let terms = self.select(sql, [start, prefix], |_, row| row.get::<_, String>(0))?;
        Ok(terms.into_iter().min())
    }

    /// The memories that hold all the terms of at least one of the groups.
    pub fn holding_any_group(&self, groups: &[Vec<String>]) -> Result<Vec<Id>> {
        let all_of = |terms: &Vec<String>| format!("(\"{}\")", terms.join("\" AND \""));
        let any = groups.iter().map(all_of).collect::<Vec<_>>().join(" OR ");
        let sql = "SELECT rowid FROM words WHERE words MATCH ?";
        self.select(sql, [&any], |part, row| part.id(row, 0))
    }
}
