//! The benchmark's command line.

use crate::Result;
use crate::scenarios::{GROUPS, Group};

const DEFAULT_SIZE: usize = 10_000;
const DEFAULT_COMMITS: usize = 10_000;
const DEFAULT_RUNS: usize = 15;
const DEFAULT_DOMAINS: usize = 20;
/// The smallest store that holds `needle42` and a full page of hits for common words.
const MIN_SIZE: usize = 100;
/// The shortest history that has room for every edit of the memory whose history is read.
const MIN_COMMITS: usize = 10;

pub struct Options {
    pub sizes: Vec<usize>,
    pub groups: Vec<&'static Group>,
    pub runs: usize,
    pub commits: usize,
    pub domains: usize,
}

impl Options {
    pub fn parse(args: &[String]) -> Result<Self> {
        let (mut sizes, mut only, mut runs) = (Vec::new(), Vec::new(), DEFAULT_RUNS);
        let (mut commits, mut domains) = (DEFAULT_COMMITS, DEFAULT_DOMAINS);
        // Cargo adds `--bench`.
        let mut args = args.iter().filter(|arg| *arg != "--bench");
        while let Some(flag) = args.next() {
            let mut value = || args.next().ok_or(format!("{flag} needs a value"));
            match flag.as_str() {
                "--size" => sizes.push(number(flag, value()?, MIN_SIZE)?),
                "--runs" => runs = number(flag, value()?, 1)?,
                "--commits" => commits = number(flag, value()?, MIN_COMMITS)?,
                "--domains" => domains = number(flag, value()?, 1)?,
                "--only" => only.extend(value()?.split(',')),
                _ => return Err(format!("unknown argument `{flag}`\n\n{}", usage()).into()),
            }
        }
        let known = |name: &str| GROUPS.iter().any(|group| group.name == name);
        if let Some(name) = only.iter().find(|name| !known(name)) {
            return Err(format!("unknown group `{name}`: choose from {}", group_names()).into());
        }
        if sizes.is_empty() {
            sizes.push(DEFAULT_SIZE);
        }
        let wanted = |group: &&Group| only.is_empty() || only.contains(&group.name);
        let groups = GROUPS.iter().filter(wanted).collect();
        Ok(Self {
            sizes,
            groups,
            runs,
            commits,
            domains,
        })
    }
}

pub fn usage() -> String {
    format!(
        "Usage: cargo bench -- [--size N]... [--only GROUP,...] [--runs N] [--commits N] [--domains N]

  --size N      memories in the store; repeat for more tables (default {DEFAULT_SIZE})
  --only G      any of {} (default all)
  --runs N      timed runs of each command (default {DEFAULT_RUNS})
  --commits N   length of the history in the groups `history` and `erase` (default {DEFAULT_COMMITS})
  --domains N   folders that the memories are spread over (default {DEFAULT_DOMAINS})

MEMREPO_BIN=PATH times another build, such as the last release.
Stores are made in $TMPDIR. Point it at a real disk: on tmpfs, fsync costs nothing.",
        group_names()
    )
}

fn group_names() -> String {
    let names: Vec<_> = GROUPS.iter().map(|group| group.name).collect();
    names.join(", ")
}

fn number(flag: &str, text: &str, least: usize) -> Result<usize> {
    match text.parse() {
        Ok(number) if number >= least => Ok(number),
        _ => Err(format!("{flag} takes a whole number of at least {least}, not `{text}`").into()),
    }
}
