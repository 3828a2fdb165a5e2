//! What a session starts with, and how it is kept within bounds.

use super::*;

/// Writes an untitled note as `learn` would, created on a day of February.
fn note(w: &World, slug: &str, kind: &str, day: usize, body: &str) {
    let front = format!("slug: {slug}\nkind: {kind}\ncreated: 2026-02-{day:02}T12:00:00Z");
    w.write(&path_of(slug), format!("---\n{front}\n---\n{body}\n"));
}

/// A text of about `chars` characters whose two ends can be told from any other's.
fn filler(name: impl std::fmt::Display, chars: usize) -> String {
    format!("Start{name} {}End{name}", "éèê ".repeat(chars / 4 - 3))
}

fn set_budget(w: &World, chars: usize) {
    let config = format!("format = 1\n[budget]\nmemory_chars = {chars}\n");
    w.write(".memrepo/config.toml", config);
}

#[test]
fn the_sections_come_in_their_order() {
    let w = world(&[
        ("global.a-note", "title: Heron"),
        ("global.b-goal", "kind: goal\ntitle: Gannet"),
        ("global.c-decision", "kind: decision\ntitle: Puffin"),
        ("global.d-rule", "kind: rule\ntitle: Otter"),
        ("global.e", "kind: reminder\ntitle: Walrus\ndue: 2026-03-11"),
    ]);
    w.write("ops/bad.md", "---\ntitle: \"half open\n---\n");
    Agent::new(&w).start().says(&[
        "DUE NOW",
        "1. Walrus",
        "ops/bad.md",
        "Otter",
        "Puffin",
        "Gannet",
        "Heron",
    ]);
}

#[test]
fn a_store_with_nothing_to_say_raises_no_alarm() {
    let w = world(&[("ops.document", "kind: document")]);
    let reply = Agent::new(&w).start();
    assert_eq!(reply.brings(&[]).omits("DUE NOW").message, "");
}

#[test]
fn a_memory_shows_its_whole_text_and_its_slug() {
    let w = world(&[(
        "global.cents",
        "kind: decision\ntitle: Store cents\nwhy: Floats drift",
    )]);
    note(&w, "global.rule", "rule", 1, "Run the tests.\nThen push.");
    let reply = Agent::new(&w).start();
    reply.brings(&["global.cents", "global.rule"]).says(&[
        "Run the tests.",
        "Then push.",
        "Store cents",
        "Floats drift",
    ]);
}

#[test]
fn conflicts_and_a_failed_sync_ask_for_attention() {
    let w = world(&[("global.rule", RULE)]);
    let remote = add_remote(&w);
    Agent::new(&w).start().omits("sync").omits("resolve");

    fs::remove_dir_all(remote).unwrap();
    w.fails("sync");
    let conflicted = "kind: document\nconflicts:\n  - field: why\n    other: Theirs";
    seed(&w, "ops.disputed", conflicted);
    let reply = Agent::new(&w).start();
    for fact in ["sync", "ops.disputed", "memrepo resolve"] {
        reply.says(&[fact, "[global.rule]"]);
    }
}

#[test]
fn a_file_with_conflict_markers_is_named_and_not_injected() {
    let w = world(&[("global.good", RULE), ("global.torn", RULE)]);
    let markers = "<<<<<<< ours\nWalrus\n=======\nHeron\n>>>>>>> theirs\n";
    w.append(&path_of("global.torn"), markers);
    let reply = Agent::new(&w).start();
    reply.says(&["global.torn", "[global.good]"]);
    reply.omits("<<<<<<<").omits("Walrus");
}

#[test]
fn rules_come_from_always_on_domains_and_those_bound_to_this_repository() {
    let w = world(&[
        ("global.rule", RULE),
        ("style.rule", RULE),
        ("by-remote.rule", RULE),
        ("by-folder.rule", RULE),
        ("other.rule", RULE),
        ("loose.rule", RULE),
        ("loose.pinned", "kind: rule\nalways: true"),
    ]);
    domain(&w, "style", "always: true");
    domain(&w, "by-remote", "repos: [x, example.invalid/team/shop]");
    domain(&w, "by-folder", "repos: [shop]");
    domain(&w, "other", "repos: [example.invalid/team/blog]");
    let everywhere = ["global.rule", "style.rule", "loose.pinned"];
    Agent::new(&w).start().brings(&everywhere);

    let shop = code_repo(&w, "shop");
    let here = [&everywhere[..], &["by-remote.rule", "by-folder.rule"]].concat();
    for folder in [shop.join("src"), shop] {
        Agent::new(&w).inside(&folder).start().brings(&here);
    }
}

#[test]
fn only_always_on_decisions_come_and_nothing_with_triggers_of_its_own() {
    let w = world(&[
        ("global.plain", DECISION),
        ("style.plain", DECISION),
        ("ops.plain", DECISION),
        ("global.keyed", "kind: decision\nkeywords: [deploy]"),
        ("global.placed", "kind: decision\npaths: [src]"),
        ("global.keyed-rule", "kind: rule\nkeywords: [deploy]"),
        ("global.placed-rule", "kind: rule\npaths: [src]"),
    ]);
    domain(&w, "style", "always: true");
    let reply = Agent::new(&w).start();
    reply.brings(&["global.plain", "style.plain"]);
}

#[test]
fn only_active_goals_come() {
    let w = world(&[
        ("global.unstated", "kind: goal"),
        ("ops.active", "kind: goal\nstatus: active"),
        ("global.done", "kind: goal\nstatus: done"),
        ("global.dropped", "kind: goal\narchived: 2026-03-01"),
    ]);
    let reply = Agent::new(&w).start();
    reply.brings(&["global.unstated", "ops.active"]);
}

#[test]
fn archived_and_superseded_memories_stay_out() {
    for kind in ["rule", "decision", "goal", "insight", "correction"] {
        let w = world(&[
            ("global.gone", &format!("kind: {kind}\narchived: true")),
            ("global.old", &format!("kind: {kind}\ntitle: Walrus")),
            (
                "global.new",
                &format!("kind: {kind}\nsupersedes: global.old"),
            ),
        ]);
        let reply = Agent::new(&w).start();
        reply.brings(&["global.new"]).omits("Walrus");
    }
}

#[test]
fn the_block_holds_notes_only_with_corrections_first_and_then_the_newest() {
    let w = world(&[]);
    let notes = [
        ("correction", 2),
        ("correction", 1),
        ("shift", 9),
        ("insight", 8),
        ("transient", 7),
        ("commitment", 6),
        ("finding", 5),
        ("decision-note", 4),
    ];
    let slugs = notes.map(|(kind, day)| {
        let slug = format!("area{}.{kind}-{day}", day % 2);
        note(&w, &slug, kind, day, &format!("Text {day}"));
        slug
    });
    for kind in ["document", "entity", "issue", "option", "assumption"] {
        note(&w, &format!("global.{kind}"), kind, 20, "No note");
    }
    assert_eq!(Agent::new(&w).start().slugs(), slugs);
}

#[test]
fn the_block_takes_whole_notes_up_to_its_budget_of_characters() {
    for (budget, size, fitting) in [(None, 900, 4), (Some(1000), 280, 3), (Some(0), 280, 0)] {
        let w = world(&[]);
        budget.into_iter().for_each(|chars| set_budget(&w, chars));
        for day in 1..=6 {
            note(
                &w,
                &format!("ops.n{day}"),
                "insight",
                day,
                &filler(day, size),
            );
        }
        let reply = Agent::new(&w).start();
        for day in 1..=6 {
            match day > 6 - fitting {
                true => reply.says(&[&filler(day, size)]),
                false => reply.omits(&format!("Start{day}")),
            };
        }
    }
}

#[test]
fn one_oversized_note_does_not_starve_the_others() {
    let w = world(&[]);
    note(&w, "ops.newer", "insight", 3, "Walrus");
    note(&w, "ops.huge", "insight", 2, &filler("Huge", 5000));
    note(&w, "ops.older", "insight", 1, "Heron");
    let reply = Agent::new(&w).start();
    reply
        .says(&["Walrus", "Heron", "[ops.huge]"])
        .omits("EndHuge");
}

#[test]
fn corrections_that_did_not_fit_are_named_after_the_block() {
    let w = world(&[]);
    set_budget(&w, 1000);
    note(&w, "ops.fits", "correction", 2, &filler("Fits", 600));
    note(&w, "ops.left", "correction", 1, &filler("Left", 600));
    note(&w, "ops.small", "insight", 3, "Walrus");
    note(&w, "ops.large", "insight", 4, &filler("Large", 600));
    let reply = Agent::new(&w).start();
    reply.says(&["EndFits", "Walrus", "ops.left"]);
    reply.omits("EndLeft").omits("ops.large");
    assert_eq!(reply.context.matches("ops.left").count(), 1);
}

#[test]
fn another_repositorys_notes_stay_out_of_the_block() {
    let w = world(&[
        ("shop.note", ""),
        ("both.note", ""),
        ("free.note", ""),
        ("blog.note", ""),
        ("blog.fix", "kind: correction"),
    ]);
    domain(&w, "shop", "repos: [shop]");
    domain(&w, "both", "repos: [blog, shop]");
    domain(&w, "blog", "repos: [blog]");
    let reply = Agent::new(&w).inside(&code_repo(&w, "shop")).start();
    reply.brings(&["shop.note", "both.note", "free.note"]);
    reply.omits("blog.fix");
}

#[test]
fn over_the_cap_it_says_how_much_it_left_out_and_how_to_get_it() {
    let w = world(&[("global.r", "kind: reminder\ntitle: Walrus\ndue: 2026-03-11")]);
    let name = |n: u8| format!("{}{}", (b'a' + n / 26) as char, (b'a' + n % 26) as char);
    for name in (0..90).map(name) {
        note(&w, &format!("global.{name}"), "rule", 1, &filler(name, 300));
    }
    let reply = Agent::new(&w).start();
    let shown = reply.context.matches("Start").count();
    assert!(shown > 20, "{}", reply.context);
    assert_eq!(
        reply.context.matches(" End").count(),
        shown,
        "a rule is cut"
    );

    reply.says(&["DUE NOW", "1. Walrus", "Start"]);
    let (_, end) = reply.context.rsplit_once(" End").unwrap();
    assert!(end.contains(&(90 - shown).to_string()), "{end}");
    assert!(end.contains("memrepo "), "{end}");
}

#[test]
fn the_cap_holds_against_a_large_budget_and_a_huge_rule() {
    let w = world(&[]);
    set_budget(&w, 100_000);
    note(&w, "global.a-huge", "rule", 1, &filler("Huge", 2 * CAP));
    note(&w, "global.small", "rule", 2, "Walrus");
    for day in 1..=28 {
        note(
            &w,
            &format!("ops.n{day}"),
            "insight",
            day,
            &filler(day, 900),
        );
    }
    Agent::new(&w).start().says(&["Walrus", "End28"]);
}

#[test]
fn a_full_start_stays_under_7000_characters_and_shares_them_between_kinds() {
    let w = world(&[]);
    domain(&w, "shop", "repos: [shop]");
    for n in 1..=28 {
        for (slug, kind, size) in [
            ("global.d", "decision", 400),
            ("shop.c", "correction", 1900),
            ("shop.n", "insight", 200),
        ] {
            note(&w, &format!("{slug}{n}x"), kind, n, &filler(n, size));
        }
    }
    note(&w, "shop.short", "correction", 1, "Not that one");
    let reply = Agent::new(&w).inside(&code_repo(&w, "shop")).start();
    reply.says(&["[global.d28x]", "Not that one", "[shop.c28x]"]);
    assert!(reply.context.chars().count() < 7_000, "{}", reply.context);
    assert_eq!(
        reply.context.matches("[shop.").count() + reply.context.matches("[global.").count(),
        reply.slugs().len()
    );
}

#[test]
fn a_correction_arrives_beside_many_rules_and_behind_many_that_were_superseded() {
    let w = world(&[]);
    note(&w, "ops.old", "correction", 1, "Never answer in Japanese");
    let newer: Vec<_> = (0..320).map(|n| format!("ops.gone{n}")).collect();
    newer
        .iter()
        .for_each(|slug| note(&w, slug, "correction", 2, "Stale"));
    seed(
        &w,
        "ops.last",
        &format!("supersedes: [{}]", newer.join(", ")),
    );
    (1..=20).for_each(|n| note(&w, &format!("global.r{n}"), "rule", n, &filler(n, 800)));
    Agent::new(&w)
        .start()
        .says(&["Never answer in Japanese"])
        .omits("Stale");
}
