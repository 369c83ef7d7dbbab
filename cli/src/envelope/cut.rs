//! Drafts the cuts in a payload's fields, and commits them only if the whole comes out smaller.

use squelch_engine::plan::Loss;
use squelch_engine::protect::ToolPolicy;
use squelch_engine::{Piece, Reason, Role, Size, Status};

use super::body::{Body, Edit, Field};
use crate::call::compaction::{Compaction, Delivered};
use crate::call::settings::Settings;
use crate::call::{Delivery, Part, Storage, ToolCall};
use crate::noisegate::metadata::{self, Metadata};
use crate::pipeline::{self, Draft};

/// Only the tools that watch background processes have this field.
const PREVIEW: &str = "output_preview";

/// Where a payload came from.
pub struct Origin {
    tool: String,
    policy: ToolPolicy,
    /// More than one where a payload's aliases disagree.
    commands: Vec<String>,
    status: Option<Status>,
}

impl Origin {
    pub fn new(tool: String, policy: ToolPolicy, mut commands: Vec<String>, status: Option<Status>) -> Self {
        // An editor's `code` argument is file content, and no command printed its diagnostics.
        if matches!(policy, ToolPolicy::Diagnostics { .. }) {
            commands.clear();
        }
        Self { tool, policy, commands, status }
    }

    /// A process whose command is not given may be following a source file.
    fn is_unknown_process(&self) -> bool {
        self.commands.is_empty()
            && matches!(&self.policy, ToolPolicy::Compact { fields } if fields.iter().any(|field| field == PREVIEW))
    }
}

/// What a host knows about a field beyond its text.
pub struct Recovered {
    pub field: &'static str,
    /// The text to compact in place of the field's.
    pub text: Option<String>,
    pub loss: Option<Loss>,
    /// The boundaries that were recorded in the text.
    pub parts: Vec<Part>,
}

/// The longest text that was cut, and its call.
pub struct Subject {
    pub call: ToolCall,
    pub text: String,
    pub delivered: Delivered,
}

pub struct Cut {
    /// Which of the caller's bodies holds the field.
    body: usize,
    name: String,
    text: String,
    draft: Draft,
}

pub struct Cutter<'a> {
    pub settings: &'a Settings,
    pub delivery: &'a Delivery,
    /// What the host knows of the call beside its payload.
    pub call: &'a ToolCall,
    pub origin: &'a Origin,
    pub recovered: Option<Recovered>,
}

impl Cutter<'_> {
    /// One for each field, whether or not it changes.
    pub fn draft(&self, bodies: &[&Body]) -> Vec<Cut> {
        // Diagnostics quote source code and private paths, so they are never stored.
        let is_diagnostics = matches!(self.origin.policy, ToolPolicy::Diagnostics { .. });
        let storage = match &self.delivery.storage {
            Storage::Evidence { .. } if is_diagnostics => &Storage::OutOfReach,
            Storage::Artifact if is_diagnostics => &Storage::Nothing,
            storage => storage,
        };
        let cuts = self.draft_with(bodies, storage);
        // Raw artifacts are all or nothing, so that a later failure leaves none whose id was never given out.
        if matches!(self.delivery.storage, Storage::Artifact)
            && cuts.iter().filter(|cut| cut.draft.result.bytes.is_some()).count() > 1
        {
            return self.draft_with(bodies, &Storage::Nothing);
        }
        cuts
    }

    fn draft_with(&self, bodies: &[&Body], storage: &Storage) -> Vec<Cut> {
        let fields = bodies
            .iter()
            .enumerate()
            .flat_map(|(index, body)| body.fields(&self.origin.policy).into_iter().map(move |field| (index, field)));
        fields.map(|(body, field)| self.draft_field(body, &field, storage)).collect()
    }

    fn draft_field(&self, body: usize, field: &Field, storage: &Storage) -> Cut {
        let name = field.path.join(".");
        let recovered = self.recovered.as_ref().filter(|recovered| recovered.field == name);
        let text = recovered.and_then(|recovered| recovered.text.as_deref()).unwrap_or(field.text);
        let tool = Some(self.origin.tool.clone());
        let delivery = Delivery { storage: storage.clone(), tool_label: tool.clone(), ..self.delivery.clone() };
        let call = ToolCall {
            // The engine would protect all of an editor's result; the caller has picked the fields that it may cut.
            tool: tool.filter(|_| matches!(self.origin.policy, ToolPolicy::Compact { .. })),
            status: self.origin.status.clone(),
            parts: recovered.map(|recovered| recovered.parts.clone()).unwrap_or_default(),
            loss: recovered.and_then(|recovered| recovered.loss.clone()),
            ..self.call.clone()
        };
        let draft_for = |command: &str| {
            let call = ToolCall { command: command.into(), ..call.clone() };
            pipeline::draft(self.settings, &call, &delivery, text.as_bytes())
        };
        let mut commands = self.origin.commands.iter();
        let first = draft_for(commands.next().map_or("", String::as_str));
        // If any alias names a command whose output is exact, that one counts.
        let is_exact = |draft: &Draft| matches!(draft.result.reason(), Some(Reason::Exact(_)));
        let draft = commands.map(|command| draft_for(command)).find(is_exact).unwrap_or(first);
        Cut { body, name, text: text.into(), draft }
    }

    /// `render` builds the whole payload from the edits of each body. Nothing is stored unless that beats `original`.
    /// `warnings` are added to also if the payload stays as it is because storing failed.
    pub fn commit(
        &self,
        mut cuts: Vec<Cut>,
        original: &str,
        warnings: &mut Vec<String>,
        render: impl Fn(&[Vec<Edit>; 2]) -> Option<String>,
    ) -> Option<Committed> {
        cuts.retain(|cut| !self.origin.is_unknown_process() || has_diagnostics(&cut.draft.result));
        let split = |Cut { body, name, text, draft }| {
            let subject = Subject { call: draft.call.clone(), text, delivered: draft.result.delivered.clone() };
            ((body, name, subject, draft.delivery.clone()), draft)
        };
        let (fields, drafts): (Vec<_>, Vec<Draft>) = cuts.into_iter().map(split).unzip();
        // What a filter hid is added, and so may make a payload longer.
        let may_grow = drafts.iter().flat_map(|draft| &draft.call.parts).any(|part| part.piped.is_some());
        let (text, edits, longest) = pipeline::deliver(drafts, |results| {
            let (mut edits, mut changed) = ([Vec::new(), Vec::new()], Vec::new());
            for (index, ((body, name, subject, delivery), result)) in fields.iter().zip(results).enumerate() {
                warnings
                    .extend(result.warnings.iter().filter(|new| !warnings.contains(*new)).cloned().collect::<Vec<_>>());
                let Some(text) = result.text() else { continue };
                let metadata = metadata::of(result, self.settings.mode, &subject.call, delivery);
                edits[*body].push(edit(name, text.into_owned(), metadata));
                changed.push((subject.text.len(), index));
            }
            let size = |text: &str| Size::of(text.as_bytes()).chars;
            let text = render(&edits).filter(|text| may_grow || size(text) < size(original))?;
            Some((text, edits, changed.into_iter().max()?.1))
        })?;
        Some(Committed { text, subject: fields.into_iter().nth(longest)?.2, edits })
    }
}

pub struct Committed {
    pub text: String,
    pub subject: Subject,
    pub edits: [Vec<Edit>; 2],
}

impl Cut {
    /// The metadata of a text that is a whole result rather than a member of one, if it stays as it is.
    pub fn unchanged_whole(&self, settings: &Settings) -> Option<Metadata> {
        let Draft { result, call, delivery, .. } = &self.draft;
        (self.name.is_empty() && result.bytes.is_none()).then(|| metadata::of(result, settings.mode, call, delivery))
    }

    /// The `limit:NAME` that left the text as it is. A command's limits come as exactness, so the code is what tells.
    pub fn limit(&self) -> Option<&str> {
        self.draft.result.reason().map(Reason::code).filter(|code| code.starts_with("limit:"))
    }
}

fn edit(name: &str, text: String, mut metadata: Metadata) -> Edit {
    if !name.is_empty() {
        metadata.insert("source".into(), format!("json_field:{name}").into());
    }
    Edit { name: name.into(), text, metadata }
}

fn has_diagnostics(result: &Compaction) -> bool {
    let is_diagnostic = |piece: &Piece| matches!(piece, Piece::Line(line) if matches!(line.role, Role::Error | Role::Warning | Role::Verdict));
    result.plan().pieces().iter().any(is_diagnostic)
}
