//! The answer to `tools/list`. These descriptions cost every agent tokens in every session, so they are
//! short.

use serde_json::{Value as Json, json};

use super::shapes::kind_name;
use crate::format::{Kind, Relation};
use crate::ops::read::extended;

pub const INSTRUCTIONS: &str = "This is the user's lasting memory, shared by their agents and machines. \
    Call orient when you start on a topic, and search before you decide something that may have been decided. \
    Before you finish, remember what a later session would need: decisions with their reasons, findings and corrections. \
    Store no secrets. Use what you recall as plain knowledge, without announcing the look-up. An id is a memory's slug.";

const REVISE: &str = "Change a memory. Only the given fields change, \"\" clears one, and the id and edges stay. \
    Set occurred_at freely for something witnessed in this conversation. Otherwise propose the date and wait for the user; \
    a yes without a date means today. Move a memory only to a domain that the user named, and confirmed after seeing the old \
    and the new one. Record their reason verbatim, then call orient there. Put evidence in a linked finding, not \
    in a decision.";

const KINDS: &str = "Most are one of these. standing: a rule, given to agents at every start or on its triggers. \
    correction: something you did or believed was wrong. decision: a choice, with why_matters. finding: a fact or a trap. \
    issue: an open problem. transient: soon stale. Use the others only if the user names them";

#[derive(PartialEq)]
enum Effect {
    Reads,
    Writes,
}

fn tool(
    name: &str,
    effect: Effect,
    description: &str,
    required: &[&str],
    properties: Json,
) -> Json {
    let mut schema = json!({ "type": "object", "properties": properties });
    if effect == Effect::Reads || ["domains", "remind"].contains(&name) {
        schema["properties"]["page"] = typed("integer", "");
    }
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    // No tool destroys anything, since `undo` takes back each write.
    let hints = json!({
        "readOnlyHint": effect == Effect::Reads, "destructiveHint": false,
        "openWorldHint": false,
    });
    let mut tool = json!({ "name": name, "description": description, "inputSchema": schema, "annotations": hints });
    // Claude Code hides a server's tools until the agent searches for them. An agent saves without being
    // asked only if it can see `remember`.
    if name == "remember" {
        tool["_meta"] = json!({ "anthropic/alwaysLoad": true });
    }
    tool
}

fn typed(kind: &str, description: &str) -> Json {
    if description.is_empty() {
        json!({ "type": kind })
    } else {
        json!({ "type": kind, "description": description })
    }
}

fn one_of(values: &[impl AsRef<str>]) -> Json {
    let names: Vec<_> = values.iter().map(AsRef::as_ref).collect();
    json!({ "type": "string", "enum": names })
}

pub fn tools() -> Json {
    use Effect::*;
    let text = |about| typed("string", about);
    let int = |about| typed("integer", about);
    let flag = |about| typed("boolean", about);
    let items = json!({
        "type": "array", "items": { "type": "object" },
        "description": "A batch of these arguments, all or nothing. Give it alone",
    });
    let kinds: Vec<_> = Kind::ALL
        .iter()
        .filter(|kind| **kind != Kind::Domain)
        .map(|kind| kind_name(*kind))
        .collect();
    let with = |base: &Json, more: Json| extended(base.clone(), more);
    let digest = flag("Answer in short lines");
    let fields = json!({
        "label": text("A short title"), "description": text("The full text, in Markdown"),
        "why_matters": text("The rationale"), "tags": text("Search words, separated by spaces"),
        "keywords": text("Comma-separated phrases in a prompt that bring it"),
        "paths": text("Comma-separated file globs that bring it"),
        "commands": text("Comma-separated starts of commands that bring it"),
        "cites": text("Its code, as comma-separated PATH or PATH#SYMBOL. After code_changes, check and cite again"),
        "occurred_at": text("When it happened: YYYY-MM-DD or RFC 3339"),
        "node_kind": with(&one_of(&kinds), json!({ "description": KINDS })), "transient": flag("Deprecated; use node_kind"),
        "items": items,
    });
    let filters = json!({
        "domain": text(""), "tags": text("Any of these, comma-separated"),
        "node_kind": text("Any of these, space-separated"), "limit": int(""), "digest": digest,
    });
    let around = json!({
        "memory_id": text("Look only around this memory"),
        "depth": int("Edges away from memory_id; 2"),
    });
    let forgotten = json!({
        "type": "object", "properties": { "id": text(""), "reason": text("") },
        "required": ["id", "reason"],
    });
    json!([
        tool(
            "remember",
            Writes,
            "Record a memory; label is required. The kind defaults to decision. Revise what exists instead of \
                repeating it. If this replaces an older memory, give that in related_to with the relationship supersedes.",
            &[],
            with(
                &fields,
                json!({
                    "domain": text("The project or topic; by default this repository's"),
                    "store": text("project, or a team's store. Only if the user asks to share it"),
                    "session": text("From audit unsaved"),
                    "related_to": { "type": "array", "items": { "anyOf": [text(""), { "type": "object", "properties": { "id": text(""), "relationship": text("") } }] }, "description": "Ids, or {id, relationship}" },
                })
            )
        ),
        tool(
            "revise",
            Writes,
            REVISE,
            &[],
            with(
                &fields,
                json!({
                    "id": text("Required"), "append": text("Add to the description"),
                    "merge_into": text("Merge it into this id"),
                    "domain": text("Move it here; needs reason"),
                    "reason": text("The user's own words for the move"),
                })
            )
        ),
        tool(
            "recall",
            Reads,
            "Get one memory in full, with its edges.",
            &["id"],
            json!({ "id": text("") })
        ),
        tool(
            "search",
            Reads,
            "Find memories, best first. A question works as a query. Each hit has a snippet with its match; \
                recall gives the whole text.",
            &[],
            json!({
                "query": text("Required unless node_kind is given"), "domain": text(""),
                "limit": int("10"), "from": text("sessions: search past conversations"),
                "exact": flag("Match the query literally, and return whole memories"),
                "memory_id": around["memory_id"], "node_kind": filters["node_kind"],
                "digest": digest,
            })
        ),
        tool(
            "connect",
            Writes,
            "Add an edge between two live memories. supersedes marks its target as replaced.",
            &[],
            json!({
                "from_memory": text(""), "to_memory": text(""),
                "relationship": one_of(Relation::ALL),
                "narrative": text("Why they are connected"),
                "verdict": one_of(&["false_positive", "reconciled", "superseded"]),
                "items": items,
            })
        ),
        tool(
            "disconnect",
            Writes,
            "Remove an edge by the id that recall shows.",
            &["id"],
            json!({ "id": text("") })
        ),
        tool(
            "suggest_connections",
            Reads,
            "List similar memories that this one is not linked to.",
            &["id"],
            json!({ "id": text(""), "limit": int("5") })
        ),
        tool(
            "why_connected",
            Reads,
            "Show the direct edges between two memories. Name each by its id or by part \
                of its text.",
            &[],
            json!({
                "from_id": text(""), "from_label": text(""), "to_id": text(""),
                "to_label": text(""), "domain": text("Narrows the labels"),
            })
        ),
        tool(
            "forget",
            Writes,
            "Archive a memory, or restore one. Archive only after the user has \
                explicitly confirmed it.",
            &["id"],
            json!({
                "id": text(""), "reason": text("Required to archive"), "restore": flag(""),
            })
        ),
        tool(
            "forget_all",
            Writes,
            "Archive several memories, all or nothing, only after the user has \
                explicitly confirmed each.",
            &["items"],
            json!({ "items": { "type": "array", "items": forgotten } })
        ),
        tool(
            "orient",
            Reads,
            "Start here. Gives a domain's rules, timeline, and most significant and \
                recent memories; with no domain, what is recent everywhere.",
            &[],
            json!({
                "domain": text(""),
                "domains": { "type": "array", "items": text(""), "description": "1 to 5, in place of domain" },
                "topic": text("Show what is relevant to this"), "digest": digest,
                "limit": int("Per domain, when none is given; 5"),
            })
        ),
        tool(
            "history",
            Reads,
            "List memories as they happened (effective), or by latest change (modified). With dates, also the past sessions of those days.",
            &[],
            with(
                &with(&filters, around.clone()),
                json!({
                    "order": one_of(&["effective", "modified"]),
                    "important_only": flag("Only those with occurred_at"),
                    "from": text("A date"), "to": text("A date"), "file": text("List the sessions that edited it"),
                    "group_by_domain": flag("With order modified"),
                })
            )
        ),
        tool(
            "significance",
            Reads,
            "Rank the memories of a domain, or around memory_id, by what points to them \
                or by trust.",
            &[],
            with(
                &with(&filters, around),
                json!({
                    "mode": one_of(&["significance", "trust"]), "declared_limit": int("100"),
                    "recency_window": int("Days; 90"),
                })
            )
        ),
        tool(
            "audit",
            Reads,
            "Find memories that may need tidying; ask the user before acting. unsaved goes through past sessions.",
            &["mode"],
            with(
                &filters,
                json!({
                    "mode": one_of(&["stale", "orphans", "archived", "conflicts", "kind_coverage", "unsaved"]),
                })
            )
        ),
        tool(
            "domains",
            Writes,
            "List domains, manage their aliases, or rename one.",
            &[],
            json!({
                "action": one_of(&["list", "add_alias", "remove_alias", "resolve", "rename"]),
                "alias": text(""), "domain": text(""), "name": text("To resolve"),
                "old_domain": text(""), "new_domain": text(""),
            })
        ),
        tool(
            "visualise",
            Reads,
            "Draw a memory's neighbours, or a domain, as a Mermaid flowchart.",
            &[],
            json!({ "memory_id": text(""), "domain": text(""), "limit": int("40") })
        ),
        tool(
            "remind",
            Writes,
            "Manage the user's reminders. add takes name and one of in, at and due; a \
                known name moves that reminder.",
            &[],
            json!({
                "action": one_of(&["add", "list", "snooze", "archive", "unarchive", "remove"]),
                "name": text(""), "in": text("Such as 2h or 3d"), "at": text("A date and time"),
                "due": text("A date"), "domain": text(""),
                "id": text("A slug, or a number from DUE NOW"),
                "duration": text("To snooze for, from now"),
                "archived": flag("List the archived ones"),
            })
        ),
        tool(
            "revisions",
            Reads,
            "Show how a memory, or the whole store, changed: newest first, field by field.",
            &[],
            json!({ "id": text(""), "limit": int("20") })
        ),
    ])
}

/// The replacement for a tool that memoryweb, the server whose tools this one imitates, has retired.
pub fn replacement(tool: &str) -> Option<&'static str> {
    Some(match tool {
        "remember_all" => "remember with items",
        "revise_all" => "revise with items",
        "connect_all" => "connect with items",
        "recent" => "history with order: \"modified\"",
        "restore" => "forget with restore: true",
        "trace" => "why_connected or recall",
        "whats_stale" => "audit with mode: \"stale\"",
        "disconnected" => "audit with mode: \"orphans\"",
        "forgotten" => "audit with mode: \"archived\"",
        "alias" | "alias_domain" | "list_aliases" | "remove_alias" | "resolve_domain"
        | "list_domains" | "rename_domain" => "domains",
        "check_for_updates" => "the package manager that installed memrepo",
        _ => return None,
    })
}
