//! For tests of the guards: what history holds, odd files, and programs that hang.

use std::sync::mpsc;
use std::time::Duration;

use super::*;

impl World {
    /// The mode that HEAD gives a file, such as `100755`.
    #[cfg(unix)]
    #[track_caller]
    pub fn committed_mode(&self, path: &str) -> String {
        let entry = self.git_cmd("ls-tree HEAD --").arg(path).ok().stdout;
        entry.split(' ').next().unwrap().to_owned()
    }

    /// The message and the patch of every commit that a ref or a reflog reaches.
    pub fn history(&self) -> Vec<u8> {
        let mut log = self.git_cmd("log --all --reflog -m -p --text --no-renames --format=%B");
        let output = log.raw.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        output.stdout
    }

    #[track_caller]
    pub fn assert_never_committed(&self, word: &str) {
        let committed = String::from_utf8_lossy(&self.history()).contains(word);
        assert!(!committed, "{word:?} is in a commit");
    }

    #[cfg(unix)]
    pub fn chmod(&self, path: &str, mode: u32) {
        use std::os::unix::fs::PermissionsExt;
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(mode)).unwrap();
    }

    /// Pads a file with a hole, which takes no room on disk.
    pub fn grow(&self, path: &str, length: u64) {
        let file = fs::File::options().write(true).open(self.path(path));
        file.unwrap().set_len(length).unwrap();
    }
}

impl Cmd {
    /// Runs the command to its end, and fails the test if it hangs.
    #[track_caller]
    pub fn run_or_give_up(self) -> Out {
        let running = self.spawn();
        let (id, line) = (running.child.id(), running.line.clone());
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || drop(sender.send(running.wait())));
        let Ok(out) = receiver.recv_timeout(Duration::from_secs(20)) else {
            kill(id);
            panic!("gave up waiting for {line:.500}");
        };
        out
    }
}

/// Kills a process that the test started, if it is still there.
pub fn kill(id: u32) {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process};
        let _ = kill_process(Pid::from_raw(id as i32).unwrap(), Signal::KILL);
    }
    #[cfg(windows)]
    let _ = Command::new("taskkill")
        .args(["/F", "/PID", &id.to_string()])
        .output();
}
