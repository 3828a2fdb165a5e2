//! Mangled files, queries and times. Nothing may panic, and no word may be lost.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{second_machine, seeded, setting, worked};
use crate::agents::Mcp;
use crate::format_1;
use crate::world::{World, column, text};

const FILES: usize = 200;
/// Pieces of text that mean something to one of the parsers, separated by `¦`.
const SYNTAX: &str = "---\n¦...\n¦\n¦\r\n¦\r¦\t¦  ¦: ¦- ¦? ¦ #¦\"¦'¦\\¦[¦]¦{¦}¦, ¦[[¦]]¦](¦|¦|+\n¦>-\n¦\
    &a ¦*a¦!!binary ¦%¦~¦null¦<<: ¦```\n¦# ¦<<<<<<< a\n¦=======\n¦>>>>>>> b\n¦\0¦\u{feff}¦\u{85}¦\
    \u{2028}¦\u{301}¦é¦İ¦ß¦語¦🦭¦../¦-¦+¦.¦0¦1e999¦9223372036854775807¦0000-00-00¦9999-12-31¦\
    T24:60¦tags: ¦edges:\n¦conflicts: ¦title: ¦ OR ¦NEAR(¦*¦^";
const LOOSE: &str = "---\nname: Testing\ndescription: Use real databases (PR #12)\nmetadata:\n  \
    type: feedback\n---\n\n# Mocks\n\nThey hid a bug. See [the other](f1.md) and [[f2]].\n";

/// Runs `round` `MEMREPO_FUZZ_ROUNDS` times, each time with a seed of its own.
fn rounds(round: impl Fn(&mut Rng)) {
    let mut rng = seeded();
    for n in 0..setting("MEMREPO_FUZZ_ROUNDS", 1) {
        eprintln!("round {n}");
        round(&mut Rng::with_seed(rng.u64(..)));
    }
}

fn mutate(rng: &mut Rng, original: impl AsRef<[u8]>) -> Vec<u8> {
    let pieces: Vec<_> = SYNTAX.split('¦').collect();
    let mut bytes = original.as_ref().to_vec();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..=bytes.len());
        let end = bytes.len().min(at + rng.usize(..20));
        let piece = rng.choice(&pieces).unwrap().as_bytes();
        let mut lines: Vec<_> = bytes.split_inclusive(|byte| *byte == b'\n').collect();
        lines.push(b"");
        let (one, other) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
        bytes = match rng.u8(..10) {
            0 => [&bytes[..at], &bytes[end..]].concat(),
            1 => [&bytes[..at], &[rng.u8(..)], &bytes[at..]].concat(),
            2 => [&bytes[..at], piece, &bytes[end..]].concat(),
            3 => [&bytes[..at], &piece.repeat(rng.usize(..50)), &bytes[at..]].concat(),
            4 | 5 => [&bytes[..at], piece, &bytes[at..]].concat(),
            how => {
                match how {
                    6 => lines.swap(one, other),
                    7 => lines.insert(one, lines[other]),
                    8 => lines.insert(one, piece),
                    _ => lines[one] = b"",
                }
                lines.concat()
            }
        };
    }
    bytes
}

/// A mutation of one of `originals` that can still be passed as an argument or a JSON string.
fn mutate_text(rng: &mut Rng, originals: &[&str]) -> String {
    let original = rng.choice(originals).unwrap();
    String::from_utf8_lossy(&mutate(rng, original)).replace('\0', "")
}

/// The memories of the format 1 store that are in UTF-8.
fn samples() -> Vec<String> {
    let files = format_1::files().into_iter();
    let memories = files.filter(|(path, _)| path.ends_with(".md"));
    memories
        .filter_map(|(_, bytes)| String::from_utf8(bytes).ok())
        .collect()
}

/// A random memory from `samples`, with a slug of its own.
fn sample(rng: &mut Rng, samples: &[String], n: usize) -> String {
    let original = rng.choice(samples).unwrap();
    original.replacen("slug: ", &format!("slug: f{n}-"), 1)
}

/// A word that has to survive.
fn canary(side: &str, n: usize) -> String {
    format!("canary{side}{n}x")
}

fn with_canary(bytes: Vec<u8>, side: &str, n: usize) -> Vec<u8> {
    [bytes, format!("\n{}\n", canary(side, n)).into()].concat()
}

fn path(n: usize) -> String {
    format!("fuzz/f{n}.md")
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

fn all_text(w: &World) -> String {
    w.files().values().map(|bytes| lossy(bytes)).collect()
}

#[test]
fn mangled_memories_are_listed_found_and_changed_without_loss() {
    let samples = samples();
    rounds(|rng| {
        let w = World::new();
        for n in 0..FILES {
            let original = sample(rng, &samples, n);
            w.write(&path(n), with_canary(mutate(rng, original), "", n));
        }
        let listed = w.unchanged(|| {
            for args in ["status", "export", "orient fuzz", "graph export", "audit"] {
                w.ok(args);
            }
            w.ok("context 'an invoice' --file src/billing/vat.rs");
            w.ok("context");
            let lists = ["list", "list --archived"].map(|args| w.json(args));
            lists.map(|list| list.as_array().unwrap().clone()).concat()
        });
        let paths: BTreeSet<_> = column(&json!(listed), "path").into_iter().collect();
        assert_eq!(paths, (0..FILES).map(path).collect());
        w.cmd("commit").run().omits("panicked");

        let mut mcp = Mcp::new(&w);
        for n in 0..FILES {
            let (path, word) = (path(n), canary("", n));
            let old = listed.iter().find(|old| old["path"] == path).unwrap();
            let bytes = w.bytes(&path);
            eprintln!("{path}: {:?}", lossy(&bytes));
            if old["archived"].is_null() {
                let found = mcp.call("search", json!({"query": word}));
                assert!(column(&found["nodes"], "id").contains(&text(&old["slug"]).into()));
            }
            if n % 5 != 0 {
                continue;
            }
            let why = mutate_text(rng, &["Because: it's \"so\"", "1.10"]);
            let revise = w.cmd("revise --json").arg(&path);
            let out = revise.arg(format!("--why=Why {why} then")).run();
            if worked(&out) {
                let new = out.json();
                assert!(text(&new["why"]).starts_with("Why"), "{out}");
                for key in ["slug", "kind", "title", "body", "tags", "edges", "aliases"] {
                    assert_eq!(new[key], old[key], "`{key}` after {out}");
                }
            } else {
                assert_eq!(w.bytes(&path), bytes, "{out}");
            }
        }

        w.cmd("doctor --fix --yes").run().omits("panicked");
        w.ok("log --patch");
        let all = all_text(&w);
        (0..FILES).for_each(|n| assert!(all.contains(&canary("", n)), "{}", path(n)));
        w.learn("next", "Life goes on");
        w.git("fsck --strict");
    });
}

#[test]
fn mangled_loose_files_are_purged_only_if_the_store_holds_them() {
    rounds(|rng| {
        let (w, mut loose) = (World::new(), World::empty());
        loose.store = w.home.join("loose");
        let mut index = Vec::new();
        for n in 0..FILES {
            let file = with_canary(mutate(rng, LOOSE), "", n);
            loose.write(&format!("f{n}.md"), file);
            index.extend(mutate(rng, format!("- [F{n}](f{n}.md) — Summary {n}\n")));
        }
        loose.write("MEMORY.md", index);
        let before = loose.files();

        w.ok("memory list --diff --dir loose");
        let report = w.json("memory import --dir loose");
        let (stored, skipped) = (all_text(&w), report["skipped"].to_string());
        let again = w.unchanged(|| w.json("memory import --dir loose"));
        assert_eq!(again["added"], json!([]));
        w.ok("memory purge --dir loose");
        for n in 0..FILES {
            let name = format!("f{n}.md");
            let is_left = loose.path(&name).exists() && skipped.contains(&name);
            let file = lossy(&before[&name]);
            assert!(stored.contains(&canary("", n)) || is_left, "{file:?}");
        }
        w.ok("memory restore");
        assert!(loose.files() == before, "the purge was not put back whole");
        w.assert_clean();
    });
}

#[test]
fn no_query_is_an_error() {
    const QUERIES: [&str; 5] = [
        "how do we store money?",
        "\"integer cents\" AND NOT (float*)",
        "std::fs E0502 maxRetries",
        "12 March 2026",
        "請求書の丸め Größe",
    ];
    let w = format_1::store();
    rounds(|rng| {
        let mut mcp = Mcp::new(&w);
        for n in 0..300 {
            let query = mutate_text(rng, &QUERIES) + " cents";
            mcp.call("search", json!({"query": query}));
            if n % 10 == 0 {
                let commands = ["recall", "recall --exact", "graph query", "context"];
                let args = rng.choice(commands).unwrap();
                w.cmd(args).arg("--").arg(query).ok();
            }
        }
    });
}

#[test]
fn a_mangled_time_is_refused_or_can_be_read_back() {
    const DURATIONS: [&str; 5] = ["30s", "1h30m", "2 weeks", "99999999d", "1d"];
    const DATES: [&str; 5] = [
        "2026-03-14T09:00:00+02:00",
        "2026-03-29 02:30",
        "14.03.2026",
        "Mar 14, 2026",
        "9999-12-31T23:59:59Z",
    ];
    rounds(|rng| {
        let mut w = World::new();
        w.set("TZ", "CET-1CEST,M3.5.0,M10.5.0/3");
        let mut accepted = 0;
        for n in 0..100 {
            let (flag, originals) = [("in", DURATIONS), ("at", DATES)][n % 2];
            let add = w.cmd(&format!("reminder add --name R{n}"));
            let add = add.arg(format!("--{flag}={}", mutate_text(rng, &originals)));
            accepted += usize::from(worked(&add.run()));
        }
        let list = w.json("list");
        let is_sound = |memory: &&Value| memory["problem"].is_null() && memory["due"].is_string();
        let sound = list.as_array().unwrap().iter().filter(is_sound);
        assert_eq!(sound.count(), accepted, "{list:#}");
        w.ok("reminder list");
        w.ok("context");
    });
}

/// A base, and two versions of it that each hold a canary.
fn diverged(rng: &mut Rng, samples: &[String], n: usize) -> [Vec<u8>; 3] {
    let mut base = sample(rng, samples, n).into_bytes();
    if rng.u8(..4) == 0 {
        base = mutate(rng, base);
    }
    let [a, b] = ["a", "b"].map(|side| with_canary(mutate(rng, &base), side, n));
    [base, a, b]
}

#[test]
fn the_merge_driver_keeps_both_sides_of_mangled_files_or_refuses() {
    let (samples, mut w) = (samples(), World::empty());
    w.store = w.home.clone();
    let drive = |base: &[u8], ours: &[u8], theirs: &[u8]| {
        for (name, bytes) in [("O", base), ("A", ours), ("B", theirs)] {
            w.write(name, bytes);
        }
        let out = w.cmd("merge-driver O A B fuzz/f.md").run();
        out.omits("panicked");
        (out.code, lossy(&w.bytes("A")))
    };
    rounds(|rng| {
        for n in 0..FILES / 2 {
            let [base, a, b] = diverged(rng, &samples, n);
            let case = format!("{:#?}", [&base, &a, &b].map(|bytes| lossy(bytes)));
            let (merged, swapped) = (drive(&base, &a, &b), drive(&base, &b, &a));
            if merged.0 == Some(0) {
                assert_eq!(merged, swapped, "{case}");
                let kept = ["a", "b"].map(|side| merged.1.contains(&canary(side, n)));
                assert_eq!(kept, [true; 2], "{case}\n{}", merged.1);
            } else {
                assert_eq!([merged.0, swapped.0], [Some(1); 2], "{case}");
                assert!(merged.1.contains(&lossy(&a)), "{case}");
            }
        }
    });
}

#[test]
fn a_sync_of_mangled_files_loses_no_word_and_converges() {
    let samples = samples();
    rounds(|rng| {
        let cases: Vec<_> = (0..FILES).map(|n| diverged(rng, &samples, n)).collect();
        // Plain git makes the commits, since memrepo would hold some of these files back.
        let commit = |w: &World, version: usize| {
            (0..FILES).for_each(|n| w.write(&path(n), &cases[n][version]));
            w.git_commit();
        };
        let a = World::new();
        commit(&a, 0);
        let b = second_machine(&a);
        commit(&a, 1);
        commit(&b, 2);
        for w in [&a, &b, &a] {
            w.ok("sync");
            w.assert_clean();
        }
        assert_eq!(a.git("rev-parse HEAD"), b.git("rev-parse HEAD"));
        let all = all_text(&a);
        for (n, case) in cases.iter().enumerate() {
            let kept = ["a", "b"].map(|side| all.contains(&canary(side, n)));
            assert_eq!(kept, [true; 2], "{:#?}", case.each_ref().map(|b| lossy(b)));
        }
        a.git("fsck --strict");
    });
}
