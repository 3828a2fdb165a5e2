//! `.memory/` in a code repository.

use super::*;

/// A user whose code repository has a committed project store, with a rule and a note.
fn project() -> (World, PathBuf) {
    let w = user("author");
    let code = code_repo(&w);
    ok_in(&w, &code, "init --project");
    ok_in(
        &w,
        &code,
        "rule add --domain global --text 'Feed the walrus' --to project",
    );
    ok_in(&w, &code, "learn 'Heron wades' --domain birds --to project");
    commit_in(&w, &code);
    (w, code)
}

fn clone_of(code: &Path) -> (World, PathBuf) {
    let w = user("teammate");
    w.program("git", "clone -q").arg(code).arg("shop").ok();
    let clone = w.home.join("shop");
    (w, clone)
}

#[test]
fn shared_decisions_wait_beside_the_code_and_git_is_left_alone() {
    let w = user("author");
    let code = code_repo(&w);
    let state = || {
        let files = ["config", "index", "HEAD", "info/exclude"]
            .map(|name| fs::read(code.join(".git").join(name)).ok());
        (files, git_in(&w, &code, "show-ref"), objects(&w, &code))
    };
    let before = state();
    let slugs = ["Use cents", "Use queues", "Use UTC"]
        .map(|title| w.decide("billing", title, "It works").slug);
    ok_in(&w, &code, "init --project");
    ok_in(
        &w,
        &code,
        &format!("share {} --to project", slugs.join(" ")),
    );
    ok_in(&w, &code, "revise billing.use-cents --body 'Always cents'");
    ok_in(&w, &code, "recall cents").prints("project:billing.use-cents");
    assert!(before == state(), "the code repository changed");

    let status = git_in(&w, &code, "status --porcelain -uall");
    let waiting: Vec<_> = status
        .lines()
        .map(|line| line.strip_prefix("?? .memory/").unwrap())
        .collect();
    let files = slugs.map(|slug| format!("billing/{slug}.md"));
    assert_eq!(waiting[..2], [".memrepo/config.toml", "README.md"]);
    assert_eq!(waiting[2..], files);
    // Outside the repository, the project's memories are not listed.
    assert_eq!(w.slugs("list"), [""; 0]);
    w.assert_clean();
}

#[test]
fn a_teammate_is_told_once_and_gets_nothing_before_trust() {
    let (_author, code) = project();
    let (w, clone) = clone_of(&code);
    w.ok("rule add --domain global --text 'Mind the otter'");
    let session = || Agent::new(&w).inside(&clone);

    let first = session().start();
    assert!(first.message.contains("memrepo trust"), "{first:?}");
    first
        .omits("walrus")
        .omits("Heron")
        .says(&["Mind the otter"]);
    session().start().omits("trust").omits("walrus");
    session()
        .prompt("Where does the heron wade?")
        .omits("Heron");
    let mut mcp = Mcp::connect(w.cmd("mcp").cwd(&clone));
    assert!(
        !mcp.prose("search", json!({"query": "heron"}))
            .contains("wades")
    );
    for args in [
        "recall heron --from project",
        "list --store project",
        "show project:birds.heron-wades",
    ] {
        w.cmd(args).cwd(&clone).exits(1).omits("Heron wades");
    }
    ok_in(&w, &clone.join(".memory"), "list").omits("Heron");
    w.cmd("trust")
        .cwd(&clone)
        .env("CLAUDECODE", "1")
        .exits(1)
        .warns("only a person")
        .omits("walrus");

    ok_in(&w, &clone, "trust").prints("Feed the walrus");
    session().start().says(&[
        "Mind the otter",
        "Feed the walrus",
        "[project:global.feed-the-walrus]",
    ]);
    assert!(
        mcp.prose("search", json!({"query": "heron"}))
            .contains("project:birds.heron-wades")
    );
    Agent::new(&w).start().omits("walrus");

    ok_in(&w, &clone, "trust --revoke");
    session().start().omits("walrus").omits("trust");
    assert!(
        !mcp.prose("search", json!({"query": "heron"}))
            .contains("wades")
    );
    assert_eq!(git_in(&w, &clone, "status --porcelain --ignored"), "");
}

#[test]
fn memories_follow_the_branch_and_its_worktrees() {
    let (w, code) = project();
    let notes = |folder: &Path| names(&w.cmd("list --kind insight").cwd(folder).json());
    git_in(&w, &code, "worktree add -q ../feature -b feature");
    let feature = w.home.join("feature");
    ok_in(
        &w,
        &feature,
        "learn 'Tern dives' --domain birds --to project",
    );
    let both = ["project:birds.heron-wades", "project:birds.tern-dives"];
    assert_eq!(notes(&feature), both);
    assert_eq!(notes(&code), both[..1]);

    commit_in(&w, &feature);
    git_in(&w, &code, "merge -q feature");
    assert_eq!(notes(&code), both);
    git_in(&w, &code, "checkout -q HEAD~2");
    assert_eq!(notes(&code), [""; 0]);
    git_in(&w, &code, "checkout -q main");
    ok_in(
        &w,
        &code,
        "learn --update birds.tern-dives --text 'Tern plunges'",
    );
    assert_eq!(
        git_in(&w, &code, "status --porcelain"),
        " M .memory/birds/birds.tern-dives.md"
    );
}

#[test]
fn branches_that_add_memories_merge_under_plain_git() {
    let (author, code) = project();
    let (teammate, clone) = clone_of(&code);
    ok_in(&teammate, &clone, "trust");
    for (w, folder, name) in [(&author, &code, "Tern"), (&teammate, &clone, "Skua")] {
        // A new domain that is bound to the repository, a rule, and an edge to an older memory.
        ok_in(w, folder, &format!("learn '{name} flies' --to project"));
        ok_in(
            w,
            folder,
            &format!("rule add --domain sea --text 'Count each {name}' --to project"),
        );
        ok_in(
            w,
            folder,
            &format!("connect '{name} flies' depends_on birds.heron-wades"),
        );
        ok_in(w, folder, "recall heron");
        commit_in(w, folder);
    }
    git_in(&teammate, &clone, "pull -q --no-rebase --no-edit");
    ok_in(&teammate, &clone, "recall flies")
        .prints("Tern")
        .prints("Skua");
    ok_in(&teammate, &clone, "doctor --store project");
}

#[test]
fn markers_are_reported_and_block_nothing_else() {
    let (w, code) = project();
    let file = code.join(".memory/birds/birds.heron-wades.md");
    git_in(&w, &code, "checkout -q -b other");
    replace(&file, "Heron wades", "Heron stalks");
    commit_in(&w, &code);
    git_in(&w, &code, "checkout -q main");
    replace(&file, "Heron wades", "Heron waits");
    commit_in(&w, &code);
    w.git_cmd("merge other").cwd(&code).exits(1);

    let marked = fs::read(&file).unwrap();
    ok_in(&w, &code, "recall walrus")
        .prints("Feed the walrus")
        .warns("birds.heron-wades");
    ok_in(&w, &code, "learn 'Tern dives' --domain birds --to project");
    ok_in(&w, &code, "learn 'Skua steals' --domain birds");
    Agent::new(&w)
        .inside(&code)
        .start()
        .says(&["Feed the walrus"])
        .omits("<<<<<<<");
    w.cmd("doctor --store project")
        .cwd(&code)
        .exits(1)
        .mentions("marker");
    assert_eq!(fs::read(&file).unwrap(), marked);
}

#[test]
fn doctor_checks_it_on_a_machine_with_no_store() {
    let (_author, code) = project();
    let ci = World::empty();
    ci.program("git", "clone -q").arg(&code).arg("shop").ok();
    let clone = ci.home.join("shop");
    ok_in(&ci, &clone, "doctor");
    fs::write(clone.join(".memory/birds/bad.md"), "---\nkind: [\n---\n").unwrap();
    for args in ["doctor", "doctor --store .memory", "doctor --store project"] {
        ci.cmd(args).cwd(&clone).exits(1).mentions("birds/bad.md");
    }
    assert!(!ci.store.exists());
}

#[test]
fn a_change_keeps_text_that_is_not_committed_and_can_be_undone() {
    let (w, code) = project();
    let file = code.join(".memory/birds/birds.heron-wades.md");
    replace(&file, "Heron wades", "Heron wades by moonlight");
    ok_in(&w, &code, "learn --remove birds.heron-wades");
    assert!(!file.exists());
    ok_in(&w, &code, "undo --store project");
    assert!(fs::read_to_string(&file).unwrap().contains("moonlight"));
    for args in ["sync", "commit"] {
        w.cmd(args)
            .arg("--store=project")
            .cwd(&code)
            .exits(1)
            .warns("with the code");
    }
}

#[cfg(unix)]
#[test]
fn a_repository_cannot_point_its_store_at_another_folder() {
    let w = user("reader");
    w.learn("ops", "Walrus");
    let code = code_repo(&w);
    crate::world::symlink(&w.store, code.join(".memory")).unwrap();
    for args in ["trust", "init --project"] {
        w.unchanged(|| w.cmd(args).cwd(&code).exits(1));
    }
    assert_eq!(names(&w.cmd("list").cwd(&code).json()), ["own:ops.walrus"]);
}

#[test]
fn trust_does_not_pass_to_another_clone_at_the_same_path() {
    let (_author, theirs) = project();
    let w = user("teammate");
    let code = code_repo(&w);
    ok_in(&w, &code, "init --project");
    fs::remove_dir_all(&code).unwrap();
    w.program("git", "clone -q").arg(&theirs).arg("shop").ok();
    Agent::new(&w)
        .inside(&code)
        .start()
        .omits("walrus")
        .says(&["memrepo trust"]);
    ok_in(&w, &code, "trust");
    ok_in(&w, &code, "context").prints("walrus");
}

#[test]
fn trust_that_the_first_release_gave_holds_only_for_the_clone_that_it_read() {
    let (_author, theirs) = project();
    for is_the_same in [true, false] {
        let (w, code) = clone_of(&theirs);
        if is_the_same {
            ok_in(&w, &code, "doctor --store project");
        }
        let git_dir = code.join(".git").canonicalize().unwrap();
        let list = format!("trusted = [{:?}]\n", git_dir.to_str().unwrap());
        fs::write(w.home.join(".config/memrepo/stores.toml"), list).unwrap();
        for _ in 0..2 {
            assert_eq!(
                ok_in(&w, &code, "context").stdout.contains("walrus"),
                is_the_same
            );
        }
    }
}

#[test]
fn an_agent_can_make_a_project_store_but_not_trust_it() {
    let (_author, theirs) = project();
    let (w, code) = clone_of(&theirs);
    git_in(&w, &code, "checkout -q HEAD~");
    let init = w
        .cmd("init --project")
        .cwd(&code)
        .env("MEMREPO_AGENT", "codex");
    init.ok().prints("memrepo trust");
    git_in(&w, &code, "clean -fdq");
    git_in(&w, &code, "checkout -q main");
    ok_in(&w, &code, "context").omits("walrus");
}

#[test]
fn nothing_moves_into_a_project_store_that_git_ignores() {
    for (rule, is_all) in [(".memory/", true), ("*.png", false)] {
        let w = user("author");
        let code = code_repo(&w);
        fs::write(code.join(".gitignore"), rule).unwrap();
        w.write("ops/chart.png", "Chart");
        w.write("ops/tip.md", "![](chart.png)");
        assert_eq!(
            ok_in(&w, &code, "init --project")
                .stderr
                .contains("git ignores"),
            is_all
        );
        w.cmd("share ops.tip --to project")
            .cwd(&code)
            .exits(1)
            .warns("git ignores");
        assert_eq!(
            w.cmd("doctor")
                .cwd(&code)
                .run()
                .stdout
                .contains("git ignores"),
            is_all
        );
        assert_eq!(names(&w.cmd("list").cwd(&code).json()), ["own:ops.tip"]);
    }
}
