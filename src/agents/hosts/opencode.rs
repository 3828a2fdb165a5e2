//! OpenCode. It has plugins in place of hooks, so `opencode.js` turns its events into Claude Code's.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::{Connection, OpenFlags};
use serde_json::{Value as Json, json};

use super::host::{Capabilities, Host};
use super::records;
use crate::agents::event::Event;
use crate::agents::launch::{Launch, NAME};
use crate::agents::setting::{Change, Setting};
use crate::agents::tool;
use crate::code::rules_files::Reader;
use crate::error::{Error, Result};
use crate::format::{self, Moment};
use crate::platform::Homes;
use crate::sessions::{Reading, Transcript, Transcripts};

const PLUGIN: &str = include_str!("opencode.js");
/// The placeholder in the plugin's source that `setup` replaces with the real command.
const COMMAND: &str = r#"["memrepo"]"#;

pub struct OpenCode;

impl Host for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn folder(&self, homes: &Homes) -> PathBuf {
        homes
            .named_by("XDG_CONFIG_HOME")
            .unwrap_or(homes.home.join(".config"))
            .join("opencode")
    }

    fn server(&self, homes: &Homes, launch: &Launch) -> Vec<Setting> {
        let fields = json!({ "type": "local", "command": launch.words(&["mcp"]) });
        vec![Setting::new(
            self.folder(homes).join("opencode.json"),
            &["mcp", NAME],
            Change::Server(fields),
        )]
    }

    fn hooks(&self, homes: &Homes, launch: &Launch) -> Vec<Setting> {
        let plugin = PLUGIN.replacen(COMMAND, &json!(launch.words(&[])).to_string(), 1);
        vec![Setting::file(
            self.folder(homes).join("plugins/memrepo.js"),
            plugin,
        )]
    }

    /// Allows our tools if the user's rule for all tools is `ask`, the only case in which OpenCode asks.
    /// OpenCode applies the last rule that matches, so ours overrides that one.
    fn approval(
        &self,
        homes: &Homes,
        _: &Launch,
        settings: &dyn Fn(&Path) -> Json,
    ) -> Vec<Setting> {
        let file = self.folder(homes).join("opencode.json");
        let asks = settings(&file)["permission"]["*"] == "ask";
        Vec::from_iter(asks.then(|| {
            Setting::new(
                file,
                &["permission", &format!("{NAME}_*")],
                Change::Value(json!("allow")),
            )
        }))
    }

    fn transcripts(&self, homes: &Homes) -> Option<Box<dyn Transcripts>> {
        let data = homes
            .named_by("XDG_DATA_HOME")
            .unwrap_or(homes.home.join(".local/share"));
        Some(Box::new(Database(data.join("opencode/opencode.db"))))
    }

    fn is_attended(&self, event: &Event) -> bool {
        event.fields["attended"] == true
    }

    fn capabilities(&self) -> Capabilities {
        let rules_files = Reader {
            of_folder: &["AGENTS.md"],
            fallback: &["CLAUDE.md"],
            ..Reader::default()
        };
        Capabilities {
            keeps_start_on_compaction: true,
            can_hold_commands: false,
            rules_files: Some(rules_files),
            ..Capabilities::default()
        }
    }
}

/// The SQLite file in which OpenCode keeps all sessions. A reading position in a session is the time of a
/// message, in milliseconds.
struct Database(PathBuf);

impl Database {
    fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let run = || {
            let db = Connection::open_with_flags(&self.0, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            db.busy_timeout(Duration::from_millis(100))?;
            work(&db)
        };
        run().map_err(|error| Error::new(error.to_string()).within(self.0.display()))
    }
}

impl Transcripts for Database {
    fn agent(&self) -> &'static str {
        OpenCode.name()
    }

    fn find(&self, since: Option<SystemTime>) -> Result<Vec<Transcript>> {
        let files = [self.0.clone(), self.0.with_extension("db-wal")];
        let changed = files
            .iter()
            .filter_map(|file| file.metadata().ok()?.modified().ok())
            .max();
        if changed.is_none() || changed < since {
            return Ok(Vec::new());
        }
        let sql = "SELECT id, time_created, time_updated, \
            (SELECT id || ' ' || time_updated FROM message WHERE session_id = session.id ORDER BY time_created DESC LIMIT 1) \
            FROM session WHERE parent_id IS NULL";
        let transcript = |row: &rusqlite::Row| {
            let [created, modified] = [row.get(1)?, row.get(2)?].map(|time: i64| {
                SystemTime::UNIX_EPOCH + Duration::from_millis(time.unsigned_abs())
            });
            let stamp = format!(
                "{} {}",
                row.get::<_, i64>(2)?,
                row.get::<_, Option<String>>(3)?.unwrap_or_default()
            );
            Ok(Transcript {
                id: row.get(0)?,
                file: self.0.clone(),
                stamp,
                created,
                modified,
            })
        };
        self.with(|db| db.prepare(sql)?.query_map([], transcript)?.collect())
    }

    fn read(&self, transcript: &Transcript, reading: &mut Reading) -> Result<()> {
        self.with(|db| {
            let sql = "SELECT directory, permission, EXISTS (SELECT 1 FROM message WHERE session_id = ?1), time_updated - time_created \
                FROM session WHERE id = ?1";
            let (folder, permissions, has_messages, lasted): (String, Option<String>, bool, i64) = db.query_row(sql, [&transcript.id], |row| row.try_into())?;
            reading.place(Some(&folder), None);
            // `opencode run` forbids the tool that asks the user a question.
            reading.bookmark.is_scripted = permissions.is_some_and(|rules| rules.contains(r#""question","pattern":"*","action":"deny""#));
            if !has_messages && lasted > 0 {
                // A session that lasted but has no messages keeps them in a table that memrepo does not know,
                // so it is reported as unreadable.
                reading.reached(0, 0, false);
            }
            let mut messages = db.prepare("SELECT id, time_created, data FROM message WHERE session_id = ? AND time_created >= ? ORDER BY time_created, id")?;
            let mut parts = db.prepare("SELECT data FROM part WHERE message_id = ? AND octet_length(data) < 8000000 ORDER BY id")?;
            let json = |row: &rusqlite::Row, column| Ok(format::json::from_bytes::<Json>(row.get_ref(column)?.as_bytes()?).unwrap_or_default());
            let mut rows = messages.query((&transcript.id, reading.position() as i64))?;
            while let Some(row) = rows.next()? {
                let (id, time, message): (String, i64, Json) = (row.get(0)?, row.get(1)?, json(row, 2)?);
                let parts: Vec<_> = parts.query_map([id], |row| json(row, 0))?.collect::<Result<_, _>>()?;
                // A message is read only when it is complete. The next reading starts again at the last
                // complete one.
                let is_under_way = message["role"] == "assistant" && message["time"]["completed"].is_null() && message["error"].is_null();
                let is_known = is_under_way || read_message(&message, &parts, time, reading).is_some();
                let position = if is_under_way { reading.position() } else { time.unsigned_abs() };
                if !reading.reached(position, parts.iter().map(|part| part.to_string().len() as u64).sum(), is_known) {
                    break;
                }
            }
            Ok(())
        })
    }
}

fn read_message(
    message: &Json,
    parts: &[Json],
    milliseconds: i64,
    reading: &mut Reading,
) -> Option<()> {
    let time = Moment::from_unix(milliseconds / 1000).instant();
    let texts = |is_synthetic: bool| {
        let wanted = parts.iter().filter(move |part| {
            part["type"] == "text" && (part["synthetic"] == true) == is_synthetic
        });
        wanted.filter_map(|part| part["text"].as_str())
    };
    match message["role"].as_str()? {
        "user" if texts(true).any(|text| records::note_request(reading, text)) => {}
        "user" => records::prompt(reading, &milliseconds.to_string(), time, texts(false)),
        // A compaction's summary repeats the session.
        "assistant" if message["summary"] == true => {}
        "assistant" => {
            texts(false).for_each(|text| reading.answer(Some(time), text));
            for call in parts.iter().filter(|part| part["type"] == "tool") {
                let (id, state) = (call["callID"].as_str()?, &call["state"]);
                let has_failed = state["status"] != "completed"
                    || state["metadata"]["exit"]
                        .as_i64()
                        .is_some_and(|code| code != 0);
                records::call(reading, id, call["tool"].as_str()?, &state["input"]);
                reading.result(
                    id,
                    &tool::output([&state["output"], &state["error"]]),
                    has_failed,
                );
            }
        }
        _ => return None,
    }
    Some(())
}
