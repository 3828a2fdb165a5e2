//! Text that is in no commit is never replaced, deleted or carried into a commit by a command.

use serde_json::json;

use crate::agents::Mcp;
use crate::world::memories::store;
use crate::world::{World, fake_token};

const X: &str = "ops/ops.x.md";

/// Pastes a token into a file, so that the edit is held back.
fn hold(w: &World, path: &str) {
    w.append(path, &format!("Typed once {}\n", fake_token()));
}

#[track_caller]
fn assert_spared(w: &World, args: &str, path: &str) {
    let out = w.refused(args);
    out.warns(path).warns("--allow-secret").omits(&fake_token());
}

fn assert_each_spares(front: &str, commands: &[&str]) {
    let w = store(&[("ops.x", front), ("ops.y", "")]);
    hold(&w, X);
    for args in commands {
        assert_spared(&w, args, X);
    }
}

#[test]
fn a_held_memory_is_not_deleted() {
    assert_each_spares("", &["learn --remove ops.x"]);
    assert_each_spares("kind: rule", &["rule remove ops.x"]);
    assert_each_spares("kind: reminder", &["reminder remove ops.x"]);
    assert_each_spares(
        "kind: decision",
        &["decision delete ops.x", "decision delete --keyword x --yes"],
    );
}

#[test]
fn a_held_memory_is_not_replaced_moved_or_archived() {
    assert_each_spares(
        "",
        &[
            "learn --update ops.x --text New",
            "revise ops.x --body New",
            "revise ops.x --tags new",
            "revise ops.x --domain web --reason Moved",
            "forget ops.x --reason Old",
            "connect ops.x led_to ops.y",
        ],
    );
}

#[test]
fn allow_secret_on_a_command_does_not_cover_a_held_edit() {
    assert_each_spares(
        "",
        &[
            "revise ops.x --tags new --allow-secret",
            "learn --update ops.x --text New --allow-secret",
            "forget ops.x --reason Old --allow-secret",
        ],
    );
}

#[test]
fn a_held_memory_is_not_replaced_over_mcp() {
    let w = store(&[("ops.x", "")]);
    hold(&w, X);
    let arguments = json!({"id": "ops.x", "description": "New"});
    w.unchanged(|| Mcp::new(&w).fails("revise", arguments, X));
}

#[test]
fn a_held_memory_that_was_never_committed_is_not_deleted() {
    let w = store(&[("ops.y", "")]);
    w.write(X, "---\nslug: ops.x\nkind: insight\n---\n");
    hold(&w, X);
    assert_spared(&w, "learn --remove ops.x", X);
}

#[test]
fn an_edge_to_a_held_file_does_not_pin_a_slug_into_it() {
    let w = store(&[("ops.y", "")]);
    w.write("ops/plain.md", "No slug\n");
    w.git_commit();
    hold(&w, "ops/plain.md");
    for flag in ["", "--allow-secret"] {
        let args = format!("connect ops.y led_to ops/plain.md {flag}");
        assert_spared(&w, &args, "ops/plain.md");
    }
}

#[test]
fn undo_spares_a_held_edit() {
    for last in ["learn Otter --domain ops", "revise ops.x --tags new"] {
        let w = store(&[("ops.x", "")]);
        w.ok(last);
        let path = w.touched("HEAD").remove(0);
        hold(&w, &path);
        assert_spared(&w, "undo", &path);
    }
}

#[test]
fn resolve_spares_a_held_edit() {
    assert_each_spares(
        "why: Skua\nconflicts:\n  - {field: why, other: Tern}",
        &["resolve ops.x --keep shown", "resolve ops.x --keep other"],
    );

    let copy = "ops/list.conflict-0a1b2c.txt";
    for (held, side) in [("ops/list.txt", "other"), (copy, "shown")] {
        let w = World::new();
        w.write("ops/list.txt", "Shown\n");
        w.write(copy, "Other\n");
        w.git_commit();
        hold(&w, held);
        assert_spared(&w, &format!("resolve {copy} --keep {side}"), held);
    }
}

#[test]
fn a_person_can_mend_a_held_file_with_edit() {
    let w = store(&[("ops.x", "")]);
    hold(&w, X);
    let script = r#"sed 's/once .*/once/' "$1" > "$1.new" && mv "$1.new" "$1""#;
    let edit = w.cmd("edit ops.x");
    edit.env("EDITOR", w.script("editor", script)).ok();
    assert!(w.git(&format!("show HEAD:{X}")).ends_with("Typed once"));
    w.assert_clean();
}

#[test]
fn doctor_mends_uncommitted_markers_and_keeps_both_sides() {
    let w = store(&[("ops.x", "")]);
    w.append(X, "<<<<<<< ours\nOtter\n=======\nPuffin\n>>>>>>> theirs\n");
    w.ok("doctor --fix --yes");
    let mended = w.read(X);
    assert!(mended.contains("Otter") && mended.contains("Puffin"));
    w.assert_never_committed("<<<<<<<");
    w.assert_clean();
}

const PLACEHOLDER: &str = "ops/.n.md.icloud";

/// A store from which a cloud drive has taken `ops/n.md`.
fn evicted(ignore_rules: bool) -> World {
    let w = store(&[("ops.x", "")]);
    w.write("ops/n.md", "Walrus\n");
    if !ignore_rules {
        w.write(".gitignore", "");
    }
    w.git_commit();
    w.remove("ops/n.md");
    w.write(PLACEHOLDER, "bplist00");
    w
}

#[test]
fn a_cloud_placeholder_is_reported_as_not_downloaded() {
    let w = evicted(true);
    for out in [w.ok("status"), w.fails("doctor")] {
        out.mentions("not downloaded").mentions("ops/n.md");
    }
}

#[test]
fn a_cloud_placeholder_is_neither_a_deletion_nor_a_file_to_commit() {
    for ignore_rules in [true, false] {
        let w = evicted(ignore_rules);
        w.learn("ops", "Otter");
        w.unchanged(|| w.cmd("commit --allow-mass-delete").run());
        w.program("git", "init -q --bare -b main remote.git").ok();
        w.ok("sync --remote remote.git");
        assert_eq!(w.git("-C ../remote.git show HEAD:ops/n.md"), "Walrus");
        w.assert_never_committed("bplist00");

        w.remove(PLACEHOLDER);
        w.write("ops/n.md", "Walrus\n");
        w.assert_clean();
    }
}

/// Runs a rename and a merge that each take `ops` to `to`, on a store that `prepare` has filled.
fn moving_ops(prepare: impl Fn(&World), check: impl Fn(&World, &str, &str)) {
    for (verb, to) in [("rename", "infra"), ("merge", "web")] {
        let w = store(&[("ops.x", ""), ("ops.y", ""), ("web.z", "")]);
        prepare(&w);
        let out = w.ok(&format!("domain {verb} ops {to}"));
        assert_eq!(w.json("show ops.y")["domain"], to);
        check(&w, to, &out.stderr);
    }
}

#[test]
fn moving_a_domain_leaves_held_files_where_they_are() {
    let held = [X, "ops/key.txt", "ops/new.md", "ops/video.bin"];
    let prepare = |w: &World| {
        for path in &held[1..] {
            w.write(path, "Typed once\n");
        }
        held[..3].iter().for_each(|path| hold(w, path));
        w.grow("ops/video.bin", 30 << 20);
    };
    moving_ops(prepare, |w, _, stderr| {
        for path in held {
            assert!(stderr.contains(path), "no {path} in {stderr}");
            assert!(w.read(path).contains("Typed once"), "{path}");
        }
        w.assert_never_committed("Typed once");
    });
}

#[test]
fn moving_a_domain_leaves_ignored_files_where_they_are() {
    let ignored = ["ops/draft.md", "ops/private.txt", "ops/local.md"];
    let prepare = |w: &World| {
        w.append(".gitignore", "/ops/draft.md\n/ops/private.txt\n");
        w.git_commit();
        w.write(".git/info/exclude", "/ops/local.md\n");
        ignored.iter().for_each(|path| w.write(path, "Private\n"));
    };
    moving_ops(prepare, |w, _, _| {
        for path in ignored {
            assert_eq!(w.read(path), "Private\n");
        }
        w.assert_never_committed("Private");
        w.assert_clean();
    });
}

fn assert_moves_byte_for_byte(name: &str, bytes: &[u8]) {
    let prepare = |w: &World| {
        w.write(&format!("ops/{name}"), bytes);
        w.git_commit();
    };
    moving_ops(prepare, |w, to, _| {
        let files = w.files().into_iter();
        let found: Vec<_> = files.filter(|(_, held)| held == bytes).collect();
        assert_eq!(found.len(), 1);
        assert!(found[0].0.starts_with(&format!("{to}/")), "{}", found[0].0);
        assert!(!w.path("ops").exists());
        w.assert_clean();
    });
}

#[test]
fn moving_a_domain_carries_broken_files_along() {
    assert_moves_byte_for_byte("bad.md", b"---\ntitle: [unclosed\n---\nWalrus\n");
    assert_moves_byte_for_byte("latin.md", b"Caf\xe9\n");
}

#[test]
fn moving_a_domain_carries_its_broken_node_along() {
    assert_moves_byte_for_byte("ops.md", b"---\nkind: domain\ntitle: [unclosed\n---\n");
}

#[cfg(unix)]
#[test]
fn moving_a_domain_keeps_the_executable_bit() {
    use std::os::unix::fs::PermissionsExt;

    let prepare = |w: &World| {
        w.write("ops/run.sh", "#!/bin/sh\n");
        w.write("ops/plain.md", "No slug\n");
        for path in ["ops/run.sh", "ops/plain.md", X] {
            w.chmod(path, 0o755);
        }
        w.git_commit();
    };
    moving_ops(prepare, |w, to, _| {
        let mut executable = Vec::new();
        for path in w.files().into_keys() {
            let on_disk = w.path(&path).metadata().unwrap().permissions().mode() & 0o100 != 0;
            assert_eq!(w.committed_mode(&path) == "100755", on_disk, "{path}");
            executable.extend(on_disk.then_some(path));
        }
        let expected = ["ops.x.md", "plain.md", "run.sh"].map(|name| format!("{to}/{name}"));
        assert_eq!(executable, expected);
    });
}
