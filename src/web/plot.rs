//! A bar chart of how many characters the hooks gave to agents on each day.

use crate::ops::upkeep::Totals;
use crate::text::count;

const HEIGHT: usize = 60;
/// The distance from the left side of one bar to that of the next.
const STEP: usize = 9;

pub struct Bar {
    pub x: usize,
    pub y: usize,
    pub height: usize,
    /// The day and its figures.
    pub label: String,
}

pub struct Plot {
    pub width: usize,
    pub height: usize,
    /// The number of characters that the highest bar stands for.
    pub most: usize,
    pub bars: Vec<Bar>,
}

impl Plot {
    pub fn of(stats: &Totals) -> Self {
        let most = stats
            .by_day
            .values()
            .map(|day| day.characters)
            .max()
            .unwrap_or(0);
        let bars = stats.by_day.iter().enumerate().map(|(at, (date, day))| {
            // A day with nothing keeps a thin line, so that the time axis shows.
            let height = 1 + (day.characters * (HEIGHT - 1)).div_ceil(most.max(1));
            let label = format!(
                "{date}: {}, {}, {} saved",
                count(day.sessions, "session"),
                count(day.characters, "character"),
                day.saved
            );
            Bar {
                x: at * STEP,
                y: HEIGHT - height,
                height,
                label,
            }
        });
        Self {
            width: stats.by_day.len() * STEP,
            height: HEIGHT,
            most,
            bars: bars.collect(),
        }
    }
}
