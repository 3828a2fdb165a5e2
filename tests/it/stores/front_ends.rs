//! The hooks, the MCP tools and the web view, with more than one store.

use super::*;
use crate::agents::ids;
use crate::web::Site;

fn member() -> (Host, World, PathBuf) {
    let (host, w) = (Host::new(), user("member"));
    let team = host.add(&w, "team");
    (host, w, team)
}

#[test]
fn the_tools_read_and_change_every_store() {
    let (_host, w, team) = member();
    let mut mcp = Mcp::new(&w);
    mcp.call(
        "remember",
        json!({"label": "Heron wades", "domain": "birds", "store": "team"}),
    );
    mcp.call("remember", json!({"label": "Heron flies", "domain": "birds", "related_to": ["team:birds.heron-wades"]}));
    let found = mcp.call("search", json!({"query": "heron"}));
    assert_eq!(
        sorted(ids(&found["nodes"])),
        ["birds.heron-flies", "team:birds.heron-wades"]
    );
    let recalled = mcp.call("recall", json!({"id": "team:birds.heron-wades"}));
    assert_eq!(recalled["node"]["store"], "team");
    assert_eq!(
        column(&recalled["edges"], "from_memory"),
        ["birds.heron-flies"]
    );
    assert!(
        mcp.prose("orient", json!({"domain": "birds"}))
            .contains("team:birds.heron-wades")
    );

    mcp.call(
        "revise",
        json!({"id": "team:birds.heron-wades", "description": "In ponds"}),
    );
    assert!(git_in(&w, &team, "show HEAD").contains("In ponds"));
    replace(&team.join("birds/birds.heron-wades.md"), "ponds", "marshes");
    assert_eq!(
        ids(&mcp.call("search", json!({"query": "marshes"}))["nodes"]),
        ["team:birds.heron-wades"]
    );
    mcp.prose(
        "forget",
        json!({"id": "team:birds.heron-wades", "reason": "Old"}),
    );
    assert_eq!(
        names(&w.json("list --archived")),
        ["team:birds.heron-wades"]
    );
    mcp.fails(
        "remember",
        json!({"label": "Tern", "store": "guild"}),
        "guild",
    );
}

#[test]
fn a_batch_never_carries_a_private_item_into_a_shared_store() {
    let (_host, w, _) = member();
    let items = json!([{"label": "Heron", "domain": "birds", "store": "team"}, {"label": "Quokka", "domain": "hr"}]);
    Mcp::new(&w).fails("remember", json!({"items": items}), "store");
    assert_eq!(w.slugs("list"), [""; 0]);
}

#[test]
fn rules_come_first_and_no_store_crowds_out_another() {
    for crowded in [0, 1] {
        let (_host, w, team) = member();
        let stores = [&w.store, &team];
        let rule = |store: &Path, name: &str, text: &str| {
            fs::create_dir_all(store.join("global")).unwrap();
            fs::write(
                store.join(format!("global/{name}.md")),
                format!("---\nkind: rule\n---\n{text}\n"),
            )
            .unwrap();
        };
        for n in 0..100 {
            rule(
                stores[crowded],
                &format!("many-{n}"),
                &format!("Step {n}. {}", "Do it well. ".repeat(15)),
            );
        }
        rule(stores[1 - crowded], "one", "Feed the walrus");
        let start = Agent::new(&w).start();
        start.says(&["Feed the walrus"]).says(&["Step "]);
    }
    let (_host, w, _) = member();
    w.decide("global", "Heron wades", "It is hungry");
    w.ok("rule add --domain global --text 'Feed the walrus' --to team");
    Agent::new(&w)
        .start()
        .says(&["Feed the walrus", "Heron wades"]);
}

#[test]
fn triggers_and_prompts_bring_a_team_s_memories() {
    let (_host, w, _) = member();
    let code = code_repo(&w);
    w.ok("rule add --domain db --text 'Never edit a migration' --path 'db/**' --to team");
    w.ok("rule add --domain db --text 'Dump it first' --command 'make reset' --to team");
    w.ok("learn 'The staging cluster reboots on Sundays' --domain ops --to team");
    let agent = Agent::new(&w).inside(&code);
    agent
        .edit("db/1.sql")
        .brings(&["team:db.never-edit-a-migration"]);
    agent.edit("db/2.sql").is_silent();
    assert!(
        agent
            .held("make reset")
            .unwrap()
            .contains("[team:db.dump-it-first]")
    );
    agent
        .prompt("When does the staging cluster reboot?")
        .says(&["reboots on Sundays", "[team:ops."]);
}

#[test]
fn an_agent_s_write_to_a_shared_store_waits_for_its_own_user_s_review() {
    let (host, w, _) = member();
    Mcp::new(&w).call(
        "remember",
        json!({"label": "Heron", "domain": "birds", "store": "team"}),
    );
    w.ok("review").prints("team:birds.heron");
    w.ok("review --keep-all");
    w.ok("review").prints("Nothing waits");
    w.ok("sync");
    host.member("other").ok("review").prints("Nothing waits");
}

#[test]
fn the_web_view_shows_every_store() {
    let (_host, w, _) = member();
    w.ok("learn 'Heron wades' --domain birds --to team");
    w.write(
        "birds/birds.tern.md",
        "---\nkind: insight\nslug: birds.tern\n---\nIt follows [[birds.heron-wades]]\n",
    );
    let site = Site::new(&w);
    let link = "/m/team%3Abirds.heron-wades";
    for path in [
        "/",
        "/search?q=heron",
        "/d/birds",
        "/m/birds.tern",
        "/m/birds.tern/graph",
    ] {
        assert!(
            site.get(path).body.contains(link),
            "{path}: {}",
            site.get(path).body
        );
    }
    assert!(site.get(link).body.contains("/m/birds.tern"));
    assert!(site.get(&format!("{link}/history")).body.contains("member"));
}
