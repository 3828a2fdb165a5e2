use std::collections::HashSet;

use super::*;

fn parse(text: &str) -> Memory {
    Memory::parse("ops/note.md", text.as_bytes())
}

fn edited(text: &str, change: impl FnOnce(&mut Memory)) -> String {
    let mut memory = parse(text);
    change(&mut memory);
    String::from_utf8(memory.to_bytes().unwrap()).unwrap()
}

/// Text made of everything that YAML gives a meaning to.
pub fn awkward_text(rng: &mut fastrand::Rng) -> String {
    const PIECES: [&str; 40] = [
        "word",
        "two words",
        " ",
        ": ",
        " #",
        "#",
        "\n",
        "\n\n",
        "\"",
        "'",
        "\\",
        "- ",
        "---",
        "[",
        "]",
        "{",
        "}",
        ",",
        "*",
        "&",
        "!",
        "|",
        ">",
        "%",
        "@",
        "1.10",
        "007",
        "no",
        "null",
        "~",
        "é",
        "备份",
        "\t",
        "\u{85}",
        "\u{2028}",
        "\u{1b}",
        "2027-01-05",
        "? ",
        "...",
        "0x1F",
    ];
    let text: String = (0..rng.usize(1..6))
        .map(|_| PIECES[rng.usize(..PIECES.len())])
        .collect();
    if text.trim().is_empty() {
        "blank".into()
    } else {
        text.trim().into()
    }
}

/// Entries in the layouts that people and other tools write.
const HAND_WRITTEN: [(&str, &str); 14] = [
    ("title", "title: 'It''s quoted'   # keep me\n"),
    ("why", "why: >\n  folded\n  # not a comment\n\n  text\n"),
    ("tags", "tags:\n- a   # first\n# between\n- \"b\"\n"),
    ("recall", "recall: \"runs on\nover: lines\"\n"),
    ("keywords", "Keywords: [x,\n  y]  # flow\n"),
    ("status", "status:\n"),
    ("version", "version: 1.10\n"),
    ("owner", "\"owner\"  :   kim\n"),
    ("nested", "nested:\n    a: [1, 2]\n    b: {c: 007}\n"),
    ("kept", "kept: |+\n  text\n\n"),
    ("due", "due: 2027-01-05\n"),
    ("", "# ask about this\n"),
    ("", "# another: comment\n\n"),
    ("edges", "edges:\n  - {rel: led_to, to: a.b}\n"),
];

#[test]
fn a_random_edit_touches_only_its_own_field() {
    for seed in 0..3000 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut entries = HAND_WRITTEN.to_vec();
        rng.shuffle(&mut entries);
        entries.truncate(rng.usize(1..entries.len()));
        let line_end = if rng.bool() { "\r\n" } else { "\n" };
        let opening = if rng.bool() { "\u{FEFF}---\n" } else { "---\n" };
        let yaml: String = entries.iter().map(|(_, text)| *text).collect();
        let before = format!("{opening}{yaml}---\n\nBody  \n\n\n").replace('\n', line_end);

        let key = ["title", "why", "tags", "recall", "keywords", "status"][rng.usize(..6)];
        let value: Value = match rng.u8(..4) {
            0 => Value::Null,
            1 => vec!["a".to_owned(), awkward_text(rng)].into(),
            _ => awkward_text(rng).into(),
        };
        let after = edited(&before, |memory| memory.set(key, value.clone()));

        assert_eq!(
            *parse(&after).fields.get(key),
            value,
            "seed {seed}:\n{after}"
        );
        let others = entries
            .iter()
            .filter(|(name, _)| *name != key)
            .map(|(_, text)| *text);
        let mut rest = after.as_str();
        for kept in [opening]
            .into_iter()
            .chain(others)
            .chain(["---\n\nBody  \n\n\n"])
        {
            let found = rest.split_once(&kept.replace('\n', line_end));
            rest = found
                .unwrap_or_else(|| panic!("seed {seed} lost {kept:?}:\n{after}"))
                .1;
        }
        for comment in ["# keep me", "# first", "# between", "# flow"] {
            assert_eq!(
                before.contains(comment),
                after.contains(comment),
                "seed {seed}:\n{after}"
            );
        }
        assert_eq!(
            after.matches('\n').count(),
            after.matches(line_end).count(),
            "seed {seed}"
        );
    }
}

#[test]
fn any_text_is_read_back_as_it_was_written() {
    for seed in 0..3000 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let edge = Edge {
            because: Some(awkward_text(rng)),
            ..Edge::new(Relation::LedTo, "a.b")
        };
        let mut memory = Memory::new(Kind::Insight)
            .with("title", awkward_text(rng))
            .with_body(&awkward_text(rng));
        memory.fields.set(
            awkward_text(rng),
            vec![awkward_text(rng), awkward_text(rng)],
        );
        memory.push("edges", edge.to_value());
        let read = Memory::parse("a/b.md", &memory.to_bytes().unwrap());
        assert_eq!(
            (&read.fields, read.body()),
            (&memory.fields, memory.body()),
            "seed {seed}"
        );
    }
}

#[test]
fn a_list_keeps_its_layout_and_the_items_that_stay() {
    let after = edited("---\ntags:\n    - 'a'  # why\n    - b\n---\n", |memory| {
        memory.set_list("tags", vec!["a".into(), "no".into()]);
    });
    assert_eq!(after, "---\ntags:\n    - 'a'  # why\n    - \"no\"\n---\n");
}

#[test]
fn plain_markdown_gains_front_matter_and_keeps_its_body() {
    let after = edited("# Plan\r\n\r\ntext", |memory| {
        memory.set("slug", "ops.note")
    });
    assert_eq!(after, "---\r\nslug: ops.note\r\n---\r\n# Plan\r\n\r\ntext");
}

#[test]
fn a_fault_is_named_by_line_and_costs_no_other_field() {
    for (yaml, cause) in [
        ("title: \"half open\nwhy: x", "never closed"),
        ("title: Cache: keep it off", "needs quotes"),
        ("title: *draft* plan", ""),
        ("slug: again", "twice"),
        ("b: *a\na: &a [x]", "aliases"),
        ("b: [&a é, *a]", "aliases"),
    ] {
        let memory = parse(&format!("---\nslug: a.b\n{yaml}\n---\nBody"));
        let problem = memory.problem.clone().unwrap();
        assert!(
            problem.line == 3 && problem.message.contains(cause),
            "{yaml}: {problem:?}"
        );
        assert_eq!(memory.slug(), "a.b");
        assert!(memory.to_bytes().is_err());
    }
    assert_eq!(parse("---\nwhy: R&D is *very* busy\n---\n").problem, None);
}

#[test]
fn dates_are_read_in_their_usual_spellings() {
    for text in [
        "2026-03-14",
        "2026/3/14",
        "14.03.2026",
        "14 March 2026",
        "Mar 14, 2026",
        "3/14/2026",
    ] {
        assert_eq!(
            Moment::parse(text).unwrap().to_string(),
            "2026-03-14",
            "{text}"
        );
    }
    for text in [
        "2026-03-14 18:45:00+02:00",
        "2026-03-14t16:45z",
        "2026-03-14 4:45 pm UTC",
    ] {
        assert_eq!(
            Moment::parse(text).unwrap().to_string(),
            "2026-03-14T16:45:00Z",
            "{text}"
        );
    }
    assert!(
        Moment::parse("03/04/2026")
            .unwrap_err()
            .message
            .contains("day/month")
    );
    for text in [
        "2026-02-30",
        "soon",
        "26-03-14",
        "2026-03-14T25:00",
        "+262142-12-31",
    ] {
        assert!(Moment::parse(text).is_err(), "{text}");
    }
}

#[test]
fn edges_come_from_the_list_from_properties_and_from_links() {
    let memory = parse(
        "---\nedges:\n  - rel: Caused by\n    to: [[a.one]]\nsupersedes: \"[[a.two|Two]]\"\n\
         resolved: true\nsee: \"[[a.three]]\"\n---\n[[Four#part]] [five](../b/five%20x.md) `[[no]]` \
         [web](https://example.org/x.md) ![[picture.png]]",
    );
    let edges: Vec<_> = memory
        .edges()
        .iter()
        .map(|e| format!("{} {}", e.rel, e.to))
        .collect();
    assert_eq!(
        edges,
        [
            "caused_by a.one",
            "supersedes a.two",
            "links_to a.three",
            "links_to Four",
            "links_to b/five x.md"
        ]
    );
}

#[test]
fn slugs_are_short_safe_and_distinct() {
    assert_eq!(
        slug::of("billing", "Store money as integer cents."),
        "billing.store-money-as-integer-cents"
    );
    let long = "word ".repeat(30);
    let texts = [
        format!("{long}a"),
        format!("{long}b"),
        "🔥".into(),
        "Заметка".into(),
        "!!".into(),
    ];
    let slugs: HashSet<_> = texts
        .iter()
        .map(|text| slug::of(&slug::domain(&long), text))
        .collect();
    assert_eq!(slugs.len(), texts.len());
    assert!(slugs.iter().all(|slug| slug::is_slug(slug)), "{slugs:?}");
    assert_eq!(slug::of("a", "caf\u{e9}"), slug::of("a", "cafe\u{301}"));
    assert_eq!(slug::domain("CON"), "con-notes");
}
