//! Turns repeated runs into one figure.

use std::time::Duration;

use crate::Result;
use crate::process::{self, Finished, TIME};
use crate::report::Row;
use crate::store::{MEMREPO, Store};

/// Something to time. Its closure gets the round's number, may prepare and
/// check as it likes, and returns only the time that counts.
pub struct Probe<'a> {
    label: &'static str,
    run: Box<dyn FnMut(usize) -> Result<Duration> + 'a>,
}

impl<'a> Probe<'a> {
    pub fn new(label: &'static str, run: impl FnMut(usize) -> Result<Duration> + 'a) -> Self {
        Self {
            label,
            run: Box::new(run),
        }
    }
}

/// Times a probe and its baseline in turns, so that a change in the machine's load affects both. `target` is
/// the highest ratio of their medians that counts as met.
pub fn compare(
    runs: usize,
    mut subject: Probe,
    mut baseline: Probe,
    target: Option<f64>,
) -> Result<Row> {
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for round in 0..=runs {
        ours.push((subject.run)(round)?.as_secs_f64() * 1e3);
        theirs.push((baseline.run)(round)?.as_secs_f64() * 1e3);
    }
    // Round 0 only warms the caches.
    Ok(Row::Time {
        what: subject.label,
        ms: median(&mut ours[1..]),
        baseline: baseline.label,
        baseline_ms: median(&mut theirs[1..]),
        target,
    })
}

/// The median of the megabytes that `run` returns, against a limit.
pub fn memory(
    runs: usize,
    what: &'static str,
    limit_mb: f64,
    mut run: impl FnMut() -> Result<f64>,
) -> Result<Row> {
    let mut samples = (0..runs).map(|_| run()).collect::<Result<Vec<_>>>()?;
    Ok(Row::Memory {
        what,
        mb: median(&mut samples),
        limit_mb,
    })
}

/// Runs memrepo and also returns its peak resident size in megabytes.
///
/// A child's peak starts from its parent's size, so the parent has to be the
/// tiny `time` and not this process.
pub fn peak_mb(store: &Store, args: &[&str]) -> Result<(Finished, f64)> {
    let (flag, bytes_per_unit) = if cfg!(target_os = "macos") {
        ("-l", 1.0)
    } else {
        ("-v", 1024.0)
    };
    let finished = process::run(
        store
            .command(TIME.program)
            .args([flag, &MEMREPO])
            .args(args),
    )?;
    let peak: f64 = finished
        .stderr
        .lines()
        .rfind(|line| line.contains("aximum resident set size"))
        .and_then(|line| line.split_whitespace().find_map(|word| word.parse().ok()))
        .ok_or_else(|| format!("`{} {flag}` reported no peak memory", TIME.program))?;
    Ok((finished, peak * bytes_per_unit / 1e6))
}

fn median(samples: &mut [f64]) -> f64 {
    samples.sort_by(f64::total_cmp);
    (samples[(samples.len() - 1) / 2] + samples[samples.len() / 2]) / 2.0
}
