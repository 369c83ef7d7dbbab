//! A command's result in OpenClaw: a notice if its start is gone, the output, and how it ended unless it succeeded.

use squelch_engine::Status;
use squelch_engine::plan::Loss;

use crate::call::host_view::HostView;
use crate::hosts::event::{Decoded, Event, Surround};

const HOST: &str = "OpenClaw";
/// For a model with a large context. Any other is shown less.
const SHOWN: HostView = HostView::ends(64_000, 94);
const START_NOTICE: &str = "[earlier output ";
const ENDINGS: [&str; 3] = ["\n\n(Command exited with code ", "\n\nCommand ", "\n\nProcess "];

pub fn decode(event: &Event) -> Option<Decoded<'_>> {
    let (command, text) = (event.payload["command"].as_str()?, event.payload["text"].as_str()?);
    let code = event.payload["exit_code"].as_i64().and_then(|code| code.try_into().ok());
    let status = code.map(Status::Exit).or((event.text("state") == "failed").then_some(Status::Failed));
    let (is_poll, is_cut) = (event.text("tool") == "process", event.payload["is_cut"] == true);
    let has_ending = is_poll || (status != Some(Status::Exit(0)) && !is_cut);
    let end = ENDINGS.iter().filter(|_| has_ending).filter_map(|ending| text.rfind(ending)).max();
    let (above, foot) = text.split_at(end.unwrap_or(text.len()));
    let mut output = above;
    while let Some((_, rest)) = output.split_once("]\n\n").filter(|_| output.starts_with(START_NOTICE)) {
        output = rest;
    }
    let head = &above[..above.len() - output.len()];
    let mut call = event.call(command, status);
    call.loss = if is_cut {
        Some(Loss::End { host: HOST })
    } else {
        (!head.is_empty()).then_some(Loss::MaybeStart { host: HOST })
    };
    // Only a whole run can be compared with another.
    call.conversation.take_if(|_| is_poll);
    let surround = Surround { head: head.into(), foot: foot.into() };
    Some(Decoded { call, output: Box::new(output.as_bytes()), host_shows: SHOWN, surround })
}
