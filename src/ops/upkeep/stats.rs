//! What the memory has given agents on this machine, and what that cost.

use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::NaiveDate;
use serde::Serialize;

use crate::error::Result;
use crate::format::Moment;
use crate::index::{Author, Order};
use crate::stores::{Selection, View, usage};

const MOST_GIVEN: usize = 10;

#[derive(Serialize)]
pub struct Stats {
    #[serde(flatten)]
    pub totals: Totals,
    pub most_given: Vec<Given>,
    /// The live memories that no hook has named, oldest first.
    pub never_given: Vec<String>,
}

#[derive(Serialize)]
pub struct Totals {
    pub since: String,
    pub sessions: usize,
    pub characters: usize,
    /// The number of characters that each hook gave to agents.
    pub by_hook: BTreeMap<String, usize>,
    /// The counts for every day up to today, including the days on which nothing ran.
    pub by_day: BTreeMap<String, Day>,
    /// How many memories agents wrote or changed.
    pub saved: usize,
    /// How often each memory was named, by the name that it had then.
    #[serde(skip)]
    times: HashMap<String, usize>,
}

#[derive(Default, Serialize)]
pub struct Day {
    pub sessions: usize,
    pub characters: usize,
    pub saved: usize,
}

#[derive(Serialize)]
pub struct Given {
    pub slug: String,
    pub times: usize,
}

/// Sums up the log of usage from the day `since` on, or else for as far back as the log is kept.
pub fn totals(view: &View, since: Option<Moment>) -> Result<Totals> {
    let (oldest, today) = (usage::first_day(view.lead()), usage::today(view.lead()));
    let since = since.map_or(oldest, Moment::local_day).max(oldest);
    let days = since.iter_days().take_while(|day| *day <= today);
    let mut by_day: BTreeMap<_, _> = days.map(|day| (day, Day::default())).collect();
    let (mut sessions, mut by_hook, mut times) = (HashSet::new(), BTreeMap::new(), HashMap::new());
    for (date, entry) in usage::since(view.lead(), since) {
        let day = by_day.entry(date).or_default();
        // A session counts on its first day.
        day.sessions += usize::from(
            entry
                .session
                .is_some_and(|session| sessions.insert(session)),
        );
        day.characters += entry.characters;
        if let Some(hook) = entry.hook {
            *by_hook.entry(hook).or_default() += entry.characters;
        }
        entry
            .given
            .into_iter()
            .for_each(|slug| *times.entry(slug).or_insert(0) += 1);
    }
    let by_agents = Selection {
        by: Some(Author::AnyAgent),
        ..Selection::default()
    };
    for row in view.in_order(&by_agents, Order::OldestFirst)? {
        by_day
            .entry(Moment::from_unix(row.updated).local_day())
            .and_modify(|day| day.saved += 1);
    }
    Ok(Totals {
        since: since.to_string(),
        sessions: sessions.len(),
        characters: by_hook.values().sum(),
        saved: by_day.values().map(|day| day.saved).sum(),
        by_hook,
        by_day: by_day
            .into_iter()
            .map(|(date, day)| (date.to_string(), day))
            .collect(),
        times,
    })
}

/// The totals, and which memories were given most or never.
pub fn stats(view: &View, since: Option<Moment>) -> Result<Stats> {
    let (totals, mut times) = (totals(view, since)?, HashMap::new());
    // A memory that was merged into another counts for that one.
    for (name, number) in &totals.times {
        *times
            .entry(
                view.link_target(name)?
                    .map_or(name.clone(), |row| row.name()),
            )
            .or_insert(0) += number;
    }
    let live = view.in_order(&Selection::default(), Order::OldestFirst)?;
    let never_given = live
        .iter()
        .filter(|row| !row.superseded)
        .map(|row| row.name())
        .filter(|name| !times.contains_key(name))
        .collect();
    let mut most_given: Vec<_> = times
        .into_iter()
        .map(|(slug, times)| Given { slug, times })
        .collect();
    most_given.sort_by(|a, b| b.times.cmp(&a.times).then(a.slug.cmp(&b.slug)));
    most_given.truncate(MOST_GIVEN);
    Ok(Stats {
        totals,
        most_given,
        never_given,
    })
}

/// The memories that hooks have offered and nobody has opened, each with the date of every session in which
/// it was offered.
pub(super) fn never_opened(view: &View) -> Vec<(String, Vec<NaiveDate>)> {
    let (mut offers, mut opened) = (BTreeMap::<_, HashMap<_, _>>::new(), HashSet::new());
    for (day, entry) in usage::since(view.lead(), NaiveDate::MIN) {
        opened.extend(entry.opened);
        for name in entry.offered {
            offers
                .entry(name)
                .or_default()
                .insert(entry.session.clone(), day);
        }
    }
    offers.retain(|name, _| !opened.contains(name));
    offers
        .into_iter()
        .map(|(name, sessions)| (name, sessions.into_values().collect()))
        .collect()
}
