//! Clears old results from a request. Hermes' results are JSON on one line, and are stored so that they read by lines.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::event::{Answer, Event};
use super::{conversation, switch};
use crate::call::settings::Settings;
use crate::clearing::{Outline, Request};

/// The keys under which a tool gives its text.
const TEXT_KEYS: [&str; 2] = ["output", "content"];

pub fn clear(settings: &Settings, event: &Event) -> anyhow::Result<Answer> {
    let (context, mut request) = (&*settings.context, Request::deserialize(&event.arguments)?);
    request.results.iter_mut().for_each(|result| _ = unpack(result));
    let storage = || conversation::evidence_storage(context, event);
    let id = conversation::id(event).filter(|_| switch::is_on(settings));
    Ok(Answer::of(id.and_then(|id| request.answer(settings, &id, storage, || conversation::replied(context, event)))))
}

/// The tool's text comes first, then the other keys, and then any note that Hermes put after the JSON.
fn unpack(result: &mut Outline) -> Option<()> {
    let text = result.text.as_ref()?;
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<Map<String, Value>>();
    let (mut object, note) = (stream.next()?.ok()?, &text[stream.byte_offset()..]);
    result.exit_code = object.get("exit_code").and_then(|code| code.as_i64()?.try_into().ok());
    let key = TEXT_KEYS.into_iter().find(|key| object.get(*key).is_some_and(Value::is_string));
    result.text = Some(match key.and_then(|key| object.shift_remove(key)) {
        Some(Value::String(own)) => format!("{own}\n{}{note}", Value::Object(object)),
        _ => format!("{:#}{note}", Value::Object(object)),
    });
    Some(())
}
