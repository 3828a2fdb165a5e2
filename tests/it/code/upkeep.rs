//! What keeps the review list short: moves of code that need no warning, and doubts that are settled at once.

use super::*;

fn reasons(shop: &Shop) -> Vec<String> {
    let list = shop.cmd("review").json();
    let line = |one: &Value| {
        format!(
            "{} {}",
            text(&one["slug"]),
            column(&one["reasons"], "reason").join(" ")
        )
    };
    list.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn after_a_month_review_lists_just_what_is_still_in_doubt() {
    let mut shop = Shop::new();
    shop.write("src/car.py", "def drive():\n    return 1\n");
    shop.write("src/tax.py", "def rate():\n    return 19\n");
    shop.commit();
    let mut on_day = |day: u32, calls: &dyn Fn(&mut Mcp)| {
        shop.w
            .set("MEMREPO_NOW", format!("2026-04-{day:02}T09:00:00Z"));
        calls(&mut Mcp::connect(shop.cmd("mcp")));
        let start = shop.agent().start().context;
        assert!(
            !(start.contains("arcade") && start.contains("Rapier")),
            "{start}"
        );
        start
    };
    let first = on_day(1, &|mcp| {
        mcp.call(
            "remember",
            json!({"label": "Car driving is arcade kinematic", "cites": "src/car.py"}),
        );
        mcp.call(
            "remember",
            json!({"label": "Totals are summed in cents", "cites": "src/cart.py#total"}),
        );
        let unrelated = mcp.call(
            "remember",
            json!({"label": "Tax is one flat rate", "cites": "src/tax.py#rate"}),
        );
        assert_eq!(unrelated["possible_duplicates"], json!([]));
    });
    assert!(
        first.contains("[shop.car-driving-is-arcade-kinematic] 2026-04-01"),
        "{first}"
    );
    on_day(8, &|mcp| {
        let repeat = mcp.call(
            "remember",
            json!({"label": "Sum order totals as integer cents"}),
        );
        assert_eq!(
            column(&repeat["possible_duplicates"], "id"),
            ["shop.totals-are-summed-in-cents"]
        );
        assert!(text(&repeat["next_step"]).contains("merge_into"));
        let merged = mcp.call(
            "revise",
            json!({"id": repeat["node"]["id"], "merge_into": "shop.totals-are-summed-in-cents"}),
        );
        assert!(text(&merged["description"]).contains("integer cents"));
    });
    on_day(15, &|mcp| {
        let reversal = mcp.call(
            "remember",
            json!({"label": "Vehicles are Rapier dynamic bodies", "cites": "src/car.py#drive"}),
        );
        let old = column(&reversal["possible_duplicates"], "id");
        assert_eq!(old, ["shop.car-driving-is-arcade-kinematic"]);
        mcp.call("connect", json!({"from_memory": reversal["node"]["id"], "to_memory": old[0], "relationship": "supersedes"}));
    });
    assert_eq!(reasons(&shop).len(), 3);
    shop.ok("review --keep-all");
    shop.git("mv src lib");
    shop.commit();
    shop.ok("review").prints("Nothing waits");

    shop.replace("lib/tax.py", "19", "7");
    shop.commit();
    assert_eq!(reasons(&shop), ["shop.tax-is-one-flat-rate code_changed"]);
    assert_eq!(shop.cmd("status").json()["to_review"], 1);
    shop.ok("review")
        .prints("    -     return 19\n    +     return 7\n");
    shop.ok("review --keep-all")
        .warns("1 memory left")
        .omits("Nothing waits");
    shop.agent()
        .start()
        .says(&["Tax is one flat rate (decision) (its code has changed)"])
        .omits("arcade");

    shop.w.set("MEMREPO_NOW", "2026-04-30T09:00:00Z");
    let updated = || shop.cmd("show shop.tax-is-one-flat-rate").json()["updated"].clone();
    let before = updated();
    shop.ok("confirm shop.tax-is-one-flat-rate");
    assert_eq!((updated(), reasons(&shop)), (before, vec![]));
}

#[test]
fn a_move_is_no_warning_and_agents_and_triggers_follow_it() {
    let shop = Shop::new();
    shop.cite("Heron", "src/cart.py#total");
    shop.ok("rule add Otter --path 'src/**/*.py'");
    shop.ok("rule add Stoat --path src/cart.py");
    shop.git("mv src lib");
    shop.commit();
    let moved = "src/cart.py#total has moved to lib/cart.py#total";
    shop.agent()
        .edit("lib/cart.py")
        .brings(&["shop.otter", "shop.stoat", "ops.heron"])
        .says(&[moved])
        .omits("Check before");
    shop.agent().edit("docs/cart.py").is_silent();
    shop.ok("recall heron").omits("out of date");
    shop.ok("check").prints(moved);
    let node = Mcp::connect(shop.cmd("mcp")).prose("recall", json!({"id": "ops.heron"}));
    assert!(
        node.contains(moved) && !node.contains("code_changes"),
        "{node}"
    );
}

#[test]
fn a_change_is_shown_also_some_commits_later() {
    let shop = Shop::new();
    shop.cite("Heron", "src/cart.py#total");
    for (old, new) in [("item.price", "item.cost"), ("RATE = 19", "RATE = 7")] {
        shop.replace("src/cart.py", old, new);
        shop.commit();
    }
    let lines = [
        "-     return sum(item.price for item in items)",
        "+     return sum(item.cost for item in items)",
    ];
    shop.agent().edit("src/cart.py").says(&lines).omits("RATE");
    for out in [shop.ok("show ops.heron"), shop.cmd("check").exits(1)] {
        out.prints(lines[0]).prints(lines[1]);
    }
}

#[test]
fn an_agent_is_asked_once_to_mend_what_its_own_edits_have_changed() {
    let shop = Shop::new();
    for (name, symbol) in [("Heron", "total"), ("Otter", "Cart.add"), ("Stoat", "RATE")] {
        shop.cite(name, &format!("src/cart.py#{symbol}"));
    }
    shop.replace("src/cart.py", "RATE = 19", "RATE = 7");
    shop.commit();
    let agent = shop.agent();
    let edit_and_stop = |old, new| {
        agent.edit("src/cart.py");
        shop.replace("src/cart.py", old, new);
        agent.send("stop", "Stop", json!({}))
    };
    edit_and_stop("import math", "import os").is_silent();
    edit_and_stop("item.price", "item.cost")
        .brings(&["ops.heron"])
        .says(&["`remember`", "`revise`", "src/cart.py#total has changed"]);
    edit_and_stop("append", "extend").is_silent();
}

#[test]
fn code_on_another_branch_is_not_gone_until_this_one_has_had_it() {
    let shop = Shop::new();
    shop.git("switch -qc refunds");
    shop.write("src/refund.py", "def refund():\n    pass\n");
    shop.replace("src/cart.py", "RATE = 19", "RATE = 19\nFEE = 2");
    shop.commit();
    shop.cite("Heron", "src/refund.py#refund,src/cart.py#FEE");
    shop.git("switch -q main");
    assert_eq!(
        shop.states(),
        ["src/cart.py#FEE unknown", "src/refund.py#refund unknown"]
    );
    shop.ok("check").prints("only on the branch refunds");
    shop.git("merge -q --squash refunds");
    shop.git("commit -qm Refunds");
    shop.git("rm -q src/refund.py");
    shop.replace("src/cart.py", "FEE = 2", "");
    shop.commit();
    assert_eq!(
        shop.states(),
        ["src/cart.py#FEE gone", "src/refund.py#refund gone"]
    );
}

#[test]
fn code_outside_a_sparse_checkout_is_not_gone() {
    let shop = Shop::new();
    shop.write("docs/a.txt", "A");
    shop.commit();
    shop.ok("learn 'See src/cart.py and src/' --cites src/cart.py#total");
    shop.ok("rule add Otter --path 'src/*.py'");
    shop.git("sparse-checkout set docs");
    let states = shop.states();
    assert!(
        states.len() > 1 && states.iter().all(|state| state.ends_with(" unknown")),
        "{states:?}"
    );
}

#[test]
fn a_submodule_is_unknown_where_it_is_not_checked_out_and_its_bump_is_a_change() {
    let shop = Shop::new();
    shop.w.program("git", "clone -q shop lib").ok();
    shop.git("-c protocol.file.allow=always submodule add -q ../lib vendor/lib");
    shop.commit();
    shop.cite("Heron", "vendor/lib/src/cart.py#total");
    shop.git("worktree add -q ../fresh");
    assert_eq!(
        states(shop.cmd("check").cwd(shop.w.home.join("fresh"))),
        ["vendor/lib/src/cart.py#total unknown"]
    );
    shop.replace("vendor/lib/src/cart.py", "item.price", "item.cost");
    shop.git("-C vendor/lib commit -qam Cost");
    shop.commit();
    assert_eq!(
        states(shop.cmd("check --since HEAD~1")),
        ["vendor/lib/src/cart.py#total changed"]
    );
}

#[test]
fn in_yaml_nesting_is_a_change_and_the_width_of_indentation_is_not() {
    let shop = Shop::new();
    shop.write("ci.yml", "a:\n  b: 1\n  c: 2\n");
    shop.cite("Heron", "ci.yml");
    shop.write("ci.yml", "a:\r\n\r\n    b: 1\r\n    c: 2\r\n");
    assert_eq!(shop.states(), ["ci.yml current"]);
    shop.write("ci.yml", "a:\n  b: 1\nc: 2\n");
    assert_eq!(shop.states(), ["ci.yml changed"]);
    // A hash of only twelve digits lacks the part that covers the nesting.
    let memory = shop.cmd("show ops.heron").json();
    let (path, hash) = (text(&memory["path"]), text(&memory["cites"][0]["hash"]));
    shop.w
        .write(path, shop.w.read(path).replace(hash, &hash[..12]));
    assert_eq!(shop.states(), ["ci.yml current"]);
}

#[test]
fn among_many_files_with_a_name_a_read_still_finds_where_a_function_went() {
    let shop = Shop::new();
    (0..320).for_each(|n| {
        shop.write(
            &format!("many/f{n}.py"),
            format!("def total():\n    return {n}\n"),
        )
    });
    shop.commit();
    shop.cite("Heron", "src/cart.py#total");
    shop.write("src/sums.py", CART);
    shop.write("src/cart.py", "RATE = 19\n");
    shop.commit();
    shop.ok("show ops.heron")
        .prints("has moved to src/sums.py#total");
}

#[test]
fn a_shown_change_has_no_secret_and_gone_code_is_not_offered_for_confirming() {
    let (shop, token) = (Shop::new(), crate::world::fake_token());
    shop.write("conf.yml", "port: 1\n");
    shop.commit();
    shop.cite("Heron", "conf.yml");
    shop.write("conf.yml", format!("port: 1\ntoken: {token}\n"));
    shop.agent()
        .edit("conf.yml")
        .says(&["+ token: [secret]"])
        .omits(&token);
    shop.git("rm -qf conf.yml");
    assert_eq!(reasons(&shop), ["ops.heron code_gone"]);
    shop.ok("review").omits("confirm");
}

#[test]
fn an_edit_after_a_rename_is_asked_about_and_a_fresh_repeat_renews_the_citation() {
    let mut shop = Shop::new();
    shop.cite("Heron", "src/cart.py#total");
    shop.cite("Otter", "src/cart.py#RATE");
    shop.replace("src/cart.py", "19", "7");
    shop.w.set("MEMREPO_NOW", crate::world::LATER);
    shop.cite("Stoat", "src/cart.py#RATE");
    shop.ok("merge ops.stoat --into ops.otter");
    assert_eq!(
        shop.states(),
        ["src/cart.py#RATE current", "src/cart.py#total current"]
    );
    shop.git("mv src lib");
    shop.commit();
    let agent = shop.agent();
    agent.edit("lib/cart.py");
    shop.replace("lib/cart.py", "item.price", "item.cost");
    agent.send("stop", "Stop", json!({})).brings(&["ops.heron"]);
    shop.w
        .ok("review")
        .warns("only checked inside its repository");
}
