//! DUE NOW, and the days on which an ignored reminder warns and archives itself.

use chrono::{DateTime, SecondsFormat};

use super::*;

const DUE: &str = "2026-03-01T12:00:00Z";
const DAY: i64 = 86_400;
const RENEW: &str = "global.renew";
const WARNING: &str = "memrepo reminder snooze";
const NOTICE: &str = "memrepo reminder unarchive global.renew";

/// The time at which `DUE` is this many seconds past.
fn after(seconds: i64) -> String {
    let due = DateTime::parse_from_rfc3339(DUE).unwrap().timestamp();
    let time = DateTime::from_timestamp(due + seconds, 0).unwrap();
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

fn reminder(name: &str, due: &str) -> String {
    format!("kind: reminder\ntitle: {name}\ndue: {due}\n")
}

fn renewal(more: &str) -> World {
    world(&[(RENEW, &(reminder("Renew", DUE) + more))])
}

#[track_caller]
fn start(w: &World, overdue: i64) -> Reply {
    Agent::new(w).at(&after(overdue)).start()
}

#[track_caller]
fn field(w: &World, key: &str) -> Value {
    w.cmd("show").arg(RENEW).json()[key].take()
}

fn three_due() -> World {
    world(&[
        ("global.a", &reminder("Heron", "2026-03-11T08:00:00Z")),
        ("global.b", &reminder("Otter", NOW)),
        ("ops.c", &reminder("Walrus", "2026-03-09")),
        ("global.d", &reminder("Puffin", "2026-03-12T16:45:01Z")),
        ("global.e", &(reminder("Gannet", DUE) + "archived: true")),
    ])
}

#[test]
fn due_now_is_numbered_most_overdue_first_for_agent_and_person() {
    let w = three_due();
    let reply = w.unchanged(|| Agent::new(&w).start());
    for line in ["DUE NOW", "1. Walrus", "2. Heron", "3. Otter"] {
        reply.tells_both(line);
    }
    reply.omits("Puffin").omits("Gannet");
}

#[test]
fn the_numbers_hold_until_the_list_is_shown_again() {
    let w = three_due();
    Agent::new(&w).start();
    assert_eq!(w.json("reminder archive 1")["slug"], "ops.c");
    // A preview by `context` does not count as showing the reminders.
    w.ok("context");
    assert_eq!(w.json("reminder snooze 2 1d")["slug"], "global.a");

    Agent::new(&w).start().tells_both("1. Otter");
    assert_eq!(w.json("reminder archive 1")["slug"], "global.b");
}

#[test]
fn the_warning_starts_at_eight_days_and_is_recorded_once() {
    let w = renewal("");
    let early = w.unchanged(|| start(&w, 8 * DAY - 1));
    early.tells_both("1. Renew").omits(WARNING);

    let warned = one_commit(&w, || start(&w, 8 * DAY));
    warned.tells_both("1. Renew").tells_both(WARNING);
    let says_when = |when| warned.message.contains(when);
    assert!(says_when("2026-03-11") || says_when("2 days"), "{warned:?}");
    assert_eq!(field(&w, "warned"), after(8 * DAY));

    w.unchanged(|| start(&w, 9 * DAY)).tells_both(WARNING);
}

#[test]
fn it_archives_itself_at_ten_days_and_two_days_after_the_first_warning() {
    for (first_seen, archived) in [(8, 10), (9, 11), (40, 42)] {
        let w = renewal("");
        start(&w, first_seen * DAY)
            .tells_both(WARNING)
            .omits(NOTICE);
        let last_call = w.unchanged(|| start(&w, archived * DAY - 1));
        last_call.tells_both(WARNING).omits(NOTICE);

        let reply = one_commit(&w, || start(&w, archived * DAY));
        reply.tells_both(NOTICE).omits("1. Renew");
        assert_eq!(field(&w, "archived"), after(archived * DAY));
    }
}

#[test]
fn an_early_warning_does_not_archive_it_before_ten_days() {
    let w = renewal(&format!("warned: {}", after(DAY)));
    w.unchanged(|| start(&w, 10 * DAY - 1)).omits(NOTICE);
    start(&w, 10 * DAY).tells_both(NOTICE);
}

#[test]
fn the_notice_comes_once_and_its_command_brings_the_reminder_back() {
    let mut w = renewal(&format!("warned: {}", after(8 * DAY)));
    start(&w, 10 * DAY).tells_both(NOTICE);
    for days in [10, 11, 400] {
        w.unchanged(|| start(&w, days * DAY)).omits("enew");
    }
    assert_eq!(w.slugs("reminder list --archived"), [RENEW]);

    w.set("MEMREPO_NOW", after(400 * DAY));
    w.ok(NOTICE.strip_prefix("memrepo ").unwrap());
    let back = w.unchanged(|| start(&w, 400 * DAY));
    back.tells_both("1. Renew").omits(WARNING);
}

#[test]
fn a_warning_from_before_the_due_time_does_not_count() {
    let w = renewal(&format!("warned: {}", after(-DAY)));
    start(&w, 20 * DAY).tells_both(WARNING).omits(NOTICE);
    assert_eq!(field(&w, "warned"), after(20 * DAY));
}

#[test]
fn a_snooze_starts_the_count_again() {
    let mut w = renewal("");
    start(&w, 8 * DAY).tells_both(WARNING);
    w.set("MEMREPO_NOW", after(9 * DAY));
    w.ok("reminder snooze 1 1d");
    let reply = w.unchanged(|| start(&w, 12 * DAY));
    reply.tells_both("1. Renew").omits(WARNING);
    start(&w, 30 * DAY).tells_both(WARNING).omits(NOTICE);
}

#[test]
fn only_a_session_start_warns_or_archives() {
    for more in [String::new(), format!("warned: {}", after(8 * DAY))] {
        let mut w = renewal(&more);
        w.set("MEMREPO_NOW", LATER);
        w.unchanged(|| {
            Agent::new(&w).prompt("Carry on").is_silent();
            Agent::new(&w).edit("src/main.rs").is_silent();
            w.ok("context").prints("Renew");
        });
    }
}

#[test]
fn with_too_many_to_show_only_those_that_the_person_saw_count_as_warned() {
    let w = world(&[("global.rule", RULE)]);
    for n in 0..120 {
        let name = format!("Chore {n} {}", "and more ".repeat(12).trim_end());
        seed(&w, &format!("global.r{n}"), &reminder(&name, &after(n)));
    }
    w.git_commit();
    let reply = start(&w, 9 * DAY);
    reply.tells_both("1. Chore 0 ").tells_both(WARNING);
    for reminder in w.json("reminder list").as_array().unwrap() {
        let seen = reply.message.contains(text(&reminder["title"]));
        assert!(seen || reminder["warned"].is_null(), "{reminder}");
    }
}

#[test]
fn undo_passes_over_what_a_hook_wrote() {
    let w = renewal("");
    let note = w.learn("ops", "Walrus");
    start(&w, 12 * DAY).tells_both(WARNING);
    w.ok("undo");
    assert!(!w.path(&note.path).exists());
    assert_eq!(field(&w, "warned"), after(12 * DAY));
}

#[test]
fn a_held_lock_delays_the_write_and_not_the_session() {
    let w = renewal("");
    w.ok("index");
    let lock = fs::File::create(w.path(".git/memrepo/lock")).unwrap();
    lock.lock().unwrap();
    let out = w.unchanged(|| {
        let agent = Agent::new(&w).at(&after(9 * DAY));
        let hook = agent.command("session-start", "SessionStart", json!({}));
        let mut running = hook.spawn();
        wait_for("the hook", || running.child.try_wait().unwrap().is_some());
        running.wait().exited(0)
    });
    Reply::parse(&out.stdout, "SessionStart").tells_both("1. Renew");

    lock.unlock().unwrap();
    one_commit(&w, || start(&w, 9 * DAY)).tells_both(WARNING);
}
