//! The file that a tool touches decides which repository's memories apply, whatever form that repository has.

use super::*;

/// A repository with one commit, a rule for all its work, a rule for a path and a note that cites a file.
fn repo_with_memories(w: &World, root: &Path) {
    fs::write(root.join("src/a.py"), "def f():\n    return 1\n").unwrap();
    for args in [
        "add -A",
        "-c user.name=t -c user.email=t@example.invalid commit -qm Start",
    ] {
        w.program("git", args).cwd(root).ok();
    }
    for args in [
        "rule add Always",
        "rule add Path --path 'src/**'",
        "learn Cites --cites src/a.py#f",
    ] {
        w.cmd(args).cwd(root).ok();
    }
}

const ALL: [&str; 3] = ["api.always", "api.cites", "api.path"];

#[test]
fn from_a_parent_or_a_sibling_a_file_brings_its_repositorys_memories_once() {
    let w = world(&[]);
    let (api, web) = (code_repo(&w, "api"), code_repo(&w, "web"));
    repo_with_memories(&w, &api);
    let file = api.join("src/a.py").display().to_string();
    for start in [&w.home, &web] {
        let agent = Agent::new(&w).inside(start);
        agent.edit("src/a.py").is_silent();
        agent.edit(&file).brings(&ALL).says(&["the domain `api`"]);
        agent.edit(&file).is_silent();
    }
    Agent::new(&w)
        .inside(&web)
        .shell("cd ~/api && cat src/a.py")
        .brings(&ALL);
    Agent::new(&w).prompt("Mend api/src/a.py").brings(&ALL);
}

#[test]
fn inside_a_submodule_the_repository_around_it_counts_too() {
    let w = world(&[]);
    let api = code_repo(&w, "api");
    repo_with_memories(&w, &api);
    let inner = code_repo(&w, "api/src/vendored");
    fs::write(
        api.join(".gitmodules"),
        "[submodule \"v\"]\npath = src/vendored\n",
    )
    .unwrap();
    Agent::new(&w)
        .inside(&inner)
        .edit("b.py")
        .brings(&["api.always", "api.path"]);
}

#[test]
fn a_repository_that_libgit2_cannot_read_keeps_its_domain_and_history() {
    for format in ["--object-format=sha256", "--ref-format=reftable"] {
        let w = world(&[]);
        // Reftable came with git 2.45.
        if w.program("git", &format!("init -q {format} api"))
            .run()
            .code
            != Some(0)
        {
            continue;
        }
        let api = code_repo(&w, "api");
        repo_with_memories(&w, &api);
        let agent = Agent::new(&w).inside(&api);
        agent.start().says(&["domain is `api`", "[api.always]"]);
        w.program("git", "mv src/a.py src/b.py").cwd(&api).ok();
        w.program(
            "git",
            "-c user.name=t -c user.email=t@example.invalid commit -qm Move",
        )
        .cwd(&api)
        .ok();
        w.cmd("check").cwd(&api).run().prints("src/b.py");
    }
}

#[test]
fn a_store_is_cloned_in_a_form_that_we_can_read_whatever_git_prefers() {
    let w = World::new();
    let remote = add_remote(&w);
    let mut other = World::empty();
    other.set("GIT_DEFAULT_REF_FORMAT", "reftable");
    other.set("GIT_DEFAULT_HASH", "sha256");
    other.cmd("clone").arg(&remote).ok();
    w.program("git", "init -q --bare team.git").ok();
    other
        .cmd("store add team")
        .arg(w.home.join("team.git"))
        .ok();
    other.ok("learn Walrus --domain ops --to team");
    other.ok("sync");
}
