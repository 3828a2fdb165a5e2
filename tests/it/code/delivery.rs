//! The warning that readers get when cited code has changed, and the memories that a file brings.

use super::*;
use crate::web::Site;

const MARK: &str = "src/cart.py#total has changed";

#[test]
fn a_memory_is_marked_wherever_it_is_read_and_never_hidden() {
    let shop = Shop::new();
    shop.ok("learn 'The checkout total is summed in cents' --cites src/cart.py#total");
    let slug = "shop.the-checkout-total-is-summed-in-cents";
    let (mut mcp, site) = (
        Mcp::connect(shop.cmd("mcp")),
        Site::inside(&shop.w, &shop.root),
    );
    for is_changed in [false, true] {
        if is_changed {
            shop.replace("src/cart.py", "item.price", "item.cost");
        }
        let answers = [
            shop.ok("recall cents").stdout,
            shop.ok("recall cents --json").stdout,
            shop.cmd("show").arg(slug).ok().stdout,
            shop.cmd("show --json").arg(slug).ok().stdout,
            shop.agent().start().context,
            shop.agent()
                .prompt("How is the checkout total summed?")
                .context,
            mcp.prose("recall", json!({"id": slug})),
            mcp.prose("search", json!({"query": "cents"})),
            mcp.prose("search", json!({"query": "cents", "digest": true})),
            mcp.prose("search", json!({"query": "cents", "exact": true})),
            site.get("/search?q=cents").body,
            site.get(&format!("/m/{slug}")).body,
        ];
        for answer in answers {
            assert!(answer.contains("summed in"), "{answer}");
            assert_eq!(
                answer.matches(MARK).count(),
                usize::from(is_changed),
                "{answer}"
            );
        }
    }
    shop.w.ok("recall cents").omits(MARK);
    mcp.call(
        "revise",
        json!({"id": slug, "description": "It sums the costs", "cites": ["src/cart.py#total"]}),
    );
    shop.ok("recall costs").omits(MARK);
}

#[test]
fn many_changes_still_take_one_short_line() {
    let shop = Shop::new();
    shop.cite(
        "Heron",
        "src/cart.py#total,src/cart.py#Cart,src/cart.py#Wishlist,src/cart.py#RATE",
    );
    shop.git("rm -q src/cart.py");
    shop.ok("recall heron").prints(
        "  May be out of date: src/cart.py#total is gone; src/cart.py#Cart is gone; and 2 more\n",
    );
}

#[test]
fn an_agent_cites_and_is_told_of_a_wrong_name() {
    let shop = Shop::new();
    let mut mcp = Mcp::connect(shop.cmd("mcp"));
    mcp.fails(
        "remember",
        json!({"label": "Heron", "cites": "src/cart.py#totl"}),
        "did you mean total",
    );
    mcp.call(
        "remember",
        json!({"label": "Heron", "cites": "src/cart.py#total, src/cart.py#Cart.add"}),
    );
    assert_eq!(
        mcp.call("recall", json!({"id": "shop.heron"}))["node"]["cites"],
        json!(["src/cart.py#total", "src/cart.py#Cart.add"])
    );
}

#[test]
fn opening_a_file_brings_the_memories_that_cite_it_once() {
    let shop = Shop::new();
    shop.cite("Heron", "src/cart.py#total");
    let agent = shop.agent();
    agent.edit("src/other.py").is_silent();
    agent
        .tool("Read", json!({"file_path": shop.root.join("src/cart.py")}))
        .brings(&["ops.heron"]);
    shop.replace("src/cart.py", "item.price", "item.cost");
    agent.edit("src/cart.py").is_silent();
    shop.agent().shell("cat src/cart.py").says(&["Heron", MARK]);

    shop.w.program("git", "init -q blog").ok();
    Agent::new(&shop.w)
        .inside(&shop.w.home.join("blog"))
        .edit("src/cart.py")
        .is_silent();

    shop.git("mv src/cart.py src/basket.py");
    shop.cmd("check").exits(1);
    shop.agent()
        .edit("src/basket.py")
        .says(&["Heron", "moved to src/basket.py"]);
}

#[test]
fn a_file_that_few_memories_mention_brings_them_too() {
    let shop = Shop::new();
    let note = shop.w.learn("ops", "src/cart.py rounds too early");
    shop.agent().edit("src/cart.py").brings(&[&note.slug]);
    for name in ["Heron", "Tern", "Skua"] {
        shop.w
            .learn("ops", &format!("{name} is listed in src/cart.py"));
    }
    shop.agent().edit("src/cart.py").is_silent();
}

#[test]
fn recall_finds_what_is_about_a_file() {
    let shop = Shop::new();
    shop.cite("Heron", "src/cart.py#total");
    shop.ok("decision log --domain ops --decision Tern --rationale 'See src/cart.py'");
    shop.ok("rule add --domain ops --text Skua --path 'src/**'");
    shop.ok("rule add --domain ops --text Gull --path 'docs/**'");
    let found = |args: &str| {
        crate::world::sorted(column(
            &shop.cmd(args).cwd(shop.root.join("src")).json(),
            "slug",
        ))
    };
    assert_eq!(
        found("recall --file cart.py"),
        ["ops.heron", "ops.skua", "ops.tern"]
    );
    assert_eq!(found("recall heron --file src/cart.py"), ["ops.heron"]);
    assert_eq!(found("recall --file README.md"), [""; 0]);
    shop.git("mv src/cart.py basket.py");
    assert_eq!(found("recall --file ../basket.py"), ["ops.heron"]);
    shop.cmd("recall --file ../x.py")
        .exits(1)
        .warns("inside the repository");
}

#[test]
fn a_memory_follows_a_renamed_file_with_no_check_in_between() {
    let shop = Shop::new();
    shop.cite("Heron", "src/cart.py#total");
    shop.git("mv src/cart.py src/basket.py");
    shop.commit();
    shop.agent().edit("src/basket.py").brings(&["ops.heron"]);
}
