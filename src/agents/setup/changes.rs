//! Puts one [`Setting`] into a file's settings, and takes it out again.

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::agents::launch::our_hook;
use crate::agents::setting::{Change, Setting};
use crate::error::{Result, bail};
use crate::format::json::Object;

/// The record of a value or a list item that `setup` wrote, kept so that it can be undone. Hooks and servers
/// need no record, since they can be recognised as ours.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Undo {
    /// A value that was changed from `was` to `ours`. `was` is null if there was no value.
    Value {
        keys: Vec<String>,
        was: Json,
        ours: Json,
    },
    Item {
        keys: Vec<String>,
        ours: Json,
    },
}

/// Edits the value that `keys` lead to, which is null if there is none. A value that the edit makes null
/// or empty is removed, with the tables that held nothing else. `edit` gives None for a wrong shape.
fn edit_at(
    object: &mut Object,
    keys: &[String],
    edit: impl FnOnce(&mut Json) -> Option<()>,
) -> Result<()> {
    let Some((key, below)) = keys.split_first() else {
        return Ok(());
    };
    let old = object.get(key).cloned();
    let mut new = old.clone().unwrap_or(if below.is_empty() {
        Json::Null
    } else {
        json!({})
    });
    let is_shaped = match below {
        [] => edit(&mut new).is_some(),
        _ => new
            .as_object_mut()
            .map(|inner| edit_at(inner, below, edit))
            .transpose()?
            .is_some(),
    };
    if !is_shaped {
        bail!("`{key}` does not have the shape that this agent documents");
    } else if old.as_ref() == Some(&new) {
        return Ok(());
    } else if [Json::Null, json!({}), json!([])].contains(&new) {
        object.shift_remove(key);
    } else {
        object.insert(key.clone(), new);
    }
    Ok(())
}

fn list(value: &mut Json) -> Option<&mut Vec<Json>> {
    if value.is_null() {
        *value = json!([]);
    }
    value.as_array_mut()
}

/// Adds a setting, and records in `undo` each change that `remove` could not reverse by itself. `is_first` is
/// true if `setup` has not changed this file before.
pub fn add(
    settings: &mut Object,
    setting: &Setting,
    undo: &mut Vec<Undo>,
    is_first: bool,
) -> Result<()> {
    let keys = setting.keys.clone();
    edit_at(settings, &setting.keys, |value| {
        match &setting.change {
            Change::Hook(entry) => set_hook(list(value)?, Some(entry.clone())),
            Change::Server(fields) => {
                // An entry with fields that `setup` never writes is one that the user has made by hand.
                let is_users = value
                    .as_object()
                    .is_some_and(|entry| entry.keys().any(|key| fields.get(key).is_none()));
                if is_users && is_first {
                    undo.push(Undo::Value {
                        keys,
                        was: value.clone(),
                        ours: Json::Null,
                    });
                }
                merge_server(value, fields)?
            }
            Change::Default(_) if !value.is_null() => {}
            Change::Value(ours) | Change::Default(ours) if value != ours => {
                let mut was = std::mem::replace(value, ours.clone());
                // If an earlier `setup` wrote the old value, the value to restore is the one that it
                // recorded.
                undo.retain(|earlier| match earlier {
                    Undo::Value {
                        keys: same,
                        was: first,
                        ours,
                    } if *same == keys => {
                        was = if *ours == was {
                            first.clone()
                        } else {
                            was.take()
                        };
                        false
                    }
                    _ => true,
                });
                undo.push(Undo::Value {
                    keys,
                    was,
                    ours: ours.clone(),
                });
            }
            Change::Item(ours) if !list(value)?.contains(ours) => {
                list(value)?.push(ours.clone());
                undo.push(Undo::Item {
                    keys,
                    ours: ours.clone(),
                });
            }
            _ => {}
        }
        Some(())
    })
}

/// Merges our fields into an MCP server's entry. `command` and `args` are replaced, and other fields and
/// variables are added only where they are missing.
fn merge_server(entry: &mut Json, fields: &Json) -> Option<()> {
    if entry.is_null() {
        *entry = json!({});
    }
    for (key, ours) in fields.as_object()? {
        match (
            entry.as_object_mut()?.entry(key).or_insert(ours.clone()),
            ours,
        ) {
            (theirs, _) if ["command", "args"].contains(&key.as_str()) => *theirs = ours.clone(),
            (Json::Object(theirs), Json::Object(ours)) => {
                for (key, value) in ours {
                    theirs.entry(key).or_insert(value.clone());
                }
            }
            (Json::Array(theirs), Json::Array(ours)) if key == "env_vars" => {
                let missing: Vec<_> = ours
                    .iter()
                    .filter(|name| !theirs.contains(name))
                    .cloned()
                    .collect();
                theirs.extend(missing);
            }
            _ => {}
        }
    }
    Some(())
}

/// Takes out a hook or a server of ours, whichever program it starts.
pub fn remove(settings: &mut Object, setting: &Setting) -> Result<()> {
    edit_at(settings, &setting.keys, |value| {
        match setting.change {
            Change::Hook(_) => set_hook(list(value)?, None),
            Change::Server(_) => *value = Json::Null,
            _ => {}
        }
        Some(())
    })
}

/// Reverses one recorded change. A value that the user has changed since `setup` stays.
pub fn take_back(settings: &mut Object, undo: &Undo) -> Result<()> {
    match undo {
        Undo::Value { keys, was, ours } => edit_at(settings, keys, |value| {
            if value == ours {
                *value = was.clone();
            }
            Some(())
        }),
        Undo::Item { keys, ours } => edit_at(settings, keys, |value| {
            list(value).map(|items| items.retain(|item| item != ours))
        }),
    }
}

/// Makes `wanted` our only entry in an event's list, whose items are hooks or groups of hooks. It takes the
/// place of our first existing entry, or else goes to the end. With None, all our hooks are removed.
fn set_hook(groups: &mut Vec<Json>, mut wanted: Option<Json>) {
    groups.retain_mut(|group| {
        let hooks = group
            .get_mut("hooks")
            .and_then(Json::as_array_mut)
            .filter(|hooks| !hooks.is_empty());
        let is_all_ours = match hooks {
            Some(hooks) if hooks.iter().any(|hook| our_hook(hook).is_none()) => {
                hooks.retain(|hook| our_hook(hook).is_none());
                false
            }
            Some(_) => true,
            None => our_hook(group).is_some(),
        };
        // Our entry keeps its position, since Codex identifies trusted hooks by their positions.
        !is_all_ours || wanted.take().map(|wanted| *group = wanted).is_some()
    });
    groups.extend(wanted);
}
