use serde_json::{Value, json};
use squelch::call::{Delivery, ToolCall};
use squelch::pipeline;
use squelch::settings::Settings;
use squelch::stats::{Retrieval, Summary, count_retrieval};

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
    let whole = sandbox.run(&["reduce"], log(900)).stdout;
    sandbox.run(&["reduce"], "short");
    sandbox.run(&["inspect", &id_in(&capped)], "").ok();
    sandbox.run(&["search", "frobnicate"], "").ok();

    let json = stats(&sandbox);
    let saved = 10_000 + log(900).len() - capped.chars().count() - whole.chars().count();
    assert_eq!((&json["total"]["results"], &json["rules"]["generic"]["saved_chars"]), (&json!(2), &json!(saved)));
    assert_eq!(json["generic_programs"], json!({"(unknown)": 1, "deploy.sh": 1}));
    assert_eq!(json["evidence"], json!({"stored": 1, "retrieved": 2, "retrievals": {"inspect": 1, "search": 1}}));
    let text = sandbox.run(&["stats"], "").ok().stdout;
    assert!(
        text.starts_with("2 results compacted") && text.contains("deploy.sh 1") && text.contains("retrieved 2 times"),
        "{text}"
    );
    let recorded: String =
        files_below(&sandbox.home().join(STATS)).iter().map(|file| std::fs::read_to_string(file).unwrap()).collect();
    assert!(recorded.contains("deploy.sh") && !recorded.contains("moonbase") && !recorded.contains("frobnicate"));
}

#[test]
fn recording_can_be_switched_off_and_reset() {
    let sandbox = Sandbox::default();
    feed(sandbox.command(&["reduce"]).env("SQUELCH_STATS_ENABLED", "off"), log(900)).ok();
    assert!(!sandbox.home().join(".local").exists());
    sandbox.run(&["reduce"], log(900));
    assert_eq!(stats(&sandbox)["total"]["results"], 1);
    sandbox.run(&["stats", "--reset"], "").ok();
    assert!(sandbox.run(&["stats"], "").stdout.starts_with("No output has been compacted"));
}

#[test]
fn concurrent_counts_add_up() {
    let sandbox = Sandbox::default();
    let context = super::tools::profile(&sandbox);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..10).for_each(|_| count_retrieval(&context, Retrieval::Cat)));
        }
    });
    assert_eq!(Summary::load(&context, None).unwrap().json()["evidence"]["retrieved"], 40);
}

#[test]
fn a_line_counts_for_the_program_that_it_is_about() {
    let sandbox = Sandbox::default();
    let lines =
        ["sudo ./job 2>&1 | sort | tee log", "sleep 1; ./job || true", "./job; echo done", "bash -c 'cd x; ./job'"];
    for line in lines {
        sandbox.run(&["reduce", "--command", line], log(900)).ok();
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
        let call = ToolCall { command: format!("./job{number}"), ..ToolCall::default() };
        pipeline::draft(&settings, &call, &Delivery::default(), log(20).as_bytes()).commit();
    }
    let programs = Summary::load(&context, None).unwrap().json()["generic_programs"].take();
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
    sandbox.run(&["reduce"], log(900));
    assert!(!files[0].exists() && files[1].exists());
}
