//! Finds the definitions in a source file with tree-sitter, and hashes their tokens.

mod definitions;
mod tokens;

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, Parser};

use super::outline::{Definition, Language, Outline};

/// Parses a file and lists its definitions, including the whole file under the empty name. Only those whose
/// name `is_wanted` accepts get a hash. None if parsing takes longer than `time_limit`.
pub fn outline(
    language: Language,
    text: &str,
    time_limit: Duration,
    is_wanted: impl Fn(&[String]) -> bool,
) -> Option<Outline> {
    let grammar = match language {
        Language::Rust => tree_sitter_rust::LANGUAGE,
        Language::Python => tree_sitter_python::LANGUAGE,
        Language::JavaScript => tree_sitter_javascript::LANGUAGE,
        Language::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        Language::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
        Language::Go => tree_sitter_go::LANGUAGE,
    };
    let mut parser = Parser::new();
    parser.set_language(&grammar.into()).ok()?;
    let started = Instant::now();
    let mut in_time = |_: &_| match started.elapsed() < time_limit {
        true => ControlFlow::Continue(()),
        false => ControlFlow::Break(()),
    };
    let options = ParseOptions::new().progress_callback(&mut in_time);
    let mut rest = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut rest, None, Some(options))?;
    let root = tree.root_node();

    // Definitions that share a name are merged into one: overloads, a getter and its setter, or the variants
    // for several systems.
    let mut found = definitions::find(root, text);
    found.sort_by(|a, b| a.0.cmp(&b.0));
    found.insert(0, (Vec::new(), vec![root]));
    let definitions = found.chunk_by(|a, b| a.0 == b.0).map(|group| {
        let (name, nodes) = (
            &group[0].0,
            group.iter().flat_map(|(_, nodes)| nodes.iter().copied()),
        );
        let (start, end) = (
            nodes.clone().map(|node| node.start_byte()).min(),
            nodes.clone().map(|node| node.end_byte()).max(),
        );
        Definition {
            bytes: start.unwrap_or(0)..end.unwrap_or(0),
            hash: is_wanted(name).then(|| tokens::hash(nodes.clone(), text, language)),
            has_error: nodes.clone().any(|node| node.has_error()),
            name: name.clone(),
        }
    });
    Some(Outline {
        definitions: definitions.collect(),
        error_line: error_line(root),
    })
}

fn error_line(root: Node) -> Option<usize> {
    let with_error = |node: &Node<'_>| node.has_error();
    let inward = std::iter::successors(Some(root).filter(with_error), |node| {
        node.children(&mut node.walk()).find(with_error)
    });
    Some(inward.last()?.start_position().row + 1)
}
