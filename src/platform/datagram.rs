//! Sends a question and its answer between two processes that can read the same file. Only Linux needs this,
//! so on other systems there is never a listener.
//!
//! The socket is an abstract one, since a socket in a folder makes many programs fail to copy that folder.

pub use self::system::{Listener, ask, has_listener};

#[cfg(target_os = "linux")]
mod system {
    use std::fs;
    use std::hash::{BuildHasher, RandomState};
    use std::io::Write;
    use std::os::linux::net::SocketAddrExt;
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::net::{SocketAddr, UnixDatagram};
    use std::path::Path;
    use std::time::Duration;

    const MAX_BYTES: usize = 200_000;

    /// The contents of the address file: the socket's name and two keys. Any user can reach an abstract
    /// socket, so each message begins with a key, which proves that its sender can read the file.
    struct Address {
        socket: SocketAddr,
        question_key: String,
        answer_key: String,
    }

    impl Address {
        fn parse(file: &Path, text: &str) -> Option<Self> {
            let [name, question_key, answer_key] = text.lines().collect::<Vec<_>>()[..] else {
                return None;
            };
            // The socket's name includes the folder's device and inode, so that a copy of the file in another
            // folder reaches no listener.
            let folder = fs::metadata(file.parent()?).ok()?;
            let name = format!("memrepo {} {} {name}", folder.dev(), folder.ino());
            Some(Self {
                socket: SocketAddr::from_abstract_name(name).ok()?,
                question_key: question_key.into(),
                answer_key: answer_key.into(),
            })
        }
    }

    fn random() -> String {
        format!("{:016x}", RandomState::new().hash_one(0))
    }

    fn connect(file: &Path) -> Option<(UnixDatagram, Address)> {
        let address = Address::parse(file, &fs::read_to_string(file).ok()?)?;
        let own = UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(random()).ok()?).ok()?;
        own.connect_addr(&address.socket).ok()?;
        Some((own, address))
    }

    pub fn has_listener(file: &Path) -> bool {
        connect(file).is_some()
    }

    /// Sends a question to the listener that `file` names, and returns its answer. If the listener is dead,
    /// stopped or overloaded, this returns None after at most `timeout`.
    pub fn ask(file: &Path, question: &[u8], timeout: Duration) -> Option<Vec<u8>> {
        let (own, address) = connect(file)?;
        own.set_nonblocking(true).ok()?;
        own.send(&[address.question_key.as_bytes(), question].concat())
            .ok()?;
        own.set_nonblocking(false).ok()?;
        own.set_read_timeout(Some(timeout)).ok()?;
        let mut answer = vec![0; MAX_BYTES];
        let length = own.recv(&mut answer).ok()?;
        answer[..length]
            .strip_prefix(address.answer_key.as_bytes())
            .map(Vec::from)
    }

    pub struct Listener(UnixDatagram, Address);

    impl Listener {
        /// Listens on a new socket and writes its address to `file`, which replaces that of any earlier
        /// listener.
        pub fn bind(file: &Path) -> Option<Self> {
            let text = [random(), random(), random()].join("\n");
            let address = Address::parse(file, &text)?;
            let socket = UnixDatagram::bind_addr(&address.socket).ok()?;
            socket
                .set_write_timeout(Some(Duration::from_millis(10)))
                .ok()?;
            // The keys stay private, since `tempfile` makes a file that only its owner can read.
            let mut new = tempfile::NamedTempFile::new_in(file.parent()?).ok()?;
            new.write_all(text.as_bytes()).ok()?;
            new.persist(file).ok()?;
            Some(Self(socket, address))
        }

        /// Waits up to `timeout` for one question, and replies with what `answer` returns.
        pub fn answer(&self, timeout: Duration, answer: impl FnOnce(&[u8]) -> Vec<u8>) {
            let (Self(socket, address), mut message) = (self, [0; 1024]);
            if socket.set_read_timeout(Some(timeout)).is_ok()
                && let Ok((length, asker)) = socket.recv_from(&mut message)
                && let Some(question) =
                    message[..length].strip_prefix(address.question_key.as_bytes())
            {
                let answer = [address.answer_key.as_bytes(), &answer(question)].concat();
                let _ = socket.send_to_addr(&answer, &asker);
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::path::Path;
    use std::time::Duration;

    pub fn has_listener(_: &Path) -> bool {
        false
    }

    pub fn ask(_: &Path, _: &[u8], _: Duration) -> Option<Vec<u8>> {
        None
    }

    pub struct Listener;

    impl Listener {
        pub fn bind(_: &Path) -> Option<Self> {
            None
        }

        pub fn answer(&self, _: Duration, _: impl FnOnce(&[u8]) -> Vec<u8>) {}
    }
}
