//! Parses JavaScript, and reads names and literals from its tree.

use tree_sitter::{Node, Parser, Tree};

pub fn parse(text: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_javascript::LANGUAGE.into()).ok()?;
    parser.parse(text, None)
}

/// The children, without punctuation and comments.
pub fn parts(node: Node) -> impl Iterator<Item = Node> {
    let children: Vec<Node> = node.named_children(&mut node.walk()).collect();
    children.into_iter().filter(|child| child.kind() != "comment")
}

/// The elements of an array or its pattern, each with its index. Holes count.
pub fn elements(array: Node) -> Vec<(usize, Node)> {
    let (mut elements, mut index) = (Vec::new(), 0);
    for child in array.children(&mut array.walk()) {
        match child.kind() {
            "," => index += 1,
            "[" | "]" | "comment" => {}
            _ => elements.push((index, child)),
        }
    }
    elements
}

/// In the order of the text, and without recursion.
pub fn descendants(root: Node) -> impl Iterator<Item = Node> {
    let mut cursor = root.walk();
    std::iter::from_fn(move || {
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                cursor.goto_parent().then_some(())?;
            }
        }
        Some(cursor.node())
    })
}

#[derive(Clone, Copy)]
pub struct Source<'a>(pub &'a str);

impl<'a> Source<'a> {
    pub fn text(self, node: Node) -> &'a str {
        self.0.get(node.byte_range()).unwrap_or_default()
    }

    /// The value of a string, or of a template that has nothing to fill in.
    pub fn string(self, node: Node) -> Option<String> {
        matches!(node.kind(), "string" | "template_string").then_some(())?;
        let mut units = Vec::new();
        for part in parts(node) {
            match part.kind() {
                "string_fragment" => units.extend(self.text(part).encode_utf16()),
                "escape_sequence" => unescape(self.text(part).strip_prefix('\\')?, &mut units)?,
                _ => return None,
            }
        }
        Some(String::from_utf16_lossy(&units))
    }

    /// The name of a property. `None` if it is made at run time.
    pub fn key(self, node: Node) -> Option<String> {
        let text = self.text(node);
        match node.kind() {
            "property_identifier" | "shorthand_property_identifier" | "shorthand_property_identifier_pattern" => {
                Some(text.into())
            }
            "number" => text.parse::<u32>().ok().map(|index| index.to_string()),
            _ => self.string(node),
        }
    }

    /// Of `object.key` or `object["key"]`.
    pub fn key_of_member(self, member: Node) -> Option<String> {
        self.key(member.child_by_field_name("property").or(member.child_by_field_name("index"))?)
    }

    /// What an object that is written out gives for a key.
    pub fn property<'t>(self, object: Node<'t>, name: &str) -> Option<Node<'t>> {
        let has_name =
            |pair: &Node| pair.child_by_field_name("key").and_then(|key| self.key(key)).as_deref() == Some(name);
        parts(object).filter(has_name).last()?.child_by_field_name("value")
    }
}

/// Into UTF-16, since one character may be written as two escapes.
fn unescape(escape: &str, units: &mut Vec<u16>) -> Option<()> {
    let code = match escape.chars().next()? {
        'u' | 'x' => u32::from_str_radix(escape[1..].trim_matches(['{', '}']), 16).ok()?,
        '\n' | '\r' => return Some(()),
        '0' => 0,
        'b' => 8,
        't' => 9,
        'n' => 10,
        'v' => 11,
        'f' => 12,
        'r' => 13,
        other => other.into(),
    };
    match u16::try_from(code) {
        Ok(unit) => units.push(unit),
        Err(_) => units.extend_from_slice(char::from_u32(code)?.encode_utf16(&mut [0; 2])),
    }
    Some(())
}
