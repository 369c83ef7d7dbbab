use serde_json::{Value, json};
use squelch::call::settings::Settings;
use squelch::call::{Delivery, ToolCall};
use squelch::pipeline;
use squelch::stats::{ReadBack, Retrieval, Summary, count_answer};

use super::{files_below, id_in};
use crate::reduce::log;
use crate::support::{Sandbox, feed, repository};

const STATS: &str = ".local/share/squelch/stats";

fn stats(sandbox: &Sandbox) -> Value {
    sandbox.run(&["stats", "--json"], "").ok().json()
}

#[test]
fn savings_count_only_against_what_the_host_would_show() {
    let sandbox = Sandbox::default();
    let args =
        ["wrap", "--store", "--host-shows", "10000", "--command", "cd x && ./deploy.sh moonbase | tail -900", "cat"];
    let capped = sandbox.run(&args, log(900)).ok().stdout;
    let whole = sandbox.run(&["reduce", "--source", "my-agent"], log(900)).stdout;
    sandbox.run(&["reduce"], log(900));
    for line in [format!("squelch inspect {}", id_in(&capped)), "squelch search frobnicate".into()] {
        sandbox.run(&["wrap", "--command", &line, "cat"], "").ok();
    }

    let json = stats(&sandbox);
    let saved = 10_000 + log(900).len() - capped.chars().count() - whole.chars().count();
    assert_eq!((&json["total"]["results"], &json["rules"]["generic"]["saved_chars"]), (&json!(2), &json!(saved)));
    assert_eq!(json["generic_programs"], json!({"(unknown)": 1, "deploy.sh": 1}));
    assert_eq!(json["evidence"], json!({"stored": 1, "retrieved": 2, "retrievals": {"inspect": 1, "search": 1}}));
    let text = sandbox.run(&["stats"], "").ok().stdout;
    assert!(
        text.contains("Compacted 2 of 4 results") && text.contains("deploy.sh 1") && text.contains("retrieved 2 times"),
        "{text}"
    );
    let recorded: String =
        files_below(&sandbox.home().join(STATS)).iter().map(|file| std::fs::read_to_string(file).unwrap()).collect();
    assert!(recorded.contains("deploy.sh") && !recorded.contains("moonbase") && !recorded.contains("frobnicate"));
}

/// Gives a command's output to Hermes' hook, and returns what the model gets.
fn in_hermes(sandbox: &Sandbox, session: &str, command: &str, output: &str) -> String {
    let result = json!({"output": output, "exit_code": 0}).to_string();
    let arguments =
        json!({"tool_name": "terminal", "args": {"command": command}, "result": result, "session_id": session});
    let event =
        json!({"event": "transform_tool_result", "home": sandbox.home().join(".hermes"), "arguments": arguments});
    let reply = sandbox.run(&["hook", "hermes"], event.to_string()).json();
    let given: Value = serde_json::from_str(reply["result"].as_str().unwrap_or(&result)).unwrap();
    given["output"].as_str().unwrap().into()
}

#[test]
fn the_share_is_of_everything_seen_in_every_host() {
    let sandbox = Sandbox::default();
    let cut = in_hermes(&sandbox, "a", "./build", &log(900));
    in_hermes(&sandbox, "a", "cat build.log", &log(900));
    in_hermes(&sandbox, "a", "pwd", "/shop");
    sandbox.run(&["wrap", "--command", "git diff", "cat"], log(1000));

    let (json, size) = (stats(&sandbox), log(900).len());
    let (seen, saved) = (2 * size + "/shop".len() + log(1000).len(), size - cut.len());
    assert_eq!(
        [&json["seen"]["results"], &json["seen"]["baseline_chars"], &json["seen"]["saved_chars"]],
        [4, seen, saved]
    );
    assert_eq!([&json["hosts"]["hermes"]["results"], &json["total"]["results"]], [3, 1]);
    assert_eq!(
        json["walls"],
        json!({"file_read": {"results": 1, "chars": size}, "git_diff": {"results": 1, "chars": log(1000).len()}})
    );
    let text = sandbox.run(&["stats"], "").ok().stdout;
    let share = format!("Saved {:.1}% of all output seen", saved as f64 * 100.0 / seen as f64);
    assert!(text.starts_with(&share) && text.contains("file reads"), "{text}");
    sandbox.run(&["stats", "--reset"], "").ok();
    assert_eq!(stats(&sandbox)["seen"]["results"], 0);
}

#[test]
fn a_cut_counts_as_followed_when_the_agent_comes_back_for_it() {
    for (session, command, output, rerun) in [
        ("a", "./build 2>&1 | grep -c unit", "899".into(), 1),
        ("a", "cd app; ./build", log(900), 1),
        ("a", "cd app; ./build", "fixed".into(), 0),
        ("a", "./build --fast", "done".into(), 0),
        ("b", "./build | tail", "done".into(), 0),
    ] {
        let sandbox = Sandbox::default();
        let cut = in_hermes(&sandbox, "a", "cd app; ./build", &log(900));
        let id = &cut[cut.find("ev_").unwrap()..][..19];
        in_hermes(&sandbox, session, command, &output);
        in_hermes(&sandbox, "a", &format!("squelch inspect {id}; squelch cat {id}"), "");
        let rule = stats(&sandbox)["rules"]["generic"].take();
        assert_eq!([&rule["inspected"], &rule["rerun"]], [1, rerun], "{command}");
    }
}

#[test]
fn only_the_agents_reads_count_and_they_come_off_the_saving() {
    let sandbox = Sandbox::default();
    let cut = in_hermes(&sandbox, "a", "./build", &log(900));
    let id = &cut[cut.find("ev_").unwrap()..][..19];
    let before = stats(&sandbox);
    for args in [&["cat", id][..], &["inspect", id], &["search", "unit"]] {
        feed(sandbox.command(args).env("CLAUDECODE", "1"), "").ok();
    }
    assert_eq!(stats(&sandbox), before);

    in_hermes(&sandbox, "a", "cd app && ~/bin/squelch --hermes-home /h cat last", &log(900));
    let call = json!({"name": "squelch_inspect", "args": {"evidence_id": id}, "session_id": "a"});
    let event = json!({"event": "tool", "home": sandbox.home().join(".hermes"), "arguments": call});
    let answer = sandbox.run(&["hook", "hermes"], event.to_string()).json()["result"].take();
    let read_back = log(900).len() + answer.as_str().unwrap().chars().count();
    let (json, saved) = (stats(&sandbox), log(900).len().cast_signed() - (cut.len() + read_back).cast_signed());
    for row in [&json["seen"], &json["total"], &json["hosts"]["hermes"], &json["rules"]["generic"]] {
        assert_eq!([&row["baseline_chars"], &row["read_back_chars"]], [log(900).len(), read_back], "{json}");
        assert_eq!(row["saved_chars"], saved);
    }
    assert_eq!([&json["rules"]["generic"]["inspected"], &json["evidence"]["retrieved"]], [1, 2]);
    assert!(sandbox.run(&["stats"], "").stdout.starts_with("Saved -"));
}

#[test]
fn a_project_is_the_repository_in_which_a_command_ran() {
    let sandbox = Sandbox::default();
    for file in ["shop/.git/HEAD", "shop/src/a", "notes/a"] {
        sandbox.write(file, "");
    }
    for folder in ["shop", "shop/src", "notes"] {
        feed(sandbox.command(&["wrap", "cat"]).current_dir(sandbox.home().join(folder)), log(900)).ok();
    }
    let projects = stats(&sandbox)["projects"].take();
    assert_eq!([&projects["~/shop"]["results"], &projects["~/notes"]["results"]], [2, 1], "{projects}");
    assert!(sandbox.run(&["stats"], "").stdout.contains("\n~/shop "));
}

#[test]
fn a_day_that_counts_everything_opens_beside_one_that_counted_only_cuts() {
    let sandbox = Sandbox::default();
    for (day, name) in [("2020-01-02", "stats-v1.json"), ("2020-01-03", "stats-v1-seen.json")] {
        sandbox.write(
            &format!("{STATS}/{day}.json"),
            std::fs::read(repository().join("tests/fixtures").join(name)).unwrap(),
        );
    }
    let text = sandbox.run(&["stats"], "").ok().stdout;
    assert!(text.starts_with("Saved 45.0% of all"), "{text}");
    assert_eq!(stats(&sandbox)["days"]["2020-01-02"]["saved_chars"], 48_000);
    assert_eq!(stats(&sandbox)["rules"]["pytest"]["inspected"], 1);
}

#[test]
fn recording_can_be_switched_off_and_reset() {
    let sandbox = Sandbox::default();
    feed(sandbox.command(&["wrap", "cat"]).env("SQUELCH_STATS_ENABLED", "off"), log(900)).ok();
    assert!(!sandbox.home().join(".local").exists());
    sandbox.run(&["wrap", "cat"], log(900));
    assert_eq!(stats(&sandbox)["seen"]["results"], 1);
    sandbox.run(&["stats", "--reset"], "").ok();
    assert!(sandbox.run(&["stats"], "").stdout.starts_with("No output has been compacted"));
}

#[test]
fn concurrent_counts_add_up() {
    let sandbox = Sandbox::default();
    let context = super::tools::profile(&sandbox);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                (0..10).for_each(|_| count_answer(&context, &ReadBack { how: Retrieval::Cat, record: None }, 1))
            });
        }
    });
    assert_eq!(Summary::load(&[context], None).unwrap().json()["evidence"]["retrieved"], 40);
}

#[test]
fn a_line_counts_for_the_program_that_it_is_about() {
    let sandbox = Sandbox::default();
    let lines =
        ["sudo ./job 2>&1 | sort | tee log", "sleep 1; ./job || true", "./job; echo done", "bash -c 'cd x; ./job'"];
    for line in lines {
        sandbox.run(&["wrap", "--command", line, "cat"], log(900)).ok();
    }
    assert_eq!(stats(&sandbox)["generic_programs"], json!({"job": lines.len()}));
}

#[test]
fn a_day_names_a_hundred_programs() {
    let sandbox = Sandbox::default();
    let context = super::tools::profile(&sandbox);
    let mut settings = Settings::resolve(&context);
    settings.set_budget(None, Some(10));
    for number in 0..=100 {
        let call = ToolCall { command: format!("./job{number}").into(), ..ToolCall::default() };
        pipeline::draft(&settings, &call, &Delivery::default(), log(20).as_bytes()).commit();
    }
    let programs = Summary::load(&[context], None).unwrap().json()["generic_programs"].take();
    assert!(programs["job99"] == 1 && programs["(other)"] == 1, "{programs}");
}

#[test]
fn a_day_of_version_1_opens_and_a_newer_one_is_refused() {
    let (sandbox, frozen) = (Sandbox::default(), repository().join("tests/fixtures/stats-v1.json"));
    let frozen = std::fs::read_to_string(frozen).unwrap();
    sandbox.write(&format!("{STATS}/2020-01-02.json"), &frozen);
    sandbox.write(&format!("{STATS}/2020-01-03.json"), "damaged");
    assert_eq!(stats(&sandbox)["days"]["2020-01-02"]["saved_chars"], 48_000);
    assert_eq!(sandbox.run(&["stats", "--json", "--days", "7"], "").json()["days"], json!({}));
    sandbox.write(&format!("{STATS}/2020-01-02.json"), frozen.replace("\"version\":1", "\"version\":2"));
    assert!(sandbox.run(&["stats"], "").stderr.contains("needs a newer Squelch"));
}

#[test]
fn a_year_of_days_is_kept() {
    let sandbox = Sandbox::default();
    let first: jiff::civil::Date = "2020-01-01".parse().unwrap();
    let days = std::iter::successors(Some(first), |day| day.tomorrow().ok()).take(366);
    let files: Vec<_> = days.map(|day| sandbox.write(&format!("{STATS}/{day}.json"), "{}")).collect();
    sandbox.run(&["wrap", "cat"], log(900));
    assert!(!files[0].exists() && files[1].exists());
}
