//! Input made to be slow, deep or endless.

use anyhow::Result;
use serde_json::json;

use crate::expect::Expect;
use crate::growth::{Growth, MEMORY_CAP, Route};
use crate::input::{Input, MB};
use crate::logs::{ERROR, Log, Random};
use crate::measure::{Job, PATIENCE, Stdin};
use crate::report::{Report, Verdict, cost};
use crate::scratch::Scratch;
use crate::server::terminal_call;

pub fn run(scratch: &Scratch, report: &mut Report) -> Result<()> {
    Growth::table(report, "Hard input", "Each has a quarter of its size beside it.")?;
    outputs(scratch, report)?;
    nested_json(scratch, report)?;
    commands(scratch, report)?;
    rules(scratch, report)?;
    silent_hosts(scratch, report)
}

fn growth(work: &str, size: usize, expect: Expect) -> Growth {
    Growth { work: work.into(), sizes: [size / 4, size], expect, code: 0 }
}

fn outputs(scratch: &Scratch, report: &mut Report) -> Result<()> {
    let mut measure = |work, size, expect, input: &dyn Fn(usize) -> Input| {
        let growth = growth(work, size, expect);
        let inputs = growth.sizes.map(input);
        growth.by_routes(scratch, report, &[Route::Reduce, Route::WrapAndStore], inputs)
    };
    let error = format!("\n{ERROR}\n");
    let mut random = Random(1);
    let noise: Vec<u8> = (0..MB).map(|_| random.below(256) as u8).collect();
    let (kept, either) = (Expect::error, || Expect::ErrorOrOriginal);

    let inline = format!(" {ERROR} ");
    let words = "step 17 is done ";
    measure("One line of 100 MB, error at its end", 100 * MB, kept(), &|size| {
        Input::default().fill(words, size).then(&inline)
    })?;
    // Only the ends of an over-long line are read, so this error is missed.
    measure("One line of 100 MB, error in its middle", 100 * MB, Expect::ShowsCut, &|size| {
        Input::around(&inline, words, size)
    })?;
    measure("Ten million blank lines", 10 * MB, kept(), &|size| Input::around(&error, "\n", size))?;
    measure("Two million lines that all differ", 2_000_000, kept(), &all_different)?;
    measure("40 MB of random bytes", 40 * MB, either(), &|size| Input::around(&error, &noise, size))?;
    measure("40 MB of zero bytes", 40 * MB, either(), &|size| Input::around(&error, "\0", size))?;
    for (work, unit) in [
        ("40 MB of unended `ESC [`", "\x1b[1;"),
        ("40 MB of unended `ESC ]`", "\x1b]0;title"),
        ("40 MB of lines with an unended `ESC P`", "step \x1bPq#0;2\n"),
        ("40 MB of overdraw", "\r\x1b[2Kstep 17 of 90"),
    ] {
        measure(work, 40 * MB, kept(), &|size| Input::around(&error, unit, size))?;
    }
    // Ten bytes a unit, so reads and cuts at powers of two fall inside characters.
    let wide = "é日😀.".repeat(500) + "\n";
    measure("40 MB of wide characters, ending inside one", 40 * MB, kept(), &|size| {
        Input::around(&error, &wide, size).then(&"😀".as_bytes()[..2])
    })
}

/// No two lines have one template.
fn all_different(lines: usize) -> Input {
    let mut random = Random(1);
    let mut half = || -> String {
        (0..lines / 2).map(|_| format!("note {} {} {}\n", random.word(), random.word(), random.word())).collect()
    };
    Input::of(half()).then(format!("{ERROR}\n")).then(half())
}

fn measure(
    scratch: &Scratch,
    report: &mut Report,
    growth: Growth,
    args: &[&str],
    stdin: impl Fn(usize) -> String,
) -> Result<()> {
    growth.run(report, growth.sizes.map(|size| Job::squelch(scratch, args, Stdin::Pipe(Input::of(stdin(size))))))
}

fn nested_json(scratch: &Scratch, report: &mut Report) -> Result<()> {
    let nest = |depth| format!("{}1{}", "{\"result\":".repeat(depth), "}".repeat(depth));
    let case = |route, expect| growth(&format!("JSON nested 100,000 deep, `{route}`"), 100_000, expect);
    measure(scratch, report, case("reduce", Expect::Original), &["reduce"], nest)?;
    measure(scratch, report, case("reduce-json", Expect::Original), &["reduce-json"], nest)?;
    measure(scratch, report, case("hook claude-code", Expect::Silence), &["hook", "claude-code"], nest)?;
    measure(scratch, report, case("hook hermes", Expect::Prints("\"error\":")), &["hook", "hermes"], |depth| {
        format!(r#"{{"id": 1, "event": "transform_tool_result", "arguments": {}}}"#, nest(depth))
    })
}

fn commands(scratch: &Scratch, report: &mut Report) -> Result<()> {
    let log = Log::unknown(40_000).text;
    // An argument cannot be this long, so the command comes in JSON.
    let long = |bytes| "make all && ".repeat(bytes / 12) + "make";
    let case = growth("A command of 1 MB, `reduce-json`", MB, Expect::OriginalBecause("limit:command_bytes"));
    measure(scratch, report, case, &["reduce-json", "--metadata"], |bytes| {
        json!({"tool_name": "terminal", "command": long(bytes), "output": log, "exit_code": 1}).to_string()
    })?;
    let case = growth("A command of 1 MB, `hook hermes`", MB, Expect::Prints("\"result\":null"));
    measure(scratch, report, case, &["hook", "hermes"], |bytes| {
        let call = terminal_call("s", &long(bytes), &log);
        json!({"id": 1, "event": "transform_tool_result", "arguments": call}).to_string()
    })?;

    let deep = |depth| format!("make {}true{}", "$(".repeat(depth), ")".repeat(depth));
    let mut nested = |case: Growth, args: &[&str]| {
        let job = |depth| Job::squelch(scratch, &[args, &[&deep(depth)]].concat(), Stdin::Pipe(Input::of(&log)));
        case.run(report, case.sizes.map(job))
    };
    let case = growth("20,000 nested `$(`, `reduce`", 20_000, Expect::OriginalBecause("limit:command_depth"));
    nested(case, &["reduce", "--metadata", "--command"])?;
    nested(
        Growth { code: 2, ..growth("20,000 nested `$(`, `rewrite`", 20_000, Expect::Refuses("limit:command_depth")) },
        &["rewrite"],
    )
}

fn rules(scratch: &Scratch, report: &mut Report) -> Result<()> {
    scratch.write(
        "slow/slow.toml",
        "schema = 1\nversion = 1\nid = 'slow'\ndescription = 'Slow'\n[when]\nargv = ['slow']\n\
         [[lines]]\nmatch = '^(?:a(?=a)|a)*(?<!a)b'\nkeep = 'count'\n",
    )?;
    let args = ["reduce", "--metadata", "--rules-dir", "slow", "--command", "slow", "--exit-code", "1"];
    let lines = |length, bytes| {
        let half = format!("{}b\n", "a".repeat(length)).repeat(bytes / 2 / (length + 2));
        format!("{half}{ERROR}\n{half}")
    };
    let case = growth("Catastrophic look-around on 4 MB", 4 * MB, Expect::OriginalBecause("pattern_backtracking"));
    measure(scratch, report, case, &args, |bytes| lines(60, bytes))?;
    let case = growth("The same on 40 KB, each line just under the limit", 40_000, Expect::ErrorOrOriginal);
    measure(scratch, report, case, &args, |bytes| lines(14, bytes))?;

    let case = growth("1,000 rules that `use` each other in a cycle", 1000, Expect::ErrorOrOriginal);
    let log = Input::of(Log::unknown(40_000).text);
    for count in case.sizes {
        scratch
            .write_rules(&format!("cycle{count}"), count, |index| format!("use = ['tool{}']", (index + 1) % count))?;
    }
    let job = |count| {
        let args = ["reduce", "--rules-dir", &format!("cycle{count}"), "--command", "tool0 check", "--exit-code", "1"];
        Job::squelch(scratch, &args, Stdin::Pipe(log.clone()))
    };
    case.run(report, case.sizes.map(job))
}

fn silent_hosts(scratch: &Scratch, report: &mut Report) -> Result<()> {
    let late = || Expect::Prints("no event arrived");
    for (line, expect) in [
        ("hook hermes", late()),
        ("hook hermes --serve", late()),
        ("hook claude-code", Expect::Silence),
        ("hook codex", Expect::Silence),
        ("hook gemini", Expect::Silence),
    ] {
        let run = Job::squelch(scratch, &line.split(' ').collect::<Vec<_>>(), Stdin::OpenAndEmpty).run()?;
        let answer = expect.judge(&run, 0);
        let targets = [("time", run.usage.wall < PATIENCE / 2), ("memory", run.usage.peak_bytes < MEMORY_CAP)];
        let verdict = answer.clone().map_or_else(Verdict::Wrong, |_| Verdict::of(&targets));
        let work = format!("Stdin open and empty, `{line}`");
        report.row(&[&work, "", &cost(&run.usage), "", "", answer.unwrap_or_default()], verdict)?;
    }
    Ok(())
}
