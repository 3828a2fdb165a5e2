//! Threads and child processes.

use std::process::{Command, Stdio};
use std::thread::ScopedJoinHandle;

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// A thread's result. Its panic, if any, goes on in the caller.
pub fn joined<T>(thread: ScopedJoinHandle<T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Starts a program that outlives us, holds none of our pipes and ignores our Ctrl-C.
pub fn spawn_detached(mut command: Command) {
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    if let Ok(mut child) = command.spawn() {
        // A server lives long enough for unreaped children to pile up.
        std::thread::spawn(move || child.wait());
    }
}
