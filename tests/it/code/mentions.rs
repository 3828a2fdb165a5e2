//! Paths that a memory only mentions, and patterns under `paths`.

use super::*;

#[test]
fn a_path_is_found_however_it_is_written() {
    let shop = Shop::new();
    let texts = [
        "See `src/cart.py`.",
        "See [the cart](src/cart.py#L10)",
        "It is in src/cart.py.",
        "At ./src/cart.py:12:3, again",
        "(**src/cart.py**)",
        r"In src\cart.py",
        "Run src/cart.py::total",
        "Read @src/cart.py",
        "```sh\npython \"src/cart.py\"\n```",
    ];
    texts
        .iter()
        .for_each(|text| drop(shop.w.learn("ops", text)));
    shop.w.decide("ops", "Sum late", "src/cart.py rounds");
    assert_eq!(shop.states(), ["src/cart.py current"; 10]);
    shop.git("rm -q src/cart.py");
    assert_eq!(shop.states(), ["src/cart.py gone"; 10]);
    shop.commit();
    assert_eq!(shop.states(), ["src/cart.py gone"; 10]);
}

#[test]
fn an_address_an_example_or_another_repository_s_file_is_never_an_alarm() {
    let shop = Shop::new();
    for path in ["setup.py", "local.json", "client/server/a.py"] {
        shop.write(path, path);
    }
    shop.commit();
    shop.git("rm -qr src setup.py local.json client");
    shop.write("pkg/setup.py", "Another one altogether");
    shop.write(".gitignore", "local.json\n");
    shop.commit();
    for text in [
        "https://example.invalid/team/shop/blob/main/src/cart.py",
        "https://example.invalid/view?file=src/cart.py",
        "Such as path/to/file.py or src/example.py, e.g. self.name",
        "../other/src/cart.py, other/src/cart.py, team/other:src/cart.py, /src/cart.py and ~/src/cart.py",
        "src/cart.py.bak, src/cart.pyc and src/*.py",
        "A client/server design with setup.py and local.json",
    ] {
        shop.w.learn("ops", text);
    }
    shop.w.learn("blog", "The bug is in src/cart.py");
    shop.w
        .ok("domain add-trigger --domain blog --repo example.invalid/team/blog --path 'src/**'");
    assert_eq!(shop.states(), [""; 0]);
    assert_eq!(states(shop.w.cmd("check")), [""; 0]);
}

#[test]
fn confirm_follows_a_move_in_the_text_and_accepts_a_removal() {
    let shop = Shop::new();
    shop.write("old.sh", "echo old\n");
    shop.commit();
    let note = shop.w.learn(
        "ops",
        "`src/cart.py:3` in src/ replaces old.sh, unlike my/src/cart.py.",
    );
    shop.git("mv src lib");
    shop.git("rm -q old.sh");
    shop.commit();
    assert_eq!(
        shop.states(),
        [
            "old.sh gone",
            "src/ moved lib/",
            "src/cart.py moved lib/cart.py"
        ]
    );
    let confirmed = shop.cmd("confirm").arg(&note.slug).json();
    assert_eq!(
        text(&confirmed["body"]),
        "`lib/cart.py:3` in lib/ replaces old.sh, unlike my/src/cart.py."
    );
    assert_eq!(
        shop.states(),
        ["lib/ current", "lib/cart.py current", "old.sh current"]
    );
    shop.w
        .unchanged(|| shop.cmd("confirm").arg(&note.slug).ok());
}

#[test]
fn a_pattern_that_matched_once_is_reported_with_its_new_place() {
    let shop = Shop::new();
    for path in ["cri/a.go", "cri/server/b.go", "tools/gen.sh"] {
        shop.write(path, format!("The file {path}\n"));
    }
    shop.commit();
    shop.ok("rule add --domain ops --text Heron --path 'cri/**,future/**,*.py,cri/server'");
    shop.ok("domain add-trigger --domain ops --path 'tools/*.sh'");
    assert!(
        shop.states()
            .iter()
            .all(|state| state.ends_with(" current"))
    );
    fs::create_dir(shop.root.join("internal")).unwrap();
    shop.git("mv cri internal/cri");
    shop.git("rm -qr tools");
    shop.commit();
    assert_eq!(
        shop.states(),
        [
            "*.py current",
            "cri/** moved internal/cri/**",
            "cri/server moved internal/cri/server/",
            "tools/*.sh gone"
        ]
    );
    let reply = || shop.agent().edit("internal/cri/a.go");
    reply().brings(&["ops.heron"]).says(&["has moved"]);
    shop.ok("confirm ops.heron");
    reply().brings(&["ops.heron"]).omits("has moved");
    shop.write("tools/new.sh", "");
    shop.ok("check");
}

#[test]
fn a_text_about_a_move_and_a_memory_for_all_projects_raise_no_alarm() {
    let shop = Shop::new();
    shop.ok("learn 'We renamed src/cart.py to lib/cart.py; leave src/ alone' --domain ops");
    shop.ok("learn 'Keep no src/cart.py anywhere' --domain global");
    shop.ok("rule add --domain global --text Heron --path 'src/**'");
    shop.git("mv src lib");
    shop.commit();
    assert_eq!(shop.states(), ["lib/cart.py current"]);
    assert_eq!(states(shop.cmd("check --since HEAD~")), [""; 0]);
}

#[test]
fn a_folder_that_lost_most_of_its_files_is_gone_and_brackets_may_be_part_of_a_path() {
    let shop = Shop::new();
    for file in ["app/[id]/page.tsx", "app/(shop)/a.tsx", "app/b.tsx"] {
        shop.write(file, file);
    }
    shop.commit();
    shop.ok("learn 'Heron (see `app/[id]/page.tsx`) and [a](app/(shop)/a.tsx)' --domain ops");
    shop.ok("rule add --domain ops --text Tern --path 'app/**'");
    shop.git("mv app/b.tsx src");
    shop.git("rm -rq app");
    shop.commit();
    assert_eq!(
        shop.states(),
        [
            "app/(shop)/a.tsx gone",
            "app/** gone",
            "app/[id]/page.tsx gone"
        ]
    );
}

#[test]
fn a_path_that_is_known_to_be_gone_stays_so_through_new_citations() {
    let shop = Shop::new();
    shop.write("old.txt", "Old");
    shop.commit();
    shop.ok("learn 'Heron old.txt' --domain ops");
    shop.git("rm -q old.txt");
    shop.ok("confirm ops.heron-old-txt")
        .warns("known to be gone");
    shop.ok("revise ops.heron-old-txt --cites src/cart.py");
    shop.ok("check ops.heron-old-txt")
        .prints("old.txt is known to be gone");
}
