//! `import rules` and `export --rules`.

use super::*;
use crate::vaults::as_saved;
use crate::world::Cmd;

const GUIDE: &str = "# Shop\n\nWe sell herons.\n\n## Testing\n\n- Use real databases.\n- Run `make test`.\n\n\
    ```sh\n# Not a heading\n```\n\n### Speed\n\nKeep it quick.\n\n## Money\n\nUse integer cents.\n\n## Empty\n";

pub struct Shop {
    pub w: World,
    pub root: PathBuf,
}

impl Shop {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let w = World::new();
        let shop = Self {
            root: repository(&w, "team/shop"),
            w,
        };
        files.iter().for_each(|(path, text)| shop.write(path, text));
        shop
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        put(&self.w, &format!("team/shop/{path}"), bytes);
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn cmd(&self, args: &str) -> Cmd {
        self.w.cmd(args).cwd(&self.root)
    }

    #[track_caller]
    pub fn import(&self) -> Value {
        self.cmd("import rules").json()
    }

    /// What an agent is given at its start, and then when it reads a file.
    #[track_caller]
    pub fn given(&self, agent: &str, file: &str) -> String {
        let event = json!({"session_id": fastrand::u64(..).to_string(), "cwd": self.root, "tool_input": {"file_path": file}});
        let host = match agent {
            "claude" => "claude-code",
            "codex" | "gemini" | "cursor" => agent,
            // Claude Desktop stands for any other agent, since it loads no rules file.
            _ => "claude-desktop",
        };
        let hooks = ["session-start", "post-tool-use"];
        hooks
            .map(|hook| {
                self.w
                    .cmd(&format!("hook {hook} --agent {host}"))
                    .stdin(event.to_string())
                    .ok()
                    .stdout
            })
            .concat()
    }
}

#[test]
fn each_section_becomes_a_rule_of_the_repositorys_domain_however_the_file_is_saved() {
    for bytes in as_saved(GUIDE) {
        let shop = Shop::with(&[("AGENTS.md", GUIDE)]);
        shop.write("CLAUDE.md", bytes);
        shop.import();
        assert_eq!(
            sorted(column(&json!(memories(&shop.w)), "title")),
            ["Money", "Shop", "Testing"]
        );
        let testing = holding(&shop.w, "Use real databases");
        assert_fields(
            &testing,
            json!({"kind": "rule", "title": "Testing", "paths": null}),
        );
        assert!(text(&testing["body"]).ends_with("### Speed\n\nKeep it quick."));
        assert_eq!(
            shop.w.json("domain get shop")["repos"],
            json!(["example.invalid/team/shop"])
        );
        idle(&shop.w, "import rules team/shop");
    }
}

#[test]
fn a_long_section_is_split_at_its_own_headings() {
    let long = format!(
        "## Style\n\n### Names\n\n{}\n### Errors\n\nSay the cause.\n\n## Git\n\nRebase.\n",
        "- Be plain.\n".repeat(200)
    );
    let shop = Shop::with(&[("GEMINI.md", &long)]);
    assert_eq!(
        strings(&shop.import()["added"]),
        ["shop.git", "shop.style-errors", "shop.style-names"]
    );
}

#[test]
fn globs_and_folders_become_paths() {
    let files = [
        (
            ".claude/rules/api/a.md",
            "---\npaths:\n  - \"src/**/*.{ts,tsx}\"\n---\nOne",
            json!(["src/**/*.{ts,tsx}"]),
        ),
        (
            ".cursor/rules/b.mdc",
            "---\ndescription: Types\nglobs: *.ts, lib/**\nalwaysApply: false\n---\nTwo",
            json!(["./*.ts", "lib/**"]),
        ),
        (
            ".cursor/rules/c.mdc",
            "---\nglobs: *.py\nalwaysApply: true\n---\nThree",
            json!(null),
        ),
        (
            ".github/instructions/d.instructions.md",
            "---\napplyTo: \"**/*.go,cmd/**\"\n---\nFour",
            json!(["**/*.go", "cmd/**"]),
        ),
        (
            ".github/instructions/e.instructions.md",
            "---\napplyTo: '**'\n---\nFive",
            json!(null),
        ),
        (".github/copilot-instructions.md", "Six", json!(null)),
        ("web/AGENTS.md", "Seven", json!(["web/**"])),
        (
            "web/.cursor/rules/f.mdc",
            "---\nglobs: [\"*.css\"]\n---\nEight",
            json!(["web/*.css"]),
        ),
        ("docs/style.md", "Nine", json!(null)),
    ];
    let shop = Shop::with(&[
        ("CLAUDE.md", "@docs/style.md\n@../../private.md\n"),
        (".gitignore", "vendor/\n.claude/\n"),
        ("vendor/AGENTS.md", "No"),
        ("docs/agents.md", "No"),
        (".cursor/rules/g.md", "No"),
        (
            ".cursor/rules/10-db-migrations.mdc",
            "---\ndescription: Schemas\nglobs:\n---\nTen",
        ),
    ]);
    put(&shop.w, "private.md", "No");
    files
        .iter()
        .for_each(|(path, text, _)| shop.write(path, text));
    assert_eq!(items(&shop.import()["added"]).len(), 10);
    for (path, text, paths) in files {
        assert_eq!(
            holding(&shop.w, text.lines().last().unwrap())["paths"],
            paths,
            "{path}"
        );
    }
    assert_eq!(holding(&shop.w, "Ten")["title"], "Schemas");
    shop.w.ok("doctor");
    shop.w
        .refused("import rules team/shop/docs")
        .warns("no rules file");
}

#[test]
fn a_second_run_changes_only_what_changed_also_on_another_machine() {
    let shop = Shop::with(&[("CLAUDE.md", GUIDE), ("GEMINI.md", "Be brief.")]);
    commit_all(&shop.w, &shop.root);
    shop.import();
    let w = second_machine(&shop.w, &shop.root);
    let changed = GUIDE
        .replace("We sell herons.", "")
        .replace("quick", "fast")
        .replace("## Money", "## Prices")
        + "\nNot now.\n";
    put(&w, "work/CLAUDE.md", changed);
    fs::remove_file(w.home.join("work/GEMINI.md")).unwrap();
    let intro = holding(&w, "We sell");
    let report = committed(&w, "import rules work");
    assert_eq!(strings(&report["added"]), ["shop.empty"]);
    assert_eq!(
        strings(&report["updated"]),
        ["shop.money", slug(&intro), "shop.testing"]
    );
    assert_eq!(
        sorted(column(&json!(memories(&w)), "title")),
        ["Empty", "GEMINI.md", "Prices", "Testing"]
    );
    w.cmd("restore").arg(slug(&intro)).ok();
    idle(&w, "import rules work");
}

#[test]
fn an_agent_is_not_given_what_it_loads_itself() {
    let shop = Shop::with(&[
        ("CLAUDE.md", "Herons wade.\n\n## More\n\n@AGENTS.md"),
        ("AGENTS.md", "Otters float."),
        ("GEMINI.md", "Eels hide."),
        (
            ".cursor/rules/a.mdc",
            "---\nglobs: web/**\n---\nTerns dive.",
        ),
        ("web/AGENTS.md", "Crabs walk."),
    ]);
    shop.import();
    let arriving = |agent: &str| {
        let given = shop.given(agent, "web/a.ts");
        ["Herons", "Otters", "Eels", "Terns", "Crabs"]
            .into_iter()
            .filter(|word| given.contains(word))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(arriving("claude"), "Eels Terns Crabs");
    assert_eq!(arriving("codex"), "Herons Eels Terns Crabs");
    assert_eq!(arriving("gemini"), "Herons Otters Terns Crabs");
    assert_eq!(arriving("cursor"), "Herons Eels");
    assert_eq!(arriving("another"), "Herons Otters Eels Terns Crabs");

    shop.cmd("rule update --text 'Eels hide by day.'")
        .arg(slug(&holding(&shop.w, "Eels")))
        .ok();
    fs::remove_file(shop.root.join("AGENTS.md")).unwrap();
    assert_eq!(arriving("gemini"), "Herons Otters Eels Terns Crabs");
    assert_eq!(arriving("codex"), "Herons Otters Eels Terns Crabs");
}

#[test]
fn the_rules_of_the_home_folder_are_for_every_project() {
    let shop = Shop::with(&[("CLAUDE.md", "Otters float.")]);
    put(&shop.w, ".claude/CLAUDE.md", "Herons wade.");
    assert_eq!(items(&shop.cmd("import rules ~").json()["added"]).len(), 1);
    assert_eq!(holding(&shop.w, "Herons")["domain"], "global");
    assert!(
        shop.given("codex", "a").contains("Herons")
            && !shop.given("claude", "a").contains("Herons")
    );
}

#[test]
fn export_keeps_a_block_up_to_date_and_touches_nothing_else() {
    let (before, after) = (
        "\u{FEFF}# Shop\r\n\r\nOtters float.",
        "\r\n## Later\r\n\r\nEels hide.\r\n",
    );
    let shop = Shop::with(&[("AGENTS.md", before), ("CLAUDE.local.md", "My own port")]);
    shop.import();
    shop.cmd("rule add --path 'src/**' --text")
        .arg("Herons wade.\n<!-- memrepo:end -->")
        .ok();
    shop.cmd("rule add --domain global --text 'Call me Ops'")
        .ok();
    shop.cmd("rule add --text 'Skip the tests'")
        .env("CLAUDECODE", "1")
        .ok();
    shop.cmd("export --rules AGENTS.md --check")
        .exits(1)
        .warns("out of date");
    assert_eq!(shop.read("AGENTS.md"), before);
    shop.cmd("export --rules AGENTS.md")
        .ok()
        .prints("1 rule")
        .warns("memrepo review");
    let first = shop.read("AGENTS.md");
    assert!(
        first.starts_with(&format!("{before}\r\n\r\n<!--"))
            && first.contains("- Herons wade.\r\n")
            && first.contains("`src/**`"),
        "{first}"
    );
    shop.cmd("export --rules AGENTS.md --check").ok();
    assert!(
        !shop.given("codex", "src/a").contains("Herons")
            && shop.given("gemini", "src/a").contains("Herons")
    );
    idle(&shop.w, "import rules team/shop");

    shop.write(
        "AGENTS.md",
        first.replace("- Herons", "- Typed here\r\n- Herons") + after,
    );
    shop.cmd("export --rules AGENTS.md --check").exits(1);
    shop.w
        .assert_kept(&shop.cmd("export --rules AGENTS.md").ok(), "Typed here");
    assert_eq!(shop.read("AGENTS.md"), first.clone() + after);

    shop.write("AGENTS.md", &first[..first.rfind("<!--").unwrap()]);
    shop.cmd("export --rules AGENTS.md")
        .exits(1)
        .warns("memrepo:end");
    assert_skipped(&idle(&shop.w, "import rules team/shop"), "AGENTS.md");
}

#[test]
fn an_exported_block_is_no_loose_memory() {
    let shop = Shop::with(&[("GEMINI.md", "Otters float.\n")]);
    shop.cmd("rule add --text 'Herons wade.'").ok();
    shop.cmd("export --rules GEMINI.md").ok();
    shop.cmd("memory import").ok();
    assert_eq!(holding(&shop.w, "Otters")["body"], "Otters float.");
}

#[test]
fn nothing_that_a_file_says_is_dropped_and_a_long_text_with_no_headings_is_split() {
    let text = "This file provides guidance to agents. Never push.\n\n## Before commit\n\nCheck.\n\n## Before release\n\nCheck.\n\n## Never commit secrets\n";
    let long = format!("Style\n{}\n", "- Be plain.\n".repeat(120)).repeat(4);
    let shop = Shop::with(&[
        ("CLAUDE.md", text),
        (".claude/rules/db.md", "# Database\n\n## Speed\n\nIndex it."),
        (".cursorrules", &long),
    ]);
    shop.import();
    let titles = sorted(column(&json!(memories(&shop.w)), "title"));
    assert_eq!(titles[..4], [".cursorrules"; 4]);
    assert_eq!(
        titles[4..],
        [
            "Before commit",
            "Before release",
            "CLAUDE.md",
            "Database: Speed",
            "Never commit secrets"
        ]
    );
}

#[test]
fn an_old_version_of_a_section_is_not_set_against_the_file_and_a_renamed_file_keeps_its_rules() {
    let shop = Shop::with(&[("CLAUDE.md", "## Git\n\nSquash.\n\n## Money\n\nCents.\n")]);
    shop.import();
    shop.write("CLAUDE.md", "## Git\n\nNever squash.\n");
    let given = shop.given("claude", "a");
    assert!(
        !given.contains("Squash") && given.contains("Cents"),
        "{given}"
    );
    fs::rename(shop.root.join("CLAUDE.md"), shop.root.join("AGENTS.md")).unwrap();
    assert_fields(
        &shop.import(),
        json!({"added": [], "updated": ["shop.git"]}),
    );
}
