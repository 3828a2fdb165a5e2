//! What makes the command line quick to use: short names, lists on stdin, settings, completion and paging.

use std::fs;

use crate::revise::seed;
use crate::world::{World, sorted};

fn store() -> World {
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

#[test]
fn config_checks_a_value_and_keeps_the_rest_of_the_file() {
    let w = store();
    let file = w.home.join(".config/memrepo/config.toml");
    fs::write(&file, "# mine\n[sync]\ndelay_seconds = 3 # short\n").unwrap();
    assert_eq!(w.ok("config get hooks.related").stdout, "true\n");
    for (key, value) in [
        ("sync.delay_seconds", "0.5"),
        ("hooks.related", "false"),
        ("query.command", "claude -p \"a\""),
        ("budget.memory_chars", "900"),
    ] {
        w.cmd("config set").arg(key).arg(value).ok();
        assert_eq!(w.cmd("config get").arg(key).ok().stdout.trim(), value);
    }
    let text = fs::read_to_string(&file).unwrap();
    assert!(
        text.starts_with("# mine\n[sync]\ndelay_seconds = 0.5 # short\n"),
        "{text}"
    );
    w.assert_clean();
    for (args, why) in [
        ("set sync.auto maybe", "true or false"),
        ("set sync.timeout_seconds -1", "whole number"),
        ("get sync.aut", "sync.auto"),
        ("set store nowhere", "no store"),
    ] {
        w.fails(&format!("config {args}")).warns(why);
    }
    assert_eq!(fs::read_to_string(&file).unwrap(), text);
}

#[test]
fn help_begins_with_the_daily_five() {
    let help = World::empty().ok("--help").stdout;
    let names = help
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    assert_eq!(
        names.take(5).collect::<Vec<_>>(),
        ["learn", "recall", "show", "edit", "sync"]
    );
}

#[cfg(target_os = "linux")]
#[test]
fn bash_completes_slugs_domains_tags_stores_and_still_flags() {
    let w = store();
    let script = r#"eval "$(memrepo completions bash)"
COMP_LINE=$1 COMP_POINT=${#1}; read -ra COMP_WORDS <<<"$1"; [[ $1 == *' ' ]] && COMP_WORDS+=("")
COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); word=${COMP_WORDS[-1]}
_memrepo memrepo "${word##*[:=]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}""#;
    for (line, found) in [
        ("show ops.b", "ops.backups ops.backups-restore"),
        ("show own:bi", "billing.cents"),
        ("connect ops.backups cau", "caused_by"),
        ("connect ops.backups about bi", "billing.cents"),
        ("forget ops.backups bi", "billing.cents"),
        ("learn 'a b' --domain ", "billing ops"),
        ("list --domain=b", "billing"),
        ("list --tag ", "money nightly"),
        ("list --tag money,n", "money,nightly"),
        ("recall --from ", "own"),
        ("recall --lexi", "--lexical"),
        ("reca", "recall"),
    ] {
        let out = w
            .program("bash", "-c")
            .arg(script)
            .arg("bash")
            .arg(format!("memrepo {line}"))
            .ok();
        assert_eq!(out.stdout.trim(), found, "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn only_long_output_on_a_terminal_is_paged() {
    let mut w = store();
    (0..30).for_each(|n| seed(&w, &format!("big.n{n}"), ""));
    let pager = w.script("pager", "echo PAGED; wc -l");
    w.set("PAGER", pager);
    let on_terminal = |args: &str| {
        w.program("script", "-qec")
            .arg(format!("stty rows 20 cols 200; memrepo {args}"))
            .arg("/dev/null")
            .ok()
    };
    on_terminal("list").prints("PAGED").prints("33");
    on_terminal("list -n 3").omits("PAGED");
    on_terminal("list --json").omits("PAGED");
    w.ok("list").omits("PAGED");
}
