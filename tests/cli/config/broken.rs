//! A settings file may forbid what the defaults allow, so one that is not understood stops everything.

use serde_json::{Value, json};

use super::FILE;
use crate::reduce::log;
use crate::support::Sandbox;

const DATA: &str = ".local/share/squelch";

#[track_caller]
fn assert_stopped(sandbox: &Sandbox, cause: &str) {
    let run = sandbox.run(&["wrap", "--store", "--command", "make", "cat"], log(900)).ok();
    assert!(run.stdout == log(900), "{cause}");
    assert!(run.stderr.contains(FILE) && run.stderr.contains(cause), "{cause}: {}", run.stderr);
    assert!(!sandbox.home().join(DATA).exists(), "{cause}");
}

fn with(text: &str) -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write(FILE, text);
    sandbox
}

fn ask_hermes(sandbox: &Sandbox, event: &str, arguments: Value) -> Value {
    let host = json!({"backend": "local", "records": true});
    let event = json!({"id": 1, "event": event, "arguments": arguments, "home": sandbox.home(), "host": host});
    sandbox.run(&["hook", "hermes"], event.to_string()).ok().json()
}

#[test]
fn a_mistake_that_may_hide_a_refusal_stops_everything() {
    for (text, cause) in [
        ("[hosts]\nevidence = flase", "line 2"),
        ("schema = 2", "needs a newer Squelch"),
        ("schema = '2'", "not a whole number"),
        ("[hosts]\nevidence = 0", "hosts.evidence = 0 is not true or false"),
        ("mode = 'of'", "is not one of"),
        ("[hosts]\nevidnce = false", "but there is `hosts.evidence`"),
        ("[host]\nevidence = false", "but there is `hosts.evidence`"),
        ("evidence = false", "no setting `evidence`"),
        ("[evidence]\nenabled = false", "no setting `evidence.enabled`"),
        ("[evidence]\nretention = 1", "but there is `evidence.retention_days`"),
        ("[stats]\nDisabled = true", "no setting `stats.Disabled`"),
        ("exclude_tools = ['terminal']", "but there is `excluded_tools`"),
        ("keep_output = 'no'", "no setting `keep_output`"),
    ] {
        assert_stopped(&with(text), cause);
    }
}

#[cfg(unix)]
#[test]
fn so_does_a_file_that_cannot_be_read() {
    let sandbox = Sandbox::default();
    std::fs::create_dir_all(sandbox.home().join(FILE)).unwrap();
    assert_stopped(&sandbox, "directory");
    for link in [FILE, ".config/squelch"] {
        let sandbox = Sandbox::default();
        let link = sandbox.home().join(link);
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink("unmounted", link).unwrap();
        assert_stopped(&sandbox, "leads nowhere");
    }
}

#[cfg(unix)]
#[test]
fn harmless_mistakes_and_any_way_of_saving_the_file_change_nothing() {
    for text in [
        "stats.enabled = false\nmax_charz = 1\nmax_lines = 'many'\n[wrap]\nprogres = false",
        "stats.enabled = false\ncolour = 'blue'\ndata_dir = ''\n[future]\nwidth = 3",
        "\u{feff}# mine\r\n[stats] # too\r\nenabled = 'off' # for now\r\n",
        "'stats.enabled' = false",
        "stats = { enabled = false }",
    ] {
        let sandbox = Sandbox::default();
        std::fs::create_dir_all(sandbox.home().join(".config/squelch")).unwrap();
        std::os::unix::fs::symlink(sandbox.write("dotfiles/squelch.toml", text), sandbox.home().join(FILE)).unwrap();
        let run = sandbox.run(&["wrap", "--store", "--command", "make", "cat"], log(900)).ok();
        assert!(run.stdout.contains(" ev_") && run.stderr.is_empty(), "{text}: {}", run.stderr);
        assert_eq!(sandbox.home().join(DATA).read_dir().unwrap().count(), 1, "{text}");
    }
}

#[test]
fn every_command_and_hook_tells_the_person() {
    let sandbox = with("[hosts]\nevidnce = false");
    for args in [&["reduce"][..], &["reduce-json"], &["explain"], &["memory", "save", "quokka"]] {
        assert!(sandbox.run(args, "short").stderr.contains("hosts.evidnce"), "{args:?}");
    }
    let doctor = sandbox.run(&["doctor"], "");
    assert!(doctor.code == Some(1) && doctor.stdout.contains("hosts.evidnce"), "{}", doctor.stdout);
    for host in ["claude-code", "codex", "gemini", "copilot", "opencode", "pi"] {
        let told = sandbox.run(&["hook", host], r#"{"hook_event_name": "SessionStart"}"#).ok().stdout;
        assert!(told.contains("hosts.evidnce"), "{host}: {told}");
    }
    assert_eq!(sandbox.home().read_dir().unwrap().count(), 1);
}

#[test]
fn no_hook_of_hermes_changes_or_stores_anything() {
    let looping = "The same sentence comes again and again.\n".repeat(200);
    let call = json!({"tool_name": "terminal", "args": {"command": "make"}, "result": log(900), "tool_call_id": "c"});
    for (event, arguments) in [
        ("pre_tool_call", call.clone()),
        ("transform_tool_result", call),
        ("transform_llm_output", json!({"response_text": looping})),
    ] {
        let usual = ask_hermes(&with(""), event, arguments.clone());
        assert!(usual["result"].is_string() || usual["startup_file"].is_string() || cfg!(windows), "{usual}");
        let sandbox = with("[hermes]\nevidnce = false");
        let mut reply = ask_hermes(&sandbox, event, arguments);
        assert!(reply.as_object_mut().unwrap().remove("notice").unwrap().as_str().unwrap().contains("evidnce"));
        assert_eq!(reply, json!({"protocol": 1, "id": 1, "result": null}));
        assert_eq!(sandbox.home().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn no_record_expires_by_a_default_that_the_user_may_have_changed() {
    let sandbox = Sandbox::default();
    let result = sandbox.run(&["reduce", "--store", "--json", "--hermes-home", "."], log(900)).json();
    let id = result["id"].as_str().unwrap();
    let record = sandbox.home().join(format!("plugin-data/squelch/evidence/{id}.txt"));
    std::fs::File::options().write(true).open(&record).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    sandbox.write(FILE, "[evidence]\nretention_days = 0,");
    ask_hermes(&sandbox, "register", json!({}));
    assert!(sandbox.run(&["cat", id, "--hermes-home", "."], "").ok().stdout == log(900));
}
