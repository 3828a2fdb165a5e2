//! The command line: turns arguments into operations and results into output. Only this module
//! reads the environment or touches the terminal.

mod app;
mod args;
mod auto_sync;
mod caller;
mod commands;
mod completion;
mod hints;
mod importing;
#[cfg(feature = "model")]
mod model;
mod one_kind;
mod output;
mod pager;
mod render;
mod shared;
mod table;
mod user_config;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{FromArgMatches, Parser};

use self::app::App;
use self::commands::Cli;
use crate::error::ErrorKind;

/// Runs memrepo with these arguments, of which the first is the program's name.
pub fn run(args: impl IntoIterator<Item = OsString>) -> ExitCode {
    let args: Vec<_> = args.into_iter().collect();
    if !is_hook(&args) {
        return execute(args);
    }
    // A hook always exits with 0. An agent takes exit code 2 for a rejection of the user's prompt, and shows
    // any other failure as an error.
    let _ = std::panic::catch_unwind(|| execute(args));
    ExitCode::SUCCESS
}

/// Whether the command is `hook`, even if the arguments are otherwise wrong.
fn is_hook(args: &[OsString]) -> bool {
    let mut words = args
        .windows(2)
        .filter(|pair| pair[0] != "--store")
        .map(|pair| &pair[1]);
    words
        .find(|word| !word.as_encoded_bytes().starts_with(b"-"))
        .is_some_and(|word| word == "hook")
}

fn execute(args: Vec<OsString>) -> ExitCode {
    // Only help and errors need the description of every command, which takes a while to build.
    let parsed = Cli::try_parse_from(&args).or_else(|_| {
        let wants_all = args
            .windows(2)
            .any(|pair| (pair[0] == "help" || pair[0] == "--help") && pair[1] == "--all");
        Cli::from_arg_matches(&match wants_all {
            true => {
                commands::command_with_full_help().try_get_matches_from(["memrepo", "--help"])?
            }
            false => commands::command().try_get_matches_from(args)?,
        })
    });
    let cli = match parsed {
        Ok(cli) => cli,
        Err(usage) => {
            if usage.use_stderr() || !pager::shows(&usage.render().to_string()) {
                let _ = usage.print();
            }
            return ExitCode::from(usage.exit_code() as u8);
        }
    };
    let mut app = App::new(cli.global, commands::command);
    let result = cli.command.run(&mut app).and_then(|()| app.out.finish());
    let _ = app.out.finish();
    app.print_notices();
    match result {
        Err(error) if error.kind != ErrorKind::ClosedPipe => {
            output::error(&app.keep_typed_text(error));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
