//! The one error type: a cause, and the next step to take.

use std::fmt;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Option<Hint>,
}

/// The next step that an error suggests to the user. Each front end words the hints that name a flag or an
/// argument, since those differ between front ends.
#[derive(Debug, Clone)]
pub enum Hint {
    /// A hint whose words are the same in every front end, such as something to do in the store's folder.
    Text(String),
    CheckPermissions,
    RemoveSecret,
    GiveDomain,
    GiveName,
    GiveDecision,
    GiveRationale,
    GiveField,
    GiveTrigger,
    GiveRemote,
    KeepShown,
    Snooze,
    FindSlug,
    ListDomains,
    ListReminders,
    ListStores,
    /// The change has to be made in the store with this name.
    InStore {
        name: String,
    },
    ListRules {
        domain: String,
    },
    Retitle {
        domain: String,
    },
    MoveSingly {
        domain: String,
    },
    ListEdges {
        slug: String,
    },
    Restore {
        slug: String,
    },
    ChangeRationale {
        slug: String,
    },
}

impl<T: Into<String>> From<T> for Hint {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

/// Words the hint without naming a flag or an argument, so that it suits any front end.
impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text(text) => text,
            Self::CheckPermissions => "check its owner and permissions",
            Self::RemoveSecret => "remove it",
            Self::GiveDomain | Self::GiveName | Self::GiveTrigger => "give one",
            Self::GiveDecision => "say what was decided",
            Self::GiveRationale => "say why",
            Self::GiveField => "give a field to change",
            Self::GiveRemote => "give an empty repository, or another store, as the remote",
            Self::KeepShown => "keep the side that is shown",
            Self::Snooze => "to change its time, snooze it",
            Self::FindSlug => "search for it",
            Self::ListDomains => "list the domains",
            Self::ListReminders => "list the reminders",
            Self::ListStores => "list the stores",
            Self::InStore { .. } => "one change stays within one store, so make one for each",
            Self::ListRules { .. } => "list its rules",
            Self::Retitle { .. } => "to change how it is shown, revise its title",
            Self::MoveSingly { .. } => "revise single memories to move them",
            Self::ListEdges { .. } => "recall it to see its edges",
            Self::Restore { .. } => "restore it first",
            Self::ChangeRationale { .. } => "revise that one",
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    Failed,
    /// A reference named no memory.
    NotFound,
    /// The change concerns a different store from the one that it was run in.
    Elsewhere,
    /// The index file cannot be trusted, and a rebuild cures it.
    IndexDamaged,
    /// The index file cannot be written, so an in-memory index has to be used instead.
    IndexUnwritable,
    /// Another process is writing the index, and has kept it for too long.
    IndexBusy,
    /// A file was saved by something else during a write, and trying again cures it.
    Interfered,
    /// Another program, such as git, was silent for too long.
    TimedOut,
    /// The remote belongs to another store, which joining it would publish or mix in.
    WrongRemote,
    /// Whoever was reading our output has gone.
    ClosedPipe,
}

impl ErrorKind {
    /// Whether the error comes from the state of the index file, so that a rebuilt or in-memory index might
    /// avoid it.
    pub fn is_about_index(self) -> bool {
        matches!(
            self,
            Self::IndexDamaged | Self::IndexUnwritable | Self::IndexBusy
        )
    }
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            kind: ErrorKind::Failed,
            message: message.into(),
            hint: None,
        }
    }

    pub fn hint(self, hint: impl Into<Hint>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }

    pub fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// Says where the error happened, such as in which item of a batch.
    pub fn within(self, place: impl fmt::Display) -> Self {
        Self {
            message: format!("{place}: {}", self.message),
            ..self
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.hint
            .iter()
            .try_for_each(|hint| write!(f, "\nhint: {hint}"))
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::*;
        let plain = Self::new(error.to_string());
        match error.kind() {
            BrokenPipe => plain.with_kind(ErrorKind::ClosedPipe),
            StorageFull | QuotaExceeded => plain.hint("free some disk space and try again"),
            PermissionDenied | ReadOnlyFilesystem => plain.hint(Hint::CheckPermissions),
            _ => plain,
        }
    }
}

/// Names the file in an I/O error.
pub trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> AtPath<T> for std::io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error::from(error).within(path.display()))
    }
}

/// Returns an error: `bail!("cause")` or `bail!("cause"; "next step")`, each a format string.
/// The next step may also be a [`Hint`].
macro_rules! bail {
    ($message:literal $(, $arg:expr)* $(,)?) => {
        return Err($crate::error::Error::new(format!($message $(, $arg)*)))
    };
    ($message:literal $(, $arg:expr)*; $hint:literal $(, $hint_arg:expr)* $(,)?) => {
        return Err($crate::error::Error::new(format!($message $(, $arg)*))
            .hint(format!($hint $(, $hint_arg)*)))
    };
    ($message:literal $(, $arg:expr)*; $hint:expr) => {
        return Err($crate::error::Error::new(format!($message $(, $arg)*)).hint($hint))
    };
}
pub(crate) use bail;
