//! Three-way merging of text, line by line.

use similar::{Algorithm, DiffTag, MergeResolution, TextMerge};

/// A merge with each clash settled in three ways.
#[derive(Default)]
pub struct MergedText {
    pub shown: String,
    pub other: String,
    /// Both sides' lines, one after the other.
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

/// Every line ends in `\n`, so that neither line ends nor a missing last one count as a change.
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
    for region in TextMerge::from_lines(&texts[0], &texts[1], &texts[2]).regions() {
        let sides = [&shown[region.ours_range()], &other[region.theirs_range()]];
        match region.resolution() {
            MergeResolution::Conflict => settle(&base[region.base_range()], sides, &mut merged),
            MergeResolution::Theirs => merged.push(sides[1]),
            _ => merged.push(sides[0]),
        }
    }
    merged
}

/// What one side did to some lines of the base.
struct Rewrite<'a> {
    /// What was put in before each line, and after the last.
    added: Vec<&'a [&'a str]>,
    /// What stands for each line now. A block of new lines stands for the first that it replaced.
    lines: Vec<&'a [&'a str]>,
}

impl<'a> Rewrite<'a> {
    fn of(base: &'a [&'a str], side: &'a [&'a str]) -> Self {
        let (mut added, mut lines) = (
            vec![&side[..0]; base.len() + 1],
            base.chunks(1).collect::<Vec<_>>(),
        );
        for op in similar::capture_diff_slices(Algorithm::Myers, base, side) {
            match op.as_tag_tuple() {
                (DiffTag::Equal, ..) => {}
                (DiffTag::Insert, old, new) if added[old.start].is_empty() => {
                    added[old.start] = &side[new]
                }
                (DiffTag::Insert, ..) => return Self::whole(base, side),
                (_, old, new) if old.len() == new.len() => {
                    old.zip(side[new].chunks(1))
                        .for_each(|(at, line)| lines[at] = line);
                }
                (_, old, new) => {
                    lines[old.clone()].fill(&[]);
                    lines[old.start] = &side[new];
                }
            }
        }
        let rewrite = Self { added, lines };
        let result = (0..=base.len()).flat_map(|at| {
            [
                rewrite.added[at],
                rewrite.lines.get(at).copied().unwrap_or_default(),
            ]
        });
        if result.flatten().eq(side) {
            rewrite
        } else {
            Self::whole(base, side)
        }
    }

    fn whole(base: &'a [&'a str], side: &'a [&'a str]) -> Self {
        let mut added = vec![&side[..0]; base.len() + 1];
        added[0] = side;
        Self {
            added,
            lines: vec![&[]; base.len()],
        }
    }
}

/// A line merge also gives up on changes that merely touch, so look at each line by itself.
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
    let ops = similar::capture_diff_slices(Algorithm::Myers, &a, &b);
    let equal = ops.iter().filter(|op| op.tag() == DiffTag::Equal);
    equal.flat_map(|op| &a[op.old_range()]).copied().collect()
}
