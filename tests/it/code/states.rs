//! Current, moved, changed, gone and unknown, and what `confirm` makes of each.

use super::*;

const TOTAL: &str = "def total(items):\n    return sum(item.price for item in items)\n";

fn cited() -> Shop {
    let shop = Shop::new();
    shop.cite("Heron", "src/cart.py#total");
    shop
}

#[test]
fn only_an_edit_of_the_symbol_itself_changes_it() {
    let shop = cited();
    shop.replace("src/cart.py", "RATE = 19", "RATE = 7\n\n# Sums up.");
    shop.replace(
        "src/cart.py",
        "    return sum",
        "    # In cents.\n    return sum",
    );
    shop.replace("src/cart.py", "\n", "\r\n");
    assert_eq!(shop.states(), ["src/cart.py#total current"]);
    shop.w.unchanged(|| shop.ok("confirm ops.heron"));

    shop.replace("src/cart.py", "item.price", "item.cost");
    let commits = shop.w.commits();
    shop.cmd("check")
        .exits(1)
        .prints("ops.heron\n  src/cart.py#total has changed")
        .warns("memrepo confirm");
    assert_eq!(shop.w.commits(), commits, "a state was written");
    shop.ok("confirm ops.heron");
    assert_eq!(shop.states(), ["src/cart.py#total current"]);
    shop.git("checkout -q .");
    assert_eq!(shop.states(), ["src/cart.py#total changed"]);
}

#[test]
fn a_symbol_is_followed_to_another_file_whether_that_is_committed_or_not() {
    let shop = cited();
    shop.replace("src/cart.py", TOTAL, "");
    shop.write("lib/other.py", TOTAL.replace("price", "weight"));
    assert_eq!(shop.states(), ["src/cart.py#total gone"]);
    shop.refused("confirm ops.heron").warns("--cites");
    shop.write("lib/sums.py", TOTAL);
    let moved = ["src/cart.py#total moved lib/sums.py#total"];
    assert_eq!(shop.states(), moved);
    shop.commit();
    assert_eq!(shop.states(), moved);
    shop.ok("confirm ops.heron");
    assert_eq!(shop.states(), ["lib/sums.py#total current"]);
}

#[test]
fn a_file_is_followed_through_renames_and_edits() {
    let shop = Shop::new();
    shop.cite(
        "Heron",
        "src/cart.py#total,src/cart.py#Cart.add,src/cart.py",
    );
    fs::rename(
        shop.root.join("src/cart.py"),
        shop.root.join("src/basket.py"),
    )
    .unwrap();
    assert_eq!(shop.states()[0], "src/cart.py moved src/basket.py");
    shop.commit();
    shop.git("mv src lib");
    shop.replace("lib/basket.py", "append", "extend");
    for _ in 0..2 {
        assert_eq!(
            shop.states(),
            [
                "src/cart.py changed lib/basket.py",
                "src/cart.py#Cart.add changed lib/basket.py#Cart.add",
                "src/cart.py#total moved lib/basket.py#total",
            ]
        );
        shop.git("add -A");
        shop.git("commit -q --allow-empty -m Move");
    }
    shop.git("rm -q lib/basket.py");
    assert!(shop.states().iter().all(|state| state.ends_with(" gone")));
}

#[test]
fn a_file_in_the_middle_of_an_edit_is_no_alarm() {
    let shop = cited();
    for content in [&b"def total(items:\n    return sum(["[..], b"\0\0"] {
        shop.write("src/cart.py", content);
        assert_eq!(shop.states(), ["src/cart.py#total unknown"]);
    }
    shop.ok("check").prints("binary");
}

#[test]
fn what_is_kept_from_one_check_to_the_next_never_hides_an_edit() {
    let shop = cited();
    shop.cite("Tern", "src/cart.py#Cart.clear");
    shop.replace("src/cart.py", TOTAL, "");
    // A verdict is cached only for a file that has not changed in the last moments.
    std::thread::sleep(std::time::Duration::from_millis(2100));
    for _ in 0..2 {
        assert_eq!(
            shop.states(),
            ["src/cart.py#Cart.clear current", "src/cart.py#total gone"]
        );
    }
    shop.write("sums.py", TOTAL);
    assert_eq!(shop.states()[1], "src/cart.py#total moved sums.py#total");
    shop.replace("src/cart.py", "items = []", "items = ()");
    assert_eq!(shop.states()[0], "src/cart.py#Cart.clear changed");
    for cache in fs::read_dir(shop.w.path(".git/memrepo/code")).unwrap() {
        fs::write(cache.unwrap().path(), "Damaged ".repeat(1000)).unwrap();
    }
    assert_eq!(
        shop.states(),
        [
            "src/cart.py#Cart.clear changed",
            "src/cart.py#total moved sums.py#total"
        ]
    );
}

#[test]
fn since_names_only_what_the_branch_puts_in_doubt() {
    let shop = cited();
    shop.write("docs/old.md", "Old\n");
    shop.write("docs/older.md", "Older\n");
    shop.commit();
    shop.cite(
        "Tern",
        "src/cart.py#Cart.add,src/cart.py#Cart.clear,src/cart.py#RATE",
    );
    shop.ok("learn 'See docs/old.md and docs/older.md' --domain ops");
    shop.replace("src/cart.py", "item.price", "item.cost");
    shop.git("rm -q docs/older.md");
    shop.commit();
    shop.git("branch feature");
    shop.replace("src/cart.py", "RATE = 19", "RATE = 7");
    shop.commit();
    shop.git("checkout -q feature");
    assert_eq!(states(shop.cmd("check --since main")), [""; 0]);

    shop.replace("src/cart.py", "append", "extend");
    shop.commit();
    shop.git("rm -q docs/old.md");
    assert_eq!(
        states(shop.cmd("check --since main")),
        ["docs/old.md gone", "src/cart.py#Cart.add changed"]
    );
    for revision in ["nowhere", "--output=x"] {
        shop.cmd("check")
            .arg(format!("--since={revision}"))
            .exits(1)
            .warns("not a revision");
    }
}

#[test]
fn audit_and_review_include_them_until_they_are_settled() {
    let shop = cited();
    shop.cite("Tern", "src/cart.py#total");
    shop.cite("Skua", "src/cart.py#total");
    shop.replace("src/cart.py", "item.price", "item.cost");
    shop.ok("forget ops.tern --reason Old");
    shop.ok("learn Gull --domain ops --supersedes ops.skua");
    assert_eq!(
        column(&shop.cmd("audit stale").json(), "rule"),
        ["code_changed"]
    );
    assert_eq!(column(&shop.cmd("review").json(), "slug"), ["ops.heron"]);
    for args in ["audit stale", "review"] {
        shop.ok(args).prints("src/cart.py#total has changed");
    }
    shop.w.unchanged(|| shop.ok("review --keep-all"));
    shop.ok("confirm ops.heron");
    shop.ok("review").prints("Nothing waits");
    shop.ok("check");
}

#[test]
fn deleted_code_has_not_moved_to_a_copy_that_was_there_before() {
    let shop = Shop::new();
    shop.write("src/copy.py", CART);
    shop.commit();
    shop.cite("Heron", "src/cart.py#total");
    shop.replace("src/cart.py", "def total", "def sum_up");
    assert_eq!(shop.states(), ["src/cart.py#total gone"]);
    shop.git("rm -qf src/cart.py");
    shop.commit();
    assert_eq!(shop.states(), ["src/cart.py#total gone"]);
}
