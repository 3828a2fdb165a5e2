//! Titles and slugs.

use super::*;

#[test]
fn the_name_is_the_title_unless_the_note_opens_with_one() {
    let cases = [
        ("A log.\n\n## Usage\n", "Kafka"),
        ("## Usage\n\nRun it.\n\n## Limits\n", "Kafka"),
        ("- A log\n  - # Big\n", "Kafka"),
        ("type:: tool\n\n- A log\n", "Kafka"),
        ("```sh\n# Install\n```\n", "Kafka"),
        ("", "Kafka"),
        ("# Brokers\n\n# Topics\n", "Brokers"),
        ("#\u{A0}Brokers\n", "Brokers"),
        ("Brokers\n=======\n", "Brokers"),
        ("## Brokers\n\n### Usage\n", "Brokers"),
        (
            "<!-- toc -->\n[[Home]] · ![badge](b.svg) #infra\n\n# Brokers\n",
            "Brokers",
        ),
        ("type:: tool\n# Brokers\n", "Brokers"),
        ("Title:: Brokers\ntags:: db\n\n- A log\n", "Brokers"),
        (
            "---\nkind: rule\n---\nKeep three brokers\n",
            "Keep three brokers",
        ),
    ];
    assert_read(
        "title",
        &cases.map(|(text, title)| ("Kafka.md", text, json!(title))),
    );
    assert_read("title", &[("db___Pg%3F.md", "- Fast", json!("db/Pg?"))]);
}

#[test]
fn a_note_made_by_learn_keeps_its_first_line() {
    let w = World::new();
    let note = w.learn("ops", "Herons wade\n\n## Usage\n\nWatch.");
    assert_eq!(show(&w, &note.slug)["title"], "Herons wade");
}

#[test]
fn the_name_is_searched_also_once_a_command_has_changed_the_file() {
    let w = adopted(&[("Zookeeper.md", "# Quorums\n"), ("Kafka.md", "A log.\n")]);
    for _ in 0..2 {
        assert_eq!(w.slugs("recall zookeeper"), ["inbox.zookeeper"]);
        assert_eq!(show(&w, "Kafka.md")["title"], "Kafka");
        w.ok("connect Kafka.md depends_on Zookeeper.md");
    }
}

#[test]
fn different_files_never_share_a_slug() {
    let names = [
        "C.md",
        "C++.md",
        "C#.md",
        "inbox/c.md",
        "x/a b.md",
        "x/a-b.md",
        "x/a/b.md",
    ];
    let w = adopted(&names.map(|name| (name, name)));
    let slugs = || names.map(|name| text(&show(&w, name)["slug"]).to_owned());
    let before = slugs();
    assert_eq!(before[0], "inbox.c");
    for (slug, name) in before.iter().zip(names) {
        assert_eq!(show(&w, slug)["path"], name);
    }
    w.ok("doctor");

    let copy = World::new();
    for _ in 0..2 {
        copy.cmd("import jsonl -").stdin(w.ok("export").stdout).ok();
        assert_eq!(sorted(copy.slugs("list")), sorted(before.to_vec()));
    }

    w.ok("connect C++.md depends_on C#.md");
    assert!(w.read("C++.md").contains(&format!("[[{}]]", before[2])));
    assert_eq!(slugs(), before);
    w.ok("index --rebuild");
    assert_eq!(slugs(), before);
    w.remove("C.md");
    assert_eq!(show(&w, "inbox.c")["path"], "inbox/c.md");
    w.write("C.md", "Back");
    assert_eq!(slugs(), before);
}

/// Two machines that have each added one of the files, and have then synced.
fn added_apart(files: [(&str, &str); 2]) -> [World; 2] {
    let [a, b] = [World::new(), World::empty()];
    a.program("git", "init -q --bare -b main remote.git").ok();
    a.ok("sync --remote remote.git");
    b.cmd("clone").arg(a.home.join("remote.git")).ok();
    [&a, &b]
        .iter()
        .zip(files)
        .for_each(|(w, (path, text))| w.write(path, text));
    [&a, &b, &a].iter().for_each(|w| drop(w.ok("sync")));
    for (path, text) in files {
        assert_eq!([a.read(path), b.read(path)], [text, text]);
    }
    assert_eq!(sorted(a.slugs("list")), sorted(b.slugs("list")));
    [a, b]
}

#[test]
fn sync_leaves_files_alone_whose_paths_give_one_slug() {
    let [w, _] = added_apart([("C.md", "Pointers"), ("C++.md", "Templates")]);
    assert_ne!(show(&w, "C.md")["slug"], show(&w, "C++.md")["slug"]);
}

#[test]
fn a_sites_slug_is_not_our_identity_and_is_never_rewritten() {
    for slug in ["/intro", "intro", "docs/v1.2", "intro.html"] {
        let [en, fr] = ["Hello", "Salut"].map(|text| format!("---\nslug: {slug}\n---\n{text}\n"));
        let [w, _] = added_apart([("en/intro.md", &en), ("fr/intro.md", &fr)]);
        assert_eq!(sorted(w.slugs("list")), ["en.intro", "fr.intro"]);
        w.ok("revise en.intro --tags start");
        w.ok("domain rename en english");
        assert!(
            w.read("english/intro.md")
                .contains(&format!("\nslug: {slug}\n"))
        );
        assert_eq!(show(&w, "en.intro")["path"], "english/intro.md");
        w.remove("fr/intro.md");
        assert_eq!(show(&w, slug)["slug"], "en.intro");
    }
}

#[cfg(unix)]
#[test]
fn doctor_names_what_windows_forbids() {
    let w = adopted(&[
        ("Why cache?.md", "A"),
        ("Plan: Q3.md", "B"),
        ("aux/x.png", "C"),
        ("v1./a.md", "D"),
        ("fine.md", "E"),
    ]);
    let found = w.fails("doctor --json").json();
    assert_eq!(
        sorted(column(&found["problems"], "path")),
        ["Plan: Q3.md", "Why cache?.md", "aux/x.png", "v1./a.md"]
    );
    w.fails("doctor").prints("Windows").prints("Plan - Q3.md");
}

#[test]
fn a_logseq_page_is_titled_by_its_name_and_not_by_its_first_heading() {
    assert_read(
        "title",
        &[
            (
                "pages/Kafka.md",
                "# Usage\n\t- Start it\n- ## Limits",
                json!("Kafka"),
            ),
            (
                "pages/Kafka.md",
                "tags:: queue\n\n# Usage\nStart it\n- Stop it",
                json!("Kafka"),
            ),
            (
                "pages/faq.md",
                "# Questions\n\nA site's page has paragraphs.",
                json!("Questions"),
            ),
        ],
    );
}
