//! Making, adopting and choosing a store.

use std::fs;
use std::path::{Path, PathBuf};

use crate::world::{Cmd, World, column, text};

fn store_of(status: Cmd) -> PathBuf {
    text(&status.json()["store"]).into()
}

#[test]
fn init_commits_the_template_and_no_memory() {
    let w = World::new();
    let tracked = w.git("ls-files");
    for file in [
        "README.md",
        ".gitattributes",
        ".gitignore",
        ".memrepo/config.toml",
    ] {
        assert!(
            tracked.lines().any(|line| line == file),
            "{file}: {tracked}"
        );
    }
    assert!(w.slugs("list").is_empty());
    w.assert_clean();
}

#[test]
fn init_is_safe_to_repeat() {
    let w = World::new();
    w.learn("ops", "Backups run nightly");
    w.unchanged(|| w.ok("init"));
}

#[test]
fn the_first_write_creates_the_default_store() {
    let w = World::empty();
    let note = w.learn("ops", "Backups run nightly");
    assert_eq!(w.touched("HEAD"), [note.path]);
    w.assert_clean();
}

#[test]
fn any_other_missing_store_is_an_error_that_points_to_init() {
    let w = World::empty();
    let missing = w.home.join("typo");
    for args in ["list", "learn note --domain ops"] {
        w.cmd(args)
            .arg("--store")
            .arg(&missing)
            .exits(1)
            .warns("init");
        w.cmd(args)
            .env("MEMREPO_DIR", &missing)
            .exits(1)
            .warns("init");
    }
    assert!(!missing.exists() && !w.store.exists());
}

#[test]
fn the_store_comes_from_flag_then_variable_then_folder_then_config() {
    let w = World::empty();
    // The first store is recorded in the user's config, and later ones must not replace it.
    let [config, folder, variable, flag] = ["config", "folder", "variable", "flag"].map(|name| {
        w.cmd("init").arg(name).ok();
        w.home.join(name)
    });
    w.cmd("init").arg(&w.store).ok();
    let inside = folder.join("ops/deep");
    fs::create_dir_all(&inside).unwrap();

    let in_folder = || w.cmd("status").cwd(&inside);
    let with_variable = || in_folder().env("MEMREPO_DIR", &variable);
    assert_eq!(store_of(with_variable().arg("--store").arg(&flag)), flag);
    assert_eq!(store_of(with_variable()), variable);
    assert_eq!(store_of(in_folder()), folder);
    assert_eq!(store_of(w.cmd("status")), config);
}

#[test]
fn a_code_repository_is_not_taken_for_the_store() {
    let w = World::new();
    w.program("git", "init -q code").ok();
    assert_eq!(store_of(w.cmd("status").cwd(w.home.join("code"))), w.store);
}

#[test]
fn adopted_decision_records_keep_their_bytes_and_answer_questions() {
    let w = World::empty();
    let records = [
        (
            "0001-use-markdown",
            "# Use Markdown\n\nWhich format do we use for records?\n",
        ),
        (
            "0002-dashes",
            "# Use dashes in file names\r\n\r\nWe use dashes.  \r\n",
        ),
        (
            "0003-status",
            "---\nstatus:   accepted # since May\n---\n# List the status first",
        ),
        (
            "0004-bullets",
            "---\nnav_order: 4\n---\n# Use hyphens as list markers\n\nA list needs one marker.\n",
        ),
        (
            "0005-licence",
            "\u{feff}# Use one licence\n\nWhich licence do we use? We use MIT.\n",
        ),
        (
            "0006-links",
            "# Link records\n\nWe do use relative links.\n",
        ),
        (
            "template",
            "---\nstatus: {proposed | accepted}\ndate: {YYYY-MM-DD} or so\n---\n# {title}\n",
        ),
    ];
    for (name, content) in records {
        w.write(&format!("decisions/{name}.md"), content);
    }
    w.ok("init");

    let hits = column(&w.json("recall 'which list marker do we use?'"), "path");
    assert_eq!(hits[0], "decisions/0004-bullets.md");
    assert_eq!(w.slugs("list").len(), records.len());
    for (name, content) in records {
        let path = format!("decisions/{name}.md");
        assert_eq!(w.read(&path), content);
        assert_eq!(
            w.git_cmd("show").arg(format!("HEAD:{path}")).ok().stdout,
            content
        );
    }
    w.assert_clean();
}

#[test]
fn init_keeps_existing_files_and_appends_its_git_lines_once() {
    let w = World::empty();
    w.write("readme.md", "My own words\n");
    w.write(".gitignore", "scratch/");
    w.write(".gitattributes", "*.png binary\n");
    w.ok("init");

    assert_eq!(w.read("readme.md"), "My own words\n");
    assert!(!w.files().contains_key("README.md"));
    let ignore = w.read(".gitignore");
    assert!(
        ignore.starts_with("scratch/\n") && ignore.lines().count() > 1,
        "{ignore}"
    );
    let attributes = w.read(".gitattributes");
    assert!(attributes.starts_with("*.png binary\n"), "{attributes}");
    assert!(attributes.contains("-text"), "{attributes}");
    w.unchanged(|| w.ok("init"));
}

fn code_repository() -> World {
    let mut w = World::empty();
    w.store = w.home.join("code");
    w.write("main.c", "int main;\n");
    w.write("docs/layout.md", "# Layout\n");
    w.git("init -q");
    w.git_commit();
    w
}

#[test]
fn init_refuses_a_code_repository_and_leaves_staged_work_alone() {
    let w = code_repository();
    w.append("main.c", "int staged;\n");
    w.git("add main.c");
    w.refused("init code").warns("--adopt");
}

#[test]
fn init_below_a_code_repository_makes_a_repository_of_its_own() {
    let w = code_repository();
    w.append("main.c", "int staged;\n");
    w.git("add main.c");
    w.ok("init code/notes");
    w.ok("learn 'Builds need make' --domain build --store code/notes");

    assert_eq!(
        Path::new(&w.git("-C notes rev-parse --show-toplevel")),
        w.path("notes")
    );
    assert_eq!(w.commits(), 1);
    assert_eq!(w.git("diff --cached --name-only"), "main.c");
}

#[test]
fn adopt_turns_a_repository_into_a_store_and_keeps_its_history() {
    let w = code_repository();
    let first = w.git("rev-parse HEAD");
    w.ok("init code --adopt");
    w.git(&format!("merge-base --is-ancestor {first} HEAD"));
    assert_eq!(w.slugs("list"), ["docs.layout"]);
    w.assert_clean();
}
