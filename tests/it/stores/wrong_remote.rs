//! No private store is joined to a shared one, however its address is spelled.

use super::*;

/// Different addresses of the host's repository. Only git can tell that the last one leads there.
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

/// Reduces the config of the host's store to what release 0.1.0 could have left, which does not mark it as
/// shared.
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
fn a_mark_that_reviewers_turn_down_goes_along_with_the_next_change() {
    let (host, w, _) = member_with_a_secret();
    remove_mark(&host);
    host.add(&w, "team --propose");
    w.ok("sync").prints("shared = true");
    host.delete(&host.proposals()[0]);
    w.ok("sync");
    assert_eq!(host.proposals(), [""; 0]);
    w.ok("learn Tern --domain ops --to team");
    w.ok("sync").prints("shared = true");
}

#[test]
fn a_new_repository_with_a_readme_is_marked_at_once_and_a_code_repository_is_refused() {
    for (file, is_added) in [("README.md", true), (".memory/.memrepo/config.toml", false)] {
        let host = Host::new();
        host.w.write(file, "# Notes\n");
        host.w.git_commit();
        host.w.git("push -q origin HEAD:main");
        let _founder = is_added.then(|| host.member("founder"));
        user("stranger")
            .cmd("sync --remote")
            .arg(&host.url)
            .exits(1)
            .warns("shared store");
    }
}

#[test]
fn one_teams_store_is_not_moved_into_anothers() {
    let ((_first, w, _), (second, ..)) = (member_with_a_secret(), member_with_a_secret());
    w.cmd("--store team sync --remote")
        .arg(&second.url)
        .exits(1)
        .warns("another store");
    let empty = Host::new();
    w.cmd("--store team sync --remote").arg(&empty.url).ok();
}

#[test]
fn a_private_remote_stays_usable_after_its_history_got_into_the_teams() {
    let ((team, w, _), own) = (member_with_a_secret(), Host::new());
    w.cmd("sync --remote").arg(&own.url).ok();
    team.w.git("pull -q origin main");
    team.w
        .git_cmd("pull -q --no-rebase --no-edit -s ours --allow-unrelated-histories")
        .arg(&own.url)
        .arg("main")
        .ok();
    team.w.git("push -q origin HEAD:main");
    for _ in 0..2 {
        w.ok("sync");
    }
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
