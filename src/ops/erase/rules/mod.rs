//! The rules for erasing from one file, name or message. Nothing here changes the disk.

pub mod eraser;
pub mod erasure;
pub mod forms;
pub mod lines;
pub mod marker_place;
pub mod message;
pub mod structure;
