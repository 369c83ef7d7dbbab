//! Plans a result for its format, with room for what is known only after planning.

use squelch_engine::{Analysis, Brand, Frame, Outcome, Piece, Plan, Reason, Request};

use super::report::Report;
use super::{Format, Job, intake};
use crate::context::Context;

/// What a result says about the full text.
#[derive(Clone, Default)]
pub struct Retrieval {
    /// The id of the stored text.
    pub id: Option<String>,
    /// The marker that ends a text result.
    pub marker: Option<String>,
    /// The lines of a report's last section.
    pub steps: Vec<String>,
}

/// A plan and its rendering.
#[derive(Clone)]
pub struct Rendered {
    pub plan: Plan,
    /// `None` if the original stands.
    pub text: Option<String>,
}

pub struct Layout<'j> {
    context: &'j Context,
    job: &'j Job,
    /// The job's request, adjusted to the format.
    pub request: Request,
    /// The markers of the source and of the job.
    pub notes: Vec<String>,
    report: Option<Report>,
}

impl<'j> Layout<'j> {
    pub fn new(context: &'j Context, job: &'j Job) -> Self {
        let mut request = job.request.clone();
        let report = (job.format == Format::Report).then(|| Report::new(context, job.tool_name(), &mut request.limits));
        Self { context, job, request, notes: Vec::new(), report }
    }

    /// Leaves room for `widest`; [`Self::render`] then takes any retrieval that is no longer.
    pub fn plan(&self, analysis: &Analysis, widest: &Retrieval) -> Plan {
        let mut frame = Frame { brand: self.context.brand, notes: self.notes.clone(), ..Frame::default() };
        let mut plan = match &self.report {
            Some(report) => report.plan(analysis, frame, widest),
            None => {
                frame.notes.extend(widest.marker.clone());
                analysis.plan(&frame)
            }
        };
        // The engine does not know the size below which there is no report.
        if self.report.is_some() && !plan.pieces().is_empty() && intake::fits(self.context, self.job, plan.input) {
            plan.outcome = Outcome::Unchanged(Reason::BelowThreshold);
        }
        plan
    }

    pub fn render(&self, mut plan: Plan, retrieval: &Retrieval) -> Rendered {
        let Outcome::Compacted(pieces) = &mut plan.outcome else { return Rendered { plan, text: None } };
        if let Some(report) = &self.report {
            return Rendered { text: Some(report.render(&plan, retrieval)), plan };
        }
        let last_note = pieces.iter_mut().rfind(|piece| matches!(piece, Piece::Note(_)));
        if let (Some(note), Some(marker)) = (last_note, &retrieval.marker) {
            *note = Piece::Note(marker.clone());
        }
        Rendered { text: plan.text(), plan }
    }

    pub fn result(&self, analysis: &Analysis, retrieval: &Retrieval) -> Rendered {
        self.render(self.plan(analysis, retrieval), retrieval)
    }

    pub fn brand(&self) -> Brand {
        self.context.brand
    }
}
