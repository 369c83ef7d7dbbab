//! The parser against real bash.
#![cfg(unix)]

use std::process::{Command, Stdio};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use squelch_engine::command::{ShellLine, SimpleCommand, Unparsed, join};

fn simple_commands(line: &str) -> Result<Vec<SimpleCommand>, Unparsed> {
    ShellLine::from(line).simple_commands()
}

fn bash(options: &str, line: &str) -> std::process::Output {
    let mut bash = Command::new("bash");
    bash.args([options, "--", line]).env_clear().env("PATH", "/usr/bin:/bin").env("LC_ALL", "C.UTF-8");
    bash.stdin(Stdio::null()).output().expect("bash is installed")
}

fn bash_accepts(line: &str) -> bool {
    bash("-nc", line).status.success()
}

/// The arguments that bash makes of `words`.
fn bash_arguments(words: &str) -> Vec<String> {
    let output = String::from_utf8(bash("-c", &format!("printf '%s\\0' {words}")).stdout).unwrap();
    output.split_terminator('\0').map(String::from).collect()
}

fn programs(line: &str) -> String {
    let commands = simple_commands(line).unwrap_or_else(|error| panic!("{line:?}: {error}"));
    commands.iter().filter_map(|command| command.argv.first().cloned()).collect::<Vec<_>>().join(" ")
}

#[test]
fn finds_the_commands_in_every_construct() {
    for (line, expected) in [
        ("", ""),
        ("a && b || c; d & e | f |& g", "a b c d e f g"),
        ("a &&\n\n b |\n c # d; e\nf \\\n g", "a b c f"),
        ("a#b c;d", "a#b d"),
        ("A=1 B[2]+=$(a) 2>x <y b C=3", "b a"),
        ("A=(1 $(a)\n 2) && declare -a B=(x y)", "a declare"),
        ("(a; (b)) >x && { c; { d; } }", "a b c d"),
        ("((a); b)", "a b"),
        ("(( i += $(a) )) && b $(( (1 + `c`) << 2 ))", "a b c"),
        ("if a; then b; elif c; then d; else e; fi", "a b c d e"),
        ("while a; do until b; do c; done; done < <(d)", "a b c d"),
        ("for x in do $(a); do b; done; for y do c; done; for ((;;)) { d; }", "b a c d"),
        ("select x in 1; do a; done", "a"),
        ("case $(a) in (x|y) b;; z) c;& *) ;;& w) d\nesac", "b c d a"),
        ("a $(case x in x) b;; esac) \"$(c \")\")\"", "a b c"),
        ("f() { a; }; function g { b; }; function h() (c)", "a b c"),
        ("[[ -f x && ( $(a) =~ ^(b|c)$ || 1 < 2 ) ]] && d", "a d"),
        ("! time -p a | time b", "a time"),
        ("a `b \\`c\\``", "a b c"),
        ("a ${x:-$(b)} \"${y/\\}/$(c)}\" ${#z} '$(no)' \\$no", "a b c"),
        ("a <<X <<-'Y' | b\n$(c)\nX\n\t$(no)\n\tY\nd", "a c b d"),
        ("a \"$(b <<'X'\nit's )\nX\n)\"; c", "a b c"),
        ("a <<<$(b) 3<>x 4>&- &>>y >|z >(c)", "a c b"),
        ("a if then done }", "a"),
        ("'if' x; \\{ y", "if {"),
    ] {
        assert!(bash_accepts(line), "{line:?}");
        assert_eq!(programs(line), expected, "{line:?}");
    }
}

#[test]
fn refuses_what_bash_refuses() {
    for line in [
        "a '",
        "a \"",
        "a `b",
        "a $(b",
        "a ${b",
        "a $'b",
        "a $((1",
        "a &&",
        "| a",
        "a | | b",
        "a ;; b",
        "; a",
        "a & ; b",
        "a >",
        "a > ; b",
        "(a",
        "a)",
        "()",
        "a (b)",
        "(a) b",
        "{ a }",
        "{ }",
        "if a; then b",
        "if a; fi",
        "then a",
        "a | done",
        "while a; do done",
        "for x in a b",
        "case a in b) c",
        "case a b",
        "f() a",
        "[[ a",
        "a | ! b",
    ] {
        assert!(!bash_accepts(line), "{line:?}");
        assert!(simple_commands(line).is_err(), "{line:?}");
    }
}

#[test]
fn gives_each_command_as_written() {
    let commands = simple_commands("cd 'a b' &&  X=1 /bin/make  deploy 2>&1 # later").unwrap();
    let sources: Vec<_> = commands.iter().map(|command| command.source.as_str()).collect();
    assert_eq!(sources, ["cd 'a b'", "X=1 /bin/make  deploy 2>&1"]);
    assert_eq!(commands[1].argv, ["/bin/make", "deploy"]);
}

#[test]
fn joins_with_no_more_quotes_than_needed() {
    let join = |words: &[&str]| join(&words.iter().map(|word| word.to_string()).collect::<Vec<_>>());
    assert_eq!(join(&["/bin/x", "--a=b", "c d", "", "it's", "if"]), r"/bin/x --a=b 'c d' '' 'it'\''s' if");
    assert_eq!(join(&["A=1", "=x"]), "'A=1' '=x'");
    assert_eq!(join(&["if"]), "'if'");
}

fn pieces(choices: &'static [&'static str], most: usize) -> impl Strategy<Value = Vec<&'static str>> {
    prop::collection::vec(prop::sample::select(choices), 1..most)
}

const QUOTING: &[&str] = &[
    "a",
    "é",
    "-",
    "=",
    " ",
    "\t",
    "''",
    "'b  c'",
    "'\"\\'",
    "\"\"",
    "\"d 'e\"",
    r#""\"\\\$\x""#,
    "\"f\\\ng\"",
    "\\ ",
    "\\'",
    "\\\\",
    "\\\n",
    "\\;",
    r"$'\n\x41\101\u00e9\'\q'",
    "$\"h\"",
    "i#",
    "'$(j)'",
    "\"$ \"",
];
const GRAMMAR: &[&str] = &[
    "a",
    "a",
    "a",
    "B=1",
    ";",
    ";",
    "\n",
    "&&",
    "||",
    "|",
    "&",
    "(",
    ")",
    "{",
    "}",
    ">",
    "2>&1",
    "$(",
    "<(",
    "\"",
    "'",
    "if a; then",
    "else",
    "fi",
    "while a; do",
    "for x in a; do",
    "done",
    "case a in a)",
    ";;",
    "esac",
    "# c",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn unquotes_as_bash_does(parts in pieces(QUOTING, 10)) {
        let words = format!("first {}", parts.concat());
        prop_assert_eq!(&simple_commands(&words).unwrap()[0].argv, &bash_arguments(&words));
    }

    #[test]
    fn accepts_what_bash_accepts(tokens in pieces(GRAMMAR, 7)) {
        let line = tokens.join(" ");
        prop_assert_eq!(simple_commands(&line).is_ok(), bash_accepts(&line), "{:?}", line);
    }

    #[test]
    fn joined_arguments_come_back(argv in prop::collection::vec("[ -~\n\té]{0,6}", 1..5)) {
        prop_assert_eq!(&bash_arguments(&join(&argv)), &argv);
        prop_assert_eq!(&simple_commands(&join(&argv)).unwrap()[0].argv, &argv);
    }
}
