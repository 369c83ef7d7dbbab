#![cfg(unix)]

mod artifacts;
mod names;
mod retrieval;
mod stats;
mod store;
mod tools;

use std::path::{Path, PathBuf};

use crate::reduce::{log, metadata};
use crate::support::{Run, Sandbox, feed, repository};

const STORE: &str = ".local/share/squelch/evidence";

#[track_caller]
pub fn id_in(result: &str) -> String {
    let start = result.rfind(" ev_").unwrap_or_else(|| panic!("no id in {result}")) + 1;
    result[start..start + 19].into()
}

fn store(sandbox: &Sandbox, text: &str) -> String {
    id_in(&sandbox.run(&["reduce", "--store"], text).ok().stdout)
}

fn record_path(sandbox: &Sandbox, id: &str) -> PathBuf {
    sandbox.home().join(STORE).join(format!("{id}.txt"))
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

/// Runs the command in the last marker of `answer` as an agent would: in a shell, from another folder.
fn follow(sandbox: &Sandbox, answer: &str) -> Run {
    let command = answer.lines().last().unwrap().rsplit_once(": ").unwrap().1.strip_suffix(']').unwrap();
    feed(sandbox.program("sh").args(["-c", command]).current_dir("/"), "").ok()
}

#[test]
fn kept_lines_and_the_marked_ranges_rebuild_every_golden() {
    let cases = repository().join("golden").read_dir().unwrap().map(|case| case.unwrap().path());
    let cases: Vec<PathBuf> = cases.filter(|case| case.join("case.json").exists()).collect();
    let rebuilt: usize = std::thread::scope(|scope| {
        let workers = cases
            .chunks(cases.len().div_ceil(4))
            .map(|cases| scope.spawn(|| cases.iter().filter(|case| rebuilds(case)).count()));
        workers.collect::<Vec<_>>().into_iter().map(|worker| worker.join().unwrap()).sum()
    });
    assert!(rebuilt >= 80, "only {rebuilt} cases were stored");
}

/// Whether the case was compacted. Goldens hold no secret, so their redacted text is their text.
fn rebuilds(case: &Path) -> bool {
    use squelch::evidence::{Caller, IdKind, Lines, Store, inspect};

    let sandbox = Sandbox::default();
    let about: serde_json::Value = serde_json::from_slice(&std::fs::read(case.join("case.json")).unwrap()).unwrap();
    let output = std::fs::read(case.join("output.txt")).unwrap();
    let command = about["command"].as_str().unwrap();
    let args = ["reduce", "--store", "--json", "--max-chars", "4000", "--hermes-home", ".", "--command", command];
    let result = sandbox.run(&args, &output).ok().json();
    let Some(id) = result["id"].as_str() else {
        assert_eq!(result["compacted"], false, "{}", case.display());
        return false;
    };
    assert!(result["text"].as_str().unwrap().chars().count() <= 4000);

    // The code behind `inspect`, without a process for each of thousands of ranges.
    let context = tools::profile(&sandbox);
    let record = Store::of(&context, IdKind::Evidence).unwrap().read(&id.parse().unwrap(), None).unwrap();
    let caller = Caller::of_command(&context, IdKind::Evidence).unwrap();
    let lines: Vec<&[u8]> = output.split_inclusive(|&byte| byte == b'\n').collect();
    let mut text = Vec::new();
    let (mut sifted_to, mut lacks_prefix) = (0, false);
    for piece in result["pieces"].as_array().unwrap() {
        if piece["text"].as_str().unwrap().contains("without a prefix like") {
            lacks_prefix = true;
        } else if let Some(number) = piece["line"].as_u64() {
            let (kept, line) = (piece["text"].as_str().unwrap(), lines[number as usize - 1]);
            let is_same = |line: &str, kept: &str| line == kept || (lacks_prefix && line.ends_with(kept));
            let is_plain =
                !line.iter().any(|byte| matches!(byte, b'\x1b' | b'\r' | b'\x08' | 0)) && !kept.contains('…');
            assert!(!is_plain || is_same(String::from_utf8_lossy(line).trim_end(), kept.trim_end()), "{kept}");
            text.extend(line.iter().filter(|_| number > sifted_to));
        } else if piece["kind"] == "gap" || piece["kind"] == "sifted" {
            let (first, last) = (piece["first"].as_u64(), piece["last"].as_u64());
            sifted_to = last.unwrap();
            let wanted = Lines { first, last, keeps_colour: true, max_bytes: usize::MAX, ..Lines::default() };
            text.extend(inspect(&context, &record, &wanted, &caller).unwrap());
        }
    }
    assert!(text == output, "{}", case.display());
    true
}

#[test]
fn the_hint_works_from_any_folder_for_any_store() {
    let elsewhere = [("--artifact-dir", "it's here"), ("--hermes-home", "my profile"), ("--source", "cli")];
    for (flag, value) in elsewhere {
        let sandbox = Sandbox::default();
        let result = sandbox.run(&["reduce", "--store", flag, value], log(900)).ok().stdout;
        let expected: String = log(900).split_inclusive('\n').skip(408).take(40).collect();
        assert_eq!(follow(&sandbox, &result).stdout, expected, "{result}");
    }
    let sandbox = Sandbox::default();
    let result = feed(sandbox.command(&["reduce", "--store"]).env("SQUELCH_DATA_DIR", "data"), log(900)).stdout;
    assert!(follow(&sandbox, &result).stdout.contains("unit 448 "));
}

#[test]
fn the_id_and_the_result_follow_from_the_content() {
    let results = [900, 900, 901].map(|lines| Sandbox::default().run(&["reduce", "--store"], log(lines)).stdout);
    assert_eq!(results[0], results[1]);
    assert_ne!(id_in(&results[0]), id_in(&results[2]));
    assert_eq!(Sandbox::default().run(&["reduce", "--store"], &results[0]).stdout, results[0]);
}

#[test]
fn no_planted_secret_reaches_the_disk_and_no_certain_one_gets_past_the_hosts_cut() {
    let secret = ["Zq8", "Xv3Lm7Rt", "1Kp5Wd9Hn2Bc"].concat();
    let key = format!("-----BEGIN {0} KEY-----\n{secret}{secret}\n-----END {0} KEY-----", "PRIVATE");
    let planted = [
        format!("error: login failed with ghp_{secret}"),
        format!("\x1b[1mDB_PASSWORD\x1b[0m=\x1b[32m{secret}\x1b[0m"),
        format!("> Authorization: Bearer {secret}\n> Cookie: id={secret}\nAPI Key: {secret}"),
        format!("error: cannot reach https://me:{secret}@example.com, token eyJ{secret}.{secret}.{secret}"),
        key,
    ];
    let sandbox = Sandbox::default();
    let text = log(900) + &planted.join("\n") + "\n";
    sandbox.write("out", &text);
    // The token is split across two reads.
    let cut = text.find(&secret).unwrap() + 4;
    sandbox.write("tool.sh", format!("head -c {cut} out; sleep 0.1; tail -c +{} out; rm out", cut + 1));
    let command = format!("API_TOKEN={secret} ./deploy --password {secret}");
    let run = sandbox
        .run(
            &[
                "wrap",
                "--store",
                "--host-shows=0",
                "--metadata",
                "--owner",
                &secret,
                "--command",
                &command,
                "sh",
                "tool.sh",
            ],
            "",
        )
        .ok();

    assert!(run.stdout.contains("error: login failed with [REDACTED]"), "{}", run.stdout);
    let is_guess = |line: &str| ["DB_PASSWORD", "Cookie:", "API Key:"].iter().any(|label| line.contains(label));
    assert!(run.stdout.lines().all(|line| is_guess(line) || !line.contains(&secret[4..])), "{}", run.stdout);
    assert!(!run.stderr.contains(&secret[4..]));
    assert_eq!(metadata(&run)["original_chars"], text.len());
    assert_eq!(sandbox.run(&["cat", &id_in(&run.stdout)], "").stdout.lines().count(), text.lines().count());
    for file in files_below(sandbox.home()) {
        assert!(!String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains(&secret[4..]), "{}", file.display());
    }
}

#[test]
fn a_secret_is_masked_in_the_record_and_not_in_the_result() {
    let (sandbox, line) = (Sandbox::default(), "error: assert {'token': 'left1234'} == {'token': 'right567'}");
    for (more, shown) in [("", ""), (" at db://u:p@h", " at db://u:[REDACTED]@h")] {
        let result = sandbox.run(&["reduce", "--store"], format!("{}{line}{more}\n", log(900))).stdout;
        assert!(result.contains(&format!("{line}{more}\n")), "{result}");
        let record = sandbox.run(&["cat", &id_in(&result)], "").stdout;
        assert!(record.ends_with(&format!("{{'token': '[REDACTED]'}}{shown}\n")) && !record.contains("left1234"));
    }
}

#[test]
fn masks_that_lengthen_lines_do_not_break_the_budget() {
    let input: String = (0..900).map(|step| format!("error {step}: db://u:x1@a db://u:y2@b db://u:z3@c\n")).collect();
    let args = ["wrap", "--store", "--host-shows=0", "--mode=head_tail", "--max-chars=700", "--command=./job", "cat"];
    let result = Sandbox::default().run(&args, input).stdout;
    assert!(result.chars().count() <= 700 && result.contains(" ev_") && !result.contains(":x1"), "{result}");
}

#[test]
fn nothing_is_stored_unless_a_result_names_it() {
    let sandbox = Sandbox::default();
    for args in
        [&["reduce"][..], &["reduce", "--store", "--command", "cat f"], &["reduce", "--store", "--max-chars", "130"]]
    {
        assert!(!sandbox.run(args, log(900)).ok().stdout.contains("ev_"));
        assert!(!sandbox.home().join(STORE).exists(), "{args:?}");
    }
}

#[test]
fn of_a_huge_output_the_ends_and_the_errors_surroundings_are_stored() {
    let (sandbox, input) = (Sandbox::default(), log(40_000));
    let result =
        feed(sandbox.command(&["reduce", "--store"]).env("SQUELCH_EVIDENCE_MAX_RECORD_MB", "1"), &input).stdout;
    let id = id_in(&result);
    assert!(result.contains("saved only in part") && record_path(&sandbox, &id).metadata().unwrap().len() <= 1_000_000);
    assert_eq!(
        follow(&sandbox, &result).stdout.lines().collect::<Vec<_>>(),
        input.lines().skip(19_958).take(40).collect::<Vec<_>>()
    );

    let (lines, mut next, mut holes) = (input.lines().collect::<Vec<_>>(), 0, 0);
    for line in sandbox.run(&["cat", &id], "").ok().stdout.lines() {
        if let Some(range) = line.strip_prefix("[squelch: lines ") {
            let (first, last) = range.split_once(" were not stored").unwrap().0.split_once('-').unwrap();
            assert!(first.parse() == Ok(next + 1) && next > 5000);
            (next, holes) = (last.parse().unwrap(), holes + 1);
            assert!(next < 35_000);
        } else {
            assert_eq!(line, lines[next]);
            next += 1;
        }
    }
    assert_eq!((next, holes), (40_000, 2));
    assert!(
        sandbox
            .run(&["inspect", &id, "12000", "12001"], "")
            .ok()
            .stdout
            .starts_with("[squelch: lines 12000-12001 were not")
    );
}

#[test]
fn a_record_is_whole_up_to_its_limit_and_a_huge_line_keeps_both_ends() {
    let limit = 1_000_000 - 16 * 1024;
    for (bytes, is_whole) in [(limit, true), (limit + 1, false)] {
        let sandbox = Sandbox::default();
        let input = format!("{}start {} end\n", log(900), "x".repeat(bytes - log(900).len() - 11));
        let result =
            feed(sandbox.command(&["reduce", "--store"]).env("SQUELCH_EVIDENCE_MAX_RECORD_MB", "1"), &input).stdout;
        let stored = sandbox.run(&["cat", &id_in(&result)], "").stdout;
        assert_eq!(stored == input, is_whole);
        assert!(stored.contains("\nstart xx") && stored.contains("xx end\n"));
        assert_eq!(stored.contains("x…x") && stored.ends_with("was not stored]\n"), !is_whole);
    }
}
