//! The language server. It keeps the text of open files, and translates between the protocol and `ops::editor`.

mod answers;
mod position;
mod stdio;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use self::position::Lines;
use crate::error::{Error, Result};
use crate::platform::uri;
use crate::stores::{Opener, ServerStores, View};

/// A function that returns the folder of a file's store, and how to open that store. The argument None stands
/// for the whole workspace.
pub type Stores = Box<dyn Fn(Option<&Path>) -> Result<(PathBuf, Opener)>>;

struct Server {
    stores: Stores,
    sessions: BTreeMap<PathBuf, ServerStores>,
    workspace: Option<PathBuf>,
    /// The text of each open file, by its URI.
    texts: BTreeMap<String, String>,
    /// The files whose diagnostics are out of date.
    waiting: BTreeSet<String>,
}

/// Serves on stdin and stdout until the editor ends it.
pub fn serve(stores: Stores) -> Result<()> {
    let (connection, writer) = stdio::connect();
    let failed = |error: lsp_server::ProtocolError| {
        Error::new(error.to_string()).hint("an editor starts this; see docs/editors.md")
    };
    let (id, params) = connection.initialize_start().map_err(failed)?;
    let result = json!({ "capabilities": answers::capabilities(), "serverInfo": { "name": "memrepo", "version": env!("CARGO_PKG_VERSION") } });
    connection.initialize_finish(id, result).map_err(failed)?;
    let folder = params["workspaceFolders"][0]["uri"]
        .as_str()
        .or(params["rootUri"].as_str());
    let mut server = Server {
        stores,
        sessions: BTreeMap::new(),
        workspace: folder
            .and_then(uri::to_path)
            .or(std::env::current_dir().ok()),
        texts: BTreeMap::new(),
        waiting: BTreeSet::new(),
    };
    let send = |message: Message| drop(connection.sender.send(message));
    for message in &connection.receiver {
        match message {
            Message::Request(request) if connection.handle_shutdown(&request).unwrap_or(true) => {
                break;
            }
            Message::Request(request) => send(server.answer(request).into()),
            Message::Notification(notification) if notification.method == "exit" => break,
            Message::Notification(notification) => server.note(&notification),
            Message::Response(_) => {}
        }
        // Diagnostics wait until no message is queued, so that during fast typing only the latest text is
        // checked.
        while connection.receiver.is_empty()
            && let Some(uri) = server.waiting.pop_first()
        {
            send(server.diagnostics(uri).into());
        }
    }
    drop(connection);
    Ok(writer.join().unwrap_or(Ok(()))?)
}

impl Server {
    fn note(&mut self, Notification { method, params }: &Notification) {
        let uri = params["textDocument"]["uri"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        // An editor does not count a byte order mark as text.
        let text_of = |value: &Value| {
            value["text"]
                .as_str()
                .unwrap_or_default()
                .trim_start_matches('\u{FEFF}')
                .to_owned()
        };
        match (method.as_str(), self.texts.get_mut(&uri)) {
            ("textDocument/didOpen", _) => drop(
                self.texts
                    .insert(uri.clone(), text_of(&params["textDocument"])),
            ),
            ("textDocument/didChange", Some(text)) => {
                for change in params["contentChanges"].as_array().into_iter().flatten() {
                    let range = Lines::of(text)
                        .offsets(&change["range"])
                        .unwrap_or(0..text.len());
                    text.replace_range(range, &text_of(change));
                }
            }
            // The lost message may have been an edit, and a fix for an outdated text would change the wrong lines.
            // So no file is served until the editor opens it again.
            (stdio::LOST_NOTIFICATION, _) => return self.texts.clear(),
            ("textDocument/didClose", _) => drop(self.texts.remove(&uri)),
            // All open files are checked again, since their links may resolve now, and cited code may have
            // changed.
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", _) => {
                return self.waiting.extend(self.texts.keys().cloned());
            }
            _ => return,
        }
        self.waiting.insert(uri);
    }

    /// Runs `read` on the stores for a file. Cited code is looked for in the repository around the file, or
    /// around the workspace if the file is in the store.
    fn read<T>(
        &mut self,
        file: Option<&Path>,
        mut read: impl FnMut(&View, &BTreeMap<String, String>) -> Result<T>,
    ) -> Result<T> {
        let (root, open) = (self.stores)(file.or(self.workspace.as_deref()))?;
        // Folders are compared by identity, since an editor may spell a path differently, such as without
        // Windows's `\\?\`.
        let is_in_store = |file: &Path| {
            file.ancestors()
                .any(|folder| same_file::is_same_file(folder, &root).unwrap_or(false))
        };
        let outside = file
            .filter(|file| !is_in_store(file))
            .and_then(|file| file.ancestors().find(|folder| folder.is_dir()));
        let folder = outside.map(Path::to_owned).or(self.workspace.clone());
        self.sessions
            .entry(root)
            .or_insert_with(|| ServerStores::new(open))
            .with(|stores| {
                stores.take_notices();
                stores.change_settings(|settings| settings.folder = folder);
                stores.read(|view| read(view, &self.texts))
            })
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        let uri = params["textDocument"]["uri"].as_str().unwrap_or_default();
        let answer = match (answers::for_document(&method), uri::to_path(uri)) {
            _ if method == "workspace/symbol" => {
                self.read(None, |view, _| answers::symbols(view, &params))
            }
            (Some(answer), Some(file)) => self.read(Some(&file), |view, texts| {
                texts.get(uri).map_or(Ok(Value::Null), |text| {
                    answer(&answers::Asked {
                        view,
                        uri,
                        file: &file,
                        text,
                        params: &params,
                    })
                })
            }),
            (Some(_), None) => Ok(Value::Null),
            (None, _) => {
                return Response::new_err(
                    id,
                    ErrorCode::MethodNotFound as i32,
                    format!("memrepo does not answer {method}"),
                );
            }
        };
        match answer {
            Ok(result) => Response::new_ok(id, result),
            Err(error) => Response::new_err(id, ErrorCode::RequestFailed as i32, error.to_string()),
        }
    }

    fn diagnostics(&mut self, uri: String) -> Notification {
        let is_markdown =
            |file: &PathBuf| crate::format::path::as_markdown(&file.to_string_lossy()).is_some();
        let file =
            uri::to_path(&uri).filter(|file| is_markdown(file) && self.texts.contains_key(&uri));
        let found = file.map(|file| {
            self.read(Some(&file), |view, texts| {
                answers::diagnostics(view, &file, &texts[&uri])
            })
        });
        match found.transpose() {
            Ok(found) => Notification::new(
                "textDocument/publishDiagnostics".into(),
                json!({ "uri": uri, "diagnostics": found.unwrap_or_default() }),
            ),
            Err(error) => Notification::new(
                "window/logMessage".into(),
                json!({ "type": 1, "message": error.to_string() }),
            ),
        }
    }
}
