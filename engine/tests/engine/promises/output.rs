//! Generates output together with the plain lines that a terminal would show for it.

use proptest::prelude::*;

#[derive(Clone, Debug)]
pub struct Output {
    pub raw: Vec<u8>,
    pub plain: Vec<String>,
}

/// `#` stands for a number that changes from line to line.
const LINES: &[&str] = &[
    "",
    "   ",
    "tests/test_cart.py::test_handles_error[#] PASSED [ 12%]",
    "___________ test_total[#] ___________",
    "E       KeyError: 'price_#'",
    "shop/cart.py:#: KeyError",
    "=========== 3 failed, # passed in 1.20s ===========",
    "Traceback (most recent call last):",
    "  File \"app.py\", line #, in main",
    "ValueError: bad value #",
    "src/main.c:#:5: warning: unused variable ‘tmp’",
    "src/main.c:#:1: error: expected ‘;’",
    "    at run (lib/job.js:#:3)",
    "=== RUN   TestCase#",
    "--- FAIL: TestCase# (0.00s)",
    "2026-01-05T10:00:00.1234567Z step # done",
    "INFO batch # took 40ms",
    "größe überschritten: # 件のファイル 🎉",
];

fn dress(plain: &str, style: u8) -> String {
    match style {
        0 => format!("\x1b[1;31m{plain}\x1b[0m"),
        1 => format!("{plain}\r"),
        2 if !plain.trim().is_empty() => format!("working 10%\rworking 90%\r\x1b[2K{plain}"),
        _ => plain.into(),
    }
}

pub fn outputs() -> impl Strategy<Value = Output> {
    let line = prop_oneof![
        12 => prop::sample::select(LINES).prop_map(String::from),
        3 => "[a-z ]{0,60}",
        1 => ("[a-zé ]{20}", 10..90usize).prop_map(|(words, times)| words.repeat(times)),
    ];
    let run = (line, prop_oneof![6 => Just(1), 2 => 2..60usize], 0..10u8);
    (prop::collection::vec(run, 1..50), any::<bool>()).prop_map(|(runs, ended)| {
        let (mut raw, mut plain) = (String::new(), Vec::new());
        for (line, times, style) in runs {
            for _ in 0..times {
                plain.push(line.replace('#', &plain.len().to_string()));
                raw += &(dress(plain.last().unwrap(), style) + "\n");
            }
        }
        if !ended && !plain.last().unwrap().is_empty() {
            raw.pop();
        }
        Output { raw: raw.into_bytes(), plain }
    })
}
