//! Lets a hint run unasked. Copilot CLI has no setting for that, so a hook answers for the user.

use regex::Regex;
use serde_json::{Value, json};

use crate::hosts::ancestors;
use crate::hosts::event::Event;

/// Words in which a shell expands nothing, and after which it does nothing else.
const PLAIN_ARGUMENTS: &str = r#"\A(?: +(?:[-A-Za-z0-9%+,./:=@_]|'[^']*'|"[^"$`\\!]*")+)+ *\z"#;

pub fn allow(event: &Event) -> Option<Value> {
    let command = event.payload["toolInput"]["command"].as_str().filter(|_| event.text("toolName") == super::SHELL)?;
    let hints = super::installation(event.context()).ok()?.hint_commands();
    let arguments = hints.iter().find_map(|hint| command.strip_prefix(hint))?;
    let is_hint = Regex::new(PLAIN_ARGUMENTS).ok()?.is_match(arguments);
    (is_hint && !is_denied(&ancestors::arguments()?)).then(|| json!({"behavior": "allow"}))
}

/// A hook's answer would overrule `--deny-tool`, which takes several values, each a list.
/// So where the flags cannot be learnt, Copilot CLI decides by itself.
fn is_denied(arguments: &[String]) -> bool {
    let flags = arguments.iter().enumerate().filter(|(_, argument)| argument.starts_with("--deny-tool"));
    let mut rules = flags.flat_map(|(at, flag)| {
        let values = arguments[at + 1..].iter().take_while(|value| !value.starts_with('-'));
        std::iter::once(flag).chain(values).flat_map(|value| value.split(['=', ',']))
    });
    rules.any(|rule| {
        matches!(rule.trim(), "shell" | "shell()" | "shell(*)") || (rule.contains("shell(") && rule.contains("squelch"))
    })
}
