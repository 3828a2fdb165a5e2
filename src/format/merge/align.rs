//! Finds the lines that two texts share, in time that grows with their length alone.
//!
//! A diff of many like lines takes quadratic time, and a deadline would make machines disagree.
//! So long texts are cut into pieces, and only the pieces are diffed.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use similar::{Algorithm, DiffTag};

/// Texts of up to this many lines are diffed in one piece.
const MAX_WHOLE: usize = 1000;
const WINDOW: usize = 128;
/// The lengths of the runs of lines that serve as anchors, in the order tried. A long run is rare even where
/// each of its lines is common.
const ANCHOR_LENGTHS: [usize; 2] = [32, 1];

/// A line's place in the old text and in the new.
type Pair = (usize, usize);

/// The positions of the lines that both texts hold, in increasing order on both sides.
pub fn shared(old: &[&str], new: &[&str]) -> Vec<Pair> {
    if old.len().max(new.len()) <= MAX_WHOLE {
        return diff(Algorithm::Myers, old, new);
    }
    let mut numbers = HashMap::new();
    let [old, new] = [old, new].map(|lines| {
        let number = |line| {
            let next = numbers.len() as u32;
            *numbers.entry(line).or_insert(next)
        };
        lines.iter().map(number).collect::<Vec<_>>()
    });
    // Neither method is enough alone: diffing window by window fails after a long insertion, and
    // cutting at unique lines is misled by a moved line.
    let [windowed, anchored] = [&[][..], &ANCHOR_LENGTHS].map(|lengths| align(&old, &new, lengths));
    std::cmp::max_by_key(windowed, anchored, Vec::len)
}

fn diff<T: Eq + Hash>(algorithm: Algorithm, old: &[T], new: &[T]) -> Vec<Pair> {
    let ops = similar::capture_diff_slices(algorithm, old, new);
    let equal = ops.iter().filter(|op| op.tag() == DiffTag::Equal);
    equal
        .flat_map(|op| op.old_range().zip(op.new_range()))
        .collect()
}

fn moved(pairs: Vec<Pair>, by: Pair) -> impl Iterator<Item = Pair> {
    pairs.into_iter().map(move |(a, b)| (a + by.0, b + by.1))
}

/// Pairs the shared lines by cutting the texts at anchors of each length in turn, and diffing what is left
/// window by window.
fn align(old: &[u32], new: &[u32], lengths: &[usize]) -> Vec<Pair> {
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let backwards = old[head..].iter().rev().zip(new[head..].iter().rev());
    let tail = backwards.take_while(|(a, b)| a == b).count();
    let end = (old.len() - tail, new.len() - tail);
    let (old, new) = (&old[head..end.0], &new[head..end.1]);
    let middle = match lengths {
        _ if old.is_empty() || new.is_empty() => Vec::new(),
        [length, shorter @ ..] if old.len().max(new.len()) > WINDOW => {
            let (mut pairs, mut from) = (Vec::new(), (0, 0));
            for to in anchors(old, new, *length)
                .into_iter()
                .chain([(old.len(), new.len())])
            {
                pairs.extend(moved(
                    align(&old[from.0..to.0], &new[from.1..to.1], shorter),
                    from,
                ));
                from = to;
            }
            pairs
        }
        _ => {
            let [in_old, in_new] = [old, new].map(|lines| lines.iter().collect::<HashSet<_>>());
            among(
                old,
                new,
                |line| in_old.contains(line) && in_new.contains(line),
                by_windows,
            )
        }
    };
    let same = |count| (0..count).map(|at| (at, at));
    let pairs = same(head).chain(moved(middle, (head, head)));
    pairs.chain(moved(same(tail).collect(), end)).collect()
}

/// Pairs only the items that are `wanted`, as if the others were not there.
fn among<T: Copy>(
    old: &[T],
    new: &[T],
    wanted: impl Fn(&T) -> bool,
    pair: impl Fn(&[T], &[T]) -> Vec<Pair>,
) -> Vec<Pair> {
    let [(old_places, old), (new_places, new)] = [old, new].map(|items| -> (Vec<_>, Vec<_>) {
        items
            .iter()
            .copied()
            .enumerate()
            .filter(|(_, item)| wanted(item))
            .unzip()
    });
    let pairs = pair(&old, &new).into_iter();
    pairs.map(|(a, b)| (old_places[a], new_places[b])).collect()
}

/// The starts of the runs of `length` lines that occur exactly once in each text.
fn anchors(old: &[u32], new: &[u32], length: usize) -> Vec<Pair> {
    let runs = [old, new].map(|lines| lines.windows(length).collect::<Vec<_>>());
    let mut counts = HashMap::<_, [u32; 2]>::new();
    for (side, runs) in runs.iter().enumerate() {
        runs.iter()
            .for_each(|run| counts.entry(*run).or_default()[side] += 1);
    }
    // With no item repeated, Hunt's algorithm takes n log n steps in whatever order they come.
    among(
        &runs[0],
        &runs[1],
        |run| counts[run] == [1, 1],
        |old, new| diff(Algorithm::Hunt, old, new),
    )
}

/// Pairs the shared lines by diffing one window at a time. Each diff is used only up to the window's middle,
/// since the rest depends on what follows.
fn by_windows(old: &[u32], new: &[u32]) -> Vec<Pair> {
    let (mut pairs, mut at) = (Vec::new(), (0, 0));
    while at.0 < old.len() && at.1 < new.len() {
        let rests = [&old[at.0..], &new[at.1..]];
        let [a, b] = rests.map(|rest| &rest[..rest.len().min(WINDOW)]);
        let mut found = diff(Algorithm::Myers, a, b);
        let middle = found.iter().position(|&(a, b)| a.max(b) >= WINDOW / 2);
        found.truncate(middle.map_or(WINDOW, |middle| middle + 1));
        let mut step = found.last().map_or((0, 0), |(a, b)| (a + 1, b + 1));
        match middle {
            Some(_) => {}
            None if rests[0].len() > rests[1].len() => step.0 = WINDOW / 2,
            None => step.1 = WINDOW / 2,
        }
        pairs.extend(moved(found, at));
        at = (at.0 + step.0, at.1 + step.1);
    }
    pairs
}
