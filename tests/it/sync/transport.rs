//! The network half, through a mock ssh command: failures, races and the lock.

use super::*;
use crate::world::NOW;

#[test]
fn a_host_alias_works_however_git_is_told_about_ssh() {
    let (remote, a, _b) = pair();
    for way in ["PATH", "GIT_SSH", "GIT_SSH_COMMAND", "core.sshCommand"] {
        let mut w = World::empty();
        let ssh = remote.mock_ssh(&mut w, "echo \"$@\" >> ~/calls");
        if way != "PATH" {
            let chosen = w.script("chosen/ssh", "");
            fs::rename(ssh, &chosen).unwrap();
            w.script("mock/ssh", "echo 'not the chosen ssh' >&2; exit 255");
            if way == "core.sshCommand" {
                let config = w.program("git", "config --global core.sshCommand");
                config.arg(chosen).ok();
            } else {
                w.set(way, chosen);
            }
        }
        w.ok("clone box:mem.git");
        w.learn("ops", &format!("Sent by {way}"));
        converge(&[&w, &a]);
        let calls = fs::read_to_string(w.home.join("calls")).unwrap();
        assert!(calls.contains("box git-receive-pack"), "{way}: {calls}");
    }
}

#[test]
fn a_failed_sync_keeps_everything_and_shows_in_status_until_one_works() {
    for (failing, cause) in [
        ("fetch", "Network is unreachable"),
        ("fetch", "Permission denied (publickey)"),
        ("push", "Permission denied (publickey)"),
    ] {
        let (remote, _a, mut b) = pair();
        let fail = format!("if [ $service = {failing} ]; then echo '{cause}' >&2; exit 255; fi");
        remote.over_ssh(&mut b, &fail);
        b.learn("ops", "Otter");
        b.append(X, "Puffin\n");
        let before = texts(&b);
        b.fails("sync").warns(cause);
        assert_eq!(texts(&b), before);
        let error = &b.json("status")["sync_error"];
        assert_eq!(error["at"], NOW);
        assert!(text(&error["message"]).contains(cause), "{error}");
        b.ok("status").mentions(cause);

        remote.over_ssh(&mut b, "");
        b.ok("sync");
        assert!(b.json("status")["sync_error"].is_null());
        assert!(remote.holds("Otter") && remote.holds("Puffin"));
    }
}

#[test]
fn a_remote_that_is_gone_is_not_taken_for_an_empty_one() {
    let (remote, a, _b) = pair();
    fs::remove_dir_all(&remote.host.store).unwrap();
    a.refused("sync").warns("mem.git");
    a.learn("ops", "Work goes on");
}

#[test]
fn a_silent_remote_is_given_up_on() {
    let (remote, _a, mut b) = pair();
    // The remote answers in the end, so a sync that ignored its time limit would succeed.
    remote.over_ssh(&mut b, "sleep 20");
    configure(&b, "timeout_seconds = 1");
    b.refused("sync");
    assert!(b.json("status")["sync_error"].is_object());
}

/// Shell code that runs `action` before the first fetch or push only.
fn once(service: &str, action: &str) -> String {
    format!("if [ $service = {service} ] && mkdir ~/once 2> /dev/null; then {action}; fi")
}

#[test]
fn a_push_that_loses_a_race_is_merged_and_retried() {
    let (remote, a, mut b) = pair();
    a.append(X, "Otter\n");
    a.git_commit();
    let rival = format!("git -C {} push -q >&2", quoted(a.store.to_str().unwrap()));
    remote.over_ssh(&mut b, &once("push", &rival));
    b.append(X, "Puffin\n");

    assert_eq!(b.json("sync")["arrived"][0]["slug"], "ops.x");
    assert_eq!(remote.tip(), head(&b));
    assert_holds(&b, &["Otter", "Puffin"]);
    b.git(&format!("merge-base --is-ancestor {} HEAD", head(&a)));
}

#[test]
fn a_push_that_is_always_rejected_ends_with_the_reason() {
    let (remote, a, _b) = pair();
    let hook = "echo 'closed for audit' >&2; exit 1";
    remote.host.script("mem.git/hooks/pre-receive", hook);
    let tip = remote.tip();
    a.learn("ops", "Otter");
    a.refused("sync").warns("closed for audit");
    assert_eq!(remote.tip(), tip);
}

#[test]
fn a_write_goes_through_while_sync_is_on_the_network() {
    for service in ["fetch", "push"] {
        let (remote, a, mut b) = pair();
        let write = "memrepo learn Meanwhile --domain ops < /dev/null >&2";
        remote.over_ssh(&mut b, &once(service, write));
        a.learn("ops", "Otter");
        b.learn("ops", "Puffin");
        converge(&[&a, &b, &a]);
        assert_holds(&a, &["Otter", "Puffin", "Meanwhile"]);
    }
}

#[test]
fn a_hand_edit_saved_during_a_sync_is_not_overwritten() {
    for service in ["fetch", "push"] {
        let (remote, a, mut b) = pair();
        let save = format!("echo Puffin >> ~/memrepo/{X}; echo Tern >> ~/memrepo/ops/new.md");
        remote.over_ssh(&mut b, &once(service, &save));
        a.append(X, "Otter\n");
        a.write("ops/new.md", "Skua\n");
        a.ok("sync");
        b.learn("ops", "Gannet");
        b.ok("sync");
        assert_holds(&b, &["Puffin", "Tern"]);
        converge(&[&b, &a]);
        assert_holds(&a, &["Otter", "Puffin", "Tern", "Skua"]);
    }
}

#[test]
fn machines_that_sync_at_the_same_moment_all_get_through() {
    let (remote, a, b) = pair();
    let machines = [&a, &b, &remote.machine()];
    let words = ["Otter", "Puffin", "Gannet"];
    for (w, word) in machines.iter().zip(words) {
        w.append(X, &format!("{word}\n"));
    }
    for running in machines.map(|w| w.cmd("sync").spawn()) {
        running.wait().exited(0);
    }
    assert!(words.iter().all(|word| remote.holds(word)));
    converge(&machines);
}
