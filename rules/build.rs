//! Embeds every rule file with a summary, a packed form and its patterns' automata, so that start-up reads only what
//! it selects, and compiles nothing.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use regex_automata::dfa::{StartKind, dense};
use squelch_gate::{Anchor, Gate, Prepared, Summary};
use toml::{Table, Value};

/// Bytes of one DFA. Loading one checks every transition, so a larger one would gain little over a lazy one.
const MAX_DFA_BYTES: usize = 128 << 10;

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

    let (mut code, mut summaries, mut dfas) = (String::from("&[\n"), String::new(), Vec::new());
    for path in paths {
        let text = fs::read_to_string(&path).expect("a rule file is UTF-8");
        let file: Table = text.parse().unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let name = path.strip_prefix(&root).expect("found below the root");
        let name = name.to_string_lossy().replace('\\', "/");
        let Summary(summary) = file.clone().try_into().unwrap_or_else(|error| panic!("{name}: {error}"));
        let summary_at = format!("summary({}, {})", summaries.len(), summary.len());
        summaries += &summary;
        let prepare = |source| Prepared { gate: Gate::of(source), dfa: store_dfa(source, &mut dfas) };
        let prepared: Vec<Prepared> = patterns(&file).map(prepare).collect();
        let packed = [rmp_serde::to_vec(&file), rmp_serde::to_vec(&prepared)]
            .map(|packed| format!("b\"{}\"", packed.expect("plain values can be packed").escape_ascii()));
        writeln!(code, "({name:?}, {summary_at}, {text:?}, [{}, &DFAS.0]),", packed.join(", "))
            .expect("writes to a string");
    }
    code.push(']');
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("set by cargo"));
    for (name, content) in [("files.rs", code.into_bytes()), ("summaries", summaries.into_bytes()), ("dfas", dfas)] {
        fs::write(out.join(name), content).expect("OUT_DIR is writable");
    }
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

/// Appends a pattern's DFA to `dfas`, unless it has none or a large one.
fn store_dfa(source: &str, dfas: &mut Vec<u8>) -> Option<(usize, Anchor)> {
    let (nfa, anchor) = squelch_gate::nfa(source)?;
    let start = if anchor == Anchor::Neither { StartKind::Unanchored } else { StartKind::Anchored };
    let config = dense::Config::new().start_kind(start).dfa_size_limit(Some(MAX_DFA_BYTES));
    let dfa = dense::Builder::new().configure(config).build_from_nfa(&nfa).ok()?;
    let is_big_endian = env::var("CARGO_CFG_TARGET_ENDIAN").expect("set by cargo") == "big";
    let (bytes, padding) = if is_big_endian { dfa.to_bytes_big_endian() } else { dfa.to_bytes_little_endian() };
    let at = dfas.len().next_multiple_of(align_of::<u32>());
    dfas.resize(at, 0);
    dfas.extend(&bytes[padding..]);
    Some((at, anchor))
}

/// In the order of the engine's `RuleFile::patterns`; an engine test holds the two equal.
fn patterns(file: &Table) -> impl Iterator<Item = &str> {
    let tables = file.get("lines").and_then(Value::as_array).into_iter().flatten();
    let keys = tables.flat_map(|table| ["match", "unless", "until", "through", "while"].map(|key| table.get(key)));
    let values = std::iter::once(file.get("prefix")).chain(keys).chain([file.get("parts")]).flatten();
    let patterns = values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    patterns.filter_map(Value::as_str)
}
