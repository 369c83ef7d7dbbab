//! Edits one value of a JSON settings file and keeps the rest, comments included.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use jsonc_parser::errors::ParseError;
use serde_json::Value;

use super::edit::{self, Edit, EditError, Liberty};

/// What a host accepts beyond plain JSON. A file that the host cannot read must not seem to work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub comments: bool,
    pub trailing_commas: bool,
    /// An edit keeps one either way.
    pub byte_order_mark: bool,
    /// Bare keys, single quotes and the other numbers and escapes of JSON5.
    pub loose: bool,
}

impl Dialect {
    pub const STRICT: Self = Self { comments: false, trailing_commas: false, byte_order_mark: false, loose: false };
    pub const COMMENTS: Self = Self { comments: true, ..Self::STRICT };
    pub const LENIENT: Self = Self { comments: true, trailing_commas: true, byte_order_mark: true, loose: false };
    pub const JSON5: Self = Self { loose: true, ..Self::LENIENT };
}

pub fn read(text: &str, dialect: Dialect) -> Result<Value, EditError> {
    edit::top_level(parse(edit::split_bom(text).1, dialect)?.to_serde_value().unwrap_or(Value::Null))
}

/// The edited text, which is proven to read as the old document with only this change.
pub fn apply(text: &str, dialect: Dialect, edit: &Edit) -> Result<String, EditError> {
    let before = read(text, dialect)?;
    let Some(intended) = edit.changed(&before)? else { return Ok(text.into()) };
    let (bom, body) = edit::split_bom(text);
    let root = parse(body, dialect)?;
    let (key, parents) = edit.path().split_last().ok_or_else(|| edit.unproven())?;
    let parent = parents.iter().fold(root.object_value_or_set(), |object, key| object.object_value_or_set(key));
    match (edit, parent.get(key)) {
        (Edit::Add(_, item), _) => drop(parent.array_value_or_set(key).append(input(item))),
        (Edit::Drop(_, item), _) => {
            let elements = parent.array_value_or_set(key).elements().into_iter();
            elements.filter(|element| element.to_serde_value().as_ref() == Some(item)).for_each(|copy| copy.remove());
        }
        (Edit::Set(_, value), Some(property)) => property.set_value(input(value)),
        (Edit::Set(_, value), None) => drop(parent.append(key, input(value))),
        (Edit::Remove(_), property) => property.into_iter().for_each(|property| property.remove()),
    }
    let text = format!("{bom}{root}");
    if read(&text, dialect).is_ok_and(|after| after == intended) { Ok(text) } else { Err(edit.unproven()) }
}

fn parse(text: &str, dialect: Dialect) -> Result<CstRootNode, EditError> {
    let syntax = |error: ParseError| EditError::Syntax(error.to_string());
    let lenient = Dialect { loose: dialect.loose, ..Dialect::LENIENT };
    let root = CstRootNode::parse(text, &options(lenient)).map_err(syntax)?;
    // What is valid but for one liberty fails exactly where it takes that liberty.
    for (liberty, without) in [
        (Liberty::Comment, Dialect { comments: dialect.comments, ..lenient }),
        (Liberty::TrailingComma, Dialect { trailing_commas: dialect.trailing_commas, ..lenient }),
    ] {
        if let Err(error) = jsonc_parser::parse_to_value(text, &options(without)) {
            return Err(EditError::Rejected { liberty, line: error.line_display() });
        }
    }
    // The parser has no option that refuses a raw tab or line break in a string.
    if !dialect.comments && !dialect.trailing_commas && !text.trim().is_empty() {
        serde_json::from_str::<serde::de::IgnoredAny>(text).map_err(|error| EditError::Syntax(error.to_string()))?;
    }
    Ok(root)
}

fn options(dialect: Dialect) -> ParseOptions {
    ParseOptions {
        allow_comments: dialect.comments,
        allow_trailing_commas: dialect.trailing_commas,
        allow_loose_object_property_names: dialect.loose,
        allow_missing_commas: false,
        allow_single_quoted_strings: dialect.loose,
        allow_hexadecimal_numbers: dialect.loose,
        allow_unary_plus_numbers: dialect.loose,
        allow_bare_decimal_point_numbers: dialect.loose,
        allow_non_finite_numbers: dialect.loose,
        allow_extended_string_escapes: dialect.loose,
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(entries) => {
            CstInputValue::Object(entries.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
