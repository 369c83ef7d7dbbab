use proptest::prelude::*;
use squelch::memory::embedded::Embedded;
use squelch::memory::identity::Scope;
use squelch::memory::record::{Backend, Draft, Query};

use crate::support::Sandbox;

struct Library {
    store: Embedded,
    scope: Scope,
    _sandbox: Sandbox,
}

impl Library {
    fn of<T: ToString>(texts: impl IntoIterator<Item = T>) -> Self {
        let sandbox = Sandbox::default();
        let (store, scope) = (Embedded::new(sandbox.home()), Scope { project: "alpha".into(), agent_id: "me".into() });
        let drafts = texts.into_iter().map(|text| Draft { content: text.to_string(), ..Draft::default() });
        store.save_all(&scope, &drafts.collect::<Vec<_>>()).unwrap();
        Self { store, scope, _sandbox: sandbox }
    }

    fn find(&self, text: &str) -> Vec<String> {
        let found = self.store.search(&self.scope, &Query { text: text.into(), limit: 10, layer: None }).unwrap();
        found.into_iter().map(|record| record.content).collect()
    }
}

#[test]
fn each_query_finds_its_memory_and_no_other() {
    let cases: [(&str, &[&str]); 14] = [
        ("The service deploys on Tuesdays", &["deploying", "TUESDAY", "when is the deploy?"]),
        ("Zoë likes the café in der Straße", &["zoe", "cafe\u{301}", "STRASSE"]),
        ("call getUserName from db_pool.rs", &["getusername", "user name", "pool", "db_pool.rs"]),
        ("数据库每天凌晨备份", &["备份", "库", "什么时候备份数据库"]),
        ("東京のサーバーは金曜日に再起動する", &["東京", "ｻｰﾊﾞｰ", "再起動はいつ"]),
        ("京都へ行く", &["京都"]),
        ("猫はタマです", &["猫の名前"]),
        ("用Redis做缓存", &["redis", "Ｒｅｄｉｓ", "缓存"]),
        ("배포는 화요일에 한다", &["배포", "화요일"]),
        ("ฐานข้อมูลสำรองทุกคืน", &["สำรอง"]),
        ("Сервер перезапускается ночью", &["сервер"]),
        ("डेटाबेस का बैकअप", &["बैकअप"]),
        ("ship it 🚀", &["🚀"]),
        ("to be or not to be", &["to be"]),
    ];
    let library = Library::of(cases.map(|(text, _)| text));
    for (text, queries) in cases {
        for query in queries {
            assert_eq!(library.find(query), [text], "{query}");
        }
    }
}

#[test]
fn search_syntax_is_only_text() {
    let library = Library::of(["quokka NEAR wombat", "numbat"]);
    for query in
        ["\"quokka", "quokka*", "-quokka", "terms:quokka", "NOT quokka", "quokka'); DROP TABLE records;--", "NEAR("]
    {
        assert_eq!(library.find(query), ["quokka NEAR wombat"], "{query}");
    }
    for query in ["*", "\"", "quok*", "%", "1xnumbat", "\0"] {
        assert!(library.find(query).is_empty(), "{query}");
    }
}

#[test]
fn rarer_words_more_words_shorter_texts_and_newer_memories_rank_higher() {
    let library =
        Library::of(["cache quokka", "quokka west", "cache north", "cache south", "cache with many other words"]);
    let expected = ["cache quokka", "quokka west", "cache south", "cache north", "cache with many other words"];
    assert_eq!(library.find("quokka cache"), expected);
}

#[test]
fn old_memories_are_found_behind_more_postings_than_are_read() {
    let newer = (0..18_000).map(|number| format!("{} {number}", ["cache", "deploy"][number % 2]));
    let library = Library::of(["cache deploy".to_owned(), "quokka cache".into()].into_iter().chain(newer));
    assert_eq!(library.find("deploy cache")[0], "cache deploy");
    assert_eq!(library.find("cache quokka")[0], "quokka cache");
}

#[test]
fn a_long_query_keeps_the_words_at_both_its_ends() {
    let common: String = (0..200).map(|number| format!(" w{number} ")).collect();
    let library = Library::of(["quokka".to_owned(), "numbat".into(), format!("{common}a"), format!("{common}b")]);
    assert_eq!(library.find(&format!("quokka{common}numbat")).len(), 4);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_with_a_word_finds_itself(noise in "(\\PC|[\\x00-\\x7f]){0,40}", word in "[a-z]{8}|[一-龥]{1,4}|[ぁ-ん]{2}") {
        let text = format!("{noise}{word}");
        prop_assert_eq!(Library::of([&text]).find(&text), [text]);
    }
}
