//! `cargo bench -p squelch-engine --bench guard` times the stream check.
//! With `-- FOLDER…` it scores the text files under those folders instead, and lists those that are not clean.

use std::hint::black_box;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use squelch_engine::degeneracy::{Stream, Verdict, check_answer, check_text};

const CHUNK_CHARS: usize = 24;
const ROUNDS: usize = 10;
const LAP_CHUNKS: usize = 1000;
/// Files are taken at even steps through each folder's sorted list.
const FILES_PER_FOLDER: usize = 4000;

fn main() -> io::Result<()> {
    let folders: Vec<PathBuf> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).map(Into::into).collect();
    let out = &mut io::stdout().lock();
    if folders.is_empty() { time_streams(out) } else { folders.iter().try_for_each(|folder| survey(folder, out)) }
}

fn time_streams(out: &mut impl Write) -> io::Result<()> {
    type MakeLine = fn(usize) -> String;
    let kinds: [(&str, MakeLine); 6] = [
        ("prose", |index| sentence(index) + "\n"),
        ("prose on one line", |index| sentence(index) + " "),
        ("Chinese prose", |index| hanzi(index) + "。\n"),
        ("a loop", |_| "I need to check the file again to be sure.\n".into()),
        ("a counter", |index| format!("Step {index} of the plan is now complete.\n")),
        ("a zero matrix", |_| "0 0 0 0 0 0 0 0 0 0 0 0\n".into()),
    ];
    writeln!(out, "{:<18} {:>10} {:>10} {:>6}", "characters", "100,000", "1,000,000", "ratio")?;
    for (name, line) in kinds {
        let [small, large] = [100_000, 1_000_000].map(|size| {
            let text: Vec<char> = (0..).flat_map(|index| line(index).chars().collect::<Vec<_>>()).take(size).collect();
            let chunks: Vec<String> = text.chunks(CHUNK_CHARS).map(String::from_iter).collect();
            fastest(&chunks).as_secs_f64() * 1000.0
        });
        writeln!(out, "{name:<18} {small:>7.2} ms {large:>7.2} ms {:>6.1}", large / small)?;
    }
    Ok(())
}

/// Adds up the best time of each lap. A lap is short enough to run undisturbed in some round, even under load.
fn fastest(chunks: &[String]) -> Duration {
    let mut laps = vec![Duration::MAX; chunks.len().div_ceil(LAP_CHUNKS)];
    let mut finish = Duration::MAX;
    for _ in 0..ROUNDS {
        let mut stream = Stream::default();
        for (best, lap) in laps.iter_mut().zip(chunks.chunks(LAP_CHUNKS)) {
            let started = Instant::now();
            for chunk in lap {
                stream.push(black_box(chunk));
                black_box(stream.flagged());
            }
            *best = started.elapsed().min(*best);
        }
        let started = Instant::now();
        black_box(stream.finish());
        finish = started.elapsed().min(finish);
    }
    laps.iter().sum::<Duration>() + finish
}

/// Numbers below `bound` that look random and depend on `seed` alone.
fn scatter(seed: usize, bound: usize) -> impl Iterator<Item = usize> {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(seed as u64), next).skip(2).map(move |state| (state >> 33) as usize % bound)
}

fn sentence(index: usize) -> String {
    let vocabulary = "the a parser reads each record before it writes one index and cache keeps older entries \
        while workers retry failed requests until their queue drains so that results stay ordered under load";
    let words: Vec<&str> = vocabulary.split(' ').collect();
    scatter(index, words.len()).take(13).map(|word| words[word]).collect::<Vec<_>>().join(" ") + "."
}

fn hanzi(index: usize) -> String {
    scatter(index, 3000).take(30).filter_map(|offset| char::from_u32(0x4e00 + offset as u32)).collect()
}

fn survey(folder: &Path, out: &mut impl Write) -> io::Result<()> {
    let mut paths = Vec::new();
    collect(folder, &mut paths)?;
    paths.sort();
    let (mut files, mut as_argument, mut as_answer) = (0, [0; 3], [0; 3]);
    for path in paths.iter().step_by(paths.len().div_ceil(FILES_PER_FOLDER).max(1)) {
        let Some(text) = std::fs::read_to_string(path).ok().filter(|text| !text.contains('\0')) else { continue };
        files += 1;
        let checks =
            [("argument", check_text(&text), &mut as_argument), ("answer", check_answer(&text), &mut as_answer)];
        for (check, report, counts) in checks {
            counts[report.verdict() as usize] += 1;
            if let Some(finding) = report.finding.filter(|finding| finding.verdict != Verdict::Clean) {
                writeln!(out, "{} as an {check}: {}: {finding}", finding.verdict, path.display())?;
            }
        }
    }
    let rates = |[_, near, looped]: [usize; 3]| format!("{looped} loop, {near} near");
    let (as_argument, as_answer) = (rates(as_argument), rates(as_answer));
    writeln!(out, "{}: {files} files; as arguments {as_argument}; as answers {as_answer}", folder.display())
}

fn collect(folder: &Path, paths: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        match entry.file_type()? {
            kind if kind.is_dir() => collect(&entry.path(), paths)?,
            kind if kind.is_file() => paths.push(entry.path()),
            _ => {}
        }
    }
    Ok(())
}
