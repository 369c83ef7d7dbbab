use std::fs;
use std::sync::Arc;

use squelch::config::context::Context;
use squelch::library::{self, MAX_CATALOGS, MAX_INDEXES};

use super::*;
use crate::support::feed;

fn indexes(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = fs::read_dir(sandbox.home().join(".cache/squelch/rule-index")).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// The library reads the process's own environment, so the calling test runs again in a scratch home.
/// Returns that home in the second run, and `None` in the first.
fn in_scratch_home() -> Option<PathBuf> {
    if std::env::var_os("IN_SCRATCH_HOME").is_some() {
        return std::env::var_os("HOME").map(PathBuf::from);
    }
    let (sandbox, thread) = (Sandbox::default(), std::thread::current());
    let mut command = sandbox.program(std::env::current_exe().unwrap());
    let run = feed(command.args(["--exact", thread.name().unwrap()]).env("IN_SCRATCH_HOME", "1"), "").ok();
    assert_has(&run.stdout, &["1 passed"]);
    None
}

fn folder_with(home: &Path, name: &str, text: &str) -> Context {
    let folder = home.join(name);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("acme.toml"), text).unwrap();
    backdate(&folder.join("acme.toml"));
    let mut context = Context::default();
    context.rules_dir = Some(folder);
    context
}

#[test]
fn a_cached_folder_gives_the_same_result_and_is_not_indexed_again() {
    let sandbox = Sandbox::default();
    install(&sandbox, USER, "acme.toml", rule("acme", "steps"));
    let uncached = reduce(&sandbox, &[]);
    let index = &indexes(&sandbox)[0];
    backdate(index);
    let written = fs::metadata(index).unwrap().modified().unwrap();
    assert!(counted(&uncached, "steps"));
    assert_eq!(reduce(&sandbox, &[]).stdout, uncached.stdout);
    assert_eq!(fs::metadata(index).unwrap().modified().unwrap(), written);
}

#[cfg(unix)]
#[test]
fn a_replacement_with_the_same_size_and_time_is_seen() {
    let sandbox = Sandbox::default();
    let path = install(&sandbox, USER, "acme.toml", rule("acme", "first"));
    assert!(counted(&reduce(&sandbox, &[]), "first"));
    fs::rename(install(&sandbox, "elsewhere", "acme.toml", rule("acme", "other")), &path).unwrap();
    assert!(counted(&reduce(&sandbox, &[]), "other"));
    fs::remove_file(path).unwrap();
    assert!(listed(&sandbox, "acme").is_null());
}

#[test]
fn a_damaged_or_foreign_index_is_rebuilt() {
    let sandbox = Sandbox::default();
    install(&sandbox, USER, "acme.toml", rule("acme", "steps"));
    let expected = reduce(&sandbox, &[]).stdout;
    let index = &indexes(&sandbox)[0];
    let sound = fs::read_to_string(index).unwrap();
    let damaged = [
        sound.replace("program acme", "program acne").into_bytes(),
        sound.replace("index 1", "index 2").into_bytes(),
        sound.as_bytes()[..sound.len() / 2].into(),
        fs::read(crate::support::repository().join("tests/fixtures/rule-index-v1")).unwrap(),
        b"\xff\0".into(),
        Vec::new(),
    ];
    for bytes in damaged {
        assert_ne!(bytes, sound.as_bytes());
        fs::write(index, bytes).unwrap();
        let run = reduce(&sandbox, &[]);
        assert_eq!((run.stdout.as_str(), run.stderr.as_str()), (expected.as_str(), ""));
        assert_eq!(fs::read_to_string(index).unwrap(), sound);
    }
}

#[test]
fn an_unwritable_cache_changes_nothing() {
    let sandbox = Sandbox::default();
    sandbox.write(".cache", "a file in the folder's place");
    install(&sandbox, USER, "acme.toml", rule("acme", "steps"));
    let run = reduce(&sandbox, &[]);
    assert!(counted(&run, "steps"));
    assert_eq!(run.stderr, "");
}

#[test]
fn a_long_lived_process_shares_one_catalog_until_an_edit() {
    let Some(home) = in_scratch_home() else { return };
    let context = folder_with(&home, "rules", &rule("acme", "first"));
    let first = library::load(&context).catalog;
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert!(Arc::ptr_eq(&library::load(&context).catalog, &first)));
        }
    });
    // Edits of one size follow each other faster than a file's time changes.
    for edit in 100..150 {
        let text = rule("acme", &edit.to_string());
        fs::write(home.join("rules/acme.toml"), &text).unwrap();
        assert_eq!(library::load(&context).catalog.get("acme").unwrap().source(), Some(text.as_str()));
    }
}

#[test]
fn a_file_swapped_after_it_was_indexed_is_not_loaded() {
    let Some(home) = in_scratch_home() else { return };
    let context = folder_with(&home, "rules", &rule("acme", "first"));
    library::survey(&context);
    let catalog = library::survey(&context).catalog;
    fs::write(home.join("rules/acme.toml"), rule("acme", "other")).unwrap();
    assert_eq!(catalog.get("acme").unwrap().source(), None);
}

#[test]
fn catalogs_and_indexes_are_bounded() {
    let Some(home) = in_scratch_home() else { return };
    let load = |number: usize| library::load(&folder_with(&home, &number.to_string(), &bare("acme", ""))).catalog;
    let oldest = Arc::downgrade(&load(0));
    (1..MAX_CATALOGS).for_each(|number| drop(load(number)));
    assert!(oldest.upgrade().is_some());
    load(MAX_CATALOGS);
    assert!(oldest.upgrade().is_none());

    (MAX_CATALOGS + 1..=MAX_INDEXES).for_each(|number| drop(load(number)));
    assert_eq!(fs::read_dir(home.join(".cache/squelch/rule-index")).unwrap().count(), MAX_INDEXES);
}
