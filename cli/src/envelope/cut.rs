//! Drafts the cuts in a payload's fields, and commits them only if the whole comes out smaller.

use squelch_engine::protect::ToolPolicy;
use squelch_engine::{Outcome, Piece, Reason, Request, Role, Size, Status};

use super::body::{Body, Edit, Field};
use super::{Recovered, Subject};
use crate::context::Context;
use crate::pipeline::{self, Draft, Job, Keep};

/// Only the tools that watch background processes have this field.
const PREVIEW: &str = "output_preview";
/// What a hint says of the stored text. The pipeline cannot know that a host has cut its input.
const KEPT_WHOLE: &str = "all output is kept";
const KEPT_IN_PART: &str = "saved only in part";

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
    note: Option<String>,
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
        let note = recovered.and_then(|recovered| recovered.note.clone());
        let mut job = Job { keep: keep.clone(), ..self.job.clone() };
        job.request.status = self.origin.status.clone();
        // The engine would protect all of an editor's result; the caller has picked the fields that it may cut.
        job.request.tool = matches!(self.origin.policy, ToolPolicy::Compact { .. }).then(|| self.origin.tool.clone());
        if let Some(note) = &note {
            let limits = &mut job.request.limits;
            limits.max_chars = limits.max_chars.saturating_sub(note.chars().count() + 1);
            limits.max_lines = limits.max_lines.saturating_sub(1);
        }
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
        Cut { body, name, note, subject: Subject { request, text: text.into() }, draft }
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
            edits[cut.body].push(self.edit(&cut.name, &cut.note, cut.draft.text.clone()?, cut.draft.metadata()));
        }
        cuts.first().and_then(|_| render_smaller(&edits))?;
        let mut edits = [Vec::new(), Vec::new()];
        let mut subjects = Vec::new();
        for Cut { body, name, note, subject, draft } in cuts {
            let done = draft.commit();
            if let Some(text) = done.text {
                edits[body].push(self.edit(&name, &note, text, done.metadata));
                subjects.push(subject);
            }
        }
        let subject = subjects.into_iter().max_by_key(|subject| subject.text.len())?;
        Some(Committed { text: render_smaller(&edits)?, subject, edits })
    }

    fn edit(&self, name: &str, note: &Option<String>, mut text: String, mut metadata: Metadata) -> Edit {
        if let Some(note) = note {
            text = with_loss(&text, note);
        }
        metadata.insert("tool_name".into(), self.origin.tool.as_str().into());
        if !name.is_empty() {
            metadata.insert("source".into(), format!("json_field:{name}").into());
        }
        Edit { name: name.into(), text, metadata }
    }
}

type Metadata = serde_json::Map<String, serde_json::Value>;

pub struct Committed {
    pub text: String,
    pub subject: Subject,
    pub edits: [Vec<Edit>; 2],
}

impl Cut {
    /// Whether the text is a whole result rather than a member of one.
    pub fn is_whole(&self) -> bool {
        self.name.is_empty()
    }
}

/// Puts a note about lost output before the last line, which is the hint if there is one, and corrects that hint.
fn with_loss(text: &str, note: &str) -> String {
    let last = text.trim_end_matches('\n').rfind('\n').map_or(0, |end| end + 1);
    match text.split_at(last) {
        (lines, hint) if hint.starts_with('[') && hint.contains(KEPT_WHOLE) => {
            format!("{lines}{note}\n{}", hint.replacen(KEPT_WHOLE, KEPT_IN_PART, 1))
        }
        _ if text.ends_with('\n') => format!("{text}{note}\n"),
        _ => format!("{text}\n{note}"),
    }
}

fn is_exact(draft: &Draft) -> bool {
    matches!(draft.plan.outcome, Outcome::Unchanged(Reason::Exact(_)))
}

fn has_diagnostics(draft: &Draft) -> bool {
    let is_diagnostic = |piece: &Piece| matches!(piece, Piece::Line(line) if matches!(line.role, Role::Error | Role::Warning | Role::Verdict));
    draft.plan.pieces().iter().any(is_diagnostic)
}
