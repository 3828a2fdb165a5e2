//! End-to-end tests: the real binary and the system's git, in a scratch home folder.

mod cli;
mod decision;
mod docs;
mod edit;
mod format;
mod git_setup;
mod guards;
mod hand_edits;
mod index;
mod init;
mod learn;
mod names;
mod recall;
// Fault injection is compiled into debug builds only.
#[cfg(debug_assertions)]
mod recovery;
mod show_list;
mod world;
