//! No private store is joined to a shared one, however its address is spelled.

use super::*;

/// Addresses of the host's repository. Only git can tell that the last is one of them.
fn spellings(host: &Host, w: &World) -> [String; 4] {
    let url = host.url.display().to_string();
    w.program("git", "config --global")
        .arg(format!("url.{url}.insteadOf"))
        .arg("work:notes")
        .ok();
    [
        format!("file://{url}"),
        url.replace(".git", ""),
        format!("{url}/"),
        "work:notes".into(),
    ]
}

/// Makes the host's store one that release 0.1.0 could have left.
fn remove_mark(host: &Host) {
    host.edit("main", |host| {
        host.write(".memrepo/config.toml", "format = 1\n")
    });
}

#[test]
fn the_own_store_is_refused_and_keeps_its_remote() {
    let (host, member, _) = member_with_a_secret();
    let stranger = user("stranger");
    stranger.ok("learn 'Salary plan' --domain hr");
    stranger.program("git", "init -q --bare own.git").ok();
    stranger.ok("sync --remote own.git");
    for w in [&member, &stranger] {
        let remotes = w.git("remote -v");
        for url in spellings(&host, w) {
            w.unchanged(|| w.cmd("sync --remote").arg(&url).exits(1))
                .warns("shared store");
            assert_eq!(w.git("remote -v"), remotes);
        }
        w.ok("sync");
    }
    host.assert_lacks("salary");
}

#[test]
fn a_remote_that_was_set_with_git_is_refused_too() {
    let (host, w, _) = member_with_a_secret();
    w.git_cmd("remote add origin").arg(&host.url).ok();
    for command in ["sync", "sync --dry-run"] {
        w.fails(command).warns("would publish");
    }
    host.assert_lacks("salary");
}

#[test]
fn a_store_that_was_just_added_empty_is_marked_at_once() {
    let host = Host::new();
    host.member("founder");
    user("stranger")
        .cmd("sync --remote")
        .arg(&host.url)
        .exits(1)
        .warns("shared store");
}

#[test]
fn a_store_without_the_mark_is_known_by_its_history_and_then_gets_it() {
    for flags in ["", "--propose"] {
        let (host, w, _) = member_with_a_secret();
        remove_mark(&host);
        let [.., alias] = spellings(&host, &w);
        w.fails(&format!("sync --remote {alias}"))
            .warns("the shared store team");
        host.add(&w, &format!("team {flags}"));
        w.ok("sync");
        user("stranger")
            .cmd("sync --remote")
            .arg(&host.url)
            .exits(1)
            .warns("shared store");
        host.assert_lacks("salary");
    }
}

#[test]
fn a_mark_that_reviewers_turn_down_is_not_proposed_again() {
    let (host, w, _) = member_with_a_secret();
    remove_mark(&host);
    host.add(&w, "team --propose");
    w.ok("sync").prints("shared = true");
    host.delete(&host.proposals()[0]);
    w.ok("sync").prints("not proposed again");
    assert_eq!(host.proposals(), [""; 0]);
}

#[test]
fn a_shared_store_is_not_joined_to_the_own_remote() {
    let (_team, w, _) = member_with_a_secret();
    let own = Host::new();
    w.cmd("sync --remote").arg(&own.url).ok();
    let tip = own.git("rev-parse main");
    for url in spellings(&own, &w) {
        w.cmd("--store team sync --remote")
            .arg(&url)
            .exits(1)
            .warns("your own store");
        w.cmd("store add second")
            .arg(&url)
            .exits(1)
            .warns("your own store");
    }
    w.ok("sync");
    assert_eq!(own.git("rev-parse main"), tip);
}

#[test]
fn a_clone_of_a_shared_store_never_becomes_the_own_store() {
    let (host, ..) = member_with_a_secret();
    let w = World::empty();
    w.cmd("clone").arg(&host.url).exits(1).warns("store add");
    w.cmd("clone").arg(&host.url).arg("work").ok();
    w.program("git", "clone -q")
        .arg(&host.url)
        .arg("plain")
        .ok();
    w.ok("learn 'Salary plan' --domain hr");
    for folder in ["work", "plain"] {
        w.ok(&format!("--store {folder} learn {folder} --domain ops"));
        w.fails(&format!(
            "--store {folder} learn 'See hr.salary-plan' --domain ops"
        ));
        w.ok(&format!("--store {folder} sync"));
    }
    host.assert_lacks("salary");
    assert!(host.objects().contains("ops.plain"));
}
