//! Model-written samples, one to a line. `§` stands for a password and `⏎` for a line break.

use squelch_engine::redact::{Found, Redactor, Sighting, Strength, redact_with};

use super::{RANDOM, key_edge, masked};
use crate::CATALOG;

const PASSWORDS: [&str; 2] = ["Xk4mTr9qWe2z", "n7GfQ2vdLs0Hc5Ry"];

fn lines(file: &str) -> impl Iterator<Item = String> {
    file.lines().map(|line| line.replace('⏎', "\n"))
}

fn shown(text: &str) -> String {
    redact_with(&CATALOG, Strength::Certain, text)
}

fn found(text: &str) -> Found {
    let mut redactor = Redactor::new(&CATALOG);
    redactor.push(text.as_bytes(), &mut Vec::new());
    redactor.finish_found(&mut Vec::new())
}

#[track_caller]
fn assert_none(wrong: impl Iterator<Item = String>) {
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn no_labelled_password_is_stored() {
    let leaks =
        |line: &String| PASSWORDS.iter().any(|password| masked(&line.replace('§', password)).contains(password));
    assert_none(lines(include_str!("labelled.txt")).filter(leaks));
}

#[test]
fn harmless_text_after_a_label_stays_even_in_storage() {
    assert_none(lines(include_str!("harmless.txt")).filter(|line| masked(line) != *line).map(|line| masked(&line)));
}

#[test]
fn a_cursor_or_an_id_is_no_secret() {
    let places = [
        r#"    "NextToken": "§","#,
        r#"{"items":[],"nextPageToken":"§","kind":"list"}"#,
        r#"{\"NextContinuationToken\": \"§\"}"#,
        "NextToken: §",
        "NEXTTOKEN\t§",
        "<NextToken>§</NextToken>",
        "aws s3api list-objects-v2 --starting-token §",
        "GET /v1/files?pageToken=§&fields=id",
        "GET /users?$skiptoken=§",
        "x-ms-continuation: §",
        r#""pageInfo": {"endCursor": "§"}"#,
        r#"{"response_metadata": {"next_cursor": "§"}}"#,
        r#""ClientRequestToken": "§""#,
        r#""KeyId": "§""#,
        "created api_key_id=§",
        r#"auth ok, etag: "§""#,
    ];
    let values = [RANDOM.to_owned(), format!("eyJ{}==", RANDOM.repeat(9)), format!("{RANDOM}/{RANDOM}+{RANDOM}=")];
    let lines = places.iter().flat_map(|place| values.iter().map(|value| place.replace('§', value)));
    assert_none(lines.filter(|line| masked(line) != *line).map(|line| masked(&line)));
}

#[test]
fn a_secret_beside_a_cursor_or_named_like_one_still_goes() {
    let lines = [
        r#"{"NextToken": "abcdefgh", "SessionToken": "§"}"#,
        "GET /items?pageToken=abcdefgh&access_token=§",
        "--starting-token abc --token §",
        "FB_PAGE_TOKEN=§",
        "NEXT_AUTH_TOKEN=§",
        "CURSOR_API_KEY=§",
        "SYNC_TOKEN=§",
        r#""client_token": "§""#,
        "secret_id: §",
        "token_id=§",
        "Cookie: id=§",
        r#""NextToken": "ghp_§""#,
        "id: eyJ§.§.§",
    ];
    assert_none(lines.iter().map(|line| masked(&line.replace('§', RANDOM))).filter(|line| line.contains(RANDOM)));
}

#[test]
fn a_sighting_has_the_place_of_its_secret_wherever_chunks_end() {
    let text = format!("é\n\nü TOKEN=x redis://:{RANDOM}@a and redis://:other@b\nlast ghp_{RANDOM}");
    for size in [1, 7, text.len()] {
        let (mut redactor, mut out, mut lines) = (Redactor::with_strength(&CATALOG, Strength::Certain), vec![], vec![]);
        let mut masks = |seen: &Sighting| {
            let there: String = text.chars().take(seen.chars.end as usize).skip(seen.chars.start as usize).collect();
            assert_eq!(there.as_bytes(), seen.secret);
            lines.push(seen.line);
            seen.secret == b"other"
        };
        text.as_bytes().chunks(size).for_each(|chunk| redactor.push_judged(chunk, &mut out, &mut masks));
        redactor.finish_judged(&mut out, &mut masks);
        assert_eq!((lines, out), (vec![3, 3, 4], text.replace("other", "[REDACTED]").into_bytes()));
    }
}

#[test]
fn a_guess_never_changes_a_result() {
    for line in ["DB_PASSWORD=§", "{\"token\": \"§\"}", "deploy --token §", "password: |\n  §", "Cookie: id=§"] {
        let line = line.replace('§', RANDOM);
        assert_eq!((shown(&line), found(&line)), (line.clone(), Found::Guesses));
    }
}

#[test]
fn what_is_certain_goes_from_a_result_too() {
    let key = format!("{}\npassword:\n§\n§\n{}", key_edge("BEGIN"), key_edge("END"));
    for line in ["> Authorization: Bearer §", "X-Api-Key: §", "redis://:§@cache", "app:§@tcp(db)/app", &key] {
        let text = line.replace('§', RANDOM);
        assert_eq!((shown(&text), found(&text)), (line.replace('§', "[REDACTED]"), Found::Certain));
        assert_eq!(masked(&text), shown(&text));
    }
}

#[test]
fn vendors_tokens_go_from_a_result() {
    let prefixes = "sb_secret_ sbp_ ATATT3x ATCTT3x glsa_ glc_ tskey-auth- tskey-api- sntrys_ sntryu_ PMAK- cfut_ cfat_ \
        vcp_ nfp_ HRKU- dp.st.dev. dp.pt. pscale_pw_ pul- NRAK- figd_ pat-na1- xkeysib- sq0atp- shpss_ sk-or-v1- sk-proj- \
        nvapi- lsv2_pt_ pcsk_ csk- dckr_oat_ CCIPAT_ bkua_ squ_ AKCp hvb. AVNS_ napi_ rnd_ phx_ sha256~ xoxe.xoxp- \
        nfc_ AQ.Ab8 apify_api_ rpa_ bkct_ mdb_sa_sk_ CCDB1_ AstraCS: essu_ SWMTKN-1- ddp_ pnu_ mlsn. rk_prod_";
    let hex = "0a1b2c3d".repeat(4);
    let tokens = prefixes.split_whitespace().map(|prefix| format!("{prefix}{RANDOM}"));
    let others = [format!("dapi{hex}"), format!("sbp_{hex}"), format!("{}.atlasv1.{RANDOM}", &RANDOM[..14])];
    assert_none(tokens.chain(others).filter(|token| shown(&format!("saw {token}.")) != "saw [REDACTED]."));
}

/// Chance can spell words, so a short password without a sure label may pass for a name.
#[test]
fn few_generated_passwords_pass_for_words() {
    let letters: Vec<char> = ('a'..='z').chain('A'..='Z').chain('0'..='9').collect();
    let mut state = 7u64;
    let mut draw = |alphabet: &[char]| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        alphabet[(state >> 33) as usize % alphabet.len()]
    };
    for (alphabet, length, most_missed) in [(&letters[..], 12, 30), (&letters[..], 32, 0), (&letters[..26], 32, 0)] {
        let lines = (0..1000).map(|_| format!("token: {}", (0..length).map(|_| draw(alphabet)).collect::<String>()));
        let missed: Vec<String> = lines.filter(|line| masked(line) == *line).collect();
        assert!(missed.len() <= most_missed, "{}: {missed:?}", missed.len());
    }
}
