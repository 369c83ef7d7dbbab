//! What the binary says about itself: help, manual pages, completions and its version.

use std::fs;

use crate::support::{Sandbox, feed, repository};

/// Every command as its words and its help, found the way a user finds them.
fn commands(sandbox: &Sandbox) -> Vec<(Vec<String>, String)> {
    let (mut found, mut unread) = (Vec::new(), vec![vec!["squelch".to_owned()]]);
    while let Some(words) = unread.pop() {
        let help = feed(sandbox.command(&[]).args(&words[1..]).arg("--help"), "").ok().stdout;
        // The main help has a heading for each group.
        let is_list = |heading: &str| {
            heading == "Commands:" || (words.len() == 1 && !["Options:", "Examples:"].contains(&heading))
        };
        let lists = help.split("\n\n").filter_map(|part| part.split_once('\n')).filter(|(heading, _)| is_list(heading));
        let listed = lists.flat_map(|(_, list)| list.lines());
        let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
        unread.extend(names.filter(|name| *name != "help").map(|name| [&words[..], &[name.to_owned()]].concat()));
        found.push((words, help));
    }
    assert!(found.iter().any(|(words, _)| words[1..] == ["rules", "check"]), "no subcommand was found");
    found
}

#[test]
fn every_command_has_a_summary_and_an_example() {
    let mut faults = Vec::new();
    for (words, help) in commands(&Sandbox::default()) {
        let name = words.join(" ");
        let summary = help.split("\n\n").next().unwrap();
        if summary.starts_with("Usage:") || summary.lines().count() != 1 {
            faults.push(format!("`{name}` has no one-line summary"));
        }
        let mut examples = help.lines().skip_while(|line| !matches!(*line, "Example:" | "Examples:"));
        if !examples.any(|line| line.contains(&name)) {
            faults.push(format!("`{name}` has no example of itself"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_command_has_a_manual_page() {
    let sandbox = Sandbox::default();
    sandbox.run(&["man", "--dir", "new/man1"], "").ok();
    let (folder, commands) = (sandbox.home().join("new/man1"), commands(&sandbox));
    assert_eq!(folder.read_dir().unwrap().count(), commands.len());
    for (words, _) in commands {
        let page = fs::read_to_string(folder.join(format!("{}.1", words.join("-")))).unwrap();
        let (_, examples) = page.split_once(".SH EXAMPLES\n.nf\n").unwrap();
        assert!(examples.replace("\\-", "-").contains(&words.join(" ")), "{page}");
        assert_eq!(feed(sandbox.command(&["man"]).args(&words[1..]), "").ok().stdout, page);
    }
}

#[test]
fn man_names_what_it_cannot_do() {
    let sandbox = Sandbox::default();
    sandbox.write("file", "");
    for (args, cause) in [
        (["man", "rules", "wrap"], "`squelch rules` has no command `wrap`"),
        (["man", "--dir", "file"], "cannot create file"),
    ] {
        let run = sandbox.run(&args, "");
        assert_eq!((run.code, run.stdout.as_str()), (Some(2), ""));
        assert!(run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn every_shell_gets_the_commands_and_their_flags() {
    let sandbox = Sandbox::default();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = sandbox.run(&["completions", shell], "").ok().stdout;
        assert!(script.contains("reduce-json") && script.contains("max-chars"), "{shell}");
    }
    assert_eq!(sandbox.run(&["completions", "csh"], "").code, Some(2));
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_flags_and_values() {
    let sandbox = Sandbox::default();
    sandbox.write("completions", sandbox.run(&["completions", "bash"], "").ok().stdout);
    let script = r#"source ./completions; COMP_WORDS=(squelch "$@"); COMP_CWORD=$#
        _squelch squelch "${COMP_WORDS[$#]}" "${COMP_WORDS[$#-1]}"; echo "${COMPREPLY[*]}""#;
    for (typed, offered) in [
        ("unin", "uninstall"),
        ("rules sc", "schema"),
        ("install cl", "claude-code"),
        ("reduce-json --meta", "--metadata"),
    ] {
        let run = feed(sandbox.program("bash").args(["-c", script, "bash"]).args(typed.split(' ')), "").ok();
        assert_eq!(run.stdout.trim(), offered, "{}", run.stderr);
    }
}

#[test]
fn a_closed_stdout_ends_quietly() {
    let sandbox = Sandbox::default();
    for args in [&["completions", "zsh"][..], &["man"]] {
        let (_, closed) = std::io::pipe().unwrap();
        let output = sandbox.command(args).stdout(closed).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn every_package_states_the_binary_s_version() {
    let said = Sandbox::default().run(&["--version"], "").ok().stdout;
    let version = said.trim().strip_prefix("squelch ").unwrap();
    for (path, line) in [
        ("packaging/npm/package.json", format!(r#"  "version": "{version}","#)),
        ("cli/src/hosts/hermes/plugin/plugin.yaml", format!("version: {version}")),
    ] {
        let text = fs::read_to_string(repository().join(path)).unwrap();
        assert!(text.lines().any(|found| found == line), "{path} lacks `{line}`");
    }
}

#[test]
fn nothing_suggests_a_package_name_that_belongs_to_strangers() {
    let mut search = std::process::Command::new("git");
    search.args(["grep", "-nE", r"(npx|uvx|bunx|pipx run)( -[-a-z]+)* squelch([^-a-z]|$)"]).current_dir(repository());
    assert_eq!(feed(&mut search, "").stdout, "");
}
