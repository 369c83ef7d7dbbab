//! A gigabyte of transcripts, made of the goldens' commands and outputs.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use crate::input::{Input, MB};
use crate::measure::{Job, Stdin};
use crate::report::{Report, Verdict, cost, size};
use crate::scratch::Scratch;

const TOTAL_BYTES: usize = 1_000 * MB;
const TIME_CAP: Duration = Duration::from_secs(30);
const MEMORY_CAP: u64 = 200 * MB as u64;
/// Claude Code shows the model no more of an output.
const SHOWN_BYTES: usize = 30_000;

pub fn run(scratch: &Scratch, report: &mut Report) -> Result<()> {
    let note = "Conversations in Claude Code's format: file reads, short commands and the goldens' outputs. In real \
                history, fewer than one call in a hundred is cut. The targets: under 30 s and under 200 MB.";
    report.table("Replay", note, &["Transcripts", "Calls", "Tool output", "Cost"])?;
    let goldens = goldens()?;
    for (files, period) in [(250, 20), (1, 20), (250, 3)] {
        let folder = scratch.home().join("transcripts");
        fs::create_dir(&folder)?;
        let mut calls = 0;
        for file in 0..files {
            write_conversation(
                &folder.join(format!("{file}.jsonl")),
                TOTAL_BYTES / files,
                period,
                &goldens,
                &mut calls,
            )?;
        }
        let run = Job::squelch(scratch, &["replay", "--json", "transcripts"], Stdin::Pipe(Input::default())).run()?;
        fs::remove_dir_all(folder)?;
        let found: Value = serde_json::from_slice(&run.printed.start).unwrap_or_default();
        let verdict = if found["calls"] == calls && found["levels"]["careful"]["saved_chars"].as_u64() > Some(0) {
            Verdict::of(&[("time", run.usage.wall < TIME_CAP), ("memory", run.usage.peak_bytes < MEMORY_CAP)])
        } else {
            Verdict::Wrong(format!("{} calls were replayed {}", found["calls"], run.printed.stderr))
        };
        let work = format!("{files} × {}, a golden in every {period} calls", size((TOTAL_BYTES / files) as u64));
        let output = size(found["tool_chars"].as_u64().unwrap_or_default());
        report.row(&[&work, &calls.to_string(), &output, &cost(&run.usage)], verdict)?;
    }
    Ok(())
}

/// Each command with its output.
fn goldens() -> Result<Vec<(String, String)>> {
    let mut goldens = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../golden"))? {
        let folder = entry?.path();
        if let (Ok(case), Ok(mut output)) =
            (fs::read(folder.join("case.json")), fs::read_to_string(folder.join("output.txt")))
        {
            output.truncate(output.floor_char_boundary(SHOWN_BYTES));
            let case: Value = serde_json::from_slice(&case)?;
            goldens.push((case["command"].as_str().unwrap_or_default().into(), output));
        }
    }
    goldens.sort();
    Ok(goldens)
}

fn write_conversation(
    path: &Path,
    bytes: usize,
    period: usize,
    goldens: &[(String, String)],
    calls: &mut usize,
) -> Result<()> {
    let (mut file, mut written) = (BufWriter::new(File::create(path)?), 0);
    while written < bytes {
        let number = *calls;
        let (tool, input, output) = match number % period {
            0 => {
                let (command, output) = &goldens[number / period % goldens.len()];
                ("Bash", json!({"command": command}), output.clone())
            }
            turn if turn % 2 == 1 => (
                "Bash",
                json!({"command": format!("git log -1 --oneline {number:07x}")}),
                format!("{number:07x} Fix it"),
            ),
            _ => {
                let source = (0..200).map(|line| format!("{line}\tlet value_{number}_{line} = compute(input);\n"));
                ("Read", json!({"file_path": format!("src/part_{number}.rs")}), source.collect())
            }
        };
        let id = format!("toolu_{number:024}");
        let call = json!({"type": "tool_use", "id": id, "name": tool, "input": input});
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": output});
        // The host writes each result twice.
        let records = format!(
            "{}\n{}\n",
            json!({"parentUuid": null, "type": "assistant", "message": {"content": [call]}}),
            json!({"parentUuid": null, "type": "user", "message": {"content": [result]}, "toolUseResult": {"stdout": output}}),
        );
        file.write_all(records.as_bytes())?;
        (written, *calls) = (written + records.len(), number + 1);
    }
    Ok(file.flush()?)
}
