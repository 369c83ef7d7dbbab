//! Reads Copilot CLI's logs of events.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::transcript::{Count, JsonFormat, Reader, Reading, Shown, Skip, Speaker, Text, Tokens, ToolKind, parse};

pub const READER: Reader = Reader {
    host: "copilot",
    places: |context| super::folder(context).map(|home| home.join("session-state")).into_iter().collect(),
    json: Some(JsonFormat {
        marks: &[r#""type":"session.start""#, r#""type":"tool.execution_start""#],
        read: |reading| reading.lines(read_event),
    }),
    database: None,
    tools: &[
        (ToolKind::Shell, &["bash", "powershell"]),
        (ToolKind::Read, &["view"]),
        (ToolKind::Search, &["grep", "rg", "glob"]),
        (ToolKind::Edit, &["edit", "create", "apply_patch"]),
    ],
};

/// An event's type is its family, a dot and a name. Of these families, only the events named below matter.
const FAMILIES: [&str; 10] =
    ["session", "assistant", "user", "system", "tool", "hook", "subagent", "skill", "permission", "abort"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event<'a> {
    r#type: &'a str,
    agent_id: Option<&'a str>,
    timestamp: Option<&'a RawValue>,
    data: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data<'a> {
    content: Text,
    tool_call_id: String,
    /// Set in a subagent's events.
    parent_tool_call_id: Option<String>,
    tool_name: String,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    result: Option<Outcome>,
    error: Option<Outcome>,
    usage: Option<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Usage {
    input_tokens: Count,
    cache_read_tokens: Count,
    output_tokens: Count,
}

#[derive(Deserialize)]
struct Outcome {
    #[serde(default, alias = "message")]
    content: Text,
}

fn read_event(reading: &mut Reading, line: &str) -> Result<(), Skip> {
    let event: Event = parse(line)?;
    let data = |reading: &mut Reading| {
        let data: Data = parse(event.data.map_or("{}", RawValue::get))?;
        reading.enter(event.agent_id.or(data.parent_tool_call_id.as_deref()).unwrap_or_default());
        reading.at(event.timestamp);
        Ok::<_, Skip>(data)
    };
    match event.r#type {
        "assistant.turn_start" => data(reading).map(|_| reading.reply("")),
        "session.usage_record" => data(reading).map(|data| {
            let usage = data.usage.unwrap_or_default();
            reading.counted(Tokens::of_all_input(
                usage.input_tokens.0,
                usage.cache_read_tokens.0,
                usage.output_tokens.0,
            ));
        }),
        "user.message" => data(reading).map(|data| reading.wrote(Speaker::User, &data.content)),
        "assistant.message" | "assistant.reasoning" => {
            data(reading).map(|data| reading.wrote(Speaker::Model, &data.content))
        }
        "tool.execution_start" => data(reading)
            .map(|data| reading.called(&data.tool_call_id, &data.tool_name, data.arguments.map_or("", RawValue::get))),
        "tool.execution_complete" => data(reading).map(|data| read_result(reading, data)),
        "session.compaction_complete" | "session.truncation" => {
            reading.enter(event.agent_id.unwrap_or_default());
            reading.compaction();
            Ok(())
        }
        kind if FAMILIES.contains(&kind.split_once('.').map_or(kind, |(family, _)| family)) => Ok(()),
        kind => Err(Skip::Unknown(kind.into())),
    }
}

fn read_result(reading: &mut Reading, data: Data) {
    let Some(request) = reading.answered(&data.tool_call_id) else { return };
    let content = data.result.or(data.error).map(|outcome| outcome.content).unwrap_or_default();
    let text = content.joined();
    let shown = if request.kind == ToolKind::Shell {
        let (output, last) = text.rsplit_once('\n').unwrap_or(("", &text));
        let ending = last.strip_prefix('<').and_then(|line| line.strip_suffix('>')?.rsplit_once("with exit code "));
        let code = ending.and_then(|(_, code)| code.parse().ok());
        Shown::of_shell(request.argument("command"), if code.is_some() { output } else { &text }, code)
    } else {
        Shown::of_tool(&request, &text)
    };
    reading.shown(&request, shown);
}
