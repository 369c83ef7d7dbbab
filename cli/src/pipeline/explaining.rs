//! Reads an output again, to say why it got the result that it did.

use std::io::{self, Read};

use squelch_engine::{Frame, Plan, Reason, Size, explain_segments};

use super::job::Job;
use super::parts::Spans;
use crate::call::compaction::{Delivered, length_of, parts};
use crate::call::settings::Settings;
use crate::call::{Delivery, ToolCall};
use crate::render::explanation::Explained;
use crate::system::spool::Spool;
use crate::system::text;

/// What is known of the result that an output had.
#[derive(Clone, Copy)]
pub enum Earlier<'d> {
    Nothing,
    /// Its boundaries count, and its result is made anew.
    Boundaries(&'d Delivered),
    /// That very result is to be explained.
    Result(&'d Delivered),
}

/// With `all`, every line is listed, not one for each run that went for the same reason.
pub fn explain(
    settings: &Settings,
    call: &ToolCall,
    output: impl Read,
    earlier: Earlier,
    all: bool,
) -> io::Result<Explained> {
    let (mut call, delivery) = (call.clone(), Delivery::default());
    let delivered = if let Earlier::Boundaries(it) | Earlier::Result(it) = earlier { Some(it) } else { None };
    let (mut text, mut output) = (Spool::default(), text::decoded(output));
    if let Some(delivered) = delivered {
        let mut all = Vec::new();
        output.read_to_end(&mut all)?;
        let start = length_of(&all, delivered.lines_before);
        (call.parts, call.lines_before) = (parts(&delivered.segments, &all[start..]), delivered.lines_before);
        text.push(&all[start..])?;
    }
    let mut job = Job::new(settings, &call, &delivery);
    job.request.level = settings.level;
    let spans = if call.parts.is_empty() { None } else { Spans::find(&job, &text)? };
    let analyses = match &spans {
        Some(spans) => spans.analyse(&job, text.reader())?,
        None => vec![job.analyse(text.reader().chain(output))?],
    };
    let (chars, lines) = delivered.map_or((0, 0), |delivered| delivered.reserved);
    let mut explanations = explain_segments(&analyses, &Frame { reserved: Size { chars, lines }, ..job.frame() });
    if let (Some(reason @ Reason::Exact(_)), [only]) = (job.refusal(), &mut explanations[..]) {
        (only.plan, only.lines) = (Plan::whole(only.plan.input, reason), Vec::new());
    }
    let commands: Vec<_> = match &spans {
        Some(spans) => spans.0.iter().map(|span| span.part.map(|it| (&it.command, it.status.as_ref()))).collect(),
        None => vec![Some((&call.command, None))],
    };
    let plans: Vec<Plan> = explanations.iter().map(|explanation| explanation.plan.clone()).collect();
    let now = Delivered::new(&commands, &plans, call.lines_before, Size::default());
    let then = if let Earlier::Result(delivered) = earlier { delivered } else { &now };
    Ok(Explained::new(&explanations, then, all))
}
