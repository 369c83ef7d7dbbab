//! What a payload says about itself: which tool made it, from which command, with what status.

use serde_json::{Value, json};
use squelch_engine::protect::{ToolPolicy, tool_policy};
use squelch_engine::{Catalog, Status};

const TOOL_KEYS: [&str; 3] = ["tool_name", "toolName", "tool"];
/// Inside a wrapper's arguments, `name` is the usual key.
const WRAPPED_TOOL_KEYS: [&str; 4] = ["name", "tool_name", "toolName", "tool"];
/// Members of a wrapper's arguments that may hold the call as an object of its own.
const NESTED_CALL_KEYS: [&str; 2] = ["tool", "function"];
const ARGUMENT_KEYS: [&str; 5] = ["args", "arguments", "input", "params", "parameters"];
const COMMAND_KEYS: [&str; 4] = ["command", "cmd", "shell_command", "code"];
const EXIT_KEYS: [&str; 4] = ["exit", "exit_code", "returncode", "return_code"];
const FAILED_STATUSES: [&str; 4] = ["failed", "failure", "error", "errored"];
/// No host nests wrappers at all; this only ends a hostile chain.
const MAX_WRAPPERS: usize = 8;

/// The keys that should name a tool disagree, or hold something other than a name.
pub struct Ambiguous;

/// The tool that a payload names, if it names one.
pub fn tool(payload: &Value) -> Result<Option<&str>, Ambiguous> {
    only_name(payload, &TOOL_KEYS)
}

fn only_name<'a>(payload: &'a Value, keys: &[&str]) -> Result<Option<&'a str>, Ambiguous> {
    let mut found = None;
    for value in keys.iter().map(|&key| &payload[key]).filter(|value| !value.is_null()) {
        let name = value.as_str().ok_or(Ambiguous)?.trim();
        if !name.is_empty() && *found.get_or_insert(name) != name {
            return Err(Ambiguous);
        }
    }
    Ok(found)
}

/// The real tool and its arguments, through any `tool_call` wrappers. `None` if a wrapper leaves room for doubt.
pub fn unwrap_call(catalog: &Catalog, tool: &str, arguments: &Value) -> Option<(String, Value)> {
    let (mut tool, mut arguments) = (tool.trim().to_string(), as_arguments(arguments)?);
    for depth in 0..=MAX_WRAPPERS {
        if tool_policy(catalog, &tool) != ToolPolicy::Wrapper {
            let is_clear = depth == 0 || commands(&[&arguments]).len() <= 1;
            return is_clear.then_some((tool, arguments));
        }
        let call = match &arguments["calls"] {
            Value::Null => lift_nested_call(&arguments)?,
            Value::Array(calls) if calls.len() == 1 && arguments.as_object()?.len() == 1 => calls[0].clone(),
            _ => return None,
        };
        let call = &call;
        tool = only_name(call, &WRAPPED_TOOL_KEYS).ok()??.into();
        let inner = only_arguments(call)?;
        let hints = commands(&[call, &inner]).len();
        arguments = if inner.is_null() { without_names(call) } else { inner };
        if hints > commands(&[&arguments]).len() {
            return None;
        }
    }
    None
}

/// Makes `{"tool": {"name": …}}` read like `{"name": …}`. `None` if the two levels give one key different values.
fn lift_nested_call(arguments: &Value) -> Option<Value> {
    let mut call = arguments.as_object()?.clone();
    for key in NESTED_CALL_KEYS.into_iter().filter(|&key| arguments[key].is_object()) {
        call.shift_remove(key);
        for (name, value) in arguments[key].as_object()? {
            if call.insert(name.clone(), value.clone()).is_some_and(|other| other != *value) {
                return None;
            }
        }
    }
    Some(call.into())
}

/// The arguments beside a tool's name: null if there are none, `None` if there are two that differ.
pub fn only_arguments(call: &Value) -> Option<Value> {
    ARGUMENT_KEYS.iter().try_fold(Value::Null, |found, &key| match (found, as_arguments(&call[key])?) {
        (Value::Null, only) | (only, Value::Null) => Some(only),
        (first, second) => (first == second).then_some(first),
    })
}

/// Every different command in these payloads or in any of their arguments, whatever shape those have.
pub fn commands_within(payloads: &[&Value]) -> Vec<String> {
    let given = payloads.iter().flat_map(|payload| ARGUMENT_KEYS.map(|key| &payload[key]));
    let maps: Vec<Value> =
        given.map(|value| as_arguments(value).unwrap_or_else(|| json!({"command": value, "argv": value}))).collect();
    commands(&maps.iter().chain(payloads.iter().copied()).collect::<Vec<_>>())
}

/// Models often send a map of arguments as a string of JSON.
fn as_arguments(value: &Value) -> Option<Value> {
    match value {
        Value::Null | Value::Object(_) => Some(value.clone()),
        Value::String(text) => super::parse_strictly(text).filter(Value::is_object),
        _ => None,
    }
}

fn without_names(call: &Value) -> Value {
    let members = call.as_object().into_iter().flatten().filter(|(key, _)| !WRAPPED_TOOL_KEYS.contains(&key.as_str()));
    Value::Object(members.map(|(key, value)| (key.clone(), value.clone())).collect())
}

/// Every different command that these objects give, in order.
pub fn commands(objects: &[&Value]) -> Vec<String> {
    let mut found = Vec::new();
    for object in objects {
        let lines = COMMAND_KEYS.iter().filter_map(|&key| object[key].as_str().map(String::from));
        for line in lines.chain(quoted(&object["argv"])) {
            if !line.trim().is_empty() && !found.contains(&line) {
                found.push(line);
            }
        }
    }
    found
}

fn quoted(argv: &Value) -> Option<String> {
    let words: Option<Vec<_>> = argv.as_array()?.iter().map(|word| word.as_str().map(String::from)).collect();
    words
        .filter(|words| words.iter().any(|word| !word.trim().is_empty()))
        .map(|words| squelch_engine::command::join(&words))
}

/// A code other than zero beats a status that says failure, which beats a zero.
pub fn status(objects: &[&Value]) -> Option<Status> {
    let values = objects.iter().flat_map(|object| EXIT_KEYS.map(|key| &object[key]));
    let codes: Vec<i32> = values.filter_map(|value| i32::try_from(value.as_i64()?).ok()).collect();
    let says_failed = |object: &&Value| {
        object["status"].as_str().is_some_and(|status| FAILED_STATUSES.contains(&&*status.trim().to_ascii_lowercase()))
    };
    match codes.iter().find(|&&code| code != 0) {
        Some(&code) => Some(Status::Exit(code)),
        None if objects.iter().any(says_failed) => Some(Status::Failed),
        None => codes.first().map(|&code| Status::Exit(code)),
    }
}

/// Whether a payload that names no tool can only have come from a terminal.
pub fn looks_like_terminal(objects: &[&Value]) -> bool {
    !commands_within(objects).is_empty()
        || objects.iter().any(|object| EXIT_KEYS.iter().any(|&key| object[key].is_i64()))
}
