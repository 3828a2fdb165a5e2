//! What a user and their agents get from past sessions.

use super::*;
use crate::web::Site;

/// Writes past sessions: one in February in which the pool ran out, and one yesterday that stopped at the
/// tax.
fn history(w: &World, shop: &Path) {
    Claude::new(w, shop, "february", "2026-02-03T10:00:00Z")
        .with("gitBranch", "pool")
        .asks("Good morning")
        .says("Hello.")
        .asks("Checkout hangs under load")
        .runs("pytest", "Exit code 1\ncollecting\nerror: pool exhausted")
        .edits("src/pool.py")
        .runs("pytest", "3 passed")
        .runs(
            "git commit -am Release",
            "[pool 1a2b3c4] Release each connection",
        )
        .says("Connections leaked on <b>timeouts</b>.");
    Claude::new(w, shop, "yesterday", YESTERDAY)
        .asks("Add coupons to the cart")
        .edits("src/cart.py")
        .says("Coupons work.")
        .asks("thats it for today. tomorrow tax")
        .says("The tax rates are still to do.");
}

#[test]
fn a_new_user_agrees_and_finds_the_exchange_that_fixed_it() {
    let w = World::new();
    let shop = repo(&w, "shop");
    history(&w, &shop);
    w.ok("setup claude-code").prints("would keep a digest");
    Agent::new(&w).inside(&shop).start().omits("tax");
    w.ok("sessions --all").warns("not kept");
    assert!(!digests(&w).exists() && kept(&w).is_empty());

    w.ok("setup claude-code --yes").prints("2 past sessions");
    let hits = w.json("recall 'pool exhausted' --from sessions");
    let hit = &hits[0];
    assert_eq!(
        [
            &hit["session"],
            &hit["agent"],
            &hit["branch"],
            &hit["files"]
        ],
        [
            &json!("february"),
            &json!("claude-code"),
            &json!("pool"),
            &json!(["src/pool.py"])
        ]
    );
    w.ok("recall 'pool exhausted' --from sessions")
        .prints("2026-02-03 10:00  claude-code in shop on pool")
        .prints("error: pool exhausted");
    let show = w.cmd("show").arg(text(&hit["id"])).ok();
    show.prints("> Checkout hangs")
        .prints("Failed, and passed later: pytest")
        .prints("Committed: 1a2b3c4 Release")
        .omits("Good morning");
    for left_out in ["Private musing", "File content", "3 passed"] {
        assert!(!kept(&w).contains(left_out), "{left_out}");
    }
    let plain = w.ok("recall 'pool exhausted' --json");
    assert_eq!(plain.warns("sessions match too").json(), json!([]));

    w.ok("setup claude-code --remove")
        .prints("delete that folder");
    w.ok("config get sessions.keep").prints("false");
}

#[test]
fn the_next_agent_is_told_where_the_work_stopped_on_its_repository_and_branch() {
    let (w, shop) = keeper();
    history(&w, &shop);
    let later = "2026-03-12T08:00:00Z";
    Claude::new(&w, &shop, "script", later)
        .with("entrypoint", "sdk-cli")
        .asks("Write a commit message");
    Claude::new(&w, &shop, "branch", later)
        .with("gitBranch", "fonts")
        .asks("Change the fonts");
    Claude::new(&w, &shop, "beside", "2026-03-12T16:43:00Z").asks("Rename the orders table");
    let start = Agent::new(&w)
        .in_host("codex")
        .inside(&shop.join("src"))
        .start();
    start.says(&[
        "Wed 2026-03-11 17:00, claude-code on main",
        "tomorrow tax",
        "still to do",
        "memrepo show sessions:",
        "may still be running",
    ]);
    start.omits("commit message").omits("fonts").omits("orders");
    Agent::new(&w)
        .inside(&repo(&w, "blog"))
        .start()
        .omits("sessions:");
    Agent::new(&w)
        .inside(&shop)
        .restart("clear")
        .says(&["orders table"]);

    let long = "Ünd so weiter. ".repeat(2_000);
    Claude::new(&w, &shop, "long", "2026-03-12T09:00:00Z")
        .asks(&long)
        .says(&long);
    let context = Agent::new(&w).inside(&shop).start().context;
    let part = context
        .split("\n\n")
        .find(|part| part.starts_with("The last session"))
        .unwrap();
    assert!(
        part.contains("weiter") && (550..=600).contains(&part.chars().count()),
        "{part}"
    );
}

#[test]
fn a_compaction_brings_back_the_requests_files_and_open_failures() {
    let (w, shop) = keeper();
    history(&w, &shop);
    let mut session =
        Claude::new(&w, &shop, "own", "2026-03-12T15:00:00Z").asks("Port the cart to Rust");
    session = session
        .runs("make lint", "Exit code 1\nerror: unused import")
        .runs("make lint", "");
    for step in 0..40 {
        session = session
            .asks(&format!("Step {step}. {}", "Go on. ".repeat(80)))
            .edits(&format!("src/part{step}.rs"));
    }
    session.runs("make", "Exit code 2\nerror: no rule for cart.o");
    let reply = Agent::new(&w)
        .with_id("own")
        .inside(&shop)
        .restart("compact");
    reply
        .says(&[
            "Port the cart",
            "Step 39",
            "src/part39.rs",
            "no rule for cart.o",
        ])
        .omits("unused import")
        .omits("tomorrow tax");
    let part = reply
        .context
        .split("\n\n")
        .find(|part| part.starts_with("This session"))
        .unwrap();
    assert!(part.chars().count() <= 1_500, "{part}");
}

#[test]
fn the_list_is_a_diary_that_an_agent_and_a_browser_can_read_too() {
    let (w, shop) = keeper();
    history(&w, &shop);
    Claude::new(&w, &repo(&w, "blog"), "elsewhere", YESTERDAY)
        .asks("Checkout hangs under load")
        .edits("src/cart.py");
    let sessions = |args: &str| column(&w.cmd(args).cwd(&shop).json(), "session");
    assert_eq!(sessions("sessions"), ["yesterday", "february"]);
    assert_eq!(sessions("sessions --until 2026-02-03"), ["february"]);
    assert_eq!(sessions("sessions --file src/cart.py"), ["yesterday"]);
    assert_eq!(
        sessions("sessions --all --since 7d"),
        ["yesterday", "elsewhere"]
    );
    assert_eq!(
        sessions("recall 'checkout hangs' --from sessions"),
        ["february", "elsewhere"]
    );
    let week = w.cmd("sessions --since 7d").cwd(&shop).ok();
    week.prints("Wednesday, 2026-03-11\n  17:00 to 17:00  claude-code on main, 2 prompts")
        .prints("Edited: src/cart.py");

    let mut mcp = Mcp::connect(w.cmd("mcp").cwd(&shop));
    for arguments in [
        json!({"from": "2026-03-11", "to": "2026-03-11"}),
        json!({"file": "src/cart.py"}),
    ] {
        assert_eq!(
            column(&mcp.call("history", arguments)["sessions"], "session"),
            ["yesterday"]
        );
    }
    let hit = mcp.call(
        "search",
        json!({"query": "leaked connections", "from": "sessions"}),
    )["nodes"][0]
        .take();
    let read = mcp.call("recall", json!({"id": hit["id"]}));
    assert!(
        text(&read["node"]["description"]).starts_with("## Turn 2, 2026-02-03")
            && text(&read["note"]).contains("quotes")
    );

    let site = Site::new(&w);
    assert!(site.get("/sessions").body.contains("Add coupons"));
    let found = site.get("/sessions?q=leaked").body;
    assert!(found.contains("#turn-2") && !found.contains("Add coupons"));
    let page = site.get("/sessions/february").body;
    assert!(page.contains("Connections leaked") && !page.contains("<b>"));
}

#[test]
fn an_agent_goes_through_what_is_unsaved_and_each_memory_leads_to_its_words() {
    let (w, shop) = keeper();
    fs::write(shop.join("CLAUDE.md"), "Indent Makefiles with tabs.").unwrap();
    w.learn("shop", "Money is stored as integer cents");
    Claude::new(&w, &shop, "old", YESTERDAY)
        .asks("Bump it. We are prerelease, we only do patch releases")
        .asks("Fix the footer")
        .asks("Always indent Makefiles with tabs")
        .asks("We always store money as integer cents")
        .asks("Never deploy the gateway on Fridays")
        .calls("mcp__memrepo__remember", json!({}))
        .gets("Saved")
        .asks("I prefer squashed merges");
    let mut mcp = Mcp::connect(w.cmd("mcp").cwd(&shop));
    let prompt = mcp.result("prompts/list", json!({}))["prompts"][0]["name"].take();
    assert!(
        mcp.result("prompts/get", json!({"name": prompt}))
            .to_string()
            .contains("unsaved")
    );
    let mut batch =
        || mcp.call("audit", json!({"mode": "unsaved", "limit": 1}))["candidates"].take();
    let [first, second, third] = [batch(), batch(), batch()];
    assert_eq!(
        [column(&first, "text"), column(&third, "text")],
        [vec!["I prefer squashed merges"], vec![]]
    );
    mcp.call(
        "remember",
        json!({"label": "Only patch releases", "session": second[0]["id"]}),
    );
    w.ok("review")
        .prints("Saved after the prompt \"Bump it. We are prerelease");

    let now = Claude::new(&w, &shop, "present", "2026-03-12T16:40:00Z")
        .asks("No, totals are rounded once");
    Agent::new(&w)
        .with_id("present")
        .inside(&shop)
        .prompt("No, totals are rounded once");
    w.cmd("learn 'Round totals once'")
        .cwd(&shop)
        .env("MEMREPO_AGENT", "claude-code")
        .ok();
    Claude {
        time: "2026-03-12T16:50:00Z".parse().unwrap(),
        ..now
    }
    .asks("Now the footer");
    let saved = w.json("show shop.round-totals-once");
    assert_eq!(
        (text(&saved["session"]), text(&saved["origin"]["asked"])),
        ("present", "No, totals are rounded once")
    );

    w.program("git", "init -q --bare -b main team.git").ok();
    w.ok("store add team team.git");
    w.ok("share shop.round-totals-once --to team");
    assert_eq!(
        w.json("show team:shop.round-totals-once")["session"],
        Value::Null
    );
}
