//! Git's settings count wherever git would find them: identity, signing, line ends and modes.

use std::fs;

use crate::git_setup::SIGNER;
use crate::world::World;

const CONFIGURED: &str = "Configured configured@example.invalid";

/// Writes `~/extra`, a config file that gives an identity and, if asked, turns signing on.
fn extra_config(w: &World, signs: bool) {
    let gpg = w.script("mock-gpg", SIGNER);
    let text = format!(
        "[user]\nname = Configured\nemail = configured@example.invalid\n\
         [commit]\ngpgsign = {signs}\n[gpg]\nprogram = {}\n",
        gpg.display().to_string().replace('\\', "/")
    );
    fs::write(w.home.join("extra"), text).unwrap();
}

/// Checks that a write follows `~/extra` once `route` leads git to it.
fn assert_followed(route: impl Fn(&mut World)) {
    for signs in [false, true] {
        let mut w = World::new();
        w.git("config --global user.name Wrong");
        w.git("config --global user.email wrong@example.invalid");
        extra_config(&w, signs);
        route(&mut w);
        assert_eq!(w.git("config user.name"), "Configured", "git's own answer");
        w.learn("ops", "Otter");
        assert_eq!(w.git("log -1 --format='%an %ae'"), CONFIGURED);
        assert_eq!(w.git("log -1 --format='%cn %ce'"), CONFIGURED);
        assert_eq!(w.git("cat-file commit HEAD").contains("\ngpgsig "), signs);
        w.assert_clean();
    }
}

fn include_if(w: &World, condition: &str) {
    let key = format!("includeIf.{condition}.path");
    w.git_cmd("config --global").arg(key).arg("~/extra").ok();
}

#[test]
fn git_config_global_is_followed() {
    assert_followed(|w| w.set("GIT_CONFIG_GLOBAL", w.home.join("extra")));
}

#[test]
fn settings_in_the_environment_are_followed() {
    assert_followed(|w| {
        let listed = w.git("config --file ../extra --list");
        for (n, line) in listed.lines().enumerate() {
            let (key, value) = line.split_once('=').unwrap();
            w.set(&format!("GIT_CONFIG_KEY_{n}"), key);
            w.set(&format!("GIT_CONFIG_VALUE_{n}"), value);
        }
        w.set("GIT_CONFIG_COUNT", listed.lines().count().to_string());
    });
}

#[test]
fn an_include_by_remote_is_followed() {
    assert_followed(|w| {
        w.git("remote add origin git@example.invalid:team/memory.git");
        include_if(w, "hasconfig:remote.*.url:git@example.invalid:team/**");
    });
}

#[test]
fn an_include_by_branch_is_followed() {
    assert_followed(|w| {
        w.git("checkout -q -b work/notes");
        include_if(w, "onbranch:work/");
    });
}

#[test]
fn an_include_by_folder_is_followed() {
    for condition in ["gitdir:~/memrepo/", "gitdir/i:MEMREPO/"] {
        assert_followed(|w| include_if(w, condition));
    }
}

#[test]
fn an_include_whose_condition_fails_is_not_followed() {
    let w = World::new();
    w.git("config --global user.name Plain");
    w.git("config --global user.email plain@example.invalid");
    extra_config(&w, true);
    for condition in [
        "gitdir:~/work/",
        "onbranch:work/",
        "hasconfig:remote.*.url:x",
    ] {
        include_if(&w, condition);
    }
    w.learn("ops", "Otter");
    assert_eq!(w.git("log -1 --format=%an"), "Plain");
    assert!(!w.git("cat-file commit HEAD").contains("gpgsig"));
}

#[test]
fn the_author_and_committer_variables_win_over_the_config() {
    for signs in [false, true] {
        let mut w = World::new();
        extra_config(&w, signs);
        w.git("config --global include.path ~/extra");
        let identity = |w: &World, text| {
            w.learn("ops", text);
            w.git("log -1 --format='%an %ae, %cn %ce'")
        };
        w.set("GIT_AUTHOR_NAME", "Author");
        w.set("GIT_AUTHOR_EMAIL", "a@example.invalid");
        let author = "Author a@example.invalid";
        assert_eq!(identity(&w, "Otter"), format!("{author}, {CONFIGURED}"));
        w.set("GIT_COMMITTER_NAME", "Committer");
        w.set("GIT_COMMITTER_EMAIL", "c@example.invalid");
        let both = format!("{author}, Committer c@example.invalid");
        assert_eq!(identity(&w, "Puffin"), both);
    }
}

/// Checks that no commit holds a CR, and that git finds nothing changed when it reads every file.
#[track_caller]
fn assert_lf_and_clean(w: &World) {
    w.assert_never_committed("\r");
    let touch = w.program("touch", "-t 200101010000").cwd(&w.store);
    w.files().keys().fold(touch, |cmd, path| cmd.arg(path)).ok();
    w.assert_clean();
    assert_eq!(w.json("status")["pending"], serde_json::json!([]));
}

fn assert_crlf_is_adopted(convert: impl Fn(&World)) {
    let (x, y) = ("ops/x.md", "ops/y.md");
    let w = World::empty();
    w.write(x, "---\nslug: ops.x\n---\nWalrus\n");
    w.write(y, "Heron\n");
    w.git("init -q -b main");
    convert(&w);
    w.git_commit();
    w.files().keys().for_each(|path| w.remove(path));
    w.git("checkout -q .");
    assert_eq!(w.read(y), "Heron\r\n");

    let before = w.git("rev-parse HEAD:ops");
    w.ok("init --adopt");
    assert_eq!(w.git("rev-parse HEAD:ops"), before);
    assert_lf_and_clean(&w);

    w.append(y, "Otter\r\n");
    w.ok("revise ops.x --tags new");
    assert_eq!(w.git(&format!("show HEAD:{y}")), "Heron\nOtter");
    assert!(w.read(x).ends_with("Walrus\r\n"));
    assert_lf_and_clean(&w);

    w.program("git", "init -q --bare -b main remote.git").ok();
    w.ok("sync --remote remote.git");
    let other = World::empty();
    other.cmd("clone").arg(w.home.join("remote.git")).ok();
    other.ok("revise ops.x --why Puffin");
    other.ok("sync");
    w.append(x, "Gannet\r\n");
    w.ok("sync");
    let merged = w.read(x);
    assert!(merged.contains("Puffin") && merged.contains("Gannet"));
    assert_lf_and_clean(&w);
}

#[test]
fn a_repository_with_autocrlf_keeps_lf_in_its_commits() {
    assert_crlf_is_adopted(|w| drop(w.git("config core.autocrlf true")));
}

#[test]
fn a_repository_with_eol_attributes_keeps_lf_in_its_commits() {
    assert_crlf_is_adopted(|w| w.write(".gitattributes", "* text=auto eol=crlf\n"));
}

#[cfg(unix)]
#[test]
fn without_core_file_mode_the_committed_mode_stays() {
    let w = World::new();
    let note = w.learn("ops", "Walrus").path;
    w.write("ops/run.sh", "#!/bin/sh\n");
    w.chmod("ops/run.sh", 0o755);
    w.git_commit();
    w.git("config core.fileMode false");
    w.chmod("ops/run.sh", 0o644);
    w.chmod(&note, 0o755);
    w.unchanged(|| w.ok("commit"));

    w.write("ops/new.md", "Otter\n");
    w.chmod("ops/new.md", 0o755);
    w.append("ops/run.sh", "true\n");
    w.append(&note, "Heron\n");
    w.ok("revise ops.walrus --tags new");
    let modes = ["ops/run.sh", &note, "ops/new.md"].map(|path| w.committed_mode(path));
    assert_eq!(modes, ["100755", "100644", "100644"]);
    w.assert_clean();
}
