//! `memory purge` and `memory restore`: nothing is deleted that the store does not hold.

use super::*;
use crate::world::symlink;

const PURGE: &str = "memory purge";
const LINE_A: &str = "- [A](a.md) — About walruses\n";
const LINE_B: &str = "- [B](b.md) — About herons\n";

/// A store that has imported two topic files and their index, and the paths of the three.
fn imported() -> (World, [PathBuf; 3]) {
    let w = World::new();
    let files = [
        loose(&w, "a.md", topic("a", "Walrus", "It dives.")),
        loose(&w, "b.md", topic("b", "Heron", "It wades.")),
        loose(&w, "MEMORY.md", format!("# Index\n\n{LINE_A}{LINE_B}")),
    ];
    committed(&w, "memory import");
    (w, files)
}

#[track_caller]
fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

/// Checks that a file is still there, and that the report says why.
#[track_caller]
fn assert_spared(report: &Value, path: &Path) {
    assert!(path.exists(), "{report:#}");
    let named = |kept: &Value| kept["path"] == json!(path) && !text(&kept["reason"]).is_empty();
    assert!(items(&report["kept"]).iter().any(named), "{report:#}");
}

#[test]
fn a_whole_folder_is_purged_only_after_its_import_and_restored_byte_for_byte() {
    let w = World::new();
    let (head, tail) = (
        "# Index\r\n\r\n## Topics\r\n\r\n",
        "- `docs/plan.md` — roadmap\r\n\r\n## End",
    );
    let (mut index, mut topics) = (head.to_owned(), Vec::new());
    for n in 0..13 {
        let file = topic(
            &format!("t{n}"),
            &format!("Cleanup {n} (PR #{n} notes)"),
            "Größe  \n",
        );
        let file = if n % 2 == 0 {
            file
        } else {
            format!("\u{feff}{file}").replace('\n', "\r\n")
        };
        topics.push(loose(&w, &format!("t{n}.md"), file));
        index += &format!("- [t{n}.md](t{n}.md) — Summary {n}\r\n");
    }
    let index = loose(&w, "MEMORY.md", index + tail);
    let folder = w.home.join(CLAUDE);
    let before = files_in(&folder);

    let early = w.json(PURGE);
    assert_eq!(early["removed"], json!([]));
    topics.iter().for_each(|path| assert_spared(&early, path));
    assert_eq!(files_in(&folder), before);

    committed(&w, "memory import");
    let done = w.unchanged(|| w.json(PURGE));
    assert_eq!(done["dry_run"], false);
    assert_eq!(strings(&done["removed"]), strings(&json!(topics)));
    assert!(files_in(&folder).keys().eq(["MEMORY.md"]));
    assert_eq!(read(&index), format!("{head}{tail}"));
    assert_eq!(show(&w, "t4")["title"], "Cleanup 4 (PR #4 notes)");
    idle(&w, "memory import");

    let back = w.unchanged(|| w.json("memory restore"));
    assert_eq!(back["skipped"], json!([]));
    for path in topics {
        assert!(items(&back["restored"]).contains(&json!(path)), "{back:#}");
    }
    assert_eq!(files_in(&folder), before);
}

#[test]
fn a_dry_run_names_what_would_go_and_leaves_nothing_to_restore() {
    let (w, [a, b, _]) = imported();
    let before = files_in(&w.home.join(CLAUDE));
    let plan = w.json("memory purge --dry-run");
    assert_fields(&plan, json!({"removed": [a, b], "dry_run": true}));
    w.ok("memory purge --dry-run").prints("a.md");
    assert_eq!(files_in(&w.home.join(CLAUDE)), before);
    w.refused("memory restore");
}

#[test]
fn a_file_that_is_no_longer_held_stays_with_its_index_line() {
    let changes: [fn(&World); 6] = [
        |w| _ = loose(w, "b.md", topic("b", "Heron", "It wades. It flies.")),
        |w| _ = loose(w, "b.md", topic("b", "Egret", "It wades.")),
        |w| _ = w.ok("forget b"),
        |w| _ = w.ok("learn --remove b"),
        |w| _ = w.ok("revise b --body 'It flies.'"),
        |w| w.remove(text(&show(w, "b")["path"])),
    ];
    for change in changes {
        let (w, [a, b, index]) = imported();
        assert_eq!(column(&w.json("memory list"), "state"), ["held"; 2]);
        change(&w);
        let report = w.json(PURGE);
        assert_eq!(report["removed"], json!([a]));
        assert_spared(&report, &b);
        assert_eq!(read(&index), format!("# Index\n\n{LINE_B}"));
    }
}

#[test]
fn a_file_is_purged_if_its_text_was_typed_but_not_while_that_is_uncommitted() {
    let w = World::new();
    let file = loose(&w, "a.md", "Wait five seconds.\n");
    w.write("ops/wait.md", "Wait five seconds.\n");
    assert_spared(&w.unchanged(|| w.json(PURGE)), &file);
    w.ok("commit");
    assert_eq!(w.json(PURGE)["removed"], json!([file]));
    assert!(!file.exists());
}

#[test]
fn an_index_keeps_each_line_that_links_to_a_file_that_stays() {
    let (w, [.., index]) = imported();
    loose(&w, "data.md", "Not imported\n");
    let lines = [
        LINE_A,
        "- [B](b.md) and [Data](data.md)\n",
        "- [Data](data.md) — Its name ends like another\n",
    ];
    loose(&w, "MEMORY.md", lines.concat());
    w.ok(PURGE);
    assert_eq!(read(&index), lines[1..].concat());
}

#[test]
fn a_purge_warns_unless_a_hook_is_set_up() {
    let (w, _) = imported();
    w.ok("memory purge --dry-run").warns("hook");
    w.ok(PURGE).warns("hook").warns("setup");
    w.ok("memory restore");
    w.ok("setup claude-code");
    w.ok(PURGE).prints("a.md").omits("hook");
}

#[test]
fn generated_state_and_instruction_files_are_never_removed() {
    let w = World::new();
    w.learn("ops", "Wait five seconds.");
    let files = [
        ".codex/memories/raw_memories.md",
        ".codex/memories/rollout_summaries/a.md",
        ".gemini/GEMINI.md",
        "bank/GEMINI.md",
        "bank/CLAUDE.md",
        &format!("{CLAUDE}/CLAUDE.md"),
    ];
    let files = files.map(|path| put(&w, path, "Wait five seconds.\n"));
    for file in items(&w.json("memory list")) {
        assert_fields(file, json!({"state": "held", "removable": false}));
    }
    let report = w.json(PURGE);
    files[..3]
        .iter()
        .for_each(|file| assert_spared(&report, file));
    for folder in ["bank", ".codex/memories", ".gemini"] {
        assert_eq!(
            w.json(&format!("{PURGE} --dir {folder}"))["removed"],
            json!([])
        );
    }
    assert!(files.iter().all(|file| file.exists()));
}

#[test]
fn a_file_that_another_repository_tracks_goes_only_if_its_folder_is_named() {
    let w = World::new();
    let root = repository(&w, "shop");
    known_projects(&w, &[&root]);
    let tracked = put(&w, "shop/.serena/memories/tracked.md", "Walrus\n");
    w.git_cmd("add -A").cwd(&root).ok();
    w.git_cmd("commit -q -m Add").cwd(&root).ok();
    let untracked = put(&w, "shop/.serena/memories/untracked.md", "Heron\n");
    committed(&w, "memory import");
    for file in items(&w.json("memory list")) {
        assert_eq!(
            file["removable"],
            file["path"] == json!(untracked),
            "{file}"
        );
    }

    let report = w.json(PURGE);
    assert_eq!(report["removed"], json!([untracked]));
    assert_spared(&report, &tracked);
    let named = w.json("memory purge --dir shop/.serena/memories");
    assert_eq!(named["removed"], json!([tracked]));
    assert!(!tracked.exists());
}

#[test]
fn nothing_in_the_store_is_removed_by_any_route() {
    let w = World::new();
    w.write("ops/wait.md", "Wait five seconds.\n");
    w.git_commit();
    symlink(w.path("ops"), w.home.join("shortcut")).unwrap();
    let settings = json!({"autoMemoryDirectory": "~/memrepo/ops"});
    put(&w, ".claude/settings.json", settings.to_string());
    w.unchanged(|| w.ok(PURGE));
    for folder in [
        "memrepo",
        "memrepo/ops",
        "memrepo/ops/../ops",
        "shortcut",
        ".",
    ] {
        w.unchanged(|| w.cmd("memory purge --dir").arg(folder).ok());
    }
}

#[test]
fn a_restore_needs_a_purge_and_survives_one_that_removed_nothing() {
    let (w, [a, ..]) = imported();
    w.refused("memory restore").warns("purge");
    w.ok(PURGE);
    assert_eq!(w.json(PURGE)["removed"], json!([]));
    w.ok("index --rebuild");
    w.ok("memory restore").prints("a.md");
    assert!(a.exists());
    w.refused("memory restore");
}

#[test]
fn a_restore_puts_back_the_last_purge_even_if_its_folder_is_gone() {
    let (w, [a, ..]) = imported();
    w.ok(PURGE);
    let late = put(&w, ".serena/memories/global/deep/late.md", "Otter\n");
    committed(&w, "memory import");
    w.ok(PURGE);
    fs::remove_dir_all(w.home.join(".serena")).unwrap();
    assert_eq!(w.json("memory restore")["restored"], json!([late]));
    assert_eq!(read(&late), "Otter\n");
    assert!(!a.exists());
}

#[test]
fn a_restore_never_overwrites_a_file_that_differs() {
    let (w, [a, b, _]) = imported();
    let before = read(&b);
    w.ok(PURGE);
    loose(&w, "a.md", "Written since\n");
    let report = w.cmd("memory restore --json").run().json();
    assert_eq!(column(&report["skipped"], "path"), [a.to_str().unwrap()]);
    assert_ne!(text(&report["skipped"][0]["reason"]), "");
    assert_eq!(read(&a), "Written since\n");
    assert_eq!(read(&b), before);
}

#[test]
fn an_index_that_was_edited_since_gets_its_lines_appended() {
    let (w, [.., index]) = imported();
    w.ok(PURGE);
    loose(&w, "MEMORY.md", "# Index\n\n- Written since");
    w.ok("memory restore");
    assert_eq!(
        read(&index),
        format!("# Index\n\n- Written since\n{LINE_A}{LINE_B}")
    );
}

#[test]
fn a_new_file_under_a_purged_name_leaves_the_earlier_memory_alone() {
    let (w, _) = imported();
    for body in ["It hibernates.", "It migrates."] {
        w.ok(PURGE);
        loose(&w, "a.md", topic("a", "Another animal", body));
        assert_fields(&committed(&w, "memory import"), json!({"updated": []}));
    }
    for words in ["It dives.", "It hibernates.", "It migrates."] {
        holding(&w, words);
    }
}

#[test]
fn the_title_of_an_index_line_outlives_the_purge() {
    let w = World::new();
    loose(&w, "a.md", topic("a", "Walrus", "It dives."));
    loose(&w, "MEMORY.md", "- [Arctic fieldwork](a.md) — Notes\n");
    committed(&w, "memory import");
    w.ok(PURGE);
    assert_eq!(
        w.slugs("recall fieldwork"),
        [slug(&holding(&w, "It dives."))]
    );
}

#[test]
fn a_file_with_lone_cr_line_ends_is_read_and_such_an_index_is_named_and_kept() {
    let w = World::new();
    loose(
        &w,
        "a.md",
        topic("a", "Walrus", "It dives.").replace('\n', "\r"),
    );
    let index = loose(&w, "MEMORY.md", "- [A](a.md)\r- Herons wade\r");
    w.ok("memory import").prints("CR");
    assert_eq!(holding(&w, "It dives.")["title"], "Walrus");
    assert_spared(&w.json(PURGE), &index);
}

#[test]
fn an_index_line_that_was_rewritten_since_the_import_stays() {
    let (w, [a, _, index]) = imported();
    let rewritten = "- [A](a.md) — The port is now 9090\n";
    fs::write(&index, format!("{rewritten}{LINE_B}")).unwrap();
    w.ok(PURGE).prints("memory import");
    assert!(!a.exists());
    assert_eq!(read(&index), rewritten);
    w.ok("memory import");
    assert_eq!(w.slugs("recall 9090").len(), 1);
}
