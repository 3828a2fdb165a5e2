//! What a prompt or a tool's file brings, and how often.

use super::*;

const OPS: [&str; 2] = ["ops.rule", "ops.decision"];
const HINT: &str = "`remember`";

/// A domain with these triggers, a rule, a decision, and memories that no trigger brings.
fn ops(triggers: &str) -> World {
    let w = world(&[
        ("ops.rule", RULE),
        ("ops.decision", DECISION),
        ("ops.document", "kind: document"),
        ("ops.gone", "kind: rule\narchived: true"),
        ("web.rule", RULE),
    ]);
    domain(&w, "ops", triggers);
    w
}

fn ops_if(fires: bool) -> &'static [&'static str] {
    if fires { &OPS } else { &NONE }
}

#[test]
fn keywords_match_whole_words_or_phrases_in_any_case() {
    let w = ops("keywords: [deploy, Blue Green, c++, café, 备份]");
    seed(&w, "ops.note", "title: Deploy note");
    for (prompt, fires) in [
        ("deploy", true),
        ("Can you DEPLOY it?", true),
        ("(deploy), then rest", true),
        ("a blue green switch", true),
        ("a BLUE\n  green switch", true),
        ("port it to C++.", true),
        ("CAFÉ", true),
        ("cafe\u{301}", true),
        ("每天备份数据库", true),
        ("redeploy", false),
        ("the deployment", false),
        ("blue and green", false),
        ("blue greenery", false),
        ("plain c", false),
        ("ops", false),
        ("", false),
    ] {
        eprintln!("{prompt:?}");
        Agent::new(&w).prompt(prompt).brings(ops_if(fires));
    }
}

#[test]
fn a_prompt_that_matches_nothing_prints_nothing() {
    let w = ops("keywords: [deploy]");
    seed(&w, "global.rule", RULE);
    let agent = Agent::new(&w);
    agent.start().brings(&["global.rule"]);
    agent.prompt("Rename this function").is_silent();
    agent.edit("README.md").is_silent();
}

#[test]
fn an_exclude_phrase_holds_back_only_its_own_domain() {
    let w = ops("keywords: [deploy]\nexclude: [dry run]");
    domain(&w, "web", "keywords: [site]");
    let prompt = |prompt| Agent::new(&w).prompt(prompt);
    prompt("Deploy the site as a Dry Run").brings(&["web.rule"]);
    prompt("deploy the laundry runner").brings(&OPS);
}

#[test]
fn a_memory_with_keywords_of_its_own_arrives_only_on_those() {
    for home in ["ops", "global", "loose"] {
        let w = ops("keywords: [deploy]");
        let (rule, decision) = (format!("{home}.keyed"), format!("{home}.chosen"));
        seed(&w, &rule, "kind: rule\nkeywords: [rollback]");
        let lines = "kind: decision\nkeywords: [canary, rollback]\nexclude: [bird]";
        seed(&w, &decision, lines);
        seed(&w, &format!("{home}.placed"), "kind: rule\npaths: [src]");

        let prompt = |prompt| Agent::new(&w).prompt(prompt);
        prompt("deploy").brings(&OPS);
        prompt("a Canary").brings(&[&decision]);
        prompt("a canary bird").brings(&[]);
        prompt("rollback").brings(&[&rule, &decision]);
    }
}

#[test]
fn a_domain_of_another_repository_does_not_fire() {
    let w = ops("keywords: [deploy]\npaths: [src]\nrepos: [shop]");
    for (name, fires) in [("shop", true), ("blog", false)] {
        let repo = code_repo(&w, name);
        let agent = || Agent::new(&w).inside(&repo);
        agent().prompt("deploy").brings(ops_if(fires));
        agent().edit("src/a.rs").brings(ops_if(fires));
    }
}

#[test]
fn path_globs_start_at_the_code_repositorys_root() {
    let w = ops("paths: ['src/db/*.rs', '*.sql', infra/k8s]");
    let repo = code_repo(&w, "shop");
    for (path, fires) in [
        ("src/db/pool.rs", true),
        ("src/../src/db/pool.rs", true),
        ("deep/down/schema.sql", true),
        ("infra/k8s/prod/app.yaml", true),
        ("src/db/deep/pool.rs", false),
        ("vendor/src/db/pool.rs", false),
        ("infra/k8s-old/app.yaml", false),
        ("../elsewhere/src/db/pool.rs", false),
    ] {
        eprintln!("{path}");
        let reply = Agent::new(&w).inside(&repo).edit(path);
        reply.brings(ops_if(fires));
    }
    let below = Agent::new(&w).inside(&repo.join("src"));
    below
        .tool("Read", json!({"path": "db/pool.rs"}))
        .brings(&OPS);
}

#[test]
fn every_hosts_way_to_name_a_file_is_understood() {
    let w = ops("paths: ['src/*.rs']");
    let repo = code_repo(&w, "shop");
    let tool = |name, input| Agent::new(&w).inside(&repo).tool(name, input);
    for key in ["file_path", "path", "notebook_path", "absolute_path"] {
        tool("Any", json!({key: repo.join("src/a.rs")})).brings(&OPS);
    }
    for (line, fires) in [
        ("*** Add File: src/a.rs", true),
        ("*** Update File: src/a.rs", true),
        ("*** Delete File: src/a.rs", true),
        ("*** Move to: src/a.rs", true),
        ("+src/a.rs", false),
    ] {
        let patch = format!("*** Begin Patch\n*** Update File: a.txt\n{line}\n*** End Patch\n");
        tool("apply_patch", json!({"command": patch})).brings(ops_if(fires));
    }
    for input in [
        json!({"file_path": "a.txt", "content": "src/a.rs"}),
        json!({"file_path": 7}),
        Value::Null,
    ] {
        tool("Write", input).is_silent();
    }
}

#[test]
fn a_memory_with_paths_of_its_own_arrives_only_on_those() {
    let w = ops("paths: ['*.rs']");
    seed(&w, "ops.placed", "kind: rule\npaths: ['*.sql']");
    seed(&w, "global.placed", "kind: decision\npaths: ['*.sql']");
    seed(&w, "ops.keyed", "kind: rule\nkeywords: [sql]");
    let repo = code_repo(&w, "shop");
    let edit = |path| Agent::new(&w).inside(&repo).edit(path);
    edit("src/a.rs").brings(&OPS);
    edit("src/a.sql").brings(&["ops.placed", "global.placed"]);
}

#[test]
fn a_memory_arrives_once_in_each_session_whichever_hook_brings_it() {
    let w = ops("keywords: [deploy]\npaths: [src]");
    domain(&w, "web", "always: true\nkeywords: [deploy]");
    let repo = code_repo(&w, "shop");
    let [one, other] = [(); 2].map(|()| Agent::new(&w).inside(&repo));
    one.start().brings(&["web.rule"]);
    other.start().brings(&["web.rule"]);

    one.prompt("deploy").brings(&OPS);
    other.edit("src/a.rs").brings(&OPS);
    for agent in [one, other] {
        agent.prompt("deploy").is_silent();
        agent.edit("src/a.rs").is_silent();
    }
}

#[test]
fn a_memory_arrives_again_when_it_has_changed() {
    let w = ops("keywords: [deploy]");
    let agent = Agent::new(&w);
    agent.prompt("deploy").brings(&OPS);

    w.ok("revise ops.decision --why Walrus");
    let reply = agent.prompt("deploy");
    reply.brings(&["ops.decision"]).says(&["Walrus"]);

    w.append(&path_of("ops.rule"), "Heron\n");
    let reply = agent.prompt("deploy");
    reply.brings(&["ops.rule"]).says(&["Heron"]);
    agent.prompt("deploy").is_silent();
}

#[test]
fn compacting_or_clearing_brings_everything_again_and_resuming_does_not() {
    let w = ops("keywords: [deploy]");
    seed(&w, "global.rule", RULE);
    for (source, again) in [("compact", true), ("clear", true), ("resume", false)] {
        let (agent, bystander) = (Agent::new(&w), Agent::new(&w));
        agent.start().brings(&["global.rule"]);
        agent.prompt("deploy").brings(&OPS);
        bystander.prompt("deploy").brings(&OPS);

        assert_eq!(agent.restart(source).slugs() == ["global.rule"], again);
        agent.prompt("deploy").brings(ops_if(again));
        bystander.prompt("deploy").is_silent();
    }
}

#[test]
fn what_the_cap_left_out_has_not_arrived_yet() {
    let w = ops("keywords: [deploy]");
    for n in 0..15 {
        let slug = format!("ops.long-{n}");
        seed(&w, &slug, RULE);
        w.append(&path_of(&slug), &"Walrus ".repeat(140));
    }
    let agent = Agent::new(&w);
    let count = || agent.prompt("deploy").context.matches("Walrus").count();
    let (first, second) = (count(), count());
    assert!(second > 0);
    assert_eq!(first + second, 15 * 140);
}

#[test]
fn a_superseded_memory_never_arrives() {
    let w = ops("keywords: [deploy]");
    let old = "kind: decision\ntitle: Walrus\nkeywords: [deploy]\npaths: [src]";
    seed(&w, "ops.old", old);
    seed(&w, "ops.older", "kind: rule\ntitle: Walrus");
    let new = "kind: decision\nsupersedes: [ops.old, ops.older]";
    seed(&w, "web.new", new);
    let agent = Agent::new(&w).inside(&code_repo(&w, "shop"));
    agent.edit("src/a.rs").is_silent();
    agent.prompt("deploy").brings(&OPS).omits("Walrus");
}

#[test]
fn a_corrected_memory_comes_with_its_correction() {
    let w = ops("keywords: [deploy]");
    let correction = "kind: correction\ncorrects: ops.decision";
    seed(&w, "web.fix", &format!("{correction}\ntitle: Walrus"));
    let withdrawn = format!("{correction}\ntitle: Heron\narchived: true");
    seed(&w, "web.withdrawn", &withdrawn);
    let reply = Agent::new(&w).prompt("deploy");
    reply.says(&["[ops.decision]", "Walrus"]).omits("Heron");
}

#[test]
fn a_conflicted_memory_is_marked() {
    let w = ops("keywords: [deploy]");
    let marked = || {
        let reply = Agent::new(&w).prompt("deploy");
        let context = reply.brings(&OPS).context.to_lowercase();
        context.contains("conflict")
    };
    assert!(!marked());
    let conflicted = "kind: rule\nconflicts:\n  - field: title\n    other: Theirs";
    seed(&w, "ops.rule", conflicted);
    assert!(marked());
}

#[test]
fn a_prompt_that_reads_like_a_correction_gets_one_line_on_recording_it() {
    let w = world(&[]);
    for (prompt, lines) in [
        ("no, I told you to use tabs", 1),
        ("No, that's wrong. We deploy on Mondays.", 1),
        ("I already told you not to touch that file", 1),
        ("Notice how there is no test for this", 0),
        ("No rush, but add a changelog", 0),
        ("What is wrong with this query?", 0),
    ] {
        let reply = w.unchanged(|| Agent::new(&w).prompt(prompt));
        assert_eq!(reply.context.lines().count(), lines, "{prompt}");
        assert_eq!(reply.context.matches(HINT).count(), lines, "{prompt}");
    }
}

#[test]
fn the_correction_hint_can_be_switched_off() {
    let w = ops("keywords: [deploy]");
    let prompt = || Agent::new(&w).prompt("no, I told you to deploy");
    prompt().brings(&OPS).says(&[HINT]);
    configure(&w, "hooks", "correction_hint", false);
    prompt().brings(&OPS).omits(HINT);
}

#[test]
fn a_correction_of_a_correction_arrives_too() {
    let w = world(&[
        (
            "ops.rule",
            "kind: rule\nkeywords: [walrus]\ncorrects: \"[[ops.second]]\"",
        ),
        ("ops.first", "kind: correction\ncorrects: \"[[ops.rule]]\""),
        (
            "ops.second",
            "kind: correction\ncorrects: \"[[ops.first]]\"",
        ),
    ]);
    Agent::new(&w)
        .prompt("walrus")
        .says(&["ops.rule", "ops.first", "ops.second"]);
}

#[test]
fn a_decision_that_is_not_in_force_is_marked_or_stays_out() {
    let w = world(&[
        (
            "ops.no",
            "kind: decision\nkeywords: [walrus]\nstatus: Rejected",
        ),
        (
            "ops.old",
            "kind: decision\nkeywords: [walrus]\nstatus: superseded",
        ),
    ]);
    Agent::new(&w)
        .prompt("walrus")
        .says(&["(Status: rejected)", "ops.no"])
        .omits("ops.old");
}
