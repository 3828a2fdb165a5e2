//! The domain of the code repository that a person or an agent works in.

use super::*;

#[track_caller]
fn learn_in(w: &World, folder: &Path, args: &str) -> String {
    text(&w.cmd(&format!("learn {args}")).cwd(folder).json()["domain"]).into()
}

#[test]
fn with_no_domain_a_memory_goes_to_the_repositorys_and_elsewhere_to_the_inbox() {
    let w = world(&[]);
    let repo = code_repo(&w, "shop");
    assert_eq!(
        one_commit(&w, || learn_in(&w, &repo.join("src"), "Otter")),
        "shop"
    );
    assert_eq!(
        w.json("domain get shop")["repos"],
        json!(["example.invalid/team/shop"])
    );
    for args in [
        "rule add --text Puffin",
        "decision log --decision Skua --rationale Why",
    ] {
        assert_eq!(w.cmd(args).cwd(&repo).json()["domain"], "shop");
    }
    Agent::new(&w)
        .inside(&repo)
        .start()
        .brings(&["shop.otter", "shop.puffin", "shop.skua"]);
    Agent::new(&w)
        .inside(&code_repo(&w, "blog"))
        .start()
        .brings(&[]);
    assert_eq!(learn_in(&w, &w.home, "Tern"), "inbox");
    assert_eq!(learn_in(&w, &w.store, "Gull"), "inbox");
    w.cmd("status")
        .cwd(&repo)
        .ok()
        .prints("has the domain shop");
}

#[test]
fn guessing_the_repositorys_name_makes_no_twin_and_a_namesake_gets_another_domain() {
    let w = world(&[]);
    domain(&w, "billing", "repos: [team/shop]");
    let mut mcp = Mcp::connect(w.cmd("mcp").cwd(code_repo(&w, "shop")));
    for (guess, domain) in [
        ("Shop", "billing"),
        ("team/shop", "billing"),
        ("cooking", "cooking"),
    ] {
        let made = mcp.call("remember", json!({"label": guess, "domain": guess}));
        assert_eq!(made["node"]["domain"], domain);
    }
    assert_eq!(
        learn_in(&w, &code_repo(&w, "billing"), "Otter"),
        "team-billing"
    );
}

#[test]
fn a_fork_under_another_name_is_the_same_repository() {
    let w = world(&[]);
    let repo = code_repo(&w, "shop");
    w.program(
        "git",
        "-c user.name=A -c user.email=a@example.invalid commit -q --allow-empty -m First",
    )
    .cwd(&repo)
    .ok();
    learn_in(&w, &repo, "Otter");
    let fork = w.home.join("mine");
    w.program("git", "clone -q shop mine").ok();
    w.program(
        "git",
        "remote set-url origin https://example.invalid/me/mine",
    )
    .cwd(&fork)
    .ok();
    Agent::new(&w).inside(&fork).start().brings(&["shop.otter"]);
    assert_eq!(learn_in(&w, &fork, "Puffin"), "shop");
    assert_eq!(learn_in(&w, &fork, "Skua --domain team/shop"), "shop");
}

#[test]
fn this_repositorys_memories_rank_first_and_others_still_show() {
    let w = world(&[
        ("shop.retries", "title: Retries use backoff"),
        ("blog.retries", "title: Retries use backoff"),
    ]);
    for (own, other) in [("shop", "blog"), ("blog", "shop")] {
        let (repo, expected) = (
            code_repo(&w, own),
            [own, other].map(|name| format!("{name}.retries")),
        );
        assert_eq!(
            column(&w.cmd("recall retries").cwd(&repo).json(), "slug"),
            expected
        );
        let found =
            Mcp::connect(w.cmd("mcp").cwd(&repo)).call("search", json!({"query": "retries"}));
        assert_eq!(ids(&found["nodes"]), expected);
    }
}

#[test]
fn with_no_store_yet_the_agent_is_still_told_how_to_save() {
    let w = World::empty();
    Agent::new(&w)
        .inside(&code_repo(&w, "shop"))
        .start()
        .says(&["`remember`", "`shop`"]);
    assert!(!w.store.exists());
}

/// A repository with no remote, and a first commit of its own.
fn local_repo(w: &World, path: &str) -> PathBuf {
    w.program("git", &format!("init -q {path}")).ok();
    let root = w.home.join(path);
    w.git_cmd(&format!("commit -q --allow-empty -m {path}"))
        .cwd(&root)
        .ok();
    root
}

#[test]
fn unrelated_repositories_in_folders_of_one_name_stay_apart() {
    let w = world(&[]);
    let repos = ["a/api", "b/api", "c/api", "d/api"].map(|path| local_repo(&w, path));
    w.git_cmd("remote add origin git@example.invalid:d/api.git")
        .cwd(&repos[3])
        .ok();
    for (number, repo) in repos.iter().enumerate() {
        w.cmd(&format!("rule add 'Client {number} deploys'"))
            .cwd(repo)
            .ok();
    }
    w.cmd("domain update api --title API").cwd(&repos[1]).ok();
    for (number, repo) in repos.iter().enumerate() {
        let given = w.cmd("context").cwd(repo).ok().stdout;
        let arrived: Vec<_> = (0..4)
            .filter(|other| given.contains(&format!("Client {other} deploys")))
            .collect();
        assert_eq!(arrived, [number], "{given}");
    }
    w.cmd("domain create --name api --repo .")
        .cwd(&repos[1])
        .ok();
    w.cmd("context")
        .cwd(&repos[1])
        .ok()
        .prints("Client 0 deploys");
}

#[test]
fn a_young_repository_keeps_its_domain_when_its_first_commit_is_amended() {
    let w = world(&[]);
    let repo = local_repo(&w, "api");
    learn_in(&w, &repo, "Otter");
    w.git_cmd("commit -q --amend --allow-empty -m Again")
        .cwd(&repo)
        .ok();
    learn_in(&w, &repo, "Puffin");
    for command in ["reflog expire --expire=now --all", "gc -q --prune=now"] {
        w.git_cmd(command).cwd(&repo).ok();
    }
    assert_eq!(learn_in(&w, &repo, "Skua"), "api");
}

#[test]
fn a_shallow_clone_with_a_remote_does_not_take_a_namesakes_domain() {
    let w = world(&[]);
    w.cmd("rule add 'Client A deploys'")
        .cwd(local_repo(&w, "a/api"))
        .ok();
    let theirs = local_repo(&w, "b/api");
    w.git_cmd("commit -q --allow-empty -m More")
        .cwd(&theirs)
        .ok();
    w.program(
        "git",
        &format!("clone -q --depth 1 file://{} c/api", theirs.display()),
    )
    .ok();
    let shallow = w.home.join("c/api");
    w.git_cmd("remote set-url origin git@example.invalid:b/api.git")
        .cwd(&shallow)
        .ok();
    w.cmd("context").cwd(&shallow).ok().omits("Client A");
    assert_eq!(learn_in(&w, &shallow, "Otter"), "b-api");
}
