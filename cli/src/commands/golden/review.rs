use std::io::{self, BufRead, IsTerminal, Write};
use std::process::ExitCode;

use super::report;
use crate::config::context::Context;
use crate::display::colour::Colour;
use crate::golden::Selection;

/// Walk through the results that differ from the approved ones, and accept or reject each
#[derive(clap::Args)]
#[command(
    after_help = "A result that loses a must-survive line, is over budget, or changes an exact output cannot be \
    accepted.\nExits 1 if any golden is left that does not pass.\n\n\
    Examples:\n  squelch golden review\n  squelch golden review --accept --name pytest"
)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Accept every result that can be accepted, without asking
    #[arg(long)]
    accept: bool,
    /// Print the report as JSON
    #[arg(long, requires = "accept")]
    json: bool,
}

enum Answer {
    Accept,
    Reject,
    Quit,
}

pub fn run(context: &Context, args: &Args) -> anyhow::Result<ExitCode> {
    let mut pending = super::judge(context, &args.selection)?;
    pending.retain(|(_, verdict)| !verdict.passes());

    let colour = Colour::for_stdout(context);
    let mut out: Box<dyn Write> = if args.json { Box::new(io::sink()) } else { Box::new(io::stdout().lock()) };
    let (mut accepted, mut rejected, mut refused) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (golden, verdict)) in pending.iter().enumerate() {
        report::write(&mut out, colour, golden, verdict)?;
        if !verdict.breaches.is_empty() {
            writeln!(out, "This cannot be accepted: correct the rule, or else the case's case.json.\n")?;
            refused.push(&golden.name);
            continue;
        }
        match if args.accept { Answer::Accept } else { ask(&mut out, index + 1, pending.len())? } {
            Answer::Accept => {
                golden.approve(verdict)?;
                accepted.push(&golden.name);
            }
            Answer::Reject => rejected.push(&golden.name),
            Answer::Quit => break,
        }
        writeln!(out)?;
    }

    let unseen = pending.len() - accepted.len() - rejected.len() - refused.len();
    write!(out, "{} accepted, {} rejected, {} cannot be accepted", accepted.len(), rejected.len(), refused.len())?;
    writeln!(out, "{}", if unseen > 0 { format!(", {unseen} not reviewed") } else { String::new() })?;
    if args.json {
        writeln!(io::stdout(), "{:#}", serde_json::json!({"accepted": accepted, "refused": refused}))?;
    }
    Ok(if accepted.len() == pending.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Asks until it understands. The end of input accepts nothing.
fn ask(out: &mut impl Write, number: usize, total: usize) -> io::Result<Answer> {
    loop {
        write!(out, "({number}/{total}) [a]ccept, [r]eject or [q]uit? ")?;
        out.flush()?;
        let mut line = Vec::new();
        let ended = io::stdin().lock().read_until(b'\n', &mut line)? == 0;
        if ended || !io::stdin().is_terminal() {
            writeln!(out)?;
        }
        match line.trim_ascii().to_ascii_lowercase().as_slice() {
            b"a" | b"accept" | b"y" | b"yes" => return Ok(Answer::Accept),
            b"r" | b"reject" | b"n" | b"no" => return Ok(Answer::Reject),
            b"q" | b"quit" => return Ok(Answer::Quit),
            _ if ended => return Ok(Answer::Quit),
            _ => {}
        }
    }
}
