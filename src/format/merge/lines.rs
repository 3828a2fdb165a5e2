//! Three-way merging of text, line by line.

use super::align::shared;
use super::fields::changed_side;

/// The result of a merge in three variants, which settle each clash for the shown side, for the other side,
/// or for both.
#[derive(Default)]
pub struct MergedText {
    pub shown: String,
    pub other: String,
    /// The variant that has both sides' lines at each clash, one after the other.
    pub both: String,
}

impl MergedText {
    pub fn is_clean(&self) -> bool {
        self.shown == self.other
    }

    fn push(&mut self, lines: &[&str]) {
        for text in [&mut self.shown, &mut self.other, &mut self.both] {
            text.extend(lines.iter().copied());
        }
    }
}

/// The text with every line ending in `\n`, so that neither the style of line ends nor a missing last one
/// counts as a change.
pub fn normalised(text: &str) -> String {
    text.lines()
        .flat_map(|line| [line.trim_end_matches('\r'), "\n"])
        .collect()
}

fn split(text: &str) -> Vec<&str> {
    similar::DiffableStr::tokenize_lines(text)
}

pub fn merge(base: &str, shown: &str, other: &str) -> MergedText {
    let texts = [base, shown, other].map(normalised);
    let [base, shown, other] = texts.each_ref().map(|text| split(text));
    let mut merged = MergedText::default();
    let mut in_other = vec![None; base.len()];
    for (old, new) in shared(&base, &other) {
        in_other[old] = Some(new);
    }
    // The lines that both sides kept divide the text into stretches that are merged one by one.
    let kept = shared(&base, &shown)
        .into_iter()
        .filter_map(|(old, new)| Some([old, new, in_other[old]?]));
    let (versions, mut from) = ([&base, &shown, &other], [0; 3]);
    for to in kept.chain([versions.map(Vec::len)]) {
        let [old, shown, other] = [0, 1, 2].map(|n| &versions[n][from[n]..to[n]]);
        match changed_side(old, shown, other) {
            Some(lines) => merged.push(lines),
            None => settle(old, [shown, other], &mut merged),
        }
        merged.push(base.get(to[0]..=to[0]).unwrap_or_default());
        from = to.map(|at| at + 1);
    }
    merged
}

/// What one side did to some lines of the base.
struct Rewrite<'a> {
    /// The lines inserted before each base line, and after the last.
    added: Vec<&'a [&'a str]>,
    /// What each base line has become. A block of new lines is recorded at the first line that it replaced.
    lines: Vec<&'a [&'a str]>,
}

impl<'a> Rewrite<'a> {
    fn of(base: &'a [&'a str], side: &'a [&'a str]) -> Self {
        let mut added = vec![&side[..0]; base.len() + 1];
        let mut lines = base.chunks(1).collect::<Vec<_>>();
        let mut from = (0, 0);
        for to in shared(base, side)
            .into_iter()
            .chain([(base.len(), side.len())])
        {
            let (old, new) = (from.0..to.0, &side[from.1..to.1]);
            if old.is_empty() {
                added[old.start] = new;
            } else if old.len() == new.len() {
                old.zip(new.chunks(1))
                    .for_each(|(at, line)| lines[at] = line);
            } else {
                lines[old.clone()].fill(&[]);
                lines[old.start] = new;
            }
            from = (to.0 + 1, to.1 + 1);
        }
        Self { added, lines }
    }
}

/// Merges a stretch that both sides changed. It goes line by line, so that changes to neighbouring lines do
/// not clash.
fn settle(base: &[&str], sides: [&[&str]; 2], merged: &mut MergedText) {
    let [shown, other] = sides.map(|side| Rewrite::of(base, side));
    let changed_by_both = |at: usize| {
        let sides = [shown.lines[at], other.lines[at]];
        sides[0] != sides[1] && !sides.contains(&&base[at..=at])
    };
    for at in 0..=base.len() {
        merged.push(&union(shown.added[at], other.added[at]));
        let Some(old) = base.get(at..=at) else { break };
        let (shown, other) = (shown.lines[at], other.lines[at]);
        if changed_by_both(at) {
            merged.shown.extend(shown.iter().copied());
            merged.other.extend(other.iter().copied());
            merged.both.extend(union(shown, other));
        } else {
            merged.push(if shown == old { other } else { shown });
        }
    }
}

/// Both texts, with the lines that they begin and end with in common given once.
fn union<'a>(first: &[&'a str], second: &[&'a str]) -> Vec<&'a str> {
    let head = first.iter().zip(second).take_while(|(a, b)| a == b).count();
    let tail = first[head..]
        .iter()
        .rev()
        .zip(second[head..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    [&first[..first.len() - tail], &second[head..]].concat()
}

/// The lines that two texts share, which stand in for a base that is not known.
pub fn common(a: &str, b: &str) -> String {
    let texts = [a, b].map(normalised);
    let [a, b] = texts.each_ref().map(|text| split(text));
    shared(&a, &b).into_iter().map(|(at, _)| a[at]).collect()
}
