//! The `domains` tool.

use serde_json::{Value as Json, json};

use super::args::{arguments, given, parse, required};
use crate::error::{Result, bail};
use crate::index::{Order, State};
use crate::ops::write;
use crate::store::Allow;
use crate::stores::{Selection, Stores, Tx, View};

arguments!(Domains {
    action: String,
    alias: String,
    domain: String,
    name: String,
    old_domain: String,
    new_domain: String
});

pub fn domains(stores: &mut Stores, json: &Json) -> Result<Json> {
    let (call, allow): (Domains, _) = (parse(json)?, Allow::default());
    let (alias, name) = (&call.alias, &call.name);
    match given(&call.action).unwrap_or("list") {
        "list" => stores.read(list),
        "resolve" => stores.read(|view| {
            let domain = view.domain(required(name, "name")?)?;
            Ok(json!(format!("{name} resolves to {domain}.")))
        }),
        "add_alias" => stores.write(
            allow,
            |tx| {
                write::add_alias(
                    tx,
                    required(&call.domain, "domain")?,
                    required(alias, "alias")?,
                )
            },
            |_, domain| Ok(json!(format!("{alias} is now an alias of {domain}."))),
        ),
        "remove_alias" => stores.write(
            allow,
            |tx| write::remove_alias(tx, required(alias, "alias")?, None),
            |_, domain| Ok(json!(format!("{alias} is no longer an alias of {domain}."))),
        ),
        "rename" => rename(stores, &call),
        other => bail!("unknown action {other:?}";
            "use list, add_alias, remove_alias, resolve or rename"),
    }
}

fn list(view: &View) -> Result<Json> {
    let mut counts = view.domain_counts()?;
    counts.retain(|(_, count)| *count > 0);
    let names: Json = counts.into_iter().map(|(name, _)| name).collect();
    let aliases = view.domain_aliases()?.into_iter().map(|(alias, node)| {
        json!({ "alias": alias, "domain": node.row.domain, "created_at": node.updated() })
    });
    Ok(json!({ "domains": names, "aliases": aliases.collect::<Json>() }))
}

fn rename(stores: &mut Stores, call: &Domains) -> Result<Json> {
    let change = |tx: &mut Tx| {
        let old = tx
            .before
            .known_domain(required(&call.old_domain, "old_domain")?)?;
        let new = required(&call.new_domain, "new_domain")?;
        Ok((write::rename_domain(tx, &old, new)?, old))
    };
    stores.write(Allow::default(), change, |view, (new, old)| {
        let all = Selection::of(&[], Some(new)).in_state(State::Any);
        let moved = view.in_order(&all, Order::OldestFirst)?;
        Ok(json!({ "nodes_renamed": moved.len(), "alias_created": format!("{old} → {new}") }))
    })
}
