//! The choice of backend and server. Addresses are only values here: nothing is sent.

use squelch::memory::checkup::examine;
use squelch::memory::error::Code;
use squelch::memory::server::Endpoint;
use squelch::memory::setup::BackendKind::{Embedded, Server};
use squelch::memory::setup::choose;

use super::{assert_refused, context, memory, recall, save};
use crate::support::Sandbox;

#[test]
fn embedded_is_the_default_unless_a_server_is_in_use() {
    let sandbox = Sandbox::default();
    let chosen = |previous, requested| choose(&context(&sandbox), previous, requested).unwrap().backend;
    assert_eq!([chosen(None, None), chosen(Some("honcho"), None)], [Embedded, Embedded]);
    assert_eq!([chosen(Some("agentmemory"), None), chosen(Some("agentmemory"), Some(Embedded))], [Server, Embedded]);
    sandbox.write(".hermes/agentmemory.json", r#"{"url": "https://memory.invalid"}"#);
    assert_eq!(chosen(None, None), Server);
    assert_eq!(describe(&context(&sandbox)), None);
}

#[test]
fn a_later_url_does_not_swap_the_backend() {
    let sandbox = Sandbox::default();
    save(&sandbox, "quokka");
    let server = super::mock::Mock::answering(|_| (500, "{}".into()));
    server.configure(&sandbox);
    assert_eq!(recall(&sandbox, "quokka"), ["quokka"]);
    assert!(server.requests().is_empty());
    assert!(describe(&context(&sandbox)).unwrap().starts_with("embedded"));
}

#[test]
fn the_url_comes_from_the_variable_then_the_file_then_the_default() {
    let sandbox = Sandbox::default();
    choose(&context(&sandbox), None, Some(Server)).unwrap().save().unwrap();
    let url = || describe(&context(&sandbox)).unwrap().replace("an AgentMemory server at ", "");
    assert_eq!(url(), "http://localhost:3111");
    sandbox.write(".hermes/agentmemory.json", "\u{feff}{\"url\": \"https://file.invalid/base//\"}\r\n");
    assert_eq!(url(), "https://file.invalid/base");
    sandbox.write(".hermes/.env", "AGENTMEMORY_URL=https://variable.invalid");
    assert_eq!(url(), "https://variable.invalid");
}

#[test]
fn a_bad_url_is_refused_without_being_quoted() {
    let urls = ["ftp://a.invalid", "a.invalid", "http://", "http://u:hunter2@a.invalid", "http://a.invalid?hunter2"];
    let hosts = ["http://:1", "http://a.invalid:99999", "http://a.invalid:x", "http://bücher.invalid", "http://[::1"];
    for url in urls.into_iter().chain(hosts).chain(["http://a.invalid#", "http://a.invalid/\r\nx"]) {
        let error = Endpoint::parse(url).unwrap_err();
        assert!(error.code == Code::InvalidUrl && !error.message.contains("hunter2"), "{url}: {error}");
    }
}

#[test]
fn plain_http_to_another_machine_warns_or_is_refused() {
    let check = |url, require_https| Endpoint::parse(url).unwrap().check_transport(require_https);
    for safe in ["http://LOCALHOST:1", "http://127.0.0.2", "http://[::1]:1", "HTTPS://memory.invalid/bücher"] {
        assert_eq!(check(safe, true).unwrap(), None, "{safe}");
    }
    for remote in ["http://memory.invalid", "http://localhost.invalid", "http://192.0.2.1"] {
        assert!(check(remote, false).unwrap().unwrap().contains("unencrypted"));
        assert_eq!(check(remote, true).unwrap_err().code, Code::InsecureTransport);
    }
}

#[test]
fn the_https_policy_is_read_from_the_process() {
    let sandbox = Sandbox::default();
    sandbox.write(".hermes/.env", "AGENTMEMORY_URL=http://memory.invalid");
    let mut context = context(&sandbox);
    choose(&context, None, None).unwrap().save().unwrap();
    context.vars.insert("AGENTMEMORY_REQUIRE_HTTPS".into(), Some("1".into()));
    assert!(describe(&context).unwrap().ends_with("HTTPS is required"));
}

#[test]
fn a_newer_or_damaged_choice_is_an_error_and_not_a_default() {
    let sandbox = Sandbox::default();
    for (text, cause) in [(r#"{"schema": 2}"#, "needs a newer Squelch"), ("{", "memory.json"), ("{}", "memory.json")] {
        sandbox.write(".hermes/plugin-data/squelch/memory.json", text);
        assert_refused(&memory(&sandbox, &["save", "quokka"]), cause);
    }
}

/// What `doctor` says of the backend, or of what is wrong with it.
fn describe(context: &squelch::config::context::Context) -> Option<String> {
    examine(context).unwrap_or_else(|error| Some(format!("unusable: {error}")))
}
