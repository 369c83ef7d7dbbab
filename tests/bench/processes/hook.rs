//! A round trip to the running hook, beside Noisegate's hook, which runs inside Hermes.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::logs::Log;
use crate::measure::median;
use crate::report::{Report, Verdict, time};
use crate::scratch::Scratch;
use crate::server::{Replies, Server, event, terminal_call};

const ROUNDS: usize = 51;
const TARGET: f64 = 0.02;

/// Times the call alone, without the pipe.
const NOISEGATE_HOOK: &str = "
import json, sys, time
from noisegate.plugin import transform_tool_result
for line in sys.stdin:
    arguments = json.loads(line)
    start = time.perf_counter()
    transform_tool_result(**arguments)
    print(time.perf_counter() - start, flush=True)
";

pub fn run(scratch: &Scratch, report: &mut Report) -> Result<()> {
    report.table(
        "The Hermes hook",
        "Squelch's time includes the pipe both ways and storing the evidence. Noisegate's is its function call.",
        &["Work", "Squelch", "Noisegate", "Ratio", "Target"],
    )?;
    let log = Log::pytest()?;
    let (mut server, mut replies) = Server::squelch(scratch)?;
    let mut peer = noisegate(scratch)?;
    let (mut ours, mut theirs, mut lost) = (Vec::new(), Vec::new(), None);
    for round in 0..ROUNDS {
        // Each output is new, so its evidence is not in the store yet.
        let call = terminal_call("s", &log.command, &log.text.replacen("billing", &format!("billing{round}"), 1));
        if let Some((server, replies)) = &mut peer {
            server.send(&call.to_string())?;
            theirs.push(Duration::from_secs_f64(serde_json::from_value(replies.read()?)?));
        }
        let mut event = event(scratch, "transform_tool_result", call);
        event["id"] = round.into();
        let (line, start) = (event.to_string(), Instant::now());
        server.send(&line)?;
        let reply = replies.read()?;
        ours.push(start.elapsed());
        let result = reply["result"].as_str().unwrap_or_default();
        lost = lost.or(log.must_keep.iter().find(|fact| !result.contains(*fact)));
    }
    let (ours, theirs) = (median(ours), peer.map(|_| median(theirs)));
    let ratio = theirs.map(|theirs| ours.div_duration_f64(theirs));
    let verdict = match lost {
        Some(fact) => Verdict::Wrong(format!("lost `{fact}`")),
        None => ratio.map_or(Verdict::NoPeer, |ratio| Verdict::of(&[("time", ratio <= TARGET)])),
    };
    let (theirs, ratio) = (theirs.map(time), ratio.map(|ratio| format!("{ratio:.3}")));
    let [theirs, ratio] = [theirs, ratio].map(Option::unwrap_or_default);
    Ok(report.row(
        &["`hook hermes --serve`, 40 KB of pytest", &time(ours), &theirs, &ratio, &format!("{TARGET} × noisegate")],
        verdict,
    )?)
}

/// Runs the hook in the Python that the `noisegate` script names.
fn noisegate(scratch: &Scratch) -> Result<Option<(Server, Replies)>> {
    let script = which::which("noisegate").ok().and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
    let interpreter = script.lines().next().and_then(|line| line.strip_prefix("#!"));
    let Some(interpreter) = interpreter.filter(|line| line.contains("python")) else { return Ok(None) };
    let argv: Vec<&str> = interpreter.split_whitespace().collect();
    Server::start(scratch.command(argv[0]).args(&argv[1..]).args(["-c", NOISEGATE_HOOK])).map(Some)
}
