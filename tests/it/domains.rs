//! Domains: their nodes, triggers, aliases, renames and merges.

use serde_json::{Value, json};

use crate::world::memories::{committed, edges, rejected, seed, store};
use crate::world::{World, column, sorted, text};

fn two_domains() -> World {
    store(&[
        ("ops.a", "led_to: web.c"),
        ("ops.b", ""),
        ("ops.gone", "archived: 2026-03-01"),
        ("web.c", "depends_on: ops.a"),
    ])
}

#[track_caller]
fn names(w: &World) -> Vec<String> {
    let mut names = column(&w.json("domain list"), "name");
    // The domain `global` is always on, so it may be listed while it is empty.
    names.retain(|name| name != "global");
    names
}

#[test]
fn a_folder_is_a_domain_without_a_node() {
    let w = two_domains();
    assert_eq!(names(&w), ["ops", "web"]);
    let listed = w.json("domain list");
    let ops = listed
        .as_array()
        .unwrap()
        .iter()
        .find(|domain| domain["name"] == "ops");
    assert_eq!(ops.unwrap()["memories"], 2);
    let ops = w.unchanged(|| w.json("domain get OPS"));
    assert_eq!([&ops["name"], &ops["memories"]], [&json!("ops"), &json!(2)]);
    w.fails("domain get opz").warns("ops");
}

#[test]
fn create_writes_the_node_with_its_triggers() {
    let w = World::new();
    let node = committed(
        &w,
        "domain create --name 'Data Platform' --keyword etl,spark --path 'jobs/**' --repo pipeline --always",
    );
    assert_eq!([&node["name"], &node["kind"]], ["data-platform", "domain"]);
    assert_eq!(w.touched("HEAD"), ["data-platform/data-platform.md"]);
    let triggers = ["keywords", "paths", "repos", "always"].map(|key| &node[key]);
    assert_eq!(
        json!(triggers),
        json!([["etl", "spark"], ["jobs/**"], ["pipeline"], true])
    );
    assert_eq!(names(&w), ["data-platform"]);

    w.cmd("domain create --name data-platform --keyword other")
        .run();
    assert_eq!(w.json("domain get data-platform")["keywords"][0], "etl");
}

#[test]
fn update_changes_only_the_given_fields() {
    let w = two_domains();
    committed(
        &w,
        "domain update ops --title Operations --description Servers --always true --keyword a,b",
    );
    let node = w.json("domain update ops --keyword c --path 'x/**' --repo r --exclude e");
    let fields = ["title", "always", "keywords", "paths", "repos", "exclude"].map(|key| &node[key]);
    assert_eq!(
        json!(fields),
        json!(["Operations", true, ["c"], ["x/**"], ["r"], ["e"]])
    );
    assert_eq!(text(&node["body"]), "Servers");
    assert_ne!(w.json("domain update ops --always false")["always"], true);
}

#[test]
fn triggers_are_added_once_and_removed_one_by_one() {
    let w = two_domains();
    for (flag, key) in [
        ("keyword", "keywords"),
        ("path", "paths"),
        ("repo", "repos"),
        ("exclude", "exclude"),
    ] {
        let args = |verb, values| format!("domain {verb}-trigger --domain ops --{flag} {values}");
        w.ok(&args("add", "a"));
        assert_eq!(committed(&w, &args("add", "a,b"))[key], json!(["a", "b"]));
        w.unchanged(|| w.ok(&args("add", "b")));
        assert_eq!(w.json(&args("remove", "a"))[key], json!(["b"]));
        w.refused(&args("remove", "a"));
        assert_eq!(w.json(&args("remove", "b"))[key], Value::Null);
    }
}

#[test]
fn a_dot_means_the_code_repository_that_you_are_in() {
    let w = two_domains();
    let args = "domain add-trigger --domain ops --repo .";
    w.refused(args);
    w.program("git", "init -q shop").ok();
    let inside = w.home.join("shop/src");
    std::fs::create_dir(&inside).unwrap();
    assert_eq!(w.cmd(args).cwd(&inside).json()["repos"], json!(["shop"]));

    w.program(
        "git",
        "-C shop remote add origin git@example.invalid:team/shop.git",
    )
    .ok();
    let node = w
        .cmd("domain create --name db --repo .")
        .cwd(&inside)
        .json();
    assert_eq!(node["repos"], json!(["example.invalid/team/shop"]));
}

#[test]
fn an_alias_stands_for_its_domain_until_it_is_removed() {
    let w = two_domains();
    assert_eq!(
        committed(&w, "domain alias ops infra")["aliases"],
        json!(["infra"])
    );
    assert_eq!(w.json("learn New --domain Infra")["domain"], "ops");
    assert_eq!(w.slugs("list --domain infra"), w.slugs("list --domain ops"));
    assert_eq!(w.json("domain get infra")["name"], "ops");
    assert_eq!(w.json("orient infra"), w.json("orient ops"));
    w.unchanged(|| w.ok("revise ops.a --domain infra"));

    committed(&w, "domain alias ops infra --remove");
    w.fails("domain get infra");
}

#[test]
fn a_bad_domain_command_changes_nothing() {
    let w = two_domains();
    for args in [
        "create --name ' '",
        "create --name db --path 'a/['",
        "update absent --title X",
        "update ops",
        "update ops --always maybe",
        "add-trigger --domain ops",
        "remove-trigger --domain absent --keyword a",
        "alias ops web",
        "alias ops ops",
        "alias ops ''",
        "alias ops unknown --remove",
        "rename absent db",
        "rename ops web",
        "rename ops ''",
        "merge absent web",
        "merge ops ops",
    ] {
        rejected(&w, &format!("domain {args}"));
    }
}

#[test]
fn a_rename_moves_everything_and_keeps_every_slug() {
    let w = two_domains();
    w.write("ops/deep/plain.md", "![chart](chart.png)\n");
    w.write("ops/deep/chart.png", [0x89, 0, 1]);
    w.ok("domain add-trigger --domain ops --keyword deploy");
    let slugs = sorted(w.slugs("list"));

    let node = committed(&w, "domain rename ops Platform");
    assert_eq!(
        [&node["name"], &node["path"]],
        ["platform", "platform/platform.md"]
    );
    assert_eq!(
        [&node["aliases"], &node["keywords"]],
        [&json!(["ops"]), &json!(["deploy"])]
    );
    assert_eq!(sorted(w.slugs("list")), slugs);
    assert_eq!(names(&w), ["platform", "web"]);
    assert!(!w.files().keys().any(|path| path.starts_with("ops/")));
    assert_eq!(w.bytes("platform/deep/chart.png"), [0x89, 0, 1]);
    assert_eq!(column(&w.json("show ops.a")["incoming"], "from"), ["web.c"]);
    assert_eq!(w.json("restore ops.gone")["domain"], "platform");
}

#[test]
fn earlier_names_follow_a_rename_and_one_can_be_taken_back() {
    let w = two_domains();
    w.ok("domain rename ops infra");
    w.ok("domain rename infra platform");
    for name in ["ops", "infra"] {
        assert_eq!(
            w.json(&format!("learn 'In {name}' --domain {name}"))["domain"],
            "platform"
        );
    }
    let node = w.json("domain rename platform ops");
    assert_eq!(node["aliases"], json!(["infra", "platform"]));
    assert_eq!(w.json("show ops.a")["domain"], "ops");
}

#[test]
fn a_memory_filed_under_an_old_name_is_still_found() {
    let w = two_domains();
    w.ok("domain rename ops platform");
    seed(&w, "ops.late", "");
    assert!(
        w.slugs("list --domain platform")
            .contains(&"ops.late".into())
    );
}

#[test]
fn a_merge_keeps_the_memories_triggers_and_names_of_both() {
    let w = two_domains();
    w.write("ops/same.md", "Walrus\n");
    w.write("web/same.md", "Heron\n");
    w.ok("domain update ops --keyword deploy --description 'Pager rota'");
    w.ok("domain update web --keyword css");
    w.ok("domain alias ops infra");

    let node = committed(&w, "domain merge ops web");
    assert_eq!(node["name"], "web");
    assert_eq!(node["keywords"], json!(["css", "deploy"]));
    assert_eq!(names(&w), ["web"]);
    for name in ["ops", "infra"] {
        assert_eq!(w.json(&format!("domain get {name}"))["name"], "web");
    }
    for (word, slug) in [("walrus", "ops.same"), ("heron", "web.same")] {
        assert_eq!(w.slugs(&format!("recall {word} --domain web")), [slug]);
    }
    assert_eq!(w.slugs("recall pager").len(), 1);
    assert_eq!(edges(&w.json("show ops.a")), ["led_to web.c"]);
    assert_eq!(w.json("show ops.gone")["domain"], "web");
}

#[test]
fn global_keeps_its_name() {
    let w = store(&[("global.rule", "kind: rule"), ("ops.note", "")]);
    for args in ["rename global general", "merge global ops"] {
        rejected(&w, &format!("domain {args}")).warns("rules");
    }
}

#[test]
fn a_move_onto_a_taken_file_name_says_so() {
    let w = World::new();
    w.write("ops/todo.md", "Patch\n");
    w.write("web/todo.md", "Paint\n");
    w.ok("domain merge web ops")
        .warns("web.todo is at ops/todo-2.md");
}

#[test]
fn a_second_memory_of_the_kind_domain_does_not_hide_the_node() {
    let w = World::new();
    w.ok("domain create --name web --keyword css");
    seed(&w, "web.other", "kind: domain\ncreated: 2030-01-01");
    assert_eq!(w.json("domain get web")["keywords"], json!(["css"]));
}
