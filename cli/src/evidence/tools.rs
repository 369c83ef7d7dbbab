//! The retrieval tools that a model calls, in any host.

use anyhow::{Context as _, bail};
use serde_json::{Value, json};

use super::caller::{INSPECT, SEARCH, STATUS};
use super::{Caller, Case, Id, Lines, Query, Store, Wanted};
use crate::clearing::with_remedy;
use crate::config::context::Context;
use crate::stats::{self, ReadBack};

/// The most bytes of lines in an answer. For a small model, Hermes moves a result over 8,000 characters to a file.
const ANSWER_BYTES: usize = 7_000;
/// The most matches in an answer.
const MATCHES: usize = 30;

/// `{name, description, parameters}` of `squelch_inspect`, `squelch_search` and `squelch_status`.
pub fn schemas() -> Vec<Value> {
    let field = |kind: &str, description: &str| json!({"type": kind, "description": description});
    let tool = |name: &str, description: &str, properties: Value, required: &[&str]| {
        let parameters = json!({"type": "object", "properties": properties, "required": required});
        json!({"name": name, "description": description, "parameters": parameters})
    };
    // Some hosts show only the first 60 characters of a description.
    vec![
        tool(
            INSPECT,
            "Read lines cut from an earlier result, by its ev_ id. Use it instead of running the command again. \
             Line numbers are those in the result's [squelch] markers.",
            json!({
                "evidence_id": field("string", "The ev_ id that the result names"),
                "start_line": field("integer", "The first line, from 1"),
                "end_line": field("integer", "The last line; by default 100 lines are given"),
                "name": field("string", "A test's name, to get the lines about it instead of a range"),
                "start_column": field("integer", "Where to go on in a very long line, as an answer tells you"),
                "path": field("string", "In place of lines, a value in JSON, such as .items[3] or .items[10:20]"),
            }),
            &["evidence_id"],
        ),
        tool(
            SEARCH,
            "Find a phrase in the full output of earlier commands. Gives the id and line number of each match. \
             Case is ignored unless the phrase has a capital letter.",
            json!({
                "query": field("string", "The text to find, taken literally"),
                "evidence_id": field("string", "Search only this record; by default all, the newest first"),
                "regex": field("boolean", "Take the query as a regular expression"),
                "context_lines": field("integer", "Lines to show on each side of a match, at most 10"),
                "skip": field("integer", "Matches to pass over, to get the next ones"),
            }),
            &["query"],
        ),
        tool(STATUS, "List the stored outputs that can be inspected or searched.", json!({}), &[]),
    ]
}

/// Runs a tool. With an `owner`, it sees only that owner's records. An error's text is meant for the model.
pub fn call(context: &Context, name: &str, arguments: &Value, owner: Option<&str>) -> anyhow::Result<String> {
    let (read, arguments) = (ReadBack::by_tool(name, arguments), Arguments(arguments));
    let answer = match name {
        INSPECT => inspect(context, &arguments, owner),
        SEARCH => search(context, &arguments, owner),
        STATUS => super::status(context, owner),
        _ => bail!("unknown tool {name}"),
    }?;
    read.inspect(|read| stats::count_answer(context, read, answer.chars().count() as u64));
    Ok(answer)
}

fn inspect(context: &Context, arguments: &Arguments, owner: Option<&str>) -> anyhow::Result<String> {
    let id = arguments.id(context, owner)?.context("evidence_id is missing: give the ev_ id that the result names")?;
    let wanted = match (arguments.text("path"), arguments.text("name")) {
        (Some(path), _) => Wanted::Path(path),
        (_, Some(name)) => Wanted::Name(name),
        _ => Wanted::Range(arguments.number("start_line")?, arguments.number("end_line")?),
    };
    let column = arguments.number("start_column")?.filter(|&column| column > 0);
    let form = Lines { column, numbered: true, max_bytes: ANSWER_BYTES, ..Lines::default() };
    let record =
        Store::holding(context, &id)?.read(&id, owner).map_err(|error| with_remedy(context, &id, owner, error))?;
    let answer = wanted.answer(context, &record, form, &Caller::SameTool)?;
    Ok(String::from_utf8_lossy(&answer).into_owned())
}

fn search(context: &Context, arguments: &Arguments, owner: Option<&str>) -> anyhow::Result<String> {
    let query = Query {
        phrase: arguments.text("query").context("query is missing: give the text to find")?,
        id: arguments.id(context, owner)?,
        is_regex: arguments.text("regex").is_some_and(|flag| flag.eq_ignore_ascii_case("true")),
        case: Case::Smart,
        context_lines: arguments.number("context_lines")?.unwrap_or(0),
        skip: arguments.number("skip")?.unwrap_or(0),
        max_matches: MATCHES,
        max_bytes: ANSWER_BYTES,
    };
    let found = super::search(std::slice::from_ref(context), &query, owner)?;
    Ok(found.text(context, &query, &Caller::SameTool))
}

/// Models quote numbers, leave quotes off text, and send `null` or `""` for what they mean to omit.
struct Arguments<'a>(&'a Value);

impl Arguments<'_> {
    fn text(&self, key: &str) -> Option<String> {
        match self.0.get(key)? {
            Value::Null => None,
            Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
            other => Some(other.to_string()),
        }
    }

    fn number<N: std::str::FromStr>(&self, key: &str) -> anyhow::Result<Option<N>> {
        let parse = |text: String| text.trim().trim_end_matches(".0").parse().ok();
        self.text(key)
            .map(|text| parse(text).with_context(|| format!("{key} must be a whole number, 0 or more")))
            .transpose()
    }

    fn id(&self, context: &Context, owner: Option<&str>) -> anyhow::Result<Option<Id>> {
        self.text("evidence_id").map(|id| super::id_named(context, id.trim(), owner)).transpose()
    }
}
