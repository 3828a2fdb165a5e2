//! `edit`, with shell scripts as editors.

use crate::world::{Cmd, LATER, World, fake_token, text};

const PATH: &str = "ops/ops.backups.md";

fn store() -> World {
    let w = World::new();
    w.learn("ops", "Backups");
    w
}

fn edit(w: &World, script: &str) -> Cmd {
    w.cmd("edit ops.backups")
        .env("EDITOR", w.script("editor", script))
}

#[test]
fn a_saved_edit_is_one_commit() {
    let w = store();
    let before = w.commits();
    let edited = edit(&w, r#"echo Walrus >> "$1""#).json();
    assert_eq!(text(&edited["body"]), "Backups\nWalrus");
    assert_eq!(w.commits(), before + 1);
    assert_eq!(w.touched("HEAD"), [PATH]);
    assert_eq!(w.slugs("recall walrus"), ["ops.backups"]);
    w.assert_clean();
}

#[test]
fn visual_wins_over_editor_and_may_carry_arguments() {
    let w = store();
    let visual = w.script("my tools/visual", r#"echo "$1" >> "$2""#);
    edit(&w, "exit 1")
        .env("VISUAL", format!("'{}' --wait", visual.display()))
        .ok();
    assert!(w.read(PATH).ends_with("--wait\n"));
}

#[test]
fn an_editor_that_saves_by_renaming_works() {
    let w = store();
    edit(
        &w,
        r#"sed s/Backups/Restores/ "$1" > "$1.new" && mv "$1.new" "$1""#,
    )
    .ok();
    assert!(w.read(PATH).ends_with("Restores\n"));
    w.assert_clean();
}

#[test]
fn closing_without_a_change_makes_no_commit() {
    let w = store();
    w.unchanged(|| edit(&w, "true").env("MEMREPO_NOW", LATER).ok());
}

#[test]
fn a_missing_editor_is_named() {
    let w = store();
    let cmd = w.cmd("edit ops.backups").env("EDITOR", "no-such-editor");
    w.unchanged(|| cmd.exits(1)).warns("no-such-editor");
}

#[test]
fn a_mistake_is_not_committed_and_never_costs_the_typed_text() {
    let token = fake_token();
    for script in [
        r#"printf '%s\n' --- 'title: "half open' --- 'Typed once' > "$1""#,
        r#"echo 'Typed once' >> "$1"; exit 3"#,
        &format!(r#"echo 'Typed once {token}' >> "$1""#),
    ] {
        let w = store();
        let out = w.unchanged(|| edit(&w, script).exits(1));
        w.assert_kept(out.omits(&token), "Typed once");
    }
}

#[test]
fn a_git_lock_met_on_saving_keeps_the_typed_text() {
    let w = store();
    let script = r#"echo 'Typed once' >> "$1"; : > ~/memrepo/.git/index.lock"#;
    let out = w.unchanged(|| edit(&w, script).exits(1));
    w.assert_kept(out.warns("index.lock"), "Typed once");
}

#[test]
fn other_writers_go_on_while_the_editor_is_open() {
    let w = store();
    edit(
        &w,
        r#"memrepo learn Meanwhile --domain ops && echo Walrus >> "$1""#,
    )
    .ok();
    assert_eq!(w.slugs("recall meanwhile"), ["ops.meanwhile"]);
    assert_eq!(w.slugs("recall walrus"), ["ops.backups"]);
    w.assert_clean();
}

#[test]
fn a_change_to_the_same_memory_meanwhile_loses_neither_text() {
    let w = store();
    let script =
        r#"memrepo learn --update ops.backups --text Meanwhile && echo 'Typed once' >> "$1""#;
    let out = edit(&w, script).exits(1);
    assert!(w.read(PATH).contains("Meanwhile"), "{out}");
    w.assert_kept(&out, "Typed once");
}

#[test]
fn broken_front_matter_can_be_repaired() {
    let w = World::new();
    w.write("ops/backups.md", "---\ntitle: Cache: off\n---\nBody\n");
    edit(
        &w,
        r#"printf '%s\n' --- 'title: "Cache: off"' --- Body > "$1""#,
    )
    .ok();
    assert_eq!(w.json("show ops.backups")["title"], "Cache: off");
    w.assert_clean();
}
