//! The other clones, after one has erased something.

use std::fs;

use super::{SECRET, assert_gone, assert_unreachable, erase_text, holds, three};
use crate::sync::{X, assert_holds, converge, pair, put, strings};
use crate::world::{World, text};

#[test]
fn a_text_leaves_three_clones_and_every_other_word_stays() {
    let (remote, [a, b, c], slug) = three();
    b.learn("ops", "Gannets dive from thirty metres");
    b.ok(&format!("connect ops.x led_to {slug}"));
    b.learn("ops", &format!("Curlew also uses {SECRET} for now"));
    c.append(&format!("ops/{slug}.md"), "Rotate it on Mondays\n");
    c.ok("commit");
    c.append(X, &format!("Uncommitted dunlin {SECRET}\n"));

    let report = erase_text(&a, SECRET);
    let marker = text(&report["marker"]);
    assert!(!holds(report.to_string().as_bytes(), SECRET));
    for w in [&b, &c] {
        let synced = w.json("sync");
        assert!(
            strings(&synced["notes"])[0].contains(&format!("{marker} stands for it in")),
            "{synced}"
        );
        assert_gone(w, SECRET);
    }
    converge(&[&a, &b, &c]);
    [&a, &b, &c].iter().for_each(|w| assert_gone(w, SECRET));
    assert_unreachable(&remote, SECRET);
    let line = format!("Staging login {marker} opens the walrus database");
    assert_holds(
        &a,
        &[
            &line,
            "Gannets dive from thirty metres",
            "Rotate it on Mondays",
            "Uncommitted dunlin",
            "Curlew also uses",
            "Puffins",
            "Heron",
        ],
    );
    let new_slug = slug.replace(&SECRET.to_lowercase(), &marker.to_lowercase());
    a.ok(&format!("show {new_slug}"))
        .prints("ops.x")
        .prints("ops.y");
    a.ok("doctor").omits("dangling");
}

#[test]
fn a_memory_leaves_three_clones_with_its_edges_and_their_edits() {
    let (remote, [a, b, c], slug) = three();
    a.ok(&format!(
        "revise {slug} --domain infra --reason 'It is {SECRET} of the cluster'"
    ));
    b.learn("ops", "Gannets dive from thirty metres");
    b.ok(&format!("connect ops.x led_to {slug}"));
    c.append(
        &format!("ops/{slug}.md"),
        &format!("Rotate {SECRET} on Mondays\n"),
    );
    c.ok("commit");

    a.ok(&format!("erase {slug} --yes"))
        .prints("must be rotated");
    a.ok("sync");
    b.ok("sync")
        .prints("erased 1 file")
        .prints("insight in ops")
        .omits(&slug);
    let notes = c.json("sync")["notes"].clone();
    let draft = strings(&notes)
        .iter()
        .find_map(|note| note.split_once("are kept in "))
        .unwrap()
        .1
        .to_owned();
    assert_eq!(fs::read_to_string(draft).unwrap(), "Rotate … on Mondays\n");
    converge(&[&a, &b, &c]);
    for w in [&a, &b, &c] {
        assert_gone(w, SECRET);
        assert_gone(w, "walrus database");
    }
    assert_unreachable(&remote, SECRET);
    assert_holds(&a, &["Gannets", "Puffins", "Heron", "Walrus"]);
    assert!(!a.read(X).contains("erased") && !a.read(crate::sync::Y).contains("erased"));
}

#[test]
fn a_clone_follows_two_erasures_at_once_after_a_plain_fetch_and_unwatched() {
    let (remote, [a, b, _], _) = three();
    b.learn("ops", "Gannets dive");
    erase_text(&a, SECRET);
    a.ok("erase ops.x --yes");
    a.ok("sync");
    b.git("fetch -q");
    crate::sync::configure(&b, "delay_seconds = 0");
    b.ok("sync --automatic");
    assert_gone(&b, SECRET);
    assert_gone(&b, "Walrus\n");
    assert_unreachable(&remote, SECRET);
    assert!(remote.holds("Gannets"));
    b.ok("sync").prints("erased a text").prints("erased 1 file");
    b.ok("sync").omits("erased");
}

#[test]
fn a_plain_pull_after_an_erasure_is_cleaned_before_anything_is_sent() {
    let (remote, [a, b, _], _) = three();
    erase_text(&a, SECRET);
    b.git("pull -q --no-rebase --no-edit -s ours");
    b.ok("sync");
    assert_gone(&b, SECRET);
    assert_unreachable(&remote, SECRET);
}

#[test]
fn erased_history_that_plain_git_sends_back_is_named_and_can_be_erased_again() {
    let (remote, [a, b, _], _) = three();
    erase_text(&a, SECRET);
    b.git("pull -q --no-rebase --no-edit -s ours");
    b.git("push -q");
    a.ok("sync").prints("erased history is back");
    erase_text(&a, SECRET);
    converge(&[&a, &b]);
    assert_gone(&b, SECRET);
    assert_unreachable(&remote, SECRET);
}

#[test]
fn a_shared_store_with_open_proposals_follows_too() {
    let (remote, a, _) = pair();
    let slug = a.learn("ops", &format!("Login {SECRET}")).slug;
    a.ok("sync");
    let b = World::new();
    b.cmd("store add team --propose")
        .arg(&remote.host.store)
        .ok();
    b.ok("learn 'Gannets dive' --domain ops --to team");
    b.ok("sync").prints("wait for review");
    a.ok(&format!("erase {slug} --yes"));
    assert_unreachable(&remote, SECRET);
    b.ok("learn 'Skuas steal' --domain ops --to team");
    b.ok("sync")
        .prints("erased 1 file")
        .prints("wait for review");
    assert_unreachable(&remote, SECRET);
    let proposed = remote.host.git("log --all -p");
    assert!(proposed.contains("Gannets dive") && proposed.contains("Skuas steal"));
    b.ok("recall login").omits(SECRET);
}

#[test]
fn an_unsent_merge_neither_brings_the_memory_back_nor_loses_the_other() {
    for is_erased_one_kept in [false, true] {
        let (remote, [a, b, _], slug) = three();
        let mut pair = [slug.as_str(), "ops.puffins-nest-in-may"];
        pair.rotate_left(usize::from(is_erased_one_kept));
        b.ok(&format!("merge {} --into {}", pair[0], pair[1]));
        a.ok(&format!("erase {slug} --yes"));
        converge(&[&b, &a]);
        [&a, &b].iter().for_each(|w| assert_gone(w, SECRET));
        assert_unreachable(&remote, "walrus database");
        a.ok("show ops.puffins-nest-in-may")
            .prints("Puffins nest in May");
    }
}

#[test]
fn a_clone_that_shared_only_an_escaped_spelling_erases_the_plain_one_too() {
    for (sent, secret) in [
        ("it is: Kestrel'9\"3xw", "Kestrel'9\"3xw"),
        ("x://a:p%40Kestrel.93@h", "p@Kestrel.93"),
    ] {
        let (remote, a, b) = pair();
        a.cmd("learn Login --allow-secret --why").arg(sent).ok();
        a.cmd("learn --allow-secret")
            .arg(sent.replace('"', "\\\""))
            .ok();
        converge(&[&a, &b]);
        b.learn("ops", &format!("Unsent {secret} here"));
        erase_text(&a, secret);
        converge(&[&b, &a]);
        assert_gone(&b, "Kestrel");
        assert_unreachable(&remote, "Kestrel");
    }
}

#[test]
fn a_clone_that_was_reset_by_hand_is_cleaned_and_its_own_binary_keeps_its_length() {
    let (_remote, [a, b, c], _) = three();
    erase_text(&a, SECRET);
    b.git("fetch -q");
    b.git("reset -q --hard origin/main");
    c.write("ops/data.db", format!("\0{SECRET}\0end"));
    for w in [&b, &c] {
        w.ok("sync");
        assert_gone(w, SECRET);
    }
    assert_eq!(
        c.read("ops/data.db"),
        format!("\0{}\0end", "X".repeat(SECRET.len()))
    );
}

#[test]
fn a_second_erasure_that_reaches_further_back_is_told_alone() {
    let (_remote, [a, b, _], _) = three();
    erase_text(&a, SECRET);
    converge(&[&a, &b]);
    b.learn("ops", "Gannets dive");
    erase_text(&a, "Heron");
    assert_eq!(strings(&b.json("sync")["notes"]).len(), 1);
    converge(&[&a, &b]);
    assert_holds(&a, &["login-erased-", "Gannets"]);
}

#[test]
fn a_notice_does_not_cover_what_else_the_remote_dropped() {
    let (remote, [a, b, _], slug) = three();
    let other = remote.git_clone();
    other.git("push -q --force origin HEAD~:main");
    a.ok("sync --follow-remote");
    a.ok(&format!("erase {slug} --yes"));
    b.fails("sync")
        .warns("it no longer has ops.puffins-nest-in-may");
    assert_holds(&b, &["Puffins"]);
    b.ok("sync --restore-remote");
    assert!(remote.holds("Puffins"));
    assert_unreachable(&remote, SECRET);
}

#[test]
fn an_unsent_plain_commit_of_the_same_second_is_not_taken_for_the_erased_one() {
    let (_remote, a, b) = pair();
    put(&a, "ops.login", "", &format!("{SECRET}\n"));
    put(&b, "ops.gannet", "", "Gannet\n");
    crate::sync::git_push(&a);
    b.git_commit();
    a.ok("erase ops.login --yes");
    converge(&[&b, &a]);
    assert_holds(&a, &["Gannet"]);
}
