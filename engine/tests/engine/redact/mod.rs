//! Fake secrets are built from pieces, so that no scanner takes this file for a leak.

mod samples;

use std::path::Path;

use proptest::prelude::*;
use squelch_engine::Catalog;
use squelch_engine::redact::{Redactor, WINDOW, redact};
use squelch_engine::rule::{Layer, Rule};

use crate::CATALOG;

const RANDOM: &str = concat!("q7Zp", "3Lx9Vb2N", "c8Rt5Kd1", "Wm4Hs6Jy", "0Fg3Ta7E");

fn masked(text: &str) -> String {
    redact(&CATALOG, text)
}

fn in_chunks(text: &[u8], size: usize) -> Vec<u8> {
    let (mut redactor, mut out) = (Redactor::new(&CATALOG), Vec::new());
    text.chunks(size).for_each(|chunk| redactor.push(chunk, &mut out));
    redactor.finish(&mut out);
    out
}

fn key_edge(edge: &str) -> String {
    format!("-----{edge} RSA {} KEY-----", "PRIVATE")
}

/// Lines with `§` in the place of the secret.
const LABELLED: &[&str] = &[
    "DB_PASSWORD=§",
    "+ export API_TOKEN='§' && make",
    "env SECRET_KEY_BASE=\"§\" rails s",
    "PGPASSWORD=§ psql",
    "API Key: §",
    "  password: §",
    "12: client_secret:§",
    "level=info user=app password=§ msg=hello",
    "spring.datasource.password=§",
    "Server=db;Password=§;",
    "aws_secret_access_key = §",
    "{\"user\": \"a\", \"password\": \"§\"}",
    "{\\\"access_token\\\": \\\"§\\\"}",
    "E   assert {'api_key': '§'} == {}",
    "os.environ['DB_PASSWORD'] = '§'",
    "> Authorization: Bearer §",
    "Proxy-Authorization: Basic §",
    "curl -H \"X-Api-Key: §\" https://example.com",
    "postgres://app:§@db:5432/app",
    "redis://:§@cache",
    "https://§@example.com/repo.git",
    "GET /callback?state=1&access_token=§&x=2",
    "deploy --token § --force",
    "curl -u me:§ https://example.com",
    "mysql -uroot -p§ app",
    "//registry.example/:_authToken=§",
    "  <password>§</password>",
];

#[test]
fn a_label_stays_and_its_value_goes() {
    for line in LABELLED {
        for secret in [RANDOM, "swordfish", "hunter2hunter2"] {
            assert_eq!(masked(&line.replace('§', secret)), line.replace('§', "[REDACTED]"));
        }
    }
    assert_eq!(masked("Set-Cookie: id=abc; theme=dark\r\nnext"), "Set-Cookie: [REDACTED]\r\nnext");
    assert_eq!(masked("DB_PASSWORD='two words' run"), "DB_PASSWORD='[REDACTED]' run");
    assert_eq!(masked("DB_PASSWORD=p@ss;w0rd&!"), "DB_PASSWORD=[REDACTED]");
}

#[test]
fn a_loose_label_counts_before_letters_and_digits() {
    let lines =
        ["< set-cookie: §", "{\"cookie\": \"§\"}", "PHPSESSID=§", "login me password §", "a=1 token=§ ok", "pwd=§"];
    for line in lines {
        assert_eq!(masked(&line.replace('§', "hunter2")), line.replace('§', "[REDACTED]"));
    }
}

#[test]
fn vendor_tokens_go_without_a_label() {
    let prefixes = "sk- sk-ant-api03- sk_live_ rk_live_ ghp_ gho_ ghs_ github_pat_ glpat- glrt- xoxb- xapp-1- AIza pplx- \
                    fal_ fc- bb_live_ gAAAA SG. hf_ r8_ npm_ pypi- dop_v1_ am_ tvly- exa_ gsk_ syt_ retaindb_ hsk- mem0_ \
                    brv_ xai- ntn_ fw- fw_ fpk_ GR1348941 pk-lf- eyJ";
    let mut tokens: Vec<String> = prefixes.split_whitespace().map(|prefix| format!("{prefix}{RANDOM}")).collect();
    tokens.push(format!("AKIA{}", RANDOM[..16].to_uppercase()));
    tokens.push(format!("eyJ{RANDOM}.{RANDOM}.{RANDOM}"));
    tokens.push(format!("{}.{RANDOM}", "0a1b".repeat(8)));
    for token in tokens {
        assert_eq!(masked(&format!("saw {token}, twice")), "saw [REDACTED], twice", "{token}");
    }
    assert_eq!(masked(&format!("/bot123456789:{RANDOM}/send")), "/bot123456789:[REDACTED]/send");
}

#[test]
fn code_and_prose_stay() {
    for line in [
        "    token = get_token()",
        "def login(user: str, password: str) -> Token:",
        "    return Client(api_key=api_key, password=None)",
        "    headers = {\"Authorization\": f\"Bearer {token}\"}",
        "    rows.sort(key=_entry_sort_key)",
        "    if password == \"\":",
        "tests/test_auth.py::test_password_reset_token PASSED [ 12%]",
        "test auth::tests::rejects_expired_token ... ok",
        "--- PASS: TestSecret (0.00s)",
        "SyntaxError: Unexpected token '}'",
        "KeyError: 'password'",
        "FATAL:  password authentication failed for user \"app\"",
        "error: invalid token: signature has expired",
        "PASS=12 FAIL=0 PWD=/srv/app",
        "Culture=neutral, PublicKeyToken=b77a5c561934e089",
        "commit 0123456789abcdef0123456789abcdef01234567",
    ] {
        assert_eq!(masked(line), line);
    }
}

#[test]
fn no_golden_output_is_mangled() {
    let mut checked = 0;
    for case in Path::new(env!("CARGO_MANIFEST_DIR")).join("../golden").read_dir().unwrap() {
        let path = case.unwrap().path().join("output.txt");
        let Ok(output) = std::fs::read(&path) else { continue };
        let output = String::from_utf8_lossy(&output);
        let changed = masked(&output)
            .lines()
            .zip(output.lines())
            .find(|(after, before)| after != before)
            .map(|pair| pair.1.to_owned());
        assert_eq!(changed, None, "{}", path.display());
        checked += 1;
    }
    assert!(checked > 100);
}

#[test]
fn colour_hides_no_secret() {
    assert_eq!(masked(&format!("\x1b[31mghp_{RANDOM}\x1b[0m")), "\x1b[31m[REDACTED]\x1b[0m");
    assert_eq!(masked(&format!("gh\x1b[1mp_{}\x1b[0m{}!", &RANDOM[..5], &RANDOM[5..])), "[REDACTED]!");
    assert_eq!(
        masked("\x1b[1mDB_PASSWORD\x1b[m\x1b(B=\x1b[32mabc\x1b[0m"),
        "\x1b[1mDB_PASSWORD\x1b[m\x1b(B=\x1b[32m[REDACTED]\x1b[0m"
    );
    assert_eq!(masked(&format!("ghp\u{200b}_{RANDOM}")), "[REDACTED]");
    assert_eq!(masked("\x1b]8;;https://a:bcd@h\x07link"), "\x1b]8;;https://a:[REDACTED]@h\x07link");
}

#[test]
fn a_private_key_goes_line_by_line() {
    let (begin, end) = (key_edge("BEGIN"), key_edge("END"));
    assert_eq!(
        masked(&format!("{begin}\r\n{RANDOM}\r\nAbc\r\n{end}\r\ndone\r\n")),
        format!("{begin}\r\n[REDACTED]\r\n[REDACTED]\r\n{end}\r\ndone\r\n")
    );
    assert_eq!(
        masked(&format!("#7 0.1 {begin}\n#7 0.1 {RANDOM}\n#7 0.1 Ab==\n#7 0.2 {end}")),
        format!("#7 0.1 {begin}\n#7 0.1 [REDACTED]\n#7 0.1 [REDACTED]\n#7 0.2 {end}")
    );
    assert_eq!(masked(&format!("x {begin}\\n{RANDOM}\\nAb\\n{end} y")), format!("x {begin}[REDACTED]{end} y"));
}

#[test]
fn a_key_that_never_ends_does_not_swallow_the_log() {
    let after = |between: &str, lines: usize| masked(&format!("{}\n{}done", key_edge("BEGIN"), between.repeat(lines)));
    assert!(after("a line of prose\n", 4).ends_with("prose\n[REDACTED]"));
    assert!(after("a line of prose\n", 5).ends_with("prose\ndone"));
    assert!(after("Abcd\n", 399).ends_with("[REDACTED]"));
    assert!(after("Abcd\n", 400).ends_with("done"));
}

#[test]
fn a_secret_is_found_anywhere_in_a_very_long_line() {
    let overlap = 16 * 1024;
    for at in [WINDOW - overlap - 20, WINDOW - overlap - 5, WINDOW - 20, WINDOW - 5, WINDOW] {
        let line = |secret: &str| format!("{} password={secret} {}", ".".repeat(at), ".".repeat(overlap * 2));
        assert!(in_chunks(line(RANDOM).as_bytes(), 70_001) == line("[REDACTED]").as_bytes(), "at {at}");
    }
}

fn user_rule(secret: &str) -> Result<Rule, Vec<String>> {
    let source = format!("schema = 1\nversion = 1\nid = \"mine\"\n[[secret]]\n{secret}");
    Rule::parse("mine.toml".into(), Layer::User, source)
        .map_err(|all| all.into_iter().map(|each| each.message).collect())
}

#[test]
fn a_user_adds_a_shape() {
    let rule = user_rule("keywords = ['ACME-']\nmatch = 'acme-([0-9]+)'\nunless = '000'").unwrap();
    let catalog = Catalog::embedded(squelch_rules::FILES).overlay(vec![rule]);
    assert_eq!(redact(&catalog, "acme-123 acme-000 PASSWORD=x"), "acme-[REDACTED] acme-000 PASSWORD=[REDACTED]");
}

#[test]
fn a_faulty_shape_is_named() {
    for (secret, message) in [
        ("match = 'a('", "invalid pattern"),
        ("match = 'a*'", "matches empty text"),
        ("match = 'a'\nkeywords = ['']", "part of one line"),
        ("match = 'a'\ninside = 'b'", "needs a block"),
        ("match = 'a'\nkeywords = ['b']\ncatches = ['a']", "no secret is found"),
        ("match = 'a'\nignores = ['cat']", "a secret is found"),
    ] {
        let problems = user_rule(secret).err().unwrap();
        assert!(problems[0].contains(message), "{secret}: {problems:?}");
    }
}

fn log() -> impl Strategy<Value = String> {
    let mut parts: Vec<String> = LABELLED.iter().map(|line| line.replace('§', RANDOM)).collect();
    parts.extend([key_edge("BEGIN"), key_edge("END"), "plain é text".into(), "\x1b[".into(), String::new()]);
    let line = (prop::sample::select(parts), prop::sample::select(&["\n", "\r\n", "\x1b[0m\n"][..]));
    prop::collection::vec(line, 0..12).prop_map(|lines| lines.into_iter().map(|(text, end)| text + end).collect())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(8), ..ProptestConfig::default() })]

    #[test]
    fn lines_keep_their_numbers_wherever_reads_end(log in log(), size in 1..40usize) {
        let whole = masked(&log);
        prop_assert!(!whole.contains(RANDOM));
        prop_assert_eq!(whole.matches('\n').count(), log.matches('\n').count());
        prop_assert_eq!(in_chunks(log.as_bytes(), size), whole.as_bytes());
        prop_assert_eq!(masked(&whole), whole);
    }
}
