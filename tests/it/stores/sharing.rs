//! `share`, and all else that could carry something private into a shared store.

use super::*;
use crate::world::fake_token;

/// A user with a private memory, whose title and slug hold the word `quokka`.
fn member() -> (Host, World) {
    let host = Host::new();
    let w = host.member("author");
    w.learn("hr", "Quokka is leaving");
    (host, w)
}

#[track_caller]
fn assert_private(host: &Host, w: &World) {
    w.ok("sync");
    let objects = host.objects().to_lowercase();
    for private in ["quokka", "team:", &w.home.to_str().unwrap().to_lowercase()] {
        assert!(!objects.contains(private), "{private} is in:\n{objects}");
    }
}

#[test]
fn it_shows_what_is_published_and_what_is_left_out() {
    let (host, w) = member();
    w.ok("learn 'Tern dives' --domain birds --to team");
    let file = "---\nkind: decision\nslug: birds.heron\ntitle: Hire a heron\n\
        why: See hr.quokka-is-leaving\nsource: /notes/quokka.md\n\
        edges:\n  - {rel: caused_by, to: hr.quokka-is-leaving}\n  - {rel: depends_on, to: 'team:birds.tern-dives'}\n---\n\
        Because of [[hr.quokka-is-leaving]], [[Quokka is leaving]], [[hr.quokka-is-leaving|the change]] and\n\
        [that](../hr/hr.quokka-is-leaving.md). Unlike [[team:birds.tern-dives]].\n";
    w.write("birds/birds.heron.md", file);
    w.git_commit();
    let shown = w.unchanged(|| w.ok("share birds.heron --to team --dry-run"));
    shown
        .prints("title: Hire a heron")
        .prints("Left out: its caused_by edge to hr.quokka-is-leaving");
    w.ok("show own:birds.heron");

    w.ok("share birds.heron --to team");
    w.fails("show own:birds.heron");
    w.ok("show team:birds.heron")
        .prints("the change and")
        .prints("depends_on")
        .prints("birds.tern-dives");
    assert_private(&host, &w);
    // The text as it was stays in the history of the user's own store.
    w.ok("show own:birds.heron --at HEAD~").prints("caused_by");
}

#[test]
fn edges_keep_working_after_a_share_and_after_taking_it_back() {
    let (host, w) = member();
    let [heron, tern] = ["Heron", "Tern"].map(|text| w.learn("birds", text).slug);
    w.ok(&format!("connect hr.quokka-is-leaving led_to {heron}"));
    w.ok(&format!("connect {heron} depends_on {tern}"));
    w.ok(&format!(
        "learn 'Quokka says egret, not {tern}' --domain hr --type correction"
    ));
    for (to, shown) in [("team", "team:birds"), ("own", " birds")] {
        w.ok(&format!("share {heron} {tern} --to {to}"))
            .omits("Left out");
        w.ok("graph path hr.quokka-is-leaving birds.tern")
            .prints(shown);
        w.ok("recall tern").prints("says egret");
        w.ok("doctor");
        assert_private(&host, &w);
    }
}

#[test]
fn a_shared_replacement_still_keeps_the_old_private_rule_from_agents() {
    let (host, w) = member();
    w.ok("rule add --domain global --text 'Ask quokka'");
    w.ok("rule add --domain global --text 'Ask the desk' --supersedes global.ask-quokka");
    w.ok("share global.ask-the-desk --to team")
        .warns("archived");
    Agent::new(&w)
        .start()
        .says(&["Ask the desk"])
        .omits("Ask quokka");
    assert_private(&host, &w);
}

#[test]
fn no_write_to_a_shared_store_names_a_private_memory() {
    let (host, w) = member();
    w.ok("learn Heron --domain birds --to team");
    w.ok("learn Tern --domain birds --to team");
    let line = json!({"slug": "birds.skua", "kind": "insight", "domain": "birds", "body": "[[hr.quokka-is-leaving]]"});
    fs::write(w.home.join("lines.jsonl"), line.to_string()).unwrap();
    for args in [
        "connect birds.heron led_to hr.quokka-is-leaving",
        "connect birds.heron led_to 'Quokka is leaving'",
        "learn Skua --domain birds --to team --supersedes hr.quokka-is-leaving",
        "learn 'Not own:hr.quokka-is-leaving' --domain birds --to team --type correction",
        "learn 'Skua, see [[hr.quokka-is-leaving]]' --domain birds --to team",
        "learn --update birds.heron --text 'See hr.quokka-is-leaving' --store team",
        "forget birds.heron --reason 'See hr.quokka-is-leaving'",
        "merge hr.quokka-is-leaving --into birds.heron",
        "merge birds.heron --into hr.quokka-is-leaving",
        "learn 'Skua, see [[Quokka is leaving]]' --domain birds --to team",
        "learn 'Skua, see [[team:birds.tern]]' --domain birds --to team",
        "revise birds.heron --domain sea --reason 'See hr.quokka-is-leaving'",
        "learn --mention birds.heron --context Quokka",
    ] {
        w.refused(args);
    }
    w.cmd("import jsonl lines.jsonl --to team")
        .run()
        .mentions("skipped line 1");
    let mut mcp = Mcp::new(&w);
    let edge = json!({"from_memory": "team:birds.heron", "to_memory": "hr.quokka-is-leaving", "relationship": "led_to"});
    mcp.fails("connect", edge, "share it first");
    mcp.call("remember", json!({"label": "Gull", "domain": "birds", "store": "team", "related_to": ["hr.quokka-is-leaving"]}));
    assert_private(&host, &w);
}

#[test]
fn a_hand_edit_that_names_a_private_memory_is_not_sent() {
    let (host, w) = member();
    let path = w.json("learn Heron --domain birds --to team")["path"].clone();
    let file = w
        .home
        .join(".local/share/memrepo/stores/team")
        .join(text(&path));
    replace(&file, "Heron", "Heron, see [[hr.quokka-is-leaving]]");
    w.ok("learn Tern --domain birds --to team")
        .warns("hr.quokka-is-leaving");
    w.ok("sync").warns("hr.quokka-is-leaving");
    assert_private(&host, &w);
    assert!(host.objects().contains("Tern"));

    w.ok("share hr.quokka-is-leaving --to team");
    w.ok("sync");
    assert!(host.objects().contains("Heron, see"));
}

#[test]
fn a_likely_secret_or_a_taken_slug_is_refused() {
    let (_host, w) = member();
    w.cmd("learn Key --domain ops --allow-secret --why")
        .arg(fake_token())
        .ok();
    w.refused("share hr.quokka-is-leaving ops.key --to team")
        .warns("--allow-secret")
        .omits(&fake_token());
    w.refused("share ops.key --to team --dry-run");
    assert_eq!(w.slugs("list --from team"), [""; 0]);

    w.ok("learn Heron --domain birds --to team");
    w.write(
        "birds/birds.heron.md",
        "---\nkind: insight\nslug: birds.heron\n---\nAnother\n",
    );
    w.refused("share birds.heron --to team").warns("differs");
}

#[cfg(debug_assertions)]
#[test]
fn killed_at_any_step_it_loses_nothing_and_can_be_run_again() {
    for to in ["team", "project"] {
        let mut seen = std::collections::BTreeSet::new();
        for step in crate::recovery::STEPS.iter().chain(&["shared"]) {
            // If the copy is already in the target store, the crash hits the deletion of the original.
            for is_copied in [false, true] {
                let (_host, w) = member();
                let code = code_repo(&w);
                ok_in(&w, &code, "init --project");
                w.learn("birds", "Heron wades");
                let share = || w.cmd("share birds.heron-wades --to").arg(to).cwd(&code);
                let places = || column(&w.cmd("recall heron").cwd(&code).json(), "store");
                for step in ["shared"].into_iter().filter(|_| is_copied).chain([*step]) {
                    let killed = share().env("MEMREPO_FAULT", format!("{step}:crash")).run();
                    assert_ne!(killed.code, Some(0), "{step}: {killed}");
                    assert!(!places().is_empty(), "lost at {step}");
                    seen.insert(sorted(places()));
                }
                share().ok();
                assert_eq!(places(), [to], "{step}");
                w.assert_clean();
            }
        }
        assert_eq!(
            seen.len(),
            3,
            "in the first, in both and in the second: {seen:?}"
        );
    }
}

#[test]
fn former_slugs_and_the_home_folder_stay_behind_and_links_by_them_go_on() {
    let (host, w) = member();
    w.learn("birds", "Heron");
    w.learn("birds", "Tern");
    w.ok("connect birds.tern depends_on hr.quokka-is-leaving");
    w.ok("merge hr.quokka-is-leaving --into birds.heron");
    w.cmd("revise birds.heron --body")
        .arg(w.home.join("notes.txt"))
        .ok();
    w.ok("share birds.heron --to team")
        .prints("its alias hr.quokka")
        .prints("~/notes.txt");
    w.ok("show birds.tern")
        .prints("depends_on team:birds.heron");
    assert_private(&host, &w);
}

#[test]
fn what_is_taken_back_before_a_sync_is_never_published() {
    for (is_empty, has_more) in [(true, true), (false, true), (false, false)] {
        let (host, w) = member();
        if !is_empty {
            w.ok("sync");
        }
        w.ok("share hr.quokka-is-leaving --to team");
        if has_more {
            w.ok("learn Heron --domain birds --to team");
        }
        w.ok("share hr.quokka-is-leaving --to own");
        assert_private(&host, &w);
        assert_eq!(host.objects().contains("Heron"), has_more);
        w.ok("show own:hr.quokka-is-leaving");
        w.ok("learn Tern --domain birds --to team");
        assert_private(&host, &w);
    }
}

#[test]
fn a_plain_undo_never_passes_over_a_change_to_another_store() {
    let (_host, w) = member();
    w.ok("learn Heron --domain birds --to team");
    w.refused("undo").warns("--store team");
    w.ok("undo --store team");
    w.learn("birds", "Tern");
    w.ok("undo");
    w.ok("share hr.quokka-is-leaving --to team");
    w.refused("undo").warns("share");
    assert_eq!(names(&w.json("list")), ["team:hr.quokka-is-leaving"]);
}
