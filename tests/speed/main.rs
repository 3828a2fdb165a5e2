//! Times `memrepo` beside `git` and `rg` on seeded stores: `cargo bench -- --help`.
//!
//! Speed targets are ratios within one run, because milliseconds do not carry
//! from one machine to another. A missed target is reported; only a command
//! that fails or gives a wrong answer makes the benchmark exit with an error.

mod agents;
mod check;
mod corpus;
mod editor;
mod erase;
mod growth;
mod import;
mod meaning;
mod measure;
mod options;
mod process;
mod report;
mod scenarios;
mod sessions;
mod store;
mod stores;
mod sync;
mod upkeep;
mod watched;
mod web;

use std::process::ExitCode;
use std::thread::available_parallelism;

use options::Options;
use store::Store;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    // `cargo test --all-targets` starts this program too, with an unoptimised memrepo.
    if cfg!(debug_assertions) && !args.iter().any(|arg| arg == "--bench") {
        eprintln!("Skipping the benchmark in a debug build: run `cargo bench`.");
        return ExitCode::SUCCESS;
    }
    if args.iter().any(|arg| arg == "--help" || arg == "-h") {
        println!("{}", options::usage());
        return ExitCode::SUCCESS;
    }
    match Options::parse(&args).and_then(|options| run(&options)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<()> {
    // A large store takes minutes to make, so look for the tools first.
    process::GIT.require()?;
    for tool in options.groups.iter().flat_map(|group| group.needs) {
        tool.require()?;
    }
    println!(
        "{} {}, {} cores, {}. Medians of {} whole processes ({} for slow ones), warm cache.",
        std::env::consts::OS,
        std::env::consts::ARCH,
        available_parallelism()?,
        process::git_version()?,
        options.runs,
        scenarios::few(options.runs),
    );
    for &size in &options.sizes {
        eprintln!("Making a store of {size} memories");
        let store = Store::seeded(size, options.domains, options.commits)?;
        let mut rows = Vec::new();
        for group in &options.groups {
            eprintln!("Measuring {}", group.name);
            store.settle()?;
            rows.extend((group.run)(&store, options.runs)?);
        }
        println!("\n{}", report::table(size, &rows));
    }
    Ok(())
}
