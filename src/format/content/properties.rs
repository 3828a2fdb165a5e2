//! A memory's tags, other names and dates, from wherever editors and site generators keep them.

use std::collections::HashSet;

use crate::format::memory::{Memory, split_commas};
use crate::format::names::{path, slug};
use crate::format::schema::keys::Key;
use crate::format::syntax::markdown;
use crate::format::syntax::time::Moment;

/// The keys that other tools use for the creation date, best first, in lower case and with only their
/// letters.
const CREATED: [&str; 9] = [
    "created",
    "createdat",
    "datecreated",
    "createddate",
    "creationdate",
    "createdon",
    "date",
    "pubdate",
    "publishdate",
];
const UPDATED: [&str; 8] = [
    "updated",
    "updatedat",
    "modified",
    "modifiedat",
    "datemodified",
    "lastmod",
    "lastmodifiedat",
    "lastupdated",
];

/// A memory's tags: those in the front matter, in a `tags::` line and inline in the text.
pub fn tags(memory: &Memory) -> Vec<String> {
    let of_site = memory
        .fields
        .get("taxonomies")
        .as_map()
        .map(|lists| lists.get(Key::Tags).scalars());
    let inline = markdown::inline_tags(memory.prose());
    let in_text = [
        of_site.unwrap_or_default(),
        listed(memory, ["tags", "tag"]),
        inline.iter().map(String::as_str).collect(),
    ]
    .concat();
    with_more(
        memory.list(Key::Tags),
        memory.list("tag").iter().map(String::as_str).chain(in_text),
    )
}

pub fn aliases(memory: &Memory) -> Vec<String> {
    let page_name = markdown::property(memory.prose(), |key| key.eq_ignore_ascii_case("title"));
    let in_text = listed(memory, ["aliases", "alias"])
        .into_iter()
        .chain(page_name);
    with_more(
        memory.list(Key::Aliases),
        memory
            .list("alias")
            .iter()
            .map(String::as_str)
            .chain(in_text),
    )
}

/// The items of a line such as `tags:: db, [[long name]] #ops`.
fn listed<'m>(memory: &'m Memory, keys: [&str; 2]) -> Vec<&'m str> {
    let line = markdown::property(memory.prose(), |key| {
        keys.iter().any(|known| known.eq_ignore_ascii_case(key))
    });
    let items = split_commas(line.unwrap_or_default()).into_iter();
    let items = items
        .flat_map(|item| item.split("]]"))
        .flat_map(|item| item.split(" #"));
    items
        .map(|item| {
            item.trim()
                .trim_start_matches(['#', '[', '"'])
                .trim_end_matches('"')
        })
        .collect()
}

fn with_more<'a>(mut list: Vec<String>, more: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut more = more.filter(|item| !item.is_empty()).peekable();
    if more.peek().is_some() {
        let mut known: HashSet<_> = list.iter().map(|item| slug::lookup_key(item)).collect();
        list.extend(
            more.filter(|item| known.insert(slug::lookup_key(item)))
                .map(str::to_owned),
        );
    }
    list
}

/// The key and value of each of `names` that a memory has, in its front matter or as a `key:: value` line.
fn stated<'m>(memory: &'m Memory, names: &'m [&str]) -> impl Iterator<Item = (&'m str, &'m str)> {
    names.iter().filter_map(|name| {
        let is_it = |key: &str| {
            key.bytes()
                .filter(|byte| !b"-_ ".contains(byte))
                .map(|byte| byte.to_ascii_lowercase())
                .eq(name.bytes())
        };
        // Unquoted, `[[2021-05-04]]` is a list in a list.
        let field = memory
            .fields
            .iter()
            .find(|(key, _)| is_it(key))
            .and_then(|(key, value)| Some((key, *value.scalars().first()?)));
        field.or_else(|| Some((*name, markdown::property(memory.prose(), is_it)?)))
    })
}

/// Each key and value that states when a memory was created, best first.
pub fn stated_creation(memory: &Memory) -> impl Iterator<Item = (&str, &str)> {
    stated(memory, &CREATED)
}

/// When a memory was created, from its keys or else from its file name.
pub fn created(memory: &Memory) -> Option<Moment> {
    let stated = stated_creation(memory).find_map(|(_, text)| Moment::parse(text).ok());
    stated.or_else(|| {
        day_of_file(&memory.path)
            .filter(|_| path::typed_name(&memory.path, &memory.fields).is_some())
    })
}

pub fn updated(memory: &Memory) -> Option<Moment> {
    stated(memory, &UPDATED).find_map(|(_, text)| Moment::parse(text).ok())
}

/// The date in a name, such as `2020-02-03 Standup.md` or `2020/02/03.md`.
pub fn day_of_file(file: &str) -> Option<Moment> {
    let (stem, whole) = (path::stem(file), path::without_extension(file));
    let numbers = |text: &str| {
        text.split(|c: char| !c.is_ascii_digit())
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let (own, all) = (numbers(stem), numbers(whole));
    // A date may begin in the folder names, but has to end in the file name.
    let apart = all[all.len().saturating_sub(own.len() + 2)..].windows(3);
    let apart = apart
        .filter(|parts| parts.iter().map(String::len).eq([4, 2, 2]))
        .map(|parts| parts.join("-"));
    // A number of 12 or 14 digits is a Zettelkasten id, which is a date and a time.
    let joined = own
        .first()
        .filter(|digits| [8, 12, 14].contains(&digits.len()) && digits.starts_with("20"))
        .cloned();
    let spelled =
        (own.iter().any(|digits| digits.len() == 4) && own.len() > 1).then(|| stem.to_owned());
    let mut readings = apart
        .chain(joined)
        .chain(spelled)
        .filter_map(|text| Moment::parse(&text).ok());
    readings.find(|moment| moment.unix() > 0 && chrono::Datelike::year(&moment.local_day()) < 2100)
}

/// The ways in which a link may spell the date of a daily note. Empty for any other file.
pub fn day_names(file: &str) -> Vec<String> {
    let stem = path::stem(file);
    let Some(Ok(Moment::Day(day))) =
        (stem.len() == 10 && stem.starts_with(['1', '2'])).then(|| Moment::parse(stem))
    else {
        return Vec::new();
    };
    let ending = match chrono::Datelike::day(&day) {
        1 | 21 | 31 => "st",
        2 | 22 => "nd",
        3 | 23 => "rd",
        _ => "th",
    };
    let formats = [
        "%F".into(),
        format!("%b %-d{ending}, %Y"),
        format!("%B %-d{ending}, %Y"),
    ];
    formats
        .iter()
        .map(|format| day.format(format).to_string())
        .collect()
}
