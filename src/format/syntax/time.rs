//! Dates and times, as they are written and as people type them.

use std::fmt;

use chrono::{
    DateTime, Datelike, Local, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, TimeDelta, Utc,
};

use crate::error::{Error, Result, bail};
use crate::format::syntax::value::Value;

pub type Instant = DateTime<Utc>;

/// The length of a day in seconds.
pub const DAY: i64 = 86_400;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    At(Instant),
    /// A calendar day, which is the same day in every time zone.
    Day(NaiveDate),
}

pub const AMBIGUOUS: &str = "could be day/month or month/day";

const DAY_FORMATS: [&str; 15] = [
    "%Y_%m_%d",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d %B, %Y",
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%Y%m%d",
];
const TIME_FORMATS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

impl Moment {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        if let Ok(instant) = DateTime::parse_from_rfc3339(text) {
            return Self::within_range(Self::At(instant.to_utc()), text);
        }
        let plain = plain(text);
        if let Some(moment) = of_number(&plain) {
            return Ok(moment);
        }
        let mut readings = DAY_FORMATS.iter().filter_map(|format| {
            let (day, rest) = NaiveDate::parse_and_remainder(&plain, format).ok()?;
            (day.year() >= 1000).then(|| with_time(day, rest))?
        });
        match readings.next() {
            Some(first) if readings.any(|other| other != first) => {
                bail!("{text:?} {AMBIGUOUS}"; "write it as YYYY-MM-DD")
            }
            Some(moment) => Self::within_range(moment, text),
            None => Err(not_a_date(text)),
        }
    }

    fn within_range(moment: Self, text: &str) -> Result<Self> {
        let readable = (1..=9999).contains(&moment.instant().year());
        readable.then_some(moment).ok_or_else(|| not_a_date(text))
    }

    pub fn from_unix(seconds: i64) -> Self {
        Self::At(DateTime::from_timestamp(seconds, 0).unwrap_or_default())
    }

    /// The first instant of the moment. A day begins at local midnight.
    pub fn instant(self) -> Instant {
        match self {
            Self::At(instant) => instant,
            Self::Day(day) => from_local(day.and_time(NaiveTime::MIN)),
        }
    }

    /// The last instant of the moment, which for a day is its last second.
    pub fn end(self) -> Instant {
        match self {
            Self::At(instant) => instant,
            Self::Day(day) => {
                Self::Day(day.succ_opt().unwrap_or(day)).instant() - TimeDelta::seconds(1)
            }
        }
    }

    pub fn unix(self) -> i64 {
        self.instant().timestamp()
    }

    pub fn local_day(self) -> NaiveDate {
        match self {
            Self::At(instant) => instant.with_timezone(&Local).date_naive(),
            Self::Day(day) => day,
        }
    }

    /// The moment as people see it: in local time, to the minute.
    pub fn local(self) -> String {
        match self {
            Self::At(instant) => instant
                .with_timezone(&Local)
                .format("%Y-%m-%d %H:%M")
                .to_string(),
            Self::Day(day) => day.to_string(),
        }
    }
}

/// The months in German, French, Spanish, Portuguese, Italian, Dutch and Russian, as they stand in a date.
const FOREIGN_MONTHS: [(&str, &str); 12] = [
    (
        "January",
        "januar jänner janvier enero janeiro gennaio januari января",
    ),
    (
        "February",
        "februar février febrero fevereiro febbraio februari февраля",
    ),
    ("March", "märz mars marzo março maart марта"),
    ("April", "avril abril aprile апреля"),
    ("May", "mai mayo maio maggio mei мая"),
    ("June", "juni juin junio junho giugno июня"),
    ("July", "juli juillet julio julho luglio июля"),
    ("August", "août agosto augustus августа"),
    (
        "September",
        "septembre septiembre setembro settembre сентября",
    ),
    ("October", "oktober octobre octubre outubro ottobre октября"),
    ("November", "novembre noviembre novembro ноября"),
    (
        "December",
        "dezember décembre diciembre dezembro dicembre декабря",
    ),
];

/// One word of a date, with a month's name translated to English, and without the dot of a German `14.`.
fn in_english(word: &str) -> &str {
    let lower = word.to_lowercase();
    match FOREIGN_MONTHS
        .iter()
        .find(|(_, names)| names.split(' ').any(|name| name == lower))
    {
        Some((month, _)) => month,
        None => word
            .strip_suffix('.')
            .filter(|day| day.len() <= 2)
            .unwrap_or(word),
    }
}

/// A date in English, without what people add to it: a weekday, `th`, `at`, odd spaces and the brackets of a
/// link.
fn plain(text: &str) -> String {
    let text = text
        .trim_matches(['[', ']'])
        .replace(
            ['\u{2010}', '\u{2011}', '\u{2013}', '年', '月', '년', '월'],
            "-",
        )
        .replace(['日', '일'], " ");
    // Some languages put spaces into a date that is all digits, as in `2024. 3. 5.`.
    let is_spaced = text.trim().matches(' ').count() > 1
        && text
            .chars()
            .all(|c| c.is_ascii_digit() || " .-".contains(c));
    let text = if is_spaced {
        text.replace(' ', "").trim_end_matches('.').into()
    } else {
        text
    };
    let is_extra = |word: &str| {
        ["at", "of", "de", "г.", "г", "года"].contains(&word)
            || word
                .trim_matches([',', '(', ')'])
                .parse::<chrono::Weekday>()
                .is_ok()
    };
    let words = text
        .split_whitespace()
        .filter(|word| !is_extra(word))
        .map(in_english)
        .map(|word| {
            let rest = word.trim_start_matches(|c: char| c.is_ascii_digit());
            let after = ["st", "nd", "rd", "th", "er"]
                .iter()
                .find_map(|ending| rest.strip_prefix(ending));
            after
                .filter(|_| rest.len() < word.len())
                .map_or(word.into(), |after| {
                    format!("{}{after}", &word[..word.len() - rest.len()])
                })
        });
    words.collect::<Vec<_>>().join(" ")
}

/// Reads a date that is just a number: `YYYYMMDDhhmm[ss]`, or seconds or milliseconds since 1970.
fn of_number(text: &str) -> Option<Moment> {
    let digits = text
        .split_once('.')
        .filter(|(_, fraction)| fraction.bytes().all(|byte| byte.is_ascii_digit()))
        .map_or(text, |(whole, _)| whole);
    let number = digits.parse::<u64>().ok()? as i64;
    match digits.len() {
        10 => Some(Moment::from_unix(number)),
        13 => Some(Moment::from_unix(number / 1000)),
        12 | 14 => NaiveDateTime::parse_from_str(&format!("{digits:0<14}"), "%Y%m%d%H%M%S")
            .ok()
            .filter(|clock| clock.year() >= 1000)
            .map(|clock| Moment::At(from_local(clock))),
        _ => None,
    }
}

fn not_a_date(text: &str) -> Error {
    Error::new(format!("{text:?} is not a date"))
        .hint("write it like 2026-03-12 or 2026-03-12T16:45:00Z")
}

fn with_time(day: NaiveDate, rest: &str) -> Option<Moment> {
    if rest.is_empty() {
        return Some(Moment::Day(day));
    }
    let rest = rest
        .strip_prefix(['T', 't', ' ', ','])?
        .trim()
        .to_uppercase();
    TIME_FORMATS.iter().find_map(|format| {
        let (time, zone) = NaiveTime::parse_and_remainder(&rest, format).ok()?;
        let clock = day.and_time(time);
        Some(Moment::At(match zone.trim() {
            "" => from_local(clock),
            "Z" | "UTC" | "GMT" => clock.and_utc(),
            offset => clock
                .and_local_timezone(offset.parse::<chrono::FixedOffset>().ok()?)
                .single()?
                .to_utc(),
        }))
    })
}

/// Converts a local time to UTC. A time that daylight saving repeats is its first occurrence; one that it
/// skips moves on an hour.
fn from_local(clock: NaiveDateTime) -> Instant {
    let resolve = |clock: NaiveDateTime| clock.and_local_timezone(Local).earliest();
    let local = resolve(clock).or_else(|| resolve(clock.checked_add_signed(TimeDelta::hours(1))?));
    local.map_or(clock.and_utc(), |local| local.to_utc())
}

/// For files and JSON: RFC 3339 in UTC, or the bare day.
impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::At(instant) => f.write_str(&instant.to_rfc3339_opts(SecondsFormat::AutoSi, true)),
            Self::Day(day) => write!(f, "{day}"),
        }
    }
}

impl serde::Serialize for Moment {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl From<Moment> for Value {
    fn from(moment: Moment) -> Self {
        Self::Text(moment.to_string())
    }
}

/// The moment that is `duration` after `now`. A duration is written as `30s`, `3m`, `2h`, `1d`, `2 weeks` or
/// `1h30m`.
pub fn after(now: Instant, duration: &str) -> Result<Moment> {
    let later = seconds_in(&duration.trim().to_lowercase())
        .and_then(TimeDelta::try_seconds)
        .and_then(|delta| now.checked_add_signed(delta));
    later
        .filter(|later| *later > now && later.year() <= 9999)
        .map(Moment::At)
        .ok_or_else(|| {
            Error::new(format!("{duration:?} is not a duration"))
                .hint("write it like 30s, 3m, 2h, 1d or 2w")
        })
}

/// The Monday and the Sunday of a week, given as `2026-W11` or by any of its days.
pub fn week(text: &str) -> Result<[Moment; 2]> {
    let day = match NaiveDate::parse_from_str(&format!("{}-1", text.to_uppercase()), "%G-W%V-%u") {
        Ok(monday) => monday,
        Err(_) => Moment::parse(text)?.local_day(),
    };
    let week = day.week(chrono::Weekday::Mon);
    let days = week.checked_days().ok_or_else(|| not_a_date(text))?;
    Ok([*days.start(), *days.end()].map(Moment::Day))
}

/// A date, or a duration such as `7d` that is counted back from `now`.
pub fn date_or_ago(now: Instant, text: &str) -> Result<Moment> {
    let duration = text.trim().to_lowercase();
    let seconds =
        seconds_in(duration.trim_end_matches("ago").trim()).filter(|seconds| *seconds > 0);
    match seconds.and_then(|seconds| now.checked_sub_signed(TimeDelta::try_seconds(seconds)?)) {
        Some(then) => Ok(Moment::At(then)),
        None => Moment::parse(text)
            .map_err(|error| error.hint("write it like 2026-03-12, or like 7d for a week ago")),
    }
}

fn seconds_in(mut text: &str) -> Option<i64> {
    let mut total = 0i64;
    while !text.is_empty() {
        let (number, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
        let (unit, rest) = rest.split_at(
            rest.find(|c: char| c.is_ascii_digit())
                .unwrap_or(rest.len()),
        );
        let seconds = match unit.trim() {
            "s" | "sec" | "secs" | "second" | "seconds" => 1,
            "m" | "min" | "mins" | "minute" | "minutes" => 60,
            "h" | "hr" | "hrs" | "hour" | "hours" => 3600,
            "d" | "day" | "days" => DAY,
            "w" | "week" | "weeks" => 7 * DAY,
            _ => return None,
        };
        total = total.checked_add(number.parse::<i64>().ok()?.checked_mul(seconds)?)?;
        text = rest;
    }
    Some(total)
}
