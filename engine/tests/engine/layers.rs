//! The folders and files at the top of `src` import each other in one direction only.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

type Imports = BTreeMap<String, BTreeSet<String>>;

/// All code at or below a path, without comments and inline tests.
fn code(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    lines.filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, "\n"]).collect()
}

/// The first name of each path that starts at the crate's root.
fn named_from_root(code: &str) -> Vec<&str> {
    let (path, name) = (Regex::new(r"\bcrate::(\w+|\{[^;]*)").unwrap(), Regex::new(r"\w+").unwrap());
    let tails = Regex::new(r"::(\{[^}]*\}|\w+)").unwrap();
    let paths = path.captures_iter(code).map(|found| found.get(1).unwrap().as_str());
    paths.flat_map(|path| tails.split(path)).flat_map(|heads| name.find_iter(heads)).map(|it| it.as_str()).collect()
}

fn imports() -> Imports {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = code(&src.join("lib.rs"));
    // A name that the root exports counts as the module that it comes from.
    let exports: Vec<_> = Regex::new(r"use (\w+)::([^;]+);").unwrap().captures_iter(&root).collect();
    let is_among = |name: &str, names: &str| names.split([' ', ',', '{', '}', '\n', ':']).any(|it| it == name);
    let module = |name: &str| exports.iter().find(|it| is_among(name, &it[2])).map_or(name, |it| &it[1]).to_owned();
    let paths = fs::read_dir(&src).unwrap().map(|entry| entry.unwrap().path());
    let imports = paths.map(|path| {
        let own = path.file_stem().unwrap().to_string_lossy().into_owned();
        let used = named_from_root(&code(&path)).into_iter().map(module).filter(|used| *used != own).collect();
        (own, used)
    });
    imports.collect()
}

/// The first cycle that can be reached by going on from `way`.
fn cycle<'i>(imports: &'i Imports, way: &[&'i str]) -> Option<String> {
    imports.get(*way.last()?)?.iter().find_map(|next| {
        let longer = [way, &[next]].concat();
        match way.iter().position(|earlier| earlier == next) {
            Some(start) => Some(longer[start..].join(" -> ")),
            None => cycle(imports, &longer),
        }
    })
}

#[test]
fn no_modules_import_each_other() {
    let mut imports = imports();
    assert_eq!(imports.keys().find_map(|start| cycle(&imports, &[start])), None);

    imports.get_mut("rule").unwrap().insert("command".into());
    assert_eq!(cycle(&imports, &["rule"]).as_deref(), Some("rule -> command -> rule"));
}
