//! Erases words and memories that are drawn from a store, its own keys, names and settings included.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;

use crate::world::{World, column, setting, text};

/// How many erasures are tried in one store, before the next is made.
const DRAWS_PER_STORE: usize = 10;
const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

/// A store in which each memory has a tag of its own, by which it is recognised after an erasure. The tags
/// are too short to be erased.
fn store() -> World {
    let w = World::new();
    for command in [
        "rule add 'Never deploy on Fridays' --domain global --tags n1",
        "rule add 'Deploy with a super review' --domain global --supersedes global.never-deploy-on-fridays --tags n2",
        "learn 'The door code is zork4711x' --why 'Falconridge asked for this config' --domain acme --tags n3",
        "learn 'Пароль от сейфа лежит у Ирины' --domain acme --tags n4",
        "learn 'A format for the budget, see [[acme.the-door-code-is-zork4711x]]' --domain ops --tags n5",
        "connect ops.a-format-for-the-budget-see-acme-the-door-code-is-zork4711x led_to acme.the-door-code-is-zork4711x",
        "pin acme.the-door-code-is-zork4711x",
    ] {
        w.ok(command);
    }
    for (number, file) in ["lang/C.md", "lang/C++.md", "lang/setup.md", "acme/setup.md"]
        .iter()
        .enumerate()
    {
        w.write(file, format!("---\r\ntags: [m{number}]\r\nowner: Kestrel\r\n---\r\nHeron{number} follows [[setup]]\r\n"));
    }
    w.write(
        "acme/Falconridge.csv",
        "client,code\nFalconridge,zork4711x\n",
    );
    w.append(".gitignore", "/scratch/\n");
    w.ok("commit");
    w
}

/// The memories by their tags, with where each edge leads.
fn memories(w: &World) -> BTreeMap<String, Value> {
    let tagged = w.json("list").as_array().unwrap().clone().into_iter();
    tagged
        .filter_map(|memory| Some((memory["tags"][0].as_str()?.to_owned(), memory)))
        .collect()
}

/// The relation and the target's tag, for each edge to a memory that is in both states of the store.
fn edges(
    memory: &Value,
    all: &BTreeMap<String, Value>,
    kept: &BTreeMap<String, Value>,
) -> Vec<(String, String)> {
    let tag = |slug: &str| {
        all.iter()
            .find(|(tag, other)| other["slug"] == slug && kept.contains_key(*tag))
    };
    let edges = column(&memory["edges"], "rel")
        .into_iter()
        .zip(column(&memory["edges"], "to"));
    edges
        .filter_map(|(rel, to)| Some((rel, tag(&to)?.0.clone())))
        .collect()
}

/// Draws a word, or a part of one, from the name or the content of a file. Half of the draws are from
/// memories.
fn draw_text(w: &World, rng: &mut fastrand::Rng) -> String {
    let is_from_memory = rng.bool();
    let files = w
        .files()
        .into_iter()
        .filter(|(path, _)| !is_from_memory || (path.contains('/') && path.ends_with(".md")));
    let all: String = files
        .map(|(path, bytes)| format!("{path} {} ", String::from_utf8_lossy(&bytes)))
        .collect();
    let words = all
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.chars().count() >= 4);
    let word: Vec<_> = rng
        .choice(words.collect::<BTreeSet<_>>())
        .unwrap()
        .chars()
        .collect();
    let length = if rng.u8(..4) == 0 {
        rng.usize(4..=word.len())
    } else {
        word.len()
    };
    word[..length].iter().collect()
}

/// The places under the user's home that hold a text. Git and SQLite write some words of their own.
fn places(w: &World, word: &str) -> BTreeSet<String> {
    let holds = |bytes: &[u8]| {
        bytes
            .windows(word.len())
            .any(|window| window == word.as_bytes())
    };
    let mut places = BTreeSet::new();
    for entry in walkdir::WalkDir::new(&w.home).into_iter().flatten() {
        let path = entry
            .path()
            .strip_prefix(&w.home)
            .unwrap()
            .display()
            .to_string();
        if !path.contains("objects")
            && (path.contains(word) || holds(&fs::read(entry.path()).unwrap_or_default()))
        {
            places.insert(path);
        }
    }
    // The messages of the `erase:` commits are left out, since they have fixed words too.
    let history = w.git("log --all --reflog -p --format=")
        + &w.git("log --all --invert-grep --grep=^erase: --format=%s%n%b");
    let is_gits = |line: &&str| {
        ["diff ", "index ", "new file", "Memrepo-Clone", "\\ "]
            .iter()
            .any(|start| line.starts_with(start))
    };
    places.extend(
        history
            .lines()
            .filter(|line| !is_gits(line) && line.contains(word))
            .map(|line| format!("history: {line}")),
    );
    let unreachable = w.git("fsck --unreachable --no-reflogs");
    assert!(
        unreachable.lines().all(|line| line.ends_with(EMPTY_TREE)),
        "{unreachable}"
    );
    places
}

/// Tries one random erasure and checks the result. Returns whether the erasure was made.
fn erase_and_check(w: &World, blank: &World, rng: &mut fastrand::Rng) -> bool {
    let (before, files, references) = (memories(w), w.files(), w.git("show-ref"));
    let whole = rng.choice(&before).filter(|_| rng.u8(..4) == 0);
    let target = whole.map_or_else(
        || draw_text(w, rng),
        |(_, memory)| text(&memory["body"]).trim().to_owned(),
    );
    let out = match whole {
        Some((_, memory)) => w.cmd("erase --yes --json").arg(text(&memory["path"])).run(),
        None => w.cmd("erase --yes --json --text").arg(&target).run(),
    };
    if out.code != Some(0) {
        assert!(
            whole.is_none() && out.code == Some(1),
            "{target}: {}",
            out.stderr
        );
        assert!(
            (w.files(), w.git("show-ref")) == (files, references),
            "{target}: {}",
            out.stderr
        );
        return false;
    }
    let fixed: BTreeSet<_> = places(blank, &target)
        .into_iter()
        .filter(|place| place.contains(".git") && !place.starts_with("history"))
        .collect();
    assert_eq!(&places(w, &target) - &fixed, BTreeSet::new(), "{target}");

    let (after, marker) = (
        memories(w),
        out.json()["marker"].as_str().map(str::to_owned),
    );
    let kept: Vec<_> = before
        .keys()
        .filter(|tag| whole.is_none_or(|(gone, _)| gone != *tag))
        .collect();
    assert_eq!(Vec::from_iter(after.keys()), kept, "{target}");
    for (tag, new) in &after {
        let old = &before[tag];
        assert_eq!(old["kind"], new["kind"], "{target}");
        // A link that named the erased file may now lead to another file of that name, as it would after a
        // deletion.
        let led_to_it = whole.is_some_and(|(_, gone)| {
            column(&old["edges"], "to").contains(&text(&gone["slug"]).into())
        });
        let (old_edges, mut new_edges) = (edges(old, &before, &after), edges(new, &after, &after));
        new_edges.retain(|edge| !led_to_it || old_edges.contains(edge));
        assert_eq!(old_edges, new_edges, "{target}");
        for key in ["slug", "body", "why"] {
            let [old, new] = [old, new].map(|memory| memory[key].as_str().unwrap_or_default());
            let is_same = match &marker {
                // A slug holds the text in lower case, as does a link by that slug, so letter case is ignored
                // here.
                Some(marker) if key == "slug" || old.contains("[[") => {
                    old == new || new.to_uppercase().contains(&marker.to_uppercase())
                }
                Some(marker) => old.replace(&target, marker) == new,
                // The erased slug is also removed from links, and from a slug that was derived from a link.
                None => {
                    old == new
                        || (led_to_it
                            && new
                                .split_once("erased-")
                                .is_some_and(|(start, _)| old.starts_with(start)))
                }
            };
            assert!(is_same, "erasing {target} made {new} of {old}");
        }
    }
    true
}

#[test]
fn an_erasure_is_refused_whole_or_takes_its_target_and_nothing_else() {
    let mut rng = fastrand::Rng::with_seed(setting("MEMREPO_SIM_SEED", 1));
    let (blank, mut outcomes) = (World::new(), Vec::new());
    blank.ok("list");
    for _ in 0..setting("MEMREPO_ERASE_STORES", 3) {
        let w = store();
        outcomes.extend((0..DRAWS_PER_STORE).map(|_| erase_and_check(&w, &blank, &mut rng)));
    }
    let erased = outcomes.iter().filter(|is_erased| **is_erased).count();
    println!(
        "of {} erasures, {erased} were made and the rest refused",
        outcomes.len()
    );
    assert!(erased * 4 >= outcomes.len() && erased < outcomes.len());
}
