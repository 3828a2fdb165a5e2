//! `memory list`: where loose files are found, and when the store counts as holding one.

use super::*;
use crate::world::symlink;

/// Each listed file as `source path`, with the path from the home folder.
#[track_caller]
fn found(w: &World, list: &Value) -> Vec<String> {
    let line = |file: &Value| {
        let path = Path::new(text(&file["path"])).strip_prefix(&w.home);
        format!("{} {}", text(&file["source"]), path.unwrap().display())
    };
    sorted(items(list).iter().map(line).collect())
}

/// Writes a different text to each `source path`, and returns them as [`found`] would.
fn scatter(w: &World, files: &[&str]) -> Vec<String> {
    for (number, file) in files.iter().enumerate() {
        let path = file.split_once(' ').unwrap().1;
        put(w, path, format!("Fact number {number}.\n"));
    }
    sorted(files.iter().map(|file| file.to_string()).collect())
}

/// The entry of the only loose file.
#[track_caller]
fn only(w: &World, flags: &str) -> Value {
    let list = w.unchanged(|| w.json(&format!("memory list {flags}")));
    assert_eq!(items(&list).len(), 1, "{list:#}");
    list[0].clone()
}

#[test]
fn a_machine_without_agents_has_nothing_to_list_import_or_purge() {
    let w = World::new();
    assert_eq!(w.json("memory list"), json!([]));
    idle(&w, "memory import");
    assert_fields(&w.json("memory purge"), json!({"removed": [], "kept": []}));
}

#[test]
fn every_agents_folder_in_the_home_is_searched() {
    let w = World::new();
    let expected = scatter(
        &w,
        &[
            "claude-code .claude/projects/-srv-shop/memory/a.md",
            "claude-code .claude/projects/-srv-shop/memory/deep/b.md",
            "claude-code .claude/projects/-srv-blog/memory/a.md",
            "claude-subagent .claude/agent-memory/reviewer/a.md",
            "serena .serena/memories/global/style/a.md",
            "openclaw .openclaw/workspace/MEMORY.md",
            "openclaw .openclaw/workspace/memory/2026-03-01.md",
            "gemini .gemini/GEMINI.md",
            "codex .codex/memories/raw_memories.md",
            "codex .codex/memories/rollout_summaries/a.md",
        ],
    );
    let list = w.unchanged(|| w.json("memory list"));
    assert_eq!(found(&w, &list), expected);
    for file in items(&list) {
        assert_fields(file, json!({"state": "new", "slug": null}));
    }
    w.ok("memory list").prints("2026-03-01.md").prints("new");
}

#[test]
fn indexes_transcripts_and_litter_are_not_listed() {
    let w = World::new();
    let file = loose(&w, "a.md", "Fact\n");
    for name in ["MEMORY.md", ".a.md.swp", "a.md~", "chart.png", "../1.jsonl"] {
        loose(&w, name, "- [A](a.md) — Summary\n");
    }
    put(&w, ".claude/agent-memory/reviewer/MEMORY.md", "# Index\n");
    put(&w, ".claude/projects/-srv-shop/plan.md", "Plan\n");
    put(&w, ".openclaw/workspace/AGENTS.md", "Instructions\n");
    symlink("nobody", file.with_file_name(".#a.md")).unwrap();
    let elsewhere = put(&w, "elsewhere.md", "Private\n");
    symlink(elsewhere, file.with_file_name("link.md")).unwrap();
    assert_eq!(only(&w, "")["path"], json!(file));
}

#[test]
fn variables_move_the_folders_of_claude_code_and_codex() {
    let mut w = World::new();
    loose(&w, "ignored.md", "Ignored\n");
    put(&w, ".codex/memories/raw_memories.md", "Ignored\n");
    let expected = scatter(
        &w,
        &[
            "claude-code cc/projects/-srv-shop/memory/a.md",
            "claude-subagent cc/agent-memory/reviewer/a.md",
            "codex cx/memories/raw_memories.md",
        ],
    );
    w.set("CLAUDE_CONFIG_DIR", w.home.join("cc"));
    w.set("CODEX_HOME", w.home.join("cx"));
    assert_eq!(found(&w, &w.json("memory list")), expected);
}

#[test]
fn the_users_auto_memory_directory_is_honoured() {
    let w = World::new();
    let expected = scatter(&w, &["claude-code kept/a.md"]);
    put(&w, "kept/MEMORY.md", "- [A](a.md)\n");
    for folder in [json!("~/kept"), json!(w.home.join("kept"))] {
        let settings = json!({"autoMemoryDirectory": folder});
        put(&w, ".claude/settings.json", settings.to_string());
        assert_eq!(found(&w, &w.json("memory list")), expected);
    }
}

#[test]
fn a_projects_folders_are_found_once_from_inside_it_or_through_claude_code() {
    let w = World::new();
    let root = repository(&w, "shop");
    let expected = scatter(
        &w,
        &[
            "serena shop/.serena/memories/build/a.md",
            "claude-subagent shop/.claude/agent-memory/reviewer/a.md",
            "claude-subagent shop/.claude/agent-memory-local/tester/a.md",
            "claude-code shared/a.md",
            "claude-code local/a.md",
        ],
    );
    for (file, folder) in [("settings", "~/shared"), ("settings.local", "~/local")] {
        let settings = json!({"autoMemoryDirectory": folder}).to_string();
        put(&w, &format!("shop/.claude/{file}.json"), settings);
    }
    put(&w, "shop/src/notes.md", "Not a memory\n");
    let from = |folder: &Path| found(&w, &w.cmd("memory list").cwd(folder).json());

    assert_eq!(from(&w.home), NONE);
    assert_eq!(from(&root.join("src")), expected);
    known_projects(&w, &[&root, &w.home.join("gone")]);
    assert_eq!(from(&w.home), expected);
    assert_eq!(from(&root), expected);
}

#[test]
fn broken_settings_and_unreadable_text_do_not_hide_other_files() {
    let w = World::new();
    put(&w, ".claude.json", "{\"projects\": ");
    put(&w, ".claude/settings.json", "{,}");
    loose(&w, "binary.md", b"\xff\x00\xc3\x28");
    let file = loose(&w, "good.md", "Fact\n");
    let out = w.ok("memory list --json");
    out.warns("settings.json").mentions("binary.md");
    assert!(column(&out.json(), "path").contains(&file.display().to_string()));
}

#[test]
fn any_folder_can_be_named_and_its_paths_are_absolute() {
    let w = World::new();
    let expected = scatter(&w, &["dir bank/a.md", "dir bank/deep/b.md"]);
    assert_eq!(found(&w, &w.json("memory list --dir bank")), expected);
}

#[test]
fn a_folder_that_is_found_and_named_is_listed_once() {
    let w = World::new();
    let file = loose(&w, "a.md", "Fact\n");
    assert_eq!(only(&w, &format!("--dir {CLAUDE}"))["path"], json!(file));
}

#[test]
fn a_file_goes_from_new_to_held_to_changed_with_a_diff_on_request() {
    let w = World::new();
    loose(&w, "a.md", topic("a", "Retries", "Wait five seconds."));
    assert_eq!(only(&w, "")["state"], "new");
    committed(&w, "memory import");
    let memory = holding(&w, "five");
    let held = json!({"state": "held", "slug": slug(&memory), "removable": true, "diff": null});
    assert_fields(&only(&w, "--diff"), held);

    loose(&w, "a.md", topic("a", "Retries", "Wait nine seconds."));
    let changed = json!({"state": "changed", "slug": slug(&memory), "diff": null});
    assert_fields(&only(&w, ""), changed);
    let entry = only(&w, "--diff");
    for line in ["-Wait five seconds.", "+Wait nine seconds."] {
        assert!(text(&entry["diff"]).contains(line), "{entry:#}");
        w.ok("memory list --diff").prints(line);
    }
    w.ok("memory list").prints("changed").omits("nine");
}

#[test]
fn typed_text_is_held_only_if_one_memory_has_all_of_it_white_space_aside() {
    let cases: [(&[&str], bool); 7] = [
        (&["Upload retries\n\nWait five seconds. Then stop."], true),
        (
            &["On  Upload\nretries: Wait\tfive seconds.\nThen stop. Ok"],
            true,
        ),
        (&["Wait five seconds. Then stop."], false),
        (&["Upload retries\n\nWait five seconds."], false),
        (&["Upload retries\n\nWait nine seconds. Then stop."], false),
        (&["Upload retries\n\nwait five seconds, then stop."], false),
        (&["Upload retries", "Wait five seconds. Then stop."], false),
    ];
    for (typed, held) in cases {
        let w = World::new();
        let file = topic(
            "retries",
            "Upload retries",
            "Wait five seconds.\nThen stop.",
        );
        loose(&w, "retries.md", file.replace('\n', "\r\n"));
        let notes: Vec<_> = typed.iter().map(|note| w.learn("ops", note)).collect();
        let entry = only(&w, "");
        assert_eq!(entry["state"] == "held", held, "{typed:?}");
        if held {
            assert_eq!(entry["slug"], notes[0].slug);
        }
    }
}

#[test]
fn a_matching_name_does_not_make_a_file_held() {
    let w = World::new();
    let memory = "---\ntitle: retries\naliases: [retries]\n---\nOther words\n";
    w.write("srv-shop/retries.md", memory);
    w.git_commit();
    loose(&w, "retries.md", topic("retries", "retries", "Wait."));
    assert_eq!(only(&w, "")["state"], "new");
}

#[test]
fn the_part_of_a_description_that_yaml_would_cut_has_to_be_held_too() {
    let w = World::new();
    loose(
        &w,
        "fix.md",
        topic("fix", "A fix in PR #12 for uploads", "Wait."),
    );
    w.learn("ops", "A fix in PR\n\nWait.");
    assert_eq!(only(&w, "")["state"], "new");
}

#[test]
fn only_a_live_committed_memory_holds_a_file() {
    let w = World::new();
    loose(&w, "a.md", "Wait five seconds.\n");
    let held = || only(&w, "")["state"] == "held";

    w.write("ops/wait.md", "Wait five seconds.\n");
    assert!(!held(), "untracked");
    w.git("add -A");
    assert!(!held(), "staged");
    w.git_commit();
    assert!(held(), "committed");
    w.ok("forget ops.wait");
    assert!(!held(), "archived");
    w.ok("restore ops.wait");
    assert!(held(), "restored");
    w.write("ops/wait.md", "Other words.\n");
    assert!(!held(), "edited away");
    w.git_commit();
    w.append("ops/wait.md", "Wait five seconds.\n");
    assert!(!held(), "only in a waiting edit");
    w.git_commit();
    w.remove("ops/wait.md");
    assert!(!held(), "deleted");
}
