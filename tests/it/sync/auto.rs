//! Automatic sync after a write.

use std::thread::sleep;
use std::time::Duration;

use super::*;

const AT_ONCE: &str = "auto = true\ndelay_seconds = 0";

#[track_caller]
fn eventually(what: &str, done: impl Fn() -> bool) {
    for _ in 0..600 {
        if done() {
            return;
        }
        sleep(Duration::from_millis(50));
    }
    panic!("gave up waiting for {what}");
}

#[track_caller]
fn await_push(remote: &Remote, w: &World, word: &str) {
    eventually(word, || {
        remote.holds(word) && w.json("status")["ahead"] == 0
    });
}

#[test]
fn only_the_users_own_config_turns_it_on() {
    let (remote, a, b) = pair();
    b.append(".memrepo/config.toml", &format!("[sync]\n{AT_ONCE}\n"));
    configure(&b, "delay_seconds = 0");
    b.learn("ops", "Puffin");

    // Waiting for this later and slower sync gives a wrongly started sync of `b` the time to show.
    configure(&a, "auto = true\ndelay_seconds = 1");
    a.learn("ops", "Otter");
    await_push(&remote, &a, "Otter");
    assert!(!remote.holds("Puffin"));
}

#[test]
fn a_write_returns_while_its_sync_waits_and_a_write_meanwhile_is_sent_too() {
    let (remote, a, mut b) = pair();
    a.learn("ops", "Gannet");
    a.ok("sync");
    let gate = "if [ $service = push ]; then
    echo \"$GIT_TERMINAL_PROMPT\" > ~/prompt; touch ~/waiting
    for _ in $(seq 300); do [ -e ~/open ] || sleep 0.1; done
fi";
    remote.over_ssh(&mut b, gate);
    configure(&b, AT_ONCE);

    b.learn("ops", "Otter");
    eventually("the push", || b.home.join("waiting").exists());
    assert_eq!(fs::read_to_string(b.home.join("prompt")).unwrap(), "0\n");
    b.learn("ops", "Puffin");
    assert!(!remote.holds("Otter"));

    fs::write(b.home.join("open"), "").unwrap();
    await_push(&remote, &b, "Puffin");
    assert_holds(&b, &["Gannet"]);
}

#[test]
fn a_burst_of_writes_shares_a_sync() {
    let (remote, _a, mut b) = pair();
    remote.over_ssh(&mut b, "echo $service >> ~/calls");
    configure(&b, "auto = true\ndelay_seconds = 2");
    for n in 0..6 {
        b.learn("ops", &format!("Burst {n}"));
    }
    await_push(&remote, &b, "Burst 5");
    let calls = fs::read_to_string(b.home.join("calls")).unwrap();
    // A stalled machine may split the burst.
    assert!(calls.matches("push").count() <= 2, "{calls}");
}

#[test]
fn a_failure_shows_in_status_and_the_next_write_tries_again() {
    let (remote, _a, mut b) = pair();
    let offline = "[ -e ~/online ] || { echo 'Network is unreachable' >&2; exit 255; }";
    remote.over_ssh(&mut b, offline);
    configure(&b, AT_ONCE);
    let failed = || b.json("status")["sync_error"].is_object();

    b.learn("ops", "Otter");
    eventually("the failure", failed);
    b.ok("status").mentions("unreachable");

    fs::write(b.home.join("online"), "").unwrap();
    b.learn("ops", "Puffin");
    await_push(&remote, &b, "Puffin");
    eventually("the failure to clear", || !failed());
}
