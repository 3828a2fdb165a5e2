//! Recording, listing, changing and removing notes.

use serde_json::json;

use crate::world::{LATER, NOW, World, column, sorted, text};

#[test]
fn a_note_is_one_file_and_one_commit() {
    let w = World::new();
    let before = w.commits();
    let note = w.json("learn 'Backups run nightly' --domain ops --why 'Disks fail' --tags db,cron");
    assert_eq!(note["slug"], "ops.backups-run-nightly");
    assert_eq!(note["path"], "ops/ops.backups-run-nightly.md");
    assert_eq!(note["kind"], "insight");
    assert_eq!(note["domain"], "ops");
    assert_eq!(note["why"], "Disks fail");
    assert_eq!(note["tags"], json!(["db", "cron"]));
    assert_eq!(note["created"], NOW);
    assert_eq!(note["updated"], NOW);
    assert_eq!(text(&note["body"]), "Backups run nightly");

    assert_eq!(w.commits(), before + 1);
    assert_eq!(w.touched("HEAD"), [text(&note["path"])]);
    assert!(
        w.git("log -1 --format=%(trailers)")
            .contains(text(&note["slug"]))
    );
    assert_eq!(w.git("log -1 --format='%at %ct'"), "1773333900 1773333900");
    w.assert_clean();
}

#[test]
fn a_new_file_holds_no_empty_keys_and_no_title() {
    let w = World::new();
    let note = w.learn("ops", "Backups run nightly");
    let expected = format!(
        "---\nslug: {}\nkind: insight\ncreated: {NOW}\nupdated: {NOW}\n---\nBackups run nightly\n",
        note.slug
    );
    assert_eq!(w.read(&note.path), expected);
}

#[test]
fn text_comes_from_a_flag_or_from_stdin() {
    let w = World::new();
    assert_eq!(
        text(&w.json("learn --text Flagged --domain ops")["body"]),
        "Flagged"
    );
    let piped = "---\nkind: rule\n---\n\n  indented: still body";
    for args in ["learn - --domain one", "learn --text - --domain two"] {
        let note = w.cmd(args).stdin(piped).json();
        let read_back = w.cmd("show").arg(text(&note["slug"])).json();
        assert_eq!(text(&read_back["body"]), piped);
        assert_eq!(read_back["kind"], "insight");
    }
}

#[test]
fn the_type_sets_the_kind() {
    let w = World::new();
    for name in "correction commitment shift finding issue option assumption transient".split(' ') {
        let note = w.json(&format!("learn 'One {name}' --domain ops --type {name}"));
        assert_eq!(note["kind"], name);
    }
    assert_eq!(
        w.json("learn Chosen --domain ops --type decision")["kind"],
        "decision-note"
    );
}

#[test]
fn blank_text_is_refused() {
    let w = World::new();
    w.refused("learn '  ' --domain ops");
}

#[test]
fn the_same_note_twice_is_one_memory() {
    let w = World::new();
    let first = w.learn("ops", "Backups run nightly");
    let again = w.unchanged(|| {
        let cmd = w.cmd("learn 'Backups run nightly' --domain ops");
        cmd.env("MEMREPO_NOW", LATER).json()
    });
    assert_eq!(again["slug"], first.slug);
}

#[test]
fn a_new_domain_is_announced_with_near_names() {
    let w = World::new();
    w.learn("billing", "Invoices go out monthly");
    w.ok("learn 'Refunds take a week' --domain biling")
        .mentions("billing");
}

#[test]
fn project_and_entity_are_created_once_and_linked() {
    let w = World::new();
    let before = w.commits();
    let note = w.json("learn 'Needs a replica' --domain ops --project Migration --entity Postgres");
    assert_eq!(w.commits(), before + 1);
    w.ok("learn 'Needs a window' --domain ops --project Migration --entity Postgres");

    for (rel, kind) in [("part_of", "project"), ("about", "entity")] {
        let edges = note["edges"].as_array().unwrap();
        let edge = edges.iter().find(|edge| edge["rel"] == rel).expect(rel);
        assert_eq!(w.slugs(&format!("list --kind {kind}")), [text(&edge["to"])]);
    }
    w.assert_clean();
}

#[test]
fn a_superseded_memory_is_marked_wherever_it_is_shown() {
    let w = World::new();
    let old = w.learn("ops", "Backups run weekly");
    w.ok("show ops.backups-run-weekly").omits("uperseded");
    let new =
        w.json("learn 'Snapshots run nightly' --domain ops --supersedes ops.backups-run-weekly");
    assert_eq!(column(&new["edges"], "rel"), ["supersedes"]);
    assert_eq!(column(&new["edges"], "to"), [old.slug]);
    assert!(
        w.read(text(&new["path"]))
            .contains("[[ops.backups-run-weekly]]")
    );
    for args in ["show ops.backups-run-weekly", "list", "recall weekly"] {
        w.ok(args).mentions("superseded");
    }
    w.refused("learn Other --domain ops --supersedes ops.absent");
}

#[test]
fn list_shows_notes_by_type_and_domain() {
    let w = World::new();
    w.learn("ops", "Alpha");
    w.ok("learn Beta --domain ops --type finding");
    w.ok("learn Gamma --domain web --type decision");
    w.decide("ops", "Delta", "Not a note");
    assert_eq!(
        sorted(w.slugs("learn --list")),
        ["ops.alpha", "ops.beta", "web.gamma"]
    );
    assert_eq!(w.slugs("learn --list --type finding"), ["ops.beta"]);
    assert_eq!(w.slugs("learn --list --type decision"), ["web.gamma"]);
    assert_eq!(w.slugs("learn --list --domain web"), ["web.gamma"]);
    w.ok("learn --list").prints("ops.alpha");
}

#[test]
fn update_replaces_the_text_and_keeps_the_identity() {
    let mut w = World::new();
    let note = w.learn("ops", "Alpha");
    w.set("MEMREPO_NOW", LATER);
    let updated = w.json("learn --update ops.alpha --text Omega");
    assert_eq!(updated["slug"], note.slug);
    assert_eq!(text(&updated["body"]), "Omega");
    assert_eq!(updated["created"], NOW);
    assert_eq!(updated["updated"], LATER);
    assert_eq!(w.touched("HEAD"), [note.path]);
    assert_eq!(w.slugs("recall omega"), [note.slug]);
    w.assert_clean();
}

#[test]
fn remove_deletes_the_file_in_one_commit() {
    let w = World::new();
    let note = w.learn("ops", "Alpha");
    assert_eq!(w.json("learn --remove ops.alpha")["slug"], note.slug);
    assert!(!w.path(&note.path).exists());
    assert_eq!(w.touched("HEAD"), [note.path]);
    assert!(w.slugs("recall alpha").is_empty());
    w.assert_clean();
    w.refused("learn --remove ops.alpha");
}

fn write_together(w: &World, writers: usize) {
    let start = |n| w.cmd(&format!("learn 'Note {n}' --domain ops")).spawn();
    let running: Vec<_> = (0..writers).map(start).collect();
    let finished: Vec<_> = running.into_iter().map(|writer| writer.wait()).collect();
    for out in finished {
        out.exited(0);
    }
    assert_eq!(w.slugs("list").len(), writers);
    assert_eq!(
        w.git("ls-tree --name-only HEAD:ops").lines().count(),
        writers
    );
    w.assert_clean();
    w.git("fsck --strict");
}

#[test]
fn thirty_two_writers_give_thirty_two_commits() {
    let w = World::new();
    let before = w.commits();
    write_together(&w, 32);
    assert_eq!(w.commits(), before + 32);
}

#[test]
fn writers_racing_to_create_the_default_store_all_succeed() {
    write_together(&World::empty(), 8);
}
