//! An erasure takes all of its target, and names what it cannot reach.

use std::fs;
use std::path::{Path, PathBuf};

use super::{SECRET, assert_gone, assert_unreachable, erase_text, holds, objects, three};
use crate::sync::{Remote, assert_holds, converge, pair};
use crate::world::{World, text};

/// Checks that the erased text is in no file of the user's, and in no object of their clone of the team's
/// store.
#[track_caller]
fn assert_off_the_machine(w: &World, clone: &Path) {
    for entry in walkdir::WalkDir::new(&w.home).into_iter().flatten() {
        let bytes = fs::read(entry.path()).unwrap_or_default();
        assert!(
            !holds(&bytes, SECRET),
            "it is in {}",
            entry.path().display()
        );
    }
    assert!(!holds(&objects(w, clone), SECRET), "it is in an object");
}

/// A new user who has added the remote as the store `team`, and their clone of it.
fn member(remote: &Remote, flags: &str) -> (World, PathBuf) {
    let w = World::new();
    let added = w
        .cmd(&format!("store add team {flags}"))
        .arg(&remote.host.store)
        .json();
    let clone = text(&added["path"]).into();
    (w, clone)
}

#[test]
fn an_erasure_in_a_teams_store_reaches_each_members_drafts_and_hook_state() {
    let remote = Remote::empty("main");
    let members = [member(&remote, ""), member(&remote, "")];
    let [(a, _), (b, _)] = &members;
    a.ok(&format!(
        "rule add 'The code is {SECRET}' --domain global --to team"
    ));
    for (w, _) in &members {
        w.ok("sync");
        let event = serde_json::json!({ "session_id": "s", "cwd": w.home, "source": "startup" });
        w.cmd("hook session-start")
            .stdin(event.to_string())
            .ok()
            .prints(SECRET);
        w.write(".git/memrepo/drafts/1.md", format!("Try {SECRET} twice"));
    }
    a.ok(&format!("--store team erase --text {SECRET} --yes"))
        .omits("store own");
    b.ok("sync");
    for (w, clone) in &members {
        assert_off_the_machine(w, clone);
        assert!(w.read(".git/memrepo/drafts/1.md").ends_with(" twice"));
    }
}

#[test]
fn a_secret_that_was_only_proposed_leaves_every_clone() {
    for is_erased_by_its_author in [true, false] {
        let remote = Remote::empty("main");
        let members = [
            member(&remote, ""),
            member(&remote, ""),
            member(&remote, "--propose"),
        ];
        let [(a, _), _, (author, _)] = &members;
        author.ok(&format!(
            "learn 'Gannets use {SECRET}' --domain ops --to team"
        ));
        members.iter().rev().for_each(|(w, _)| drop(w.ok("sync")));
        let (main, eraser) = (
            remote.tip(),
            if is_erased_by_its_author { author } else { a },
        );
        eraser.ok(&format!("--store team erase --text {SECRET} --yes"));
        for (w, clone) in &members {
            w.ok("sync");
            assert_off_the_machine(w, clone);
        }
        assert_unreachable(&remote, SECRET);
        assert_eq!(remote.tip(), main);
        assert!(
            remote
                .host
                .git("log --all -p")
                .contains("Gannets use ERASED-")
        );
        author.ok("sync").prints("wait for review");
    }
}

#[test]
fn the_record_of_a_project_store_is_erased_once_its_files_are_clean() {
    let w = World::new();
    let code = w.home.join("code");
    w.program("git", "init -q code").ok();
    let run = |args: &str| w.cmd(args).cwd(&code).ok();
    run("init --project");
    run("learn 'Terns migrate' --domain ops --to project");
    run(&format!("learn 'Login {SECRET}' --domain ops --to project"));
    let file = format!(".memory/ops/ops.login-{}.md", SECRET.to_lowercase());
    fs::remove_file(code.join(file)).unwrap();
    run(&format!("--store project erase --text {SECRET} --yes")).prints("filter-repo");
    assert_off_the_machine(&w, &code.join(".git/memrepo-project"));
    run("list").prints("Terns migrate").omits("Login");
}

#[test]
fn a_file_in_git_lfs_goes_from_this_clone_and_the_servers_copy_is_named() {
    let (_remote, w, _) = pair();
    let object = |name: &str, content: &str| {
        let hash = name.repeat(32);
        let file = format!(".git/lfs/objects/{name}/{name}/{hash}");
        w.write(&file, content);
        w.write(
            &format!("ops/{name}.pdf"),
            format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize 14\n"),
        );
        file
    };
    let [_, other] = [object("ab", SECRET), object("cd", "Terns")];
    w.ok("sync");
    w.refused(&format!("erase --text {SECRET} --yes"))
        .warns("ops/ab.pdf holds it in Git LFS");
    w.ok("erase ops/ab.pdf --yes")
        .prints("LFS server")
        .prints("abababab");
    assert_gone(&w, SECRET);
    assert_eq!(w.read(&other), "Terns");
}

#[test]
fn a_file_that_another_clone_has_moved_goes_from_the_remote() {
    let (remote, a, b) = pair();
    a.write(
        "ops/login.md",
        format!("The login is {SECRET}\nIt opens the walrus database\n"),
    );
    a.write("ops/key.txt", "Avocet11");
    converge(&[&a, &b]);
    b.rename("ops/login.md", "ops/access.md");
    b.rename("ops/key.txt", "ops/old-key.txt");
    b.ok("sync");
    a.ok("erase ops/login.md ops/key.txt --yes");
    converge(&[&a, &b]);
    for word in [SECRET, "Avocet11"] {
        assert_unreachable(&remote, word);
        assert_gone(&b, word);
    }
}

#[test]
fn a_clone_that_missed_a_text_and_then_its_memory_does_not_send_the_text_back() {
    let (remote, a, b) = pair();
    a.ok("learn 'The login' --why 'It is open sesame, they say' --domain ops");
    converge(&[&a, &b]);
    b.learn("ops", "They say open sesame to the printer");
    erase_text(&a, "open sesame");
    a.ok("erase ops.the-login --yes");
    b.ok("sync").prints("erased a text");
    assert_unreachable(&remote, "sesame");
    assert_holds(&b, &["They say ERASED-", " to the printer"]);
}

#[test]
fn a_slug_keeps_no_beginning_of_the_text_and_no_hash_of_it() {
    let w = World::new();
    let secret = "Zq7cDcG5d2-k3jk3jk3jk3jk3jk3jk3jk3jk3jk3jk3jk3j";
    let texts = [
        format!("for door staging door staging staging entry {secret}"),
        format!("{} {secret}", "long ".repeat(20)),
    ];
    let slugs = texts.map(|text| w.learn("ops", &text).slug);
    w.ok(&format!("pin {}", slugs[0]));
    w.ok(&format!("connect {} led_to {}", slugs[0], slugs[1]));
    erase_text(&w, secret);
    assert_gone(&w, "zq7cdcg5d2");
    slugs
        .iter()
        .for_each(|slug| assert_gone(&w, &slug[slug.len() - "-1a2b3c".len()..]));
    w.ok("doctor").omits("dangling");
}

#[test]
fn a_reference_that_only_the_host_can_change_is_named() {
    let (remote, [a, ..], _) = three();
    remote.host.git("update-ref refs/pull/7/head main");
    remote.host.git("update-ref refs/pull/1/head main~4");
    a.ok(&format!("erase --text {SECRET} --yes"))
        .prints("refs/pull/7/head")
        .omits("refs/pull/1/");
}

#[test]
fn a_list_of_secrets_is_not_taken_for_a_clean_store() {
    let w = World::new();
    w.learn("ops", "The box is Avocet11");
    w.learn("ops", "The door is Bittern22");
    let erase = || {
        w.cmd("erase --text - --yes")
            .stdin("Avocet11\r\nBittern22\r\n")
    };
    erase()
        .exits(1)
        .warns("one text at a time")
        .omits("nowhere");
    w.learn("ops", "Both:\nAvocet11\nBittern22");
    erase().ok().prints("appear by themselves in 2 files");
}

#[test]
fn it_does_not_say_erased_while_git_keeps_an_old_pack() {
    let w = World::new();
    w.learn("ops", &format!("Login {SECRET}"));
    w.git("repack -adq");
    let packs = fs::read_dir(w.path(".git/objects/pack")).unwrap();
    let keep = packs
        .flatten()
        .next()
        .unwrap()
        .path()
        .with_extension("keep");
    fs::write(&keep, "").unwrap();
    w.fails(&format!("erase --text {SECRET} --yes"))
        .warns("it is still in the history")
        .omits("Erased");
    fs::remove_file(keep).unwrap();
    erase_text(&w, SECRET);
    assert_gone(&w, SECRET);
}

#[cfg(unix)]
#[test]
fn a_push_that_lands_during_ours_is_fetched_and_kept() {
    let (remote, [a, ..], _) = three();
    let hook = remote.host.store.join("hooks/pre-receive");
    let other_push = "rm hooks/pre-receive
        unset GIT_QUARANTINE_PATH GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES
        git update-ref refs/heads/main $(git -c user.name=b -c user.email=b@example.invalid commit-tree -p main -m Overtaking 'main^{tree}')";
    remote.host.script(hook.to_str().unwrap(), other_push);
    erase_text(&a, SECRET);
    assert_unreachable(&remote, SECRET);
    assert!(remote.host.git("log --format=%s").contains("Overtaking"));
}

#[test]
fn a_memory_whose_slug_was_changed_by_hand_goes_under_its_earlier_one_too() {
    let w = World::new();
    w.ok(&format!("learn Login --why {SECRET} --domain ops"));
    let text = w.read("ops/ops.login.md").replace("ops.login", "ops.entry");
    w.remove("ops/ops.login.md");
    w.write("ops/ops.entry.md", text);
    w.ok("commit");
    w.ok("erase ops.entry --yes");
    assert_gone(&w, SECRET);
}

#[test]
fn a_users_trailer_and_a_draft_of_json_are_erased_and_a_large_file_is_named() {
    let w = World::new();
    w.learn("ops", "Terns migrate");
    let message = w.git("log -1 --format=%B") + "\nNote: 48151623";
    w.git_cmd("commit -q --amend -m").arg(message).ok();
    w.write(".git/memrepo/drafts/1.md", r#"{"code": 48151623}"#);
    w.write("ops/large.log", "");
    w.grow("ops/large.log", 30 << 20);
    w.ok("erase --text 48151623 --yes")
        .prints("too large to be searched")
        .prints("ops/large.log");
    w.remove("ops/large.log");
    assert_gone(&w, "48151623");
}

#[test]
fn a_proposed_memory_is_erased_by_its_reviewer_or_after_its_branch_is_deleted() {
    for is_branch_deleted in [false, true] {
        let remote = Remote::empty("main");
        let members = [member(&remote, ""), member(&remote, "--propose")];
        let [(reviewer, _), (author, _)] = &members;
        author.ok(&format!(
            "learn Login --why {SECRET} --domain ops --to team"
        ));
        members.iter().rev().for_each(|(w, _)| drop(w.ok("sync")));
        if is_branch_deleted {
            let branch = remote
                .host
                .git("for-each-ref --format=%(refname) refs/heads/memrepo/");
            remote.host.git(&format!("update-ref -d {branch}"));
        }
        let eraser = if is_branch_deleted { author } else { reviewer };
        eraser.ok("--store team erase ops.login --yes");
        for (w, clone) in &members {
            w.ok("sync");
            assert_off_the_machine(w, clone);
        }
    }
}

#[test]
fn a_followers_own_ignore_rule_neither_goes_up_nor_stops_working() {
    let (remote, [a, b, _], _) = three();
    b.append(".gitignore", &format!("{SECRET}/\n"));
    b.write(&format!("{SECRET}/pay.md"), "Salaries\n");
    erase_text(&a, SECRET);
    b.ok("sync");
    assert_unreachable(&remote, SECRET);
    assert_unreachable(&remote, "Salaries");
}
