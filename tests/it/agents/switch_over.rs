//! The offers of `setup`, and taking them back.

use std::collections::BTreeMap;

use super::*;

const MEMORY: &str = ".claude/projects/-shop/memory/pnpm.md";

/// Every file in the home folder, but for the store.
fn files(w: &World) -> BTreeMap<PathBuf, String> {
    let entries = walkdir::WalkDir::new(&w.home)
        .into_iter()
        .filter_entry(|entry| entry.path() != w.store);
    let texts = entries
        .flatten()
        .filter_map(|entry| Some((entry.path().into(), fs::read_to_string(entry.path()).ok()?)));
    texts.collect()
}

fn claude_settings(w: &World) -> Value {
    serde_json::from_slice(&fs::read(w.home.join(".claude/settings.json")).unwrap()).unwrap()
}

#[test]
fn without_a_terminal_the_offers_are_only_named() {
    let w = World::new();
    write_home(&w, MEMORY, "Use pnpm\n");
    fs::write(w.home.join("CLAUDE.md"), "Be brief\n").unwrap();
    let out = w.unchanged(|| w.ok("setup"));
    out.prints("--yes` would let claude-code use")
        .prints("take in 1 memory file")
        .prints("CLAUDE.md");
    assert_eq!(
        Vec::from_iter(claude_settings(&w).as_object().unwrap().keys()),
        ["hooks"]
    );
    w.ok("status")
        .prints("built-in memory on")
        .prints("asks before");
}

#[test]
fn yes_allows_the_tools_takes_the_files_in_and_switches_the_built_in_memory_off() {
    let w = World::new();
    write_home(&w, MEMORY, "Use pnpm\n");
    w.unchanged(|| w.ok("setup --yes --dry-run"));
    w.ok("setup --yes")
        .prints("Took in 1 memory file")
        .prints("It holds");
    let settings = claude_settings(&w);
    assert_eq!(
        (
            &settings["permissions"]["allow"],
            &settings["autoMemoryEnabled"]
        ),
        (&json!(["mcp__memrepo"]), &json!(false))
    );
    w.ok("recall pnpm").prints("Use pnpm");
    assert!(w.home.join(MEMORY).exists());
    w.ok("status").omits("built-in").omits("asks before");
    w.ok("setup").omits("would").omits("Changed");
}

#[test]
fn the_built_in_memory_stays_on_while_a_file_cannot_come_in() {
    let w = World::new();
    write_home(
        &w,
        MEMORY,
        &format!("The token is {}\n", crate::world::fake_token()),
    );
    w.ok("setup --yes").prints("stays on").warns("pnpm.md");
    assert_eq!(claude_settings(&w)["autoMemoryEnabled"], Value::Null);
}

#[test]
fn remove_leaves_every_file_as_it_was() {
    let json = [
        None,
        Some(""),
        Some("{}"),
        Some(
            r#"{"model":"large","autoMemoryEnabled":true,"permissions":{"allow":[]},"hooks":{},"mcpAllowlist":[]}"#,
        ),
        Some(
            "\u{feff}{\r\n\t\"autoMemoryEnabled\": false, // Mine\r\n\t\"permissions\": {\"allow\": [\"mcp__memrepo\"]}\r\n}\r\n",
        ),
    ];
    let toml = [
        None,
        Some(""),
        Some("model='x'"),
        Some("[features]\r\nmemories = true # Mine\r\n"),
        Some("mcp_servers = { other = { command = 'x' } }\n[hooks.state]\n"),
    ];
    for (json, toml) in json.into_iter().zip(toml) {
        let w = World::new();
        let names = ".claude/settings.json .claude.json .codex/hooks.json .gemini/settings.json .cursor/mcp.json .cursor/hooks.json \
            .cursor/permissions.json .config/opencode/opencode.json .copilot/mcp-config.json";
        for (name, text) in names
            .split_whitespace()
            .map(|name| (name, json))
            .chain([(".codex/config.toml", toml)])
        {
            fs::create_dir_all(w.home.join(name).parent().unwrap()).unwrap();
            text.inspect(|text| write_home(&w, name, text));
        }
        let before = files(&w);
        for args in ["setup", "setup --yes", "setup"] {
            w.ok(args);
        }
        w.ok("doctor");
        assert!(
            files(&w)
                .values()
                .filter(|text| text.contains("--agent"))
                .count()
                >= 7
        );
        w.ok("setup --remove");
        assert_eq!(files(&w), before);
    }
}

#[test]
fn remove_keeps_what_the_user_has_set_since() {
    let w = World::new();
    write_home(
        &w,
        ".claude/settings.json",
        r#"{"autoMemoryEnabled": true}"#,
    );
    w.ok("setup --yes");
    let mut settings = claude_settings(&w);
    settings["permissions"]["allow"]
        .as_array_mut()
        .unwrap()
        .push(json!("Read"));
    write_home(&w, ".claude/settings.json", &settings.to_string());
    w.ok("setup --remove");
    assert_eq!(
        claude_settings(&w),
        json!({"autoMemoryEnabled": true, "permissions": {"allow": ["Read"]}})
    );
}

#[test]
#[cfg(unix)]
fn codex_goes_on_trusting_the_hooks_after_the_program_has_moved() {
    let w = World::new();
    w.ok("setup codex --yes");
    let link = w.home.join("memrepo-2");
    crate::world::symlink(crate::world::BIN, &link).unwrap();
    w.program(&link, "setup codex")
        .ok()
        .prints("Changed")
        .omits("would");
    w.ok("status").omits("asks before");
    w.ok("setup codex --remove");
    assert!(!w.home.join(".codex/config.toml").exists());
}

#[test]
fn an_import_finds_a_repositorys_folder_remembers_others_and_says_where_it_looked() {
    let w = World::new();
    let shop = code_repo(&w, "shop");
    w.cmd("memory import")
        .cwd(&shop)
        .ok()
        .warns(".claude/memory")
        .warns("--dir");
    write_home(&w, "shop/.claude/memory/one.md", "Walrus\n");
    write_home(&w, "notes/two.md", "Heron\n");
    w.cmd("memory import --dir ../notes")
        .cwd(&shop)
        .ok()
        .prints("added   shop.")
        .prints("added   notes.");
    write_home(&w, "notes/three.md", "Tern\n");
    w.ok("status").prints("three.md");
    w.ok("memory import").prints("added   notes.");
    w.ok("status").omits("three.md");
}

#[test]
fn what_only_looks_like_ours_is_neither_replaced_nor_removed() {
    let w = World::new();
    let theirs = json!({
        "hooks": {"Stop": [{"hooks": [{"command": "/bin/memrepo-backup.sh hook"}]}]},
        "mcpServers": {"memrepo": {"command": "memrepo", "args": ["mcp"], "timeout": 5}},
    });
    write_home(&w, ".gemini/settings.json", &theirs.to_string());
    write_home(&w, ".claude/settings.json", &theirs.to_string());
    write_home(&w, ".gemini/policies/memrepo.toml", "# Deny\n");
    let before = files(&w);
    w.fails("setup gemini --yes").warns("has not written it");
    w.ok("setup");
    w.ok("setup --remove")
        .prints("built-in memory of claude-code is on");
    let after = files(&w);
    before
        .iter()
        .for_each(|(path, text)| assert_eq!(&after[path], text));
}

#[test]
fn the_built_in_memory_stays_on_while_all_hooks_are_off() {
    let w = World::new();
    write_home(&w, ".claude/settings.json", r#"{"disableAllHooks": true}"#);
    w.ok("setup --yes").warns("switches all hooks off");
    assert_eq!(claude_settings(&w)["autoMemoryEnabled"], Value::Null);
    w.fails("doctor").prints("runs no hooks");
}

#[test]
fn two_repositories_of_one_name_keep_their_memories_apart() {
    let w = World::new();
    let mut projects = json!({});
    let roots = ["work", "play"].map(|owner| {
        let root = w.home.join(owner).join("api");
        write_home(
            &w,
            &format!("{owner}/api/.claude/memory/a.md"),
            &format!("For {owner} only\n"),
        );
        w.program("git", "init -q").arg(&root).ok();
        let commit = w.program(
            "git",
            "-c user.name=t -c user.email=t@example.invalid commit -q --allow-empty -m",
        );
        commit.arg(owner).cwd(&root).ok();
        projects[root.to_str().unwrap()] = json!({});
        root
    });
    write_home(
        &w,
        ".claude.json",
        &json!({"projects": projects}).to_string(),
    );
    w.ok("setup claude-code --yes");
    Agent::new(&w)
        .inside(&roots[0])
        .start()
        .says(&["For work"])
        .omits("For play");
    Agent::new(&w)
        .inside(&roots[1])
        .start()
        .says(&["For play"])
        .omits("For work");
}
