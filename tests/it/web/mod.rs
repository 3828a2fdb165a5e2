//! `browse`, over plain HTTP. `tests/clients/browser.py` covers what takes a browser.

mod large_store;
mod upkeep;

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Stdio};

use crate::agents::{PATIENCE, stamped};
use crate::graph_export::{AWKWARD, awkward, star};
use crate::graph_query::{REASONS, chain};
use crate::world::memories::seed_text;
use crate::world::memories::{NONE, seed};
use crate::world::{Cmd, World, sorted, symlink};

/// One page of each sort, in the store of `chain`.
const PAGES: [&str; 8] = [
    "/",
    "/search",
    "/search?q=checkout",
    "/m/db.pool",
    "/m/db.pool/history",
    "/m/db.pool/graph",
    "/d/shop",
    "/d/shop/graph",
];
const PNG: &[u8] = b"\x89PNG\r\n\x1a\nPixels";

/// A running `memrepo browse`.
pub struct Site {
    child: Child,
    port: u16,
    /// The path of the address that it printed.
    start: String,
}

impl Site {
    pub fn new(w: &World) -> Self {
        Self::inside(w, &w.home)
    }

    pub fn inside(w: &World, folder: &std::path::Path) -> Self {
        Self::started(w.cmd("browse --port 0 --no-open").cwd(folder))
    }

    fn started(mut cmd: Cmd) -> Self {
        cmd.raw.stderr(Stdio::inherit());
        let child = cmd.spawn().child;
        // The `Site` is made first, so that a panic below drops it and stops the server.
        let mut site = Self {
            child,
            port: 0,
            start: String::new(),
        };
        let mut line = String::new();
        let stdout = site.child.stdout.as_mut().unwrap();
        BufReader::new(stdout).read_line(&mut line).unwrap();
        let (_, rest) = line.split_once("http://127.0.0.1:").expect(&line);
        let (port, start) = rest.trim().split_at(rest.find('/').expect(&line));
        (site.port, site.start) = (port.parse().unwrap(), start.into());
        site
    }

    fn request(&self, method: &str, path: &str, host: &str) -> Page {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        // HTTP/1.0 gets a body that is never chunked, and ends with the connection.
        let request = format!("{method} {path} HTTP/1.0\r\nHost: {host}\r\n\r\n");
        stream.write_all(request.as_bytes()).unwrap();
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        let response = String::from_utf8_lossy(&bytes);
        let (head, body) = response.split_once("\r\n\r\n").expect(&response);
        let headers = head.lines().filter_map(|line| line.split_once(": "));
        Page {
            path: path.into(),
            status: head.split(' ').nth(1).unwrap().parse().unwrap(),
            headers: headers.map(|(k, v)| (k.to_lowercase(), v.into())).collect(),
            body: body.into(),
        }
    }

    fn fetch(&self, path: &str) -> Page {
        self.request("GET", path, &format!("127.0.0.1:{}", self.port))
    }

    /// Fetches a page that must exist.
    #[track_caller]
    pub fn get(&self, path: &str) -> Page {
        let page = self.fetch(path);
        assert_eq!(page.status, 200, "{path}\n{}", page.body);
        page
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Clone)]
pub struct Page {
    path: String,
    status: u16,
    headers: BTreeMap<String, String>,
    pub body: String,
}

#[derive(Debug)]
struct Tag {
    name: String,
    attributes: BTreeMap<String, String>,
}

impl Tag {
    fn get(&self, name: &str) -> &str {
        self.attributes.get(name).map_or("", String::as_str)
    }

    /// Whether the tag matches `selector`, which is `name`, `name.class` or `name#id`. The name may be left
    /// out.
    fn is(&self, selector: &str) -> bool {
        let at = selector.find(['.', '#']).unwrap_or(selector.len());
        let (name, rest) = selector.split_at(at);
        let fits = match rest.split_at_checked(1) {
            Some((".", class)) => self.get("class").split(' ').any(|held| held == class),
            Some((_, id)) => self.get("id") == id,
            None => true,
        };
        fits && (name.is_empty() || name == self.name)
    }
}

impl Page {
    fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    /// The opening tags that fit `selector`. Attributes are quoted much as shell words are.
    fn select(&self, selector: &str) -> Vec<Tag> {
        let starts = self.body.split('<').skip(1);
        let tags = starts.filter(|rest| !rest.starts_with(['/', '!', '?']));
        let tags = tags.map(|rest| {
            let inside = rest.split_once('>').expect(rest).0.trim_end_matches('/');
            let words = shlex::split(&inside.replace('\\', "/")).expect(inside);
            let pairs = words[1..].iter();
            let pairs = pairs.map(|word| word.split_once('=').unwrap_or((word, "")));
            Tag {
                name: words[0].to_lowercase(),
                attributes: pairs.map(|(k, v)| (k.to_lowercase(), v.into())).collect(),
            }
        });
        tags.filter(|tag| tag.is(selector)).collect()
    }

    fn links(&self, selector: &str) -> Vec<String> {
        let tags = self.select(selector);
        tags.iter().map(|tag| tag.get("href").into()).collect()
    }

    /// The part of the page from the first tag of this name to the last.
    #[track_caller]
    fn within(&self, name: &str) -> Self {
        let start = self.body.find(&format!("<{name}")).expect(name);
        let end = self.body.rfind(&format!("</{name}>")).expect(name);
        let body = self.body[start..end].into();
        Self {
            body,
            ..self.clone()
        }
    }

    #[track_caller]
    fn shows(&self, facts: &[&str]) -> &Self {
        let Self { path, body, .. } = self;
        for fact in facts {
            assert!(body.contains(fact), "no {fact:?} on {path}\n{body}");
        }
        self
    }

    #[track_caller]
    fn omits(&self, text: &str) -> &Self {
        let Self { path, body, .. } = self;
        assert!(!body.contains(text), "{text:?} is on {path}\n{body}");
        self
    }

    #[track_caller]
    fn links_to(&self, targets: &[&str]) -> &Self {
        let links = self.links("a");
        for target in targets {
            let found = links.iter().any(|link| link == target);
            assert!(found, "no link to {target} on {}: {links:?}", self.path);
        }
        self
    }

    /// Checks that nothing on the page runs inline or loads from elsewhere.
    #[track_caller]
    fn assert_inert(&self) {
        let local = |url: &str| url.starts_with('/') && !url.starts_with("//");
        for tag in self.select("") {
            let (href, src) = (tag.get("href").to_lowercase(), tag.get("src"));
            let harmless = match tag.name.as_str() {
                "script" => src.starts_with("/app.js"),
                "link" => local(&href) || href.starts_with("data:"),
                "a" => !href.contains("script:") && !href.starts_with("data:"),
                "iframe" | "object" | "embed" | "base" | "style" => false,
                _ => src.is_empty() || local(src),
            };
            let mut names = tag.attributes.keys();
            let inline = names.any(|name| name.starts_with("on") || name == "style");
            assert!(harmless && !inline, "{tag:?} on {}", self.path);
        }
    }
}

#[test]
fn every_page_has_the_search_box_and_a_strict_policy() {
    let w = chain();
    let site = Site::new(&w);
    for path in PAGES.iter().chain(&["/absent"]) {
        let page = site.fetch(path);
        assert!(
            page.header("content-type").starts_with("text/html"),
            "{path}"
        );
        assert_eq!(page.select("input#q").len(), 1, "{path}");
        let policy = page.header("content-security-policy");
        assert!(policy.contains("default-src 'none'"), "{path}: {policy}");
        for loose in ["unsafe-", "*", "http"] {
            assert!(!policy.contains(loose), "{path}: {policy}");
        }
        page.assert_inert();
    }
}

#[test]
fn every_local_link_leads_to_a_page() {
    let w = chain();
    let site = Site::new(&w);
    let links = PAGES.map(|path| site.get(path).links("")).concat();
    let mut links = sorted(links);
    links.dedup();
    for link in links.iter().filter(|link| link.starts_with('/')) {
        site.get(link.split('#').next().unwrap());
    }
}

#[test]
fn the_style_and_script_are_served_by_the_binary() {
    let w = World::new();
    let site = Site::new(&w);
    site.get("/").shows(&["/app.css", "/app.js", "viewport"]);
    let style = site.get("/app.css");
    assert!(style.header("content-type").starts_with("text/css"));
    style.omits("@import").omits("url(http");
    let script = site.get("/app.js");
    assert!(script.header("content-type").contains("javascript"));
}

#[test]
fn browsing_changes_nothing_and_stamps_no_read() {
    let w = chain();
    w.append("db/db.pool.md", "A hand edit that stays uncommitted\n");
    w.unchanged(|| {
        let site = Site::new(&w);
        PAGES.iter().for_each(|path| _ = site.get(path));
        site.get("/search?q=connections").links_to(&["/m/db.pool"]);
    });
    assert_eq!(stamped(&w), NONE);
}

#[test]
fn home_shows_what_is_due_broken_and_recent_and_the_domains() {
    let w = chain();
    w.ok("reminder add --name 'Renew the certificate' --due 2026-03-11");
    w.learn("ops", "Freshly learned");
    w.write("ops/broken.md", "---\ntags: [open\n---\nText\n");
    Site::new(&w)
        .get("/")
        .shows(&["Renew the certificate", "Freshly learned", "ops/broken.md"])
        .links_to(&["/d/shop", "/d/db", "/d/ops"]);
}

#[test]
fn search_ranks_as_recall_does_and_filters() {
    let w = World::new();
    seed(&w, "sea.p", "title: Walrus tusks\ntags: [ivory]");
    seed(&w, "sea.q", "title: Walrus herd\nkind: finding");
    seed(&w, "zoo.r", "title: Walrus café");
    seed(&w, "zoo.gone", "title: Walrus\narchived: 2026-03-01");
    let site = Site::new(&w);
    let hits = |query: &str| site.get(&format!("/search?{query}")).links("a.hit");
    let ranked = w.slugs("recall 'walrus herd'");
    let ranked: Vec<_> = ranked.iter().map(|slug| format!("/m/{slug}")).collect();
    assert_eq!(hits("q=walrus+herd&domain=&kind=&tag="), ranked);
    for (query, expected) in [
        ("q=walrus&domain=zoo", &["/m/zoo.r"][..]),
        ("q=walrus&kind=finding", &["/m/sea.q"]),
        ("q=walrus&tag=ivory", &["/m/sea.p"]),
        ("q=&tag=ivory", &["/m/sea.p"]),
        ("q=caf%C3%A9", &["/m/zoo.r"]),
        ("q=walrus&domain=zoo&kind=finding", &NONE),
        ("q=narwhal", &NONE),
        ("q=%22%28*", &NONE),
    ] {
        assert_eq!(hits(query), expected, "{query}");
    }
    assert_eq!(site.get("/search?q=narwhal").select("#results").len(), 1);
}

#[test]
fn a_memory_shows_its_rationale_its_path_and_its_edges_both_ways() {
    let w = chain();
    w.ok("revise db.pool --why 'Explains the queueing'");
    let page = Site::new(&w).get("/m/db.pool");
    page.within("h1").shows(&["Only five connections"]);
    page.shows(&["Explains the queueing", "db/db.pool.md", "finding"])
        .shows(&REASONS)
        .links_to(&["/m/shop.latency", "/m/ops.cut", "/d/db"]);
    assert_eq!(page.links("a#graph-link"), ["/m/db.pool/graph"]);
    assert_eq!(page.links("a#history-link"), ["/m/db.pool/history"]);
}

#[test]
fn markdown_is_rendered_with_working_links() {
    let w = chain();
    let body = "Some **bold** and `[[shop.latency]]`.\n\n| A |\n|---|\n| 1 |\n\n\
                [[db.pool|the pool]], [the cut](../ops/ops.cut.md), [[db.absent]] and \
                [a site](https://example.invalid/page)";
    seed_text(&w, "shop.page", "", body);
    Site::new(&w)
        .get("/m/shop.page")
        .within("article")
        .shows(&["<strong>bold</strong>", "<table", "the pool", "db.absent"])
        .shows(&["<code>[[shop.latency]]</code>"])
        .links_to(&["/m/db.pool", "/m/ops.cut", "https://example.invalid/page"]);
}

#[test]
fn conflicts_successors_and_archiving_are_shown() {
    let w = chain();
    let lines = "why: Said here\nconflicts:\n  - field: why\n    other: Said there";
    seed(&w, "ops.torn", lines);
    seed(&w, "ops.next", "supersedes: ops.cut");
    w.ok("forget shop.logo --reason Rebranded");
    let site = Site::new(&w);
    site.get("/m/ops.torn").shows(&["Said here", "Said there"]);
    site.get("/").links_to(&["/m/ops.torn"]);
    let old = site.get("/m/ops.cut");
    assert!(old.body.to_lowercase().contains("superseded"));
    old.links_to(&["/m/ops.next"]);
    site.get("/m/shop.logo").shows(&["Rebranded"]);
}

#[test]
fn history_shows_what_went_and_came_across_a_move() {
    let w = chain();
    w.ok("revise db.pool --body Walrus");
    w.ok("revise db.pool --body Narwhal");
    w.ok("revise db.pool --domain ops --reason 'Belongs with the servers'");
    let page = Site::new(&w).get("/m/db.pool/history");
    assert!(!page.select(".diff").is_empty());
    page.within("del").shows(&["Walrus"]);
    page.within("ins").shows(&["Narwhal"]);
    page.shows(&["Belongs with the servers"]);
}

#[test]
fn history_shows_only_the_items_of_a_list_that_changed() {
    let w = chain();
    w.ok("connect db.pool led_to shop.logo --because Walrus");
    let page = Site::new(&w).get("/m/db.pool/history");
    assert_eq!(page.select("del").len(), 0);
    page.within("ins").shows(&["led_to shop.logo: Walrus"]);
}

#[test]
fn a_domain_shows_its_rules_triggers_and_decisions_in_time() {
    let w = chain();
    w.ok("rule add --domain ops --text 'Drain before a restart'");
    w.ok("domain add-trigger --domain ops --keyword rollout --path 'infra/**'");
    for (name, date) in [
        ("p", "2025-06-15"),
        ("q", "2024-06-15"),
        ("r", "2025-09-15"),
    ] {
        let lines = format!("kind: decision\noccurred: {date}");
        seed(&w, &format!("ops.{name}"), &lines);
    }
    let page = Site::new(&w).get("/d/ops");
    page.shows(&["Drain before a restart", "rollout", "infra/**"])
        .links_to(&["/d/ops/graph", "/m/ops.cut"])
        .omits("Green logo");
    let places = ["q", "p", "r"].map(|name| format!("\"/m/ops.{name}\""));
    let places = places.map(|link| page.body.find(&link).expect(&link));
    let in_time = places.is_sorted() || places.iter().rev().is_sorted();
    assert!(in_time, "{}", page.body);
}

#[test]
fn pictures_link_their_nodes_tell_kinds_apart_and_label_relations() {
    let w = chain();
    let site = Site::new(&w);
    let page = site.get("/m/db.pool/graph");
    assert_eq!(page.select("svg.graph").len(), 1);
    let around = ["/m/db.pool", "/m/ops.cut", "/m/shop.latency"];
    assert_eq!(sorted(page.links("a.node")), around);
    let picture = page.within("svg");
    picture.shows(&["Downsize", "caused", "decision", "issue"]);

    let domain = site.get("/d/shop/graph").links("a.node");
    assert_eq!(
        sorted(domain),
        ["/m/db.pool", "/m/shop.latency", "/m/shop.logo"]
    );
    let alone = site.get("/m/shop.logo/graph").links("a.node");
    assert_eq!(alone, ["/m/shop.logo"]);
}

#[test]
fn cycles_loops_and_double_edges_can_be_drawn() {
    let w = World::new();
    seed(&w, "t.p", "led_to: t.q\ndepends_on: t.q\nconnects_to: t.p");
    seed(&w, "t.q", "led_to: t.r\ncaused_by: t.p");
    seed(&w, "t.r", "led_to: t.p");
    let site = Site::new(&w);
    for path in ["/m/t.p/graph", "/d/t/graph"] {
        assert_eq!(site.get(path).omits("NaN").links("a.node").len(), 3);
    }
}

#[test]
fn a_large_graph_shows_its_best_connected_part_and_says_so() {
    let w = star(431);
    let page = Site::new(&w).get("/d/t/graph");
    assert!(page.links("a.node").len() < 437);
    page.links_to(&["/m/t.hub", "/m/t.spoke0"]).shows(&["437"]);
}

#[test]
fn no_title_breaks_a_page_or_a_picture() {
    let w = awkward();
    w.git_commit();
    let site = Site::new(&w);
    for path in ["/m/t.hub/graph", "/d/t/graph"] {
        let page = site.get(path);
        assert_eq!(page.links("a.node").len(), AWKWARD.len() + 1);
        let count = |text| page.body.matches(text).count();
        assert_eq!(count("<svg"), count("</svg>"));
        page.omits("<b>&").assert_inert();
    }
    for path in ["/", "/d/t", "/m/t.hub", "/m/t.n4", "/search?q=svg"] {
        site.get(path).omits("</svg><b>").assert_inert();
    }
}

#[test]
fn scripts_and_remote_images_in_a_memory_or_a_query_do_nothing() {
    let w = chain();
    let html = "<script>run()</script><img src=x onerror=run()>";
    let body = format!(
        "Walrus {html}\n\n{html}\n\n<iframe src=/></iframe>\n\n<a href=javascript:run()>a</a>\n\n\
         [b](javascript:run()) [c](JaVaScRiPt:run()) [d](java&#115;cript:run()) \
         <javascript:run()> [e](data:text/html,x) [[db.pool|{html}]]\n\n\
         ![f](https://example.invalid/f.png) ![g](//example.invalid/g.png)\n\n\
         ```\"><script>run()</script>\ncode\n```"
    );
    let lines = format!(
        "title: {html}\nwhy: {html}\ntags: ['{html}']\nkind: decision\n\
         edges:\n  - rel: led_to\n    to: db.pool\n    because: {html}"
    );
    seed_text(&w, "shop.odd", &lines, &body);
    w.git_commit();
    let site = Site::new(&w);
    let echo = "%22%3E%3Cscript%3Erun()%3C%2Fscript%3E";
    let paths = [
        "/m/shop.odd",
        "/m/shop.odd/history",
        "/m/shop.odd/graph",
        "/search?q=walrus",
        &format!("/search?q={echo}&tag={echo}"),
    ];
    for path in paths.iter().chain(&PAGES) {
        site.get(path).assert_inert();
    }
    site.fetch(&format!("/m/{echo}")).assert_inert();
}

#[test]
fn a_hand_edit_shows_on_the_next_load() {
    let w = chain();
    let site = Site::new(&w);
    site.get("/m/db.pool").omits("Walrus");
    w.append("db/db.pool.md", "Walrus\n");
    site.get("/m/db.pool").shows(&["Walrus"]);
    w.write("sea/new.md", "Narwhal\n");
    site.get("/search?q=narwhal").links_to(&["/m/sea.new"]);
    w.remove("sea/new.md");
    assert_eq!(site.fetch("/m/sea.new").status, 404);
}

#[test]
fn an_image_in_the_store_is_shown() {
    let w = chain();
    w.write("db/pictures/pool size.png", PNG);
    w.append("db/db.pool.md", "![Chart](pictures/pool%20size.png)\n");
    let site = Site::new(&w);
    let images = site.get("/m/db.pool").within("article").select("img");
    assert_eq!(images[0].get("src"), "/files/db/pictures/pool%20size.png");
    let image = site.get(images[0].get("src"));
    assert_eq!(image.shows(&["Pixels"]).header("content-type"), "image/png");
}

#[test]
fn no_other_file_is_served() {
    let w = chain();
    let outside = w.home.join("outside.png");
    fs::write(&outside, PNG).unwrap();
    symlink(&outside, w.path("db/link.png")).unwrap();
    symlink(&w.home, w.path("db/folder")).unwrap();
    w.write(".git/inner.png", PNG);
    w.write("db/page.html", PNG);
    let site = Site::new(&w);
    let absolute = outside.to_str().unwrap();
    for path in [
        "../outside.png",
        "db/../../outside.png",
        "%2e%2e/outside.png",
        "..%2Foutside.png",
        absolute,
        &absolute.replace('/', "%2F"),
        "db/link.png",
        "db/folder/outside.png",
        ".git/inner.png",
        ".git/config",
        "db/page.html%00.png",
        "db/db.pool.md",
        "db/absent.png",
        "db",
    ] {
        let page = site.fetch(&format!("/files/{path}"));
        assert!([400, 403, 404].contains(&page.status), "{path}");
        page.omits("Pixels");
    }
}

#[test]
fn what_does_not_exist_is_a_404_page() {
    let w = chain();
    let site = Site::new(&w);
    for path in [
        "/absent",
        "/m/db.absent",
        "/m/db.absent/history",
        "/m/db.absent/graph",
        "/m/db.pool/absent",
        "/d/absent",
        "/d/absent/graph",
    ] {
        let page = site.fetch(path);
        assert_eq!(page.status, 404, "{path}");
        page.links_to(&["/"]);
    }
}

#[test]
fn only_get_is_allowed() {
    let w = chain();
    let site = Site::new(&w);
    for method in ["POST", "PUT", "PATCH", "DELETE"] {
        for path in ["/", "/search", "/m/db.pool"] {
            let status = site.request(method, path, "localhost").status;
            assert_eq!(status, 405, "{method} {path}");
        }
    }
}

#[test]
fn only_loopback_host_names_are_answered() {
    let w = chain();
    w.write("db/chart.png", PNG);
    let site = Site::new(&w);
    for (name, status) in [
        ("localhost", 200),
        ("127.0.0.1", 200),
        ("[::1]", 200),
        ("example.invalid", 403),
        ("localhost.example.invalid", 403),
        ("127.0.0.1.example.invalid", 403),
        ("", 403),
    ] {
        for host in [name.into(), format!("{name}:{}", site.port)] {
            for path in ["/m/db.pool", "/files/db/chart.png"] {
                let page = site.request("GET", path, &host);
                assert_eq!(page.status, status, "{host:?} {path}");
                if status == 403 {
                    page.omits("five connections").omits("Pixels");
                }
            }
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn it_listens_on_loopback_only() {
    let w = World::new();
    let site = Site::new(&w);
    let port = format!(":{:04X}", site.port);
    let loopback = u32::from_ne_bytes(Ipv4Addr::LOCALHOST.octets());
    let sockets = fs::read_to_string("/proc/net/tcp").unwrap();
    let mut local = sockets.lines().filter_map(|l| l.split_whitespace().nth(1));
    let address = local.find(|address| address.ends_with(&port));
    assert_eq!(address, Some(&*format!("{loopback:08X}{port}")));
}

#[test]
fn a_port_in_use_is_an_error_that_names_it() {
    let taken = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let out = World::new().fails(&format!("browse --no-open --port {port}"));
    out.warns(&port);
}
