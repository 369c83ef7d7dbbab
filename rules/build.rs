//! Embeds every rule file with a summary and a packed form, so that start-up reads only what it selects, and fast.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use squelch_gate::Gate;
use toml::{Table, Value};

/// The folders that hold rule files.
const FOLDERS: [&str; 4] = ["commands", "common", "secrets", "tools"];

fn main() {
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("set by cargo"));
    let mut paths = Vec::new();
    for folder in FOLDERS {
        println!("cargo::rerun-if-changed={folder}");
        collect(&root.join(folder), &mut paths);
    }
    paths.sort();

    let mut code = String::from("&[\n");
    for path in paths {
        let text = fs::read_to_string(&path).expect("a rule file is UTF-8");
        let file: Table = text.parse().unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let name = path.strip_prefix(&root).expect("found below the root");
        let name = name.to_string_lossy().replace('\\', "/");
        let packed = [rmp_serde::to_vec(&file), rmp_serde::to_vec(&gates(&file))]
            .map(|packed| format!("b\"{}\"", packed.expect("plain values can be packed").escape_ascii()));
        writeln!(code, "({name:?}, {:?}, {text:?}, [{}]),", summary(&file), packed.join(", "))
            .expect("writes to a string");
    }
    code.push(']');
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("set by cargo"));
    fs::write(out.join("files.rs"), code).expect("OUT_DIR is writable");
}

fn collect(folder: &Path, paths: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).expect("a rule folder is readable") {
        let path = entry.expect("a rule folder is readable").path();
        if path.is_dir() {
            collect(&path, paths);
        } else if path.extension().is_some_and(|extension| extension == "toml") {
            paths.push(path);
        }
    }
}

/// The format of the engine's `Summary`; an engine test holds the two equal.
fn summary(file: &Table) -> String {
    let mut lines = vec![format!("id {}", file["id"].as_str().expect("a rule has an id"))];
    for section in ["protect", "rewrite", "secret", "tools", "when", "words", "wrapper"] {
        if file.contains_key(section) {
            lines.push(format!("section {section}"));
        }
    }
    let uses = file.get("use").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    lines.extend(uses.map(|id| format!("use {id}")));
    let when = |key: &str| -> Vec<&str> {
        let values = file.get("when").and_then(|when| when.get(key)).and_then(Value::as_array);
        values.into_iter().flatten().filter_map(Value::as_str).collect()
    };
    let mut programs: Vec<&str> = when("argv").iter().filter_map(|argv| argv.split_whitespace().next()).collect();
    programs.sort_unstable();
    programs.dedup();
    lines.extend(programs.iter().map(|program| format!("program {program}")));
    lines.extend(when("tool").iter().map(|tool| format!("tool {tool}")));
    lines.extend(when("sniff").iter().map(|literal| format!("sniff {literal}")));
    lines.join("\n")
}

/// In the order of the engine's `RuleFile::patterns`; an engine test holds the two equal.
fn gates(file: &Table) -> Vec<Gate> {
    let tables = file.get("lines").and_then(Value::as_array).into_iter().flatten();
    let keys = tables.flat_map(|table| ["match", "unless", "until", "through", "while"].map(|key| table.get(key)));
    let values = std::iter::once(file.get("prefix")).chain(keys).flatten();
    let patterns = values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    patterns.filter_map(Value::as_str).map(Gate::of).collect()
}
