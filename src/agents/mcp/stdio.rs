//! One JSON-RPC message per line. A bad or oversized line is answered, and the server carries on.

use std::io::{self, BufRead, Read, Write};

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde_json::{Value as Json, json};
use tokio::sync::mpsc;

use super::workspace::Workspace;
use crate::format::json::{self, MAX_MESSAGE_BYTES};

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

pub struct Lines {
    requests: mpsc::Receiver<ClientJsonRpcMessage>,
    answered: std::sync::mpsc::Sender<()>,
}

impl Lines {
    /// Starts reading stdin. Each request is answered before the next is read, so they take effect in order, and none is
    /// dropped when stdin closes.
    pub fn start(mut workspace: Workspace) -> Self {
        let ((sender, requests), (answered, answers)) =
            (mpsc::channel(1), std::sync::mpsc::channel());
        std::thread::spawn(move || {
            while let Ok(Some(line)) = next_line(&mut io::stdin().lock()) {
                match parse(&line, &mut workspace) {
                    Ok(Some(message)) => {
                        let is_request = matches!(message, ClientJsonRpcMessage::Request(_));
                        if sender.blocking_send(message).is_err()
                            || (is_request && answers.recv().is_err())
                        {
                            break;
                        }
                    }
                    Ok(None) => {}
                    Err(refusal) => drop(write_line(&refusal)),
                }
            }
        });
        Self { requests, answered }
    }
}

/// Reads the next line. Of one that is over the limit, only enough is kept to tell that it is.
fn next_line(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    input
        .take(MAX_MESSAGE_BYTES as u64 + 1)
        .read_until(b'\n', &mut line)?;
    if line.len() > MAX_MESSAGE_BYTES && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
    }
    Ok(Some(line).filter(|line| !line.is_empty()))
}

/// The message in a line, or the refusal to send back. None if the line needs no answer and is of no use.
fn parse(line: &[u8], workspace: &mut Workspace) -> Result<Option<ClientJsonRpcMessage>, Json> {
    let refusal = |id: &Json, code: i32, message: String| {
        json!({
            "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message },
        })
    };
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    if line.len() > MAX_MESSAGE_BYTES {
        return Err(refusal(
            &json::id_of_request(line),
            INVALID_REQUEST,
            "the request is over the limit of 16 MiB".into(),
        ));
    } else if line.trim_ascii().is_empty() {
        return Ok(None);
    }
    let line = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line);
    let json: Json = json::message(line).map_err(|error| {
        refusal(
            &json::id_of_request(line),
            PARSE_ERROR,
            format!("cannot read the request as JSON: {error}"),
        )
    })?;
    if let Some(request) = workspace.observe(&json) {
        let _ = write_line(&request);
    }
    let (id, is_notification) = (
        json["id"].clone(),
        json["method"].is_string() && json.get("id").is_none(),
    );
    match serde_json::from_value(json) {
        Ok(message @ ClientJsonRpcMessage::Request(_)) => Ok(Some(message)),
        Ok(message @ ClientJsonRpcMessage::Notification(_)) if is_notification => Ok(Some(message)),
        // Only the workspace sends requests, and it has seen this.
        Ok(ClientJsonRpcMessage::Response(_) | ClientJsonRpcMessage::Error(_)) => Ok(None),
        _ if is_notification => Ok(None),
        _ => Err(refusal(
            &id,
            INVALID_REQUEST,
            "not a JSON-RPC 2.0 request".into(),
        )),
    }
}

fn write_line(message: &impl serde::Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    let mut stdout = io::stdout().lock();
    stdout.write_all(&line).and_then(|()| stdout.flush())
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let written = write_line(&message);
        if matches!(
            message,
            ServerJsonRpcMessage::Response(_) | ServerJsonRpcMessage::Error(_)
        ) {
            let _ = self.answered.send(());
        }
        std::future::ready(written)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.requests.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
