//! Which nodes of a syntax tree define a symbol, and what it is called.
//!
//! The grammars' own tag queries take longer to compile than a hook may run, and give no full names.

use tree_sitter::Node;

/// The deepest level of the syntax tree that is searched. A deeper definition counts as part of the one
/// around it.
const MAX_DEPTH: usize = 100;

/// Each definition's full name, outermost part first, and its nodes.
pub fn find<'t>(root: Node<'t>, text: &str) -> Vec<(Vec<String>, Vec<Node<'t>>)> {
    let mut finder = Finder {
        text,
        scope: Vec::new(),
        found: Vec::new(),
    };
    finder.visit(root, false, 0);
    finder.found
}

struct Finder<'t, 's> {
    text: &'s str,
    scope: Vec<String>,
    found: Vec<(Vec<String>, Vec<Node<'t>>)>,
}

fn is_function(node: Node) -> bool {
    let kind = node.kind();
    kind.contains("function")
        || ["method_definition", "method_declaration", "func_literal"].contains(&kind)
}

impl<'t> Finder<'t, '_> {
    fn visit(&mut self, parent: Node<'t>, in_function: bool, depth: usize) {
        let (mut cursor, mut attributes) = (parent.walk(), Vec::new());
        for node in parent
            .named_children(&mut cursor)
            .filter(|node| !node.is_extra())
        {
            if ["attribute_item", "decorator"].contains(&node.kind()) {
                attributes.push(node);
                continue;
            }
            let (outer, mut nodes) = (self.scope.len(), std::mem::take(&mut attributes));
            self.scope
                .extend(self.name(node, in_function).unwrap_or_default());
            if self.scope.len() > outer && node.kind() != "impl_item" {
                nodes.push(node);
                self.found.push((self.scope.clone(), nodes));
            }
            if self.is_anonymous_export(node) {
                // What it holds keeps its own name, without `default` before it.
                self.found.push((vec!["default".into()], vec![node]));
            }
            if depth < MAX_DEPTH && node.child_count() > 0 {
                self.visit(node, in_function || is_function(node), depth + 1);
            }
            self.scope.truncate(outer);
        }
    }

    /// The name parts that a node contributes to its own full name and to those of the definitions inside it.
    fn name(&self, node: Node, in_function: bool) -> Option<Vec<String>> {
        let field = |name: &str| node.child_by_field_name(name);
        let holds_function = |name: &str| field(name).is_some_and(is_function);
        let parts = match node.kind() {
            "impl_item" => vec![field("type").map(type_name), field("trait").map(type_name)],
            "method_declaration" => {
                let receiver = field("receiver")?
                    .named_child(0)?
                    .child_by_field_name("type");
                vec![receiver.map(type_name), field("name")]
            }
            "function_item"
            | "function_signature_item"
            | "struct_item"
            | "enum_item"
            | "union_item"
            | "trait_item"
            | "type_item"
            | "const_item"
            | "static_item"
            | "macro_definition"
            | "function_definition"
            | "class_definition"
            | "function_declaration"
            | "generator_function_declaration"
            | "class_declaration"
            | "abstract_class_declaration"
            | "method_definition"
            | "method_signature"
            | "abstract_method_signature"
            | "function_signature"
            | "interface_declaration"
            | "type_alias_declaration"
            | "enum_declaration"
            | "internal_module"
            | "public_field_definition"
            | "type_spec"
            | "type_alias"
            | "method_elem" => vec![field("name")],
            "mod_item" => vec![field("body").and(field("name"))],
            "field_definition" => vec![field("property")],
            "function_expression" | "class" => {
                vec![field("name").filter(|name| {
                    self.scope
                        .last()
                        .is_none_or(|outer| outer != self.text(*name))
                })]
            }
            "pair" if holds_function("value") => vec![field("key")],
            "variable_declarator" | "const_spec" | "var_spec"
                if !in_function || holds_function("value") =>
            {
                vec![field("name").filter(|name| name.kind() == "identifier")]
            }
            "assignment" if !in_function => {
                vec![field("left").filter(|name| name.kind() == "identifier")]
            }
            // A function assigned to a property, as in `Cart.prototype.total = function () {}`.
            "assignment_expression" if holds_function("right") => {
                let parts = self.text(field("left")?).split('.').map(str::trim);
                let parts =
                    parts.filter(|part| !["prototype", "module", "exports", "this"].contains(part));
                return Some(parts.map(str::to_owned).collect());
            }
            _ => return None,
        };
        let name = |part: Node| self.text(part).trim_matches(['"', '\'']).to_owned();
        Some(parts.into_iter().flatten().map(name).collect())
    }

    /// Whether a node exports a value with no name, as `export default () => {}` and `module.exports = {}` do.
    fn is_anonymous_export(&self, node: Node) -> bool {
        let field = |name: &str| node.child_by_field_name(name);
        let value = match node.kind() {
            "export_statement" => field("value"),
            "assignment_expression"
                if field("left").is_some_and(|left| self.text(left) == "module.exports") =>
            {
                field("right")
            }
            _ => None,
        };
        value.is_some_and(|value| value.kind() != "identifier")
    }

    fn text(&self, node: Node) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }
}

/// The node of a type's bare name, such as the `Cart` in `&shop::Cart<T>` and in `*Cart[T]`.
fn type_name(node: Node) -> Node {
    let inward = std::iter::successors(Some(node), |node| match node.kind() {
        "scoped_type_identifier" => node.child_by_field_name("name"),
        "generic_type" | "reference_type" | "pointer_type" => {
            node.child_by_field_name("type").or(node.named_child(0))
        }
        _ => None,
    });
    inward.last().unwrap_or(node)
}
