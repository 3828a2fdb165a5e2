//! The rules of `ops` and `store`, checked through the library. Only the sync starts a process.

use std::fs;

use memrepo::{Fields, Filter, Kind, Memory, Relation, Store};

use crate::world::{World, fake_token};

fn new_store() -> (World, Store) {
    let w = World::empty();
    let store = Store::init(&w.store).unwrap();
    (w, store)
}

fn note(store: &mut Store, domain: &str, text: &str) -> memrepo::Result<String> {
    store.change(|change| change.create(domain, Kind::Insight, &Fields::new().body(text)))
}

fn slugs(memories: memrepo::Result<Vec<Memory>>) -> Vec<String> {
    let mut slugs: Vec<_> = memories
        .unwrap()
        .into_iter()
        .map(|memory| memory.slug)
        .collect();
    slugs.sort();
    slugs
}

fn commits(w: &World) -> usize {
    let repo = git2::Repository::open(&w.store).unwrap();
    let mut walk = repo.revwalk().unwrap();
    walk.push_head().unwrap();
    walk.count()
}

#[test]
fn steps_see_each_other_and_make_one_commit() {
    let (w, mut store) = new_store();
    let slug = store.change(|change| {
        let cause = change.create("ops", Kind::Finding, &Fields::new().body("Disk is full"))?;
        let rule = change.create("ops", Kind::Rule, &Fields::new().body("Rotate logs"))?;
        change.revise(&rule, &Fields::new().why("They grow").tags(&["disk"]))?;
        change.connect(&rule, Relation::CausedBy, &cause)
    });
    let rule = store.get(&slug.unwrap()).unwrap();
    assert_eq!((rule.kind, &*rule.body), (Kind::Rule, "Rotate logs"));
    assert_eq!(
        (rule.why.unwrap(), rule.tags),
        ("They grow".into(), vec!["disk".into()])
    );
    assert_eq!(
        (&*rule.edges[0].relation, &*rule.edges[0].to),
        ("caused_by", "ops.disk-is-full")
    );
    assert_eq!(commits(&w), 2);
}

#[test]
fn a_failed_step_changes_nothing_even_if_its_error_is_dropped() {
    let (w, mut store) = new_store();
    let before = w.files();
    let result = store.change(|change| {
        let slug = change.create("ops", Kind::Insight, &Fields::new().body("Walrus"))?;
        let _ = change.connect(&slug, Relation::About, "ops.nothing");
        Ok(())
    });
    assert!(result.unwrap_err().is_not_found());
    assert_eq!((w.files(), commits(&w)), (before, 1));
}

#[test]
fn the_same_memory_twice_is_one_and_another_with_its_words_gets_a_suffix() {
    let (w, mut store) = new_store();
    let first = note(&mut store, "ops", "Use tabs").unwrap();
    assert_eq!(note(&mut store, "Ops", "Use tabs").unwrap(), first);
    assert_eq!(commits(&w), 2);
    let other = note(&mut store, "ops", "Use tabs?").unwrap();
    assert_eq!(other.strip_prefix("ops.use-tabs-").map(str::len), Some(6));
}

#[test]
fn what_cannot_be_recorded_is_refused_with_its_cause() {
    let (w, mut store) = new_store();
    let markers = "<<<<<<< a\nx\n=======\ny\n>>>>>>> b";
    for (domain, text, cause) in [
        ("ops", " \n", "no text"),
        (" ", "Walrus", "the domain is empty"),
        ("ops", &fake_token(), "token"),
        ("ops", markers, "conflict markers"),
    ] {
        let error = note(&mut store, domain, text).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("--"), "{error}");
    }
    assert_eq!(commits(&w), 1);
}

#[test]
fn a_revision_keeps_every_other_byte() {
    let (w, mut store) = new_store();
    let head = "\u{FEFF}---\r\n# mine\r\nslug: ops.a\r\nVersion: 1.10\r\n";
    w.write("ops/a.md", format!("{head}why: Old\r\n---\r\nText\r\n"));
    store
        .change(|change| change.revise("ops.a", &Fields::new().why("New")))
        .unwrap();
    let file = w.read("ops/a.md");
    let kept: String = file
        .split_inclusive('\n')
        .filter(|line| !line.starts_with("updated: "))
        .collect();
    assert_eq!(kept, format!("{head}why: New\r\n---\r\nText\r\n"));
}

#[test]
fn a_hand_edit_that_is_held_back_is_read_and_never_overwritten() {
    let (w, mut store) = new_store();
    let slug = note(&mut store, "ops", "Walrus").unwrap();
    let path = store.get(&slug).unwrap().path;
    w.append(&path, &format!("Heron {}\n", fake_token()));
    assert_eq!(
        slugs(store.search("heron", &Filter::new(), 5)),
        [slug.as_str()]
    );
    let revised = store.change(|change| change.revise(&slug, &Fields::new().body("Otter")));
    assert!(revised.unwrap_err().to_string().contains(&path));
    assert!(w.read(&path).contains("Heron"));
    store.take_notices();
    note(&mut store, "ops", "Otter").unwrap();
    assert!(store.take_notices().concat().contains(&path));
}

#[test]
fn filters_narrow_lists_and_searches() {
    let (w, mut store) = new_store();
    w.write("ops/a.md", "---\nkind: rule\ntags: [X]\n---\nWalrus a");
    w.write("ops/b.md", "Walrus b");
    w.write("web/c.md", "---\ntags: x\n---\nWalrus c");
    w.write("web/d.md", "---\narchived: true\n---\nWalrus d");
    for (filter, expected) in [
        (Filter::new(), &["ops.a", "ops.b", "web.c"][..]),
        (Filter::new().domain("Web"), &["web.c"]),
        (Filter::new().kind(Kind::Rule), &["ops.a"]),
        (Filter::new().tag("x"), &["ops.a", "web.c"]),
    ] {
        assert_eq!(slugs(store.list(&filter)), expected);
        assert_eq!(slugs(store.search("walrus", &filter, 9)), expected);
    }
    assert!(store.get("web.d").unwrap().archived);
}

#[test]
fn a_keyword_brings_its_rule_to_a_prompt() {
    let (w, mut store) = new_store();
    let rule = Fields::new().body("Never round").keywords(&["invoice"]);
    store
        .change(|change| change.create("billing", Kind::Rule, &rule))
        .unwrap();
    assert!(
        store
            .context("Fix the invoice", &w.home)
            .unwrap()
            .contains("Never round")
    );
    assert_eq!(store.context("Fix the login", &w.home).unwrap(), "");
}

#[test]
fn only_a_store_is_opened_and_no_repository_is_taken_over() {
    let (w, _) = new_store();
    let code = w.home.join("code");
    git2::Repository::init(&code).unwrap();
    fs::write(code.join("a.md"), "Walrus").unwrap();
    assert!(Store::open(&code).is_err() && Store::init(&code).is_err());
    assert!(!code.join(".memrepo").exists());
    assert!(Store::open(&w.store).is_ok() && Store::init(&w.store).is_ok());
}

#[test]
fn two_stores_sync_through_a_remote() {
    let ((w, mut first), (_other, mut second)) = (new_store(), new_store());
    let remote = w.home.join("remote.git");
    git2::Repository::init_bare(&remote).unwrap();
    let slug = note(&mut first, "ops", "Walrus").unwrap();
    first.sync(remote.to_str()).unwrap();
    assert_eq!(
        second.sync(remote.to_str()).unwrap().arrived,
        ["ops/ops.walrus.md"]
    );
    for (store, why) in [(&mut first, "Tusks"), (&mut second, "Whiskers")] {
        store
            .change(|change| change.revise(&slug, &Fields::new().why(why)))
            .unwrap();
    }
    assert_eq!(first.sync(None).unwrap().sent, 1);
    assert_eq!(second.sync(None).unwrap().conflicts, [slug]);
}

#[test]
fn one_file_is_parsed_and_merged_with_no_store() {
    let file = |why: &str, body: &str| format!("---\nwhy: {why}\n---\n{body}\n").into_bytes();
    let [base, ours, theirs] = [file("A", "Old"), file("B", "Old"), file("A", "New")];
    assert_eq!(
        memrepo::merge("ops/a.md", &base, &ours, &theirs).unwrap(),
        file("B", "New")
    );
    let memory = Memory::parse("Data Platform/a.md", &ours);
    assert_eq!((&*memory.slug, memory.problem), ("data-platform.a", None));
    let broken = Memory::parse("ops/a.md", b"---\nwhy: [\n---\nText");
    assert!(broken.problem.unwrap().starts_with("line 2"));
}
