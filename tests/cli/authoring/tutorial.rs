//! Runs the tutorial: each `sh` block in order, in one folder. A `text` block after one is part of what it prints.

use super::*;
use crate::support::{BINARY, feed, repository};

/// Each fenced block's language and text.
fn blocks(page: &str) -> Vec<(&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')).collect()
}

#[test]
fn the_tutorials_commands_print_what_it_shows() {
    let page = std::fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    let sandbox = Sandbox::default();
    let project = sandbox.write("project/README", "").with_file_name("");
    let path = format!("{}:/usr/bin:/bin", Path::new(BINARY).parent().unwrap().display());
    let (mut printed, mut compared) = (String::new(), 0);
    for (language, text) in blocks(&page) {
        if language == "sh" {
            let mut shell = sandbox.program("sh");
            shell.args(["-ec", &format!("exec 2>&1\n{text}")]).current_dir(&project).env("PATH", &path);
            let run = feed(&mut shell, "a\n");
            assert_eq!(run.code, Some(i32::from(text.contains("# exits 1"))), "{text}{}", run.stdout);
            printed = run.stdout;
        } else {
            assert_has(&printed, &text.split("…\n").collect::<Vec<_>>());
            compared += 1;
        }
    }
    assert!(compared >= 5);
}
