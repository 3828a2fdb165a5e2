//! The list from which a group of commands is parsed, shown in `--help` and run.

/// Declares the enum of a group of commands, and its `run` method. Each entry is a command's name, and the
/// type that holds its arguments and has a `run` method.
macro_rules! commands {
    ($($(#[doc = $doc:literal])* $(#[cfg($cfg:meta)])? $(#[command($($clap:tt)*)])? $name:ident($args:ty),)*) => {
        #[derive(clap::Subcommand)]
        #[command(defer = true)]
        // The size does not matter, since a process makes just one value of this enum.
        #[allow(clippy::large_enum_variant)]
        pub enum Commands {
            $($(#[doc = $doc])* $(#[cfg($cfg)])? $(#[command($($clap)*)])? $name($args)),*
        }

        impl Commands {
            pub fn run(self, app: &mut $crate::cli::app::App) -> $crate::error::Result<()> {
                match self { $($(#[cfg($cfg)])? Self::$name(args) => args.run(app)),* }
            }
        }
    };
}
pub(crate) use commands;
