//! A sync or a stopped pull leaves alone the files, repositories and commits that it is not about.

use super::*;

const SCRIPT: &str = "const demo = `\n<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n`;\n";

/// Leaves `b` in a pull that stopped.
fn stop_a_pull(a: &World, b: &World) {
    put(a, "ops.x", LATE, "Otter\n");
    git_push(a);
    put(b, "ops.x", EARLY, "Puffin\n");
    b.git_commit();
    b.git_cmd("-c merge.memrepo.driver=false pull -q").exits(1);
}

#[test]
fn finishing_a_pull_leaves_markers_in_other_files_alone() {
    let (_remote, a, b) = pair();
    stop_a_pull(&a, &b);
    b.write("ops/main.js", SCRIPT);
    b.ok("sync");
    assert_eq!(b.read("ops/main.js"), SCRIPT);
    assert_holds(&b, &["Otter", "Puffin"]);
}

#[test]
fn a_pull_is_finished_beside_nested_repositories_placeholders_and_hooks() {
    let (_remote, a, b) = pair();
    stop_a_pull(&a, &b);
    b.git("init -q empty");
    b.git("init -q other");
    b.git("-C other commit -q --allow-empty -m First");
    b.rename("ops/ops.y.md", "ops/.ops.y.md.icloud");
    b.git("config core.hooksPath hooks");
    b.write("hooks/notes.txt", "Mine\n");
    b.ok("sync");
    assert_holds(&b, &["Otter", "Puffin"]);
    assert_eq!(b.git("ls-files empty other ops/ops.y.md"), "ops/ops.y.md");
}

#[test]
fn a_renamed_domain_leaves_its_ignore_file_with_what_that_hides() {
    let (remote, a, b) = pair_with(|w| {
        x_and_y(w);
        w.write("ops/.gitignore", "private.md\n");
    });
    a.write("ops/private.md", "Badger\n");
    b.write("ops/private.md", "Marmot\n");
    a.ok("domain rename ops infra");
    for w in [&a, &b, &a] {
        w.ok("sync");
    }
    assert!(!remote.holds("Badger") && !remote.holds("Marmot"));
    assert_eq!(b.read("infra/.gitignore"), "private.md\n");
}

#[test]
fn deletions_amended_into_our_commit_are_refused_and_that_commit_is_named() {
    let (_remote, a, b) = pair_with(|w| {
        (0..30).for_each(|n| put(w, &format!("ops.n{n}"), "", "Text\n"));
    });
    a.git("rm -q ops/ops.n0.md");
    a.git_commit();
    a.learn("other", "Otter");
    a.git("rm -qr ops");
    a.git("commit -q --amend --no-edit");
    a.git("push -q");
    b.fails("sync").mentions(&head(&a)[..8]);
    assert_eq!(b.slugs("list").len(), 30);
}

#[test]
fn a_wipe_of_a_tiny_store_is_refused() {
    let (_remote, a, b) = pair();
    a.git("rm -qr .");
    git_push(&a);
    b.fails("sync").mentions("--allow-mass-delete");
    assert_holds(&b, &["Walrus", "Heron"]);
}

#[test]
fn a_failed_sync_is_no_problem_once_the_remote_is_gone() {
    let (_remote, a, _b) = pair();
    a.git("remote set-url origin missing.git");
    a.fails("sync");
    a.fails("doctor").mentions("the last sync failed");
    a.git("remote remove origin");
    a.ok("doctor");
}
