//! An imported rule applies where, when and in the order that its own host would apply it.

use super::rules::Shop;
use super::*;
#[cfg(unix)]
use crate::world::symlink;

/// The words from `words` that a text holds, in the order in which they appear there.
fn in_order(text: &str, words: &str) -> String {
    let mut found: Vec<_> = words
        .split(' ')
        .filter_map(|word| Some((text.find(word)?, word)))
        .collect();
    found.sort();
    found
        .into_iter()
        .map(|(_, word)| word)
        .collect::<Vec<_>>()
        .join(" ")
}

#[track_caller]
fn for_prompt(shop: &Shop, prompt: &str) -> String {
    shop.cmd("context").arg(prompt).ok().stdout
}

#[test]
#[cfg(unix)]
fn a_linked_or_shared_file_applies_in_each_of_its_folders() {
    let shop = Shop::with(&[
        ("src/AGENTS.md", "Herons wade. @more.md"),
        ("src/more.md", "Otters float."),
        ("ffi/more.md", "Eels hide."),
        ("web/CLAUDE.md", "@../src/more.md"),
        ("common/db.md", "Terns dive."),
        (".claude/rules/own.md", "Crabs walk."),
    ]);
    symlink("../src/AGENTS.md", shop.root.join("ffi/AGENTS.md")).unwrap();
    symlink("../../common", shop.root.join(".claude/rules/common")).unwrap();
    assert_eq!(items(&shop.import()["added"]).len(), 4);
    for (file, expected) in [
        ("src/a", "Terns Herons Otters"),
        ("ffi/a", "Terns Herons Otters"),
        ("web/a", "Terns Otters"),
        ("a", "Terns"),
    ] {
        assert_eq!(
            in_order(&shop.given("another", file), "Herons Otters Eels Terns"),
            expected,
            "{file}"
        );
    }
    assert_eq!(
        in_order(&shop.given("claude", "web/a"), "Otters Terns Crabs"),
        ""
    );
    idle(&shop.w, "import rules team/shop");
}

#[test]
#[cfg(unix)]
fn the_users_file_takes_in_what_lies_beside_its_real_place() {
    let w = World::new();
    put(
        &w,
        "dotfiles/claude/CLAUDE.md",
        "Herons wade. @../commits.md @~/more.txt",
    );
    put(&w, "dotfiles/commits.md", "Otters float.");
    put(&w, "more.txt", "Eels hide.");
    fs::create_dir(w.home.join(".claude")).unwrap();
    symlink(
        "../dotfiles/claude/CLAUDE.md",
        w.home.join(".claude/CLAUDE.md"),
    )
    .unwrap();
    w.ok("import rules ~");
    assert_eq!(
        in_order(&w.ok("context").stdout, "Eels Herons Otters"),
        "Herons Otters Eels"
    );
}

#[test]
fn each_at_path_is_taken_in_or_named() {
    let shop = Shop::with(&[
        (
            "CLAUDE.md",
            "See @docs/flow.md: it says when.\n\n@team\\ docs/review.md\n\n@docs/missing.md @package.json @README.md @../../private.md\n\nAsk @ops about `@docs/code.md` and @types/node.",
        ),
        ("docs/flow.md", "Herons wade.\r\r<!-- Old -->\r\r@more.md\r"),
        ("docs/more.md", "Voles dig."),
        ("docs/code.md", "Eels hide."),
        ("team docs/review.md", "Otters float."),
        ("package.json", "{}"),
        ("README.md", "Terns dive. @docs/code.md"),
    ]);
    put(&shop.w, "private.md", "Crabs walk.");
    let skipped = column(&shop.import()["skipped"], "source");
    let names = [
        "docs/missing.md",
        "package.json",
        "README.md",
        "../../private.md",
    ];
    assert_eq!(skipped, names.map(|name| format!("@{name} in CLAUDE.md")));
    assert_eq!(
        in_order(
            &shop.given("another", "a"),
            "Herons Voles Otters Eels Terns Crabs"
        ),
        "Herons Voles Otters"
    );
}

#[test]
fn rules_arrive_in_the_order_of_their_files_also_after_an_edit() {
    let steps = ["Zebras", "Yaks", "Wolves", "Voles"]
        .map(|word| format!("{word} come. {}\n\n", "Take care. ".repeat(100)));
    let shop = Shop::with(&[
        (
            "CLAUDE.md",
            "## Stop\nTerns dive.\n## Migrate\nOtters float. @z.md\n## Deploy\nHerons wade.\n",
        ),
        ("z.md", "Eels hide."),
        ("CLAUDE.local.md", "Ants march."),
        (".claude/rules/b.md", "Crabs walk."),
        (
            "web/AGENTS.md",
            &format!("## Release\n\n{}", steps.concat()),
        ),
    ]);
    shop.import();
    let all = "Ants Bats Crabs Eels Herons Otters Terns Voles Wolves Yaks Zebras";
    assert_eq!(
        in_order(&shop.given("another", "web/a"), all),
        "Terns Otters Herons Eels Crabs Ants Zebras Yaks Wolves Voles"
    );

    shop.write("CLAUDE.md", "## Deploy\nHerons wade.\n## Warn\nBats fly.\n## Stop\nTerns dive.\n## Migrate\nOtters float. @z.md\n");
    let report = shop
        .cmd("import rules CLAUDE.md")
        .env("MEMREPO_NOW", LATER)
        .json();
    assert_fields(&report, json!({"added": ["shop.warn"], "updated": []}));
    let expected = "Herons Bats Terns Otters Eels Crabs Ants";
    assert_eq!(in_order(&shop.given("another", "a"), all), expected);
    assert!(
        in_order(
            &shop.cmd("rule list").ok().stdout,
            "shop.deploy shop.warn shop.stop"
        ) == "shop.deploy shop.warn shop.stop"
    );
    shop.cmd("export --rules RULES.md").ok();
    assert!(
        in_order(&shop.read("RULES.md"), all)
            .starts_with("Herons Bats Terns Otters Eels Crabs Zebras")
    );
}

#[test]
fn a_comment_that_the_host_hides_is_no_rule() {
    let shop = Shop::with(&[
        (
            "CLAUDE.md",
            "## Git\n\nHerons wade.\n\n<!--\nEels hide. @old.md\n-->\n\nOtters float.\n\n## Old\n\n<!-- Crabs walk. -->\n",
        ),
        ("old.md", "Ants march."),
        ("GEMINI.md", "Bats fly.\n\n<!-- Terns dive. -->\n"),
    ]);
    shop.cmd("import rules")
        .ok()
        .prints("CLAUDE.md: its comments are left out");
    let all = "Ants Bats Crabs Eels Herons Otters Terns";
    assert_eq!(
        in_order(&shop.given("another", "a"), all),
        "Herons Otters Bats Terns"
    );
    assert_eq!(in_order(&shop.given("claude", "a"), all), "Bats Terns");
}

#[test]
fn a_pattern_with_an_exclamation_mark_excludes_files() {
    let shop = Shop::with(&[
        (
            ".claude/rules/a.md",
            "---\npaths: [\"src/**\", \"!**/*_test.py\", \"!src/gen/**\"]\n---\nHerons wade.",
        ),
        (
            "web/.cursor/rules/b.mdc",
            "---\nglobs: **/*.ts,!**/*.d.ts\n---\nOtters float.",
        ),
        ("src/a.py", ""),
        ("web/a.ts", ""),
    ]);
    commit_all(&shop.w, &shop.root);
    shop.import();
    for (file, expected) in [
        ("src/a.py", "Herons"),
        ("src/a_test.py", ""),
        ("src/gen/a.py", ""),
        ("web/a.ts", "Otters"),
        ("web/a.d.ts", ""),
    ] {
        assert_eq!(
            in_order(&shop.given("another", file), "Herons Otters"),
            expected,
            "{file}"
        );
        assert_eq!(
            in_order(
                &shop.cmd("recall --json --file").arg(file).run().stdout,
                "Herons Otters"
            ),
            expected,
            "{file}"
        );
    }
    assert!(for_prompt(&shop, "Compare src/a.py with src/a_test.py").contains("Herons"));
    shop.cmd("check").ok().omits("_test");
}

#[test]
fn a_rule_that_is_loaded_on_request_comes_for_the_task_that_its_description_names() {
    let on_request = |description: &str, text: &str| {
        format!("---\ndescription: {description}\nglobs:\nalwaysApply: false\n---\n{text}\n")
    };
    let shop = Shop::with(&[
        (
            ".cursor/rules/flags.mdc",
            &on_request(
                "Adding feature flags",
                "## Name\n\nHerons wade.\n\n## Remove\n\nEels hide.",
            ),
        ),
        (
            ".cursor/rules/010-it.mdc",
            &on_request("Writing integration tests", "Otters float."),
        ),
        (".cursor/rules/release.mdc", "Terns dive."),
    ]);
    shop.import();
    let all = "Herons Eels Otters Terns";
    assert_eq!(in_order(&shop.given("another", "a"), all), "");
    for (prompt, expected) in [
        ("Add a feature flag for the new checkout", "Herons Eels"),
        ("Write an integration test for refunds", "Otters"),
        ("Make it blue", ""),
        ("When is the next release?", ""),
        ("Follow @release", "Terns"),
    ] {
        assert_eq!(
            in_order(&for_prompt(&shop, prompt), all),
            expected,
            "{prompt}"
        );
    }
    assert!(for_prompt(&shop, "Fix the flaky test").contains("Writing integration tests"));
    shop.cmd("export --rules RULES.md").ok();
    assert!(shop.read("RULES.md").contains("Only for the task"));
    shop.w.ok("doctor");
}

#[test]
fn the_import_ends_with_what_it_did_not_understand() {
    let shop = Shop::with(&[
        (
            ".claude/rules/a.md",
            "---\nglobs: lib/**\npriority: high\n---\nHerons wade.",
        ),
        (
            ".claude/rules/b.md",
            "---\npaths: \"!docs/**\"\n---\nOtters float.",
        ),
        (".cursor/rules/c.md", "Eels hide."),
        (".windsurfrules", "Terns dive."),
    ]);
    let printed = shop.cmd("import rules").ok().stdout;
    let (before, end) = printed.split_once("Not understood:").unwrap();
    assert_eq!(
        in_order(before, "c.md .windsurfrules Added"),
        "c.md .windsurfrules Added"
    );
    assert_eq!(
        in_order(end, "`globs` `priority` never"),
        "`globs` `priority` never"
    );
    assert_eq!(
        in_order(&shop.given("another", "a"), "Herons Otters Eels Terns"),
        "Herons"
    );
}

#[test]
fn an_exported_block_stays_up_to_date_when_a_formatter_restyles_it() {
    let shop = Shop::with(&[]);
    let rule = "Name things *well* if a != b\n\n* short\n* plain\n\n| kind | case |\n|-|-|\n| type | Pascal |\n\n```js\nf('a')\n```";
    let added = shop.cmd("rule add --text").arg(rule).json();
    shop.cmd("export --rules AGENTS.md").ok();
    let changes = [
        ("*well*", "_well_"),
        ("  * ", "  - "),
        ("|-|-|", "| ---- | ------ |"),
        ("f('a')", "f(\"a\");"),
        ("if a", "if\n  a"),
    ];
    let formatted = changes
        .iter()
        .fold(shop.read("AGENTS.md"), |text, (old, new)| {
            text.replace(old, new)
        });
    shop.write("AGENTS.md", &formatted);
    shop.cmd("export --rules AGENTS.md --check").ok();
    shop.cmd("export --rules AGENTS.md").ok();
    assert_eq!(shop.read("AGENTS.md"), formatted);
    for (old, new) in [("!=", "=="), ("f('a')", "!f('a')")] {
        shop.cmd("rule update --text")
            .arg(rule.replace(old, new))
            .arg(slug(&added))
            .ok();
        shop.cmd("export --rules AGENTS.md --check").exits(1);
    }
}

#[test]
fn what_a_cursor_rule_takes_in_applies_with_it_and_a_heading_may_be_a_whole_rule() {
    let shop = Shop::with(&[
        (
            ".cursor/rules/a.mdc",
            "---\nglobs: web/**\n---\nHerons wade. @../../style.md @../../Makefile",
        ),
        ("style.md", "Otters float."),
        ("Makefile", "Eels hide."),
        (
            "CLAUDE.md",
            "## 常に日本語で回答すること\n\n## Git\n\nRebase.",
        ),
    ]);
    assert_skipped(&shop.import(), "Makefile");
    assert_eq!(
        in_order(&shop.given("another", "a"), "日本語 Herons Otters Eels"),
        "日本語"
    );
    assert_eq!(
        in_order(&shop.given("another", "web/a"), "Herons Otters Eels"),
        "Herons Otters"
    );
}

#[test]
fn a_folders_name_is_not_read_as_a_pattern() {
    let shop = Shop::with(&[
        ("{{name}}/AGENTS.md", "Herons wade."),
        ("[id]/AGENTS.md", "Otters float."),
        ("!old/AGENTS.md", "Eels hide."),
    ]);
    shop.import();
    for (file, expected) in [
        ("{{name}}/a", "Herons"),
        ("[id]/a", "Otters"),
        ("d/a", ""),
        ("!old/a", "Eels"),
    ] {
        assert_eq!(
            in_order(&shop.given("another", file), "Herons Otters Eels"),
            expected,
            "{file}"
        );
    }
}
