//! Drafts the cuts in a payload's fields, and commits them only if the whole comes out smaller.

use squelch_engine::protect::ToolPolicy;
use squelch_engine::{Outcome, Piece, Reason, Request, Role, Size, Status};

use super::body::{Body, Edit, Field};
use super::{Recovered, Subject};
use crate::context::Context;
use crate::pipeline::{self, Draft, Job, Keep, Metadata};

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

pub struct Cut {
    /// Which of the caller's bodies holds the field.
    body: usize,
    name: String,
    subject: Subject,
    pub draft: Draft,
}

pub struct Cutter<'a> {
    pub context: &'a Context,
    pub job: &'a Job,
    pub origin: &'a Origin,
    pub recovered: Option<Recovered>,
}

impl Cutter<'_> {
    /// One for each field, whether or not it changes.
    pub fn draft(&self, bodies: &[&Body]) -> Vec<Cut> {
        // Diagnostics quote source code and private paths.
        let is_diagnostics = matches!(self.origin.policy, ToolPolicy::Diagnostics { .. });
        let cuts = self.draft_with(bodies, if is_diagnostics { &Keep::Nothing } else { &self.job.keep });
        // Raw artifacts are all or nothing, so that a later failure leaves none whose id was never given out.
        if matches!(self.job.keep, Keep::Artifact) && cuts.iter().filter(|cut| cut.draft.text.is_some()).count() > 1 {
            return self.draft_with(bodies, &Keep::Nothing);
        }
        cuts
    }

    fn draft_with(&self, bodies: &[&Body], keep: &Keep) -> Vec<Cut> {
        let fields = bodies
            .iter()
            .enumerate()
            .flat_map(|(index, body)| body.fields(&self.origin.policy).into_iter().map(move |field| (index, field)));
        fields.map(|(body, field)| self.draft_field(body, &field, keep)).collect()
    }

    fn draft_field(&self, body: usize, field: &Field, keep: &Keep) -> Cut {
        let name = field.path.join(".");
        let recovered = self.recovered.as_ref().filter(|recovered| recovered.field == name);
        let text = recovered.and_then(|recovered| recovered.text.as_deref()).unwrap_or(field.text);
        let loss = recovered.and_then(|recovered| recovered.loss.clone());
        let mut job = Job { keep: keep.clone(), loss, tool_label: Some(self.origin.tool.clone()), ..self.job.clone() };
        job.request.status = self.origin.status.clone();
        // The engine would protect all of an editor's result; the caller has picked the fields that it may cut.
        job.request.tool = matches!(self.origin.policy, ToolPolicy::Compact { .. }).then(|| self.origin.tool.clone());
        let mut draft_for = |command: &str| {
            job.request.command = command.into();
            (job.request.clone(), pipeline::draft(self.context, &job, text.as_bytes()))
        };
        let mut commands = self.origin.commands.iter();
        let mut chosen = draft_for(commands.next().map_or("", String::as_str));
        // If any alias names a command whose output is exact, that one counts.
        if let Some(exact) = commands.map(|command| draft_for(command)).find(|(_, draft)| is_exact(draft)) {
            chosen = exact;
        }
        let (request, mut draft): (Request, Draft) = chosen;
        if self.origin.is_unknown_process() && !has_diagnostics(&draft) {
            draft.text = None;
        }
        Cut { body, name, subject: Subject { request, text: text.into() }, draft }
    }

    /// `render` builds the whole payload from the edits of each body. Nothing is stored unless that beats `original`.
    pub fn commit(
        &self,
        mut cuts: Vec<Cut>,
        original: &str,
        render: impl Fn(&[Vec<Edit>; 2]) -> Option<String>,
    ) -> Option<Committed> {
        cuts.retain(|cut| cut.draft.text.is_some());
        let size = |text: &str| Size::of(text.as_bytes()).chars;
        let render_smaller = |edits: &_| render(edits).filter(|text| size(text) < size(original));
        let mut edits = [Vec::new(), Vec::new()];
        for cut in &cuts {
            edits[cut.body].push(edit(&cut.name, cut.draft.text.clone()?, cut.draft.metadata()));
        }
        cuts.first().and_then(|_| render_smaller(&edits))?;
        let mut edits = [Vec::new(), Vec::new()];
        let (mut subjects, mut warnings) = (Vec::new(), Vec::new());
        for Cut { body, name, subject, draft } in cuts {
            let done = draft.commit();
            warnings.extend(done.warnings.into_iter().filter(|new| !warnings.contains(new)).collect::<Vec<_>>());
            if let Some(text) = done.text {
                edits[body].push(edit(&name, text, done.metadata));
                subjects.push(subject);
            }
        }
        let subject = subjects.into_iter().max_by_key(|subject| subject.text.len())?;
        Some(Committed { text: render_smaller(&edits)?, subject, edits, warnings })
    }
}

pub struct Committed {
    pub text: String,
    pub subject: Subject,
    pub edits: [Vec<Edit>; 2],
    pub warnings: Vec<String>,
}

impl Cut {
    /// Whether the text is a whole result rather than a member of one.
    pub fn is_whole(&self) -> bool {
        self.name.is_empty()
    }

    /// The `limit:NAME` that left the text as it is. A command's limits come as exactness, so the code is what tells.
    pub fn limit(&self) -> Option<String> {
        let Outcome::Unchanged(reason) = &self.draft.plan.outcome else { return None };
        Some(reason.code()).filter(|code| code.starts_with("limit:"))
    }
}

fn edit(name: &str, text: String, mut metadata: Metadata) -> Edit {
    if !name.is_empty() {
        metadata.insert("source".into(), format!("json_field:{name}").into());
    }
    Edit { name: name.into(), text, metadata }
}

fn is_exact(draft: &Draft) -> bool {
    matches!(draft.plan.outcome, Outcome::Unchanged(Reason::Exact(_)))
}

fn has_diagnostics(draft: &Draft) -> bool {
    let is_diagnostic = |piece: &Piece| matches!(piece, Piece::Line(line) if matches!(line.role, Role::Error | Role::Warning | Role::Verdict));
    draft.plan.pieces().iter().any(is_diagnostic)
}
