//! Links the optimised binary statically on x86-64 Linux. It runs on every tool call, and loading three shared
//! libraries and applying 28,000 relocations takes longer than `cat` runs.
//!
//! Cargo cannot give `crt-static` to one binary, so this stands linker scripts in for the shared libraries.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The archives that replace each shared library that the standard library names.
const SCRIPTS: [(&str, &str); 3] = [
    ("libc.so", "GROUP(-l:libc.a -l:libgcc_eh.a -l:libgcc.a)"),
    ("libgcc_s.so", "GROUP(-l:libgcc_eh.a -l:libgcc.a)"),
    ("libm.so", "GROUP(-l:libm.a)"),
];

/// Uses threads, unwinding and the maths library.
const PROBE: &str = "fn main() {
    assert!(std::thread::spawn(|| std::panic::resume_unwind(Box::new(()))).join().is_err());
    assert!((std::env::args().count() as f64).ln() == 0.0);
}";

fn main() {
    println!("cargo::rerun-if-env-changed=SQUELCH_LINK_DYNAMIC");
    let var = |name: &str| env::var(name).unwrap_or_default();
    let is_native = var("TARGET") == "x86_64-unknown-linux-gnu" && var("HOST") == var("TARGET");
    // Flags of the builder's own, such as another linker or a sanitizer, may not go with it.
    let is_plain = var("CARGO_ENCODED_RUSTFLAGS").is_empty() && var("RUSTC_LINKER").is_empty();
    if !is_native || !is_plain || var("PROFILE") != "release" || !var("SQUELCH_LINK_DYNAMIC").is_empty() {
        return;
    }
    let folder = PathBuf::from(var("OUT_DIR"));
    let arguments = [format!("-L{}", folder.display()), "-no-pie".into(), "-static".into()];
    if works(&var("RUSTC"), &folder, &arguments).unwrap_or(false) {
        arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    }
}

/// Not every system has the archives, so a small program is linked and run first.
fn works(rustc: &str, folder: &Path, arguments: &[String]) -> std::io::Result<bool> {
    SCRIPTS.iter().try_for_each(|(name, script)| fs::write(folder.join(name), script))?;
    fs::write(folder.join("probe.rs"), PROBE)?;
    let link = arguments.iter().map(|argument| format!("-Clink-arg={argument}"));
    let built = Command::new(rustc).arg("probe.rs").args(link).current_dir(folder).output()?;
    Ok(built.status.success() && Command::new(folder.join("probe")).output()?.status.success())
}
