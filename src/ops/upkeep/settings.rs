//! Changes the settings that travel with a store.

use crate::error::Result;
use crate::format::{Source, toml};
use crate::store::{CONFIG_PATH, Operation};
use crate::stores::Tx;

pub fn set_budget(tx: &mut Tx, chars: u32) -> Result<()> {
    let old = Source::decode(&tx.before.store.read(CONFIG_PATH)?.unwrap_or_default()).text;
    let new = toml::with_setting(&old, "budget.memory_chars", i64::from(chars).into())
        .map_err(|error| error.within(CONFIG_PATH))?;
    tx.did(Operation::Edit, CONFIG_PATH);
    tx.put_file(CONFIG_PATH, Some(new.into_bytes()))
}
