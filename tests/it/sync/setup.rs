//! From one machine to several, and what `sync` and `status` report.

use serde_json::json;

use super::*;
use crate::world::{LATER, column, sorted};

#[test]
fn a_clone_is_a_ready_store_and_becomes_the_default() {
    let (remote, a, _b) = pair();
    let mut w = World::empty();
    w.store = w.home.join("notes");
    let status = w.cmd("clone").arg(&remote.host.store).arg("notes").json();
    assert_eq!(status["store"], json!(w.store));
    assert_eq!(status["memories"], 2);
    assert_eq!(texts(&w), texts(&a));
    assert_eq!(head(&w), remote.tip());
    assert_eq!(w.slugs("recall walrus"), ["ops.x"]);
}

#[test]
fn a_failed_clone_leaves_nothing_and_overwrites_nothing() {
    let (remote, _a, _b) = pair();
    let w = World::empty();
    w.fails("clone missing.git").warns("missing.git");
    assert!(!w.store.exists());

    w.write(X, "Mine\n");
    w.cmd("clone").arg(&remote.host.store).exits(1);
    assert_eq!(texts(&w), [(X.into(), "Mine\n".into())].into());
}

#[test]
fn two_clones_of_an_empty_remote_meet() {
    for branch in ["main", "trunk"] {
        let remote = Remote::empty(branch);
        let (a, b) = (remote.machine(), remote.machine());
        a.learn("ops", "Otter");
        b.learn("ops", "Puffin");
        converge(&[&a, &b]);
        assert_eq!(sorted(a.slugs("list")), ["ops.otter", "ops.puffin"]);
        assert_eq!(remote.tip(), head(&a));
    }
}

#[test]
fn two_stores_made_with_init_are_joined_and_lose_nothing() {
    let (remote, a, mut b) = (Remote::empty("main"), World::new(), World::empty());
    b.set("MEMREPO_NOW", LATER);
    for (w, own) in [(&a, "Otter"), (&b, "Puffin")] {
        w.learn("ops", own);
        w.learn("ops", "Shared");
        remote.join(w);
    }
    converge(&[&a, &b]);
    let slugs = sorted(a.slugs("list"));
    assert_eq!(slugs, ["ops.otter", "ops.puffin", "ops.shared"]);
    assert_eq!(a.json("status")["conflicts"], json!([]));
}

#[test]
fn stores_on_differently_named_branches_share_the_default_one() {
    let (remote, a, b) = (Remote::empty("trunk"), World::new(), World::new());
    a.git("branch -m trunk");
    b.git("branch -m notes");
    for (w, own) in [(&a, "Otter"), (&b, "Puffin")] {
        w.learn("ops", own);
        remote.join(w);
    }
    b.write("ops/plain.md", "Gannet\n");
    git_push(&b);
    a.git("pull -q");
    assert_holds(&a, &["Otter", "Puffin", "Gannet"]);
    assert_eq!(
        remote.host.git("branch --format='%(refname:short)'"),
        "trunk"
    );
    assert_eq!(remote.machine().json("sync")["branch"], "trunk");
}

#[test]
fn a_remote_whose_default_branch_was_never_pushed_can_be_cloned() {
    let (remote, a, _b) = pair();
    remote.host.git("symbolic-ref HEAD refs/heads/unborn");
    let c = remote.machine();
    assert_holds(&c, &["Walrus"]);
    c.learn("ops", "Otter");
    converge(&[&c, &a]);
}

#[test]
fn the_remote_is_needed_once_and_can_be_changed() {
    let w = World::new();
    assert!(w.json("status")["remote"].is_null());
    w.refused("sync").warns("--remote");
    for remote in [Remote::empty("main"), Remote::empty("main")] {
        remote.join(&w);
        let url = remote.host.store.to_str().unwrap();
        assert_eq!(w.git("remote get-url origin"), url);
        assert_eq!(w.json("sync")["remote"], url);
        assert_eq!(w.json("status")["remote"], url);
        assert_eq!(remote.tip(), head(&w));
    }
}

#[test]
fn a_sync_with_nothing_to_do_changes_nothing() {
    let (_remote, a, b) = pair();
    converge(&[&a, &b]);
    let report = a.unchanged(|| a.json("sync"));
    assert_eq!(report["sent"], 0);
    for key in ["arrived", "rules", "conflicts", "notes"] {
        assert_eq!(report[key], json!([]), "{key}");
    }
}

#[test]
fn sync_reports_what_came_and_went() {
    let (_remote, a, b) = pair_with(|w| {
        x_and_y(w);
        put(w, "ops.z", "", "Gannet\n");
    });
    a.learn("ops", "Added");
    a.append(X, "Otter\n");
    a.remove(Y);
    a.rename("ops/ops.z.md", "web/ops.z.md");
    a.ok("sync");
    b.learn("web", "One");
    b.write("web/two.md", "Two\n");

    let mut report = b.json("sync");
    assert_eq!(report["sent"], 2);
    let arrived = report["arrived"].as_array_mut().unwrap();
    arrived.sort_by_key(|item| item["slug"].to_string());
    assert_eq!(
        report["arrived"],
        json!([
            {"slug": "ops.added", "path": "ops/ops.added.md", "change": "added"},
            {"slug": "ops.x", "path": X, "change": "changed"},
            {"slug": "ops.y", "path": Y, "change": "deleted"},
            {"slug": "ops.z", "path": "web/ops.z.md", "change": "moved"},
        ])
    );
    assert_eq!(b.slugs("recall otter"), ["ops.x"]);
}

#[test]
fn every_added_or_changed_rule_is_named_however_much_arrives() {
    let rule = |w: &World, slug: &str, kind: &str, text: &str| {
        let file = format!("---\nslug: {slug}\nkind: {kind}\n---\n{text}\n");
        w.write(&path_of(slug), file);
    };
    let (remote, a, b) = pair_with(|w| {
        x_and_y(w);
        rule(w, "web.changed", "rule", "Old");
        rule(w, "web.untouched", "rule", "Old");
    });
    let c = remote.machine();
    (0..60).for_each(|n| put(&a, &format!("data.n{n}"), "", "Filler\n"));
    rule(&a, "ops.x", "rule", "Walrus");
    rule(&a, "web.added", "standing", "New");
    rule(&a, "web.changed", "rule", "New");
    a.ok("sync");

    let named = ["ops.x", "web.added", "web.changed"];
    assert_eq!(b.json("sync")["rules"], json!(named));
    let out = c.ok("sync");
    for slug in named {
        out.prints(slug).omits("web.untouched");
    }
}

#[test]
fn status_counts_commits_ahead_and_behind() {
    let (_remote, a, b) = pair();
    let distance = || {
        let status = b.json("status");
        json!([status["ahead"], status["behind"]])
    };
    a.learn("ops", "Otter");
    a.ok("sync");
    b.learn("ops", "Puffin");
    b.learn("ops", "Gannet");
    assert_eq!(distance(), json!([2, 0]), "status itself never fetches");
    b.git("fetch -q");
    assert_eq!(distance(), json!([2, 1]));
    b.ok("sync");
    assert_eq!(distance(), json!([0, 0]));
}

#[test]
fn a_deleted_memory_stays_gone_and_a_moved_one_does_not_double() {
    let (_remote, a, b) = pair();
    a.ok("learn --remove ops.x");
    a.rename(Y, "web/ops.y.md");
    a.ok("sync");
    b.ok("sync");
    b.learn("ops", "Otter");
    converge(&[&b, &a]);
    let paths = sorted(column(&a.json("list"), "path"));
    assert_eq!(paths, ["ops/ops.otter.md", "web/ops.y.md"]);
    assert!(b.git("log -p").contains("Walrus"), "it stays in history");
}

/// The lines of every clone's stamp file.
fn stamps(w: &World) -> Vec<String> {
    let mut files = texts(w);
    files.retain(|path, _| path.starts_with(".memrepo/reads/"));
    let lines = files.values().flat_map(|text| text.lines());
    lines.map(String::from).collect()
}

#[track_caller]
fn assert_stamped(w: &World, slug: &str, date: &str) {
    let stamps = stamps(w);
    let wanted = format!("{slug} {date}");
    let found = stamps.iter().any(|line| line.starts_with(&wanted));
    assert!(found, "no {wanted:?} in {stamps:?}");
}

#[test]
fn read_stamps_travel_and_never_go_back() {
    let (_remote, mut a, b) = pair();
    a.set("MEMREPO_NOW", LATER);
    a.ok("recall walrus");
    a.ok("sync");
    assert_eq!(b.json("sync")["arrived"], json!([]));
    assert_stamped(&b, "ops.x", "2026-04-20");

    a.set("MEMREPO_NOW", "2026-04-01T00:00:00Z");
    a.ok("recall 'walrus heron'");
    converge(&[&a, &b]);
    assert_stamped(&b, "ops.x", "2026-04-20");
    assert_stamped(&b, "ops.y", "2026-04-01");
}

#[test]
fn a_clone_copied_with_cp_syncs_beside_its_original() {
    let (_remote, a, _b) = pair();
    a.learn("ops", "Gannet");
    a.ok("recall gannet");
    a.ok("sync");
    let copy = World::empty();
    copy.program("cp", "-R").arg(&a.store).arg(&copy.store).ok();
    for (w, read, written) in [(&a, "walrus", "Otter"), (&copy, "heron", "Puffin")] {
        w.cmd("recall").arg(read).ok();
        w.learn("ops", written);
    }
    converge(&[&a, &copy]);
    assert_holds(&a, &["Otter", "Puffin"]);
    assert_eq!(a.json("status")["conflicts"], json!([]));
    for slug in ["ops.gannet", "ops.x", "ops.y"] {
        assert_stamped(&a, slug, "2026-03-12");
    }
}

#[test]
fn a_store_with_a_second_branch_joins_the_default_branch_of_the_remote() {
    let (remote, a) = (Remote::empty("main"), World::new());
    a.learn("ops", "Walrus");
    remote.join(&a);
    remote.host.git("branch -m main master");
    let b = remote.machine();

    let c = World::new();
    c.learn("ops", "Otter");
    c.git("branch backup");
    remote.join(&c);
    let branches = remote.host.git("branch --format=%(refname:short)");
    assert_eq!(branches, "master");
    converge(&[&b, &c]);
    assert_holds(&b, &["Walrus", "Otter"]);
}

#[test]
fn a_partial_clone_syncs() {
    let (remote, a, _b) = pair();
    let w = partial_clone(&remote);
    a.append(X, "Otter\n");
    converge(&[&a, &w]);
    a.append(X, "Gannet\n");
    w.append(Y, "Puffin\n");
    converge(&[&a, &w]);
    assert_holds(&w, &["Otter", "Gannet", "Puffin"]);
}

#[test]
fn doctor_names_a_partial_clone_and_its_cure() {
    let (remote, a, _b) = pair();
    a.append(X, "Otter\n");
    a.ok("sync");
    let out = partial_clone(&remote).fails("doctor");
    out.mentions("partial clone").mentions("--refetch");
}

fn partial_clone(remote: &Remote) -> World {
    remote.host.git("config uploadpack.allowFilter true");
    let w = World::empty();
    let url = format!("file://{}", remote.host.store.display());
    let clone = w.program("git", "clone -q --filter=blob:none").arg(url);
    clone.arg(&w.store).ok();
    w
}
