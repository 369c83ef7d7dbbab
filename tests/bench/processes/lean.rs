//! What the `lean` level costs: memory for a page of a huge output, and time for a fold.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use crate::input::{Input, MB};
use crate::measure::{Job, Stdin, median};
use crate::report::{Report, Verdict, cost, time};
use crate::scratch::Scratch;
use crate::server::{Server, event, terminal_call};

const PAGED_BYTES: usize = 100 * MB;
const MEMORY: u64 = 64 * MB as u64;
const EARLIER_CALLS: usize = 1_000;
const FOLDED_BYTES: usize = 40_000;
const FOLDING: Duration = Duration::from_millis(1);
const ROUNDS: usize = 41;

pub fn run(scratch: &Scratch, report: &mut Report) -> Result<()> {
    folds(scratch, report)?;
    pages(scratch, report)
}

fn pages(scratch: &Scratch, report: &mut Report) -> Result<()> {
    // Only what is stored whole is paged.
    scratch.write(".config/squelch/config.toml", "[evidence]\nmax_record_mb = 200\nmax_store_mb = 200\n")?;
    report.table("Pages", "Each is 100 MB through a pipe, paged and stored.", &["Output", "Time, memory"])?;
    let hits: String = (0..20_000).map(|n| format!("src/p{}/f{n}.rs:{n}:let price = total({n});\n", n % 50)).collect();
    let item = r#"{"id":7,"state":"open","owner":{"name":"ada"},"tags":["a","b"]},"#;
    for (work, command, input) in [
        ("Search", "rg -n price", Input::default().fill(&hits, PAGED_BYTES)),
        (
            "Search with one minified line",
            "rg -n price",
            Input::of("a.js:1:").fill("a=1;", PAGED_BYTES).then("price\n"),
        ),
        ("JSON on one line", "./list", Input::of("[").fill(item, PAGED_BYTES).then("{}]\n")),
        ("Table", "psql -c 'select 1'", Input::of("id,name,total\n").fill("7,ada,12.50\n", PAGED_BYTES)),
    ] {
        let run =
            Job::squelch(scratch, &["reduce", "--level", "lean", "--command", command], Stdin::Pipe(input)).run()?;
        let verdict = match String::from_utf8_lossy(&run.printed.start).contains("all output is kept") {
            true => Verdict::of(&[("under 64 MB", run.usage.peak_bytes < MEMORY)]),
            false => Verdict::Wrong("not paged".into()),
        };
        report.row(&[work, &cost(&run.usage)], verdict)?;
    }
    Ok(())
}

fn folds(scratch: &Scratch, report: &mut Report) -> Result<()> {
    let file = |name: usize, bytes: usize| -> String {
        (0..bytes / 40).map(|line| format!("let value_{name:05}_{line:05} = compute(step);\n")).collect()
    };
    let (mut server, mut replies) = Server::squelch(scratch)?;
    let mut read = |level: &str, text: &str| -> Result<(Duration, bool)> {
        let mut event = event(scratch, "transform_tool_result", terminal_call(level, "cat a.rs", text));
        (event["id"], event["env"]) = (1.into(), json!({"SQUELCH_LEVEL": level}));
        let (line, start) = (event.to_string(), Instant::now());
        server.send(&line)?;
        let is_changed = replies.read()?["result"].is_string();
        Ok((start.elapsed(), is_changed))
    };
    for call in 0..EARLIER_CALLS {
        read("lean", &file(call, 2_000))?;
    }
    let (mut careful, mut new, mut repeated) = (Vec::new(), Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let text = file(EARLIER_CALLS + round, FOLDED_BYTES);
        careful.push(read("careful", &text)?);
        new.push(read("lean", &text)?);
        repeated.push(read("lean", &text)?);
    }

    let note = "A 40 KB file read through Hermes' hook after 1,000 calls, against the same call at `careful`.";
    report.table("Folds", note, &["Result", "Time", "Added"])?;
    let usual = |calls: &[(Duration, bool)]| median(calls.iter().map(|call| call.0).collect());
    for (work, calls, is_folded) in [("New lines", new, false), ("Folded and stored", repeated, true)] {
        let added = usual(&calls).saturating_sub(usual(&careful));
        let verdict = match calls.iter().all(|call| call.1 == is_folded) {
            true => Verdict::of(&[("at most 1 ms", added <= FOLDING)]),
            false => Verdict::Wrong("folded when it should not be, or the reverse".into()),
        };
        report.row(&[work, &time(usual(&calls)), &time(added)], verdict)?;
    }
    Ok(())
}
