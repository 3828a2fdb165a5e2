//! Only what the user has shared, and has not taken back, is pushed to a shared store.

use super::*;

const BASE: &str = "ops/ops.base.md";

#[test]
fn what_is_taken_back_before_a_sync_is_not_published() {
    let ways: [&[&str]; 8] = [
        &[
            "learn Walrus --domain ops --to team",
            "connect ops.base depends_on ops.walrus",
            "undo --store team HEAD~",
        ],
        &[
            "learn Walrus --domain hr",
            "share hr.walrus --to team",
            "undo --store team",
            "undo --store own",
        ],
        &[
            "learn Walrus --domain ops --to team",
            "learn --remove ops.walrus",
        ],
        &[
            "learn Walrus --domain ops --to team",
            "connect ops.base depends_on ops.walrus",
            "learn --remove ops.walrus",
        ],
        &[
            "learn Walrus --domain ops --to team",
            "connect ops.base depends_on ops.walrus",
            "share ops.walrus --to own",
        ],
        &["revise ops.base --append Walrus", "undo --store team"],
        &["revise ops.base --why Walrus", "revise ops.base --why Seal"],
        &[
            "revise ops.base --domain walrus --reason Walrus",
            "undo --store team",
        ],
    ];
    for commands in ways {
        let (host, w, clone) = member_with_a_secret();
        w.ok("learn Before --domain ops --to team");
        commands.iter().for_each(|command| drop(w.ok(command)));
        w.ok("learn After --domain ops --to team");
        w.ok("sync").prints("was not published");
        host.assert_lacks("walrus");
        assert_eq!(
            git_in(&w, &clone, "rev-parse HEAD"),
            host.git("rev-parse main")
        );
        assert_eq!(git_in(&w, &clone, "status --porcelain"), "");
        let kept = git_in(&w, &clone, "log -p refs/memrepo/unpublished");
        assert!(kept.contains("Walrus"), "{commands:?}");
        // The other commits stay as they were, so `undo` still takes back one at a time.
        w.ok("undo --store team").prints("ops.after");
        w.ok("show ops.before");
        w.ok("sync").omits("was not published");
    }
}

#[test]
fn a_history_that_only_adds_goes_up_as_it_is() {
    let (host, w, clone) = member_with_a_secret();
    w.ok("learn Heron --domain ops --tags a --to team");
    w.cmd("revise ops.heron --append Wades --tags a,b --reason Seen")
        .env("MEMREPO_NOW", crate::world::LATER)
        .ok();
    let head = git_in(&w, &clone, "rev-parse HEAD");
    w.ok("sync").omits("not published");
    assert_eq!(host.git("rev-parse main"), head);
}

#[test]
fn a_teammates_edit_of_the_same_file_survives_what_is_left_out() {
    let (host, w, _) = member_with_a_secret();
    let mate = host.member("mate");
    w.ok("revise ops.base --why Walrus");
    w.ok("revise ops.base --why Seal");
    mate.ok("revise ops.base --append Puffin");
    mate.ok("sync");
    w.ok("sync");
    host.assert_lacks("walrus");
    mate.ok("sync");
    mate.ok("show ops.base").prints("Seal").prints("Puffin");
}

#[test]
fn a_private_slug_is_held_back_however_it_got_into_a_file() {
    let files = [
        ("ops/list.txt", "see hr.salary-plan"),
        ("ops/hr.salary-plan.txt", "a copy"),
        ("ops/board.canvas", "{\"file\": \"hr/hr.salary-plan.md\"}"),
        ("ops/note.md", "See HR.Salary-Plan--it matters."),
        (BASE, "---\nslug: ops.base\n---\nSee [[hr.salary-plan]]\n"),
    ];
    for (flags, with_git) in [("", false), ("", true), ("--propose", true)] {
        let (host, w, clone) = member_with_a_secret();
        host.add(&w, &format!("team {flags}"));
        files
            .iter()
            .for_each(|(path, text)| fs::write(clone.join(path), text).unwrap());
        fs::write(clone.join("ops/fine.md"), "Puffin").unwrap();
        if with_git {
            commit_in(&w, &clone);
        }
        for _ in 0..2 {
            w.ok("sync").mentions("your private memory hr.salary-plan");
        }
        host.assert_lacks("salary");
        assert!(host.objects().contains("Puffin"));
        for (path, text) in files {
            assert_eq!(fs::read_to_string(clone.join(path)).unwrap(), text);
        }
        w.ok("share hr.salary-plan --to team");
        w.ok("sync").omits("private");
        assert!(host.objects().contains("see hr.salary-plan"));
    }
}

#[test]
fn a_private_slug_in_a_message_or_a_tag_stays_here() {
    let (host, w, clone) = member_with_a_secret();
    fs::write(clone.join("ops/hello.md"), "Hello").unwrap();
    w.fails("--store team commit -m 'As in hr.salary-plan'")
        .warns("hr.salary-plan");
    git_in(&w, &clone, "add -A");
    git_in(
        &w,
        &clone,
        "commit -qm 'As in hr.salary-plan' --author 'Mate <mate@example.invalid>'",
    );
    git_in(&w, &clone, "tag -a hr.salary-plan -m Tag HEAD~");
    git_in(&w, &clone, "config push.followTags true");
    w.ok("sync");
    host.assert_lacks("salary");
    assert_eq!(host.git("log -1 --format=%an main -- ops/hello.md"), "Mate");
}

#[test]
fn a_published_memory_can_be_taken_away_again() {
    let (host, w, _) = member_with_a_secret();
    w.ok("share ops.base --to own");
    w.ok("sync").omits("not sent");
    assert_eq!(host.git("ls-tree -r --name-only main ops"), "");
}

#[test]
fn nothing_is_handed_over_while_the_own_store_cannot_be_read() {
    let breaks: [fn(&World); 2] = [
        |w| w.write(".memrepo/config.toml", "format = 99\n"),
        |w| fs::rename(&w.store, w.home.join("unplugged")).unwrap(),
    ];
    for break_it in breaks {
        let (host, w, clone) = member_with_a_secret();
        fs::write(clone.join("ops/committed.md"), "See hr.salary-plan").unwrap();
        commit_in(&w, &clone);
        fs::write(clone.join("ops/edited.md"), "See hr.salary-plan").unwrap();
        break_it(&w);
        for command in ["revise ops.base --append 'See hr.salary-plan'", "sync"] {
            w.fails(&format!("--store team {command}"))
                .warns("your own store cannot be read");
        }
        host.assert_lacks("salary");
    }
}

#[test]
fn share_shows_the_folder_and_takes_attachments_along() {
    let (host, w, clone) = member_with_a_secret();
    w.write("lawsuit/chart.png", "Chart");
    w.write("tips/img/map.png", "Map");
    w.write("tips/tip.md", "![[chart.png]] and ![a map](img/map.png)\n");
    for flags in ["--dry-run", ""] {
        w.ok(&format!("share tips.tip --to team {flags}"))
            .prints("tips/tip.md")
            .prints("tips/chart.png")
            .prints("tips/img/map.png");
        assert_eq!(clone.join("tips/chart.png").exists(), flags.is_empty());
    }
    w.ok("sync");
    assert_eq!(host.git("show main:tips/img/map.png"), "Map");
    host.assert_lacks("lawsuit");
}

#[test]
fn attachments_go_back_with_their_memory_and_replace_no_other() {
    for command in [
        "share tips.tip --to own",
        "learn --remove tips.tip",
        "revise tips.tip --body Gone",
        "by hand",
    ] {
        let (host, w, clone) = member_with_a_secret();
        w.write("tips/chart.png", "Walrus");
        w.write("tips/logo.png", "Logo");
        w.write(
            "tips/tip.md",
            "---\nkind: insight\n---\n![](chart.png) ![](logo.png)\n",
        );
        w.write("tips/other.md", "![](logo.png)\n");
        w.ok("share tips.tip tips.other --to team");
        match command {
            "by hand" => fs::remove_file(clone.join("tips/tip.md")).unwrap(),
            _ => drop(w.ok(command)),
        }
        w.ok("sync");
        host.assert_lacks("walrus");
        assert_eq!(host.git("show main:tips/logo.png"), "Logo");
        w.write("tips/logo.png", "Another");
        w.write("tips/third.md", "![](logo.png)\n");
        w.fails("share tips.third --to team")
            .warns("another file at tips/logo.png");
    }
}

#[test]
fn undo_and_restore_reach_what_was_not_published() {
    let (host, w, _) = member_with_a_secret();
    w.ok("revise ops.base --append Good");
    w.ok("revise ops.base --body Oops");
    w.ok("sync");
    w.ok("learn Walrus --domain ops --to team");
    w.ok("learn --remove ops.walrus");
    w.ok("sync");
    host.assert_lacks("walrus");
    w.ok("restore team:ops.walrus");
    for undone in ["restore", "delete", "learn", "revise"] {
        w.ok("undo --store team").prints(undone);
    }
    w.ok("show ops.base").prints("Good");
}

#[test]
fn taking_away_a_memory_that_a_teammate_has_just_deleted_blocks_no_sync() {
    let (host, w, _) = member_with_a_secret();
    let mate = host.member("mate");
    w.ok("share ops.base --to own");
    mate.ok("learn --remove ops.base");
    mate.ok("sync");
    w.ok("sync");
}

#[test]
fn a_file_that_the_team_has_stays_when_an_unsent_link_to_it_goes() {
    let (host, w, clone) = member_with_a_secret();
    fs::write(clone.join("ops/plan.png"), "Plan").unwrap();
    w.ok("sync");
    w.ok("learn Tip --domain ops --to team");
    w.ok("revise Tip --append '![](plan.png)'");
    w.ok("learn --remove Tip");
    w.ok("sync");
    assert_eq!(host.git("show main:ops/plan.png"), "Plan");
}

#[test]
fn the_other_ways_into_a_shared_store_are_checked_too() {
    let (host, w, clone) = member_with_a_secret();
    w.write("tips/list.txt", "hr.salary-plan");
    w.write("tips/tip.md", "[The list](list.txt)");
    w.fails("share tips.tip --to team").warns("tips/list.txt");
    fs::write(clone.join("ops/note.md"), "See hr.salary-plan").unwrap();
    w.cmd("sync")
        .env("MEMREPO_DIR", &clone)
        .ok()
        .warns("private memory");
    commit_in(&w, &clone);
    w.ok("sync --dry-run").prints("not sent: ops/note.md");
    w.ok("learn Walrus --domain ops --to team");
    w.ok("forget ops.walrus").warns("still publishes it");
    host.assert_lacks("salary");
}
