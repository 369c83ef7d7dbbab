//! One kind of input at two sizes, to see how time and memory grow.

use anyhow::Result;

use crate::expect::Expect;
use crate::input::{Input, MB};
use crate::measure::{Job, Stdin, interleave};
use crate::report::{Report, Verdict, cost};
use crate::scratch::Scratch;

pub const MEMORY_CAP: u64 = 64 * MB as u64;
/// Room for noise and cache effects. Quadratic time on four times the input would need 4.
const LINEAR_SLACK: f64 = 1.5;
const ROUNDS: usize = 3;

/// A way for output to reach Squelch.
#[derive(Clone, Copy)]
pub enum Route {
    Reduce,
    Wrap,
    WrapAndStore,
}

impl Route {
    fn name(self) -> &'static str {
        match self {
            Self::Reduce => "`reduce`",
            Self::Wrap => "`wrap`",
            Self::WrapAndStore => "`wrap --store`",
        }
    }

    /// The output is that of an unknown program that failed.
    fn job(self, scratch: &Scratch, input: Input) -> Job<'_> {
        let args: &[&str] = match self {
            Self::Reduce => &["reduce", "--command", "./worker", "--exit-code", "1"],
            Self::Wrap => &["wrap", "--command", "./worker", "--", "sh", "-c", "cat; exit 1"],
            Self::WrapAndStore => &["wrap", "--store", "--command", "./worker", "--", "sh", "-c", "cat; exit 1"],
        };
        Job::squelch(scratch, args, Stdin::Pipe(input))
    }

    fn code(self) -> i32 {
        i32::from(!matches!(self, Self::Reduce))
    }
}

pub struct Growth {
    pub work: String,
    /// The smaller and the larger, in any unit.
    pub sizes: [usize; 2],
    pub expect: Expect,
    pub code: i32,
}

impl Growth {
    pub fn table(report: &Report, title: &str, note: &str) -> Result<()> {
        let note = format!(
            "{note} The targets: under {} MB, and CPU time that grows at most {LINEAR_SLACK} times as much as the input.",
            MEMORY_CAP / MB as u64
        );
        Ok(report.table(title, &note, &["Input", "Smaller", "Full size", "Input grows", "CPU grows", "Result"])?)
    }

    /// A row for each route.
    pub fn by_routes(self, scratch: &Scratch, report: &mut Report, routes: &[Route], inputs: [Input; 2]) -> Result<()> {
        for route in routes {
            let work = format!("{}, {}", self.work, route.name());
            let growth = Self { work, code: route.code(), expect: self.expect.clone(), ..self };
            growth.run(report, inputs.clone().map(|input| route.job(scratch, input)))?;
        }
        Ok(())
    }

    pub fn run(&self, report: &mut Report, jobs: [Job; 2]) -> Result<()> {
        let runs = interleave(&jobs.each_ref(), ROUNDS)?;
        let (small, large) = (&runs[0].usage, &runs[1].usage);
        let (input, cpu) = (self.sizes[1] as f64 / self.sizes[0] as f64, large.cpu.div_duration_f64(small.cpu));
        let answer = self.expect.judge(&runs[0], self.code).and(self.expect.judge(&runs[1], self.code));
        let targets =
            [("memory", small.peak_bytes.max(large.peak_bytes) < MEMORY_CAP), ("time", cpu <= input * LINEAR_SLACK)];
        let verdict = answer.clone().map_or_else(Verdict::Wrong, |_| Verdict::of(&targets));
        let [input, cpu] = [input, cpu].map(|factor| format!("{factor:.1} ×"));
        Ok(report.row(&[&self.work, &cost(small), &cost(large), &input, &cpu, answer.unwrap_or_default()], verdict)?)
    }
}
