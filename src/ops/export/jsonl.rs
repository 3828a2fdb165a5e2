//! JSON Lines, one memory on each, which `import jsonl` reads back.

use serde_json::{Value as Json, json};

use crate::error::Result;
use crate::index::State;
use crate::ops::read::{self, extended};
use crate::store::commit::reads;
use crate::stores::{Selection, View};

/// Gives `line` each memory's object, with the exact text of its file. If `references` is empty, all selected
/// memories are exported.
pub fn export(
    view: &View,
    selection: &Selection,
    references: &[String],
    mut line: impl FnMut(&Json) -> Result<()>,
) -> Result<()> {
    for other in view.each().skip(1).filter(|_| references.is_empty()) {
        if other.index.any(&other.filter(selection)?)? {
            view.notice(format!(
                "the store {0} is left out; `--store {0}` exports from it",
                other.name
            ));
        }
    }
    let view = view.first();
    let chosen = references
        .iter()
        .map(|name| Ok(view.resolve(name)?.id))
        .collect::<Result<Vec<_>>>()?;
    let among = Some(chosen).filter(|ids| !ids.is_empty());
    let mut rows = view.list(
        &Selection {
            among,
            state: State::Any,
            ..selection.clone()
        },
        None,
    )?;
    rows.sort_by(|a, b| a.path.cmp(&b.path));
    let reads = reads::latest(view.store)?;
    rows.iter().try_for_each(|row| {
        let memory = view.entry(row)?.memory;
        let more = json!({
            "file": memory.source.text.as_str(), "encoding": memory.source.encoding,
            "last_read": reads.get(&row.slug).map(ToString::to_string),
        });
        let mut object = read::memory_json(&view, &memory)?;
        // `store` is dropped, since an import would take it for a key of the file.
        if let Some(fields) = object
            .as_object_mut()
            .filter(|_| memory.fields.get(read::STORE).is_empty())
        {
            fields.shift_remove(read::STORE);
        }
        line(&extended(object, more))
    })
}
