//! The provider's decisions, asked for as the shim asks.

use serde_json::{Value, json};
use squelch::config::context::Context;
use squelch::memory::Providers;

use super::{contents, context, fake_token, memory};
use crate::support::Sandbox;

pub struct Session {
    pub sandbox: Sandbox,
    pub context: Context,
    /// What the shim sends with every call.
    pub known: Value,
    providers: Providers,
}

impl Session {
    pub fn on(platform: &str) -> Self {
        let sandbox = Sandbox::default();
        sandbox.write(".hermes/config.yaml", "");
        let context = context(&sandbox);
        let start = json!({"hermes_home": context.profile, "platform": platform, "agent_context": "primary",
            "workspace": sandbox.home().join("alpha")});
        Self { sandbox, context, known: json!({"start": start, "variables": {}}), providers: Providers::default() }
    }

    pub fn call(&self, method: &str, mut fields: Value) -> Value {
        fields["method"] = method.into();
        fields.as_object_mut().unwrap().extend(self.known.as_object().unwrap().clone());
        self.providers.handle(&self.context, &fields).unwrap()
    }

    pub fn tool(&self, name: &str, arguments: Value) -> Value {
        self.call("tool", json!({"name": name, "arguments": arguments}))["value"].take()
    }

    pub fn save(&self, content: &str) -> Value {
        self.tool("memory_save", json!({"content": content}))
    }

    pub fn recall(&self, query: &str) -> Vec<String> {
        contents(&self.tool("memory_recall", json!({"query": query}))["results"])
    }

    pub fn turn(&self, user: &str, assistant: &str) -> Value {
        self.call("sync_turn", json!({"session": "s1", "user": user, "assistant": assistant}))
    }

    pub fn mirror(&self, action: &str, content: &str, previous: Option<&str>) -> Value {
        self.call(
            "memory_write",
            json!({"action": action, "target": "memory", "content": content, "previous_content": previous}),
        )
    }

    fn stored(&self) -> Vec<String> {
        contents(&memory(&self.sandbox, &["export", "--project", "alpha"]).ok().json()["memories"])
    }
}

#[test]
fn a_gateway_author_has_their_own_memory_and_no_author_has_none() {
    let mut session = Session::on("telegram");
    session.known["author"] = "42".into();
    let first = session.save("quokka")["memory"]["agentId"].clone();
    assert_eq!(session.tool("memory_recall", json!({"query": "quokka", "agentId": first}))["success"], true);

    session.known["author"] = "43".into();
    assert!(session.recall("quokka").is_empty());
    for author in [json!("43"), Value::Null] {
        session.known["author"] = author;
        let named = session.tool("memory_recall", json!({"query": "quokka", "agentId": first}));
        assert_eq!(named["errorCode"], "forbidden_identity");
    }
    assert_eq!(session.save("numbat")["errorCode"], "no_identity");
    assert_eq!(session.call("prefetch", json!({"query": "quokka"}))["value"], Value::Null);

    session.context.vars.insert("SQUELCH_MEMORY_ALLOW_OTHER_IDENTITIES".into(), Some("true".into()));
    assert_eq!(
        contents(&session.tool("memory_recall", json!({"query": "quokka", "agentId": first}))["results"]),
        ["quokka"]
    );
}

#[test]
fn a_configured_identity_is_shared_by_every_author() {
    let mut session = Session::on("telegram");
    session.known["variables"] = json!({"AGENTMEMORY_AGENT_ID": " team "});
    assert_eq!(session.save("quokka")["memory"]["agentId"], "team");
    session.known["author"] = "42".into();
    assert_eq!(session.recall("quokka"), ["quokka"]);
    session.known["variables"] = json!({"AGENTMEMORY_AGENT_ID": "*"});
    assert_eq!(session.save("quokka")["errorCode"], "invalid_argument");
}

#[test]
fn without_a_workspace_the_project_is_the_launch_folder_or_on_a_gateway_the_home() {
    for (platform, project) in [("cli", "launched"), ("slack", ".hermes")] {
        let mut session = Session::on(platform);
        session.known["author"] = "42".into();
        session.known["start"]["workspace"] = Value::Null;
        session.known["start"]["process_cwd"] = json!(session.sandbox.home().join("launched"));
        assert_eq!(session.save("quokka")["memory"]["project"], project);
    }
}

#[test]
fn only_the_primary_context_writes() {
    for (field, value) in
        ["subagent", "cron", "flush"].map(|name| ("agent_context", name)).into_iter().chain([("platform", "cron")])
    {
        let mut session = Session::on("cli");
        session.known["variables"] = json!({"AGENTMEMORY_AGENT_ID": "team"});
        session.save("quokka");
        session.known["start"][field] = value.into();
        assert_eq!(session.save("quokka saved")["errorCode"], "read_only_context");
        session.turn("quokka asked", "answered");
        session.mirror("add", "quokka mirrored", None);
        assert_eq!(session.recall("quokka"), ["quokka"], "{value}");
    }
}

#[test]
fn a_session_stays_with_its_profile_backend_and_identity() {
    type Change = fn(&mut Session);
    let changes: [(Change, &str); 5] = [
        (|session| session.known["variables"] = json!({"AGENTMEMORY_AGENT_ID": "team"}), "configuration_changed"),
        (|session| session.context.profile = Some(session.sandbox.home().join("other")), "configuration_changed"),
        (|session| session.known["secret_home"] = json!(session.sandbox.home()), "configuration_changed"),
        (|session| session.known["variables"] = Value::Null, "invalid_configuration"),
        (
            |session| {
                let server = super::mock::Mock::answering(|_| (500, "{}".into()));
                assert_eq!(session.call("save_answers", json!({"url": server.url}))["failure"], Value::Null);
            },
            "configuration_changed",
        ),
    ];
    for (change, code) in changes {
        let mut session = Session::on("cli");
        session.known["pinned"] = session.call("initialize", json!({}))["pinned"].take();
        assert_eq!(session.save("quokka")["success"], true);
        change(&mut session);
        assert_eq!(session.save("numbat")["errorCode"], code);
    }
}

#[test]
fn arguments_are_read_as_models_write_them_and_bad_ones_are_named() {
    let session = Session::on("cli");
    let loose =
        json!({"content": "quokka", "type": "Bug", "concepts": "a, b", "files": null, "project": "", "agentId": null});
    let memory = session.tool("memory_save", loose)["memory"].take();
    assert_eq!(json!([memory["type"], memory["concepts"], memory["project"]]), json!(["bug", ["a", "b"], "alpha"]));
    let titles = session.tool("memory_search", json!({"query": "quokka", "limit": "3", "targetLayer": "all"}));
    assert_eq!(json!([titles["results"][0]["title"], titles["results"][0]["content"]]), json!(["quokka", null]));

    let bad = json!({"query": 7, "limit": 1.5, "targetLayer": "lesson", "project": "*", "agentId": "hermes-*"});
    for (name, value) in bad.as_object().unwrap() {
        let mut arguments = json!({"query": "quokka"});
        arguments[name] = value.clone();
        let answer = session.tool("memory_recall", arguments);
        assert!(answer["error"].as_str().unwrap().starts_with(name), "{answer}");
    }
}

#[test]
fn a_turn_is_masked_and_then_cut() {
    let session = Session::on("cli");
    session.turn(&"é".repeat(501), &"ü".repeat(2001));
    session.turn(&format!("{} {}", "x".repeat(480), fake_token()), "");
    let stored = session.stored();
    assert_eq!(stored[0], format!("{} | {}", "é".repeat(500), "ü".repeat(2000)));
    assert!(!stored[1].contains(&fake_token()[..16]), "{}", stored[1]);
}

#[test]
fn a_saved_memory_outranks_a_turn_and_either_layer_can_be_asked_for() {
    let session = Session::on("cli");
    session.save("quokka port");
    session.turn("quokka", "port");
    assert_eq!(session.recall("quokka"), ["quokka port", "quokka | port"]);
    for (layer, text) in [("memory", "quokka port"), ("observation", "quokka | port")] {
        let found = session.tool("memory_recall", json!({"query": "quokka", "targetLayer": layer}));
        assert_eq!(contents(&found["results"]), [text]);
    }
}

#[test]
fn prefetch_is_bounded_and_empty_without_a_match() {
    let session = Session::on("cli");
    for number in 0..6 {
        session.save(&format!("quokka {number}\n# {}", "é".repeat(2000)));
    }
    let block = session.call("prefetch", json!({"query": "where is the quokka?"}))["value"].take();
    let entries: Vec<&str> = block.as_str().unwrap().lines().skip(1).collect();
    assert_eq!(entries.len(), 5);
    assert!(entries.iter().all(|entry| entry.split_once(") ").unwrap().1.chars().count() == 1000));
    assert_eq!(session.call("prefetch", json!({"query": "where is the numbat?"}))["value"], "");
}

#[test]
fn compression_recalls_by_the_end_of_the_last_five_messages() {
    let session = Session::on("cli");
    session.save("quokka");
    let recalls = |contents| session.call("pre_compress", json!({"contents": contents}))["value"] != "";
    assert!(recalls(json!([[{"type": "text", "text": "quokka"}], null, "b", "c", "d"])));
    assert!(!recalls(json!(["quokka", "a", "b", "c", "d", "e"])));
    assert!(recalls(json!(["quokka", "x".repeat(1993)])));
    assert!(!recalls(json!(["quokka", "x".repeat(1994)])));
    assert_eq!(session.stored(), ["quokka"]);
}

#[test]
fn native_entries_are_mirrored_and_replaced_but_never_removed() {
    let session = Session::on("cli");
    session.mirror("add", "ships on Tuesday\n", None);
    assert_eq!(session.mirror("replace", "ships on Friday", Some("ships on Tuesday"))["warnings"], json!([]));
    session.mirror("remove", "", Some("ships on Friday"));
    assert_eq!(session.stored(), ["ships on Friday"]);

    let unidentified = session.mirror("replace", "ships on Monday", None);
    assert!(unidentified["warnings"][0].as_str().unwrap().contains("could not be superseded"));
    assert_eq!(session.stored(), ["ships on Friday", "ships on Monday"]);
}

#[test]
fn a_damaged_ownership_file_is_reported_and_kept() {
    let session = Session::on("cli");
    let path = session.sandbox.write(".hermes/agentmemory-mirrors.json", "{\"a\":");
    assert!(session.mirror("add", "quokka", None)["failure"].as_str().unwrap().contains("damaged"));
    assert_eq!(std::fs::read_to_string(path).unwrap(), "{\"a\":");
}

#[test]
fn the_wizard_keeps_only_a_valid_url() {
    let session = Session::on("cli");
    let path = session.sandbox.write(".hermes/agentmemory.json", r#"{"secret": "legacy"}"#);
    let answer = |url| session.call("save_answers", json!({"backend": "server", "url": url}))["failure"].take();
    assert!(answer("https://u:p@memory.invalid").as_str().unwrap().contains("password"));
    assert_eq!(session.call("questions", json!({}))["value"][0]["default"], "embedded");
    assert_eq!(answer("https://memory.invalid/"), Value::Null);
    assert_eq!(std::fs::read_to_string(path).unwrap(), "{\n  \"url\": \"https://memory.invalid\"\n}\n");
    assert_eq!(session.call("questions", json!({}))["value"][0]["default"], "server");
}
