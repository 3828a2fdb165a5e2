//! `doctor`, and what `--fix` may change.

use serde_json::{Value, json};

use crate::corrections::{CORRECTIONS, records};
use crate::world::memories::{NONE, committed, edges, path_of, seed, store};
use crate::world::{World, column, sorted, text};

/// Runs `doctor`, which must find problems and change nothing, and returns what it reports.
#[track_caller]
fn problems(w: &World) -> Value {
    let report = w.refused("doctor --json").json();
    assert_eq!(report["healthy"], false);
    assert_eq!(report["fixed"], 0);
    report["problems"].clone()
}

#[track_caller]
fn assert_healthy(w: &World) {
    let report = w.unchanged(|| w.json("doctor"));
    assert_eq!(report, json!({"healthy": true, "fixed": 0, "problems": []}));
}

#[test]
fn a_store_in_ordinary_use_is_healthy() {
    let w = World::new();
    assert_healthy(&w);
    w.learn("ops", "Fixed in PR #12: retry");
    w.decide("ops", "See #4", "a: b");
    seed(
        &w,
        "ops.a",
        "why: Reason # a real comment\nled_to: ops.gone",
    );
    seed(&w, "ops.gone", "archived: 2026-03-01");
    w.write("ops/chapter 2.md", "Not a copy\n");
    w.git_commit();
    assert_healthy(&w);
    w.unchanged(|| w.ok("doctor --fix --yes"));
}

#[test]
fn each_problem_is_named_with_its_file() {
    for (kind, path, front) in [
        ("broken", "ops/x.md", "title: Cache: keep it off"),
        ("cut_value", "ops/x.md", "why: Added in PR #12 for uploads"),
        ("duplicate_slug", "web/x.md", "slug: ops.a"),
        (
            "dangling_edge",
            "ops/x.md",
            "edges:\n  - {rel: led_to, to: ops.absent}",
        ),
        (
            "conflict_copy",
            "ops/ops.a.sync-conflict-20260301-101500-ABCDEFG.md",
            "title: Copy",
        ),
        (
            "conflict_copy",
            "ops/ops.a (Conflicted copy laptop 202603011015).md",
            "title: Copy",
        ),
        (
            "conflict_copy",
            "ops/ops.a (laptop's conflicted copy 2026-03-01).md",
            "title: Copy",
        ),
        (
            "conflict_copy",
            "ops/ops.a_conflict-20260301-101500.md",
            "title: Copy",
        ),
        ("dead_rule", "ops/x.md", "kind: rule"),
        (
            "unlinked_correction",
            "ops/x.md",
            "kind: correction\ntitle: ops.a is wrong",
        ),
    ] {
        let w = store(&[("ops.a", "")]);
        w.write(path, format!("---\n{front}\n---\nBody\n"));
        let found = problems(&w);
        assert_eq!(column(&found, "kind"), [kind], "{found}");
        assert!(found.to_string().contains(path), "{found}");
        assert!(!text(&found[0]["message"]).is_empty());
        w.fails("doctor").mentions(path);
    }
}

#[test]
fn a_rule_can_fire_by_its_own_triggers_or_its_domain() {
    assert_healthy(&store(&[
        ("global.a", "kind: rule"),
        ("ops.b", "kind: rule\nkeywords: [deploy]"),
        ("ops.c", "kind: rule\npaths: ['*.tf']"),
        ("ops.d", "kind: rule\nalways: true"),
        ("ops.e", "kind: rule\narchived: 2026-03-01"),
        ("web.web", "kind: domain\nkeywords: [css]"),
        ("web.f", "kind: rule"),
    ]));
}

#[test]
fn a_store_that_cannot_be_written_to_is_a_setup_problem() {
    let w = store(&[("ops.a", "")]);
    w.git("checkout -q --detach");
    assert_eq!(column(&problems(&w), "kind"), ["setup"]);
}

#[test]
fn fix_shows_the_plan_and_yes_applies_it_as_one_commit() {
    let w = World::new();
    let file = |line| format!("---\r\n# keep\r\nowner: 'ops'\r\n{line}\r\n---\r\nBody\r\n");
    let cases = [
        ("ops/a.md", "title", "Cache: keep it off"),
        ("ops/b.md", "title", "*draft* plan"),
        ("ops/c.md", "why", "Added in PR #12 for uploads"),
    ];
    for (path, key, value) in cases {
        w.write(path, file(format!("{key}: {value}")));
    }
    w.git_commit();
    let before = w.files();
    assert_eq!(column(&problems(&w), "fix").len(), 3);
    w.refused("doctor --fix")
        .mentions("ops/c.md")
        .mentions("--yes");

    let report = committed(&w, "doctor --fix --yes");
    assert_eq!(report["fixed"], 3);
    assert_eq!(report["healthy"], true);
    for (path, key, value) in cases {
        assert_eq!(w.json(&format!("show {path}"))[key], value);
        let fixed = w.read(path);
        assert!(fixed.contains("# keep\r\nowner: 'ops'\r\n"), "{fixed}");
        assert!(fixed.ends_with("\r\n---\r\nBody\r\n"), "{fixed}");
    }
    assert_healthy(&w);
    w.ok("undo");
    assert!(w.files() == before);
}

#[test]
fn an_identical_duplicate_is_deleted_and_a_differing_one_gets_its_own_slug() {
    let w = store(&[
        ("ops.a", ""),
        ("ops.b", ""),
        ("ops.user", "depends_on: ops.b"),
    ]);
    w.write("ops/a-again.md", w.read(&path_of("ops.a")));
    w.write("ops/b-again.md", w.read(&path_of("ops.b")) + "Walrus\n");
    w.git_commit();
    committed(&w, "doctor --fix --yes");
    assert_healthy(&w);
    assert!(!w.path("ops/a-again.md").exists());
    assert_eq!(w.slugs("list").len(), 4);
    assert_eq!(column(&w.json("recall walrus"), "path"), ["ops/b-again.md"]);
    let original = w.json("show ops.b");
    assert_eq!(original["path"], path_of("ops.b"));
    assert_eq!(column(&original["incoming"], "from"), ["ops.user"]);
}

#[test]
fn what_needs_a_person_is_left_alone_and_still_fails() {
    let w = store(&[
        ("ops.cut", "why: PR #12"),
        ("ops.dangling", "led_to: ops.absent"),
        ("ops.rule", "kind: rule"),
    ]);
    assert_eq!(w.fails("doctor --fix --yes --json").json()["fixed"], 1);
    assert_eq!(w.touched("HEAD"), [path_of("ops.cut")]);
    assert_eq!(
        sorted(column(&problems(&w), "kind")),
        ["dangling_edge", "dead_rule"]
    );
    w.refused("doctor --fix --yes");
}

#[test]
fn fix_links_only_the_corrections_that_name_exactly_one_record() {
    let w = records();
    for (n, (correction, _)) in CORRECTIONS.iter().enumerate() {
        w.write(
            &format!("fix/n{n}.md"),
            format!("---\nkind: correction\n---\n{correction}\n"),
        );
    }
    w.git_commit();
    committed(&w, "doctor --fix --yes");
    let touched = w.touched("HEAD");
    for (n, (correction, target)) in CORRECTIONS.iter().enumerate() {
        let found = edges(&w.json(&format!("show fix.n{n}")));
        match target {
            Some(slug) => assert_eq!(found, [format!("corrects {slug}")], "{correction}"),
            None => assert_eq!(found, NONE, "{correction}"),
        }
        assert_eq!(touched.contains(&format!("fix/n{n}.md")), target.is_some());
    }
    assert_healthy(&w);
}

#[test]
fn the_tail_of_a_cut_value_is_not_joined_to_its_revision() {
    let w = World::new();
    w.write("ops/pr.md", "---\ntitle: Review PR #44 today\n---\nText\n");
    w.ok("revise ops.pr --title Merged");
    w.cmd("doctor --fix --yes").run();
    assert_eq!(w.json("show ops.pr")["title"], "Merged");
    assert!(w.read("ops/pr.md").contains("#44 today"));
}

#[test]
fn memories_under_a_domains_old_name_are_reported() {
    let w = World::new();
    w.learn("ops", "Walruses dive");
    w.ok("domain rename ops platform");
    w.write("ops/late.md", "Filed by another clone\n");
    w.cmd("doctor").run().prints("domain merge ops platform");
    w.ok("domain merge ops platform");
    w.ok("doctor").omits("domain merge");
}

#[test]
fn front_matter_with_lone_cr_line_ends_is_reported() {
    let w = World::new();
    w.write("ops/mac.md", "---\rkind: rule\r---\rText\r");
    w.cmd("doctor").run().prints("ops/mac.md").prints("CR");
}

#[test]
fn conflict_markers_in_front_matter_are_merged_and_never_quoted() {
    let w = World::new();
    let clash = "<<<<<<< HEAD\nwhy: Mine\n=======\nwhy: Theirs\n>>>>>>> x";
    w.write(
        "ops/c.md",
        format!("---\nslug: ops.c\n{clash}\n---\nBody\n"),
    );
    w.ok("doctor --fix --yes");
    let memory = w.json("show ops.c");
    let sides = [&memory["why"], &memory["conflicts"][0]["other"]];
    assert_eq!(
        sorted(sides.map(|side| text(side).into()).into()),
        ["Mine", "Theirs"]
    );
}
