//! Turns what a user typed into memories.

use super::view::{StoreView, View, elsewhere};
use crate::error::{Error, ErrorKind, Hint, Result, bail};
use crate::format::{Kind, Moment, links, path, slug};
use crate::index::Author;
use crate::index::{Entry, Filter, Id, Index, Order, Row, State, files};
use crate::search::query;
use crate::text::{nearest, shorten, some_of};

/// Which memories are meant, as a user says it.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub domain: Option<String>,
    pub kinds: Vec<Kind>,
    pub tags: Vec<String>,
    /// A reference that limits the selection to one memory.
    pub only: Option<String>,
    /// The ids to limit the selection to, such as those of a memory's neighbours.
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

fn find(view: &View, reference: &str) -> Result<Row> {
    let name = store_relative(view, reference);
    // A path is the only way to tell apart two files that share everything else.
    if let Some(row) = view.index.at_path(&name)? {
        return Ok(row);
    }
    let scope = if view.is_alone() {
        view.index
    } else {
        view.all
    };
    let mut rows = scope.named(&name)?;
    if rows.is_empty() {
        rows = scope.named(reference)?;
    }
    if rows.is_empty() {
        rows = named_in_store(view, &name)?;
    }
    if rows.is_empty() && view.is_alone() {
        rows = view.all.named(&name)?;
    }
    match &rows[..] {
        [] => Err(not_found(view, reference)?),
        [_] => Ok(rows.remove(0)),
        [first, others @ ..] if others.iter().any(|row| row.store != first.store) => {
            let names: Vec<_> = rows
                .iter()
                .map(|row| format!("{}:{}", row.store, row.slug))
                .collect();
            bail!("{reference:?} names memories in several stores: {}", some_of(&names, 10); "give one of those")
        }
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

/// The memories that a reference of the form `STORE:name` names.
fn named_in_store(view: &View, reference: &str) -> Result<Vec<Row>> {
    let Some((store, name)) = reference.split_once(':') else {
        return Ok(Vec::new());
    };
    if let Some(error) = view.why_unavailable(store) {
        return Err(error.clone().within(format!("the store {store}")));
    }
    let Some(part) = view.all.part(store) else {
        return Ok(Vec::new());
    };
    let single = Index::of(vec![part.clone()]);
    let rows = single
        .at_path(name)?
        .map_or_else(|| single.named(name), |row| Ok(vec![row]))?;
    rows.iter().map(|row| view.all.row(row.id)).collect()
}

fn store_relative(view: &View, reference: &str) -> String {
    let name = reference.trim();
    let name = name
        .strip_prefix("[[")
        .and_then(|name| name.strip_suffix("]]"))
        .unwrap_or(name);
    let below = |store: &StoreView| {
        let below = std::path::Path::new(name)
            .strip_prefix(&store.store.root)
            .ok()?;
        Some(
            below
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/"),
        )
    };
    let first = view.first();
    let mut others = view.everywhere().filter(|other| other.name != first.name);
    others
        .find_map(|other| Some(format!("{}:{}", other.name, below(&other)?)))
        .or_else(|| below(&first))
        .unwrap_or_else(|| name.trim_start_matches("./").into())
}

fn not_found(view: &View, reference: &str) -> Result<Error> {
    let reference = shorten(reference, 200);
    let slugs = view.index.slugs()?;
    let mut near: Vec<_> = slugs
        .iter()
        .filter(|slug| reference.contains('.') && slug.starts_with(&reference))
        .take(3)
        .cloned()
        .collect();
    if near.is_empty() {
        near = nearest(&reference, slugs);
    }
    if near.is_empty() {
        let words = slug::words(&reference).replace('-', " ");
        let hits = query::ranked(
            view.index,
            &words,
            &Filter::default(),
            3,
            &Default::default(),
        )?;
        near = hits.into_iter().map(|hit| hit.entry.row.name()).collect();
    }
    let hint = match near.is_empty() {
        true => Hint::FindSlug,
        false => format!("did you mean {}?", near.join(", ")).into(),
    };
    Ok(Error::new(format!("no memory is named {reference:?}"))
        .hint(hint)
        .with_kind(ErrorKind::NotFound))
}

impl<'a> View<'a> {
    /// The one memory that a slug, alias, path or title names, also in a store beyond this view.
    pub fn find(&self, reference: &str) -> Result<Row> {
        find(self, reference)
    }

    /// The store that a reference is about, and the reference within it. The memory may have been
    /// deleted.
    pub fn home(&self, reference: &str) -> (StoreView<'a>, String) {
        let qualified = reference
            .split_once(':')
            .filter(|(store, _)| self.index.part(store).is_some());
        match (self.resolve(reference), qualified) {
            (Ok(row), _) => (self.of(&row.store), row.path),
            (_, Some((store, name))) => (self.of(store), name.into()),
            _ => (self.first(), reference.into()),
        }
    }

    /// The memory that a reference names. If it is in a store outside this view, the error is `Elsewhere`,
    /// which has a change run again in that store.
    pub fn resolve(&self, reference: &str) -> Result<Row> {
        let row = find(self, reference)?;
        match self.index.part(&row.store) {
            Some(_) => Ok(row),
            None => Err(elsewhere(&row.slug, &row.store)),
        }
    }

    pub fn get(&self, reference: &str) -> Result<Entry> {
        self.index.entry(self.resolve(reference)?)
    }

    /// Loads the memory that a reference names, and fails unless it is of one of these kinds. `noun` is the
    /// word for those kinds in the error.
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
        self.all.entry(row.clone())
    }

    /// The memory that a link leads to.
    pub fn link_target(&self, name: &str) -> Result<Option<Row>> {
        self.all.link_from(self.first().name, "", name)
    }

    /// Reads an attachment from the first store that has it. Only a file that the scan has found is read,
    /// which rules out symlinks and anything outside the store.
    pub fn attachment_bytes(&self, file: &str) -> Result<Option<Vec<u8>>> {
        for view in self
            .each()
            .filter(|_| !file.split('/').any(|part| part.starts_with('.')))
        {
            if files::exists(view.index.first(), file)? {
                return view.store.read(file);
            }
        }
        Ok(None)
    }

    /// Lists the selected memories, newest first.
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

    /// Lists the selected memories in the given order, without the domains' own nodes.
    pub fn in_order(&self, selection: &Selection, order: Order) -> Result<Vec<Row>> {
        let mut rows = self.index.rows(&self.filter(selection)?, order, None)?;
        rows.retain(|row| row.kind != Kind::Domain);
        Ok(rows)
    }
}

impl StoreView<'_> {
    /// The path of the attachment that a link in the file `from` refers to. The link is tried relative to
    /// that file, then from the store's root, and then as a file name in any folder.
    pub fn attachment(&self, from: &str, link: &str) -> Result<Option<String>> {
        for place in [path::join(from, link), path::join("", link)]
            .into_iter()
            .flatten()
        {
            if files::exists(self.index.first(), &place)? {
                return Ok(Some(place));
            }
        }
        let all = self.attachments()?;
        Ok(
            links::nearest(from, &path::portable(link), all.iter().map(String::as_str))
                .map(str::to_owned),
        )
    }
}
