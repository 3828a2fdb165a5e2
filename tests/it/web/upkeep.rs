//! What the pages say of who wrote a memory and whether it still holds.

use super::*;
use crate::agents::{Agent, code_repo};

#[test]
fn home_has_the_review_list_with_next_steps_and_a_bar_for_each_day() {
    let w = World::new();
    (0..7).for_each(|n| seed(&w, &format!("ops.n{n}"), "by: codex"));
    let given = Agent::new(&w).start().context.chars().count();
    let site = Site::new(&w);
    let home = site.get("/");
    home.shows(&[
        "memrepo review --keep ops.n",
        "All 7",
        &format!("2026-03-12: 1 session, {given} characters, 7 saved"),
    ])
    .assert_inert();
    assert_eq!(home.select("rect").len(), 30);
    site.get("/review").links_to(&["/m/ops.n0", "/m/ops.n6"]);
}

#[test]
fn an_agents_rule_is_named_as_such_in_overviews_edges_and_pictures() {
    let w = World::new();
    seed(&w, "ops.rule", "kind: rule\nby: codex");
    seed(&w, "ops.mine", "edges: [{rel: depends_on, to: ops.rule}]");
    let site = Site::new(&w);
    for path in ["/d/ops", "/m/ops.mine", "/m/ops.mine/graph", "/d/ops/graph"] {
        site.get(path).shows(&["by codex, not reviewed"]);
    }
}

#[test]
fn an_agents_rewrite_is_filed_under_the_week_of_the_rewrite() {
    let w = World::new();
    seed(
        &w,
        "ops.old",
        "by: codex\ncreated: 2025-01-06\nupdated: 2026-03-12",
    );
    let site = Site::new(&w);
    let hits = |week: &str| {
        site.get(&format!("/search?by=codex&week={week}"))
            .links("a.hit")
    };
    assert_eq!((hits("2026-W11").len(), hits("2025-W02").len()), (1, 0));
    assert_eq!(w.slugs("list --by agents --since 7d"), ["ops.old"]);
}

#[test]
fn citations_that_cannot_be_checked_are_not_shown_as_current() {
    let w = World::new();
    let repo = code_repo(&w, "shop");
    fs::write(repo.join("a.txt"), "A").unwrap();
    w.cmd("learn Heron --cites a.txt").cwd(&repo).ok();
    let warning = "Not known to be current";
    Site::inside(&w, &repo).get("/m/shop.heron").omits(warning);
    Site::new(&w)
        .get("/m/shop.heron")
        .shows(&[warning, "no code repository"]);
    Site::inside(&w, &code_repo(&w, "blog"))
        .get("/m/shop.heron")
        .shows(&[warning, "another repository"]);
}

#[test]
fn a_project_memory_names_its_last_author_and_says_what_its_history_lacks() {
    let w = World::new();
    let repo = code_repo(&w, "shop");
    w.cmd("init --project").cwd(&repo).ok();
    for name in ["First", "Second"] {
        fs::write(
            repo.join(".memory/note.md"),
            format!("---\nslug: shop.note\n---\nBy {name}\n"),
        )
        .unwrap();
        w.git_cmd("add -A").cwd(&repo).ok();
        w.git_cmd(&format!(
            "commit -qm Note --author '{name} <a@example.invalid>'"
        ))
        .cwd(&repo)
        .ok();
    }
    let site = Site::inside(&w, &repo);
    site.get("/m/project:shop.note")
        .shows(&["First, last changed by Second"]);
    site.get("/m/project:shop.note/history")
        .shows(&["git log --follow -- .memory/note.md"]);
}

#[test]
fn each_command_for_a_conflict_does_one_thing() {
    let w = World::new();
    seed(
        &w,
        "ops.torn",
        "why: Here\nconflicts:\n  - field: why\n    other: There",
    );
    Site::new(&w).get("/m/ops.torn").shows(&[
        "ops.torn --keep shown</code>",
        "ops.torn --keep other</code>",
    ]);
}

#[test]
fn a_long_list_has_a_last_page_an_oldest_first_order_and_the_hint_about_the_archive() {
    let w = World::new();
    (0..110).for_each(|n| {
        seed(
            &w,
            &format!("ops.n{n}"),
            &format!("created: {}-01-01", 1900 + n),
        )
    });
    seed(&w, "ops.gone", "archived: 2026-03-01");
    let site = Site::new(&w);
    site.get("/search")
        .links_to(&["/search?page=3"])
        .shows(&["Some archived memories match"]);
    let hits = |query: &str| site.get(&format!("/search?{query}")).links("a.hit");
    assert_eq!(hits("order=oldest")[..2], ["/m/ops.n0", "/m/ops.n1"]);
    assert_eq!(hits("order=oldest&page=3").last().unwrap(), "/m/ops.n109");
    assert_eq!(hits("page=3").last().unwrap(), "/m/ops.n0");
}

#[test]
fn bare_addresses_are_links_and_snippets_have_no_markdown() {
    let w = World::new();
    let text = "# Links\n\n## Heron\n\n- **Bold** 2 > 1 `a/**/b` [words](https://example.invalid/x) (see https://example.invalid/a_b?c=1).\n\n`https://example.invalid/code`\n";
    w.write("ops/links.md", text);
    let site = Site::new(&w);
    assert_eq!(
        site.get("/m/ops.links").within("article").links("a"),
        [
            "https://example.invalid/x",
            "https://example.invalid/a_b?c=1"
        ]
    );
    site.get("/search?q=heron")
        .shows(&["Heron Bold 2 &#62; 1 a/**/b words (see"]);
}
