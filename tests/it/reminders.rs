//! The `reminder` commands.

use crate::world::memories::{committed, rejected, seed, store};
use crate::world::{NOW, World};

#[test]
fn a_reminder_is_due_after_a_duration_at_a_time_or_at_local_midnight() {
    let mut w = World::new();
    w.set("TZ", "EST5");
    for (when, due) in [
        ("--in 30s", "2026-03-12T16:45:30Z"),
        ("--in 3m", "2026-03-12T16:48:00Z"),
        ("--in 2h", "2026-03-12T18:45:00Z"),
        ("--in 1d", "2026-03-13T16:45:00Z"),
        ("--at 2026-04-01T09:00:00+02:00", "2026-04-01T07:00:00Z"),
        ("--at '2026-04-01 09:00'", "2026-04-01T14:00:00Z"),
    ] {
        assert_eq!(
            committed(&w, &format!("reminder add --name Renew {when}"))["due"],
            due
        );
    }
    w.ok("reminder add --name Renew --due 2026-05-01");
    w.set("MEMREPO_NOW", "2026-05-01T04:59:00Z");
    w.ok("reminder list").omits("DUE NOW");
    w.set("MEMREPO_NOW", "2026-05-01T05:01:00Z");
    w.ok("reminder list").prints("DUE NOW");
    assert_eq!(w.slugs("reminder list"), ["global.renew"]);
}

#[test]
fn an_impossible_time_or_duration_is_refused() {
    let w = store(&[("ops.r", "kind: reminder\ndue: 2026-04-01")]);
    for when in [
        "",
        "--due 2026-02-30",
        "--at 2026-04-01T25:00:00Z",
        "--at never",
        "--in 1d --due 2026-04-01",
    ] {
        rejected(&w, &format!("reminder add --name X {when}"));
    }
    for duration in [
        "",
        "5",
        "d",
        "3x",
        "-1d",
        "1é",
        "9999999999d",
        "99999999999999999999s",
    ] {
        rejected(&w, &format!("reminder add --name X --in='{duration}'"));
        rejected(&w, &format!("reminder snooze ops.r -- '{duration}'"));
    }
}

fn reminders() -> World {
    store(&[
        ("ops.future", "kind: reminder\ndue: 2026-04-01T00:00:00Z"),
        (
            "ops.late",
            "kind: reminder\ndue: 2026-03-10T00:00:00Z\nwarned: 2026-03-11T00:00:00Z",
        ),
        ("web.latest", "kind: reminder\ndue: 2026-03-01T00:00:00Z"),
        ("ops.note", ""),
    ])
}

#[test]
fn a_known_name_moves_the_reminder_and_brings_it_back() {
    let w = reminders();
    assert_eq!(
        w.slugs("reminder list"),
        ["web.latest", "ops.late", "ops.future"]
    );
    committed(&w, "reminder archive ops.late");
    assert_eq!(w.slugs("reminder list"), ["web.latest", "ops.future"]);
    assert!(
        w.slugs("reminder list --archived")
            .contains(&"ops.late".into())
    );
    w.ok("reminder add --name late --domain ops --in 90d");
    assert_eq!(
        w.slugs("reminder list"),
        ["web.latest", "ops.future", "ops.late"]
    );
}

#[test]
fn snooze_counts_from_now_and_clears_the_warning() {
    let w = reminders();
    for slug in ["ops.late", "ops.future"] {
        let snoozed = committed(&w, &format!("reminder snooze {slug} 2h"));
        assert_eq!(snoozed["due"], "2026-03-12T18:45:00Z");
        assert!(snoozed["warned"].is_null());
    }
}

#[test]
fn unarchive_keeps_a_future_time_or_else_makes_it_due_now() {
    let w = reminders();
    for (slug, due) in [("ops.future", "2026-04-01T00:00:00Z"), ("ops.late", NOW)] {
        assert_eq!(w.json(&format!("reminder archive {slug}"))["archived"], NOW);
        let back = w.json(&format!("reminder unarchive {slug}"));
        assert_eq!(back["due"], due);
        assert!(back["archived"].is_null());
    }
}

#[test]
fn due_now_numbers_hold_until_the_list_is_shown_again() {
    let w = reminders();
    w.refused("reminder archive 1");
    w.unchanged(|| w.ok("reminder list"));
    w.refused("reminder archive 3");
    w.refused("reminder archive 0");
    committed(&w, "reminder remove 1");
    w.refused("reminder remove 1");
    assert_eq!(w.json("reminder snooze 2 1s")["slug"], "ops.late");

    seed(&w, "ops.new", "kind: reminder\ndue: 2026-03-05");
    w.ok("reminder list");
    assert_eq!(w.json("reminder archive 1")["slug"], "ops.new");
}
