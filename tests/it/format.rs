//! Reading files as people write them: loose front matter, encodings, dates and limits.

use serde_json::json;

use crate::world::{LATER, NOW, World, column, sorted, text};

// The time zones are given as POSIX rules, so that the tests need no time zone database.
const LOS_ANGELES: &str = "PST8PDT,M3.2.0,M11.1.0";
const TOKYO: &str = "JST-9";

fn decision_file(why: &str, updated: &str) -> String {
    format!(
        "---\nslug: db.x\nkind: decision\ntitle: Café\nwhy: {why}\n\
         created: {NOW}\nupdated: {updated}\n---\nBody\n"
    )
}

#[test]
fn plain_markdown_is_a_memory() {
    let w = World::new();
    w.write("ops/Run Book.md", "# Restart the queue\n");
    w.write("ops/deep/line.md", "Only a line\nand another\n");
    w.write("blank.md", "");
    w.write("ops/data.txt", "Not Markdown");
    assert_eq!(w.slugs("list").len(), 3);

    let heading = w.json("show ops.run-book");
    assert_eq!(heading["kind"], "document");
    assert_eq!(heading["title"], "Restart the queue");
    let line = w.json("show ops/deep/line.md");
    assert_eq!(line["title"], "line");
    assert_eq!(line["domain"], "ops");
    let blank = w.json("show inbox.blank");
    assert_eq!(blank["title"], "blank");
    assert_eq!(blank["domain"], "inbox");
}

#[test]
fn the_first_change_writes_down_a_missing_slug() {
    let w = World::new();
    w.write("db/x.md", "---\nkind: decision\nwhy: Old\n---\nBody\n");
    w.ok("decision update db.x --rationale New");
    w.rename("db/x.md", "other/y.md");
    assert_eq!(w.json("show db.x")["path"], "other/y.md");
}

#[test]
fn unknown_kinds_and_keys_are_kept() {
    let w = World::new();
    w.write(
        "ops/x.md",
        "---\nkind: recipe\nowner: platform\n---\nBody\n",
    );
    let memory = w.json("show ops.x");
    assert_eq!(memory["kind"], "recipe");
    assert_eq!(memory["owner"], "platform");
}

#[test]
fn broken_front_matter_is_named_and_never_rewritten() {
    let w = World::new();
    let broken = "---\nkind: decision\ntitle: \"half open\n---\nBody\n";
    w.write("db/x.md", broken);
    w.git_commit();
    let status = w.json("status");
    assert_eq!(column(&status["bad_files"], "path"), ["db/x.md"]);
    // The quote opens on line 3, and the parser gives up at the fence below it.
    let line = status["bad_files"][0]["line"].as_u64().unwrap();
    assert!((3..=4).contains(&line), "{status}");

    for args in [
        "decision update db/x.md --keywords a",
        "learn --update db/x.md --text New",
    ] {
        w.refused(args).warns("db/x.md").warns(&line.to_string());
    }
}

#[test]
fn no_command_puts_a_second_block_above_a_broken_one() {
    let w = World::new();
    let broken = "---\ntags: [unclosed\n---\nBody\n";
    w.write("db/x.md", broken);
    w.ok("index --rebuild");
    w.learn("db", "Another note");
    // Linking is refused, since it would have to write a slug into the broken file.
    w.fails("learn Newer --domain db --supersedes db/x.md");
    assert_eq!(w.read("db/x.md"), broken);
    w.ok("status").mentions("db/x.md");
}

#[test]
fn a_colon_in_a_title_is_listed_and_searchable_with_a_warning() {
    let w = World::new();
    w.write(
        "web/x.md",
        "---\nkind: decision\ntitle: Cache: keep it off\n---\nBody\n",
    );
    let listed = w.ok("list --json");
    assert_eq!(column(&listed.warns("web/x.md").json(), "slug"), ["web.x"]);
    assert_eq!(w.slugs("recall cache"), ["web.x"]);
    assert_eq!(w.json("status")["bad_files"][0]["line"], 3);
}

#[test]
fn bad_files_never_hide_or_block_the_good_ones() {
    let w = World::new();
    w.write("ops/a.md", "---\ntitle: *draft* plan\n---\nBody\n");
    w.write("ops/b.md", b"caf\xe9 \xff\n");
    for n in 0..10 {
        w.write(&format!("ops/good{n}.md"), "Walrus\n");
    }
    assert_eq!(w.slugs("recall walrus --limit 50").len(), 10);
    w.learn("ops", "Still writable");
    assert_eq!(w.git("grep -l Walrus HEAD").lines().count(), 10);
    assert_eq!(
        sorted(column(&w.json("status")["bad_files"], "path")),
        ["ops/a.md", "ops/b.md"]
    );
}

#[test]
fn tags_are_strings_as_typed_in_any_spelling_of_a_list() {
    let w = World::new();
    for list in [
        "[2031, no, 1.10]",
        "2031, no, 1.10",
        "2031 no 1.10",
        "\n  - 2031\n  - no\n  - 1.10",
    ] {
        w.write("ops/x.md", format!("---\ntitle: 007\ntags: {list}\n---\n"));
        let memory = w.json("show ops.x");
        assert_eq!(memory["tags"], json!(["2031", "no", "1.10"]), "{list}");
        assert_eq!(memory["title"], "007");
    }
}

#[test]
fn text_that_looks_like_yaml_is_written_so_that_it_reads_back() {
    let w = World::new();
    let decision = w.decide("db", "X", "Start");
    let update = |value: &str| {
        w.cmd("decision update db.x")
            .arg(format!("--rationale={value}"))
            .ok();
        assert_eq!(w.json("show db.x")["why"], value);
    };
    for value in [
        "a: b",
        "see PR #12",
        "*star",
        "[x]",
        "- y",
        "'\"",
        "one\n---\ntwo",
        "null",
    ] {
        update(value);
    }
    for value in ["1.10", "007", "no"] {
        update(value);
        let bare = format!("why: {value}\n");
        assert!(
            !w.read(&decision.path).contains(&bare),
            "{value} is not quoted"
        );
    }
}

#[test]
fn text_between_two_rules_is_body() {
    let w = World::new();
    let body = "Intro\n\n---\na: b\n---\nEnd";
    w.write("ops/x.md", body);
    let memory = w.json("show ops.x");
    assert_eq!(memory["body"], body);
    assert!(memory["a"].is_null());
}

#[test]
fn a_clone_with_autocrlf_reads_the_same_and_commits_nothing_extra() {
    let mut w = World::new();
    w.write(
        "db/x.md",
        decision_file("Windows", NOW).replace('\n', "\r\n"),
    );
    w.decide("db", "Y", "Unix");
    let memories = |w: &World| [w.json("show db.x"), w.json("show db.y")];
    let original = memories(&w);
    assert_eq!(original[0]["why"], "Windows");

    w.git("config --global core.autocrlf true");
    w.git("clone -q . ../clone");
    w.store = w.home.join("clone");
    w.set("MEMREPO_DIR", w.store.clone());
    assert_eq!(memories(&w), original);
    let before = w.commits();
    w.learn("db", "One more");
    assert_eq!(w.commits(), before + 1);
    w.assert_clean();
}

#[test]
fn a_byte_order_mark_and_its_encoding_survive_a_change() {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let file = |why, updated| encode(&format!("\u{feff}{}", decision_file(why, updated)));
        let mut w = World::new();
        w.write("db/x.md", file("Old", NOW));
        assert_eq!(column(&w.json("recall café"), "title"), ["Café"]);
        w.learn("db", "Other writes work");
        w.assert_clean();

        w.set("MEMREPO_NOW", LATER);
        w.ok("decision update db.x --rationale New");
        assert_eq!(w.bytes("db/x.md"), file("New", LATER));
    }
}

#[test]
fn a_time_without_a_zone_is_local_and_a_bare_date_stays_that_day() {
    let mut w = World::new();
    w.write(
        "ops/time.md",
        "---\nkind: decision\noccurred: 2027-03-01T23:30:00\n---\n",
    );
    w.write("ops/space.md", "---\noccurred: 2027-03-01 23:30:00\n---\n");
    w.write("ops/day.md", "---\noccurred: 2027-03-01\n---\n");
    for zone in [LOS_ANGELES, TOKYO] {
        w.set("TZ", zone);
        w.ok("show ops.time").prints("2027-03-01").prints("23:30");
        w.ok("show ops.space").prints("2027-03-01").prints("23:30");
        w.ok("show ops.day").prints("2027-03-01");
    }
    w.ok("decision update ops.time --status accepted");
    assert!(
        w.read("ops/time.md")
            .contains("occurred: 2027-03-01T23:30:00\n")
    );
}

// Windows takes its time zone from the system, and not from `TZ`.
#[cfg(unix)]
#[test]
fn an_evening_note_is_written_in_utc_and_shown_on_the_local_day() {
    let mut w = World::new();
    w.set("TZ", LOS_ANGELES);
    w.set("MEMREPO_NOW", "2027-01-15T20:00:00-08:00");
    let note = w.learn("ops", "Evening");
    assert!(w.read(&note.path).contains("created: 2027-01-16T04:00:00Z"));
    w.ok("show ops.evening")
        .prints("2027-01-15")
        .omits("2027-01-16");
    w.ok("list").omits("2027-01-16");
}

#[test]
fn a_missing_creation_time_comes_from_git() {
    let mut w = World::new();
    w.write("ops/x.md", "Plain\n");
    w.git_commit();
    w.set("MEMREPO_NOW", LATER);
    w.append("ops/x.md", "More\n");
    w.git_commit();
    assert_eq!(w.json("show ops.x")["created"], NOW);
}

#[test]
fn a_write_beyond_a_size_limit_is_refused_by_name() {
    let w = World::new();
    let refused = |args, size: usize| {
        w.unchanged(|| w.cmd(args).stdin("word ".repeat(size / 5 + 9)).exits(1))
    };
    refused("learn - --domain ops", 4 << 20).warns("4 MiB");
    refused(
        "decision log --domain ops --decision X --rationale -",
        256 << 10,
    )
    .warns("256 KiB");
}

#[test]
fn files_beyond_a_limit_are_reported_by_name() {
    let w = World::new();
    w.write("ops/large.md", "word ".repeat(900_000));
    w.write(
        "ops/front.md",
        format!("---\nwhy: {}\n---\n", "word ".repeat(60_000)),
    );
    w.write("ops/refs.md", "---\na: &a [x, x]\nb: [*a, *a]\n---\n");
    w.write(
        "ops/good.md",
        "---\ntitle: R&D costs *a lot*\n---\nWalrus\n",
    );
    assert_eq!(w.slugs("recall walrus"), ["ops.good"]);

    let status = w.json("status");
    let bad = status["bad_files"].as_array().unwrap();
    assert_eq!(bad.len(), 3, "{status}");
    for (path, limit) in [
        ("ops/large.md", "4 MiB"),
        ("ops/front.md", "256 KiB"),
        ("ops/refs.md", "alias"),
    ] {
        let file = bad.iter().find(|file| file["path"] == path).expect(path);
        assert!(text(&file["message"]).contains(limit), "{file}");
    }
}
