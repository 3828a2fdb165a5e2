//! Set-up over time: comments, upgrades, and what `status` and `doctor` say of it.

use super::*;

fn settings(w: &World, file: &str) -> String {
    fs::read_to_string(w.home.join(file)).unwrap()
}

#[test]
fn a_settings_file_keeps_its_comments_and_layout() {
    let theirs = "// Mine\n{\n\t\"theme\": \"dark\", // at night\n\t/* \"hooks\": 1 */\n\t\"hooks\": {\n\t\t\"AfterAgent\": [\n\t\t\t// A bell\n\t\t\t{\"hooks\": [{\"command\": \"chime\"}]}\n\t\t]\n\t},\n\t\"big\": 1.50e3\n}\n";
    for theirs in [theirs.to_owned(), theirs.replace('\n', "\r\n")] {
        let (w, file) = (World::new(), ".gemini/settings.json");
        write_home(&w, file, &theirs);
        w.ok("setup gemini");
        assert_eq!(settings(&w, file).matches("memrepo hook").count(), 6);
        w.ok("setup gemini").prints("Nothing to change");
        w.ok("setup gemini --remove");
        assert_eq!(settings(&w, file), theirs);
    }
}

#[test]
fn cursor_has_hooks_of_its_own_also_beside_claude_codes() {
    let w = World::new();
    w.ok("setup claude-code");
    write_home(
        &w,
        ".cursor/mcp.json",
        r#"{"mcpServers": {"memrepo": {"command": "memrepo"}}}"#,
    );
    w.ok("status").prints("cursor (tools only)");
    w.ok("setup cursor");
    let own: Value = serde_json::from_str(&settings(&w, ".cursor/hooks.json")).unwrap();
    assert_eq!(own["version"], 1);
    assert!(text(&own["hooks"]["stop"][0]["command"]).contains("hook stop --agent cursor"));
    w.ok("status").prints("Agents: claude-code, cursor\n");
}

#[test]
#[cfg(unix)]
fn the_registered_command_is_the_link_that_an_upgrade_keeps() {
    let w = World::new();
    let link = w.home.join("bin/memrepo");
    fs::create_dir(w.home.join("bin")).unwrap();
    crate::world::symlink(crate::world::BIN, &link).unwrap();
    for setup in [
        w.program(&link, "setup codex"),
        w.program("sh", "-c 'PATH=$HOME/bin:$PATH memrepo setup gemini'"),
    ] {
        setup.ok();
    }
    for file in [
        ".codex/hooks.json",
        ".codex/config.toml",
        ".gemini/settings.json",
    ] {
        let text = settings(&w, file);
        assert!(
            text.contains(link.to_str().unwrap()) && !text.contains(crate::world::BIN),
            "{text}"
        );
    }
    fs::remove_file(&link).unwrap();
    w.fails("doctor")
        .prints("codex runs")
        .prints("gemini runs")
        .prints("which is gone");
}

#[test]
fn doctor_names_the_hooks_of_the_last_release_and_setup_renews_them() {
    let w = World::new();
    w.ok("status").prints("No agent is set up");
    let old = |hook: &str| json!([{"matcher": "read_file", "hooks": [{"command": format!("memrepo hook {hook}")}]}]);
    let hooks =
        json!({"hooks": {"SessionStart": old("session-start"), "BeforeTool": old("pre-tool-use")}});
    write_home(&w, ".gemini/settings.json", &hooks.to_string());
    w.fails("doctor")
        .prints("gemini has hooks that are out of date");
    w.ok("setup gemini");
    w.ok("doctor");
    assert_eq!(
        w.json("status")["agents"],
        json!([{"agent": "gemini", "hooks": true, "server": true, "fault": null, "offers": ["allow-tools"]}])
    );
}

#[test]
fn a_packaged_claude_desktop_gets_the_file_that_it_reads_and_a_new_user_a_store() {
    let mut w = World::empty();
    let package = w.home.join("local/Packages/Claude_pzs8sxrjxfjjc");
    fs::create_dir_all(&package).unwrap();
    w.set("LOCALAPPDATA", w.home.join("local"));
    w.ok("setup claude-desktop --dry-run");
    assert!(!w.store.exists());
    w.ok("setup claude-desktop");
    assert!(
        package
            .join("LocalCache/Roaming/Claude/claude_desktop_config.json")
            .is_file()
    );
    w.assert_clean();
}
