//! What holds for importing real folders: ignore rules, attachments, names, dates and second machines.

use super::*;

#[test]
fn what_git_ignores_stays_out() {
    let w = World::new();
    for path in [
        "old/a.md",
        "old/build/b.md",
        "repo/docs/c.md",
        "repo/docs/build/d.md",
        "repo/build/e.md",
    ] {
        put(&w, path, path);
    }
    repository(&w, "repo");
    for folder in ["old", "repo"] {
        put(&w, &format!("{folder}/.gitignore"), "build/\r\n");
    }
    // A folder that the user names is imported, even if git ignores it.
    for source in ["old", "repo/docs", "repo/build"] {
        assert_eq!(
            items(&committed(&w, &format!("import markdown {source}"))["added"]).len(),
            1,
            "{source}"
        );
    }
}

#[test]
fn other_extensions_come_in_with_the_attachments_that_notes_link_to() {
    let w = World::new();
    put(
        &w,
        "old/a.markdown",
        "---\ncover: c.jpg\n---\nSee [b](b.mdc) and [the plan](files/the%20plan.pdf).",
    );
    put(
        &w,
        "old/b.mdc",
        "---\nglobs: *.ts\n---\n![](p.png) ![[q.png|200]] <img src=\"files/r.svg\"> ![](../secret.png)",
    );
    for file in [
        "old/p.png",
        "old/c.jpg",
        "old/files/the plan.pdf",
        "old/files/q.png",
        "old/files/r.svg",
        "old/unused.png",
        "secret.png",
    ] {
        put(&w, file, file);
    }
    let report = committed(&w, "import markdown old");
    assert_eq!(
        strings(&report["attachments"]),
        [
            "files/q.png",
            "files/r.svg",
            "files/the plan.pdf",
            "old/c.jpg",
            "old/p.png"
        ]
    );
    assert_eq!(w.read("old/p.png"), "old/p.png");
    assert_eq!(column(&report["skipped"], "source"), ["unused.png"]);
    assert_eq!(edges(&show(&w, "old/a.md")), ["links_to old.b"]);
    idle(&w, "import markdown old");
    put(&w, "old/p.png", "Another picture");
    assert_skipped(&idle(&w, "import markdown old"), "p.png");
}

#[cfg(unix)]
#[test]
fn names_that_windows_forbids_become_safe_ones_and_links_hold() {
    let w = World::new();
    put(&w, "old/Why cache?.md", "See [[Plan: Q3]].");
    put(&w, "old/Plan: Q3.md", "Ship.");
    committed(&w, "import markdown old");
    assert_eq!(
        edges(&show(&w, "old/Why cache.md")),
        [edge("links_to", &show(&w, "old/Plan - Q3.md"))]
    );
    w.ok("doctor");
    idle(&w, "import markdown old");
}

#[test]
fn taking_nothing_from_a_source_that_holds_something_fails() {
    let w = World::new();
    put(&w, "org/a.org", "* Herons");
    put(&w, "hidden/.notes/a.md", "Herons");
    fs::create_dir(w.home.join("empty")).unwrap();
    w.refused("import markdown org").prints("a.org");
    w.refused("import markdown org --dry-run");
    w.refused("import adr hidden").prints("hidden");
    idle(&w, "import markdown empty");
}

#[test]
fn an_import_keeps_old_notes_old() {
    let w = World::new();
    let root = repository(&w, "old");
    put(&w, "old/2020-02-03.md", "Daily");
    put(
        &w,
        "old/post.md",
        "---\ndate: 2021-05-04\nslug: /post\n---\nPost",
    );
    put(&w, "old/first name.md", "Plain");
    put(&w, "old/doubt.md", "---\ndate: 04/05/2021\n---\nDoubt");
    commit_all(&w, &root);
    w.git_cmd("mv 'first name.md' plain.md").cwd(&root).ok();
    w.git_cmd("commit -qm Rename").cwd(&root).ok();
    w.ok("import markdown old")
        .prints("doubt.md")
        .prints("04/05/2021");
    for (name, day) in [
        ("2020-02-03", "2020-02-03"),
        ("post", "2021-05-04"),
        ("plain", "2019-06-01T12:00:00Z"),
    ] {
        assert_fields(
            &show(&w, &format!("old.{name}")),
            json!({"created": day, "updated": day}),
        );
    }
    assert!(w.read("old/post.md").contains("slug: /post\n"));
    w.ok("status").prints("04/05/2021");
    idle(&w, "import markdown old");
}

#[test]
fn a_second_machine_updates_what_the_first_imported_from_a_repository() {
    let imports = [
        ("docs", "import markdown docs"),
        ("docs", "import adr docs"),
        (".serena/memories", "memory import"),
    ];
    for ((folder, import), has_remote) in imports
        .into_iter()
        .flat_map(|import| [(import, true), (import, false)])
    {
        let w = World::new();
        let root = repository(&w, "team/shop");
        if !has_remote {
            w.git_cmd("remote remove origin").cwd(&root).ok();
        }
        put(
            &w,
            &format!("team/shop/{folder}/birds.md"),
            "# Birds\n\nHerons wade.\n",
        );
        commit_all(&w, &root);
        w.cmd(import).cwd(&root).ok();
        let laptop = second_machine(&w, &root);
        put(
            &laptop,
            &format!("work/{folder}/birds.md"),
            "# Birds\n\nHerons fly.\n",
        );
        let report = laptop.cmd(import).cwd(laptop.home.join("work")).json();
        assert_eq!(
            strings(&report["updated"]),
            [slug(&holding(&w, "Herons wade"))],
            "{import}"
        );
        assert_eq!(memories(&laptop).len(), 1, "{import}");
        assert_eq!(
            holding(&laptop, "Herons")["created"],
            "2019-06-01T12:00:00Z",
            "{import}"
        );
        assert!(!has_remote || report["added"] == json!([]), "{report}");
    }
}

#[test]
fn a_source_that_was_known_by_its_place_is_still_known_once_it_is_in_a_repository() {
    let w = World::new();
    put(&w, "old/a.md", "Herons wade.");
    put(&w, "old/b.md", "Otters float.");
    committed(&w, "import markdown old");
    w.remove("old/b.md");
    let root = repository(&w, "old");
    put(&w, "old/a.md", "Herons fly.");
    commit_all(&w, &root);
    assert_fields(
        &w.json("import markdown old"),
        json!({"added": [], "updated": ["old.a"]}),
    );
    idle(&w, "import markdown old");
}

#[test]
fn loose_files_keep_good_names_and_their_subfolders() {
    let w = World::new();
    let root = repository(&w, "shop");
    for (name, text) in [
        ("git/hooks-skip.md", "Hooks are slow"),
        ("2020-02-03.md", "A day"),
        ("notes.md", "Herons wade"),
        ("3f2a9c1e.md", "Otters float"),
    ] {
        put(&w, &format!("shop/.serena/memories/{name}"), text);
    }
    w.cmd("memory import").cwd(&root).ok();
    let found = memories(&w)
        .iter()
        .map(|memory| format!("{} {}", slug(memory), text(&memory["path"])))
        .collect();
    let expected = [
        "shop.2020-02-03 shop/2020-02-03.md",
        "shop.git-hooks-skip shop/git/hooks-skip.md",
        "shop.herons-wade shop/shop.herons-wade.md",
        "shop.otters-float shop/shop.otters-float.md",
    ];
    assert_eq!(sorted(found), expected);
    assert_eq!(show(&w, "shop.2020-02-03")["created"], "2020-02-03");
}

#[test]
fn status_says_when_loose_files_have_changed_since_the_import() {
    let w = World::new();
    let changed = || strings(&w.json("status")["loose_changed"]);
    loose(&w, "birds.md", "Herons wade");
    put(&w, "elsewhere/fish.md", "Eels hide");
    w.ok("memory import --dir elsewhere");
    assert_eq!(changed(), NONE);
    let files = [
        loose(&w, "birds.md", "Herons fly"),
        put(&w, "elsewhere/new.md", "Otters float"),
    ];
    assert_eq!(
        changed()
            .iter()
            .map(|file| fs::canonicalize(file).unwrap())
            .collect::<Vec<_>>(),
        files.map(|file| file.canonicalize().unwrap())
    );
    w.ok("status")
        .prints("memrepo memory import")
        .prints("birds.md");
    w.ok("memory import");
    w.ok("status").omits("birds.md").omits("new.md");
}

#[test]
fn a_link_keeps_its_target_among_namesakes_although_the_top_folders_change() {
    let w = World::new();
    for path in [
        "Home.md",
        "My Stuff/Home.md",
        "Work/Home.md",
        "My Stuff/p.png",
        "Work/p.png",
    ] {
        put(&w, &format!("old/{path}"), path);
    }
    put(
        &w,
        "old/Work/a.md",
        "[[My Stuff/Home#Top|mine]] [top](../Home.md) [[Work/Home]] ![](../My%20Stuff/p.png)",
    );
    committed(&w, "import markdown old");
    let note = show(&w, "work.a");
    assert_eq!(
        column(&note["edges"], "to"),
        ["my-stuff.home", "old.home", "work.home"]
    );
    assert_eq!(
        note["body"],
        "[[my-stuff/Home#Top|mine]] [top](../old/Home.md) [[Work/Home]] ![](../my-stuff/p.png)"
    );
    idle(&w, "import markdown old");
}
