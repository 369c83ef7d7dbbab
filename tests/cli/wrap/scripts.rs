//! Files that the kernel will not run by itself.

use std::os::unix::fs::PermissionsExt;

use crate::support::{BINARY, Sandbox, feed};

fn executable(sandbox: &Sandbox, name: &str, content: &str) {
    std::fs::set_permissions(sandbox.write(name, content), PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn one_without_a_first_line_gets_the_shell_that_it_would_get_unwrapped() {
    let sandbox = Sandbox::default();
    executable(&sandbox, "bin/which-shell", "echo \"${BASH_VERSION:+bash} $1\"\n");
    for shell in ["bash", "zsh", "dash"] {
        for line in [
            "@ bin/which-shell 'a b'",
            "@ bin/which-shell; true",
            "PATH=$PWD/bin:$PATH; @ which-shell",
            "env @ bin/which-shell",
        ] {
            let run = |wrapper: &str| {
                let mut command = sandbox.program(shell);
                feed(command.env("SHELL", format!("/bin/{shell}")).args(["-c", &line.replace('@', wrapper)]), "").ok()
            };
            assert_eq!(run(&format!("{BINARY} wrap --")).stdout, run("").stdout, "{shell}: {line}");
        }
    }
}

#[test]
fn a_bad_interpreter_is_named_and_a_foreign_binary_is_not_read_as_a_script() {
    let sandbox = Sandbox::default();
    for (content, code, cause) in [
        ("#!/bin/sh\r\necho ran\r\n", 127, r#"bad interpreter "/bin/sh\r"; its first line ends in CRLF: ./script"#),
        ("#!/no/python\n", 127, r#"bad interpreter "/no/python": ./script"#),
        ("\x7fELF\0\0\necho ran\n", 126, "cannot execute"),
    ] {
        executable(&sandbox, "script", content);
        let run = sandbox.run(&["wrap", "--", "./script"], "");
        assert!(run.code == Some(code) && run.stderr.contains(cause) && run.stdout.is_empty(), "{run:?}");
    }
}
