//! An erasure takes nothing but its target, and only at a person's wish.

use super::{SECRET, assert_gone, erase_text, three};
use crate::sync::{Remote, assert_holds, converge, pair_with};
use crate::world::{Out, World, column};

#[track_caller]
fn refuses(w: &World, text: &str) -> Out {
    w.unchanged(|| w.cmd("erase --text - --yes").stdin(text).exits(1))
}

#[test]
fn files_whose_paths_give_one_slug_stay_with_their_slugs_and_history() {
    let (_remote, a, b) = pair_with(|w| {
        w.write("lang/C.md", "Avocet11\n");
        w.write("lang/C++.md", "Templates\n");
        w.write("lang/C#.md", "Linq\n");
    });
    let slugs = |w: &World| {
        ["lang/C++.md", "lang/C#.md"].map(|file| w.cmd("show").arg(file).json()["slug"].clone())
    };
    let before = slugs(&a);
    a.ok("erase lang/C.md --yes");
    converge(&[&a, &b]);
    for w in [&a, &b] {
        assert_gone(w, "Avocet11");
        assert_eq!(slugs(w), before);
        assert!(w.git("log -p -- lang").contains("+Templates"));
    }
}

#[test]
fn links_to_a_namesake_in_another_folder_stay() {
    let (_remote, a, b) = pair_with(|w| {
        w.write("home/setup.md", "Avocet11\n");
        w.write("work/setup.md", "Laptop\n");
        w.write(
            "work/index.md",
            "See [[setup]], [[work/setup]] and [it](setup.md).\n",
        );
    });
    let before = a.read("work/index.md");
    a.ok("erase home/setup.md --yes");
    converge(&[&a, &b]);
    for w in [&a, &b] {
        assert_eq!(w.read("work/index.md"), before);
        assert_eq!(
            column(&w.json("show work.index")["edges"], "to")[0],
            "work.setup"
        );
    }
}

#[test]
fn a_part_of_a_relation_or_of_the_stores_own_files_is_refused() {
    let w = World::new();
    w.ok("rule add 'Old rule' --domain global");
    w.ok("rule add 'New rule' --domain global --supersedes global.old-rule");
    w.learn(
        "ops",
        "Words: super config memrepo format budget merge text global Operation",
    );
    refuses(&w, "super").warns("a relation");
    for word in [
        "config",
        "memrepo",
        "format",
        "budget",
        "merge",
        "text",
        "global",
        "Operation",
    ] {
        refuses(&w, word).warns("nothing was erased");
    }
    w.ok("context").omits("Old rule");
}

#[test]
fn a_follower_goes_on_proposing_after_that_word_is_erased() {
    let (remote, a, _) = pair_with(|w| drop(w.learn("ops", "We propose nothing")));
    let b = World::new();
    b.cmd("store add team --propose")
        .arg(&remote.host.store)
        .ok();
    erase_text(&a, "propose");
    b.ok("sync");
    let main = remote.tip();
    b.ok("learn 'Gannets dive' --domain ops --to team");
    b.ok("sync").prints("wait for review");
    assert_eq!(remote.tip(), main);
}

#[test]
fn an_ignored_folder_stays_ignored() {
    let (remote, w) = (Remote::empty("main"), World::new());
    w.learn("ops", "Falconridge is the client");
    w.write("Falconridge/pay.md", "Salaries\n");
    let rules = w.read(".gitignore");
    w.append(".gitignore", "/Falconridge/\n");
    remote.join(&w);
    refuses(&w, "Falconridge")
        .warns(".gitignore")
        .warns(".git/info/exclude");

    w.write(".git/info/exclude", "/Falconridge/\n");
    w.write(".gitignore", rules);
    w.ok("sync");
    erase_text(&w, "Falconridge");
    w.ok("sync");
    assert!(!remote.holds("Salaries") && !remote.holds("Falconridge"));
    assert_eq!(w.read("Falconridge/pay.md"), "Salaries\n");
}

#[test]
fn an_agent_may_only_preview() {
    let (remote, [a, ..], _) = three();
    let tip = remote.tip();
    let as_agent = |args| a.cmd(args).env("CLAUDECODE", "1").stdin(SECRET);
    as_agent("erase --text -").ok().prints("Would erase");
    a.unchanged(|| as_agent("erase --text - --yes").exits(1))
        .warns("only a person");
    assert_eq!(remote.tip(), tip);
    assert_holds(&a, &[SECRET]);
}

#[test]
fn after_two_merges_the_first_slug_erases_only_its_own_words() {
    let (remote, a, b) = pair_with(|w| {
        for (name, why) in [
            ("First", SECRET),
            ("Second", "Bitterns boom"),
            ("Third", "Terns migrate"),
        ] {
            w.ok(&format!("learn {name} --why '{why}' --domain ops"));
        }
        w.ok("merge ops.first --into ops.second");
        w.ok("merge ops.second --into ops.third");
    });
    a.ok("erase ops.first --yes")
        .prints("merged into ops.third");
    converge(&[&a, &b]);
    assert_gone(&b, SECRET);
    assert!(!remote.holds(SECRET));
    assert_holds(&b, &["Bitterns boom", "Terns migrate"]);
}

#[test]
fn a_memory_that_took_in_a_duplicate_keeps_its_own_words() {
    let (_remote, a, b) = pair_with(|w| {
        w.learn("ops", "Use tabs\nUse tabs in Makefiles");
        w.ok(&format!("learn 'Use tabs' --why {SECRET} --domain dev"));
        w.ok("merge dev.use-tabs --into ops.use-tabs-use-tabs-in-makefiles");
    });
    b.ok("revise ops.use-tabs-use-tabs-in-makefiles --tags unsent");
    a.ok("erase dev.use-tabs --yes");
    converge(&[&b, &a]);
    assert_gone(&a, SECRET);
    assert_holds(&a, &["Use tabs\nUse tabs in Makefiles", "unsent"]);
}

#[test]
fn a_link_that_leads_elsewhere_stays() {
    let w = World::new();
    w.write("a/setup.md", "Avocet11\n");
    w.write("b/n.md", "[out](../../setup.md) and [in](../a/setup.md)\n");
    w.ok("commit");
    w.ok("erase a/setup.md --yes");
    assert!(
        w.read("b/n.md")
            .starts_with("[out](../../setup.md) and [in](erased-")
    );
}
