//! `memory import`: what a loose file becomes, and in which domain.

use super::*;

const IMPORT: &str = "memory import";
const STEPS: &str = "First step.\n\nSecond step.\n\nThird step.\n\nLast step.";

pub fn source(w: &World, texts: &[&str]) -> &'static str {
    for (n, words) in texts.iter().enumerate() {
        let file = topic(&format!("item-{n}"), &format!("Item {n}"), words);
        put(w, &format!("old/item_{n}.md"), file);
    }
    "memory import --dir old"
}

/// The path of Claude Code's folder for a project, relative to the home folder.
fn folder_of(project: &Path) -> String {
    let path = project.to_str().unwrap();
    let name = path.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    format!(".claude/projects/{name}")
}

fn remember(w: &World, project: &Path, words: &str) {
    put(w, &format!("{}/memory/a.md", folder_of(project)), words);
}

/// The repositories that the domain of a memory is bound to.
#[track_caller]
fn bound_to(w: &World, memory: &Value) -> Value {
    w.cmd("domain get").arg(text(&memory["domain"])).json()["repos"].take()
}

/// A store that has imported `steps.md`, and its memory.
fn imported_steps() -> (World, Value) {
    let w = World::new();
    loose(&w, "steps.md", topic("steps", "Release", STEPS));
    committed(&w, IMPORT);
    let memory = holding(&w, "First step.");
    (w, memory)
}

#[test]
fn a_topic_file_keeps_its_text_its_names_and_its_index_summary() {
    let w = World::new();
    let body = "**Why:** it flaked.  \n\n---\nkey: value # kept\n\n```\n\tGröße 東京\n```";
    let file = topic("upload-retries", "Retry uploads twice", body);
    loose(&w, "project_uploads.md", file);
    let index = "# Index\n\n- [Uploads](project_uploads.md) — flaky: see #7\n";
    loose(&w, "MEMORY.md", index);
    committed(&w, IMPORT);

    assert_eq!(memories(&w).len(), 1);
    let memory = holding(&w, body);
    assert_eq!(text(&memory["body"]).trim_start(), body);
    let expected =
        json!({"title": "Retry uploads twice", "kind": "insight", "recall": "flaky: see #7"});
    assert_fields(&memory, expected);
    assert_eq!(
        strings(&memory["aliases"]),
        ["project_uploads", "upload-retries"]
    );
    assert!(memory["source"]["id"].is_string() && memory["source"]["hash"].is_string());
    assert_eq!(w.slugs("recall flaky"), [slug(&memory)]);
}

#[test]
fn the_front_matter_that_agents_really_write_is_read() {
    let nested = "description: Nested\nmetadata:\n  node_type: memory\n  type: feedback\n  modified: 2026-02-01T10:00:00Z";
    let nested_colon = "description: Cache: off\nmetadata:\n  type: feedback";
    let cases = [
        (
            "description: Flat\ntype: feedback\noriginSessionId: 1a",
            "Flat",
            "correction",
        ),
        (nested, "Nested", "correction"),
        (nested_colon, "Cache: off", "correction"),
        (
            "description: Rule: be brief\ntype: feedback",
            "Rule: be brief",
            "correction",
        ),
        (
            "description: Fixed in PR #12 too\ntype: project",
            "Fixed in PR #12 too",
            "insight",
        ),
        (
            "description: Note: see #3: later\ntype: user",
            "Note: see #3: later",
            "insight",
        ),
        (
            "description: \"Say \\\"no\\\": #1\"\ntype: reference",
            "Say \"no\": #1",
            "insight",
        ),
        (
            "description: `make` comes first",
            "`make` comes first",
            "insight",
        ),
        ("description: [draft] plan", "[draft] plan", "insight"),
        (
            "description: >-\n  Folded\n  text",
            "Folded text",
            "insight",
        ),
        ("description: 1.10\ntype: unheard-of", "1.10", "insight"),
    ];
    let w = World::new();
    for (n, (front, ..)) in cases.iter().enumerate() {
        let file = format!("---\nname: case-{n}\n{front}\n---\nBody {n}.\n");
        loose(&w, &format!("{n}.md"), file);
    }
    assert_eq!(committed(&w, IMPORT)["skipped"], json!([]));
    for (n, (_, title, kind)) in cases.iter().enumerate() {
        let body = format!("Body {n}.");
        let expected = json!({"title": title, "kind": kind, "body": body, "problem": null});
        assert_fields(&show(&w, &format!("case-{n}")), expected);
    }
    assert_eq!(column(&w.json("memory list"), "state"), ["held"; 11]);
    w.ok("doctor");
}

#[test]
fn bare_files_stubs_and_windows_encodings_come_in() {
    let w = World::new();
    let windows = |words| format!("\u{feff}{}", topic(words, words, "Text")).replace('\n', "\r\n");
    let wide: Vec<_> = windows("Wide")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    loose(&w, "bare.md", "# Heading\n\nIntro\n\n---\na: b\n---\nEnd\n");
    loose(&w, "stub.md", "---\nname: \"\"\n---\nOnly a stub\n");
    loose(&w, "summary.md", topic("summary", "Only a description", ""));
    loose(&w, "marked.md", windows("Marked"));
    loose(&w, "wide.md", wide);
    committed(&w, IMPORT);

    let bare = json!({"kind": "insight", "body": "# Heading\n\nIntro\n\n---\na: b\n---\nEnd"});
    assert_fields(&show(&w, "bare"), bare);
    assert_fields(
        &show(&w, "stub"),
        json!({"body": "Only a stub", "aliases": ["stub"]}),
    );
    assert_eq!(show(&w, "summary")["title"], "Only a description");
    assert_eq!(show(&w, "marked")["title"], "Marked");
    assert_eq!(show(&w, "wide")["title"], "Wide");
    assert_eq!(column(&w.json("memory list"), "state"), ["held"; 5]);
}

#[test]
fn a_description_with_a_hash_stays_whole_through_later_writes() {
    let w = World::new();
    let description = "retry added in PR #12 for uploads";
    loose(&w, "retry.md", topic("retry", description, "Text"));
    committed(&w, IMPORT);
    assert_eq!(
        committed(&w, "revise retry --tags net")["title"],
        description
    );
    w.ok("doctor");
}

#[test]
fn a_two_line_description_imported_twice_is_one_valid_memory() {
    for description in ["\"one\\ntwo\"", "|-\n  one\n  two"] {
        let w = World::new();
        loose(&w, "lines.md", topic("lines", description, "Text"));
        committed(&w, IMPORT);
        idle(&w, IMPORT);
        let memory = holding(&w, "Text");
        assert!(text(&memory["title"]).split_whitespace().eq(["one", "two"]));
        w.ok("doctor");
    }
}

#[test]
fn links_resolve_by_the_old_name_and_the_old_file_name() {
    let w = World::new();
    loose(
        &w,
        "feedback_a.md",
        topic("short-answers", "A", "Be brief."),
    );
    loose(&w, "b.md", topic("b", "B", "See [[short-answers]]."));
    loose(&w, "c.md", topic("c", "C", "See [[feedback_a]]."));
    committed(&w, IMPORT);
    let link = edge("links_to", &holding(&w, "Be brief."));
    for name in ["b", "c"] {
        assert_eq!(edges(&show(&w, name)), [link.as_str()]);
    }
}

#[test]
fn the_summary_is_read_from_the_usual_layouts_of_an_index_line() {
    let w = World::new();
    let index =
        "- [A](a.md) — first\n* [b.md](./b.md) - second\n1. [C](c.md): third\n- [D](d.md)\n";
    loose(&w, "MEMORY.md", index);
    for name in ["a", "b", "c", "d", "unlisted"] {
        loose(&w, &format!("{name}.md"), format!("Text of {name}\n"));
    }
    committed(&w, IMPORT);
    for (name, summary) in [("a", "first"), ("b", "second"), ("c", "third")] {
        assert_eq!(show(&w, name)["recall"], summary);
    }
    assert_eq!(show(&w, "unlisted")["recall"], Value::Null);
    assert_eq!(memories(&w).len(), 5);
}

#[test]
fn facts_that_stand_only_in_an_index_become_notes_and_headings_do_not() {
    let w = World::new();
    loose(&w, "a.md", "Topic text\n");
    let facts = [
        "The shop opens at nine\nand closes at five.",
        "`docs/plan.md` — the roadmap",
        "See [the board](https://example.invalid/board) daily",
        "[Lost](lost.md) — its file is gone",
    ];
    let [prose, code, web, lost] = facts;
    let index = format!(
        "# Index\n\n{prose}\n\n## Empty\n\n## Links\n\n- [A](a.md) — Summary\n- {code}\n- {web}\n- {lost}\n"
    );
    loose(&w, "MEMORY.md", &index);
    committed(&w, IMPORT);
    for fact in facts {
        let expected = json!({"kind": "insight", "domain": "srv-shop"});
        assert_fields(&holding(&w, fact), expected);
    }
    assert_eq!(memories(&w).len(), 5);

    // A new line above the others moves them, but does not make them new.
    w.cmd("learn --remove").arg(slug(&holding(&w, code))).ok();
    loose(&w, "MEMORY.md", format!("- Backups run nightly\n\n{index}"));
    let report = committed(&w, IMPORT);
    let added = [&holding(&w, "Backups run nightly")["slug"]];
    assert_fields(&report, json!({"added": added, "updated": []}));
}

#[test]
fn the_memory_file_of_openclaw_is_one_memory_and_not_an_index() {
    let w = World::new();
    let curated = "# Long term\n\n- Backups run nightly\n- Reports go out on Mondays";
    put(&w, ".openclaw/workspace/MEMORY.md", curated);
    committed(&w, IMPORT);
    assert_eq!(text(&holding(&w, "Backups")["body"]), curated);
    assert_eq!(memories(&w).len(), 1);
}

#[test]
fn each_agent_and_project_gets_a_domain_of_its_own() {
    let w = World::new();
    let files = [
        ".claude/projects/-srv-shop/memory/a.md",
        ".claude/projects/-srv-blog/memory/a.md",
        ".claude/agent-memory/reviewer/a.md",
        ".openclaw/workspace/memory/2026-03-01.md",
        ".gemini/tmp/1a2b/memory/MEMORY.md",
        ".codex/memories/raw_memories.md",
    ];
    for (n, file) in files.iter().enumerate() {
        put(&w, file, format!("Fact number {n}.\n"));
    }
    committed(&w, IMPORT);
    let mut domains = sorted(column(&json!(memories(&w)), "domain"));
    domains.dedup();
    assert_eq!(domains.len(), files.len(), "{domains:?}");
    idle(&w, IMPORT);
}

#[test]
fn a_known_project_names_its_domain_and_binds_it_to_its_repository() {
    for from_transcript in [false, true] {
        let w = World::new();
        let project = repository(&w, "team/web.shop");
        remember(&w, &project, "Fact");
        if from_transcript {
            let lines = format!("{{\"type\":\"summary\"}}\n{}\n", json!({"cwd": project}));
            put(&w, &format!("{}/1.jsonl", folder_of(&project)), lines);
        } else {
            known_projects(&w, &[&w.home.join("other"), &project]);
        }
        committed(&w, IMPORT);
        let memory = holding(&w, "Fact");
        assert_eq!(memory["domain"], "web-shop");
        assert_eq!(
            bound_to(&w, &memory),
            json!(["example.invalid/team/web.shop"])
        );
        assert!(!stored(&w, w.home.to_str().unwrap()), "a local path");
        idle(&w, IMPORT);
    }
}

#[test]
fn a_projects_own_folders_go_to_a_domain_bound_to_it() {
    let w = World::new();
    let project = repository(&w, "shop");
    put(&w, "shop/.serena/memories/build.md", "Fact");
    w.cmd(IMPORT).cwd(project).ok();
    assert_eq!(
        bound_to(&w, &holding(&w, "Fact")),
        json!(["example.invalid/shop"])
    );
}

#[test]
fn a_known_project_that_is_no_repository_stays_unbound() {
    let w = World::new();
    let project = w.home.join("drafts");
    fs::create_dir(&project).unwrap();
    known_projects(&w, &[&project]);
    remember(&w, &project, "Fact");
    committed(&w, IMPORT);
    assert_eq!(holding(&w, "Fact")["domain"], "drafts");
    assert!(!stored(&w, "repos:"));
}

#[test]
fn projects_that_share_a_folder_name_bind_nothing() {
    let w = World::new();
    let [first, second] = ["my_app", "my-app"].map(|name| repository(&w, name));
    known_projects(&w, &[&first, &second]);
    remember(&w, &first, "Fact");
    w.cmd(IMPORT).cwd(&first).ok();
    assert_eq!(memories(&w).len(), 1);
    assert!(!stored(&w, "repos:"));
}

#[test]
fn a_folder_name_is_never_decoded() {
    let w = World::new();
    let project = repository(&w, "my/app");
    remember(&w, &project, "Fact");
    // A transcript counts only if its folder encodes to this name.
    let elsewhere = json!({"cwd": repository(&w, "elsewhere")}).to_string();
    put(&w, &format!("{}/1.jsonl", folder_of(&project)), elsewhere);
    loose(&w, "b.md", "Another");
    committed(&w, IMPORT);
    assert_eq!(holding(&w, "Another")["domain"], "srv-shop");
    let memory = holding(&w, "Fact");
    assert!(
        !["app", "elsewhere"].contains(&text(&memory["domain"])),
        "{memory}"
    );
    assert!(!stored(&w, "repos:"));
}

#[test]
fn a_renamed_project_is_not_imported_again() {
    let (w, memory) = imported_steps();
    let projects = w.home.join(".claude/projects");
    fs::rename(projects.join("-srv-shop"), projects.join("-srv-market")).unwrap();
    assert_fields(
        &w.json("memory list")[0],
        json!({"state": "held", "slug": slug(&memory)}),
    );
    idle(&w, IMPORT);
}

#[test]
fn files_of_one_name_in_projects_of_one_name_do_not_overwrite_each_other() {
    let w = World::new();
    let [first, second] = ["a/shop", "b/shop"].map(|path| repository(&w, path));
    known_projects(&w, &[&first, &second]);
    for (project, words) in [(&first, "Walrus"), (&second, "Heron")] {
        remember(&w, project, &topic("status", "Status", words));
        assert_eq!(committed(&w, IMPORT)["updated"], json!([]));
    }
    assert_ne!(slug(&holding(&w, "Walrus")), slug(&holding(&w, "Heron")));
    idle(&w, IMPORT);
}

#[test]
fn named_paths_are_the_only_ones_imported() {
    let w = World::new();
    let [a, b, _] = ["a", "b", "c"].map(|name| loose(&w, &format!("{name}.md"), name));
    loose(&w, "MEMORY.md", "- [A](a.md) — Summary\n");
    w.cmd(IMPORT).arg(a).arg(b).ok();
    assert_eq!(memories(&w).len(), 2);
    assert_fields(
        &show(&w, "a"),
        json!({"recall": "Summary", "domain": "srv-shop"}),
    );
    assert_eq!(items(&committed(&w, IMPORT)["added"]).len(), 1);
}

#[test]
fn text_that_was_typed_is_not_imported_again() {
    let w = World::new();
    w.learn("ops", "Wait five seconds.");
    loose(&w, "a.md", "Wait five seconds.\n");
    assert_eq!(idle(&w, IMPORT)["unchanged"], 1);
}

#[test]
fn a_changed_file_updates_its_memory_wherever_that_has_moved() {
    let (mut w, memory) = imported_steps();
    w.ok("revise steps --tags mine --domain ops --reason Tidying");
    w.set("MEMREPO_NOW", LATER);
    loose(&w, "steps.md", topic("steps", "Release plan", "One step."));
    let report = committed(&w, IMPORT);
    assert_fields(&report, json!({"added": [], "updated": [slug(&memory)]}));
    let expected = json!({
        "title": "Release plan", "domain": "ops", "tags": ["mine"], "conflicts": null,
        "created": memory["created"], "updated": LATER,
    });
    assert_fields(&holding(&w, "One step."), expected);
    assert!(!stored(&w, "First step."));
    idle(&w, IMPORT);
}

#[test]
fn changes_on_both_sides_are_merged_time_after_time() {
    let (w, memory) = imported_steps();
    let path = text(&memory["path"]);
    w.write(path, w.read(path).replace("First", "Opening"));
    w.ok("revise steps --title 'My title'");
    for last in ["Closing", "Final"] {
        let theirs = STEPS.replace("Last", last);
        loose(&w, "steps.md", topic("steps", "Release", &theirs));
        assert_eq!(committed(&w, IMPORT)["updated"], json!([slug(&memory)]));
        let merged = holding(&w, &theirs.replace("First", "Opening"));
        assert_fields(&merged, json!({"title": "My title", "conflicts": null}));
        idle(&w, IMPORT);
    }
}

#[test]
fn a_line_changed_on_both_sides_keeps_both_texts_without_markers() {
    let (w, memory) = imported_steps();
    let path = text(&memory["path"]);
    w.write(path, w.read(path).replace("Second", "Walrus"));
    w.ok("commit");
    loose(
        &w,
        "steps.md",
        topic("steps", "Release", &STEPS.replace("Second", "Heron")),
    );
    committed(&w, IMPORT);
    let file = w.read(path);
    assert!(file.contains("Walrus") && file.contains("Heron"), "{file}");
    assert!(!file.contains("<<<<<<<"), "{file}");
    assert_eq!(w.slugs("resolve"), [slug(&memory)]);
    idle(&w, IMPORT);
}

#[test]
fn a_changed_file_does_not_revive_an_archived_memory() {
    let (w, _) = imported_steps();
    w.ok("forget steps");
    loose(&w, "steps.md", topic("steps", "Release", "One step."));
    assert_eq!(w.json(IMPORT)["added"], json!([]));
    assert_eq!(memories(&w).len(), 0);
}

#[test]
fn files_that_cannot_be_memories_are_named_and_the_rest_go_on() {
    let w = World::new();
    loose(&w, "binary.md", b"\xff\x00\xc3\x28");
    loose(&w, "huge.md", "word ".repeat(1 << 20));
    loose(&w, "secret.md", topic("secret", &fake_token(), "Text"));
    loose(&w, "good.md", "Fact\n");
    let report = committed(&w, IMPORT);
    for name in ["binary.md", "huge.md", "secret.md"] {
        assert_skipped(&report, name);
    }
    assert_eq!(memories(&w).len(), 1);
}

#[test]
fn a_secret_in_an_index_never_reaches_the_store() {
    let w = World::new();
    let token = fake_token();
    loose(&w, "a.md", "Topic text\n");
    let index = format!("- [A](a.md) — use {token}\n- Log in with {token}\n- Harmless fact\n");
    loose(&w, "MEMORY.md", index);
    w.ok(IMPORT).mentions("secret").omits(&token[4..20]);
    assert!(stored(&w, "Harmless fact") && !stored(&w, &token[4..20]));
}
