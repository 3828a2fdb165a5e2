//! The protocol's messages on stdin and stdout. A bad or oversized message is answered, and the server carries on.
//!
//! The library's own transport ends at the first such message, and allocates whatever length a header claims.

use std::io::{self, BufRead, Read, Write};
use std::thread::{self, JoinHandle};

use lsp_server::{Connection, ErrorCode, Message, Notification};
use serde_json::{Value, json};

use crate::format::json::{self, MAX_MESSAGE_BYTES};

/// The method of the notification that stands in for one which could not be read.
pub const LOST_NOTIFICATION: &str = "$/memrepo/lost";
const MAX_HEADER_BYTES: u64 = 1_024;

/// Connects to the editor. The returned thread ends once the connection is dropped and all output is written.
pub fn connect() -> (Connection, JoinHandle<io::Result<()>>) {
    let (connection, Connection { sender, receiver }) = Connection::memory();
    thread::spawn(move || {
        while let Ok(Some(message)) = next_message(&mut io::stdin().lock()) {
            if sender.send(message).is_err() {
                break;
            }
        }
    });
    let write_all = move || {
        receiver
            .into_iter()
            .try_for_each(|message| message.write(&mut io::stdout().lock()))
    };
    (connection, thread::spawn(write_all))
}

/// The next message that can be read. None at the end of the input.
fn next_message(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    while let Some(length) = next_length(input)? {
        let mut body = Vec::new();
        input
            .take(length.min(MAX_MESSAGE_BYTES as u64))
            .read_to_end(&mut body)?;
        io::copy(&mut input.take(length - body.len() as u64), &mut io::sink())?;
        let why = match json::message(&body) {
            _ if length > MAX_MESSAGE_BYTES as u64 => {
                "the message is over the limit of 16 MiB".into()
            }
            Ok(message) => return Ok(Some(message)),
            Err(error) => format!("cannot read the message: {error}"),
        };
        let id = json::id_of_request(&body);
        refuse(&id, &why)?;
        if id.is_null() {
            return Ok(Some(Notification::new(LOST_NOTIFICATION.into(), ()).into()));
        }
    }
    Ok(None)
}

/// Reads through the next block of headers that has a `Content-Length`, and returns that length. None at the
/// end of the input.
fn next_length(input: &mut impl BufRead) -> io::Result<Option<u64>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.take(MAX_HEADER_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        // The rest of a broken message may precede the header on the same line.
        match line.rsplit_once("content-length:") {
            Some((_, digits)) => length = digits.trim().parse().ok(),
            None if line.trim().is_empty() && length.is_some() => return Ok(length),
            None => {}
        }
    }
}

fn refuse(id: &Value, why: &str) -> io::Result<()> {
    let error = json!({ "code": ErrorCode::ParseError as i32, "message": why });
    let body = json!({ "jsonrpc": "2.0", "id": id, "error": error }).to_string();
    let mut stdout = io::stdout().lock();
    write!(stdout, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| stdout.flush())
}
