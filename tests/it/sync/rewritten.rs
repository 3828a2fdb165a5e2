//! A remote whose history was rewritten with plain git, and `sync --dry-run`.

use std::fs;

use super::{Remote, X, Y, assert_holds, converge, head, pair, put, replace, strings};
use crate::world::World;

/// Two machines that both had a note, which one of them has since taken out of the history by hand.
fn cleaned_by_hand() -> (Remote, World, World) {
    let (remote, a, b) = pair();
    a.learn("ops", "Login Avocet11");
    converge(&[&a, &b]);
    a.git("reset -q --hard HEAD~");
    a.git("push -q --force");
    a.learn("ops", "Terns migrate");
    a.ok("sync");
    (remote, a, b)
}

#[test]
fn sync_stops_and_says_what_was_dropped_while_local_work_goes_on() {
    let (remote, _a, b) = cleaned_by_hand();
    let tip = remote.tip();
    // A fetch that an editor makes by itself must not hide the rewrite.
    b.git("fetch -q");
    for args in ["sync", "sync --dry-run", "sync"] {
        b.fails(args)
            .warns("dropped 1 commit")
            .warns("it no longer has ops.login-avocet11")
            .warns("--follow-remote")
            .warns("--restore-remote");
        b.learn("ops", &format!("Gannets dive {}", b.commits()));
        b.git("reflog expire --expire=now --all");
    }
    b.ok("status").prints("rewritten");
    assert_eq!(remote.tip(), tip);
}

#[test]
fn following_carries_unsent_commits_over_and_keeps_a_doomed_edit_as_a_draft() {
    let (remote, a, b) = cleaned_by_hand();
    b.learn("ops", "Gannets dive");
    b.append("ops/ops.login-avocet11.md", "Added dunlin\n");
    replace(&b, X, "Walrus", "Walrus tusks");
    let notes = b.json("sync --follow-remote")["notes"].clone();
    let draft = strings(&notes)[0].split_once("is kept in ").unwrap().1;
    assert!(fs::read_to_string(draft).unwrap().contains("Added dunlin"));
    converge(&[&a, &b]);
    assert_holds(&a, &["Gannets", "Walrus tusks", "Terns"]);
    assert!(!remote.host.git("log -p --all").contains("Avocet11"));
    b.ok("undo").prints("annets");
}

#[test]
fn following_does_not_bring_a_removed_line_back_as_a_conflict() {
    let (remote, a, b) = pair();
    replace(&a, X, "Walrus", "Walrus Avocet11");
    converge(&[&a, &b]);
    replace(&a, X, "Avocet11", "REMOVED");
    a.git("commit -qa --amend --no-edit");
    a.git("push -q --force");
    replace(&b, X, "Walrus", "Old walrus");
    b.fails("sync").warns("another version of ops.x");
    b.ok("sync --follow-remote").prints("is kept in");
    assert!(!remote.host.git("log -p --all").contains("Avocet11"));
}

#[test]
fn following_does_not_bring_back_a_dropped_memory_that_was_moved_or_merged_here() {
    for change in [
        "revise ops.login-avocet11 --domain db --reason Moved",
        "merge ops.login-avocet11 --into ops.x",
    ] {
        let (remote, _a, b) = cleaned_by_hand();
        b.ok(change);
        b.ok("sync --follow-remote").prints("is kept in");
        assert!(
            !remote.host.git("log -p --all").contains("Avocet11"),
            "{change}"
        );
    }
}

#[test]
fn following_does_not_keep_a_scrubbed_file_beside_its_clean_form() {
    let (remote, a, b) = pair();
    a.write("ops/deploy.env", "A=Avocet11\n");
    converge(&[&a, &b]);
    a.write("ops/deploy.env", "A=\n");
    a.git("commit -qa --amend --no-edit");
    a.git("push -q --force");
    b.write("ops/deploy.env", "A=Avocet11 # staging\n");
    b.ok("sync --follow-remote").prints("is kept in");
    assert!(!remote.host.git("log -p --all").contains("Avocet11"));
}

#[test]
fn an_answer_is_for_one_store() {
    let [(own, _a, b), (team, _c, _d)] = [cleaned_by_hand(), cleaned_by_hand()];
    b.cmd("store add team").arg(&team.host.store).ok();
    team.host.git("update-ref HEAD HEAD~");
    b.fails("sync").warns("--restore-remote --store team");
    b.fails("sync --restore-remote").warns("several stores");
    b.ok("sync --restore-remote --store own");
    assert!(own.holds("Avocet11") && !team.holds("Terns"));
    b.ok("sync --follow-remote");
    assert!(!team.holds("Terns"));
}

#[test]
fn restoring_puts_back_what_the_remote_lost() {
    let (remote, a, b) = cleaned_by_hand();
    b.ok("sync --restore-remote")
        .prints("put back the 1 commit");
    converge(&[&a, &b]);
    assert!(remote.holds("Avocet11") && remote.holds("Terns"));
}

#[test]
fn a_dry_run_lists_both_directions_and_changes_nothing() {
    let (remote, a, b) = pair();
    a.learn("ops", "Terns migrate");
    a.ok("sync");
    put(&b, "ops.gannet", "", "Gannet\n");
    b.ok("commit");
    b.append(Y, "More\n");
    let (tip, ours) = (remote.tip(), head(&b));
    let files = b.files();
    let report = b.json("sync --dry-run");
    assert_eq!(b.files(), files);
    assert_eq!(strings(&report["to_send"]), ["ops/ops.gannet.md", Y]);
    b.ok("sync --dry-run")
        .prints("Would sync")
        .prints("ops.terns-migrate");
    assert_eq!((remote.tip(), head(&b)), (tip, ours));
}
