//! `export`, and the `import jsonl` that reads it back.

use super::*;
use crate::world::symlink;

const IMPORT: &str = "import jsonl old/lines.jsonl";

pub fn source(w: &World, texts: &[&str]) -> &'static str {
    let line = |(n, words)| json!({"slug": format!("ops.item-{n}"), "kind": "insight", "domain": "ops", "body": words});
    write_lines(w, &texts.iter().enumerate().map(line).collect::<Vec<_>>());
    IMPORT
}

fn write_lines(w: &World, lines: &[Value]) {
    let lines: Vec<_> = lines.iter().map(Value::to_string).collect();
    put(w, "old/lines.jsonl", lines.join("\n") + "\n");
}

/// A store with memories of many shapes, of which `ops.walrus` has been read.
fn varied() -> World {
    let w = World::new();
    for args in [
        "learn Walrus --domain ops --tags 1.10,no --entity Gateway",
        "learn Heron --domain ops",
        "decision log --domain web --decision 'Cache: off #1' --rationale 'It lied'",
        "connect ops.walrus led_to ops.heron --because 'One\ntwo'",
        "forget ops.heron --reason Flown",
        "domain create --name 'Data Platform' --keyword etl",
        "reminder add --name Renew --due 2026-05-01",
    ] {
        w.ok(args);
    }
    let by_hand =
        "\u{feff}---\r\n# a comment\r\nowner: 'team'\r\nfile: own key\r\n---\r\n[[ops.walrus]]";
    w.write("web/deep/By Hand.md", by_hand);
    w.write("plain.md", "# Größe 東京\n\u{2028}\u{1b}[0m\n\n");
    w.write("web/broken.md", "---\ntitle: \"half open\n---\nText\n");
    w.git_commit();
    w.ok("recall walrus");
    w
}

fn memory_files(w: &World) -> BTreeMap<String, Vec<u8>> {
    let mut files = w.files();
    files.retain(|path, _| path.ends_with(".md") && path != "README.md");
    files
}

#[test]
fn an_export_is_every_memory_by_path_with_its_exact_file() {
    let w = varied();
    let lines = w.unchanged(|| exported(&w));
    let paths = column(&json!(lines), "path");
    assert_eq!(paths, memory_files(&w).into_keys().collect::<Vec<_>>());
    for line in &lines {
        assert_eq!(
            line["file"],
            w.read(text(&line["path"])).trim_start_matches('\u{FEFF}')
        );
        let shown = show(&w, slug(line));
        for key in [
            "kind", "title", "domain", "body", "why", "tags", "edges", "archived",
        ] {
            assert_eq!(line[key], shown[key], "`{key}` of {line}");
        }
    }
    let read = lines.iter().find(|line| slug(line) == "ops.walrus");
    assert_eq!(read.unwrap()["last_read"], "2026-03-12");
    assert_eq!(lines[0].get("last_read"), Some(&Value::Null));
    assert_eq!(w.ok("export --json").stdout, w.ok("export").stdout);
}

#[test]
fn an_empty_store_exports_nothing_and_nothing_imports_as_nothing() {
    let w = World::new();
    assert_eq!(w.ok("export").stdout, "");
    idle(&w, "import jsonl -");
}

#[test]
fn an_export_read_into_an_empty_store_gives_the_same_lines_and_files() {
    let (old, new) = (varied(), World::new());
    let lines = old.ok("export").stdout;
    let report = new.cmd("import jsonl -").stdin(&lines).json();
    assert_eq!(items(&report["added"]).len(), lines.lines().count());
    new.assert_clean();
    assert_eq!(new.ok("export").stdout, lines);
    assert_eq!(memory_files(&new), memory_files(&old));

    for w in [&old, &new] {
        put(w, "old/lines.jsonl", &lines);
        assert_eq!(idle(w, IMPORT)["unchanged"], lines.lines().count());
    }
}

#[test]
fn a_utf16_memory_survives_the_round_trip() {
    let (old, new) = (World::new(), World::new());
    let units = "\u{feff}---\ntitle: Größe\n---\nText\n".encode_utf16();
    old.write(
        "ops/wide.md",
        units.flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    old.git_commit();
    let lines = old.ok("export").stdout;
    new.cmd("import jsonl -").stdin(&lines).ok();
    assert_eq!(show(&new, "ops.wide")["title"], "Größe");
    assert_eq!(new.ok("export").stdout, lines);
}

#[test]
fn a_line_without_a_file_is_built_from_its_keys() {
    let w = World::new();
    let fields = json!({
        "slug": "ops.first-0", "kind": "finding", "title": "Fixed in PR #12: no", "domain": "ops",
        "why": "007", "tags": ["1.10", "no"], "created": "2025-01-01T00:05:00Z",
        "body": "One\n---\nTwo",
    });
    let mut first = fields.clone();
    first["edges"] = json!([{"rel": "led_to", "to": "web.later-1", "because": "It followed"}]);
    let later = json!({"slug": "web.later-1", "domain": "web", "title": "Later", "edges": []});
    write_lines(&w, &[first, later]);
    let report = committed(&w, IMPORT);
    assert_eq!(strings(&report["added"]), ["ops.first-0", "web.later-1"]);
    let memory = show(&w, "ops.first-0");
    assert_fields(&memory, fields);
    assert_eq!(edges(&memory), ["led_to web.later-1"]);
    assert_eq!(memory["edges"][0]["because"], "It followed");
    w.ok("doctor");
}

#[test]
fn the_file_and_its_path_win_over_the_other_keys() {
    let w = World::new();
    let file = "---\nslug: ops.kept\ntitle: From the file\n---\nText";
    let line = json!({"path": "web/a b.md", "file": file, "title": "From a key", "domain": "ops"});
    write_lines(&w, &[line]);
    committed(&w, IMPORT);
    assert_eq!(w.read("web/a b.md"), file);
}

#[test]
fn a_two_line_title_imported_twice_is_one_valid_memory() {
    let w = World::new();
    write_lines(
        &w,
        &[json!({"domain": "ops", "title": "one\ntwo", "body": "Text"})],
    );
    committed(&w, IMPORT);
    idle(&w, IMPORT);
    assert!(
        text(&holding(&w, "Text")["title"])
            .split_whitespace()
            .eq(["one", "two"])
    );
    w.ok("doctor");
}

#[test]
fn a_bad_line_is_skipped_and_named_by_its_number() {
    let w = World::new();
    let good = |body: &str| json!({"domain": "ops", "body": body}).to_string();
    let (first, huge, last) = (
        good("Walrus"),
        good(&"word ".repeat(1 << 20)),
        good("Heron"),
    );
    let lines: [&[u8]; 8] = [
        first.as_bytes(),
        b"",
        b"{\"body\": \"cut off",
        b"[1]",
        b"{}",
        b"{\"body\": \"\xff\"}",
        huge.as_bytes(),
        last.as_bytes(),
    ];
    let report = w
        .cmd("import jsonl -")
        .stdin(lines.join(&b"\r\n"[..]))
        .json();
    let mut numbers = column(&report["skipped"], "source");
    numbers
        .iter_mut()
        .for_each(|source| source.retain(|c| c.is_ascii_digit()));
    assert_eq!(sorted(numbers), ["3", "4", "5", "6", "7"], "{report:#}");
    assert_eq!(memories(&w).len(), 2);
}

#[test]
fn a_path_that_is_not_a_memorys_place_in_the_store_is_skipped() {
    let w = World::new();
    let outside = w.home.join("outside");
    fs::create_dir(&outside).unwrap();
    symlink(&outside, w.path("linked")).unwrap();
    w.git_commit();
    let absolute = outside.join("a.md");
    let paths = [
        "../outside/a.md",
        "ops/../../outside/a.md",
        absolute.to_str().unwrap(),
        "linked/a.md",
        ".git/a.md",
        "ops/.GIT/a.md",
        ".memrepo/config.toml",
        "ops/.gitattributes",
        "ops/script.sh",
        "README.md",
        "ops/nul\0.md",
    ];
    let mut lines = paths
        .map(|path| json!({"path": path, "file": "Misplaced\n"}))
        .to_vec();
    lines.push(json!({"path": "ops/good.md", "file": "Walrus\n"}));
    write_lines(&w, &lines);
    let report = committed(&w, IMPORT);
    assert_eq!(report["added"], json!(["ops.good"]));
    assert_eq!(items(&report["skipped"]).len(), paths.len(), "{report:#}");
    assert!(!stored(&w, "Misplaced") && !w.path(".git/a.md").exists());
    assert!(files_in(&outside).is_empty());
}

#[test]
fn a_slug_or_domain_cannot_lead_out_of_the_store() {
    let w = World::new();
    let lines = [
        json!({"slug": "../../outside/a", "domain": "ops", "body": "Walrus"}),
        json!({"slug": "ops.b", "domain": "../outside", "body": "Heron"}),
    ];
    write_lines(&w, &lines);
    let report = w.json(IMPORT);
    assert_eq!(memories(&w).len() + items(&report["skipped"]).len(), 2);
    assert!(!w.home.join("outside").exists());
    w.assert_clean();
}

#[test]
fn a_slug_or_path_that_is_taken_is_never_overwritten_or_doubled() {
    let w = World::new();
    let mine = w.learn("ops", "Walrus");
    let before = w.read(&mine.path);
    let lines = [
        json!({"path": mine.path, "file": "---\nslug: ops.other\n---\nHeron\n"}),
        json!({"path": "web/a.md", "file": "---\nslug: ops.walrus\n---\nOtter\n"}),
        json!({"slug": "ops.twice", "domain": "ops", "body": "Badger"}),
        json!({"slug": "ops.twice", "domain": "ops", "body": "Marten"}),
    ];
    write_lines(&w, &lines);
    let report = committed(&w, IMPORT);
    assert_eq!(w.read(&mine.path), before);
    let arrived = ["Heron", "Otter", "Badger", "Marten"]
        .iter()
        .filter(|words| stored(&w, words));
    assert_eq!(
        arrived.count() + items(&report["skipped"]).len(),
        4,
        "{report:#}"
    );
    w.ok("doctor");
}

#[test]
fn an_import_may_hold_more_than_a_batch() {
    let w = World::new();
    source(&w, &["Text"; 10_001]);
    let plan = w.json(&format!("{IMPORT} --dry-run"));
    assert_eq!(items(&plan["added"]).len(), 10_001);
}

#[test]
fn a_json_array_is_refused_with_the_way_to_convert_it() {
    let w = World::new();
    put(
        &w,
        "all.json",
        "[\n  {\n    \"body\": \"Walruses dive\"\n  }\n]\n",
    );
    w.refused("import jsonl all.json").warns("jq");
}
