//! The `remind` tool.

use serde_json::{Value as Json, json};

use super::args::{arguments, given, parse, required};
use super::shapes::{node, with_optional};
use crate::error::{Result, bail};
use crate::index::State;
use crate::ops::read;
use crate::ops::write::{self, Draft, Outcome, When};
use crate::store::Allow;
use crate::stores::{Stores, Tx};

arguments!(Remind {
    action: String,
    name: String,
    r#in: String,
    at: String,
    due: String,
    domain: String,
    id: String,
    duration: String,
    archived: bool
});

pub fn remind(stores: &mut Stores, json: &Json) -> Result<Json> {
    let call: Remind = parse(json)?;
    let id = || required(given(&call.id).unwrap_or(&call.name), "id");
    let change = |tx: &mut Tx| match call.action.as_str() {
        "add" => add(tx, &call),
        "snooze" => write::snooze(tx, id()?, required(&call.duration, "duration")?),
        "archive" => write::archive_reminder(tx, id()?),
        "unarchive" => write::unarchive_reminder(tx, id()?),
        other => bail!("unknown action {other:?}";
            "use add, list, snooze, archive, unarchive or remove"),
    };
    let remove = |tx: &mut Tx| {
        let entry = read::reminder(tx.before, id()?)?;
        write::delete(tx, std::slice::from_ref(&entry)).map(|()| entry)
    };
    match call.action.as_str() {
        "list" | "" => stores.read(|view| {
            let state = State::archived_if(call.archived);
            let reminders = read::reminders(view, given(&call.domain), state)?;
            let reminders = reminders.iter().map(|entry| {
                with_optional(node(entry), json!({ "overdue": read::is_due(view, entry) }))
            });
            Ok(json!({ "reminders": reminders.collect::<Json>() }))
        }),
        "remove" => stores.write(Allow::default(), remove, |_, entry| {
            Ok(json!({ "reminder": node(entry), "removed": true }))
        }),
        _ => stores.write(Allow::default(), change, |view, done| {
            Ok(json!({ "reminder": node(&view.get(&done.path)?) }))
        }),
    }
}

fn add(tx: &mut Tx, call: &Remind) -> Result<Outcome> {
    let when = match [&call.r#in, &call.at, &call.due].map(|when| given(when)) {
        [Some(duration), None, None] => When::In(duration),
        [None, Some(time), None] | [None, None, Some(time)] => When::At(time),
        _ => bail!("exactly one of in, at and due is required"),
    };
    let name = required(&call.name, "name")?;
    write::add_reminder(tx, name, &when, given(&call.domain), Draft::new)
}
