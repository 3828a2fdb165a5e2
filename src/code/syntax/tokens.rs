//! Hashes code so that a comment or a formatter changes nothing, and any other edit does.
//!
//! Formatters add and remove brackets, commas and semicolons. So those are left out, and the nesting
//! of the syntax tree stands in for them. Stores hold these hashes: a change here makes citations stale.

use tree_sitter::Node;

use crate::code::outline::{Language, short_digest};

/// The node kinds that appear or disappear when a formatter adds or removes brackets. They do not count as
/// nesting.
const WRAPPERS: [&str; 4] = [
    "parenthesized_expression",
    "parenthesized_type",
    "formal_parameters",
    "required_parameter",
];
/// The node kinds that are ignored when empty, since `class A():` equals `class A:`, and `new A()` equals
/// `new A`.
const OPTIONAL_IF_EMPTY: [&str; 2] = ["argument_list", "arguments"];
const JUMPS: [&str; 3] = [
    "return_expression",
    "break_expression",
    "continue_expression",
];

enum Step<'t> {
    /// A node, and the kind of its parent.
    Enter(Node<'t>, &'static str),
    /// The byte range of text between nodes, such as the `>10` in a format string.
    Gap(usize, usize),
    Close,
}

pub fn hash<'t>(nodes: impl Iterator<Item = Node<'t>>, text: &str, language: Language) -> String {
    let mut writer = Writer {
        text,
        language,
        tokens: String::new(),
    };
    for node in nodes {
        // The walk uses an explicit stack in place of recursion, since generated code can nest without limit.
        let mut steps = vec![Step::Enter(node, "")];
        while let Some(step) = steps.pop() {
            match step {
                Step::Enter(node, parent) => {
                    steps.extend(writer.enter(node, parent).into_iter().rev())
                }
                Step::Gap(start, end) => writer.words(
                    writer
                        .slice(start, end)
                        .trim_matches(|c: char| c == '\\' || c.is_whitespace()),
                ),
                Step::Close => writer.tokens.push('\u{3}'),
            }
        }
    }
    short_digest(&writer.tokens)
}

struct Writer<'s> {
    text: &'s str,
    language: Language,
    tokens: String,
}

fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

/// A node's only named child, not counting comments. None if it has none or several.
fn only_part(node: Node) -> Option<Node> {
    let mut parts = children(node)
        .into_iter()
        .filter(|part| part.is_named() && !part.is_extra());
    parts.next().filter(|_| parts.next().is_none())
}

/// Whether a Rust statement means the same without its `;`.
fn is_bare(statement: Node) -> bool {
    only_part(statement)
        .is_some_and(|part| JUMPS.contains(&part.kind()) || part.end_byte() == statement.end_byte())
}

impl<'s> Writer<'s> {
    fn slice(&self, start: usize, end: usize) -> &'s str {
        self.text.get(start..end).unwrap_or_default()
    }

    fn source(&self, node: Node) -> &'s str {
        self.slice(node.start_byte(), node.end_byte())
    }

    fn token(&mut self, token: &str) {
        self.tokens.extend([token, "\u{1}"]);
    }

    fn words(&mut self, text: &str) {
        text.split_whitespace().for_each(|word| self.token(word));
    }

    /// Writes what stands for the node itself, and returns the steps for its parts.
    fn enter<'t>(&mut self, node: Node<'t>, parent: &'static str) -> Vec<Step<'t>> {
        let (kind, source) = (node.kind(), self.source(node));
        match kind {
            _ if (node.is_extra() && !node.is_error()) || kind.ends_with("comment") => {}
            "(" | ")" | "," | ";" | "\n" | "\0" => {}
            "empty_statement" if parent != "for_statement" => {}
            _ if OPTIONAL_IF_EMPTY.contains(&kind)
                && children(node)
                    .iter()
                    .all(|part| !part.is_named() || part.is_extra()) => {}
            "string" | "concatenated_string"
                if node.is_named() && self.language == Language::Python =>
            {
                return self.python_string(node, parent);
            }
            "string" if node.is_named() => {
                let content =
                    unescaped(self.slice(node.start_byte() + 1, node.end_byte().saturating_sub(1)));
                let is_key = parent == "pair"
                    && self
                        .slice(node.end_byte(), self.text.len())
                        .trim_start()
                        .starts_with(':');
                self.token(&if is_key {
                    content
                } else {
                    format!("\"{content}")
                });
            }
            "string_literal"
            | "raw_string_literal"
            | "interpreted_string_literal"
            | "string_fragment" => self.token(source),
            "jsx_text" => self.words(source),
            "jsx_expression" if ["{\" \"}", "{' '}"].contains(&source) => {}
            "integer" | "float" | "number" | "int_literal" | "float_literal" if node.is_named() => {
                self.number(source, kind)
            }
            _ if node.child_count() == 0 => self.token(source),
            _ => return self.parts(node, parent),
        }
        Vec::new()
    }

    fn parts<'t>(&mut self, node: Node<'t>, parent: &'static str) -> Vec<Step<'t>> {
        let kind = node.kind();
        let is_rust = self.language == Language::Rust;
        let inner = || only_part(node);
        let replacement = match kind {
            "expression_statement" if is_rust && is_bare(node) => inner(),
            "block" if ["match_arm", "closure_expression"].contains(&parent) => {
                inner().filter(|part| part.kind() != "expression_statement" || is_bare(*part))
            }
            // Formatters put a `|` before the first member of a long union, which parses as a union of one
            // member.
            "union_type" => inner(),
            "tuple_pattern" if !self.source(node).contains(',') => inner(),
            _ => None,
        };
        if let Some(part) = replacement {
            return vec![Step::Enter(part, parent)];
        }
        let (mut steps, mut done) = (Vec::new(), node.start_byte());
        for part in children(node) {
            steps.extend((part.start_byte() > done).then(|| Step::Gap(done, part.start_byte())));
            steps.push(Step::Enter(part, kind));
            done = part.end_byte();
        }
        steps.push(Step::Gap(done, node.end_byte()));
        if !WRAPPERS.contains(&kind) {
            self.tokens.push('\u{2}');
            steps.push(Step::Close);
        }
        steps
    }

    /// Writes a Python string, and returns the steps for its interpolations. Adjacent strings count as one.
    /// White space in a docstring is ignored, since formatters change it.
    fn python_string<'t>(&mut self, node: Node<'t>, parent: &str) -> Vec<Step<'t>> {
        let strings = if node.kind() == "string" {
            vec![node]
        } else {
            children(node)
        };
        let (mut content, mut steps, mut is_bytes) = (String::new(), Vec::new(), false);
        let mut prefix = String::new();
        for part in strings.into_iter().flat_map(children) {
            let source = self.source(part);
            match part.kind() {
                "string_start" => prefix = source.to_lowercase(),
                // The grammar counts a last `\"` of a raw string as part of its end.
                "string_content" | "string_end" => {
                    is_bytes |= prefix.contains('b');
                    let quotes = prefix.trim_start_matches(char::is_alphabetic);
                    let source = source
                        .strip_suffix(quotes)
                        .filter(|_| part.kind() == "string_end")
                        .unwrap_or(source);
                    let mut text = if prefix.contains('r') {
                        source.replace('\\', "\\\\")
                    } else {
                        unescaped(source)
                    };
                    if prefix.contains('f') {
                        text = text.replace("{{", "{").replace("}}", "}");
                    }
                    content += &text;
                }
                "interpolation" => {
                    content.push('\u{2}');
                    steps.push(Step::Enter(part, "string"));
                }
                _ => {}
            }
        }
        self.token(if is_bytes { "b\"" } else { "\"" });
        match parent {
            "expression_statement" => self.words(&content),
            _ => self.token(&content),
        }
        steps
    }

    /// Writes a number in normalised form, so that `1.50`, `1.5` and `15E-1` hash alike.
    fn number(&mut self, source: &str, kind: &str) {
        let plain = source.to_lowercase();
        let fraction = plain
            .parse::<f64>()
            .ok()
            .filter(|_| plain.contains(['.', 'e']));
        // Outside JavaScript, `1.0` is not `1`.
        let mark = if kind.starts_with("float") { "." } else { "" };
        self.token(&format!(
            "{}{mark}",
            fraction.map_or(plain, |number| number.to_string())
        ));
    }
}

/// A string's content with quotes unescaped and hex escapes in lower case, since formatters change both.
fn unescaped(content: &str) -> String {
    let (mut plain, mut rest) = (String::new(), content.chars());
    while let Some(c) = rest.next() {
        match (c == '\\').then(|| rest.next()).flatten() {
            Some(quote @ ('"' | '\'')) => plain.push(quote),
            Some(letter) => {
                let digits = [('x', 2), ('u', 4), ('U', 8)]
                    .iter()
                    .find(|(known, _)| *known == letter)
                    .map_or(0, |known| known.1);
                plain.extend([c, letter]);
                plain.extend(
                    rest.by_ref()
                        .take(digits)
                        .map(|digit| digit.to_ascii_lowercase()),
                );
            }
            None => plain.push(c),
        }
    }
    plain
}
