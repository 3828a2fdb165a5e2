//! `erase`, on the clone that runs it and on the remote.

mod following;
mod left_behind;
mod property;
mod too_much;

use std::fs;
use std::path::Path;

use crate::sync::{
    Remote, X, assert_holds, assert_sound, converge, head, pair, pair_with, strings, texts,
};
use crate::world::World;

pub const SECRET: &str = "Zq7Kestrel93xw";

pub fn erase_text(w: &World, secret: &str) -> serde_json::Value {
    w.cmd("erase --text - --yes")
        .stdin(format!("{secret}\n"))
        .json()
}

pub fn holds(bytes: &[u8], word: &str) -> bool {
    let ascii: Vec<_> = bytes.iter().copied().filter(|byte| *byte != 0).collect();
    String::from_utf8_lossy(&ascii)
        .to_lowercase()
        .contains(&word.to_lowercase())
}

/// Every object of a repository, whether or not anything leads to it.
fn objects(w: &World, repository: &Path) -> Vec<u8> {
    let mut list = w
        .git_cmd("cat-file --batch-all-objects --batch")
        .cwd(repository);
    let output = list.raw.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout
}

/// Checks that `word`, in any letter case, is in no git object and in no file or file name under the store,
/// the git dir included.
#[track_caller]
pub fn assert_gone(w: &World, word: &str) {
    for entry in walkdir::WalkDir::new(&w.store).into_iter().flatten() {
        let path = entry.path().display().to_string();
        assert!(!holds(path.as_bytes(), word), "a file is named {path}");
        assert!(
            !holds(&fs::read(entry.path()).unwrap_or_default(), word),
            "{word} is in {path}"
        );
    }
    assert!(
        !holds(&objects(w, &w.store), word),
        "{word} is in an object"
    );
    w.git("fsck --strict --no-dangling");
}

#[track_caller]
pub fn assert_unreachable(remote: &Remote, word: &str) {
    let mirror = World::empty();
    mirror
        .program("git", "clone -q --mirror --no-local")
        .arg(&remote.host.store)
        .arg(&mirror.store)
        .ok();
    assert!(
        !holds(&mirror.history(), word),
        "the remote still leads to {word}"
    );
}

fn log(w: &World) -> String {
    w.git("log --format=%an|%ae|%ad|%cd|%s")
}

/// Three machines that have the secret in a text, a slug, a subject and another memory's edge.
pub fn three() -> (Remote, [World; 3], String) {
    let (remote, a, b) = pair();
    let slug = a
        .learn(
            "ops",
            &format!("Staging login {SECRET} opens the walrus database"),
        )
        .slug;
    a.ok(&format!("connect ops.y led_to {slug}"));
    a.learn("ops", "Puffins nest in May");
    a.ok("sync");
    b.ok("sync");
    let c = remote.machine();
    for w in [&a, &b, &c] {
        w.ok("recall staging");
    }
    (remote, [a, b, c], slug)
}

#[test]
fn without_yes_it_only_shows_what_would_change() {
    let (remote, [a, ..], slug) = three();
    let (tip, objects) = (remote.tip(), a.git("count-objects -v"));
    a.unchanged(|| {
        let out = a.cmd("erase --text -").stdin(SECRET).ok();
        out.prints("Staging login ERASED-")
            .prints("ops/ops.y.md")
            .prints("a forced push")
            .prints("must be rotated")
            .prints("--yes")
            .omits(SECRET);
        a.ok(&format!("erase {slug}"))
            .prints(&format!("remove  ops/{slug}.md"));
    });
    assert_eq!((remote.tip(), a.git("count-objects -v")), (tip, objects));
}

#[test]
fn other_history_keeps_its_authors_dates_and_messages_and_undo_goes_on() {
    let mut w = World::new();
    let first = w.learn("ops", "Terns migrate");
    let untouched = head(&w);
    let slug = w.learn("ops", &format!("Login {SECRET}")).slug;
    w.set("MEMREPO_NOW", "2026-05-05T05:05:05Z");
    w.set("GIT_AUTHOR_NAME", "Second Author");
    w.learn("ops", "Eiders moult");
    w.learn("ops", "Skuas steal");
    w.ok("undo");
    let before = log(&w)
        .replace(&slug, "SLUG")
        .replace(&format!("Login {SECRET}"), "SLUG");
    w.ok(&format!("erase {slug} --yes"));
    let after = log(&w);
    let (notice, rest) = after.split_once('\n').unwrap();
    assert!(notice.contains("|erase: "), "{after}");
    let marker = rest
        .lines()
        .find_map(|line| line.split_once("learn: erased-"))
        .unwrap()
        .1;
    assert_eq!(rest.replace(&format!("erased-{marker}"), "SLUG"), before);
    w.git(&format!("merge-base --is-ancestor {untouched} HEAD"));
    w.ok("undo").prints("iders");
    w.ok("undo").prints("erns");
    w.ok(&format!("log {}", first.slug)).prints("learn");
}

#[test]
fn the_notice_holds_no_old_id() {
    let (remote, [a, ..], _) = three();
    let old = a.git("rev-list --objects --all");
    erase_text(&a, SECRET);
    let (kept, messages) = (
        remote.host.git("rev-list --objects --all"),
        remote.host.git("log --all --format=%B"),
    );
    let gone: Vec<_> = old
        .lines()
        .map(|line| &line[..8])
        .filter(|id| !kept.contains(id))
        .collect();
    assert!(
        gone.len() > 5 && !gone.iter().any(|id| messages.contains(id)),
        "{messages}"
    );
}

#[test]
fn a_text_goes_in_each_spelling_and_each_place() {
    let w = World::new();
    let secret = "Kestrel\"93 @it's/Zq7xw";
    w.cmd("decision log --domain ops --decision Pools --rationale")
        .arg(format!("As: {secret}\nand more"))
        .ok();
    w.cmd("learn --domain ops")
        .arg(format!("{} {secret} closes it", "long ".repeat(12)))
        .ok();
    w.cmd("learn --domain ops")
        .arg(format!(
            "A title that runs on until the subject is cut, at {secret}"
        ))
        .ok();
    w.write("ops/url.md", "Open x.example/?p=Kestrel%2293%20%40it%27s%2fZq7xw today\r\nKestrel\"93\r\n@it's/Zq7xw wrapped\r\n");
    let wide: Vec<u8> = format!("\u{feff}Wide {secret} note")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    w.write("ops/wide.md", wide);
    w.write(
        "ops/data.json",
        serde_json::json!({ "key": secret }).to_string(),
    );
    w.cmd("commit -m").arg(format!("Add {secret}")).ok();
    w.git_cmd("tag -a v1 -m").arg(format!("With {secret}")).ok();
    w.git("branch side");
    for stashed in ["First stash", "Second stash"] {
        w.append("ops/url.md", &format!("{stashed} {secret}\n"));
        w.git("stash -q");
    }
    w.cmd("learn - --domain ops --type nonsense --link nowhere")
        .stdin(format!("Draft {secret}"))
        .run();
    w.write(
        "ops/held.md",
        format!(
            "Held {secret} {} back\n<<<<<<< a\n=======\n>>>>>>> b\n",
            secret.replace(' ', "\u{A0}")
        ),
    );

    erase_text(&w, secret);
    assert_gone(&w, "Kestrel");
    assert_gone(&w, "Zq7xw");
    assert_holds(
        &w,
        &[
            "and more",
            " today\r\n",
            " wrapped\r\n",
            "Held ERASED-",
            "<<<<<<< a",
        ],
    );
    w.ok("show ops.wide").prints("Wide ERASED-");
    assert!(
        w.git("stash show -p stash@{1}")
            .contains("First stash ERASED-")
    );
    assert_eq!(w.git("rev-parse v1^{commit}"), w.git("rev-parse side"));
    assert_eq!(w.git("status --porcelain"), "?? ops/held.md");
}

#[test]
fn a_deleted_a_merged_and_an_attached_file_can_be_erased() {
    let w = World::new();
    w.learn("ops", "Terns migrate");
    let deleted = w.learn("ops", "Deleted Avocet11").slug;
    w.ok(&format!("learn --remove {deleted}"));
    let [kept, merged] =
        ["Kept Bittern22", "Merged Corncrake33"].map(|words| w.learn("ops", words).slug);
    w.ok(&format!("merge {merged} --into {kept}"));
    w.write("ops/shot.png", b"\x89PNG\0\0 Dotterel44 \0");
    w.ok("commit");
    w.unchanged(|| {
        w.fails("erase --text Dotterel44 --yes")
            .warns("erase that whole file");
    });
    w.cmd("erase - ops/shot.png --yes")
        .stdin(format!("{deleted}\r\n\r\n{kept}\r\n"))
        .ok();
    ["Avocet11", "Bittern22", "Corncrake33", "Dotterel44"]
        .iter()
        .for_each(|word| assert_gone(&w, word));
    assert_holds(&w, &["Terns migrate"]);
    assert_sound(&w);
}

#[test]
fn what_a_clean_up_by_hand_left_in_the_reflog_goes_too() {
    let w = World::new();
    w.learn("ops", "Terns migrate");
    w.learn("ops", &format!("Login {SECRET}"));
    w.git("reset -q --hard HEAD~");
    erase_text(&w, SECRET);
    assert_gone(&w, SECRET);
}

#[test]
fn what_would_do_harm_or_nothing_is_refused() {
    let w = World::new();
    w.write(
        "ops/a.md",
        "---\nkind: finding\ntags: [tern, skua]\ncreated: 2026-01-02\n---\nText\n",
    );
    w.ok("commit");
    for (text, why) in [
        ("ab", "at least 4"),
        ("erased", "overlaps"),
        ("skua]", "break the store"),
        ("2026", "break the store"),
        ("finding", "break the store"),
        ("tags", "break the store"),
        ("Absent77", "in no file"),
    ] {
        w.unchanged(|| {
            w.cmd("erase --text - --yes")
                .stdin(text)
                .exits(1)
                .warns(why)
                .omits("kept in")
                .code
        });
    }
    w.refused("erase ops.nothing --yes");
    w.refused("erase .memrepo/config.toml --yes")
        .warns("holds settings");
}

#[test]
fn a_project_store_refuses() {
    let w = World::new();
    let code = w.home.join("code");
    w.program("git", "init -q code").ok();
    w.cmd("init --project").cwd(&code).ok();
    w.cmd("learn 'Login Avocet11' --domain ops --to project")
        .cwd(&code)
        .ok();
    for args in [
        "erase project:ops.login-avocet11 --yes",
        "erase --text Avocet11 --store project --yes",
    ] {
        w.cmd(args)
            .cwd(&code)
            .exits(1)
            .warns("its history is the code's");
    }
    w.cmd("erase --text Avocet11")
        .cwd(&code)
        .exits(1)
        .warns("the store project holds it too");
}

#[test]
fn a_remote_that_refuses_leaves_everything_as_it_was() {
    let (remote, [a, ..], _) = three();
    remote.host.git("config receive.denyNonFastForwards true");
    let tip = remote.tip();
    a.unchanged(|| a.cmd("erase --text - --yes").stdin(SECRET).exits(1))
        .warns("nothing was erased")
        .warns("allow a force push");
    assert_eq!(remote.tip(), tip);
    a.ok("sync");
    remote.host.git("config receive.denyNonFastForwards false");
    erase_text(&a, SECRET);
    assert_gone(&a, SECRET);
}

#[test]
fn what_the_remote_gained_meanwhile_is_kept_and_cleaned_with_its_tags() {
    let (remote, [a, b, _], _) = three();
    b.learn("ops", &format!("Shearwater repeats {SECRET}"));
    b.ok("sync");
    b.git("tag v1");
    b.git("push -q origin v1 HEAD:refs/heads/side");
    erase_text(&a, SECRET);
    assert_unreachable(&remote, SECRET);
    converge(&[&a, &b]);
    assert_holds(&a, &["Shearwater repeats ERASED-"]);
    [&a, &b].iter().for_each(|w| assert_gone(w, SECRET));
}

#[test]
fn an_unsent_secret_needs_no_forced_push_and_no_network() {
    let (remote, a, b) = pair();
    a.learn("ops", &format!("Login {SECRET}"));
    remote.host.git("config receive.denyNonFastForwards true");
    let away = remote.host.home.join("away");
    fs::rename(&remote.host.store, &away).unwrap();
    assert!(erase_text(&a, SECRET)["remote"].is_null());
    fs::rename(&away, &remote.host.store).unwrap();
    converge(&[&a, &b]);
    assert_gone(&b, SECRET);
}

#[test]
fn the_slug_of_a_merged_memory_erases_its_text_and_not_the_one_that_took_it_in() {
    let (_remote, [a, b, _], slug) = three();
    a.ok(&format!("merge {slug} --into ops.puffins-nest-in-may"));
    a.learn("ops", &format!("See [[{slug}]] too"));
    converge(&[&a, &b]);
    a.ok(&format!("erase {slug} --yes"));
    converge(&[&b, &a]);
    [&a, &b].iter().for_each(|w| assert_gone(w, SECRET));
    b.ok("show ops.puffins-nest-in-may")
        .prints("Puffins nest in May");
}

#[test]
fn a_plain_word_goes_only_from_the_slugs_that_were_made_of_it() {
    let w = World::new();
    w.learn("ops", "The code is Summer! today");
    let other = w.learn(
        "ops",
        "See x.example/summer.html and plan.summer() in SUMMER!",
    );
    let before = w.read(&other.path);
    let report = erase_text(&w, "Summer!");
    assert!(
        strings(&report["notes"])[0].contains("in other letter case"),
        "{report}"
    );
    assert_eq!(w.read(&other.path), before);
    assert!(!w.git("log --all --name-only").contains("code-is-summer"));
}

#[test]
fn a_quoted_key_goes_and_a_shared_memory_is_named_in_the_store_that_it_left() {
    let w = World::new();
    w.learn("ops", "Quoted:\n\n> Avocet11 first\n> Bittern22 second");
    erase_text(&w, "Avocet11 first\nBittern22 second");
    assert_gone(&w, "Bittern22");

    w.program("git", "init -q --bare team.git").ok();
    w.ok("store add team team.git");
    let slug = w.learn("ops", &format!("Login {SECRET}")).slug;
    w.ok(&format!("share {slug} --to team"));
    w.ok(&format!("erase {slug} --yes"))
        .prints("the store own holds it too");
    w.ok(&format!("erase {slug} --store own --yes"));
    assert_gone(&w, SECRET);
}

#[test]
fn a_file_goes_with_the_version_that_only_the_remote_had() {
    let (remote, a, b) = pair_with(|w| w.write("ops/key.txt", "Avocet11"));
    b.write("ops/key.txt", "Bittern22");
    b.ok("sync");
    a.ok("erase ops/key.txt --yes");
    ["Avocet11", "Bittern22"]
        .iter()
        .for_each(|word| assert_unreachable(&remote, word));
}

#[test]
fn a_staged_version_goes_and_a_move_by_hand_stays_a_move() {
    let (_remote, [a, ..], slug) = three();
    a.append(X, &format!("Staged {SECRET} dunlin\n"));
    a.git("add -u");
    a.write(X, "Rewritten\n");
    a.rename(&format!("ops/{slug}.md"), "ops/moved.md");
    erase_text(&a, SECRET);
    assert_gone(&a, SECRET);
    a.ok("commit");
    assert_sound(&a);
    assert!(a.read("ops/moved.md").contains("Staging login ERASED-"));
}

#[cfg(debug_assertions)]
#[test]
fn a_kill_at_any_step_leaves_the_old_store_or_the_new() {
    let steps = [
        "erase-pushed",
        "erase-noted",
        "objects",
        "journal",
        "before-ref",
        "after-ref",
        "after-index",
        "erase-references",
        "erase-objects",
    ];
    for (at, step) in steps.iter().enumerate() {
        let (remote, [a, b, _], _) = three();
        let (old, old_head) = (texts(&a), head(&a));
        let killed = a
            .cmd("erase --text - --yes")
            .env("MEMREPO_FAULT", format!("{step}:crash"))
            .stdin(SECRET)
            .run();
        assert_ne!(killed.code, Some(0), "{step}");
        a.ok("list");
        match at < 5 {
            true => assert_eq!((texts(&a), head(&a)), (old, old_head), "{step}"),
            false => assert_gone(&a, SECRET),
        }
        assert_sound(&a);
        // The sync of the other clone is crashed at the same step. Its exit code is not checked, since only
        // the erasing clone runs the first step.
        b.cmd("sync")
            .env("MEMREPO_FAULT", format!("{step}:crash"))
            .run();
        converge(&[&a, &b]);
        [&a, &b].iter().for_each(|w| assert_gone(w, SECRET));
        assert_unreachable(&remote, SECRET);
        assert_holds(&b, &["opens the walrus database", "Puffins"]);
    }
}
