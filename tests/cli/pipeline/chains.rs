use super::*;

fn source(lines: usize) -> String {
    (0..lines).map(|line| format!("    total += entry_{line}.amount;  \r\n")).collect()
}

/// Follows the markers through the original, and fails unless every line is either shown or counted.
#[track_caller]
fn assert_one_numbering(result: &str, original: &str) {
    let (lines, mut next): (Vec<_>, _) = (original.lines().collect(), 1);
    let gap = regex::Regex::new(r"^\[squelch: lines? (\d+)(?:-(\d+))? cut").unwrap();
    for line in result.lines() {
        if let Some(found) = gap.captures(line) {
            assert_eq!(found[1].parse(), Ok(next), "{line}");
            next = found.get(2).map_or(next, |last| last.as_str().parse().unwrap()) + 1;
        } else if !line.starts_with("[squelch") {
            assert_eq!(line, lines[next - 1]);
            next += 1;
        }
    }
    assert_eq!(next, lines.len() + 1);
}

#[test]
fn reads_stay_exact_around_a_compacted_build() {
    let (sandbox, read) = (Sandbox::default(), source(400));
    let (call, output) = chain(&[("cat a.c", &read, 0), ("make test", &failing_build(), 2), ("cat b.c", &read, 0)]);
    let result = play(&sandbox, &call, &output);
    let text = result.text().unwrap();
    let (body, hint) = text.trim_end().rsplit_once('\n').unwrap();
    let between = format!("{body}\n").strip_prefix(&read).unwrap().strip_suffix(&read).unwrap().to_owned();
    assert!(between.len() < 2_000 && between.contains(ERROR) && between.contains("[squelch: exit 2]"), "{between}");
    assert!(hint.contains(result.id().unwrap()) && text.matches("ev_").count() == 1);
    assert_one_numbering(&text, &output);
    assert_eq!(stored(&sandbox, &result), output);
}

#[test]
fn without_boundaries_or_with_wrong_ones_a_chain_with_a_read_stays_whole() {
    let (mut call, output) = chain(&[("cat a.c", &source(40), 0), ("make test", &failing_build(), 2)]);
    call.parts[1].end += 1;
    assert_eq!(play(&Sandbox::default(), &call, &output).bytes, None);
    call.parts.clear();
    assert_eq!(play(&Sandbox::default(), &call, &output).bytes, None);
}

#[test]
fn a_line_that_two_commands_share_stays_exact() {
    let (call, output) = chain(&[("cat version", "\x1b[1m1.4.2", 0), ("make", &steps("unit", 2_000), 0)]);
    let text = play(&Sandbox::default(), &call, &output).text().unwrap().into_owned();
    assert!(text.starts_with("\x1b[1m1.4.2compiling unit_1.o\n") && text.len() < 2_000, "{text}");
    assert_one_numbering(&text, &output);
}

#[test]
fn what_follows_the_last_command_stays_exact() {
    let (call, output) = chain(&[("make test", &failing_build(), 2)]);
    let note = "a note of the host's\n".repeat(300);
    assert!(play(&Sandbox::default(), &call, output + &note).text().unwrap().contains(&note));
}

#[test]
fn an_exact_part_keeps_its_stray_bytes_and_its_secrets() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let build = format!("{}error: {token} was refused\n", steps("unit", 2_000));
    let (call, output) = chain(&[("cat .env", &format!("T={token} ?\n"), 0), ("make", &build, 2)]);
    let bytes: Vec<u8> = output.bytes().map(|byte| if byte == b'?' { 0xe9 } else { byte }).collect();
    let delivery = Delivery { host_shows: HostView::start(0), ..Delivery::default() };
    let result = pipeline::draft(&settings(&Sandbox::default()), &call, &delivery, &bytes[..]).result;
    assert!(result.bytes.as_ref().unwrap().starts_with(&bytes[..call.parts[0].end as usize]));
    assert_eq!(result.text().unwrap().matches(&token).count(), 1);
}

#[test]
fn noisy_parts_share_one_budget_and_each_keeps_a_cause() {
    let errors = |tool: &str| -> String {
        let word = |number: usize| format!("{number:03}").bytes().map(|digit| (digit + 49) as char).collect::<String>();
        (0..600)
            .map(|number| format!("error: the {tool} cannot {} its {}\n", word(number), word(999 - number)))
            .collect()
    };
    let (call, output) = chain(&[("./lint.sh", &errors("linter"), 1), ("./check.sh", &errors("checker"), 1)]);
    let text = play(&Sandbox::default(), &call, &output).text().unwrap().into_owned();
    assert!(text.chars().count() <= 4_000 && text.contains("the linter") && text.contains("the checker"), "{text}");
    assert_one_numbering(&text, &output);
}

/// The lines that `explain` calls kept.
fn explained_lines(sandbox: &Sandbox, arguments: &[&str]) -> Vec<u64> {
    let home = sandbox.home().to_str().unwrap();
    let explained = sandbox.run(&[&["--hermes-home", home, "explain", "--json"], arguments].concat(), "").ok().json();
    assert_eq!(explained["compacted"], true);
    let kept = explained["lines"].as_array().unwrap().iter().filter(|run| run["kept"] == true);
    kept.flat_map(|run| run["first"].as_u64().unwrap()..=run["last"].as_u64().unwrap()).collect()
}

#[test]
fn explain_tells_of_the_result_that_a_chain_had_even_if_the_rules_have_changed() {
    let sandbox = Sandbox::default();
    let (call, output) = chain(&[("cat a.c", &source(40), 0), ("make test", &failing_build(), 2)]);
    let result = play(&sandbox, &call, &output);
    let given: Vec<u64> = (1..=40).chain(result.plan().lines().map(|line| line.number)).collect();
    assert_eq!(explained_lines(&sandbox, &["last"]), given);

    let rule =
        "schema = 1\nversion = 1\nid = 'mine'\n[when]\nargv = ['make']\n[[lines]]\nmatch = 'after_77.o'\nkeep = 'must'";
    sandbox.write(".config/squelch/rules/mine.toml", rule);
    assert_eq!(explained_lines(&sandbox, &["last"]), given);
    assert!(explained_lines(&sandbox, &["last", "--again"]).contains(&(40 + 3_001 + 77)));
}

#[test]
fn a_frozen_record_of_a_chain_is_explained() {
    let sandbox = Sandbox::default();
    let folder = crate::support::repository().join("tests/fixtures/evidence-v1-delivered");
    let record = folder.read_dir().unwrap().next().unwrap().unwrap();
    let name = record.file_name().into_string().unwrap();
    sandbox.write(&format!("plugin-data/squelch/evidence/{name}"), std::fs::read(record.path()).unwrap());
    assert_eq!(explained_lines(&sandbox, &[name.trim_end_matches(".txt")]), [1, 2, 250, 251, 252]);
}
