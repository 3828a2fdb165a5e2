//! The list from which a group of commands is parsed, shown in `--help` and run.

/// Each entry is a command's name, and the type that holds its arguments and has a `run` method.
macro_rules! commands {
    ($($(#[doc = $doc:literal])* $(#[cfg($cfg:meta)])? $(#[command($($clap:tt)*)])? $name:ident($args:ty),)*) => {
        #[derive(clap::Subcommand)]
        #[command(defer = true)]
        // A process makes just one.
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
