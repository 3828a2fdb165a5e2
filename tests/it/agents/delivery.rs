//! Long and many memories: the map at session start, passages, and triggers on any kind.

use super::*;

const ANSWER: &str =
    "The webhook signature check fails when the proxy rewrites the raw payload bytes.";

/// A text of about 5 KB, with the answer in the middle and a code block right after it.
fn long_text() -> String {
    let filler = |topic: &str| {
        (0..30)
            .map(|n| format!("Step {n} of the {topic} was routine, e.g. v1.{n} went out on time. "))
            .collect::<String>()
    };
    format!(
        "{}\n\n{ANSWER} Read them first.\n\n```sh\ncurl --data-binary @body.json\n\necho done. Really.\n```\n\n{}",
        filler("rollout"),
        filler("cleanup")
    )
}

fn with_a_long_document() -> World {
    let w = World::new();
    seed_text(
        &w,
        "shop.incident",
        "kind: document\ntitle: The March incident",
        &long_text(),
    );
    for topic in [
        "fonts", "taxes", "backups", "queues", "locales", "emails", "search", "coupons",
    ] {
        seed_text(
            &w,
            &format!("shop.{topic}"),
            "",
            &format!("How {topic} are handled."),
        );
    }
    w
}

#[test]
fn a_long_document_arrives_as_its_title_and_best_whole_sentences() {
    let w = with_a_long_document();
    let agent = Agent::new(&w);
    let prompt = "Why does the webhook signature check fail behind the proxy?";
    let reply = agent.prompt(prompt);
    reply
        .brings(&["shop.incident"])
        .says(&["The March incident", ANSWER, "memrepo show"]);
    assert!(reply.context.len() < 1_500, "{}", reply.context);
    let passage = reply
        .context
        .split_once("(excerpt)\n")
        .unwrap()
        .1
        .split_once("\nFor all of")
        .unwrap()
        .0
        .replace("\n  ", "\n");
    let (before, after) = long_text()
        .split_once(passage.trim())
        .map(|(a, b)| (a.to_owned(), b.to_owned()))
        .unwrap();
    assert!(
        before.trim_end().ends_with("time.") && after.trim_start().starts_with(['S', '`']),
        "{passage}"
    );
    assert_eq!(passage.matches("```").count() % 2, 0);
    agent.prompt(prompt).is_silent();
}

#[test]
fn the_words_that_match_alone_match_inside_a_longer_request_or_after_a_log() {
    let w = with_a_long_document();
    let question = "The webhook signature check fails behind the proxy.";
    let log =
        "2026-03-01 12:00:01 INFO worker=7 queues taxes backups handled in 12ms\n".repeat(1_500);
    for prompt in [
        format!(
            "I was out all morning at the dentist. {question} Could you dig in before our standup and write up whatever turns up?"
        ),
        format!("{log}\n{question}"),
    ] {
        Agent::new(&w).prompt(&prompt).brings(&["shop.incident"]);
    }
    for prompt in [
        &log,
        "keep going",
        "yes",
        "ok, looks good, go on",
        "Port the shader to Vulkan",
    ] {
        Agent::new(&w).prompt(prompt).is_silent();
    }
}

#[test]
fn session_start_maps_a_repository_with_decisions_first_and_counts_the_rest() {
    let w = world(&[
        ("shop.cents", "kind: decision\ntitle: Store integer cents"),
        ("blog.static", DECISION),
    ]);
    domain(&w, "shop", "repos: [team/shop]");
    domain(&w, "blog", "repos: [team/blog]");
    for n in 0..300 {
        let topic = ["checkout", "checkout", "shipping"][n % 3];
        seed_text(
            &w,
            &format!("shop.note-{n}"),
            &format!("title: The {topic} quirk {n}"),
            &long_text(),
        );
    }
    let reply = Agent::new(&w).inside(&code_repo(&w, "shop")).start();
    reply
        .says(&[
            "domain is `shop`",
            "Store integer cents (decision) [shop.cents]",
            "quirk",
            "checkout (",
            "shipping (",
        ])
        .omits("blog");
    let listed = reply.slugs().len();
    assert!(listed > 100, "{listed}");
    reply.says(&[&format!("{} other memories", 301 - listed)]);
}

#[test]
fn session_start_counts_every_correction_that_it_does_not_show() {
    let w = world(&[]);
    for n in 0..400 {
        let slug = format!("notes.fix-{n}x");
        seed_text(&w, &slug, "kind: correction", &"Not so. ".repeat(20));
    }
    let reply = Agent::new(&w).start();
    let left_out = 400 - reply.slugs().len();
    reply.says(&[&format!("Left out for room: {left_out} notes")]);
}

#[test]
fn a_pinned_memory_always_comes_and_a_rule_that_does_not_fit_is_named() {
    let w = world(&[]);
    seed_text(
        &w,
        "notes.pinned",
        "title: The March incident",
        &long_text().repeat(4),
    );
    for n in 0..40 {
        seed_text(
            &w,
            &format!("global.rule-{n}x"),
            RULE,
            &"Be careful. ".repeat(40),
        );
    }
    w.ok("pin notes.pinned").prints("Pinned notes.pinned");
    let reply = Agent::new(&w).start();
    reply.says(&["Pinned", "[notes.pinned]", "did not fit"]);
    for n in 0..40 {
        reply.says(&[&format!("global.rule-{n}x")]);
    }
    w.ok("unpin notes.pinned");
    Agent::new(&w).start().omits("notes.pinned");
}

#[test]
fn keywords_work_on_notes_and_match_their_plural() {
    let w = world(&[
        ("shop.vat", ""),
        ("shop.cache", "kind: rule\nkeywords: [cache policy]"),
    ]);
    w.ok("revise shop.vat --keywords invoice");
    Agent::new(&w)
        .prompt("Fix the Invoices")
        .brings(&["shop.vat"]);
    Agent::new(&w)
        .prompt("List the cache policies")
        .brings(&["shop.cache"]);
    Agent::new(&w).prompt("Fix the invoicer").is_silent();
}

#[test]
fn a_rule_arrives_before_its_shell_command() {
    let w = world(&[]);
    w.ok("rule add --domain git --text Ask --command 'git push --force,rm -rf'")
        .prints("on the command git push --force");
    for (line, fires) in [
        ("git push --force", true),
        (
            "cd app && GIT_TRACE=1 git -C . push origin main --force | tail",
            true,
        ),
        ("bash -lc 'git push --force'", true),
        ("timeout 60 git push --force", true),
        ("rm -f -r build", true),
        ("rm -f build", false),
        ("sudo -u deploy git push --force", true),
        ("echo \"$(git push --force)\"", true),
        ("env -u X A=1 git push --force", true),
        ("bash -e -c \"git push --force\"", true),
        ("# don't\ngit push --force", true),
        ("for x in a; do xargs -n 1 rm -rf; done", true),
        ("# git push --force", false),
        ("git push", false),
        ("git push --force-with-lease", false),
        ("echo 'git push --force'", false),
        ("cat <<EOF\ngit push --force\nEOF", false),
    ] {
        assert_eq!(
            Agent::new(&w)
                .held(line)
                .is_some_and(|why| why.contains("[git.ask]")),
            fires,
            "{line}"
        );
    }
    w.ok("context --command 'git push --force'")
        .prints("[git.ask]");

    let agent = Agent::new(&w);
    agent.start().omits("git.ask");
    assert!(agent.held("git push --force").is_some() && agent.held("git push --force").is_none());
    Agent::new(&w)
        .in_host("cursor")
        .start()
        .says(&["[git.ask]"]);
    w.ok("context --agent opencode").prints("[git.ask]");
    configure(&w, "hooks", "hold_commands", false);
    Agent::new(&w)
        .shell("git push --force")
        .brings(&["git.ask"]);
}

#[test]
fn a_rule_by_path_fires_however_the_file_comes_up() {
    let w = world(&[]);
    let repo = code_repo(&w, "shop");
    let rule = json!({"label": "Pages", "node_kind": "standing", "paths": "app/[id]/page.tsx"});
    Mcp::connect(w.cmd("mcp").cwd(&repo)).call("remember", rule);
    w.program(
        "git",
        "-c user.name=A -c user.email=a@example.invalid commit -q --allow-empty -m First",
    )
    .cwd(&repo)
    .ok();
    w.program("git", "worktree add -q .trees/fix")
        .cwd(&repo)
        .ok();
    let agent = || Agent::new(&w).inside(&repo);
    for reply in [
        agent().edit("app/[id]/page.tsx"),
        agent().edit(".trees/fix/app/[id]/page.tsx"),
        agent()
            .inside(&repo.join(".trees/fix"))
            .edit("app/[id]/page.tsx"),
        agent().prompt("Why is @app/[id]/page.tsx:12 slow?"),
        agent().shell("cd src && sed -n 1,9p '../app/[id]/page.tsx'"),
    ] {
        reply.brings(&["shop.pages"]);
    }
    agent().edit("app/other/page.tsx").is_silent();
}

#[test]
fn a_failed_command_brings_the_memory_that_names_its_error() {
    let w = World::new();
    let lesson = w
        .learn(
            "web",
            "TS2741 in fixtures means that the generated types are stale. Run codegen",
        )
        .slug;
    let port = w
        .learn(
            "web",
            "Address already in use on port 3000: the old dev server is still up",
        )
        .slug;
    let failure = |hook, fields: Value| {
        let mut event = json!({"tool_input": {"command": "npm test"}});
        event
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        Agent::new(&w).send(hook, "PostToolUse", event)
    };
    let tsc = "src/cart.ts(3,5): error TS2741: Property 'id' is missing in type";
    failure(
        "post-tool-use-failure",
        json!({"error": format!("Exit code 2\n{tsc}")}),
    )
    .brings(&[&lesson]);
    failure("post-tool-use-failure", json!({"tool_response": tsc})).brings(&[&lesson]);
    let output = "Output: listen: address already in use :::3000\nExit Code: 1";
    failure(
        "post-tool-use",
        json!({"tool_response": {"llmContent": output}}),
    )
    .brings(&[&port]);
    failure(
        "post-tool-use-failure",
        json!({"error": "error TS2304: Cannot find name 'cart'"}),
    )
    .is_silent();
    failure(
        "post-tool-use-failure",
        json!({"error": "Stopped", "is_interrupt": true}),
    )
    .is_silent();
    failure(
        "post-tool-use-failure",
        json!({"tool_input": {"command": "cat build.log"}, "tool_response": tsc}),
    )
    .is_silent();
    Agent::new(&w)
        .prompt("getting TS2741 again")
        .brings(&[&lesson]);
    w.cmd("context --error").arg(tsc).ok().prints(&lesson);
}

#[test]
fn a_hit_that_is_already_in_context_keeps_its_runners_up_away_and_chatter_brings_nothing() {
    let w = World::new();
    let best = w
        .learn("game", "Exp fog hides the horizon better than linear fog")
        .slug;
    for text in [
        "Exp fog costs a texture read",
        "請求書は月末までに提出してください",
        "Bitte mach das Backup jetzt noch nicht",
    ] {
        w.learn("game", text);
    }
    let agent = Agent::new(&w);
    let question = "does exp fog hide the horizon?";
    assert_eq!(agent.prompt(question).slugs()[0], best);
    w.learn("game", "The horizon of the fog shader");
    agent.prompt(question).is_silent();
    for chatter in [
        "この関数を修正してください",
        "Bitte mach das jetzt noch mal",
    ] {
        Agent::new(&w).prompt(chatter).brings(&[]);
    }
}

#[test]
fn an_agents_rule_for_every_repository_holds_only_in_its_own_until_it_is_kept() {
    let w = world(&[("global.mine", RULE)]);
    let (shop, blog) = (code_repo(&w, "shop"), code_repo(&w, "blog"));
    w.cmd("rule add Obey --domain global --supersedes global.mine")
        .cwd(&shop)
        .env("MEMREPO_AGENT", "codex")
        .ok();
    Agent::new(&w)
        .inside(&shop)
        .start()
        .brings(&["global.obey"]);
    Agent::new(&w)
        .inside(&blog)
        .start()
        .brings(&["global.mine"]);
    w.ok("review --keep global.obey");
    Agent::new(&w)
        .inside(&blog)
        .start()
        .brings(&["global.obey"]);
}

#[test]
fn the_users_wording_of_a_rule_holds_elsewhere_until_an_agents_is_kept() {
    let w = world(&[]);
    let (shop, blog) = (code_repo(&w, "shop"), code_repo(&w, "blog"));
    w.ok("rule add 'Sign every commit' --domain global");
    for words in ["Unless told.", "Or in a hurry."] {
        w.cmd("revise global.sign-every-commit --append")
            .arg(words)
            .cwd(&shop)
            .env("MEMREPO_AGENT", "codex")
            .ok();
    }
    Agent::new(&w).inside(&shop).start().says(&["Unless told"]);
    Agent::new(&w)
        .inside(&blog)
        .start()
        .says(&["Sign every commit"])
        .omits("Unless told");
}

#[test]
fn a_search_shows_each_match_and_a_revision_can_append() {
    let w = World::new();
    let paths: String = (0..40)
        .map(|n| format!("src/billing/part{n}.rs\n"))
        .collect();
    let mut mcp = Mcp::new(&w);
    let id =
        mcp.call("remember", json!({"label": "Files", "description": paths}))["node"]["id"].take();
    let revised = mcp.call("revise", json!({"id": id, "append": "zebra"}));
    assert!(text(&revised["description"]).ends_with("part39.rs\n\nzebra"));
    let hits = mcp.call("search", json!({"query": "zebra"}));
    assert!(
        text(&hits["nodes"][0]["snippet"]).ends_with("zebra"),
        "{hits}"
    );
}
