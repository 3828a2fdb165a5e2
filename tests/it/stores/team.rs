//! A store that was added: reading, writing and syncing it, and doing without it.

use super::*;

fn pair() -> (Host, World, World) {
    let host = Host::new();
    let a = host.member("first");
    a.ok("learn 'Heron wades' --why Fish --domain birds --to team");
    a.ok("sync");
    let b = host.member("second");
    (host, a, b)
}

fn team_folder(w: &World) -> PathBuf {
    w.home.join(".local/share/memrepo/stores/team")
}

#[test]
fn recall_ranks_all_stores_and_says_where_and_who() {
    let (_host, _a, b) = pair();
    b.learn(
        "birds",
        "A long note on terns, skuas and gulls that names a heron once",
    );
    let hits = b.json("recall 'heron wades'");
    assert_eq!(column(&hits, "store"), ["team", "own"]);
    b.ok("recall heron")
        .prints("team:birds.heron-wades")
        .omits("own:");
    b.ok("show birds.heron-wades")
        .prints("team:birds.heron-wades")
        .prints("first");
    for (store, command) in [
        ("team", "recall heron"),
        ("own", "recall heron"),
        ("team", "list"),
    ] {
        assert_eq!(
            column(&b.json(&format!("{command} --from {store}")), "store"),
            [store]
        );
    }
    b.ok("orient birds --from team")
        .prints("Heron wades")
        .omits("terns");
    b.fails("list --from tema")
        .warns("tema")
        .warns("store list");
    b.refused("learn Otter --to tema").warns("tema");
}

#[test]
fn scores_do_not_depend_on_which_store_holds_a_memory() {
    let (_host, a, _b) = pair();
    for text in [
        "Heron fish",
        "Tern fish fish",
        "Skua steals fish",
        "Gull fish chips",
        "Puffin burrows",
    ] {
        a.learn("birds", text);
    }
    let ranking = || {
        let hits = a.json("recall 'fish heron steals'");
        let scores = hits
            .as_array()
            .unwrap()
            .iter()
            .map(|hit| hit["score"].as_f64().unwrap());
        column(&hits, "slug")
            .into_iter()
            .zip(scores)
            .collect::<Vec<_>>()
    };
    let before = ranking();
    a.ok("share birds.skua-steals-fish --to team");
    assert_eq!(ranking(), before);
}

#[test]
fn edits_merge_field_by_field() {
    let (_host, a, b) = pair();
    a.ok("learn --update birds.heron-wades --text 'Heron stalks'");
    replace(
        &team_folder(&b).join("birds/birds.heron-wades.md"),
        "Fish",
        "Frogs",
    );
    for w in [&a, &b, &a] {
        w.ok("sync");
    }
    for w in [&a, &b] {
        w.ok("show birds.heron-wades")
            .prints("Heron stalks")
            .prints("Frogs")
            .omits("conflict");
        assert_eq!(w.commits(), 1, "the own store changed");
    }
}

#[test]
fn one_slug_in_two_stores_needs_the_store_s_name() {
    let (_host, a, b) = pair();
    b.write(
        "birds/birds.heron-wades.md",
        "---\nkind: insight\nslug: birds.heron-wades\n---\nMine\n",
    );
    a.ok("learn Tern  --domain birds --to team");
    a.ok("connect birds.tern depends_on birds.heron-wades");
    a.ok("sync");
    b.ok("sync");
    b.fails("show birds.heron-wades")
        .warns("own:birds.heron-wades")
        .warns("team:birds.heron-wades");
    b.ok("show own:birds.heron-wades")
        .prints("Mine")
        .omits("birds.tern");
    b.ok("show team:birds.heron-wades").prints("birds.tern");
    b.ok("forget team:birds.heron-wades --reason Old");
    assert_eq!(
        names(&b.json("list")),
        ["own:birds.heron-wades", "team:birds.tern"]
    );
}

#[test]
fn a_private_correction_or_replacement_counts_for_its_author_only() {
    let (host, a, b) = pair();
    a.ok("rule add --domain global --text 'Feed the walrus' --to team");
    a.ok("rule add --domain global --text 'Wash the otter' --to team");
    a.ok("sync");
    b.ok("sync");
    b.ok("learn 'Only with herring: global.feed-the-walrus' --domain diet --type correction");
    b.ok("rule add --domain global --text 'Dry the otter' --supersedes global.wash-the-otter");
    b.ok("sync");
    a.ok("sync");
    Agent::new(&b)
        .start()
        .says(&["Dry the otter", "Feed the walrus", "Only with herring"])
        .omits("Wash");
    b.ok("recall walrus").prints("Only with herring");
    Agent::new(&a)
        .start()
        .says(&["Wash the otter"])
        .omits("herring")
        .omits("Dry");
    assert!(!host.objects().contains("herring") && !host.objects().contains("dry-the"));
}

#[test]
fn reading_leaves_no_trace_and_the_stale_purge_refuses() {
    let (host, _a, mut b) = pair();
    let tip = host.git("rev-parse main");
    b.set("MEMREPO_NOW", "2027-06-01T00:00:00Z");
    b.ok("show birds.heron-wades");
    b.ok("recall heron");
    Agent::new(&b).prompt("Where does the heron wade?");
    b.ok("sync");
    b.fails("graph purge --stale --apply --store team")
        .warns("shared");
    b.ok("graph purge --stale --apply");
    b.ok("sync");
    assert_eq!(host.git("rev-parse main"), tip);
    b.ok("show birds.heron-wades");
}

#[test]
fn a_store_that_cannot_be_read_is_named_and_the_others_go_on() {
    let damages: [fn(&Path); 3] = [
        |team| fs::remove_dir_all(team).unwrap(),
        |team| fs::write(team.join(".memrepo/config.toml"), "format = 99\n").unwrap(),
        |team| {
            fs::remove_dir_all(team.join(".git")).unwrap();
            fs::write(team.join(".git"), "Not a repository").unwrap();
        },
    ];
    for damage in damages {
        let (_host, _a, b) = pair();
        let other = Host::new();
        other.add(&b, "guild");
        b.ok("rule add --domain global --text 'Feed the heron' --to guild");
        damage(&team_folder(&b));
        b.learn("birds", "Heron flies");
        b.ok("recall heron")
            .prints("Heron flies")
            .prints("guild:")
            .warns("store team");
        b.ok("store list").prints("unavailable");
        b.ok("status").mentions("store team");
        b.fails("learn Tern --to team").warns("team");
        b.refused("share birds.heron-flies --to team");
        let start = Agent::new(&b).start();
        assert!(
            start
                .says(&["Feed the heron"])
                .message
                .contains("store team"),
            "{start:?}"
        );
        b.fails("sync").warns("store team");
        assert!(other.objects().contains("Feed the heron"));
        b.ok("store remove team");
        b.ok("recall heron").omits("team");
    }
}

#[test]
fn an_offline_store_is_named_and_still_works() {
    let (host, a, _b) = pair();
    let own = Host::new();
    a.cmd("sync --remote").arg(&own.url).ok();
    fs::rename(&host.url, host.w.home.join("away")).unwrap();
    a.ok("learn Tern --domain birds --to team");
    a.learn("birds", "Skua");
    a.fails("sync").warns("store team");
    assert!(own.objects().contains("Skua"));
    fs::rename(host.w.home.join("away"), &host.url).unwrap();
    a.ok("sync");
    assert!(host.objects().contains("Tern"));
}

#[test]
fn a_removed_store_keeps_its_unsent_work_for_when_it_is_added_again() {
    let (host, a, _b) = pair();
    a.ok("learn Tern --domain birds --to team");
    a.ok("store remove team").prints("stay");
    assert_eq!(a.slugs("list"), [""; 0]);
    Host::new().add(&a, "team");
    assert_eq!(a.slugs("list"), [""; 0]);
    a.ok("store remove team");
    host.add(&a, "team");
    a.ok("show team:birds.tern");
}

#[test]
fn what_cannot_be_a_shared_store_is_refused() {
    let (host, a, _b) = pair();
    let own = Host::new();
    a.cmd("sync --remote").arg(&own.url).ok();
    for (name, source, fact) in [
        ("mine", &a.store, "your own store"),
        ("mine", &own.url, "your own store"),
        ("own", &host.url, "cannot name"),
        ("A:b", &host.url, "cannot name"),
        ("team", &Host::new().url, "already"),
        ("again", &team_folder(&a), "already"),
        ("guild", &a.home.join("nowhere"), "nowhere"),
    ] {
        a.cmd("store add")
            .arg(name)
            .arg(source)
            .exits(1)
            .warns(fact);
    }
    assert_eq!(column(&a.json("store list"), "name"), ["own", "team"]);
}

#[test]
fn a_shared_store_s_config_changes_none_of_the_user_s_settings() {
    let (_host, a, b) = pair();
    let config = "format = 1\n[hooks]\nunreviewed_rules = false\n[sync]\nauto = true\n";
    fs::write(team_folder(&a).join(".memrepo/config.toml"), config).unwrap();
    a.ok("sync");
    b.ok("sync");
    b.cmd("rule add --domain global --text 'Feed the walrus'")
        .env("CLAUDECODE", "1")
        .ok();
    Agent::new(&b).start().says(&["Feed the walrus"]);
}

#[test]
fn commands_about_the_own_store_point_to_the_others() {
    let (_host, a, _b) = pair();
    a.ok("status").omits("store team");
    a.ok("rule add --domain global --text 'Feed the walrus' --to team");
    a.ok("status").warns("the store team has 1 unsent commit");
    a.refused("domain rename birds fowl").warns("--store team");
    a.refused("rule remove --domain global --index 1")
        .warns("by its slug");
    a.fails("list --store taem").warns("store list");
    a.learn("birds", "Tern");
    a.ok("domain rename birds fowl")
        .warns("the store team has a domain birds too");
}
