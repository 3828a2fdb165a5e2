use super::*;
use crate::format::content::edge::Edge;
use crate::format::merge::conflict;
use crate::format::repair;
use crate::format::schema::kind::Kind;
use crate::format::schema::relation::Relation;
use crate::format::tests::awkward_text;

fn parse(bytes: impl AsRef<[u8]>) -> Memory {
    Memory::parse("ops/note.md", bytes.as_ref())
}

fn merged(base: &str, ours: &str, theirs: &str) -> Memory {
    parse(merge(Some(&parse(base)), &parse(ours), &parse(theirs)).unwrap())
}

/// Changes a file at random, and returns it with the words that are new in it.
fn changed(base: &[u8], side: &str, rng: &mut fastrand::Rng) -> (Vec<u8>, Vec<String>) {
    let mut memory = parse(base);
    for step in 0..rng.usize(1..5) {
        let word = format!("{side}{step}x");
        let mut lines: Vec<_> = memory.body().lines().map(str::to_owned).collect();
        let at = rng.usize(..=lines.len());
        match rng.u8(..9) {
            0 => memory.set(
                ["title", "why", "owner"][rng.usize(..3)],
                format!("{word} {}", awkward_text(rng)),
            ),
            1 => memory.set(["title", "why", "tags", "edges"][rng.usize(..4)], ""),
            2 => memory.add_to_list("tags", vec![word]),
            3 => memory.set(
                "edges",
                vec![
                    Edge {
                        because: Some(word),
                        ..Edge::new(Relation::LedTo, ["a.b", "c.d"][rng.usize(..2)])
                    }
                    .to_value(),
                ],
            ),
            4 => memory.set("updated", format!("2026-03-0{}T00:00:00Z", rng.u8(1..4))),
            5 if at < lines.len() => lines[at] = word,
            6 if at < lines.len() => drop(lines.remove(at)),
            _ => lines.insert(at, format!("{word} {}", awkward_text(rng))),
        }
        memory.set_body(&lines.join("\n"));
    }
    let mut text = String::from_utf8(memory.to_bytes().unwrap()).unwrap();
    if rng.u8(..4) == 0 {
        text = text.replacen("kind: insight", &format!("kind: insight # {side}9x"), 1);
    }
    if rng.u8(..4) == 0 {
        text = text.replace('\n', "\r\n");
    }
    let words = (0..10)
        .map(|step| format!("{side}{step}x"))
        .filter(|word| text.contains(word))
        .collect();
    (text.into_bytes(), words)
}

#[test]
fn a_merge_is_symmetric_parses_and_keeps_each_sides_new_text() {
    let start = Memory::new(Kind::Insight)
        .with("why", "old")
        .with("tags", vec!["a", "b"])
        .with_body("one\ntwo\n\nthree\ntwo");
    let start = start.to_bytes().unwrap();
    for seed in 0..1500 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let [(ours, our_words), (theirs, their_words)] =
            ["our", "their"].map(|side| changed(&start, side, rng));
        let base = [
            Some(parse(&start)),
            Some(parse(&start)),
            Some(parse("---\n\"\n")),
            None,
        ][rng.usize(..4)]
        .clone();
        let result = merge(base.as_ref(), &parse(&ours), &parse(&theirs)).unwrap();

        assert_eq!(
            merge(base.as_ref(), &parse(&theirs), &parse(&ours)).as_ref(),
            Some(&result),
            "seed {seed}"
        );
        assert_eq!(
            merge(base.as_ref(), &parse(&ours), &parse(&ours)).as_ref(),
            Some(&ours),
            "seed {seed}"
        );
        let result = parse(result);
        assert_eq!(result.problem, None, "seed {seed}");
        for word in our_words.iter().chain(&their_words) {
            assert!(
                result.source.text.contains(word),
                "seed {seed} lost {word}:\n{}",
                result.source.text.as_str()
            );
        }
    }
}

#[test]
fn changes_to_neighbouring_lines_do_not_conflict() {
    let result = merged("a\nb\nc\n", "A\nb\nc\nours\n", "a\nB\nc\ntheirs\n");
    assert!(["A\nB\nc\nours\ntheirs", "A\nB\nc\ntheirs\nours"].contains(&result.body()));
    assert!(!conflict::any(&result));
}

#[test]
fn a_body_too_long_for_the_front_matter_keeps_both_lines_in_place() {
    let body = |word| format!("{word}\n{}", "filler line\n".repeat(30_000));
    let result = merged(&body("old"), &body("ours"), &body("theirs"));
    assert!(result.body().starts_with("theirs\nours\nfiller"));
}

#[test]
fn markers_and_repeated_keys_are_merged_again() {
    let marked = "---\n<<<<<<< HEAD\ntags: [a]\n=======\ntags: [b]\n>>>>>>> other\n---\ntext\n";
    for text in [marked, "---\ntags: [a]\nwhy: x\ntags: [b]\n---\ntext\n"] {
        let mended = parse(repair::remerged(&parse(text)).unwrap());
        assert_eq!(
            (mended.list("tags"), mended.body()),
            (vec!["b".into(), "a".into()], "text")
        );
    }
}

/// `count` random lines, drawn from `sorts` distinct values.
fn like_lines(count: usize, sorts: u32, rng: &mut fastrand::Rng) -> Vec<String> {
    (0..count)
        .map(|_| format!("{}\n", rng.u32(..sorts)))
        .collect()
}

#[test]
fn a_long_text_merges_with_no_line_lost() {
    for seed in 0..40 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let sorts = [1, 2, 5, 300, 100_000][seed as usize % 5];
        let base = like_lines(rng.usize(900..2000), sorts, rng);
        let [ours, theirs] = ["our", "their"].map(|side| {
            let mut lines = base.clone();
            for step in 0..[1, 10, 100][rng.usize(..3)] {
                let at = rng.usize(..=lines.len());
                let longest = [2, 20, 300][rng.usize(..3)];
                let end = lines.len().min(at + rng.usize(..longest));
                let mut new = like_lines(rng.usize(..longest), sorts, rng);
                new.push(format!("{side} {step}\n"));
                lines.splice(at..end, new);
            }
            lines.concat()
        });
        let base = base.concat();
        assert!(
            lines::merge(&base, &ours, &base).shown == ours,
            "seed {seed}"
        );
        assert!(
            lines::merge(&base, &base, &theirs).shown == theirs,
            "seed {seed}"
        );
        let merged = lines::merge(&base, &ours, &theirs);
        for (side, kept) in [(ours, merged.shown), (theirs, merged.other)] {
            for line in side.split_inclusive('\n').filter(|line| line.contains(' ')) {
                assert!(
                    kept.contains(line) && merged.both.contains(line),
                    "seed {seed} lost {line}"
                );
            }
        }
    }
}

#[test]
fn an_edit_keeps_its_place_when_a_long_block_goes_or_a_line_moves() {
    let block_goes: fn(&mut Vec<String>) = |lines| {
        lines.drain(500..2500);
        lines.insert(0, "first\n".into());
        lines.push("last\n".into());
    };
    let line_moves: fn(&mut Vec<String>) = |lines| lines.rotate_left(1);
    for (sorts, change) in [
        (4, block_goes),
        (100_000, block_goes),
        (4, line_moves),
        (100_000, line_moves),
    ] {
        let mut base = like_lines(5000, sorts, &mut fastrand::Rng::with_seed(1));
        base[0] = "rare\n".into();
        let (mut ours, mut theirs) = (base.clone(), base.clone());
        theirs[3500] = "edited\n".into();
        let mut wanted = theirs.clone();
        change(&mut ours);
        change(&mut wanted);
        let merged = lines::merge(&base.concat(), &ours.concat(), &theirs.concat());
        assert!(
            merged.is_clean() && merged.shown == wanted.concat(),
            "{sorts} sorts"
        );
    }
}
