//! What a store of many, long and linked memories needs of the web view.

use super::{PNG, Site};
use crate::world::World;
use crate::world::memories::seed;

fn site_with(files: &[(&str, &str)]) -> (World, Site) {
    let w = World::new();
    files.iter().for_each(|(path, text)| w.write(path, text));
    let site = Site::new(&w);
    (w, site)
}

#[test]
fn a_long_decision_is_whole_on_its_own_page() {
    let w = World::new();
    let decision = format!(
        "{}and the last word is gannet",
        "We keep this and that ".repeat(30)
    );
    let slug = w.decide("ops", &decision, "Why not").slug;
    Site::new(&w)
        .get(&format!("/m/{slug}"))
        .within("h1")
        .shows(&[&decision]);
}

#[test]
fn only_a_heading_that_is_the_title_is_left_out() {
    let (_w, site) = site_with(&[
        (
            "ops/a.md",
            "---\ntitle: Backups\n---\n# Never skip Backups\n\nText\n",
        ),
        ("ops/b.md", "---\ntitle: Backups\n---\n# Backups\n\nText\n"),
    ]);
    site.get("/m/ops.a")
        .within("article")
        .shows(&["Never skip Backups"]);
    site.get("/m/ops.b").within("article").omits("Backups");
}

#[test]
fn footnotes_and_images_without_words_are_shown() {
    let text = "# A\n\nClaim[^q] ![](https://x.example/far.png) ![](gone.png)\n\n[^q]: Petrel\n";
    let (w, site) = site_with(&[("ops/a.md", text)]);
    let page = site.get("/m/ops.a");
    page.within("article")
        .shows(&[
            "Petrel",
            ">https://x.example/far.png</a>",
            ">gone.png</span>",
        ])
        .links_to(&["#note-q"]);
    assert_eq!(
        page.select("#q").len(),
        1,
        "only the search box has that id"
    );
    assert_eq!(w.json("show ops.a")["edges"], serde_json::json!([]));
}

#[test]
fn links_to_attachments_and_headings_work_and_an_attachment_is_a_download() {
    let text = "# A\n\n[pdf](plan.pdf) [[data.json]] [up](#whats-new) [[#What's new]] [[b#Deep part]] [dead](none.pdf)\n\n## What's new\n";
    let (w, site) = site_with(&[
        ("ops/a.md", text),
        ("ops/b.md", "Intro\n\n## Deep part\n"),
        ("ops/data.json", "{}"),
        ("ops/page.html", "<script>"),
    ]);
    w.write("ops/plan.pdf", PNG);
    let page = site.get("/m/ops.a");
    page.links_to(&[
        "/files/ops/plan.pdf",
        "/files/ops/data.json",
        "#h-whatsnew",
        "/m/ops.b#h-deeppart",
    ]);
    assert_eq!(
        (
            page.select("span.missing").len(),
            page.select("#h-whatsnew").len()
        ),
        (1, 1)
    );
    assert_eq!(site.get("/m/ops.b").select("#h-deeppart").len(), 1);
    for file in ["plan.pdf", "page.html"] {
        let download = site.get(&format!("/files/ops/{file}"));
        assert_eq!(
            [
                download.header("content-type"),
                download.header("content-disposition")
            ],
            ["application/octet-stream", "attachment"]
        );
    }
}

#[test]
fn every_memory_of_a_large_domain_is_reached_page_by_page() {
    let w = World::new();
    (0..120).for_each(|n| seed(&w, &format!("big.n{n}"), &format!("title: Walrus {n}")));
    let site = Site::new(&w);
    site.get("/d/big").links_to(&["/search?domain=big"]);
    for first in ["/search?domain=big", "/search?q=walrus"] {
        let (mut next, mut seen, mut pages) =
            (Some(first.to_owned()), std::collections::BTreeSet::new(), 0);
        while let Some(url) = next {
            let page = site.get(&url);
            seen.extend(page.links("a.hit"));
            next = page
                .select("a")
                .iter()
                .find(|link| link.get("rel") == "next")
                .map(|link| link.get("href").replace("&#38;", "&"));
            pages += 1;
        }
        assert_eq!((seen.len(), pages), (120, 3), "{first}");
    }
    site.get("/search?domain=big&page=2")
        .shows(&["51 to 100 of 120"]);
    for page in ["0", "x", "99999999999999999999", "4000000000"] {
        site.get(&format!("/search?q=walrus&page={page}"));
    }
}

#[test]
fn lists_filter_by_author_week_and_archiving() {
    let w = World::new();
    seed(&w, "ops.sunday", "created: 2026-03-08T23:00:00Z");
    seed(&w, "ops.monday", "created: 2026-03-09T00:30:00Z\nby: codex");
    seed(&w, "ops.gone", "created: 2026-01-01\narchived: 2026-02-01");
    let site = Site::new(&w);
    for (query, found) in [
        ("by=codex", "monday"),
        ("by=agents", "monday"),
        ("by=me", "sunday"),
        ("week=2026-W10", "sunday"),
        ("week=2026-03-12", "monday"),
        ("archived=only", "gone"),
        ("q=gone&archived=too", "gone"),
    ] {
        assert_eq!(
            site.get(&format!("/search?{query}")).links("a.hit"),
            [format!("/m/ops.{found}")],
            "{query}"
        );
    }
    site.get("/search?q=gone")
        .shows(&["Some archived memories match", "<option>codex</option>"]);
    site.get("/search?week=soon")
        .shows(&["soon"])
        .omits("class=\"hit\"");
}

#[test]
fn an_incoming_edge_reads_from_this_side() {
    let w = World::new();
    seed(&w, "ops.cause", "");
    seed(&w, "ops.effect", "caused_by: ops.cause");
    let site = Site::new(&w);
    site.get("/m/ops.cause")
        .shows(&[">caused<"])
        .omits("caused by");
    site.get("/m/ops.effect").shows(&[">caused by<"]);
}

#[test]
fn a_picture_has_ends_that_are_archived_or_in_another_domain() {
    let w = World::new();
    seed(&w, "ops.old", "archived: 2026-01-01");
    seed(&w, "ops.new", "supersedes: ops.old");
    seed(&w, "db.pool", "depends_on: net.dns");
    seed(&w, "net.dns", "");
    let site = Site::new(&w);
    site.get("/m/ops.new/graph")
        .omits("no edges")
        .within("svg")
        .shows(&["[archived]"])
        .links_to(&["/m/ops.old"]);
    site.get("/d/db/graph")
        .omits("no edges")
        .within("svg")
        .shows(&["· net"])
        .links_to(&["/m/net.dns"]);
}

#[test]
fn around_a_hub_the_cause_stays_and_minor_links_go() {
    let w = World::new();
    seed(
        &w,
        "ops.hub",
        "edges: [{rel: caused_by, to: ops.cause}, {rel: caused_by, to: ops.second}]",
    );
    ["ops.cause", "ops.second"]
        .iter()
        .for_each(|slug| seed(&w, slug, ""));
    (0..40).for_each(|n| {
        w.write(
            &format!("ops/m{n}.md"),
            format!("See [[ops.hub]] and [[m{}]]\n", (n + 1) % 40),
        )
    });
    Site::new(&w)
        .get("/m/ops.hub/graph")
        .within("svg")
        .links_to(&["/m/ops.cause", "/m/ops.second"]);
}

#[test]
fn two_files_with_one_slug_each_open() {
    let (_w, site) = site_with(&[
        ("ops/a.md", "---\nslug: ops.twin\n---\nWalrus first\n"),
        ("ops/copy.md", "---\nslug: ops.twin\n---\nWalrus second\n"),
    ]);
    let mut links = site.get("/search?q=walrus").links("a.hit");
    links.sort();
    assert_eq!(links, ["/m/ops%2Fcopy.md", "/m/ops.twin"]);
    site.get(&links[0])
        .shows(&["Walrus second", "has the same slug"])
        .links_to(&["/m/ops%2Fcopy.md/history"]);
    site.get(&links[1]).shows(&["Walrus first"]);
}

#[test]
fn a_deleted_memory_shows_its_history() {
    let w = World::new();
    let slug = w.learn("ops", "Terns migrate").slug;
    w.ok(&format!("learn --remove {slug}"));
    let site = Site::new(&w);
    let page = site.fetch(&format!("/m/{slug}"));
    assert_eq!(page.status, 404);
    for page in [page, site.get(&format!("/m/{slug}/history"))] {
        page.shows(&[
            "Terns migrate",
            "was deleted",
            &format!("memrepo restore {slug}"),
            "learn: ",
        ]);
    }
}

#[test]
fn a_batch_move_shows_each_memory_its_own_reason() {
    let w = World::new();
    ["ops.a", "ops.b", "ops.c"]
        .iter()
        .for_each(|slug| seed(&w, slug, ""));
    let batch = r#"[{"id": "ops.a", "domain": "db", "reason": "Puffin"}, {"id": "ops.b", "domain": "db", "reason": "Gannet\nand skua"}, {"id": "ops.c", "label": "C"}]"#;
    w.cmd("revise --batch -").stdin(batch).ok();
    let site = Site::new(&w);
    site.get("/m/ops.a/history")
        .shows(&["domain (was ops → db): Puffin"])
        .omits("Gannet")
        .omits("skua");
    site.get("/m/ops.c/history").omits("Puffin").omits("Gannet");
    w.ok("log ops.b").prints("Gannet and skua").omits("Puffin");
    w.ok("log -n 1")
        .prints("ops.a: domain (was")
        .prints("Gannet");
}

#[test]
fn lists_mark_what_is_due_corrected_or_done() {
    let w = World::new();
    seed(&w, "ops.call", "kind: reminder\ndue: 2020-01-01");
    seed(&w, "ops.wrong", "");
    seed(&w, "ops.right", "kind: correction\ncorrects: ops.wrong");
    seed(&w, "ops.ship", "kind: goal\nstatus: Done");
    let site = Site::new(&w);
    for path in ["/", "/search", "/d/ops"] {
        site.get(path)
            .shows(&[
                "call</a> <span class=\"warning\">due<",
                "wrong</a> <span class=\"warning\">corrected<",
                "ship</a> <span class=\"warning\">done<",
            ])
            .omits("right</a> <span class=\"warning\">");
    }
}

#[test]
fn with_a_secret_only_its_address_and_then_its_cookie_are_answered() {
    let w = World::new();
    w.learn("ops", "Terns migrate");
    let site = Site::started(w.cmd("browse --port 0 --no-open --secret"));
    for path in [
        "/",
        "/?key=",
        "/?key=wrong",
        "/m/ops.terns-migrate",
        "/files/a.png",
    ] {
        assert_eq!(site.fetch(path).omits("Terns").status, 403, "{path}");
    }
    let page = site.get(&site.start);
    let cookie = page
        .shows(&["Terns"])
        .header("set-cookie")
        .split(';')
        .next()
        .unwrap();
    assert_eq!(
        site.request(
            "GET",
            "/search",
            &format!("localhost\r\nCookie: other=1; {cookie}")
        )
        .status,
        200
    );
}

#[cfg(target_os = "linux")]
#[test]
fn another_user_of_the_machine_is_refused() {
    use std::os::unix::process::CommandExt;
    let w = World::new();
    w.learn("ops", "Terns migrate");
    let site = Site::new(&w);
    let script = format!(
        r"exec 3<>/dev/tcp/127.0.0.1/{}; printf 'GET / HTTP/1.0\r\nHost: localhost\r\n\r\n' >&3; cat <&3",
        site.port
    );
    let fetch = || {
        let mut bash = std::process::Command::new("bash");
        bash.args(["-c", &script]).current_dir("/");
        bash
    };
    assert!(String::from_utf8_lossy(&fetch().output().unwrap().stdout).contains("Terns"));
    let Ok(other) = fetch().uid(65534).output() else {
        return crate::skip::skip("only root can run a program as another user");
    };
    let page = String::from_utf8_lossy(&other.stdout);
    assert!(page.contains(" 403 ") && !page.contains("Terns"), "{page}");
}

#[test]
fn a_shared_memory_shows_its_own_stores_image() {
    let w = World::new();
    w.program("git", "init -q --bare team.git").ok();
    w.ok("store add team team.git");
    w.ok("learn 'Plan ![](a.png)' --domain ops --to team");
    let team = w.json("status --store team")["store"].clone();
    std::fs::write(format!("{}/ops/a.png", team.as_str().unwrap()), "Theirs").unwrap();
    w.write("ops/a.png", "Mine");
    let site = Site::new(&w);
    let images = site.get("/m/ops.plan-a-png").select("img");
    assert_eq!(site.get(images[0].get("src")).body, "Theirs");
}

#[test]
fn a_picture_of_notes_that_all_link_to_each_other_stays_readable() {
    let w = World::new();
    (0..6).for_each(|n| {
        w.write(
            &format!("ops/m{n}.md"),
            "[[m0]] [[m1]] [[m2]] [[m3]] [[m4]] [[m5]]",
        )
    });
    let page = Site::new(&w).get("/d/ops/graph");
    assert_eq!(page.shows(&["25 more links"]).select("path.arrow").len(), 5);
}
