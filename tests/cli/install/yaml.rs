//! The YAML edit, as a pure function.

use proptest::prelude::*;
use serde_json::json;
use squelch::install::edit::{Edit, EditError};
use squelch::install::yaml::{self, MAX_ALIASED_VALUES, MAX_DEPTH};

const ENABLED: &[&str] = &["plugins", "enabled"];

fn enable(text: &str) -> Result<String, EditError> {
    yaml::apply(text, &Edit::Add(ENABLED, "squelch".into()))
}

/// Each layout marks with `«»` what enabling inserts, and with `‹›` what it replaces.
const LAYOUTS: &[&str] = &[
    "«plugins:\n  enabled:\n    - squelch\n»",
    "# only a comment\n«plugins:\n  enabled:\n    - squelch\n»",
    "---\n«plugins:\n  enabled:\n    - squelch\n»",
    "---\n«plugins:\n  enabled:\n    - squelch\n»...\n",
    "model: x # mine\n\n# last\n«plugins:\n  enabled:\n    - squelch\n»",
    "model: x«\nplugins:\n  enabled:\n    - squelch»",
    "---\nmodel: x\n«plugins:\n  enabled:\n    - squelch\n»...\n",
    "  model: x\n«  plugins:\n    enabled:\n      - squelch\n»",
    "soul: |\n  héllo — 日本語\n  # no comment\nplugins:\n  enabled: [é«, squelch»]\n",
    "soul: |+\n  text\n\n«plugins:\n  enabled:\n    - squelch\n»",
    "plugins:\n«  enabled:\n    - squelch\n»next: 1\n",
    "plugins:‹ null› # none\n«  enabled:\n    - squelch\n»",
    "plugins: {«enabled: [squelch]»}\n",
    "plugins: {disabled: [a]«, enabled: [squelch]»}\n",
    "plugins: {enabled: ‹~›«[squelch]»}\n",
    "{\"plugins\": {\"enabled\": [\"a\"«, squelch»]}}",
    "plugins:\n     disabled:\n     - a\n«     enabled:\n       - squelch\n»\n# next\nb: 1\n",
    "plugins:\n  note: >\n    two\n    lines\n«  enabled:\n    - squelch\n»b: 1\n",
    "plugins:\n  enabled:   # later\n«    - squelch\n»  disabled: []\n",
    "plugins:\n  enabled:‹ ~›\n«    - squelch\n»",
    "plugins:\n  enabled: [«squelch»]  # none\n",
    "plugins:\n  enabled: [ a, 'b''s'«, squelch» ]\n",
    "plugins:\n  enabled: [\n    a«, squelch», # first\n  ]\n",
    "plugins:\n  enabled: [\n\"a\",\nb«, squelch»\n]\n",
    "plugins:\n  note: \"one\ntwo\n\nthree\"\n  enabled: [a,\n  é«, squelch»]\n",
    "plugins:\n  enabled:\n    [a«, squelch»]\n",
    "plugins:\n  enabled:\n  - a # why\n«  - squelch\n»  # - b\n",
    "plugins:\n   enabled:\n        -   \"a\\\"\"\n«        -   squelch\n»",
    "plugins:\n  enabled:\n    - a«\n    - squelch»",
    "\"plugins\" :\n  'enabled':\n    - a\n«    - squelch\n»",
    "plugins: &unused\n  enabled: !!seq\n    - a\n«    - squelch\n»",
    "a: &a {k: 1}\nb: *a\nc: {<<: *a}\nplugins:\n  enabled: [a«, squelch»]\n",
    "plugins:\n  enabled: [a]\nplugins:\n  enabled: [b«, squelch»]\n",
    "other:\n  plugins:\n    enabled: [a]\n«plugins:\n  enabled:\n    - squelch\n»",
    "plugins:\n  enabled: [\"squelch\"]\n",
];

fn without(layout: &str, open: char, close: char) -> String {
    let outside = layout.split(open).map(|part| part.split_once(close).map_or(part, |(_, rest)| rest));
    outside.collect::<String>().replace(['«', '»', '‹', '›'], "")
}

#[test]
fn enabling_touches_nothing_else_in_any_layout() {
    for layout in LAYOUTS {
        let (before, after) = (without(layout, '«', '»'), without(layout, '‹', '›'));
        assert_eq!(enable(&before), Ok(after.clone()), "{before:?}");
        assert_eq!(enable(&format!("\u{feff}{before}")), Ok(format!("\u{feff}{after}")), "{before:?}");
        if before.contains('\n') {
            assert_eq!(enable(&before.replace('\n', "\r\n")), Ok(after.replace('\n', "\r\n")), "{before:?}");
        }
    }
}

#[test]
fn dropping_keeps_neighbours_and_comments() {
    for layout in [
        "d: [‹squelch›]\n",
        "d: [‹squelch, ›a]\n",
        "d: [a‹, 'squelch'›, b]\n",
        "d: [a‹, squelch, squelch› ]\n",
        "d: [a‹,› # keep\n  ‹squelch›]\n",
        "d:\n  - a\n‹  - squelch # stale\n›  # keep\n  - b\n",
        "d:« []» # keep\n‹- \"squelch\"\n- squelch\n›e: 1\n",
        "d:\n  - a‹\n  - squelch›",
        "d: squelch\n",
    ] {
        let edited = yaml::apply(&without(layout, '«', '»'), &Edit::Drop(&["d"], "squelch".into()));
        assert_eq!(edited, Ok(without(layout, '‹', '›')), "{layout:?}");
    }
}

#[test]
fn setting_and_removing_keep_the_rest() {
    let set = Edit::Set(&["m", "p"], "new".into());
    let set_mapping = Edit::Set(&["m", "p"], json!({"c": "/a b", "args": ["x"]}));
    let remove = Edit::Remove(&["m", "p"]);
    for (edit, layout) in [
        (&set, "m:\n  p:   ‹''›«new»  # keep\n"),
        (&set, "m:\n  p:« new»\n  q: 1\n"),
        (&set_mapping, "m:\n  p:\n‹    c: old\n    args:\n    - 1\n›«    c: \"/a b\"\n    args:\n      - x\n»  q: 1\n"),
        (&remove, "m:\n  # keep\n‹  p:\n    - 1\n›  q: 1\n"),
        (&remove, "m:« {}»\n‹  p: 1\n›q: 1\n"),
        (&remove, "m: {q: 1‹, p: [2]›}\n"),
    ] {
        assert_eq!(yaml::apply(&without(layout, '«', '»'), edit), Ok(without(layout, '‹', '›')), "{layout:?}");
    }
}

#[test]
fn what_cannot_be_edited_safely_is_refused_with_its_cause() {
    for (text, cause) in [
        ("a: 1\nplugins: [unclosed\n", "cannot be parsed: line"),
        ("plugins:\n  enabled: [a\nb: 1\nc: 2\n", "cannot be parsed: line"),
        ("plugins:\n    a: 1\n  b: 2\n", "cannot be parsed: line 3"),
        ("a: 1\n---\nb: 2\n", "more than one document"),
        ("- a list\n", "top level is not a mapping"),
        ("plugins: [a]\n", "`plugins` is not a mapping"),
        ("plugins:\n  enabled: a\n", "`plugins.enabled` is not a list"),
        ("a: &a [x]\nplugins:\n  enabled: *a\n", "`plugins.enabled` comes from an alias"),
        ("a: &a {enabled: [x]}\nplugins:\n  <<: *a\n", "`plugins.enabled` comes from an alias"),
        ("plugins:\n  enabled: &a [x]\nother: *a\n", "without changing other values"),
    ] {
        let message = enable(text).unwrap_err().to_string();
        assert!(message.contains(cause), "{text:?}: {message}");
    }
}

#[test]
fn nesting_aliases_and_unindented_lines_are_bounded() {
    let unindented = |lines: usize| format!("a:\n  b: [\n{}    ]\n", "x,\n".repeat(lines));
    assert!(yaml::read(&unindented(200)).is_ok());
    assert!(yaml::read(&unindented(201)).unwrap_err().to_string().contains("invalid indentation"));

    let nested = |depth: usize| format!("a: {}{}\n", "[".repeat(depth), "]".repeat(depth));
    assert!(enable(&nested(MAX_DEPTH)).is_ok());
    assert!(enable(&nested(MAX_DEPTH + 1)).unwrap_err().to_string().contains("levels deep"));

    let aliased = |uses: usize| format!("a: &a [{}]\nb: [{}]\n", "x,\n ".repeat(999), "*a,\n ".repeat(uses));
    assert!(yaml::read(&aliased(MAX_ALIASED_VALUES / 1000)).is_ok());
    assert!(yaml::read(&aliased(MAX_ALIASED_VALUES / 1000 + 1)).unwrap_err().to_string().contains("aliases"));
}

proptest! {
    #[test]
    fn any_text_is_written_as_text(text in any::<String>(), word in "(no|null|1e3|a: b|#|\\*x|\n|\u{85})") {
        let value = json!([text, word]);
        let edited = yaml::apply("a: 1\n", &Edit::Set(&["b"], value.clone())).unwrap();
        prop_assert_eq!(yaml::read(&edited).unwrap(), json!({"a": 1, "b": value}));
    }

    #[test]
    fn a_damaged_layout_is_edited_rightly_or_refused(
        layout in proptest::sample::select(LAYOUTS),
        at in any::<proptest::sample::Index>(),
        noise in "[-:#&*!|>?'\"\\[\\]{}, \t\r\né]{1,4}",
    ) {
        let mut characters: Vec<char> = without(layout, '«', '»').chars().collect();
        let at = at.index(characters.len() + 1);
        characters.splice(at..at, noise.chars());
        let text: String = characters.into_iter().collect();
        for edit in [Edit::Add(ENABLED, "squelch".into()), Edit::Drop(ENABLED, "a".into()), Edit::Remove(ENABLED)] {
            if let Ok(edited) = yaml::apply(&text, &edit) {
                prop_assert_eq!(yaml::read(&edited), edit.intended(&yaml::read(&text).unwrap()));
            }
        }
    }
}
