//! Turns what a user typed into memories.

use super::view::View;
use crate::error::{Error, ErrorKind, Hint, Result, bail};
use crate::format::{Kind, Moment, path, slug};
use crate::index::Author;
use crate::index::{Entry, Filter, Id, Order, Row, State, files};
use crate::search::query;
use crate::text::{nearest, shorten, some_of};

/// Which memories are meant, as a user says it.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub domain: Option<String>,
    pub kinds: Vec<Kind>,
    pub tags: Vec<String>,
    /// A reference to just one memory.
    pub only: Option<String>,
    /// Just these, such as a memory's neighbours.
    pub among: Option<Vec<Id>>,
    pub state: State,
    pub since: Option<Moment>,
    pub until: Option<Moment>,
    pub by: Option<Author>,
}

impl Selection {
    pub fn of(kinds: &[Kind], domain: Option<&str>) -> Self {
        Self {
            kinds: kinds.to_vec(),
            domain: domain.map(str::to_owned),
            ..Self::default()
        }
    }

    pub fn in_state(self, state: State) -> Self {
        Self { state, ..self }
    }
}

impl View<'_> {
    /// The one memory that a slug, alias, path or title names.
    pub fn resolve(&self, reference: &str) -> Result<Row> {
        let name = self.store_relative(reference);
        // A path is the only way to tell apart two files that share everything else.
        if let Some(row) = self.index.at_path(&name)? {
            return Ok(row);
        }
        let mut rows = self.index.named(&name)?;
        if rows.is_empty() {
            rows = self.index.named(reference)?;
        }
        match rows.len() {
            0 => Err(self.not_found(reference)?),
            1 => Ok(rows.remove(0)),
            _ => {
                let candidates: Vec<_> = rows
                    .iter()
                    .map(|row| format!("{} ({})", row.slug, row.path))
                    .collect();
                bail!("{reference:?} names {} memories: {}", rows.len(), some_of(&candidates, 10);
                    "give the slug or the path of one")
            }
        }
    }

    fn store_relative(&self, reference: &str) -> String {
        let name = reference.trim();
        let name = name
            .strip_prefix("[[")
            .and_then(|name| name.strip_suffix("]]"))
            .unwrap_or(name);
        match std::path::Path::new(name).strip_prefix(&self.store.root) {
            Ok(below) => below
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/"),
            Err(_) => name.trim_start_matches("./").into(),
        }
    }

    fn not_found(&self, reference: &str) -> Result<Error> {
        let reference = shorten(reference, 200);
        let mut near = nearest(&reference, self.index.slugs()?);
        if near.is_empty() {
            let hits = query::ranked(
                self.index,
                &slug::words(&reference).replace('-', " "),
                &Filter::default(),
                3,
                &Default::default(),
            )?;
            near = hits.into_iter().map(|hit| hit.entry.row.slug).collect();
        }
        let hint = match near.is_empty() {
            true => Hint::FindSlug,
            false => format!("did you mean {}?", near.join(", ")).into(),
        };
        Ok(Error::new(format!("no memory is named {reference:?}"))
            .hint(hint)
            .with_kind(ErrorKind::NotFound))
    }

    pub fn get(&self, reference: &str) -> Result<Entry> {
        self.index.entry(self.resolve(reference)?)
    }

    /// For the commands that are about one sort of memory.
    pub fn get_of(&self, reference: &str, kinds: &[Kind], noun: &str) -> Result<Entry> {
        let mut titled = self.index.named(reference)?;
        titled.retain(|row| kinds.contains(&row.kind));
        let row = if titled.len() == 1 {
            titled.remove(0)
        } else {
            self.resolve(reference)?
        };
        let entry = self.index.entry(row)?;
        if !kinds.contains(&entry.row.kind) {
            entry.memory.require_intact()?;
            bail!("{} is no {noun}: its kind is {}", entry.row.slug, entry.memory.kind_name();
                "`memrepo show` and `memrepo edit` take any kind");
        }
        Ok(entry)
    }

    pub fn entry(&self, row: &Row) -> Result<Entry> {
        self.index.entry(row.clone())
    }

    /// The memory that a link leads to.
    pub fn link_target(&self, name: &str) -> Result<Option<Row>> {
        self.index.link_target(name)
    }

    /// The attachment that a link in the file at `from` means: beside it, from the root, or by its
    /// name anywhere.
    pub fn attachment(&self, from: &str, link: &str) -> Result<Option<String>> {
        for place in [path::join(from, link), path::join("", link)]
            .into_iter()
            .flatten()
        {
            if files::exists(self.index, &place)? {
                return Ok(Some(place));
            }
        }
        Ok(files::all(self.index)?
            .into_iter()
            .find(|file| path::file_name(file) == link))
    }

    /// Only a file that the scan has found is read, which rules out symlinks and all outside the
    /// store.
    pub fn attachment_bytes(&self, file: &str) -> Result<Option<Vec<u8>>> {
        if !files::exists(self.index, file)? || file.split('/').any(|part| part.starts_with('.')) {
            return Ok(None);
        }
        self.store.read(file)
    }

    /// Newest first.
    pub fn list(&self, selection: &Selection, limit: Option<usize>) -> Result<Vec<Row>> {
        self.index
            .rows(&self.filter(selection)?, Order::NewestFirst, limit)
    }

    pub fn filter(&self, selection: &Selection) -> Result<Filter> {
        Ok(Filter {
            domains: selection
                .domain
                .as_deref()
                .map(|name| self.domain_names(name))
                .transpose()?
                .unwrap_or_default(),
            kinds: selection.kinds.clone(),
            tags: selection.tags.clone(),
            ids: selection
                .only
                .as_deref()
                .map(|only| self.resolve(only).map(|row| vec![row.id]))
                .transpose()?
                .or(selection.among.clone()),
            state: selection.state,
            by: selection.by.clone(),
            since: selection.since.map(Moment::unix),
            until: selection.until.map(|until| until.end().timestamp()),
            ..Filter::default()
        })
    }
}

impl View<'_> {
    /// Memories proper, without the domains' own nodes.
    pub fn in_order(&self, selection: &Selection, order: Order) -> Result<Vec<Row>> {
        let mut rows = self.index.rows(&self.filter(selection)?, order, None)?;
        rows.retain(|row| row.kind != Kind::Domain);
        Ok(rows)
    }
}
