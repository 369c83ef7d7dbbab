//! What the `yaml` fuzz target has found.

use serde_json::json;
use squelch::install::edit::Edit;
use squelch::install::yaml;

/// Each file ends inside a block scalar, beside the value that PyYAML reads.
const OPEN_BLOCKS: &[(&str, &str)] = &[
    ("soul: |\n  kind", "kind"),
    ("soul: |+\n  h", "h"),
    ("soul: >\n  two\n  lines ", "two lines "),
    ("soul: |-\n  kind", "kind"),
    ("soul: |\n  kind\n", "kind\n"),
    ("soul: |\r\n  kind\r\n ", "kind\n"),
    ("soul: |+\n  kind\n  ", "kind\n"),
    ("soul: |+\n ", ""),
    ("soul: |+\n\n ", "\n"),
    ("soul: |\n\n", ""),
];

#[test]
fn a_block_scalar_that_ends_the_file_gains_no_line_end() {
    for &(text, soul) in OPEN_BLOCKS {
        assert_eq!(yaml::read(text), Ok(json!({"soul": soul})), "{text:?}");
        let edited = yaml::apply(text, &Edit::Set(&["b"], 1.into())).unwrap();
        assert_eq!(yaml::read(&edited), Ok(json!({"soul": soul, "b": 1})), "{edited:?}");
    }
    let edited = yaml::apply("soul: |\n  kind", &Edit::Set(&["b"], 1.into()));
    assert_eq!(edited.as_deref(), Ok("b: 1\nsoul: |\n  kind"));
}

#[test]
fn a_comma_never_touches_the_colon_of_a_key_without_a_value() {
    let add = Edit::Add(&["p", "e"], "s".into());
    assert_eq!(yaml::apply("p: {d: }", &add).as_deref(), Ok("p: {d: , e: [s] }"));
    assert_eq!(yaml::apply("p: {e: [d: ]}", &add).as_deref(), Ok("p: {e: [d: , s ]}"));
}

#[test]
fn a_null_document_leaves_no_tab_behind() {
    assert_eq!(yaml::apply("~\n\t\n", &Edit::Set(&["b"], 1.into())).as_deref(), Ok("\n \nb: 1\n"));
}
