//! A note keeps the date that its writer gave it, wherever that date is written.

use std::time::{Duration, SystemTime};

use super::*;
use crate::world::NOW;

#[test]
fn created_comes_from_any_usual_key_in_any_usual_spelling() {
    let lines = [
        ("created: 1647000000000", "2022-03-11T12:00:00Z"),
        ("created: 1647000000", "2022-03-11T12:00:00Z"),
        ("created: 202203111200", "2022-03-11T12:00:00Z"),
        (
            "date created: Friday, March 11th 2022, 12:00:00 pm",
            "2022-03-11T12:00:00Z",
        ),
        (
            "createdAt: Fri, 11 Mar 2022 13:00:00 +0100",
            "2022-03-11T12:00:00Z",
        ),
        (
            "created: 11\u{A0}March 2022 at 12:00",
            "2022-03-11T12:00:00Z",
        ),
        ("date: 2021-05-04", "2021-05-04"),
        ("Date: \"[[May 4th, 2021]]\"", "2021-05-04"),
        ("date: 2019-01-01\ncreated_at: 2021-05-04", "2021-05-04"),
        ("date: some day", NOW),
    ];
    let texts = lines.map(|(line, _)| format!("---\n{line}\n---\nText\n"));
    let cases = texts
        .iter()
        .zip(lines)
        .map(|(text, (_, day))| ("n.md", text.as_str(), json!(day)));
    assert_read("created", &cases.collect::<Vec<_>>());
    assert_read(
        "created",
        &[("n.md", "date:: [[May 4th, 2021]]\n", json!("2021-05-04"))],
    );
    assert_read(
        "updated",
        &[(
            "n.md",
            "---\ndate: 2020-01-01\nlastmod: 2021-05-04\n---\n",
            json!("2021-05-04"),
        )],
    );
}

#[test]
fn a_daily_note_is_of_the_day_in_its_name() {
    let names = [
        "2020-02-03.md",
        "2020_02_03.md",
        "2020-02-03 Standup.md",
        "daily.journal.2020.02.03.md",
        "2020/02/03 Monday.md",
        "Call 2020-02-03 with Ops.md",
        "20200203.md",
        "February 3rd, 2020.md",
    ];
    assert_read(
        "created",
        &names.map(|name| (name, "Text", json!("2020-02-03"))),
    );
    let others = [
        "12345678.md",
        "1647000000.md",
        "Plan 2020.md",
        "2020-13-45.md",
    ];
    assert_read("created", &others.map(|name| (name, "Text", json!(NOW))));
}

#[test]
fn an_ambiguous_date_is_named() {
    let w = adopted(&[("n.md", "---\ndate: 12/03/2026\n---\n")]);
    w.ok("list").warns("n.md:2").warns("12/03/2026");
    let line = r#"{"body": "Herons", "created": "12/03/2026"}"#;
    w.unchanged(|| w.cmd("import jsonl -").stdin(line).exits(1))
        .prints("line 1")
        .prints("12/03/2026");
}

#[test]
fn an_undated_note_keeps_its_age_through_adoption_an_edit_a_move_and_a_clone() {
    let w = World::empty();
    w.write("a/old.md", "From long ago");
    let file = std::fs::File::options()
        .write(true)
        .open(w.path("a/old.md"))
        .unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_500_000_000))
        .unwrap();
    drop(file);
    w.ok("init");
    w.assert_clean();
    w.append("a/old.md", ", and now");
    w.ok("commit");
    w.rename("a/old.md", "b/old.md");
    w.ok("commit");
    let laptop = World::empty();
    laptop.cmd("clone").arg(&w.store).ok();
    for w in [&w, &laptop] {
        assert_eq!(show(w, "b/old.md")["created"], "2017-07-14T02:40:00Z");
    }
    w.write("a/old.md", "Another");
    w.ok("commit");
    assert_eq!(show(&w, "a/old.md")["created"], NOW);
}
