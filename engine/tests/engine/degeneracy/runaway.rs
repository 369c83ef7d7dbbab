//! Model-written samples of repeats without line breaks, of very long ones, and of quotations.

use squelch_engine::degeneracy::Verdict::{Clean, Loop, Near};
use squelch_engine::degeneracy::{Report, Stream, Verdict, check_answer, check_text};

use super::SENTENCE;

/// What comes first, what repeats, and how often.
type Sample = (&'static str, &'static str, usize);

const LOOPS: &[Sample] = &[
    ("I looked at ", "the ", 400),
    ("", "no ", 500),
    ("La casa ", "de ", 400),
    ("class ", "Abstract", 900),
    ("Sure. ", "Let me read \"config.yaml\" again. ", 150),
    ("", "The file src/app/main.py (line 12) has been updated, as requested. ", 120),
    ("", "Es tut mir leid, ich prüfe die Datei erneut. ", 200),
    ("", "Désolé, je vérifie « encore » le fichier ! ", 200),
    ("Итак, ", "ошибка исправлена, ", 300),
    ("", "Το αρχείο ενημερώθηκε. ", 300),
    ("", "سأحاول مرة أخرى، ", 300),
    ("", "הקובץ עודכן. ", 300),
    ("", "मैं फिर से जाँच करूँगा। ", 300),
    ("", "ฉันจะตรวจสอบอีกครั้ง", 300),
    ("好的，", "我再检查一下，", 300),
    ("", "哈", 2000),
    ("", "ファイルを確認します。", 300),
    ("", "다시 확인하겠습니다. ", 300),
    ("", "ㅋ", 5000),
    ("", "Tôi sẽ kiểm tra lại. ", 300),
    ("A", "ha", 4000),
    ("Great", "🎉", 3000),
    ("Well", ".", 10_000),
    ("", "?!", 5000),
    ("| a | b |\n|", "-", 30_000),
    ("| a | b |\n| x |", " ", 40_000),
    ("{\"a\": ", "\t", 9000),
    ("x", "\u{3000}", 5000),
    ("Done.", "\n", 8000),
    ("Done.", " \n", 8000),
    ("Done.", "\\n", 4000),
    ("<p>", "&nbsp;", 3000),
    ("<p>", "<br>", 1500),
    ("ok", "</think>", 300),
    ("", "</think>\n\n", 300),
    ("", "<think>\n</think>\n", 200),
    ("", "</tool_call>\n", 250),
    ("", "<|im_end|>", 300),
    ("", "<|endoftext|>\n", 300),
    ("", "[INST] ", 400),
    ("", "cd .. && ", 400),
    ("", "sleep 1; ", 400),
    ("make ", "|| true ", 400),
    ("cat log ", "| grep -v debug ", 300),
    ("pip install ", "--no-cache-dir ", 300),
    ("name", ".strip()", 500),
    ("open ", "../", 1500),
    ("def check", "_again", 600),
    ("SELECT 1 WHERE a ", "AND id = 1 ", 300),
    ("$", "\\quad ", 600),
    ("", "**Note:** see above. ", 200),
];

const NEAR: &[Sample] = &[
    ("id,state\n", "0,free\n", 400),
    ("", "| - | - |\n", 300),
    ("<ul>\n", "<li>Item</li>\n", 300),
    ("", "INSERT INTO t VALUES (0);\n", 250),
    ("", "2026-03-01 10:00:00 INFO idle\n", 300),
    ("", "{\"ok\": true}\n", 300),
    ("todo:\n", "  - item\n", 300),
    ("f() {\n", "}\n", 500),
    ("[", "\"tag\", ", 600),
    ("<tr>", "<td>x</td>", 400),
    ("[", "0, ", 8000),
];

const CLEAN: &[Sample] = &[
    ("# ", "=", 118),
    ("name", " ", 400),
    ("[", "0x00, ", 1024),
    ("b'", "\\x00", 2048),
    ("data:image/bmp;base64,Qk0", "/", 9000),
    ("mask = 0x", "f", 4096),
    ("<tr>", "<td></td>", 100),
    ("a", ",", 500),
    ("id,state\n", "0,free\n", 150),
];

#[track_caller]
fn assert_all(samples: &[Sample], expected: Verdict) {
    let mut wrong = Vec::new();
    for (before, unit, copies) in samples {
        let text = format!("{before}{}", unit.repeat(*copies));
        let verdicts = [check_text(&text).verdict(), check_answer(&text).verdict()];
        wrong.extend((verdicts != [expected; 2]).then(|| format!("{unit:?}: {verdicts:?}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn loops_need_no_line_breaks() {
    assert_all(LOOPS, Loop);
}

#[test]
fn hundreds_of_copies_of_data_are_near() {
    assert_all(NEAR, Near);
}

#[test]
fn rules_padding_and_encoded_data_are_clean() {
    assert_all(CLEAN, Clean);
}

#[test]
fn each_limit_is_exact() {
    let around = |unit: &str, limit: usize| [limit - 1, limit].map(|copies| check_text(&unit.repeat(copies)).verdict());
    assert_eq!(around("It is running. ", 100), [Near, Loop]);
    assert_eq!(around("the ", 200), [Near, Loop]);
    assert_eq!([around("!", 2000), around("\n", 2000), around("</div>\n", 100)], [[Clean, Loop]; 3]);
    assert_eq!([around("0 0\n", 200), around("0,", 5000)], [[Clean, Near]; 2]);
}

#[test]
fn a_milder_repeat_hides_no_loop_later_in_its_line() {
    assert_eq!(check_text(&("very, ".repeat(50) + &"It is running. ".repeat(200))).verdict(), Loop);
}

#[test]
fn a_few_sentences_shuffled_for_pages_are_near_in_any_layout() {
    let languages = [
        &["The build is green.", "Nothing else has changed!", "Is the cache warm?"][..],
        &["Тесты прошли.", "Сборка готова к выпуску.", "Ошибок больше нет.", "Всё работает.", "Можно продолжать."],
        &["Done.", "Okay!", "Good.", "Bye."],
        &["测试已经通过。", "构建已经完成。", "没有发现错误。"],
    ];
    for sentences in languages {
        for gaps in [&[" "][..], &["\n"], &[" ", " ", " ", " ", "\n\n"]] {
            let mut state = 1usize;
            let mut next = |index: usize| {
                state = state * 75 % 65_537;
                format!("{}{}", sentences[state % sentences.len()], gaps[index % gaps.len()])
            };
            let text: String = (0..150).map(&mut next).collect();
            assert_eq!(check_text(&text).verdict(), Near, "{sentences:?} {gaps:?}");
        }
    }
}

#[test]
fn an_answer_may_quote_a_repeat_in_a_fence_that_closes() {
    let quotations = [
        "\tat com.example.Tree.walk(Tree.java:41)\n",
        "  File \"walk.py\", line 3, in walk\n    return walk(node)\n",
        "npm warn retrying the request\n",
        "    at render (App.js:10:3)\n    at update (App.js:22:9)\n",
        "连接失败，正在重试\n",
    ];
    let fences =
        [("```", "```"), ("```text", "```"), ("~~~", "~~~~"), ("````md\n```", "```\n````"), ("1. ```", "   ```")];
    for (quotation, (open, close)) in quotations.into_iter().zip(fences) {
        let answer =
            |copies, close: &str| format!("It prints:\n{open}\n{}{close}\nSo it never ends.", quotation.repeat(copies));
        let verdicts = [12, 99, 100, 999, 1000].map(|copies| check_answer(&answer(copies, close)).verdict());
        assert_eq!(verdicts, [Clean, Clean, Near, Near, Loop], "{quotation}");
        assert_eq!(check_answer(&answer(30, "")).verdict(), Loop, "{quotation}");
    }
}

#[test]
fn shuffled_lines_need_no_full_stops() {
    let lines = ["checking the file again\n", "reading the config now\n", "that did not work\n"];
    let states = std::iter::successors(Some(1usize), |state| Some(state * 75 % 65_537));
    assert_eq!(check_text(&states.take(150).map(|state| lines[state % 3]).collect::<String>()).verdict(), Near);
}

#[test]
fn a_quotation_may_be_set_off_in_other_ways_if_it_ends() {
    for (open, line, close) in [
        ("It prints: ```\n", "no route to host\n", "```\n"),
        ("```\n", "no route to host\n", "giving up```\n"),
        ("1) ```\n", "   no route to host\n", "   ```\n"),
        ("It prints:\n\n", "    no route to host\n", "\nSo it hangs."),
        ("It prints:\n", "> no route to host\n", "\nSo it hangs."),
    ] {
        let verdict = |close: &str| check_answer(&format!("{open}{}{close}", line.repeat(30))).verdict();
        assert_eq!([verdict(close), verdict("")], [Clean, Loop], "{open}{line}");
    }
    let dots = |count| check_answer(&format!("```\n{}\n```\nAll passed.", ".".repeat(count))).verdict();
    assert_eq!([dots(2500), dots(20_000)], [Near, Loop]);
}

#[test]
fn a_fence_excuses_nothing_outside_it() {
    let verdict = |text: String| Report::verdict(&check_answer(&text));
    assert_eq!(verdict("Run this:\n```\nmake test\n```\n".repeat(20)), Loop);
    assert_eq!(verdict(format!("```\nls\n```\n{}```\nls\n```\n", SENTENCE.repeat(20))), Loop);
    assert_eq!(verdict(format!("```ls``` fails.\n{}```\n", SENTENCE.repeat(20))), Loop);
}

#[test]
fn a_stream_that_never_ends_is_flagged() {
    for (before, unit) in [("```\n", SENTENCE), ("", "</think>\n"), ("", "the "), ("", "\n")] {
        let mut stream = Stream::default();
        stream.push(&format!("{before}{}", unit.repeat(9000)));
        assert!(stream.flagged().is_some(), "{unit:?}");
    }
}
