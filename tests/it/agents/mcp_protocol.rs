//! The server as a process: handshakes, the tool list, bad requests and other writers.

use super::*;

const CURRENT: &str = "2026-07-28";

/// Each tool, whether it only reads, and the arguments that existing prompts pass to it.
const TOOLS: [(&str, bool, &str); 18] = [
    (
        "remember",
        false,
        "label domain description why_matters tags occurred_at node_kind related_to keywords items",
    ),
    (
        "revise",
        false,
        "id label description why_matters tags occurred_at node_kind domain reason keywords items",
    ),
    ("recall", true, "id"),
    (
        "search",
        true,
        "query domain limit exact memory_id node_kind digest",
    ),
    (
        "connect",
        false,
        "from_memory to_memory relationship narrative verdict items",
    ),
    ("disconnect", false, "id"),
    ("suggest_connections", true, "id limit"),
    (
        "why_connected",
        true,
        "from_id from_label to_id to_label domain",
    ),
    ("forget", false, "id reason restore"),
    ("forget_all", false, "items"),
    ("orient", true, "domain domains topic digest limit"),
    (
        "history",
        true,
        "order domain memory_id depth tags node_kind limit digest important_only from to \
         group_by_domain",
    ),
    (
        "significance",
        true,
        "domain memory_id depth mode limit declared_limit recency_window tags node_kind digest",
    ),
    ("audit", true, "mode domain limit tags node_kind digest"),
    (
        "domains",
        false,
        "action alias domain name old_domain new_domain",
    ),
    ("visualise", true, "memory_id domain limit"),
    (
        "remind",
        false,
        "action name in at due domain id duration archived",
    ),
    ("revisions", true, "id limit"),
];

/// Adds the `_meta` that the current revision of the protocol sends with each request, in place of a
/// handshake.
fn with_meta(mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": CURRENT,
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    params
}

fn tool_list() -> Value {
    Mcp::new(&World::new()).result("tools/list", json!({}))
}

#[track_caller]
fn tool<'a>(list: &'a Value, name: &str) -> &'a Value {
    let mut tools = list["tools"].as_array().unwrap().iter();
    tools.find(|tool| tool["name"] == name).expect(name)
}

#[track_caller]
fn search(mcp: &mut Mcp, query: &str) -> Vec<String> {
    ids(&mcp.call("search", json!({"query": query}))["nodes"])
}

#[test]
fn every_revision_with_a_handshake_is_served() {
    let w = store(&[("ops.walrus", "")]);
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut mcp = Mcp::spawn(w.cmd("mcp"));
        let hello = mcp.initialize(version);
        assert_eq!(hello["protocolVersion"], version);
        assert_eq!(hello["serverInfo"]["name"], "memrepo");
        assert!(hello["capabilities"]["tools"].is_object(), "{hello}");
        let instructions = text(&hello["instructions"]);
        assert!(instructions.contains("orient") && instructions.len() <= 2048);
        mcp.result("ping", json!({}));
        assert_eq!(search(&mut mcp, "walrus"), ["ops.walrus"]);
    }
}

#[test]
fn the_current_revision_needs_no_handshake_and_discovery_is_optional() {
    let w = store(&[("ops.walrus", "")]);
    for discover in [true, false] {
        let mut mcp = Mcp::spawn(w.cmd("mcp"));
        if discover {
            let found = mcp.result("server/discover", with_meta(json!({})));
            let versions = found["supportedVersions"].as_array().unwrap();
            assert!(versions.contains(&json!(CURRENT)), "{found}");
            assert!(found["capabilities"]["tools"].is_object(), "{found}");
        }
        let list = mcp.result("tools/list", with_meta(json!({})));
        assert_eq!(list["resultType"], "complete");
        assert!(list["ttlMs"].is_u64() && list["cacheScope"].is_string());
        assert_eq!(column(&list["tools"], "name").len(), TOOLS.len());

        let call = json!({"name": "search", "arguments": {"query": "walrus"}});
        let result = mcp.result("tools/call", with_meta(call));
        assert_eq!(result["resultType"], "complete");
        assert!(text(&result["content"][0]["text"]).contains("ops.walrus"));
    }
}

#[test]
fn the_list_names_every_tool_and_argument_within_16_kb() {
    let list = tool_list();
    let size = list.to_string().len();
    assert!(size <= 16_000, "{size} bytes");
    assert_eq!(column(&list["tools"], "name").len(), TOOLS.len());
    for (name, _, arguments) in TOOLS {
        let tool = tool(&list, name);
        // Claude Code cuts a longer description.
        assert!((1..=2048).contains(&text(&tool["description"]).len()));
        assert_eq!(tool["inputSchema"]["type"], "object", "{name}");
        for argument in arguments.split(' ') {
            let schema = &tool["inputSchema"]["properties"][argument];
            assert!(schema.is_object(), "{name} lacks {argument}");
        }
    }
}

#[test]
fn tools_say_whether_they_only_read_and_that_none_destroys() {
    let list = tool_list();
    let hint = |name, hint| &tool(&list, name)["annotations"][hint];
    for (name, reads, _) in TOOLS {
        assert_eq!(*hint(name, "readOnlyHint"), reads, "{name}");
        assert_eq!(*hint(name, "destructiveHint"), false, "{name}");
    }
}

#[test]
fn descriptions_say_what_needs_the_users_word() {
    let list = tool_list();
    for (name, words) in [
        ("revise", "occurred_at today confirm verbatim orient"),
        ("forget", "user"),
        ("forget_all", "user"),
    ] {
        let description = text(&tool(&list, name)["description"]).to_lowercase();
        for word in words.split(' ') {
            assert!(description.contains(word), "no {word:?} in {description}");
        }
    }
}

#[test]
fn a_bad_request_gets_an_error_and_the_server_carries_on() {
    let (w, mut mcp) = serve(&[("ops.walrus", "")]);
    let arguments = json!({"label": "Big", "domain": "ops", "description": "x".repeat(16 << 20)});
    let params = json!({"name": "remember", "arguments": arguments});
    let oversized = json!({"jsonrpc": "2.0", "id": 0, "method": "tools/call", "params": params});
    for (line, code) in [
        (&b"not json"[..], -32700),
        (br#"{"jsonrpc": "2.0", "id": 0, "method": "#, -32700),
        (b"\xff\xfe", -32700),
        (oversized.to_string().as_bytes(), -32600),
        (br#"{"jsonrpc": "2.0", "id": 0, "method": "no"}"#, -32601),
    ] {
        w.unchanged(|| {
            mcp.send(line);
            assert_eq!(mcp.receive()["error"]["code"], code);
        });
        assert_eq!(search(&mut mcp, "walrus"), ["ops.walrus"]);
    }
    for line in ["7", r#"{"jsonrpc": "2.0", "id": 0, "method": 7}"#] {
        mcp.send(line);
        assert!(mcp.receive()["error"]["code"].is_i64(), "{line}");
    }
    mcp.send(r#"{"jsonrpc": "2.0", "method": "notifications/unknown"}"#);
    assert_eq!(search(&mut mcp, "walrus"), ["ops.walrus"]);
}

#[test]
fn a_malformed_line_before_the_handshake_does_not_stop_the_server() {
    let w = store(&[("ops.walrus", "")]);
    let mut mcp = Mcp::spawn(w.cmd("mcp"));
    mcp.send("not json");
    assert_eq!(mcp.receive()["error"]["code"], -32700);
    mcp.initialize("2025-11-25");
    assert_eq!(search(&mut mcp, "walrus"), ["ops.walrus"]);
}

#[test]
fn an_unknown_argument_or_a_wrong_type_fails_and_null_is_as_omitted() {
    let (_w, mut mcp) = serve(&[("ops.walrus", "")]);
    for (name, _, _) in TOOLS {
        mcp.fails(name, json!({"colour": "red"}), "colour");
    }
    mcp.fails("search", json!({"query": "x", "limit": true}), "limit");
    mcp.fails("search", json!({"query": ["x"]}), "query");
    let found = mcp.call("search", json!({"query": "walrus", "domain": null}));
    assert_eq!(ids(&found["nodes"]), ["ops.walrus"]);

    for name in ["orient", "history", "domains"] {
        let result = mcp.result("tools/call", json!({"name": name}));
        assert_ne!(result["isError"], true, "{result}");
    }
}

#[test]
fn a_retired_name_fails_and_names_its_replacement() {
    let (_w, mut mcp) = serve(&[]);
    for (old, new) in [
        ("no_such_tool", "no_such_tool"),
        ("remember_all", "items"),
        ("revise_all", "items"),
        ("connect_all", "items"),
        ("recent", "history"),
        ("restore", "forget"),
        ("trace", "why_connected"),
        ("whats_stale", "audit"),
        ("disconnected", "audit"),
        ("forgotten", "audit"),
        ("alias", "domains"),
        ("rename_domain", "domains"),
    ] {
        mcp.fails(old, json!({}), new);
    }
    mcp.fails("revise", json!({"updates": []}), "items");
    mcp.fails("revise", json!({"decision_type": "x"}), "node_kind");
    mcp.fails("connect", json!({"from_node": "x"}), "from_memory");
}

#[test]
fn the_server_ends_when_stdin_closes() {
    let (_w, mut mcp) = serve(&[]);
    drop(mcp.child.stdin.take());
    wait_for("the exit", || mcp.child.try_wait().unwrap().is_some());
    assert!(mcp.child.wait().unwrap().success());
}

#[test]
fn the_first_write_creates_the_default_store() {
    let w = World::empty();
    let mut mcp = Mcp::new(&w);
    mcp.result("tools/list", json!({}));
    assert!(!w.store.exists());
    mcp.call("remember", json!({"label": "Walrus", "domain": "ops"}));
    assert_eq!(w.slugs("list"), ["ops.walrus"]);
}

#[test]
fn the_very_next_request_sees_a_hand_edit() {
    let (w, mut mcp) = serve(&[("ops.a", "")]);
    // Edits of one size, as fast as they come, are the hardest to notice.
    for n in 10..40 {
        seed(&w, "ops.a", &format!("why: word{n}"));
        assert_eq!(search(&mut mcp, &format!("word{n}")), ["ops.a"]);
    }
    seed(&w, "web.walrus", "");
    assert_eq!(search(&mut mcp, "walrus"), ["web.walrus"]);
    w.write("web/new/deep/plain.md", "Heron\n");
    assert_eq!(search(&mut mcp, "heron").len(), 1);
    w.append("web/new/deep/plain.md", "Otter\n");
    assert_eq!(search(&mut mcp, "otter").len(), 1);

    fs::rename(w.path("web"), w.path("site")).unwrap();
    let moved = mcp.call("recall", json!({"id": "web.walrus"}));
    assert_eq!(moved["node"]["domain"], "site");
    w.append("site/new/deep/plain.md", "Puffin\n");
    assert_eq!(search(&mut mcp, "puffin").len(), 1);
    w.remove("site/web.walrus.md");
    assert_eq!(search(&mut mcp, "walrus"), NONE);
}

#[test]
fn the_server_sees_and_keeps_other_processes_commits() {
    let (w, mut mcp) = serve(&[]);
    mcp.call("remember", json!({"label": "Walrus", "domain": "ops"}));
    w.learn("ops", "Heron");
    assert_eq!(search(&mut mcp, "heron"), ["ops.heron"]);
    seed(&w, "ops.otter", "");
    w.git_commit();
    w.git("gc -q");
    w.ok("index --rebuild");

    let puffin = json!({"label": "Puffin", "domain": "ops"});
    one_commit(&w, || mcp.call("remember", puffin));
    assert_eq!(w.git("ls-tree --name-only HEAD:ops").lines().count(), 4);
    assert_eq!(search(&mut mcp, "otter"), ["ops.otter"]);
}

#[test]
fn two_servers_and_the_command_line_lose_none_of_each_others_writes() {
    let w = World::new();
    let before = w.commits();
    thread::scope(|scope| {
        for name in ["First", "Second"] {
            let mut mcp = Mcp::new(&w);
            scope.spawn(move || {
                for n in 0..20 {
                    let label = format!("{name} {n}");
                    mcp.call("remember", json!({"label": label, "domain": "ops"}));
                }
            });
        }
        for n in 0..20 {
            w.learn("ops", &format!("Third {n}"));
        }
    });
    assert_eq!(w.slugs("list").len(), 60);
    assert_eq!(w.commits(), before + 60);
    w.assert_clean();
}
