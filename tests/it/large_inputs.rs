//! The right answers at sizes where another algorithm takes over. The benchmark times them.

use serde_json::json;

use crate::agents::{Mcp, wait_for};
use crate::world::{World, column};

const NOTE: &str = "d/x.md";

fn lines(count: usize, line: impl FnMut(usize) -> String) -> String {
    (0..count).map(line).map(|line| line + "\n").collect()
}

/// Commits three versions of a memory, and undoes the second.
fn undone(versions: [String; 3]) -> World {
    let w = World::new();
    for text in versions {
        w.write(NOTE, text);
        w.git_commit();
    }
    w.ok(&format!("undo {}", w.git("rev-parse HEAD~")));
    w
}

#[test]
fn a_change_among_many_keys_touches_only_its_own_lines() {
    let w = World::new();
    let keys = lines(500, |at| format!("k{at}: v # note {at}"));
    let quote = format!("quote: \"a\n{}\"\n", lines(50, |at| format!("q{at}: b")));
    w.write(NOTE, format!("---\n{quote}{keys}Why: old\n---\nText\n"));
    let before = w.read(NOTE);
    w.ok("revise d.x --why new");
    assert!(
        w.read(NOTE)
            .contains(&before[4..before.find("Why").unwrap()])
    );
    let shown = w.json("show d.x");
    assert_eq!([&shown["why"], &shown["k499"]], ["new", "v"]);
}

#[test]
fn many_keys_and_a_long_list_merge_one_by_one() {
    let version = |value: &dyn Fn(usize) -> &'static str, items: std::ops::Range<usize>| {
        let keys = lines(300, |at| format!("k{at}: {}", value(at)));
        let list: String = items.map(|at| format!("  - t{at} # note {at}\n")).collect();
        format!("---\n{keys}tags:\n{list}---\n")
    };
    let w = undone([
        version(&|_| "first", 0..200),
        version(&|_| "second", 100..200),
        version(&|at| ["second", "third"][at % 2], 100..300),
    ]);
    let shown = w.json("show d.x");
    assert_eq!([&shown["k298"], &shown["k299"]], ["first", "third"]);
    let clashes = (1..300).step_by(2);
    let clashes = clashes.map(|at| json!({"field": format!("k{at}"), "other": "first"}));
    assert_eq!(shown["conflicts"], json!(clashes.collect::<Vec<_>>()));
    assert_eq!(shown["tags"].as_array().unwrap().len(), 300);
    assert!(w.read(NOTE).contains("  - t299 # note 299\n"));
}

#[test]
fn undo_on_many_like_lines_keeps_a_later_edit() {
    let old = lines(5000, |_| "same".into());
    let new = lines(5000, |at| ["same", "new"][at % 2].into());
    let w = undone([old.clone(), new.clone(), format!("Later\n{new}")]);
    assert!(w.read(NOTE) == format!("Later\n{old}"));
}

#[test]
fn doctor_pairs_each_of_many_corrections_with_its_decision() {
    let w = World::new();
    let decide = |path: &str, title: &str| {
        w.write(path, format!("---\nkind: decision\ntitle: {title}\n---\n"));
    };
    let correct = |name: &str, text: &str| {
        let file = format!("---\nkind: correction\n---\n{text} was wrong.\n");
        w.write(&format!("d/{name}.md"), file);
    };
    for at in 0..60 {
        decide(&format!("d/d{at}.md"), &format!("Keep the cache {at}"));
        correct(&format!("c{at}"), &format!("To KEEP the cache {at}"));
    }
    for domain in ["a", "b", "c"] {
        decide(&format!("{domain}/twin.md"), "Drop the queue");
    }
    correct("twins", "To drop the queue");
    correct("two", "To keep the cache 1 and keep the cache 2");
    correct("within-a-word", "Upkeep the cache 3");
    w.git_commit();

    w.ok("doctor --fix --yes");
    for memory in w.json("list --kind correction").as_array().unwrap() {
        let number = memory["slug"].as_str().unwrap().strip_prefix("d.c");
        let wanted = Vec::from_iter(number.map(|number| format!("d.d{number}")));
        assert_eq!(column(&memory["edges"], "to"), wanted, "{}", memory["slug"]);
    }
}

#[test]
fn large_loose_objects_are_packed_before_git_would_count_enough_of_them() {
    let w = World::new();
    let mut noise = vec![0; 13 << 20];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    w.write("ops/scan.png", noise);
    w.git_commit();
    let is_packed = || {
        w.git("count-objects -v")
            .lines()
            .all(|line| line != "packs: 0")
    };
    // Only one commit in 16 checks the size of the loose objects, namely one whose hash begins with 0.
    for number in (0..300).take_while(|_| !w.git("log --format=%H -1 --grep=note").starts_with('0'))
    {
        w.learn("ops", &format!("note {number}"));
    }
    wait_for("git gc", || is_packed() && !w.path(".git/gc.pid").exists());
    w.git("fsck --strict");
}

#[test]
fn an_mcp_request_with_too_many_values_is_refused() {
    let w = World::new();
    let mut mcp = Mcp::new(&w);
    let refusal = mcp.request(
        "tools/call",
        json!({"name": "remember", "arguments": {"items": vec![0; 600_000]}}),
    );
    assert!(
        refusal["error"]["message"]
            .as_str()
            .unwrap()
            .contains("500,000 values"),
        "{refusal}"
    );
    mcp.result("ping", json!({}));
}
