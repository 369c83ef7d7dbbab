//! Recognises a command that runs behind `squelch wrap`.

use squelch_engine::command::ShellLine;

/// Whether the line runs `squelch wrap`, whose result must not be cut again.
pub fn is_wrapped(line: &str) -> bool {
    let is_wrap = |argv: &[String]| {
        let subcommand = argv.iter().skip(1).take_while(|word| *word != "--").any(|word| word == "wrap");
        subcommand && ["squelch", "noisegate"].iter().any(|name| argv[0].ends_with(name))
    };
    line.contains("wrap")
        && ShellLine::from(line).simple_commands().iter().flatten().any(|simple| is_wrap(&simple.argv))
}
