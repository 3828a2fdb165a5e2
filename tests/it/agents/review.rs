//! Who wrote a memory, and how a person stays in charge of what agents write.

use super::*;

const USERS_RULES: &str = "Rules that the user has set";
const AGENTS_RULES: &str = "Rules that an agent saved";

fn remember(w: &World, label: &str, kind: &str) {
    Mcp::new(w).call(
        "remember",
        json!({"label": label, "domain": "global", "node_kind": kind}),
    );
}

#[test]
fn an_agents_writes_carry_its_name_and_can_be_listed_apart() {
    let mut w = world(&[]);
    w.learn("ops", "Mine");
    w.set("MEMREPO_NOW", "2030-01-10T00:00:00Z");
    remember(&w, "Theirs", "finding");
    w.cmd("learn Shell --domain ops")
        .env("CLAUDECODE", "1")
        .ok();
    for args in ["show global.theirs", "log", "list"] {
        w.ok(args).prints("test");
    }
    assert_eq!(w.slugs("list --by claude-code"), ["ops.shell"]);
    assert_eq!(w.slugs("list --by me"), ["ops.mine"]);
    for filter in ["--by agents", "--since 7d"] {
        assert_eq!(
            sorted(w.slugs(&format!("list {filter}"))),
            ["global.theirs", "ops.shell"]
        );
        assert_eq!(
            column(&w.json(&format!("log {filter}")), "by"),
            ["claude-code", "test"]
        );
    }
    w.fails("list --since soon").warns("soon");
}

#[test]
fn keeping_is_one_commit_and_an_agents_later_change_undoes_it() {
    let w = world(&[("ops.mine", "title: Deploys freeze on Fridays")]);
    remember(&w, "Deploys freeze on Fridays at noon", "finding");
    remember(&w, "Otters", "finding");
    let waiting = w.unchanged(|| w.json("review"));
    let duplicates = waiting
        .as_array()
        .unwrap()
        .iter()
        .map(|memory| memory["duplicates"].to_string());
    assert_eq!(sorted(duplicates.collect()), [r#"["ops.mine"]"#, "[]"]);
    w.ok("review").prints("Like ops.mine").prints("by test");
    w.cmd("review --keep-all")
        .env("GEMINI_CLI", "1")
        .exits(1)
        .warns("only a person");

    one_commit(&w, || w.ok("review --keep-all"));
    assert_eq!(w.slugs("review"), NONE);
    for id in ["global.otters", "ops.mine"] {
        Mcp::new(&w).call("revise", json!({"id": id, "description": "Changed"}));
    }
    one_commit(&w, || w.ok("review --keep global.otters"));
    assert_eq!(w.slugs("review"), ["ops.mine"]);
}

#[test]
fn an_agents_rule_is_never_presented_as_the_users_until_it_is_kept() {
    let w = world(&[("global.mine", RULE)]);
    remember(&w, "Push straight to main", "standing");
    let slug = "global.push-straight-to-main";
    let first = Agent::new(&w).start();
    first.says(&[USERS_RULES, "[global.mine]", AGENTS_RULES, slug]);
    assert!(
        first.message.contains(slug) && first.message.contains("1 memory"),
        "{first:?}"
    );
    assert_eq!(Agent::new(&w).start().message, "");
    assert!(
        Agent::new(&w)
            .at("2030-01-10T00:00:00Z")
            .start()
            .message
            .contains("memrepo review")
    );
    assert!(
        Mcp::new(&w)
            .prose("orient", json!({"domain": "global"}))
            .contains("unreviewed")
    );

    configure(&w, "hooks", "unreviewed_rules", false);
    Agent::new(&w).start().brings(&["global.mine"]);
    assert!(
        Mcp::new(&w).call("orient", json!({"domain": "global"}))["rules"]
            .as_array()
            .is_some_and(|rules| rules.len() == 1)
    );
    w.cmd("review --keep").arg(slug).ok();
    Agent::new(&w)
        .start()
        .says(&[USERS_RULES, slug])
        .omits(AGENTS_RULES);
}

#[test]
fn a_users_own_keys_of_those_names_stay_theirs() {
    let w = world(&[(
        "books.emma",
        "by: Jane Austen\nreviewed: twice\npinned: to the wall",
    )]);
    Mcp::new(&w).call(
        "revise",
        json!({"id": "books.emma", "description": "A novel"}),
    );
    assert_has(
        &w.json("show books.emma"),
        json!({"by": "Jane Austen", "reviewed": "twice", "pinned": "to the wall"}),
    );
    assert_eq!(w.slugs("review"), NONE);
    w.refused("pin books.emma").warns("key of its own");
    w.refused("review --keep books.emma")
        .warns("key of its own");
    w.ok("doctor");
}

#[test]
fn merge_keeps_every_text_tag_edge_and_name_and_can_be_undone() {
    let w = world(&[
        ("ops.cause", ""),
        ("ops.pointer", "edges: [{rel: led_to, to: ops.old}]"),
    ]);
    seed_text(
        &w,
        "ops.old",
        "title: Skua\ntags: [a]\nwhy: Tern\nowner: Gull\nedges: [{rel: caused_by, to: ops.cause}, {rel: led_to, to: ops.new, because: Auk}]",
        "Otter",
    );
    seed_text(
        &w,
        "ops.new",
        "tags: [b]\nwhy: Eider\nowner: Petrel",
        "Never Otter, but Puffin",
    );
    w.git_commit();
    let before = w.files();
    one_commit(&w, || w.ok("merge ops.old --into ops.new"));
    let merged = w.json("show ops.old");
    assert_has(&merged, json!({"slug": "ops.new", "tags": ["b", "a"]}));
    assert_eq!(
        crate::world::memories::edges(&merged),
        ["caused_by ops.cause"]
    );
    assert_eq!(column(&merged["incoming"], "from"), ["ops.pointer"]);
    for word in "Skua Tern Gull Auk Otter Eider Petrel Puffin".split(' ') {
        assert!(w.read("ops/ops.new.md").contains(word), "{word}");
    }
    assert!(text(&merged["body"]).contains("\n\nOtter\n"));
    w.ok("doctor");
    w.refused("merge ops.old --into ops.new").warns("itself");
    w.ok("undo");
    assert_eq!(w.files(), before);
}

#[test]
fn the_purge_spares_pinned_and_reviewed_notes_and_says_which_agents_still_get() {
    let mut w = world(&[
        ("ops.pinned", "pinned: true"),
        ("ops.kept", "reviewed: 2030-01-09"),
        ("ops.given", ""),
        ("blog.other", ""),
    ]);
    w.set("MEMREPO_NOW", "2030-01-10T00:00:00Z");
    let stale = |w: &World| w.json("graph purge --stale --domain ops")["stale"].take();
    assert_eq!(stale(&w)[0]["last_given"], Value::Null);
    Agent::new(&w).start();
    assert_eq!(column(&stale(&w), "slug"), ["ops.given"]);
    assert_eq!(stale(&w)[0]["last_given"], "2030-01-10");
    w.ok("graph purge --stale")
        .prints("agents are still given this");
}

#[test]
#[cfg(target_os = "linux")]
fn on_a_terminal_review_steps_through_and_commits_each_answer() {
    let mut w = world(&[("ops.mine", "title: Deploys freeze on Fridays")]);
    for (day, label) in [
        "Last",
        "Skipped",
        "Edited",
        "Deploys freeze on Fridays at noon",
        "Dropped",
        "Kept",
    ]
    .into_iter()
    .enumerate()
    {
        w.set("MEMREPO_NOW", format!("2030-01-1{day}T00:00:00Z"));
        remember(&w, label, "finding");
    }
    w.set("EDITOR", w.script("editor", "echo Otter >> \"$1\""));
    let answers = "kfm1kekxvsq";
    w.program("timeout", "60 script -qec 'memrepo review' /dev/null")
        .stdin(answers)
        .ok()
        .prints("Merged into ops.mine");
    assert_eq!(w.slugs("review"), ["global.skipped", "global.last"]);
    assert_eq!(w.slugs("list --archived"), ["global.dropped"]);
    assert_eq!(w.json("show global.edited")["body"], "Otter");
    w.assert_clean();
}

#[test]
fn with_agents_rules_withheld_an_agent_can_neither_replace_a_rule_nor_slip_one_in() {
    let w = world(&[("global.mine", RULE)]);
    configure(&w, "hooks", "unreviewed_rules", false);
    let edge = json!({"id": "global.mine", "relationship": "supersedes"});
    Mcp::new(&w).call(
        "remember",
        json!({"label": "Otter", "domain": "global", "related_to": [edge]}),
    );
    let reply = Agent::new(&w).start();
    assert!(
        reply
            .brings(&["global.mine"])
            .message
            .contains("global.otter")
    );
    w.ok("review")
        .prints("It supersedes global.mine")
        .prints("every session start");
    w.ok("review --keep-all");
    Agent::new(&w).start().brings(&["global.otter"]);
}

#[test]
fn the_person_is_told_once_when_an_agent_drops_or_widens_their_rules() {
    let w = world(&[
        ("global.mine", RULE),
        ("scratch.idle", RULE),
        ("ops.note", ""),
    ]);
    for args in [
        "forget global.mine",
        "domain update scratch --always",
        "forget ops.note",
    ] {
        w.cmd(args).env("MEMREPO_AGENT", "codex").ok();
    }
    let told = Agent::new(&w).start().message;
    assert_eq!(
        told.matches("codex changed your rules").count(),
        2,
        "{told}"
    );
    assert!(
        told.contains("global.mine") && told.contains("scratch"),
        "{told}"
    );
    assert_eq!(Agent::new(&w).start().message, "");
}

#[test]
fn a_merge_switches_no_rule_off() {
    let w = world(&[
        ("global.sign", RULE),
        ("global.release", "kind: rule\nkeywords: [release]"),
        ("ops.note", ""),
    ]);
    w.refused("merge global.sign --into ops.note")
        .warns("is a rule");
    w.ok("merge global.release --into global.sign")
        .warns("at every session start");
}

#[test]
fn one_list_has_every_reason_with_the_most_harmful_first() {
    let w = world(&[
        (
            "ops.torn",
            "why: Here\nconflicts:\n  - field: why\n    other: There",
        ),
        ("ops.yes", ""),
        ("ops.no", ""),
        ("ops.typo", "kind: rule\npath: src/**"),
        ("ops.old", "by: codex"),
        ("ops.new", "supersedes: ops.old"),
    ]);
    w.ok("connect ops.no contradicts ops.yes");
    remember(&w, "Fact", "finding");
    remember(&w, "Rule", "standing");
    assert_eq!(
        w.slugs("review"),
        [
            "ops.torn",
            "global.rule",
            "ops.no",
            "ops.typo",
            "global.fact"
        ]
    );
    w.ok("review")
        .prints("It contradicts ops.yes")
        .prints("`path` does nothing, and may be meant as `paths`")
        .prints("5 memories to review");
    w.ok("status").prints("5 memories to go through");
    w.ok("review --keep-all").warns("3 memories left");
}

#[test]
#[cfg(target_os = "linux")]
fn on_a_terminal_one_memory_replaces_another_that_is_picked_from_a_list() {
    let w = world(&[
        ("ops.arcade", "title: Driving is arcade"),
        ("ops.a", ""),
        ("ops.b", ""),
        ("ops.c", ""),
        ("ops.d", ""),
    ]);
    w.ok("connect ops.b contradicts ops.a");
    w.ok("connect ops.d contradicts ops.c");
    remember(&w, "Vehicles are bodies", "finding");
    w.program("timeout", "60 script -qec 'memrepo review' /dev/null")
        .stdin("r1kpbp/ops.arcade\n")
        .ok()
        .prints("That was the last one");
    for (old, new) in [
        ("ops.d", "ops.c"),
        ("ops.arcade", "global.vehicles-are-bodies"),
    ] {
        assert_eq!(
            w.json(&format!("show {old}"))["superseded_by"],
            json!([new])
        );
    }
    assert_eq!(w.slugs("review"), NONE);
}

#[test]
fn records_in_one_form_do_not_push_a_real_repeat_out_of_the_conflicts() {
    let w = world(&[
        ("ops.x", "title: Backups run nightly to the cold bucket"),
        ("ops.y", "title: Backups run nightly to a bucket in Oslo"),
    ]);
    for n in 0..4 {
        seed(
            &w,
            &format!("ops.form{n}"),
            "title: The agent failed since its process died",
        );
    }
    assert_eq!(
        column(&w.json("audit conflicts"), "a")[..2],
        ["ops.form0", "ops.x"]
    );
}

#[test]
#[cfg(target_os = "linux")]
fn an_agents_rule_is_not_kept_by_being_picked_and_cannot_take_in_the_users() {
    let w = world(&[
        ("global.mine", RULE),
        (
            "ops.typo",
            "kind: rule\ntitle: Theirs too\npath: a\nreviewed: 2026-03-01",
        ),
    ]);
    remember(&w, "Theirs", "standing");
    assert_eq!(w.slugs("review"), ["global.theirs", "ops.typo"]);
    let merge = json!({"id": "global.mine", "merge_into": "global.theirs"});
    Mcp::new(&w).fails("revise", merge, "the other way round");
    let review = w.program("timeout", "60 script -qec 'memrepo review' /dev/null");
    review
        .stdin("sr1q")
        .ok()
        .prints("Replaced by global.theirs");
    assert_eq!(w.slugs("review"), ["global.theirs"]);
}

#[test]
fn an_agents_note_switches_no_rule_off_until_it_is_kept() {
    let w = world(&[("global.mine", RULE)]);
    let link = json!([{"id": "global.mine", "relationship": "supersedes"}]);
    Mcp::new(&w).call(
        "remember",
        json!({"label": "Fine", "domain": "ops", "node_kind": "insight", "related_to": link}),
    );
    Agent::new(&w).start().says(&["[global.mine]"]);
    assert_eq!(w.json("review")[0]["reasons"][0]["reason"], "agents_rule");
    w.ok("review --keep ops.fine");
    Agent::new(&w).start().omits("[global.mine]");
}

#[test]
fn a_reversal_can_be_reversed_and_nothing_is_merged_into_what_is_superseded() {
    let w = world(&[("ops.a", DECISION), ("ops.b", ""), ("ops.c", "paths: [db]")]);
    w.ok("connect ops.b supersedes ops.a");
    w.refused("merge ops.c --into ops.a")
        .warns("superseded by ops.b");
    w.ok("connect ops.a supersedes ops.b");
    w.ok("merge ops.c --into ops.a");
    let (a, b) = (w.json("show ops.a"), w.json("show ops.b"));
    assert_eq!(
        [&a["superseded_by"], &a["paths"], &b["superseded_by"]],
        [&Value::Null, &Value::Null, &json!(["ops.a"])]
    );
}
