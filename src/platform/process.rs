//! Threads and child processes.

use std::io::Read;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc;
use std::thread::ScopedJoinHandle;
use std::time::{Duration, Instant};

pub fn cores() -> usize {
    static CORES: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// Waits for a thread and returns its result. If the thread panicked, the panic continues in the caller.
pub fn joined<T>(thread: ScopedJoinHandle<T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Runs `main` on this thread and `side` on another at the same time, and returns both results.
pub fn side_by_side<A, B: Send>(
    main: impl FnOnce() -> A,
    side: impl FnOnce() -> B + Send,
) -> (A, B) {
    std::thread::scope(|scope| {
        let side = scope.spawn(side);
        (main(), joined(side))
    })
}

/// Starts a program that outlives us, holds none of our pipes and ignores our Ctrl-C.
pub fn spawn_detached(mut command: Command) {
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    leave_terminal(&mut command);
    #[cfg(windows)]
    {
        // The child gets a hidden console instead of none, or each program that it runs would open a window.
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
        keep_own_streams();
    }
    if let Ok(mut child) = command.spawn() {
        // A server lives long enough for unreaped children to pile up.
        std::thread::spawn(move || child.wait());
    }
}

/// Stops children from inheriting our standard streams. On Windows a child otherwise gets them besides its
/// own, and whoever reads our output would wait for that child to end.
#[cfg(windows)]
fn keep_own_streams() {
    use std::io::{stderr, stdin, stdout};
    use std::os::windows::io::{AsRawHandle, RawHandle};
    const HANDLE_FLAG_INHERIT: u32 = 1;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    }
    for handle in [
        stdin().as_raw_handle(),
        stdout().as_raw_handle(),
        stderr().as_raw_handle(),
    ] {
        // SAFETY: it touches no memory, and only fails if the handle is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// Gives a program a session of its own, in which it has no terminal to prompt on.
pub fn leave_terminal(command: &mut Command) {
    #[cfg(unix)]
    // SAFETY: setsid is async-signal-safe, and touches no memory.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            Ok(rustix::process::setsid().map(drop)?)
        });
    }
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(command, /* DETACHED_PROCESS */ 0x8);
}

/// Waits for a child and collects its output. None if the child was killed, because it ran past `timeout` or
/// printed 16 MiB. With `while_talking`, any output restarts the timeout.
pub fn watch(
    mut child: Child,
    timeout: Duration,
    while_talking: bool,
) -> std::io::Result<Option<Output>> {
    const MAX_BYTES: usize = 16 << 20;
    let (sender, receiver) = mpsc::channel();
    let pipes: [Option<Box<dyn Read + Send>>; 2] = [
        child.stdout.take().map(|pipe| Box::new(pipe) as _),
        child.stderr.take().map(|pipe| Box::new(pipe) as _),
    ];
    for (stream, mut pipe) in pipes.into_iter().flatten().enumerate() {
        let sender = sender.clone();
        std::thread::spawn(move || {
            let mut chunk = [0; 8192];
            while let Ok(length @ 1..) = pipe.read(&mut chunk)
                && sender.send((stream, chunk[..length].to_vec())).is_ok()
            {}
        });
    }
    drop(sender);
    let (mut streams, mut since) = ([Vec::new(), Vec::new()], Instant::now());
    while since.elapsed() < timeout && streams[0].len() + streams[1].len() < MAX_BYTES {
        match receiver.recv_timeout(Duration::from_millis(100)) {
            Ok((stream, bytes)) => {
                streams[stream].extend(bytes);
                since = if while_talking { Instant::now() } else { since };
            }
            // The child's exit is polled, since a process that it left running may keep the pipes open after
            // it ends.
            Err(_) => match child.try_wait()? {
                Some(status) => {
                    receiver
                        .try_iter()
                        .for_each(|(stream, bytes)| streams[stream].extend(bytes));
                    let [stdout, stderr] = streams;
                    return Ok(Some(Output {
                        status,
                        stdout,
                        stderr,
                    }));
                }
                None => std::thread::sleep(Duration::from_micros(200)),
            },
        }
    }
    stop(child).map(|()| None)
}

/// Ends a child process. On Unix it sends SIGTERM before it kills, which gives git the chance to remove its
/// lock files.
fn stop(mut child: Child) -> std::io::Result<()> {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process, kill_process_group};
        let id = Pid::from_child(&child);
        let _ = kill_process_group(id, Signal::TERM).or_else(|_| kill_process(id, Signal::TERM));
        wait_until(Duration::from_millis(500), || {
            !matches!(child.try_wait(), Ok(None))
        });
    }
    // Windows has no SIGTERM, and `kill` would leave git's hooks and `ssh` running.
    #[cfg(windows)]
    let _ = Command::new("taskkill")
        .args(["/F", "/T", "/PID", &child.id().to_string()])
        .output();
    child.kill().and_then(|()| child.wait()).map(drop)
}

/// Polls `is_done` until it returns true. Returns false if `timeout` passes first.
pub fn wait_until(timeout: Duration, mut is_done: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !is_done() {
        if started.elapsed() >= timeout {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}

/// This machine's name and this process's id.
pub fn own_name() -> String {
    format!("{} {}", host_name(), std::process::id())
}

#[cfg(unix)]
pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

#[cfg(not(unix))]
pub fn host_name() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}

/// Whether the process that [`own_name`] named is known to have ended.
#[cfg(unix)]
pub fn has_ended(name: &str) -> bool {
    use rustix::process::{Pid, test_kill_process};
    let own = name
        .rsplit_once(' ')
        .filter(|(host, _)| *host == host_name());
    own.and_then(|(_, id)| Pid::from_raw(id.parse::<i32>().ok().filter(|id| *id > 0)?))
        .is_some_and(|id| test_kill_process(id) == Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
pub fn has_ended(_: &str) -> bool {
    false
}

pub fn map_in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = std::sync::atomic::AtomicUsize::new(0);
    let share = || {
        std::iter::repeat_with(|| next.fetch_add(1, std::sync::atomic::Ordering::Relaxed))
            .map_while(|at| Some((at, work(items.get(at)?))))
            .collect::<Vec<_>>()
    };
    std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..cores().min(items.len()))
            .map(|_| scope.spawn(share))
            .collect();
        let mut results = share();
        results.extend(helpers.into_iter().flat_map(joined));
        results.sort_by_key(|(at, _)| *at);
        results.into_iter().map(|(_, result)| result).collect()
    })
}

/// The host's name, and its id where the system has one.
pub fn machine_name() -> String {
    let id = std::fs::read_to_string("/etc/machine-id").unwrap_or_default();
    format!("{} {id}", host_name())
}

/// A process that started this one, directly or through others.
pub struct Ancestor {
    /// The host's name and the process's id, in the form that `own_name` returns.
    pub name: String,
    pub arguments: Vec<String>,
    /// Whether the process's standard input and output are both a terminal.
    pub is_in_terminal: bool,
}

/// The process ids of this process's nearest few ancestors, parent first. Empty on any system but Linux.
fn ancestor_ids() -> impl Iterator<Item = String> {
    const MAX_LEVELS: usize = 4;
    let parent = |id: &String| {
        let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
        Some(
            status
                .lines()
                .find_map(|line| line.strip_prefix("PPid:"))?
                .trim()
                .to_owned(),
        )
    };
    std::iter::successors(parent(&"self".into()), parent).take(MAX_LEVELS)
}

/// Whether the process with this `Ancestor::name` is one of this process's nearest few ancestors.
pub fn is_ancestor(name: &str) -> bool {
    ancestor_ids().any(|id| name == format!("{} {id}", host_name()))
}

/// The nearest ancestor process whose program or script has a file name that starts with `name`. Only Linux
/// tells this without starting another program, so elsewhere it is None.
pub fn ancestor(name: &str) -> Option<Ancestor> {
    ancestor_ids().find_map(|id| {
        let line = std::fs::read(format!("/proc/{id}/cmdline")).ok()?;
        let mut arguments: Vec<_> = String::from_utf8_lossy(&line)
            .split_terminator('\0')
            .map(str::to_owned)
            .collect();
        // The search stops at a shell's `-c`, since the hook's own command follows it and contains the agent
        // host's name too.
        let mut leading = arguments.iter().take_while(|word| *word != "-c").take(3);
        let at = leading.position(|word| {
            word.rsplit('/')
                .next()
                .is_some_and(|file| file.starts_with(name))
        })?;
        let is_terminal = |stream: u8| {
            std::fs::read_link(format!("/proc/{id}/fd/{stream}")).is_ok_and(|file| {
                file.starts_with("/dev/pts") || file.to_string_lossy().starts_with("/dev/tty")
            })
        };
        Some(Ancestor {
            name: format!("{} {id}", host_name()),
            arguments: arguments.split_off(at + 1),
            is_in_terminal: is_terminal(0) && is_terminal(1),
        })
    })
}
