//! Has a local command's shell record it, and makes its result from that recording before Hermes shortens it.
//!
//! The call's arguments stay as they are, so approvals, the display and the ledger of test runs see the model's line.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use squelch_engine::{Size, Status};

use super::conversation;
use super::event::{Answer, Event};
use super::last::{Last, LastCompactions};
use super::outcome::Outcome;
use super::recent::Recent;
use crate::call::settings::Settings;
use crate::call::{Delivery, ToolCall};
use crate::pipeline;
use crate::recording::{self, Announcements, Finished, Need, Plan};

/// Calls that may await their results at once. A blocked call never gets one, so old entries must go.
const MAX_PENDING: usize = 256;

#[derive(Default)]
pub struct Recorder {
    /// By profile and line, since Hermes 0.19 tells the early hook nothing else about a call.
    armed: Recent<(Option<PathBuf>, String), Arc<Armed>, MAX_PENDING>,
    answered: Recent<[String; 3], (), MAX_PENDING>,
    announcements: Announcements,
}

struct Armed {
    key: [String; 3],
    settings: Settings,
    call: ToolCall,
    delivery: Delivery,
}

impl Recorder {
    /// Gives the file that `BASH_ENV` must name.
    pub fn arm(&self, settings: &Settings, event: &Event, binary: &Path, line: &str) -> Result<PathBuf, Outcome> {
        let plan = Plan::of(settings.catalog(), line, Need::WholeOutput).ok_or(Outcome::NoEquivalent)?;
        let startup = folder(settings).and_then(|folder| self.announcements.announce(&folder, plan, binary).ok());
        let startup = startup.ok_or(Outcome::NotRecordable)?;
        let context = &settings.context;
        let (conversation, cwd) = (conversation::id(event), context.cwd.clone());
        let view = event.host.view();
        let armed = Armed {
            key: call_key(event, line),
            settings: settings.clone(),
            call: ToolCall { conversation, cwd, command: line.into(), ..ToolCall::default() },
            delivery: Delivery {
                storage: conversation::storage(context, event),
                source: "hermes".into(),
                tool_label: Some(event.text("tool_name").into()),
                // Hermes bounds what the early hook gives as it does an output.
                host_shows: view.then_cuts(view.chars, view.chars),
                ..Delivery::default()
            },
        };
        self.armed.insert((context.profile.clone(), line.into()), armed.into());
        Ok(startup)
    }

    /// The early hook. What it gives, Hermes still strips of colours and redacts.
    pub fn transform(&self, profile: Option<PathBuf>, last: &LastCompactions, event: &Event) -> Answer {
        let line = event.text("command");
        let Some(armed) = self.armed.remove(&(profile, line.into())) else { return Answer::default() };
        let answer = self.take(&armed.settings, line).and_then(|recording| armed.answer(&recording, last, event));
        answer.inspect(|_| self.answered.insert(armed.key.clone(), ())).unwrap_or_default()
    }

    /// For the late hook: whether the early one has decided this call's result.
    pub fn finish(&self, settings: &Settings, event: &Event) -> bool {
        let Some(line) = event.arguments["args"]["command"].as_str() else { return false };
        let key = call_key(event, line);
        if self.armed.get(&(settings.context.profile.clone(), line.into())).is_some_and(|armed| armed.key == key) {
            self.disarm(settings, line);
        }
        self.answered.remove(&key).is_some()
    }

    /// For a call that never ran, and for one whose shell could be taken for that of a recorded call.
    pub fn disarm(&self, settings: &Settings, line: &str) {
        if self.armed.remove(&(settings.context.profile.clone(), line.into())).is_some() {
            self.take(settings, line);
        }
    }

    fn take(&self, settings: &Settings, line: &str) -> Option<Finished> {
        self.announcements.finish(&folder(settings)?, line)
    }
}

impl Armed {
    /// `None` if the recording is not of the output that Hermes has.
    fn answer(&self, recording: &Finished, last: &LastCompactions, event: &Event) -> Option<Answer> {
        // Such as the line about a timeout.
        let foot = recording.rest_of(event.text("output"))?;
        let output = recording.output()?;
        let status = event.arguments["returncode"].as_i64().and_then(|code| code.try_into().ok()).map(Status::Exit);
        let call = ToolCall { parts: recording.parts(output.limit(), status.as_ref()), status, ..self.call.clone() };
        let delivery = Delivery { surround: Size::of(foot.as_bytes()), ..self.delivery.clone() };
        let result = pipeline::draft(&self.settings, &call, &delivery, output).commit();
        let text = result.text().map(|text| text + foot);
        if text.is_some() {
            let id = result.id().and_then(|id| id.parse().ok());
            last.insert(self.settings.context.profile.clone(), Last::Stored(id).into());
        }
        Some(Answer { result: text.map(String::from).into(), ..Answer::warning_of(&result.warnings) })
    }
}

fn folder(settings: &Settings) -> Option<PathBuf> {
    Some(settings.context.data_dir()?.join(recording::FOLDER))
}

/// Some providers give every call the same id.
fn call_key(event: &Event, line: &str) -> [String; 3] {
    [event.text("session_id"), event.text("tool_call_id"), line].map(String::from)
}
