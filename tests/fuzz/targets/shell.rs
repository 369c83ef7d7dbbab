//! The shell parser, through classification and rewriting. No line is ever run.

#![no_main]

use squelch_engine::command::{ShellLine, Unparsed, classify, join};
use squelch_engine::intercept::rewrite;
use squelch_engine::{Reducer, Request};
use squelch_fuzz::CATALOG;

const WRAPPER: [&str; 3] = ["/the wrapper's/squelch", "wrap", "--"];

squelch_fuzz::fuzz_target!(|line: &str| {
    let command = classify(&CATALOG, &line.into());
    let stays_exact = is_exact(line);
    if command.unparsed.is_some() {
        assert!(stays_exact && command.invocations.is_empty(), "an unparsed line is not protected");
    }
    assert!(is_exact(&format!("cat notes.txt\n{line}")), "the line hides a file read before it");
    quoting_round_trips(line);

    let wrapper = WRAPPER.map(String::from);
    let Ok(rewritten) = rewrite(&CATALOG, &line.into(), &wrapper) else { return };
    assert!(!stays_exact, "a protected line was rewritten");
    assert_eq!(rewrite(&CATALOG, &rewritten.as_str().into(), &wrapper).ok(), None, "rewritten twice");
    runs_the_same_commands(line, &rewritten);
});

fn is_exact(line: &str) -> bool {
    Reducer::new(&CATALOG, &Request { command: line.into(), ..Request::default() }).exact().is_some()
}

fn argvs(line: &str) -> Result<Vec<Vec<String>>, Unparsed> {
    Ok(ShellLine::from(line).simple_commands()?.into_iter().map(|command| command.argv).collect())
}

fn quoting_round_trips(line: &str) {
    let words: Vec<String> = line.split(' ').map(String::from).collect();
    assert_eq!(argvs(&join(&words)), Ok(vec![words]), "quoted words read back as others");
}

/// Each wrapped command comes with three tests and its unwrapped twin. Without it and the tests, the old line is left.
fn runs_the_same_commands(line: &str, rewritten: &str) {
    let mut commands = match argvs(rewritten) {
        Err(Unparsed::TooDeep | Unparsed::TooComplex) => return,
        parsed => parsed.unwrap_or_else(|error| panic!("{error}: {rewritten:?}")),
    };
    let is_wrapped = |argv: &Vec<String>| argv.iter().take(2).eq(&WRAPPER[..2]);
    assert!(commands.iter().any(is_wrapped), "nothing is wrapped in {rewritten:?}");
    while let Some(at) = commands.iter().position(is_wrapped) {
        let (wrapper, wrapped) = commands[at].split_at(WRAPPER.len());
        assert!(wrapper == WRAPPER && wrapped == commands[at + 1], "other arguments in {rewritten:?}");
        let program = commands.remove(at).remove(WRAPPER.len());
        // The wrapper is tried inside a `[`, which is listed first. The test of the program follows both.
        let test = commands.iter().position(|argv| *argv == [WRAPPER[0], "--version"]).expect("a trial") - 1;
        assert!(commands[test + 2].contains(&program), "another program is tested for in {rewritten:?}");
        commands.drain(test..test + 3);
    }
    assert_eq!(Ok(commands), argvs(line), "other commands in {rewritten:?}");
}
