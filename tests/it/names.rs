//! Slugs, file names and identity.

use std::collections::BTreeSet;

use crate::world::{World, column, sorted, text};

/// Records each text as a note and checks that it got a portable file of its own.
fn assert_distinct(texts: &[&str]) {
    let w = World::new();
    for body in texts {
        let slug = w.learn("ops", body).slug;
        let words = slug.strip_prefix("ops.").expect(&slug);
        let plain = |c| matches!(c, 'a'..='z' | '0'..='9' | '-');
        assert!(
            slug.len() <= 80 && !words.is_empty() && words.chars().all(plain),
            "{slug}"
        );
    }
    let bodies: BTreeSet<_> = column(&w.json("list"), "body").into_iter().collect();
    assert_eq!(bodies, texts.iter().map(|body| body.to_string()).collect());
    assert_eq!(w.git("ls-files ops").lines().count(), texts.len());
}

#[test]
fn texts_with_the_same_words_are_all_kept() {
    assert_distinct(&[
        "Standup",
        "standup!",
        "Standup\n\nMonday",
        "Standup\n\nTuesday",
    ]);
}

#[test]
fn texts_that_differ_late_get_different_slugs() {
    let opening = "the same opening words ".repeat(5);
    assert_distinct(&[&format!("{opening}one"), &format!("{opening}two")]);
}

#[test]
fn emoji_punctuation_and_other_scripts_get_files_of_their_own() {
    assert_distinct(&["🔥", "🧊", "Заметка", "备份", "???", "a/b\\c:d"]);
}

#[test]
fn a_create_never_overwrites_a_file_that_holds_its_name() {
    let w = World::new();
    let other = "---\nslug: ops.something-else\n---\nMine\n";
    w.write("ops/ops.alpha.md", other);
    assert_ne!(w.learn("ops", "Alpha").path, "ops/ops.alpha.md");
    assert_eq!(w.read("ops/ops.alpha.md"), other);
}

#[test]
fn a_moved_memory_is_updated_where_it_is_and_links_hold() {
    let w = World::new();
    let decision = w.decide("db", "Postgres", "Known well");
    w.learn("web", "See [[db.postgres]]");
    w.rename(&decision.path, "platform/old/renamed.md");

    let updated = w.json("decision update db.postgres --rationale Moved");
    assert_eq!(updated["path"], "platform/old/renamed.md");
    assert_eq!(updated["domain"], "platform");
    assert!(!w.path(&decision.path).exists());
    assert!(
        w.json("show db.postgres")["incoming"]
            .to_string()
            .contains("web.see")
    );
    w.assert_clean();
}

#[test]
fn domain_names_are_matched_as_slugs() {
    let w = World::new();
    assert_eq!(w.learn("GLOBAL", "Alpha").path, "global/global.alpha.md");
    w.write("Data Platform/x.md", "Plain\n");
    w.learn("data-platform", "Beta");
    assert_eq!(
        sorted(w.slugs("list --domain 'DATA platform'")),
        ["data-platform.beta", "data-platform.x"]
    );
}

#[test]
fn no_generated_path_differs_from_another_only_by_case() {
    let w = World::new();
    w.write("Ops/OPS.Alpha.md", "---\nslug: ops.by-hand\n---\nMine\n");
    w.learn("ops", "Alpha");
    w.learn("OPS", "Beta");
    let files = w.files();
    let folders = files
        .keys()
        .filter_map(|path| Some(path.rsplit_once('/')?.0));
    let names: BTreeSet<_> = folders.chain(files.keys().map(String::as_str)).collect();
    let folded: BTreeSet<_> = names.iter().map(|name| name.to_lowercase()).collect();
    assert_eq!(folded.len(), names.len(), "{names:?}");
    assert_eq!(w.slugs("list --domain ops").len(), 3);
}

#[test]
fn composed_and_decomposed_names_are_one_memory() {
    let w = World::new();
    let forms = ["ops/caf\u{e9}.md", "ops/cafe\u{301}.md"];
    w.write(forms[0], "Espresso\n");
    let slugs = w.slugs("list");
    w.rename(forms[0], forms[1]);
    assert_eq!(w.slugs("recall espresso"), slugs);
    for form in forms {
        assert_eq!(w.cmd("show").arg(form).json()["slug"], slugs[0]);
    }
}

#[test]
fn names_that_windows_reserves_are_avoided() {
    let w = World::new();
    for domain in ["con", "NUL", "com1"] {
        let decision = w.decide(domain, "Aux", "Portable");
        for part in decision.path.split('/') {
            let stem = part.split('.').next().unwrap().to_lowercase();
            assert!(
                !["con", "nul", "com1", "aux"].contains(&&*stem),
                "{}",
                decision.path
            );
        }
        assert_eq!(w.slugs(&format!("list --domain {domain}")), [decision.slug]);
    }
}

#[test]
fn a_domain_that_looks_like_a_path_stays_one_visible_folder() {
    let w = World::new();
    for domain in ["../outside", ".git", "a/b"] {
        let note = w.cmd("learn Alpha --domain").arg(domain).json();
        let path = text(&note["path"]);
        assert!(
            !path.starts_with('.') && path.matches('/').count() == 1,
            "{path}"
        );
    }
    assert!(!w.home.join("outside").exists());
    w.assert_clean();
}

#[test]
fn a_conflict_copy_is_reported_and_neither_file_is_lost() {
    let w = World::new();
    w.write("ops/n.md", "---\nslug: ops.n\nkind: insight\n---\nWalrus\n");
    w.write(
        "ops/n 2.md",
        "---\nslug: ops.n\nkind: insight\n---\nNarwhal\n",
    );
    w.learn("ops", "Another");

    let duplicates = &w.json("status")["duplicates"];
    assert_eq!(column(duplicates, "slug"), ["ops.n"]);
    let paths = serde_json::from_value(duplicates[0]["paths"].clone()).unwrap();
    assert_eq!(sorted(paths), ["ops/n 2.md", "ops/n.md"]);
    assert_eq!(column(&w.json("recall walrus"), "path"), ["ops/n.md"]);
    assert_eq!(column(&w.json("recall narwhal"), "path"), ["ops/n 2.md"]);
    w.refused("learn --remove ops.n")
        .warns("ops/n.md")
        .warns("ops/n 2.md");
}
