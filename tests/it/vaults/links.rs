//! A link leads where it does in the user's editor.

use super::*;

/// Where the links of a file lead. Checks that the index, which gives incoming edges, agrees.
#[track_caller]
fn targets(w: &World, from: &str) -> Vec<String> {
    let source = show(w, from);
    let path = |slug: String| {
        let target = show(w, &slug);
        assert!(
            column(&target["incoming"], "from").contains(&text(&source["slug"]).into()),
            "{target:#}"
        );
        text(&target["path"]).to_owned()
    };
    column(&source["edges"], "to")
        .into_iter()
        .map(path)
        .collect()
}

#[test]
fn the_nearest_namesake_wins_unless_the_path_says_which() {
    let cases = [
        ("b/deep/index.md", "[[setup]]", "b/deep/setup.md"),
        ("b/other/x.md", "[[../deep/setup]]", "b/deep/setup.md"),
        ("b/y.md", "[[Setup]]", "b/deep/setup.md"),
        ("a/1.md", "[[deep/setup]]", "b/deep/setup.md"),
        ("a/2.md", "[s](b/deep/setup.md)", "b/deep/setup.md"),
        ("b/deep/3.md", "[[a/setup]]", "a/setup.md"),
        ("b/deep/4.md", "[s](/a/setup.md)", "a/setup.md"),
        ("b/deep/5.md", "[[./setup]]", "b/deep/setup.md"),
        ("c/6.md", "[[setup]]", "a/setup.md"),
    ];
    let mut files = vec![
        ("a/setup.md", "A"),
        ("b/deep/setup.md", "B"),
        ("c/z.md", "---\naliases: [setup]\n---\n"),
    ];
    files.extend(cases.map(|(from, link, _)| (from, link)));
    let w = adopted(&files);
    for (from, link, to) in cases {
        assert_eq!(targets(&w, from), [to], "{link}");
    }
    w.write("c/setup.md", "C");
    assert_eq!(targets(&w, "c/6.md"), ["c/setup.md"]);
    w.remove("b/deep/setup.md");
    assert_eq!(targets(&w, "b/y.md"), ["a/setup.md"]);
}

#[test]
fn every_common_spelling_of_a_link_is_an_edge() {
    let links = [
        "[s](<top soil>)",
        "[s](./top%20soil)",
        "[s](top%20soil/)",
        "[s](../g/top%20soil.md#ph)",
        "[s](top%20soil.markdown?raw)",
        "[s](..\\g\\top%20soil.md \"Title\")",
        "[s][1]\n\n[1]: top%20soil.md",
        "[[Top Soil]]",
        "[[ top soil.md ]]",
        "[[top soil|dirt]]",
        "![[top soil#pH]]",
        "[[top soil#^a1]]",
        "[[top soil^a1]]",
        "[[top\u{A0}soil]]",
        "[[/g/top soil]]",
        "| a |\n|---|\n| [[top soil\\|dirt]] |",
        "#[[top soil]]",
        "[dirt]([[loam]])",
        "## Outline\n\t- See [[top soil]]",
        "---\nup: [[top soil]]\n---\n",
        "---\nup:\n  - [[top soil]]\n---\n",
        "---\nup: \"[[top soil]]\"\n---\n",
        "---\nid: a1\ntitle: T\ndesc: ''\n---\n[[Dirt|dendron://vault/top soil#ph]]",
    ];
    let names: Vec<_> = (0..links.len()).map(|n| format!("g/{n}.md")).collect();
    let mut files: Vec<_> = names.iter().map(String::as_str).zip(links).collect();
    files.push(("g/top soil.md", "alias:: loam\n\nDark."));
    let w = adopted(&files);
    for (name, link) in names.iter().zip(links) {
        assert_eq!(targets(&w, name), ["g/top soil.md"], "{link}");
    }
}

#[test]
fn a_page_is_found_by_the_name_that_its_editor_shows() {
    let w = adopted(&[
        (
            "from.md",
            "[[db/pg]] [[db/my]] [[Postgres 16]] [[Wiki page]] [[C#]] [[C# tips#Linq]] [[C#Pointers]] [[Jan 2nd, 2022]]",
        ),
        ("p/db___pg.md", ""),
        ("p/db%2Fmy.md", ""),
        ("p/pg16.md", "title:: Postgres 16"),
        ("p/Wiki-page.md", ""),
        ("p/C#.md", ""),
        ("p/C# tips.md", ""),
        ("p/C.md", ""),
        ("p/2022_01_02.md", ""),
    ]);
    let expected = [
        "db___pg",
        "db%2Fmy",
        "pg16",
        "Wiki-page",
        "C#",
        "C# tips",
        "C",
        "2022_01_02",
    ]
    .map(|name| format!("p/{name}.md"));
    assert_eq!(targets(&w, "from.md"), expected);
}

#[test]
fn what_is_no_note_is_no_edge() {
    let text = "[a](https://x.invalid/a) [b](#top) [c](main.rs) <a@x.invalid> ![[p.png]] [[#Heading]] `[[a]]`\n\n    [[a]]";
    assert_eq!(
        show(&adopted(&[("a.md", ""), ("b.md", text)]), "b.md")["edges"],
        json!([])
    );
}

#[test]
fn a_link_finds_a_title_a_permalink_or_a_name_with_other_signs() {
    let cases = [
        ("[[Plans for next year]]", "n/roadmap.md"),
        ("[[plans/next]]", "n/roadmap.md"),
        ("[[plans-for-next-year]]", "n/roadmap.md"),
        ("[[ADR-002: Plugin Design]]", "n/ADR-002-plugin-design.md"),
        ("[[alpha-note]]", "n/alpha_note.md"),
        ("[[Site Roadmap]]", "n/site-roadmap.md"),
        ("[[C++ tips]]", "n/c++_tips.md"),
    ];
    let w = adopted(&[
        (
            "n/roadmap.md",
            "---\ntitle: Plans for next year\npermalink: plans/next\n---\n",
        ),
        ("n/ADR-002-plugin-design.md", "A"),
        ("n/alpha_note.md", "B"),
        ("n/site-roadmap.md", "C"),
        ("n/a.md", "# Site Roadmap"),
        ("n/c-tips.md", "D"),
        ("n/c++_tips.md", "E"),
    ]);
    for (link, to) in cases {
        w.write("n/from.md", link);
        assert_eq!(targets(&w, "n/from.md"), [to], "{link}");
    }
}
