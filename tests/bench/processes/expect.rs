//! A time counts only if the answer is right.

use squelch_engine::Limits;

use crate::logs::ERROR;
use crate::measure::Measured;

/// The default budget grows to this for many failures.
const STRETCHED_CHARS: usize = 8_000;
const STRETCHED_LINES: usize = 320;

#[derive(Clone)]
pub enum Expect {
    /// The input, byte for byte.
    Original,
    /// A result within the default budget that holds each of these.
    Keeps(Vec<String>),
    /// A result within the default budget, with `…` where a line was cut.
    ShowsCut,
    /// The planted error within the budget, or else the original.
    ErrorOrOriginal,
    /// The original, and this on stderr.
    OriginalBecause(&'static str),
    Prints(&'static str),
    /// Nothing on stdout, and this on stderr.
    Refuses(&'static str),
    Silence,
}

impl Expect {
    pub fn error() -> Self {
        Self::Keeps(vec![ERROR.into()])
    }

    /// What came back, in a word or two, or what is wrong with it.
    pub fn judge(&self, run: &Measured, code: i32) -> Result<&'static str, String> {
        let (printed, text) = (&run.printed, String::from_utf8_lossy(&run.printed.start));
        let require = |holds: bool, answer, fault: String| if holds { Ok(answer) } else { Err(fault) };
        let says = |words| require(printed.stderr.contains(words), "", format!("stderr lacks `{words}`"));
        if run.usage.code != Some(code) {
            return Err(run.usage.code.map_or("ended by a signal".into(), |code| format!("exit {code}")));
        }
        let stretched = Limits { max_chars: STRETCHED_CHARS, max_lines: STRETCHED_LINES, ..Limits::default() };
        match self {
            Self::Original => require(printed.is_input, "original", "not the original".into()),
            Self::ShowsCut => Self::Keeps(vec!["…".into()]).judge(run, code).and(Ok("cut shown")),
            Self::ErrorOrOriginal if printed.is_input => Ok("original"),
            Self::ErrorOrOriginal => Self::error().judge(run, code),
            Self::OriginalBecause(reason) => says(reason).and(Self::Original.judge(run, code)),
            Self::Keeps(_) if !stretched.fits(&printed.start) => Err("over budget".into()),
            Self::Keeps(facts) => {
                let lost = facts.iter().find(|fact| !text.contains(*fact));
                lost.map_or(Ok("error kept"), |fact| Err(format!("lost `{fact}`")))
            }
            Self::Prints(words) => require(text.contains(words), "answered", format!("stdout lacks `{words}`")),
            Self::Refuses(words) => says(words).and(Self::Silence.judge(run, code)).and(Ok("refused")),
            Self::Silence => require(printed.start.is_empty(), "no change", "printed something".into()),
        }
    }
}
