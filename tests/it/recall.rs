//! Ranked search and last-read stamps.

use crate::world::{LATER, World, column, sorted, text};

/// A store with one file `t/<name>.md`, and so the slug `t.<name>`, for each pair.
fn store_with(files: &[(&str, &str)]) -> World {
    let w = World::new();
    for (name, content) in files {
        w.write(&format!("t/{name}.md"), content);
    }
    w
}

#[test]
fn every_text_field_is_searched() {
    let w = store_with(&[
        (
            "hit",
            "---\ntitle: Walrus\nwhy: Narwhal\ntags: [otter]\nrecall: beluga\n---\nDugong\n",
        ),
        ("miss", "Heron"),
    ]);
    for word in ["walrus", "narwhal", "otter", "beluga", "dugong"] {
        assert_eq!(w.slugs(&format!("recall {word}")), ["t.hit"], "{word}");
    }
    assert_eq!(w.slugs("recall --keyword dugong"), ["t.hit"]);
    assert!(w.slugs("recall absent").is_empty());
    w.ok("recall absent");
}

#[test]
fn any_word_matches_and_better_matches_come_first() {
    let w = store_with(&[
        ("p", "Queue size is fixed"),
        ("q", "Queue retry is bounded"),
        ("r", "Queue names are short"),
        ("x", "Heron"),
        ("y", "Egret"),
        ("z", "Stork"),
    ]);
    let hits = w.json("recall 'queue retry unheard'");
    let hits = hits.as_array().unwrap();
    assert_eq!(hits.len(), 3);
    assert_eq!(hits[0]["slug"], "t.q");
    let scores: Vec<_> = hits
        .iter()
        .map(|hit| hit["score"].as_f64().unwrap())
        .collect();
    assert!(
        scores[0] > scores[1] && scores[1] >= scores[2],
        "{scores:?}"
    );
}

#[test]
fn the_snippet_shows_the_match_in_a_long_body() {
    let filler = "Nothing of note here.\n".repeat(100);
    let w = store_with(&[(
        "long",
        &format!("# Log\n{filler}The walrus surfaced.\n{filler}"),
    )]);
    let out = w.ok("recall walrus");
    out.prints("t.long").prints("walrus surfaced");
    assert!(out.stdout.len() < filler.len(), "{out}");
    assert!(text(&w.json("recall walrus")[0]["snippet"]).contains("walrus"));
}

#[test]
fn search_is_blind_to_endings_case_and_accents() {
    let w = store_with(&[
        ("hit", "Deploying the Café résumé Заметка naive"),
        ("miss", "Heron"),
    ]);
    for word in [
        "deployed",
        "CAFE",
        "cafe\u{301}",
        "resume",
        "ЗАМЕТКА",
        "naïve",
    ] {
        assert_eq!(w.slugs(&format!("recall {word}")), ["t.hit"], "{word}");
    }
}

#[test]
fn words_are_found_inside_cjk_text() {
    let w = store_with(&[
        ("zh", "每天凌晨备份数据库"),
        ("ja", "毎晩バックアップを取る"),
        ("ko", "데이터베이스를 백업합니다"),
    ]);
    for (word, slug) in [
        ("备份", "t.zh"),
        ("数据库", "t.zh"),
        ("库", "t.zh"),
        ("バックアップ", "t.ja"),
        ("백업", "t.ko"),
    ] {
        assert_eq!(w.slugs(&format!("recall {word}")), [slug], "{word}");
    }
}

#[test]
fn punctuation_and_operators_match_literally() {
    let w = store_with(&[
        ("n1", "It won't start"),
        ("n2", "Prefer blue-green releases"),
        ("n3", "Run the a/b test"),
        ("n4", "The engine is written in C++ throughout"),
        ("n5", "Call std::fs directly"),
        ("n6", "Do NOT retry"),
        ("n7", "Plain C"),
    ]);
    for (n, query) in ["won't", "blue-green", "a/b", "C++", "std::fs", "NOT"]
        .iter()
        .enumerate()
    {
        let hits = w.cmd("recall").arg(query).json();
        assert_eq!(hits[0]["slug"], format!("t.n{}", n + 1), "{query}");
    }
}

#[test]
fn no_query_is_a_syntax_error() {
    let w = store_with(&[("x", "Walrus")]);
    let pieces = [
        "\"", "'", "*", "(", ")", "^", ":", "{", "%", "\\", "+", " AND ", " OR ", "NEAR(",
        "title:", "备", "x",
    ];
    let mut rng = fastrand::Rng::with_seed(25);
    let mut mix = |_| (0..5).map(|_| rng.choice(pieces).unwrap()).collect();
    let mixed: Vec<String> = (0..15).map(&mut mix).collect();
    for query in pieces.into_iter().chain(mixed.iter().map(String::as_str)) {
        assert!(w.cmd("recall").arg(query).json().is_array(), "{query}");
    }
}

#[test]
fn exact_is_a_literal_substring_that_ignores_case() {
    let w = store_with(&[
        ("hit", "Set MAX_RETRIES to 100% in \"Émile\" mode"),
        ("miss", "max retries 100 emile"),
    ]);
    for query in ["x_retr", "0%", "\"", "éMILE"] {
        let hits = w.cmd("recall --exact").arg(query).json();
        assert_eq!(column(&hits, "slug"), ["t.hit"], "{query}");
    }
    assert!(w.slugs("recall --exact 'retries set'").is_empty());
}

#[test]
fn filters_apply_before_the_limit() {
    let w = World::new();
    for n in 0..12 {
        w.write(&format!("sea/n{n}.md"), "Walrus walrus\n");
    }
    w.write(
        "zoo/x.md",
        "---\nkind: finding\ntags: [rare]\n---\n# Visit\nMany animals and one walrus\n",
    );
    assert_eq!(w.slugs("recall walrus").len(), 10);
    assert_eq!(w.slugs("recall walrus --lexical --limit 50").len(), 13);
    for filter in [
        "--domain zoo",
        "--kind finding",
        "--tag rare",
        "--slug zoo.x",
    ] {
        assert_eq!(
            w.slugs(&format!("recall walrus --limit 1 {filter}")),
            ["zoo.x"],
            "{filter}"
        );
        assert_eq!(w.slugs(&format!("recall {filter}")), ["zoo.x"], "{filter}");
    }
}

#[test]
fn reading_changes_no_file_commit_or_age() {
    let mut w = World::new();
    let note = w.learn("ops", "Walrus");
    let modified = |w: &World| w.path(&note.path).metadata().unwrap().modified().unwrap();
    let before = (w.json("list"), modified(&w));
    w.set("MEMREPO_NOW", LATER);
    for args in [
        "recall walrus",
        "recall walrus",
        "show ops.walrus",
        "status",
        "index",
    ] {
        w.unchanged(|| w.ok(args));
    }
    assert_eq!((w.json("list"), modified(&w)), before);
}

#[test]
fn recall_stamps_only_the_notes_that_it_returns() {
    let mut w = World::new();
    w.learn("ops", "Walrus");
    w.learn("ops", "Heron");
    w.decide("ops", "Walrus policy", "Not a note");
    w.set("MEMREPO_NOW", LATER);
    w.ok("list");
    w.ok("show ops.heron");
    assert_eq!(
        sorted(w.slugs("recall walrus")),
        ["ops.walrus", "ops.walrus-policy"]
    );

    let stamps = w.read(".git/memrepo/reads");
    assert!(stamps.starts_with("ops.walrus 2026-04-20"), "{stamps}");
    assert_eq!(stamps.lines().count(), 1, "{stamps}");
    w.assert_clean();
}
