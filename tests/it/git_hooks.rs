//! The commit hooks and filters of the store's repository, also when they misbehave.

use crate::agents::configure;
use crate::git_setup::{assert_write_refused, store};
use crate::world::{BIN, World, fake_token};

fn with_filter(clean: &str) -> World {
    let w = World::new();
    w.git_cmd("config filter.f.clean").arg(clean).ok();
    w.append(".git/info/attributes", "d/*.md filter=f\n");
    w
}

#[test]
fn text_that_a_filter_keeps_out_is_neither_an_edit_nor_overwritten() {
    let w = with_filter("grep -v LOCAL");
    w.write("d/x.md", "Shared\nLOCAL only\n");
    w.ok("commit");
    w.unchanged(|| w.ok("commit").prints("Nothing to commit").stdout.len());
    w.refused("revise d.x --body New").mentions("filter");
}

#[test]
fn a_failing_filter_holds_back_only_its_own_file() {
    let w = with_filter("false");
    w.git("config filter.f.required true");
    w.write("d/x.md", "Text\n");
    w.ok("learn Otter --domain ops").warns("filter fails");
    w.fails("doctor").mentions("d/x.md");
}

#[test]
fn doctor_as_a_commit_hook_does_not_fail_over_an_earlier_failure() {
    let w = World::new();
    w.script("memrepo/.git/hooks/pre-commit", "exit 1");
    w.refused("learn Otter --domain ops").mentions("exit");
    w.script("memrepo/.git/hooks/pre-commit", &format!("'{BIN}' doctor"));
    w.ok("learn Otter --domain ops");
}

#[test]
fn a_file_that_a_failing_hook_rewrote_is_named() {
    let w = World::new();
    let note = w.learn("ops", "Otter");
    let hook = format!("echo More >> {}; exit 1", note.path);
    w.script("memrepo/.git/hooks/pre-commit", &hook);
    w.fails("revise ops.otter --why Because")
        .mentions(&note.path);
}

#[test]
fn commit_hooks_run_for_commands_and_for_hand_edits() {
    for folder in ["memrepo/.git/hooks", "shared-hooks"] {
        let w = store();
        w.script(
            &format!("{folder}/commit-msg"),
            "echo 'Checked: yes' >> \"$1\"",
        );
        if folder == "shared-hooks" {
            w.git_cmd("config --global core.hooksPath")
                .arg(w.home.join(folder))
                .ok();
        }
        w.write("ops/x.md", "By hand\n");
        let note = w.learn("ops", "Next");
        assert_eq!(
            w.git("log -2 --format=%B").matches("Checked: yes").count(),
            2
        );
        assert_eq!(w.touched("HEAD"), [note.path]);
        assert_eq!(w.git("log -1 --format='%at %ct'"), "1773333900 1773333900");
        w.assert_clean();
    }
}

#[test]
fn a_hook_that_rejects_the_commit_rolls_the_write_back() {
    let w = store();
    w.script(
        "memrepo/.git/hooks/pre-commit",
        "echo 'closed for audit' >&2; exit 1",
    );
    assert_write_refused(&w, "closed for audit");
    w.refused("learn --update ops.walrus --text Changed");
    w.refused("learn --remove ops.walrus");
}

#[test]
fn a_held_file_stays_out_of_a_commit_made_by_system_git() {
    let w = store();
    w.script("memrepo/.git/hooks/pre-commit", "exit 0");
    w.write("ops/key.md", fake_token());
    w.git("add ops/key.md");
    let note = w.learn("ops", "Next");
    assert_eq!(w.touched("HEAD"), [note.path]);
    assert_eq!(w.git("log --oneline -- ops/key.md"), "");
}

#[test]
fn a_clean_filter_is_applied_to_what_is_committed() {
    let w = World::new();
    w.git("config filter.mask.clean 'sed s/Plain/Masked/'");
    w.git("config filter.mask.smudge 'sed s/Masked/Plain/'");
    w.append(".gitattributes", "ops/** filter=mask\n");
    w.git_commit();
    w.write("ops/x.md", "Plain by hand\n");
    let note = w.learn("ops", "Plain by command");

    for path in ["ops/x.md", &note.path] {
        assert!(
            w.git(&format!("show HEAD:{path}")).contains("Masked by"),
            "{path}"
        );
        assert!(w.read(path).contains("Plain by"), "{path}");
    }
    w.assert_clean();
    assert_eq!(w.json("status")["pending"], serde_json::json!([]));
}

fn hanging(hook: &str) -> World {
    let w = store();
    configure(&w, "commit", "timeout_seconds", 1);
    w.script(&format!("memrepo/.git/hooks/{hook}"), "sleep 40");
    w
}

#[test]
fn a_hook_that_hangs_before_the_commit_fails_the_write_and_leaves_no_lock() {
    let w = hanging("pre-commit");
    let out = w.unchanged(|| w.cmd("learn Otter --domain ops").run_or_give_up());
    out.exited(1).warns("git hook").warns("timeout_seconds");
    for entry in walkdir::WalkDir::new(w.path(".git")) {
        let path = entry.unwrap().into_path();
        assert!(path.extension().is_none_or(|end| end != "lock"), "{path:?}");
    }
    let doctor = w.cmd("doctor").run_or_give_up();
    doctor.exited(1).mentions("git hook");

    w.remove(".git/hooks/pre-commit");
    w.learn("ops", "Heron");
    w.ok("doctor");
    assert_eq!(w.touched("HEAD"), ["ops/ops.heron.md"]);
    w.assert_clean();
}

#[test]
fn a_hook_that_hangs_after_the_commit_does_not_fail_the_write() {
    let w = hanging("post-commit");
    w.cmd("learn Otter --domain ops").run_or_give_up().exited(0);
    assert_eq!(w.touched("HEAD"), ["ops/ops.otter.md"]);
    w.assert_clean();
}
