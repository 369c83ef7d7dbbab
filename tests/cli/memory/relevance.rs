//! Automatic recall needs a real match. The memories and messages are model-written.

use serde_json::json;

use super::provider::Session;

/// Each memory, and messages that should bring it and no other.
const MEMORIES: [(&str, &[&str]); 14] = [
    (
        "The hotel in Lisbon has a rooftop pool that closes at nine",
        &["what was that place in lisbon", "when does the pool close?"],
    ),
    (
        "Staging deploys from the release branch, never from main",
        &["how do we deploy", "can you deploy this to staging for me"],
    ),
    (
        "The integration tests need Postgres running on port 5433",
        &["postgres won't start, any idea why", "the integration tests fail on my laptop"],
    ),
    (
        "The user prefers tabs to spaces in shell scripts",
        &["write me a shell script that rotates the logs", "tabs or spaces?"],
    ),
    ("Invoices are rounded per line, not on the total", &["the invoice total is off by one cent"]),
    (
        "Ask Priya before changing anything in the billing service",
        &["refactor the billing service to use the new client", "is Priya around?"],
    ),
    (
        "Session data is cached in Redis for fifteen minutes",
        &["users get logged out, could redis be evicting keys", "how long is a session cached"],
    ),
    (
        "The flaky upload test is caused by a race in the S3 mock",
        &["test_upload is flaky again", "swap the s3 client for the async one"],
    ),
    ("The user's daughter is allergic to peanuts", &["suggest a birthday cake for my daughter, no peanuts"]),
    (
        "Database migrations must be reversible and reviewed by two people",
        &["add a migration that drops the legacy column from the database"],
    ),
    ("It is in the blue folder, there on the top shelf", &["where is the blue folder"]),
    ("Das Backup läuft jede Nacht auf dem zweiten Server", &["wann läuft das Backup?"]),
    ("数据库每天凌晨备份", &["什么时候备份数据库"]),
    ("東京のサーバーは金曜日に再起動する", &["再起動はいつですか"]),
];

const UNRELATED: [&str; 16] = [
    "connection pool exhausted",
    "is it in there",
    "ok thanks, go on",
    "check the pool",
    "why does the main thread hang",
    "release the lock before returning",
    "fix the failing test",
    "make the button blue",
    "I need this running before we change anything",
    "what port does the printer use",
    "delete line 9 and the two after it",
    "the user table has no index",
    "free some disk space",
    "ist das auf dem Tisch?",
    "明天什么时候开会",
    "これはどうするのですか",
];

fn remembering() -> Session {
    let session = Session::on("cli");
    MEMORIES.iter().for_each(|(text, _)| assert_eq!(session.save(text)["success"], true));
    session
}

fn recalled(session: &Session, message: &str) -> Vec<String> {
    let block = session.call("prefetch", json!({"query": message}))["value"].take();
    block.as_str().unwrap().lines().skip(1).map(|line| line.split_once(") ").unwrap().1.into()).collect()
}

#[test]
fn a_message_brings_the_memory_that_it_is_about_and_no_other() {
    let session = remembering();
    let related = MEMORIES.iter().flat_map(|(text, messages)| messages.iter().map(|message| (*message, vec![*text])));
    let cases = related.chain(UNRELATED.map(|message| (message, Vec::new())));
    let found = cases.map(|(message, wanted)| (message, recalled(&session, message), wanted));
    let wrong: Vec<_> = found.filter(|(_, found, wanted)| found != wanted).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_search_stays_generous() {
    assert_eq!(remembering().recall("connection pool exhausted"), [MEMORIES[0].0]);
}

#[test]
fn long_texts_must_share_more_than_chance_gives_them() {
    let session = Session::on("cli");
    let words = |stem: &str| (0..60).map(|number| format!("{stem}{number} ")).collect::<String>();
    session.turn("the parser drops a token", &words("answer"));
    assert_eq!(recalled(&session, "that parser still drops things").len(), 1);
    assert!(recalled(&session, &format!("{} parser token", words("pasted"))).is_empty());
}
