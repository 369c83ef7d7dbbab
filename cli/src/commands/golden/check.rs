use std::io::Write;
use std::process::ExitCode;

use super::report;
use crate::config::context::Context;
use crate::display::colour::Colour;
use crate::golden::Selection;

/// Compare each golden's result with the approved one, and assert its must-survive lines
#[derive(clap::Args)]
#[command(after_help = "Exits 1 unless every golden passes.\n\n\
    Examples:\n  squelch golden check\n  squelch golden check tests/golden --name 'pytest*'")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, args: &Args) -> anyhow::Result<ExitCode> {
    let judged = super::judge(context, &args.selection)?;
    let count = |status: &str| judged.iter().filter(|(_, verdict)| report::status(verdict) == status).count();
    let [passed, changed, unapproved, failed] = ["passed", "changed", "unapproved", "failed"].map(count);
    let ok = passed == judged.len();

    let mut out = std::io::stdout().lock();
    if args.json {
        let goldens: Vec<_> = judged.iter().map(|(golden, verdict)| report::json(golden, verdict)).collect();
        let report = serde_json::json!({
            "ok": ok, "passed": passed, "changed": changed, "unapproved": unapproved, "failed": failed,
            "goldens": goldens,
        });
        writeln!(out, "{report:#}")?;
    } else {
        for (golden, verdict) in judged.iter().filter(|(_, verdict)| !verdict.passes()) {
            report::write(&mut out, Colour::for_stdout(context), golden, verdict)?;
            writeln!(out)?;
        }
        writeln!(out, "{passed} passed, {changed} changed, {unapproved} unapproved, {failed} failed")?;
        if changed + unapproved > 0 {
            writeln!(out, "To approve the new results, run this command with `review` in place of `check`.")?;
        }
    }
    Ok(if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
