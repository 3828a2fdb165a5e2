//! End-to-end tests: the real binary and the system's git, in a scratch home folder.

mod adoption;
mod agents;
mod audit;
mod cli;
#[cfg(feature = "symbols")]
mod code;
mod corrections;
mod decision;
mod docs;
mod doctor;
mod domains;
mod edges;
mod edit;
mod erase;
mod every_command;
#[cfg(target_os = "linux")]
mod faults;
mod format;
mod format_1;
mod git_config;
mod git_hooks;
mod git_index;
mod git_setup;
mod graph_export;
mod graph_query;
mod guards;
mod hand_edits;
mod history;
mod ignored;
mod index;
mod init;
mod kind_commands;
mod large_inputs;
mod learn;
mod library;
mod lsp;
#[cfg(feature = "model")]
mod meaning;
mod moving_in;
mod names;
mod orient;
mod platforms;
mod purge;
mod random_operations;
mod ranking;
mod recall;
mod reminders;
mod revise;
mod sessions;
mod settings;
mod shell;
mod shortcuts;
mod stores;
mod structure;
mod sync;
mod uncommitted;
mod vaults;
mod web;
// Fault injection is compiled into debug builds only.
#[cfg(debug_assertions)]
mod recovery;
mod show_list;
mod skip;
mod world;
