//! Help for someone who edits by hand. It works on unsaved text, by byte offsets, and changes nothing.

mod complete;
mod diagnose;
mod document;
mod navigate;

pub use self::complete::{Sort, complete};
pub use self::diagnose::{Diagnostic, Severity, diagnose};
pub use self::document::Document;
pub use self::navigate::{Place, about_symbol, definition, hover, references, search};
