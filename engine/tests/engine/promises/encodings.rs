//! Output that is not UTF-8.

use squelch_engine::plan::Ground;
use squelch_engine::{Frame, Reason, Reducer, reduce};

use super::ranking::{chatter, compact, lines, request};
use crate::CATALOG;

#[test]
fn utf16_without_a_mark_stays_whole_in_any_script() {
    for text in [chatter(400), format!("✓ start\n{}", chatter(400)), lines(900, |_| "表を取り込みました".into())]
    {
        for encode in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = text.encode_utf16().flat_map(encode).collect();
            let plan = reduce(&CATALOG, &request(1), &bytes);
            assert!(matches!(plan.reason(), Some(Reason::Exact(exact)) if exact.ground == Ground::Utf16));
        }
    }
}

#[test]
fn stray_nul_bytes_do_not_make_a_log_utf16() {
    for stray in ["\0".into(), "\0".repeat(3000), "a\0b\0c\0".into(), lines(50, |_| "\0copied it".into())] {
        let text = compact(&format!("{stray}\n{}error: the disk is gone\n", chatter(400)), 1);
        assert!(text.contains("the disk is gone"));
    }
}

#[test]
fn a_kept_line_in_a_legacy_code_page_keeps_its_bytes() {
    let short = &b"Fehler: Gr\xf6\xdfe ung\xfcltig"[..];
    let long = [&b"\xe4 ".repeat(3000)[..], b"error: d\xe9j\xe0 vu ", &b"\xf6 ".repeat(3000)].concat();
    let mut reducer = Reducer::new(&CATALOG, &request(1));
    reducer.push(&[chatter(400).as_bytes(), short, b"\n", &long, b"\n"].concat());
    let analysis = reducer.finish(request(1).status);
    let plan = analysis.plan(&Frame::default());
    let bytes = plan.bytes(Default::default());
    for kept in [short, b"\xe4 error: d\xe9j\xe0 vu \xf6"] {
        assert!(bytes.windows(kept.len()).any(|part| part == kept));
    }
    assert_eq!(String::from_utf8_lossy(&bytes), plan.text().unwrap());
}
