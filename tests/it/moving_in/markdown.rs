//! `import markdown`: any folder of notes, Obsidian vaults included.

use super::*;
use crate::world::symlink;

const IMPORT: &str = "import markdown vault";

pub fn source(w: &World, texts: &[&str]) -> &'static str {
    for (n, words) in texts.iter().enumerate() {
        put(
            w,
            &format!("old/birds/item {n}.md"),
            format!("# Item {n}\n\n{words}\n"),
        );
    }
    "import markdown old"
}

fn vault(files: &[(&str, &str)]) -> World {
    let w = World::new();
    for (path, words) in files {
        put(&w, &format!("vault/{path}"), words);
    }
    w
}

#[test]
fn the_top_folder_is_the_domain_and_root_files_take_the_sources_name() {
    let files = [
        ("Data Platform/a.md", "Walrus"),
        ("Data Platform/jobs/a.md", "Heron"),
        ("ops/a.md", "Otter"),
        ("a.md", "Badger"),
    ];
    for (flags, domains) in [
        ("", ["data-platform", "data-platform", "ops", "vault"]),
        ("--domain zoo", ["zoo"; 4]),
    ] {
        let w = vault(&files);
        w.cmd(&format!("import markdown . {flags}"))
            .cwd(w.home.join("vault"))
            .ok();
        for ((_, words), domain) in files.iter().zip(domains) {
            let expected = json!({"domain": domain, "kind": "document", "body": words});
            assert_fields(&holding(&w, words), expected);
        }
    }
}

#[test]
fn front_matter_and_body_are_kept() {
    let kept = [
        "# check in spring\n",
        "owner: 'platform team'\n",
        "version: 1.10\n",
    ];
    let known = "kind: decision\ntitle: Cache off\nwhy: It lied\ntags:\n  - cache\n  - web\n\
        aliases: [No cache]\ncreated: 2024-05-01T08:00:00Z\nupdated: 2024-06-01T08:00:00Z\n";
    let body = "Text  \n\n---\n\n> [!note]\n> Größe #tag";
    let file = format!("---\n{}{known}---\n{body}\n", kept.concat());
    let w = vault(&[("ops/cache.md", &file)]);
    committed(&w, IMPORT);

    let memory = show(&w, "No cache");
    let expected = json!({
        "kind": "decision", "title": "Cache off", "why": "It lied", "tags": ["cache", "web", "tag"],
        "created": "2024-05-01T08:00:00Z", "updated": "2024-06-01T08:00:00Z", "body": body,
    });
    assert_fields(&memory, expected);
    let file = w.read(text(&memory["path"]));
    assert!(kept.iter().all(|line| file.contains(line)), "{file}");
}

#[test]
fn a_notes_own_source_key_is_not_lost() {
    let w = vault(&[(
        "a.md",
        "---\nsource: https://example.invalid/post\n---\nClipped\n",
    )]);
    committed(&w, IMPORT);
    assert!(stored(&w, "https://example.invalid/post"));
    idle(&w, IMPORT);
}

#[test]
fn a_note_without_a_heading_or_text_is_known_by_its_file_name() {
    let w = vault(&[("ops/Release Plan.md", "---\ntags: [plan]\n---\n")]);
    committed(&w, IMPORT);
    assert_eq!(holding(&w, "Release Plan")["tags"], json!(["plan"]));
}

#[test]
fn wikilinks_and_relative_links_still_resolve() {
    let links = [
        "[[Release Plan]]",
        "[[Release Plan#Steps|the plan]]",
        "[[Team Notes/Release Plan]]",
        "[the plan](../Team%20Notes/Release%20Plan.md)",
    ];
    let w = vault(&[("Team Notes/Release Plan.md", "Walrus")]);
    for (n, link) in links.iter().enumerate() {
        put(
            &w,
            &format!("vault/ops/{n}.md"),
            format!("Link {n}: {link}\n"),
        );
    }
    committed(&w, IMPORT);
    let expected = edge("links_to", &holding(&w, "Walrus"));
    for link in links {
        assert_eq!(edges(&holding(&w, link)), [expected.as_str()], "{link}");
    }
}

#[test]
fn hidden_folders_and_symlinks_stay_out_and_attachments_are_named() {
    let w = vault(&[
        ("ops/a.md", "Walrus"),
        (".obsidian/plugins/notes.md", "Hidden"),
        (".trash/old.md", "Hidden"),
        ("ops/.drafts/b.md", "Hidden"),
        ("ops/chart.png", "Hidden"),
        ("Tasks.base", "Hidden"),
    ]);
    let outside = put(&w, "outside/b.md", "Hidden");
    symlink(&outside, w.home.join("vault/ops/link.md")).unwrap();
    symlink(outside.parent().unwrap(), w.home.join("vault/linked")).unwrap();
    let report = committed(&w, IMPORT);
    assert_eq!(memories(&w).len(), 1);
    assert!(!stored(&w, "Hidden"));
    assert_skipped(&report, "chart.png");
    assert_skipped(&report, "Tasks.base");
    w.ok(IMPORT).mentions("chart.png");
}

#[test]
fn a_bad_file_is_kept_whole_or_named_and_never_blocks_the_others() {
    let broken = [
        ("open.md", "---\ntitle: \"half open\n---\nHeron\n"),
        ("template.md", "---\ncreated: {{date}}\n---\nOtter\n"),
    ];
    let w = vault(&broken);
    put(&w, "vault/good.md", "Walrus");
    put(&w, "vault/binary.md", b"\xff\x00\xc3\x28");
    put(&w, "vault/huge.md", "word ".repeat(1 << 20));
    let report = committed(&w, IMPORT);
    assert!(stored(&w, "Walrus"));
    assert_skipped(&report, "binary.md");
    assert_skipped(&report, "huge.md");
    for (name, file) in broken {
        let words = file
            .split(|c: char| !c.is_alphabetic())
            .filter(|word| !word.is_empty());
        if !words.into_iter().all(|line| stored(&w, line)) {
            assert_skipped(&report, name);
        }
    }
    idle(&w, IMPORT);
}

#[test]
fn names_that_collide_give_separate_memories_and_overwrite_nothing() {
    let names = ["a b", "a-b", "a_b", "🔥", "🧊", "备份", "README", "taken"];
    let w = vault(&[("README.md", "About the vault")]);
    for (n, name) in names.iter().enumerate() {
        put(&w, &format!("vault/ops/{name}.md"), format!("Text {n}\n"));
    }
    put(
        &w,
        "vault/ops/claim.md",
        "---\nslug: ops.taken\n---\nA claim\n",
    );
    w.write("ops/taken.md", "Here first\n");
    w.git_commit();
    let readme = w.read("README.md");
    committed(&w, IMPORT);

    let mut slugs = sorted(column(&json!(memories(&w)), "slug"));
    slugs.dedup();
    assert_eq!(slugs.len(), names.len() + 3, "{slugs:?}");
    assert_eq!(text(&show(&w, "ops.taken")["body"]), "Here first");
    assert_eq!(w.read("README.md"), readme);
    idle(&w, IMPORT);
}

#[test]
fn another_folder_with_the_same_file_names_replaces_nothing() {
    let w = vault(&[("ops/a.md", "Walrus")]);
    put(&w, "other/ops/a.md", "Heron");
    committed(&w, IMPORT);
    committed(&w, "import markdown other");
    assert_ne!(slug(&holding(&w, "Walrus")), slug(&holding(&w, "Heron")));
}

#[test]
fn a_note_that_left_the_source_stays_in_the_store() {
    let w = vault(&[("a.md", "Walrus"), ("b.md", "Heron")]);
    committed(&w, IMPORT);
    fs::remove_file(w.home.join("vault/a.md")).unwrap();
    idle(&w, IMPORT);
}

#[test]
fn the_store_is_not_imported_into_itself() {
    let w = World::new();
    w.learn("ops", "Walrus");
    w.refused("import markdown memrepo").warns("overlap");
}
