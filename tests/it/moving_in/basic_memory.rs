//! A basic-memory project keeps its links, kinds and relations, and a folder in a repository stays that repository's.

use super::*;

fn note(title: &str, kind: &str, text: &str) -> String {
    format!(
        "---\ntitle: {title}\ntype: {kind}\npermalink: main/notes/{}-x\n---\n{text}\n",
        title.len()
    )
}

fn project() -> World {
    let w = World::new();
    let relations = "- supersedes [[Use MySQL]]\n- depends_on [[notes/6-x]]\n- implements [[Orders]]\n- relates_to [[Nowhere]]";
    put(
        &w,
        "v/n/a.md",
        note("Use MySQL", "decision", "Herons wade."),
    );
    put(
        &w,
        "v/n/b.md",
        note(
            "Use Postgres",
            "Decision",
            &format!("Otters float.\n\n{relations}"),
        ),
    );
    put(
        &w,
        "v/n/c.md",
        note(
            "Orders",
            "reminder",
            "Eels hide.\n\n- supersedes [[Use Postgres]] (in part)\n\n```\n- supersedes [[Use Postgres]]\n```",
        ),
    );
    put(
        &w,
        "v/n/d.md",
        note(
            "Use CSV",
            "decision",
            "Terns dive.\n\n- superseded_by [[Use MySQL]]",
        ),
    );
    w
}

#[test]
fn kinds_and_relations_keep_their_meaning_in_an_import() {
    let w = project();
    let report = committed(&w, "import markdown v");
    assert_eq!(
        sorted(w.slugs("list --kind decision")),
        ["n.a", "n.b", "n.d"]
    );
    assert_eq!(show(&w, "n.c")["kind"], "document");
    assert_eq!(
        edges(&show(&w, "n.b"))[..3],
        ["supersedes n.a", "depends_on n.c", "links_to n.c"]
    );
    assert_eq!(edges(&show(&w, "n.c")), ["links_to n.b"]);
    assert_eq!(edges(&show(&w, "n.a")), ["supersedes n.d"]);
    let unclear = strings(&report["not_understood"]);
    assert!(
        unclear.len() == 2 && unclear[0].contains("Nowhere") && unclear[1].contains("implements"),
        "{unclear:?}"
    );
    idle(&w, "import markdown v");
    w.refused("disconnect n.b supersedes n.a")
        .warns("memrepo edit n.b");
}

#[test]
fn they_keep_it_in_a_folder_that_is_used_in_place() {
    let w = World::empty();
    for (path, bytes) in files_in(&project().home.join("v")) {
        w.write(&path, bytes);
    }
    w.ok("init").prints("1 dangling");
    assert_fields(
        &show(&w, "n.a"),
        json!({"kind": "decision", "superseded_by": ["n.b"]}),
    );
    w.ok("doctor");
}

#[test]
fn a_folder_inside_a_repository_belongs_to_it_even_if_git_ignores_it() {
    let w = World::new();
    let [shop, blog] = ["shop", "blog"].map(|name| repository(&w, name));
    put(&w, "shop/.gitignore", "memory-bank\nadr\n");
    put(
        &w,
        "shop/memory-bank/tech.md",
        "# Tech\n\nOrders are stored in Postgres.\n",
    );
    put(
        &w,
        "blog/memory-bank/tech.md",
        "# Tech\n\nOrders are stored in MongoDB.\n",
    );
    put(&w, "shop/adr/0001-queue.md", "# Use a queue\n");
    put(
        &w,
        "shop/notes/branch.md",
        "---\ndescription: Commit straight to main\ntype: feedback\n---\nNo branches.\n",
    );
    for args in [
        "import markdown shop/memory-bank",
        "import markdown blog/memory-bank",
        "import adr shop/adr",
        "memory import --dir shop/notes",
    ] {
        w.ok(args);
    }
    for (words, domain) in [
        ("Postgres", "shop"),
        ("MongoDB", "blog"),
        ("a queue", "shop"),
        ("No branches", "shop"),
    ] {
        assert_eq!(holding(&w, words)["domain"], domain);
    }
    w.cmd("context").cwd(&shop).ok().prints("straight to main");
    w.cmd("context")
        .cwd(&blog)
        .ok()
        .omits("straight to main")
        .omits("Postgres");
}

#[test]
fn a_vault_that_is_a_repository_of_its_own_keeps_its_top_folders_as_domains() {
    let w = World::new();
    repository(&w, "vault");
    put(&w, "vault/birds/a.md", "Herons wade.");
    w.ok("import markdown vault");
    assert_eq!(holding(&w, "Herons")["domain"], "birds");
}

#[test]
fn an_imported_logseq_page_is_titled_by_its_name() {
    let w = World::new();
    put(&w, "graph/logseq/config.edn", "{}");
    put(
        &w,
        "graph/pages/Tools___Kafka.md",
        "# Usage\n\nHerons wade.\n",
    );
    w.ok("import markdown graph");
    assert_fields(
        &holding(&w, "Herons"),
        json!({"title": "Tools/Kafka", "domain": "graph"}),
    );
}
