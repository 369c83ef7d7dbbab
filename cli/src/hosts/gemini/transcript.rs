//! Reads Gemini CLI's chats: a message on each line or, from older releases, one document that lists them.

use std::collections::HashSet;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::transcript::{Count, JsonFormat, Reader, Reading, Shown, Skip, Speaker, Text, Tokens, ToolKind, parse};

pub const READER: Reader = Reader {
    host: "gemini",
    places: |context| {
        // The second is for its sandbox on macOS.
        let folders = [super::folders::user_folder(context), context.home_dir().map(|it| it.join(".cache/.gemini"))];
        let projects = folders.into_iter().flatten().filter_map(|folder| folder.join("tmp").read_dir().ok());
        projects.flatten().flatten().map(|project| project.path().join("chats")).collect()
    },
    json: Some(JsonFormat { marks: &[r#""projectHash":"#, r#""type":"gemini""#], read }),
    database: None,
    tools: &[
        (ToolKind::Shell, &["run_shell_command"]),
        (ToolKind::Read, &["read_file", "read_many_files"]),
        (ToolKind::Search, &["grep_search", "search_file_content", "glob", "list_directory"]),
        (ToolKind::Edit, &["replace", "write_file"]),
    ],
};

/// The lines that may follow a command's output, the last first. Older releases write all of them each time.
const TRAILERS: [&str; 5] = ["Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: ", "Error: (none)"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message<'a> {
    id: String,
    r#type: Option<&'a str>,
    timestamp: Option<&'a RawValue>,
    content: Text,
    thoughts: Option<Vec<Thought>>,
    tokens: Option<Usage>,
    tool_calls: Vec<Call<'a>>,
    #[serde(rename = "$set")]
    update: Option<Update<'a>>,
    #[serde(rename = "$rewindTo")]
    rewind: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input: Count,
    cached: Count,
    output: Count,
    thoughts: Count,
}

/// What the messages so far have told.
#[derive(Default)]
struct Told {
    /// The ids of a message and of its call.
    answered: HashSet<(String, String)>,
    replies: HashSet<String>,
    latest_reply: String,
}

#[derive(Deserialize)]
struct Update<'a> {
    #[serde(borrow, default)]
    messages: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct Thought {
    #[serde(default)]
    description: Text,
}

#[derive(Deserialize)]
struct Call<'a> {
    id: String,
    name: String,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
    result: Option<Vec<ResultPart>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResultPart {
    function_response: Option<FunctionResponse>,
}

#[derive(Deserialize)]
struct FunctionResponse {
    response: Response,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    output: Option<Text>,
    error: Text,
}

fn read(reading: &mut Reading) -> Result<(), Skip> {
    let mut told = Told::default();
    let take = |reading: &mut Reading, json: &str| read_message(reading, json, &mut told);
    if reading.is_in_lines("messages")? { reading.lines(take) } else { reading.elements("messages", take) }
}

/// A message is written again whenever it changes, also when the host later masks its results. The model got the first.
fn read_message(reading: &mut Reading, json: &str, told: &mut Told) -> Result<(), Skip> {
    let message: Message = parse(json)?;
    reading.at(message.timestamp);
    if message.r#type == Some("gemini") && told.replies.insert(message.id.clone()) {
        reading.reply(&message.id);
        told.latest_reply.clone_from(&message.id);
    }
    if let Some(usage) = message.tokens.as_ref().filter(|_| message.id == told.latest_reply) {
        reading.counted(Tokens::of_all_input(usage.input.0, usage.cached.0, usage.output.0 + usage.thoughts.0));
    }
    match message.r#type {
        Some("gemini") => reading.wrote(Speaker::Model, &message.content),
        Some("user") => reading.wrote(Speaker::User, &message.content),
        None if message.rewind.is_some() => reading.compaction(),
        None | Some("info" | "warning" | "error") => {}
        Some(kind) => return Err(Skip::Unknown(kind.into())),
    }
    for listed in message.update.iter().flat_map(|update| &update.messages) {
        if parse::<Message>(listed.get())?.update.is_none() {
            read_message(reading, listed.get(), told)?;
        }
    }
    message.thoughts.iter().flatten().for_each(|thought| reading.wrote(Speaker::Model, &thought.description));

    let mut fresh = Vec::new();
    for call in &message.tool_calls {
        let reply = call.result.iter().flatten().find_map(|part| part.function_response.as_ref());
        if let Some(reply) = reply.filter(|_| told.answered.insert((message.id.clone(), call.id.clone()))) {
            reading.called(&call.id, &call.name, call.args.map_or("", RawValue::get));
            fresh.push((&call.id, &reply.response));
        }
    }
    for (id, response) in fresh {
        let Some(request) = reading.answered(id) else { continue };
        let text = response.output.as_ref().unwrap_or(&response.error).joined();
        let shown = if request.kind == ToolKind::Shell {
            let (output, code) = shell_output(&text);
            Shown::of_shell(request.argument("command"), output, code.or(response.output.as_ref().map(|_| 0)))
        } else {
            Shown::of_tool(&request, &text)
        };
        reading.shown(&request, shown);
    }
    Ok(())
}

/// The output and the exit code, which is only given when it is not zero.
fn shell_output(text: &str) -> (&str, Option<i32>) {
    let wrapped = text.strip_prefix("<untrusted_context").and_then(|rest| rest.split_once('\n'));
    let text = wrapped.map_or(text, |(_, rest)| rest.strip_suffix("\n</untrusted_context>").unwrap_or(rest));
    let labelled = match text.strip_prefix("Command: ") {
        Some(rest) => rest.split_once("\nOutput: ").map(|(_, output)| output),
        None => text.strip_prefix("Output: "),
    };
    let (mut output, mut code) = (labelled.unwrap_or(text), None);
    for trailer in TRAILERS {
        if let Some((above, last)) = output.rsplit_once('\n').filter(|(_, last)| last.starts_with(trailer)) {
            code = code.or(last.strip_prefix("Exit Code: ").and_then(|code| code.parse().ok()));
            output = above;
        }
    }
    (if output == "(empty)" { "" } else { output }, code)
}
