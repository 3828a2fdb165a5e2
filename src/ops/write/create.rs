//! Records new memories. A create never overwrites.

use super::outcome::{Effect, Outcome};
use crate::error::{Result, bail};
use crate::format::{Edge, Kind, Memory, keys, slug};
use crate::ops::read;
use crate::session::Tx;
use crate::text::some_of;

/// The kinds that `learn` writes.
pub const LEARNABLE: [Kind; 10] = [
    Kind::Insight,
    Kind::Correction,
    Kind::DecisionNote,
    Kind::Commitment,
    Kind::Shift,
    Kind::Finding,
    Kind::Issue,
    Kind::Option,
    Kind::Assumption,
    Kind::Transient,
];

/// A memory that has no slug, place or dates yet.
#[derive(Debug, Clone)]
pub struct Draft {
    pub domain: String,
    pub memory: Memory,
    /// Each `to` is any reference.
    pub edges: Vec<Edge>,
    /// Projects and entities to link to, by name.
    pub subjects: Vec<(Kind, String)>,
}

impl Draft {
    pub fn new(domain: &str, memory: Memory) -> Self {
        Self {
            domain: domain.into(),
            memory,
            edges: Vec::new(),
            subjects: Vec::new(),
        }
    }
}

impl Tx<'_> {
    /// Creating the very same memory twice gives one, which gains any new tags and triggers.
    pub fn create(&mut self, draft: Draft) -> Result<Outcome> {
        let mut memory = draft.memory.clone();
        let name = memory.text("title").unwrap_or(memory.body()).to_owned();
        if name.is_empty() {
            bail!("the text is empty"; "say what to remember");
        }
        read::check_triggers(&memory)?;
        let domain = self.domain(&draft.domain)?;
        let operation = if LEARNABLE.contains(&memory.kind()) {
            "learn"
        } else {
            memory.kind().name()
        };
        self.did(operation, &name);
        if let Some(twin) = self
            .namesakes(&memory, &domain)?
            .into_iter()
            .find(|other| other.wording() == memory.wording())
        {
            return self.repeat(twin, &draft);
        }
        self.announce_if_new(&domain)?;
        let mut edges = self.edges_of(&draft)?;
        if memory.kind() == Kind::Correction
            && let Some(wrong) = self.corrected_by(&memory, &self.titled_decisions()?)?
        {
            self.notice(format!("it corrects {}", wrong.slug));
            edges.push(Edge::new("corrects", &wrong.path));
        }
        self.name(&mut memory, &domain, &name)?;
        edges
            .iter()
            .try_for_each(|edge| self.attach(&mut memory, edge).map(drop))?;
        let path = memory.path.clone();
        self.put(
            memory
                .with("created", self.moment())
                .with("updated", self.moment()),
        )?;
        Ok(Outcome {
            path,
            effect: Effect::Created,
        })
    }

    /// The domain's memories of the same kind and title.
    pub fn namesakes(&self, memory: &Memory, domain: &str) -> Result<Vec<Memory>> {
        let mut rows = self.index.with_title(&memory.title())?;
        rows.retain(|row| row.domain == domain && row.kind == memory.kind() && !row.broken);
        let mut found = rows
            .iter()
            .map(|row| self.load(&row.path))
            .collect::<Result<Vec<_>>>()?;
        let slug = slug::of(domain, memory.text("title").unwrap_or(memory.body()));
        found.extend(
            self.written(&slug)
                .filter(|other| other.kind() == memory.kind()),
        );
        Ok(found)
    }

    fn edges_of(&mut self, draft: &Draft) -> Result<Vec<Edge>> {
        let mut edges = draft.edges.clone();
        for (kind, name) in &draft.subjects {
            edges.push(self.edge_to_named(*kind, name, &draft.domain)?);
        }
        Ok(edges)
    }

    fn repeat(&mut self, mut twin: Memory, draft: &Draft) -> Result<Outcome> {
        let again = &draft.memory;
        self.edges_of(draft)?
            .iter()
            .try_for_each(|edge| self.attach(&mut twin, edge).map(drop))?;
        for key in keys::WORD_LISTS {
            twin.add_to_list(key, again.list(key));
        }
        for (key, value) in again
            .fields
            .iter()
            .filter(|(key, _)| !keys::WORD_LISTS.contains(key))
        {
            if twin.fields.get(key).is_empty() {
                twin.set(key, value.clone());
            } else if !["kind", "title"].contains(&key) && twin.fields.get(key) != value {
                bail!("{} says this already, with another `{key}`", twin.slug(); "change that memory instead");
            }
        }
        if twin.is_changed() {
            self.notice(format!("{} gains the details that it lacked", twin.slug()));
        }
        if twin.is_archived() {
            self.notice(format!("{} was archived, and is back", twin.slug()));
            twin.unarchive();
        }
        let path = twin.path.clone();
        self.save(twin)?;
        Ok(Outcome {
            path,
            effect: Effect::Known,
        })
    }

    /// For a kind that is known by its name. One that a note brought into being takes on the details.
    pub fn create_named(&mut self, draft: Draft) -> Result<Outcome> {
        let memory = &draft.memory;
        if memory.text("title").is_none() {
            bail!("the name is empty"; "give one with --name");
        }
        match self.namesakes(memory, &self.domain(&draft.domain)?)?.pop() {
            Some(known) if known.body().is_empty() || memory.body().is_empty() => {
                self.did(memory.kind().name(), known.title());
                let body = format!("{}{}", known.body(), memory.body());
                self.repeat(known.with_body(&body), &draft)
            }
            _ => self.create(draft),
        }
    }

    /// A decision needs a rationale, and a domain holds only one by each name.
    pub fn log_decision(&mut self, draft: Draft) -> Result<Outcome> {
        let memory = &draft.memory;
        if memory.text("title").is_none() {
            bail!("the decision is empty"; "say what was decided with --decision");
        } else if memory.text("why").is_none() {
            bail!("the rationale is empty"; "say why with --rationale");
        }
        match self.namesakes(memory, &self.domain(&draft.domain)?)?.pop() {
            Some(known) if known.text("why") != memory.text("why") => {
                bail!("{} is logged already, with another rationale", known.slug();
                    "change it with `memrepo decision update {} --rationale ...`", known.slug())
            }
            Some(known) => {
                self.did("decision", known.title());
                self.repeat(known, &draft)
            }
            None => self.create(draft),
        }
    }
}

impl Tx<'_> {
    /// An edge to the project or entity of this name, which is created in `domain` if it is new.
    pub fn edge_to_named(&mut self, kind: Kind, name: &str, domain: &str) -> Result<Edge> {
        let rel = if kind == Kind::Project {
            "part_of"
        } else {
            "about"
        };
        if name.trim().is_empty() {
            bail!("the {kind}'s name is empty"; "give a name, or leave the flag out");
        }
        let domain = self.domain(domain)?;
        let mut known = self.index.named(name)?;
        known.extend(self.index.with_title(name)?);
        known.extend(self.index.with_slug(&slug::of(&domain, name))?);
        known.retain(|row| row.kind == kind && !row.archived);
        known.sort_by_key(|row| (row.domain != domain, row.id));
        known.dedup_by_key(|row| row.id);
        let path = match &known[..] {
            [] => {
                let made = self.quietly(|tx| {
                    tx.create(Draft::new(&domain, Memory::new(kind).with("title", name)))
                })?;
                self.notice(format!("new {kind} {}", self.load(&made.path)?.slug()));
                made.path
            }
            [first, _, ..] if first.domain != domain => {
                let slugs: Vec<_> = known.iter().map(|row| &row.slug).collect();
                bail!("{name:?} names several: {}", some_of(&slugs, 10); "give the slug of one")
            }
            [first, ..] => first.path.clone(),
        };
        Ok(Edge::new(rel, &path))
    }
}
