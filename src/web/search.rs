//! The search page, which also pages through long lists of memories.

use askama::Template;
use serde::Deserialize;

use super::markdown::plain_snippet;
use super::parts::{Item, day, family, headline, page};
use super::urls::encoded;
use crate::error::Result;
use crate::format::{Kind, time};
use crate::ops::sessions;

use crate::index::{Author, Column, Filter, Order, State};
use crate::ops::read::{self, Query};
use crate::stores::{Selection, View};
use crate::text::count;

const PER_PAGE: usize = 50;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SearchForm {
    q: String,
    domain: String,
    kind: String,
    tag: String,
    by: String,
    week: String,
    /// Whether archived memories are listed: empty leaves them out, `only` lists nothing else, and any other
    /// value lists both live and archived ones.
    archived: String,
    /// The order of a listing: oldest first for `oldest`, and otherwise newest first. A search by words
    /// always has the best hit first.
    order: String,
    page: String,
}

impl SearchForm {
    fn selection(&self) -> Result<Selection> {
        let given = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let week = given(&self.week)
            .map(|text| time::week(&text))
            .transpose()?;
        Ok(Selection {
            domain: given(&self.domain),
            kinds: given(&self.kind)
                .map(|name| Kind::parse(&name))
                .transpose()?
                .into_iter()
                .collect(),
            tags: given(&self.tag).into_iter().collect(),
            by: given(&self.by).as_deref().map(Author::parse),
            since: week.map(|[monday, _]| monday),
            until: week.map(|[_, sunday]| sunday),
            state: match self.archived.as_str() {
                "" => State::Live,
                "only" => State::Archived,
                _ => State::Any,
            },
            ..Selection::default()
        })
    }

    fn url(&self, archived: &str, page: usize) -> String {
        let page = if page > 1 {
            page.to_string()
        } else {
            String::new()
        };
        let values = [
            &self.q,
            &self.domain,
            &self.kind,
            &self.tag,
            &self.by,
            &self.week,
            archived,
            &self.order,
            &page,
        ];
        let pairs = [
            "q", "domain", "kind", "tag", "by", "week", "archived", "order", "page",
        ]
        .into_iter()
        .zip(values);
        let pairs = pairs
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| format!("{name}={}", encoded(value)));
        format!("/search?{}", pairs.collect::<Vec<_>>().join("&"))
    }
}

#[derive(Template)]
#[template(path = "search.html", config = "src/web/askama.toml")]
struct Search<'a> {
    form: &'a SearchForm,
    domains: Vec<(String, usize)>,
    agents: Vec<(String, usize)>,
    /// The hits, each with its snippet and what has happened to the code that it cites.
    hits: Vec<(Item, String, Option<String>)>,
    status: String,
    /// The links to other pages of results, each as its `rel` attribute, its text and its URL.
    pages: Vec<(&'static str, &'static str, String)>,
    /// The URL of this search among archived memories, if it finds any there.
    in_archive: Option<String>,
    sessions_match: bool,
}

/// Renders the search page. Browsing does not record the hits as read.
pub fn search(view: &View, form: &SearchForm) -> Result<String> {
    let agents = Filter {
        by: Some(Author::AnyAgent),
        ..Filter::in_state(State::Any)
    };
    let mut shown = Search {
        form,
        domains: view.domain_counts()?,
        agents: view.index.count_by(Column::Agent, &agents)?,
        hits: Vec::new(),
        status: "Nothing matches.".into(),
        pages: Vec::new(),
        in_archive: None,
        sessions_match: sessions::has_match(view.lead(), &form.q),
    };
    let selection = match form.selection() {
        Ok(selection) => selection,
        Err(error) => {
            return page(Search {
                status: error.message,
                ..shown
            });
        }
    };
    let number = form.page.parse::<u32>().unwrap_or(1).clamp(1, 1 << 20) as usize;
    let (start, end) = ((number - 1) * PER_PAGE, number * PER_PAGE);
    let (hits, total) = if form.q.trim().is_empty() {
        let order = if form.order == "oldest" {
            Order::OldestFirst
        } else {
            Order::NewestFirst
        };
        let filter = view.filter(&selection)?;
        // Only this page's memories are read.
        let ids: Vec<_> = view
            .index
            .rows(&filter, order, Some(end))?
            .iter()
            .skip(start)
            .map(|row| row.id)
            .collect();
        let among = Selection {
            among: Some(ids.clone()),
            ..selection.clone()
        };
        let mut hits = read::search(view, &Query::new("", among, PER_PAGE))?;
        hits.sort_by_key(|hit| ids.iter().position(|id| *id == hit.entry.row.id));
        (hits, Some(view.index.count(&filter)?))
    } else {
        let hits = read::search(view, &Query::new(&form.q, selection.clone(), end + 1))?;
        let total = Some(hits.len()).filter(|found| *found <= end);
        (hits.into_iter().take(end).skip(start).collect(), total)
    };
    let has_more = total.is_none_or(|total| total > end);
    let links = [
        ("first", "First", (number > 2).then_some(1)),
        ("prev", "Previous", (number > 1).then(|| number - 1)),
        ("next", "Next", has_more.then_some(number + 1)),
        (
            "last",
            "Last",
            total
                .filter(|_| has_more)
                .map(|total| total.div_ceil(PER_PAGE)),
        ),
    ];
    shown.pages = links
        .into_iter()
        .filter_map(|(rel, word, page)| Some((rel, word, form.url(&form.archived, page?))))
        .collect();
    if has_more || (number > 1 && !hits.is_empty()) {
        let of = total
            .map(|total| format!(" of {total}"))
            .unwrap_or_default();
        shown.status = format!("{} to {}{of}.", start + 1, start + hits.len());
    } else if !hits.is_empty() {
        shown.status = format!("{}.", count(hits.len(), "memory"));
    }
    if selection.state == State::Live {
        let archived = Query {
            lexical: true,
            ..Query::new(&form.q, selection.in_state(State::Archived), 1)
        };
        shown.in_archive = read::search(view, &archived)?
            .first()
            .map(|_| form.url("only", 1));
    }
    for hit in hits {
        shown.hits.push((
            Item::of_entry(view, &hit.entry)?,
            if hit.snippet == hit.entry.row.title {
                String::new()
            } else {
                plain_snippet(&hit.snippet, hit.entry.memory.body())
            },
            read::CodeNews::of(view, &hit.entry).changes(),
        ));
    }
    page(shown)
}
