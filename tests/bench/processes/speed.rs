//! Squelch beside its peers, on the same input.

use anyhow::Result;
use serde_json::json;

use crate::expect::Expect;
use crate::input::MB;
use crate::logs::{Log, routine};
use crate::measure::{Job, Measured, Stdin, interleave};
use crate::report::{Report, Verdict, cost};
use crate::scratch::Scratch;

const SHORT_ROUNDS: usize = 201;
const LONG_ROUNDS: usize = 15;
const USER_RULES: usize = 500;

/// A program's name in the table, and its job if it is installed.
type Peer<'s> = (&'static str, Option<Job<'s>>);

struct Race<'s> {
    work: &'static str,
    ours: Job<'s>,
    expect: Expect,
    /// The most that ours may take, as a multiple of the first peer's time.
    target: Option<f64>,
    peers: Vec<Peer<'s>>,
}

pub fn run(scratch: &Scratch, report: &mut Report) -> Result<()> {
    let crowded = Scratch::new()?;
    crowded.write_rules(".config/squelch/rules", USER_RULES, |_| String::new())?;
    let short = Log::pytest()?;
    let passes = short.clone().grown("collected ", "= FAILURES =", 9 * MB)?;
    let failures = Log::golden("pytest--param-60-plus-1")?.grown("= FAILURES =", "= short test summary", 9 * MB)?;

    let mut races = vec![
        reduction(scratch, "`reduce`, 40 KB of pytest", &short, "pytest", 0.85)?,
        reduction(scratch, "`reduce`, 9 MB of pytest, one failure", &passes, "pytest", 0.7)?,
        reduction(scratch, "`reduce`, 9 MB of pytest, all failures", &failures, "pytest", 0.85)?,
        reduction(scratch, "`reduce`, 9 MB with no rule", &Log::unknown(9 * MB), "log", 0.5)?,
    ];
    races.extend(trivial_work(scratch)?);
    races.push(Race {
        peers: vec![("no user rules", Some(reduce(scratch, &short)?))],
        ..reduction(&crowded, "`reduce`, 40 KB of pytest, 500 user rules", &short, "pytest", 2.0)?
    });

    report.table(
        "Speed",
        "Each run is a new process. The ratios are to the first peer, and the target is for wall time.",
        &["Work", "Squelch", "Peers", "Ratio", "CPU ratio", "Target"],
    )?;
    races.iter().try_for_each(|race| race.run(report))
}

fn log_file(scratch: &Scratch, log: &Log) -> Result<Stdin> {
    Stdin::file(scratch, &format!("{}.log", log.text.len()), &log.text)
}

fn reduce<'s>(scratch: &'s Scratch, log: &Log) -> Result<Job<'s>> {
    Ok(Job::squelch(scratch, &["reduce", "--command", &log.command, "--exit-code", "1"], log_file(scratch, log)?))
}

fn reduction<'s>(scratch: &'s Scratch, work: &'static str, log: &Log, filter: &str, target: f64) -> Result<Race<'s>> {
    let ours = reduce(scratch, log)?;
    let peer = |program, args: &[&str]| (program, Job::peer(scratch, program, args, ours.stdin.clone()));
    let peers = vec![
        peer("rtk", &["pipe", "-f", filter]),
        peer("noisegate", &["reduce", "--command", &log.command]),
        peer("cat", &[]),
    ];
    Ok(Race { work, ours, expect: Expect::Keeps(log.must_keep.clone()), target: Some(target), peers })
}

/// What most tool calls cost: a rewrite, or a look at output that already fits.
fn trivial_work(scratch: &Scratch) -> Result<Vec<Race<'_>>> {
    const LINE: &str = "cd api && pytest -q";
    let text = routine(2000, 1);
    let plain = Stdin::file(scratch, "fits.log", &text)?;
    let race = |work, args: &[&str], stdin: &Stdin, expect| Race {
        work,
        ours: Job::squelch(scratch, args, stdin.clone()),
        expect,
        target: Some(1.5),
        peers: vec![("cat", Job::peer(scratch, "cat", &[], stdin.clone()))],
    };
    let envelope = json!({"tool_name": "terminal", "command": "make", "output": text, "exit_code": 0});
    let envelope = Stdin::file(scratch, "envelope.json", &envelope.to_string())?;
    let event = json!({
        "hook_event_name": "PostToolUse", "session_id": "s", "cwd": scratch.home(), "tool_name": "Bash",
        "tool_input": {"command": "make"}, "tool_response": {"stdout": text, "stderr": "", "interrupted": false},
    });
    let event = Stdin::file(scratch, "event.json", &event.to_string())?;

    let mut rewrite = race("`rewrite`", &["rewrite", LINE], &plain, Expect::Prints(" wrap -- pytest -q"));
    rewrite.peers.push(("rtk", Job::peer(scratch, "rtk", &["rewrite", LINE], plain.clone())));
    let wrap = race("`wrap -- cat`, 2 KB: two processes", &["wrap", "--", "cat"], &plain, Expect::Original);
    Ok(vec![
        rewrite,
        race("`reduce`, 2 KB that fit", &["reduce", "--command", "make"], &plain, Expect::Original),
        race("`reduce-json`, 2 KB that fit", &["reduce-json"], &envelope, Expect::Original),
        race("`hook claude-code`, 2 KB that fit", &["hook", "claude-code"], &event, Expect::Silence),
        Race { target: None, ..wrap },
    ])
}

impl Race<'_> {
    fn run(&self, report: &mut Report) -> Result<()> {
        let (names, mut jobs): (Vec<&str>, Vec<&Job>) =
            self.peers.iter().filter_map(|(name, job)| Some((*name, job.as_ref()?))).unzip();
        jobs.insert(0, &self.ours);
        let rounds = if self.ours.stdin.input().size() < MB { SHORT_ROUNDS } else { LONG_ROUNDS };
        let runs = interleave(&jobs, rounds)?;
        let (ours, peers) = (&runs[0], &runs[1..]);
        let rival = peers.first().filter(|run| self.peers[0].1.is_some() && run.usage.code == Some(0));
        let wall = rival.map(|rival| ours.usage.wall.div_duration_f64(rival.usage.wall));
        let cpu = rival.map(|rival| ours.usage.cpu.div_duration_f64(rival.usage.cpu));
        let verdict = match (self.expect.judge(ours, 0), wall, self.target) {
            (Err(fault), ..) => Verdict::Wrong(fault),
            (_, _, None) => Verdict::NoTarget,
            (_, None, _) => Verdict::NoPeer,
            (_, Some(ratio), Some(target)) => Verdict::of(&[("time", ratio <= target)]),
        };
        let peers: Vec<String> = names.iter().zip(peers).map(|(name, run)| describe(name, run)).collect();
        let [wall, cpu] = [wall, cpu].map(|ratio| ratio.map_or(String::new(), |ratio| format!("{ratio:.2}")));
        let target = self.target.map_or(String::new(), |target| format!("{target} × {}", self.peers[0].0));
        Ok(report.row(&[self.work, &cost(&ours.usage), &peers.join("; "), &wall, &cpu, &target], verdict)?)
    }
}

fn describe(name: &str, run: &Measured) -> String {
    let ending = match run.usage.code {
        Some(0) => String::new(),
        Some(code) => format!(" (exit {code})"),
        None => " (stopped)".into(),
    };
    format!("{name} {}{ending}", cost(&run.usage))
}
