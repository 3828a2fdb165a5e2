//! Citations in other clones, on other machines and in a project store.

use super::*;

#[test]
fn a_citation_holds_under_any_folder_name_and_in_no_other_repository() {
    let shop = Shop::new();
    shop.cite("Heron", "src/cart.py#total");
    shop.git("worktree add -q ../tree");
    shop.git("clone -q . ../copy");
    let [tree, copy, other] = ["tree", "copy", "other/shop"].map(|name| shop.w.home.join(name));
    shop.w
        .git_cmd("remote set-url origin https://example.invalid/team/store")
        .cwd(&copy)
        .ok();
    for folder in [&tree, &copy] {
        assert_eq!(
            states(shop.w.cmd("check").cwd(folder)),
            ["src/cart.py#total current"]
        );
    }
    fs::write(tree.join("src/cart.py"), CART.replace("price", "cost")).unwrap();
    assert_eq!(
        states(shop.w.cmd("check").cwd(&tree)),
        ["src/cart.py#total changed"]
    );

    shop.w.program("git", "init -q other/shop").ok();
    shop.w
        .git_cmd("commit -q --allow-empty -m Start")
        .cwd(&other)
        .ok();
    for folder in [&other, &shop.w.home] {
        assert_eq!(
            states(shop.w.cmd("check").cwd(folder)),
            ["src/cart.py#total unknown"]
        );
    }
    shop.w.unchanged(|| {
        shop.w
            .cmd("confirm ops.heron")
            .cwd(&other)
            .ok()
            .warns("another repository");
    });
}

#[test]
fn a_shallow_clone_gives_unknown_where_history_is_needed() {
    let shop = Shop::new();
    shop.write("docs/old.md", "Old\n");
    shop.commit();
    shop.cite("Heron", "src/cart.py#total,src/cart.py#RATE");
    shop.w.learn("ops", "See docs/old.md");
    shop.git("rm -q docs/old.md");
    shop.replace("src/cart.py", "19", "7");
    shop.commit();
    shop.w
        .program("git", "clone -q --depth 1")
        .arg(format!("file://{}", shop.root.display()))
        .arg("ci")
        .ok();
    let ci = shop.w.home.join("ci");
    assert_eq!(
        states(shop.w.cmd("check").cwd(&ci)),
        [
            "docs/old.md unknown",
            "src/cart.py#RATE changed",
            "src/cart.py#total current"
        ]
    );
    shop.w.git_cmd("fetch -q --unshallow").cwd(&ci).ok();
    assert_eq!(states(shop.w.cmd("check").cwd(&ci))[0], "docs/old.md gone");
}

#[test]
fn two_machines_citations_merge_as_a_set() {
    let shop = Shop::new();
    shop.cite("Heron", "src/cart.py#total,src/cart.py#RATE");
    shop.w
        .program("git", "init -q --bare -b main remote.git")
        .ok();
    shop.w.ok("sync --remote remote.git");
    let laptop = World::empty();
    laptop.cmd("clone").arg(shop.w.home.join("remote.git")).ok();
    laptop
        .program("git", "clone -q")
        .arg(&shop.root)
        .arg("work")
        .ok();
    let there = |args: &str| laptop.cmd(args).cwd(laptop.home.join("work"));

    shop.replace("src/cart.py", "price", "cost");
    shop.ok("revise ops.heron --cites src/cart.py#total,src/cart.py#Cart.add");
    fs::write(
        laptop.home.join("work/src/cart.py"),
        CART.replace("price", "weight"),
    )
    .unwrap();
    there("revise ops.heron --cites src/cart.py#total,src/cart.py#RATE,src/cart.py#Wishlist").ok();
    shop.ok("sync");
    there("sync").ok();
    let merged = there("show ops.heron").json();
    assert_eq!(
        crate::world::sorted(column(&merged["cites"], "at")),
        [
            "src/cart.py#Cart.add",
            "src/cart.py#Wishlist",
            "src/cart.py#total"
        ]
    );
    assert_eq!(merged["conflicts"], Value::Null);
}

#[test]
fn a_project_store_is_checked_in_ci_with_no_other_store() {
    let shop = Shop::new();
    shop.ok("init --project");
    shop.cite("Heron", "src/cart.py#total");
    shop.ok("share ops.heron --to project");
    shop.commit();
    shop.git("checkout -q -b feature");
    shop.replace("src/cart.py", "price", "cost");
    shop.commit();
    let ci = World::empty();
    ci.program("git", "clone -q")
        .arg(&shop.root)
        .arg("build")
        .ok();
    let check = || {
        ci.cmd("check --since origin/main")
            .cwd(ci.home.join("build"))
    };
    assert_eq!(states(check()), ["src/cart.py#total changed"]);

    shop.ok("confirm ops.heron");
    shop.commit();
    ci.git_cmd("pull -q").cwd(ci.home.join("build")).ok();
    assert_eq!(states(check()), ["src/cart.py#total current"]);
    assert!(!ci.store.exists());
}
