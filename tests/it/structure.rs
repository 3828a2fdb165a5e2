//! Holds the source to the rules in `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The top-level modules, in layers. A module may import only those in later rows.
const ROOMS: [&[&str]; 11] = [
    &["cli", "api"],
    &["agents", "lsp", "web"],
    &["ops"],
    &["stores"],
    &["sessions"],
    &["code", "search"],
    &["index"],
    &["store"],
    &["format"],
    &["platform"],
    &["error", "text"],
];

/// A module's path from the crate's root, such as `["ops", "read", "recall"]`.
type Module = Vec<String>;

/// Each module's code, without comments and unit tests.
fn modules() -> BTreeMap<Module, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut modules = BTreeMap::new();
    for file in walkdir::WalkDir::new(&root) {
        let file = file.unwrap().into_path();
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let names = path.iter().map(|name| name.to_str().unwrap().to_owned());
        let module: Module = names.filter(|name| name != "mod").collect();
        let is_skipped = |name: &String| ["lib", "main", "tests"].contains(&name.as_str());
        if file.extension().is_some_and(|end| end == "rs") && !module.iter().any(is_skipped) {
            let text = fs::read_to_string(&file).unwrap();
            let lines = text.lines().take_while(|line| *line != "mod tests {");
            let code = lines.filter(|line| !line.trim().starts_with("//"));
            modules.insert(module, code.collect::<Vec<_>>().join("\n"));
        }
    }
    modules
}

/// Every path with `::` in some code. `a::{b, c}` gives `a::b` and `a::c`.
fn paths(code: &str) -> Vec<Module> {
    let spaced = code
        .replace("::{", " OPEN ")
        .replace("::", " JOIN ")
        .replace('}', " CLOSE ");
    let words = spaced.split(|c: char| !c.is_alphanumeric() && c != '_');
    let (mut paths, mut prefixes, mut joins) = (vec![Module::new()], Vec::new(), false);
    for word in words.filter(|word| !word.is_empty()) {
        match word {
            "OPEN" => prefixes.extend(paths.pop()),
            "CLOSE" => drop(prefixes.pop()),
            "JOIN" => {}
            name if joins => paths.last_mut().unwrap().push(name.into()),
            name => paths.push(
                [
                    prefixes.last().cloned().unwrap_or_default(),
                    vec![name.into()],
                ]
                .concat(),
            ),
        }
        joins = word == "JOIN";
    }
    paths.retain(|path| path.len() > 1);
    paths
}

/// Each module with each other module that it names.
fn imports() -> BTreeSet<(Module, Module)> {
    let (modules, mut imports) = (modules(), BTreeSet::new());
    for (from, code) in &modules {
        for path in paths(code) {
            let mut to = from.clone();
            for name in path {
                match name.as_str() {
                    "crate" => to.clear(),
                    "super" => drop(to.pop()),
                    "self" => {}
                    _ if modules.contains_key(&[&to[..], std::slice::from_ref(&name)].concat()) => {
                        to.push(name)
                    }
                    _ => break,
                }
            }
            imports.extend((to != *from && !to.is_empty()).then(|| (from.clone(), to)));
        }
    }
    assert!(imports.len() > 500, "the imports were not found");
    imports
}

#[test]
fn imports_point_down() {
    let row = |module: &Module| {
        let row = ROOMS
            .iter()
            .position(|rooms| rooms.contains(&module[0].as_str()));
        row.unwrap_or_else(|| panic!("{} is in no row of ROOMS", module[0]))
    };
    let mut imports = imports();
    imports.retain(|(from, to)| from[0] != to[0] && row(from) >= row(to));
    assert!(
        imports.is_empty(),
        "these point up or sideways: {imports:?}"
    );
}

#[test]
fn no_folder_holds_a_circle() {
    // An import counts as an edge between two entries of one folder: the deepest folder that holds both of
    // its ends.
    let between_siblings = |(from, to): (Module, Module)| {
        let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
        [from, to].map(|end| match end.len() > shared {
            true => end[..=shared].join("/"),
            false => end.join("/") + "/mod",
        })
    };
    let mut edges: BTreeSet<_> = imports().into_iter().map(between_siblings).collect();
    // An edge is on no cycle if no edge leads to its start, or none leads on from its end.
    while let Some(loose) = edges.iter().find(|[from, to]| {
        edges.iter().all(|[_, end]| end != from) || edges.iter().all(|[start, _]| start != to)
    }) {
        edges.remove(&loose.clone());
    }
    assert!(edges.is_empty(), "these import each other: {edges:?}");
}
