//! From an output that has been read to its result: settle storage and masks, plan once, and lay the plan out.

use std::io;

use squelch_engine::command::ShellLine;
use squelch_engine::fold::Folded;
use squelch_engine::{Analysis, Frame, Note, Piece, Plan, Reason, Size, Status, Treatment, WayBack, plan_segments};

use super::draft::Draft;
use super::hidden::{self, Hidden};
use super::layout::Layout;
use super::output::Output;
use super::reruns::Run;
use super::secrets::Secrets;
use super::shown;
use super::storing::Keep;
use crate::call::compaction::{Compaction, Delivered, Refusal};
use crate::render::report::Retrieval;
use crate::system::spool::Spool;

impl<'a> Output<'a> {
    pub fn draft(&self, mut analyses: Vec<Analysis<'a>>) -> io::Result<Draft> {
        let job = self.job;
        let inputs: Vec<Size> = analyses.iter().map(Analysis::input).collect();
        let input = inputs.iter().copied().sum();
        let folds = self.offer_folds(&mut analyses);
        let may_be_cut = |analysis: &Analysis| !matches!(analysis.treatment(&job.frame()), Treatment::Whole(_));
        let to_cut: Vec<bool> = analyses.iter().map(may_be_cut).collect();

        let has_tests = analyses.iter().any(Analysis::has_failed_tests);
        let (mut keep, secrets) = match to_cut.contains(&true) {
            true => Keep::settle(self, input, &lines_of(&inputs, &to_cut, job.call.lines_before), has_tests)?,
            false => (Keep::Nothing, Secrets::default()),
        };
        if secrets.has_dropped {
            analyses.clear();
            analyses = self.analyse(&Secrets::without_dropped(job, self.text(), input.chars)?)?;
            self.offer_folds(&mut analyses);
        }
        let Hidden { additions, mut records, mut runs } =
            self.spans.map(|spans| hidden::find(job, spans, self.original)).unwrap_or_default();
        let own_runs = self.runs(&analyses);
        let names_command = to_cut.iter().filter(|is_cut| **is_cut).count() > 1;
        let closing = |secrets: Vec<Note>, is_cut: &dyn Fn(usize) -> bool| -> Vec<Note> {
            let compared = own_runs.iter().filter(|(index, _)| is_cut(*index));
            let since = compared.filter_map(|(_, run)| run.since_last(job, names_command));
            secrets.into_iter().chain(self.notes.clone()).chain(since).collect()
        };

        let plan = |keep: &Keep| {
            let quotes = if keep.is_record() { secrets.quotes(&[]) } else { Vec::new() };
            let (notes, retrieval) = (closing(quotes, &|index| to_cut[index]), keep.widest_retrieval(self, &analyses));
            self.plan(&analyses, keep.way_back(self, input), &notes, &retrieval)
        };
        let (mut plans, mut reserved) = plan(&keep);
        if !plans.iter().any(Plan::is_cut) && plans.iter().any(|plan| plan.reason() == Some(&Reason::NoRoom)) {
            while let Some(plainer) = keep.with_shorter_notice().filter(|_| !plans.iter().any(Plan::is_cut)) {
                keep = plainer;
                (plans, reserved) = plan(&keep);
            }
        }
        // Masks change the length of lines.
        plans.iter_mut().zip(inputs).for_each(|(plan, input)| plan.input = input);

        let quotes = if keep.is_record() { secrets.quotes(&plans) } else { Vec::new() };
        let notes = closing(quotes, &|index| plans[index].is_cut());
        let delivered = Delivered::new(&self.commands(), &plans, job.call.lines_before, reserved);
        let may_stand_alone = Keep::Refused(Refusal::NoRoom).way_back(self, input) != WayBack::Missing
            && plans.iter().zip(&analyses).all(|(plan, analysis)| !needs_record(plan, analysis));
        let (stored, retrieval) = keep.prepare(self, &analyses, &plans, &delivered, &mut records)?;
        let layout = Layout { job, original: self.original, plans: &plans, additions, notes, retrieval };
        let (bytes, closing) = (layout.render()?, layout.closing());
        let if_unstored = match records.is_empty() {
            true => None,
            false => layout.without_records(may_stand_alone || !plans.iter().any(Plan::is_cut))?,
        };
        let named = bytes.as_ref().filter(|_| !records.is_empty());
        let masked = named.map(|result| shown::masked(self, result, secrets.are_found)).transpose()?.flatten();
        let is_folded = |(_, plan): &(_, &Plan)| plan.treatment == Treatment::Folded;
        let folds = folds.into_iter().zip(&plans).filter(is_folded).filter_map(|(fold, _)| fold).collect();
        runs.extend(own_runs.into_iter().map(|(_, run)| run));
        let result = Compaction { bytes, closing, stored, delivered, ..Compaction::of(plans) };
        Ok(Draft::new(job, result).with(runs, folds, records, if_unstored, masked))
    }

    /// The plans, and the room that was reserved beside them.
    fn plan(
        &self,
        analyses: &[Analysis],
        way_back: WayBack,
        notes: &[Note],
        retrieval: &Retrieval,
    ) -> (Vec<Plan>, Size) {
        let frame = Frame { way_back, ..self.job.frame() };
        if let (Some(report), [analysis]) = (&self.job.report, analyses) {
            return (vec![report.plan(analysis, frame, notes, retrieval)], Size::default());
        }
        let closing: Vec<Piece> = notes.iter().chain(&retrieval.notes).cloned().map(Piece::Note).collect();
        let reserved = frame.reserved + frame.size_of(&closing);
        (plan_segments(analyses, &Frame { reserved, ..frame }), reserved)
    }

    fn offer_folds(&self, analyses: &mut [Analysis]) -> Vec<Option<Folded>> {
        let mut lines_before = 0;
        let offer = |analysis: &mut Analysis| {
            let fold = self.repeats.as_ref().and_then(|repeats| repeats.within(lines_before, analysis.input().lines));
            lines_before += analysis.input().lines;
            fold.inspect(|fold| analysis.offer_fold(fold.clone()))
        };
        analyses.iter_mut().map(offer).collect()
    }

    fn analyse(&self, text: &Spool) -> io::Result<Vec<Analysis<'a>>> {
        match self.spans {
            Some(spans) => spans.analyse(self.job, text.reader()),
            None => Ok(vec![self.job.analyse(text.reader())?]),
        }
    }

    /// The command and status behind each segment. A line that two commands share has none.
    fn commands(&self) -> Vec<Option<(&'a ShellLine, Option<&'a Status>)>> {
        let Some(spans) = self.spans else { return vec![Some((&self.job.call.command, self.job.status.as_ref()))] };
        spans.0.iter().map(|span| span.part.map(|part| (&part.command, part.status.as_ref()))).collect()
    }

    fn runs(&self, analyses: &[Analysis]) -> Vec<(usize, Run)> {
        let commands = self.commands().into_iter().enumerate().filter_map(|(index, ran)| Some((index, ran?)));
        commands
            .map(|(index, (command, status))| (index, Run::of(self.job, command, status, &analyses[index])))
            .collect()
    }
}

/// Whether a segment is cut although it is exact, or would fit.
fn needs_record(plan: &Plan, analysis: &Analysis) -> bool {
    plan.treatment == Treatment::Folded || (plan.is_cut() && analysis.exact().is_some())
}

/// The line numbers of the segments that are wanted.
fn lines_of(inputs: &[Size], are_wanted: &[bool], mut before: u64) -> Vec<std::ops::Range<u64>> {
    let ranges = inputs.iter().map(|input| {
        before += input.lines;
        before - input.lines + 1..before + 1
    });
    ranges.zip(are_wanted).filter(|(_, is_wanted)| **is_wanted).map(|(range, _)| range).collect()
}
