//! Puts a command behind `squelch wrap`, for hosts that judge the rewritten command by their permission rules.

use squelch_engine::command;

use super::event::Event;
use crate::config::keys;

/// The line behind `squelch wrap`, if it is one that rules mark as safe to wrap.
pub fn wrapped(event: &Event, line: &str, host_shows: u64) -> Option<String> {
    // The rewrite is POSIX shell, which a host on Windows may not run.
    if cfg!(windows) {
        return None;
    }
    let binary = std::env::current_exe().ok()?;
    let shows = host_shows.to_string();
    let store = event.context().flag(&keys::HOSTS_EVIDENCE).then_some("--store");
    let flags = store.into_iter().chain(["--source", event.host, "--host-shows", &shows, "--"]);
    let wrapper: Vec<String> = [binary.to_str()?, "wrap"].into_iter().chain(flags).map(String::from).collect();
    command::rewrite(event.settings.catalog(), line, &wrapper)
}

/// Whether the line runs `squelch wrap`, whose result must not be cut again.
pub fn is_wrapped(line: &str) -> bool {
    let is_wrap = |argv: &[String]| {
        let subcommand = argv.iter().skip(1).take_while(|word| *word != "--").any(|word| word == "wrap");
        subcommand && ["squelch", "noisegate"].iter().any(|name| argv[0].ends_with(name))
    };
    line.contains("wrap") && command::simple_commands(line).iter().flatten().any(|simple| is_wrap(&simple.argv))
}

/// The line's words as typed, then those of each program in it, for permission rules to be tried on.
pub fn spellings(event: &Event, line: &str) -> Vec<Vec<String>> {
    let typed = line.split(|letter: char| letter.is_whitespace() || ";&|()".contains(letter));
    let typed = typed.filter(|word| !word.is_empty()).map(|word| word.replace(['\'', '"', '\\'], "")).collect();
    let programs = command::classify(event.settings.catalog(), line).invocations;
    // Those are only the programs whose output is shown, but a rule also applies to the others.
    let simple = command::simple_commands(line).into_iter().flatten().map(|simple| simple.argv);
    std::iter::once(typed).chain(programs.into_iter().map(|program| program.argv)).chain(simple).collect()
}
