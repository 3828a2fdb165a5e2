//! Each stated limit, from both sides, under a cap on memory and processor time.

use std::fs::File;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::{after, assert_usable, worked};
use crate::agents::{Mcp, ids};
use crate::world::memories::{seed, store};
use crate::world::{Cmd, World, column, text};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// `memrepo` with a cap of 1 GiB of address space and a minute of processor time, in a debug build too.
fn capped(w: &World, args: &str) -> Cmd {
    // Otherwise glibc reserves 64 MiB of addresses for each thread.
    after(w, "ulimit -v 1048576; ulimit -t 60", args).env("MALLOC_ARENA_MAX", "2")
}

fn world() -> World {
    store(&[("ops.walrus", "")])
}

/// A text of exactly `size` bytes, filled with words between `head` and `tail`.
fn padded(head: &str, tail: &str, size: usize) -> String {
    let room = size - head.len() - tail.len();
    let words = "lorem ipsum dolor ".repeat(room / 18 + 1);
    format!("{head}{}{tail}", &words[..room])
}

/// A file that takes no room on the disk.
fn sparse(w: &World, path: &str, size: usize) {
    let file = File::create(w.path(path)).unwrap();
    file.set_len(size as u64).unwrap();
}

/// Checks that `status` names a file with the limit that it breaks, and that the file blocks no other
/// command.
#[track_caller]
fn assert_named(w: &World, path: &str, limit: &str) {
    capped(w, "status").ok().mentions(path).mentions(limit);
    capped(w, "recall walrus").ok().prints("ops.walrus");
    capped(w, &format!("revise {path} --why New")).exits(1);
    capped(w, "learn Other --domain ops").ok();
}

#[test]
fn a_memory_may_take_4_mib() {
    let w = world();
    w.write("ops/full.md", padded("# Full\n", " heron\n", 4 * MIB));
    let found = capped(&w, "recall heron").json();
    assert_eq!(column(&found, "slug"), ["ops.full"]);
    capped(&w, "commit").ok();
    w.assert_clean();
    let grow = capped(&w, "revise ops.full --why More");
    w.unchanged(|| grow.exits(1)).warns("4 MiB");

    w.write("ops/over.md", padded("# Over\n", "\n", 4 * MIB + 1));
    assert_named(&w, "ops/over.md", "4 MiB");
    sparse(&w, "ops/vast.md", 2048 * MIB);
    assert_named(&w, "ops/vast.md", "4 MiB");
}

#[test]
fn a_memory_full_of_links_is_shown_in_little_memory() {
    let w = world();
    let links: String = (0..330_000).map(|n| format!("[[n{n}]]\n")).collect();
    w.write("ops/hub.md", format!("# Hub\n{links}"));
    for args in ["show ops.hub", "show ops.hub --json"] {
        let cmd = after(&w, "ulimit -d 409600", args).env("MALLOC_ARENA_MAX", "2");
        let edges = cmd.ok().stdout.matches("links_to").count();
        assert!(edges > 329_900, "{args}: {edges}");
    }
}

#[test]
fn input_that_is_too_long_or_endless_is_refused() {
    let w = world();
    let long = capped(&w, "learn - --domain ops").stdin(padded("", "", 4 * MIB + 1));
    w.unchanged(|| long.exits(1)).warns("4 MiB");
    for args in [
        "learn - --domain ops",
        "revise ops.walrus --body -",
        "revise --batch -",
        "revise --batch /dev/zero",
    ] {
        let endless = capped(&w, &format!("{args} < /dev/zero"));
        w.unchanged(|| endless.exits(1)).warns("MiB");
    }
}

#[test]
fn front_matter_may_take_256_kib() {
    let w = world();
    let file = |size| format!("---\n{}---\n", padded("why: ", "heron\n", size));
    w.write("ops/full.md", file(256 * KIB));
    let full = capped(&w, "show ops.full").json();
    assert!(full["problem"].is_null() && text(&full["why"]).ends_with("heron"));
    let grow = capped(&w, "revise ops.full --tags more");
    grow.exits(1).warns("256 KiB");

    w.write("ops/over.md", file(256 * KIB + 1));
    assert_named(&w, "ops/over.md", "256 KiB");
}

#[test]
fn yaml_aliases_are_never_expanded() {
    let w = world();
    let mut bomb = String::from("---\nk0: &k0 [lol]\n");
    for n in 1..30 {
        bomb += &format!("k{n}: &k{n} [{}]\n", format!("*k{}, ", n - 1).repeat(9));
    }
    w.write("ops/bomb.md", bomb + "---\n");
    assert_named(&w, "ops/bomb.md", "alias");
}

#[test]
fn deep_nesting_within_the_limits_exhausts_neither_stack_nor_time() {
    let w = world();
    for (n, open) in ["[", "{a: ", "- ", "? ", "> ", "[[", "*a ", "[a]("]
        .iter()
        .enumerate()
    {
        let deep = open.repeat(200 * KIB / open.len());
        w.write(
            &format!("ops/front{n}.md"),
            format!("---\nx:\n {deep}\n---\n"),
        );
        w.write(&format!("ops/body{n}.md"), deep);
    }
    assert_eq!(column(&capped(&w, "list").json(), "slug").len(), 17);
    worked(&capped(&w, "doctor --fix --yes").run());
    assert_usable(&w);
}

#[test]
fn an_attachment_may_take_25_mib() {
    let w = world();
    sparse(&w, "full.bin", 25 * MIB);
    sparse(&w, "over.bin", 25 * MIB + 1);
    sparse(&w, "vast.bin", 2048 * MIB);
    let out = capped(&w, "learn Other --domain ops").ok();
    out.warns("over.bin").warns("vast.bin").warns("25 MiB");
    assert_eq!(w.git("status --porcelain"), "?? over.bin\n?? vast.bin");
}

#[test]
fn the_first_64_words_of_a_query_count() {
    let w = world();
    let mut mcp = Mcp::connect(capped(&w, "mcp"));
    for (others, hits) in [(63, 1), (64, 0), (200_000, 0)] {
        let words: Vec<_> = (0..others).map(|n| format!("w{n}")).collect();
        let query = words.join(" ") + " walrus";
        let found = mcp.call("search", json!({"query": query}));
        assert_eq!(ids(&found["nodes"]).len(), hits, "after {others} words");
    }
}

#[test]
fn a_batch_may_hold_10_000_items() {
    let w = world();
    (0..100).for_each(|n| seed(&w, &format!("ops.n{n}"), ""));
    w.git_commit();
    let batch = |size: usize| {
        let item = |n| json!({"id": format!("ops.n{}", n % 100), "label": format!("Take {n}")});
        let items: Value = (0..size).map(item).collect();
        capped(&w, "revise --batch -").stdin(items.to_string())
    };
    w.unchanged(|| batch(10_001).exits(1)).warns("10,000");
    batch(10_000).ok();
    assert_eq!(w.json("show ops.n99")["title"], "Take 9999");
    assert_usable(&w);
}

#[test]
fn an_mcp_request_may_take_16_mib() {
    let w = world();
    let mut mcp = Mcp::connect(capped(&w, "mcp"));
    let search = |size| json!({"query": padded("walrus ", "", size)});
    let found = mcp.call("search", search(16 * MIB - KIB));
    assert_eq!(ids(&found["nodes"]), ["ops.walrus"]);
    let over = json!({"name": "search", "arguments": search(16 * MIB)});
    let refusal = mcp.request("tools/call", over);
    assert!(text(&refusal["error"]["message"]).contains("16 MiB"));
    mcp.call("search", search(7));
}

#[test]
fn a_hooks_event_may_take_16_mib() {
    const HOOK: &str = "hook user-prompt-submit";
    let w = store(&[("ops.fed", "kind: rule\nkeywords: [walrus]")]);
    let event = |size| padded(r#"{"prompt": "walrus "#, r#""}"#, size);
    let full = capped(&w, HOOK).stdin(event(16 * MIB));
    full.ok().prints("ops.fed");
    let over = capped(&w, HOOK).stdin(event(16 * MIB + 1));
    over.ok().warns("16 MiB");
    let endless = capped(&w, &format!("{HOOK} < /dev/zero"));
    endless.ok().warns("16 MiB");
}

#[test]
fn a_slug_takes_at_most_80_bytes() {
    let w = world();
    let args = format!("learn - --domain {}", "d".repeat(300));
    let memory = capped(&w, &args).stdin("語".repeat(100_000)).json();
    assert!(text(&memory["slug"]).len() <= 80, "{}", memory["slug"]);
}

#[test]
fn symlinks_to_endless_things_are_not_followed() {
    let w = world();
    symlink("/dev/zero", w.path("ops/zero.md")).unwrap();
    symlink("..", w.path("ops/loop")).unwrap();
    assert_eq!(column(&capped(&w, "list").json(), "slug"), ["ops.walrus"]);
    capped(&w, "learn Other --domain ops").ok();
}
