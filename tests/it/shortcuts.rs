//! Short ways to name memories and to give text: the beginning of a slug, lists on stdin and `--append`.

use crate::world::memories::seed;
use crate::world::{World, sorted};

pub fn store() -> World {
    let w = World::new();
    seed(&w, "billing.cents", "tags: [money]\ncreated: 2025-01-01");
    seed(&w, "ops.backups", "tags: [nightly, \"x;y\"]");
    seed(&w, "ops.backups-restore", "");
    w.ok("commit");
    w
}

#[test]
fn the_beginning_of_a_slug_is_for_reading_only() {
    let w = store();
    for args in [
        "show bil",
        "show BILLING.c --raw",
        "log bil",
        "graph export bil",
        "export bil",
        "recall --slug bil",
        "show own:bil",
    ] {
        w.ok(args).prints("cents").warns("stands for");
    }
    w.ok("show ops.backups").omits("stands for");
    w.fails("show ops.b")
        .warns("ops.backups, ops.backups-restore");
    for args in [
        "forget bil",
        "revise bil --title X",
        "erase bil --yes",
        "connect bil about ops.backups",
    ] {
        w.refused(args);
    }
    w.remove("ops/ops.backups.md");
    w.ok("commit");
    w.ok("log ops.backups")
        .prints("deleted")
        .omits("stands for");
}

#[test]
fn search_is_recall_and_takes_a_count_an_age_and_the_whole_text() {
    let w = store();
    w.write(
        "ops/long.md",
        format!(
            "Walrus\n\n{}\n\nThe last gannet\n",
            "Filler words. ".repeat(100)
        ),
    );
    assert_eq!(w.unchanged(|| w.slugs("search backups -n 1")).len(), 1);
    assert_eq!(w.slugs("recall cents --since 7d").len(), 0);
    assert_eq!(w.slugs("recall cents --since 2024-12-01").len(), 1);
    w.ok("recall walrus").omits("gannet");
    w.ok("recall walrus --full").prints("The last gannet");
}

#[test]
fn rules_and_decisions_take_their_text_as_learn_does() {
    let w = World::new();
    w.ok("rule add 'Never round' --domain global")
        .prints("global.never-round");
    w.cmd("decision log - --why Drift --domain ops")
        .stdin("Use cents\n")
        .ok()
        .prints("ops.use-cents");
    for args in [
        "rule add",
        "rule add A --text B",
        "decision log --why W",
        "decision log A --decision B --why W",
    ] {
        w.cmd(args).exits(2);
    }
}

#[test]
fn append_adds_a_paragraph_or_an_item_and_raw_gives_the_bytes() {
    let w = World::new();
    w.write(
        "ops/a.md",
        "\u{feff}---\r\ntitle: A # kept\r\n---\r\nFirst \u{1b}[1m\r\n",
    );
    w.ok("revise ops.a --append '- one'");
    w.cmd("revise ops.a --append -").stdin("- two\n").ok();
    let file = w.read("ops/a.md");
    assert!(
        file.contains("# kept\r\n") && file.ends_with("[1m\r\n\r\n- one\r\n- two\r\n"),
        "{file:?}"
    );
    assert_eq!(w.ok("show ops.a --raw").stdout, file);
    w.ok("show ops.a --raw --at HEAD~")
        .prints("- one")
        .omits("two");
}

#[test]
fn a_dash_takes_a_list_also_as_list_and_recall_print_it() {
    let w = store();
    let exported = |args: &str, input: &str| {
        sorted(
            w.cmd(args)
                .stdin(input)
                .ok()
                .stdout
                .lines()
                .map(|line| {
                    serde_json::from_str::<serde_json::Value>(line).unwrap()["slug"]
                        .as_str()
                        .unwrap()
                        .into()
                })
                .collect(),
        )
    };
    assert_eq!(exported("export --tag money", ""), ["billing.cents"]);
    assert_eq!(
        exported("export - ops.backups", "\u{feff}billing.cents\r\n\r\n"),
        ["billing.cents", "ops.backups"]
    );
    assert_eq!(
        exported("export -", &w.ok("recall backups").stdout),
        ["ops.backups", "ops.backups-restore"]
    );
    w.cmd("export -")
        .stdin("\n")
        .exits(1)
        .warns("names no memory");
    w.cmd("forget -")
        .stdin(w.ok("list --domain ops").stdout)
        .ok();
    assert_eq!(w.slugs("list"), ["billing.cents"]);
    w.cmd("restore -")
        .stdin(w.ok("list --archived").stdout)
        .ok();
    assert_eq!(w.slugs("list").len(), 3);
}
