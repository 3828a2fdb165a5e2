//! What may be cited, and how a citation is written.

use super::*;

#[test]
fn each_create_and_revise_takes_citations() {
    let shop = Shop::new();
    for create in [
        "learn Heron",
        "decision log --decision Heron --rationale Why",
        "rule add --text Heron",
        "entity add --name Heron",
        "goal add --name Heron",
        "reminder add --name Heron --in 1d",
    ] {
        let made = shop
            .cmd(create)
            .arg("--domain=ops")
            .arg("--cites=src/cart.py#total,src/cart.py#Cart::add")
            .json();
        assert_eq!(
            column(&made["cites"], "at"),
            ["src/cart.py#total", "src/cart.py#Cart::add"],
            "{create}"
        );
        assert!(text(&made["cites"][0]["repo"]).starts_with("shop@"));
    }
    let cited = |args: &str| shop.cmd(args).json()["cites"].take();
    assert_eq!(
        column(&cited("revise ops.heron --cites src/cart.py#RATE"), "at"),
        ["src/cart.py#RATE"]
    );
    shop.w
        .unchanged(|| shop.ok("revise ops.heron --cites src/cart.py#RATE"));
    assert_eq!(
        column(&cited("learn Heron --domain ops --cites src/cart.py"), "at"),
        ["src/cart.py#RATE", "src/cart.py"]
    );
    assert_eq!(cited("revise ops.heron --cites ''"), Value::Null);
    shop.w.assert_never_committed(shop.w.home.to_str().unwrap());
}

#[test]
fn a_path_may_start_at_the_folder_or_the_root_or_be_absolute() {
    let shop = Shop::new();
    let absolute = format!("{}#total", shop.root.join("src/cart.py").display());
    for given in [
        "cart.py#total",
        "./cart.py#total",
        "src/cart.py#total",
        "../src/cart.py#total",
        r"src\cart.py#total",
        &absolute,
    ] {
        let made = shop
            .cmd("learn Heron --domain ops --cites")
            .arg(given)
            .cwd(shop.root.join("src"))
            .json();
        assert_eq!(
            column(&made["cites"], "at"),
            ["src/cart.py#total"],
            "{given}"
        );
    }
}

#[test]
fn what_cannot_be_cited_is_refused_with_the_reason() {
    let shop = Shop::new();
    shop.write("logo.png", b"\x89PNG\0\0");
    shop.write("dump.sql", "x".repeat(3 << 20));
    shop.write(
        "broken.py",
        "def fine():\n    return 1\n\ndef total(:\n    return ]\n",
    );
    fs::write(shop.w.home.join("outside.py"), "def total(): pass\n").unwrap();
    for (given, facts) in [
        ("src/crat.py", &["does not exist", "src/cart.py"][..]),
        ("cart.py", &["src/cart.py"]),
        (
            "src/cart.py#totl",
            &["no symbol totl", "did you mean total"],
        ),
        ("src/cart.py#Cart.total", &["no symbol", "total"]),
        (
            "src/cart.py#add",
            &["src/cart.py#Cart.add", "src/cart.py#Wishlist.add"],
        ),
        ("../outside.py", &["inside the repository"]),
        (".git/config", &["outside"]),
        ("src", &["folder"]),
        ("logo.png", &["binary"]),
        ("dump.sql", &["2 MiB"]),
        ("broken.py#total", &["does not parse at line 4"]),
    ] {
        let out = shop.refused(&format!("learn Heron --domain ops --cites '{given}'"));
        for fact in facts {
            out.warns(fact);
        }
    }
    shop.cite("Heron", "broken.py#fine");
    shop.w
        .refused("learn Tern --cites outside.py")
        .warns("no code repository");
}

#[cfg(unix)]
#[test]
fn nothing_outside_the_repository_is_read() {
    use crate::world::symlink;
    let shop = Shop::new();
    shop.cite("Heron", "src/cart.py#total");
    // memrepo must not open this named pipe, since that would hang.
    shop.w.program("mkfifo", "pipe.py").ok();
    fs::write(shop.w.home.join("cart.py"), CART).unwrap();
    symlink("../pipe.py", shop.root.join("link.py")).unwrap();
    symlink("..", shop.root.join("up")).unwrap();
    for given in ["link.py", "up/cart.py#total"] {
        shop.cmd("learn Tern --cites")
            .arg(given)
            .run_or_give_up()
            .exited(1)
            .warns("repository");
    }
    fs::remove_file(shop.root.join("src/cart.py")).unwrap();
    symlink("../../cart.py", shop.root.join("src/cart.py")).unwrap();
    let pipe = shop.w.home.join("pipe.py");
    let cites = format!(
        "cites: [{{at: ../pipe.py, hash: a}}, {{at: {}, hash: a}}, {{at: link.py, hash: a}}]",
        pipe.display()
    );
    shop.w
        .write("ops/typed.md", format!("---\n{cites}\n---\nTyped\n"));
    let found = shop.cmd("check --json").run_or_give_up().exited(0).json();
    assert_eq!(column(&found, "state"), ["unknown"; 4]);
}

#[test]
fn in_another_language_a_citation_covers_the_file_and_is_blind_to_white_space() {
    let shop = Shop::new();
    shop.write("tax.c", "int rate(void) { return 19; }\nint other;\n");
    shop.ok("learn Heron --domain ops --cites tax.c#rate,tax.c")
        .warns("whole file");
    shop.refused("learn Tern --cites tax.c#price")
        .warns("no symbol price");
    shop.write(
        "tax.c",
        "\u{feff}int rate(void)\r\n{\r\n\treturn 19;\r\n}\r\n\r\nint other;",
    );
    assert_eq!(shop.states(), ["tax.c current", "tax.c#rate current"]);
    shop.replace("tax.c", "other", "more");
    assert_eq!(shop.states(), ["tax.c changed", "tax.c#rate changed"]);
}

#[test]
fn a_vault_s_own_cites_stay_as_they_are_and_raise_no_alarm() {
    let shop = Shop::new();
    let values = [
        "[Smith 2020]",
        "smith2020",
        "['[[Smith 2020]]']",
        "['doi:10.1000/a.b', 'https://example.invalid/a.pdf']",
        "[{author: Smith}]",
        "12",
    ];
    for (number, value) in values.iter().enumerate() {
        let (path, line) = (format!("papers/p{number}.md"), format!("cites: {value}\n"));
        shop.w.write(&path, format!("---\n{line}---\nA paper\n"));
        shop.ok(&format!("revise {path} --tags read"));
        shop.refused(&format!("revise {path} --cites src/cart.py"))
            .warns("of its own");
        shop.w.unchanged(|| shop.ok(&format!("confirm {path}")));
        assert!(shop.w.read(&path).contains(&line));
    }
    assert_eq!(shop.states(), [""; 0]);
    shop.ok("recall smith").prints("papers.p0");
    shop.w.write(
        "papers/file.md",
        "---\ncites: [smith2020.pdf]\n---\nA paper\n",
    );
    assert_eq!(shop.states(), ["smith2020.pdf unknown"]);
    shop.ok("recall paper").omits("out of date");
}

#[test]
fn citations_typed_by_hand_are_checked_and_confirm_gives_them_hashes() {
    let shop = Shop::new();
    shop.w.write("ops/typed.md", "\u{feff}---\r\nCites:\r\n  - ./src/cart.py#total\r\n  - src/cart.py#Cart.clear\r\n---\r\nTyped\r\n");
    shop.replace("src/cart.py", "item.price", "item.cost");
    assert_eq!(
        shop.states(),
        [
            "src/cart.py#Cart.clear current",
            "src/cart.py#total current"
        ]
    );
    shop.replace("src/cart.py", "def clear", "def empty");
    assert_eq!(shop.states()[0], "src/cart.py#Cart.clear gone");
    shop.replace("src/cart.py", "def empty", "def clear");
    shop.ok("confirm ops/typed.md");
    shop.replace("src/cart.py", "item.cost", "item.price");
    assert_eq!(shop.states()[1], "src/cart.py#total changed");
}
