// Puts the binaries, the licence and the README here for `npm pack`. With --clean, it only removes them.
//
// SQUELCH_NPM_BINARIES names a folder of finished binaries, as in `linux-x64/squelch` and `win32-x64/squelch.exe`.
// Without it, Cargo builds the one for this machine.
"use strict";

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const repository = path.join(__dirname, "..", "..");
const texts = { LICENSE: "LICENSE", "README.md": "cli/README.md" };

function build() {
  const messages = execFileSync(
    "cargo",
    ["build", "--release", "--locked", "--bin", "squelch", "--message-format", "json-render-diagnostics"],
    { cwd: repository, encoding: "utf8", maxBuffer: Infinity, stdio: ["ignore", "pipe", "inherit"] },
  );
  const { executable } = messages.trim().split("\n").map((line) => JSON.parse(line)).findLast((it) => it.executable);
  return [[`${process.platform}-${process.arch}`, executable]];
}

function finished(folder) {
  const binaries = fs.readdirSync(folder).map((platform) => {
    return [platform, path.join(folder, platform, platform.startsWith("win32-") ? "squelch.exe" : "squelch")];
  });
  if (binaries.length === 0) throw new Error(`${folder} holds no binary`);
  return binaries;
}

function stage() {
  const folder = process.env.SQUELCH_NPM_BINARIES;
  // npm runs this script in the package's folder, and notes where the user was.
  for (const [platform, binary] of folder ? finished(path.resolve(process.env.INIT_CWD ?? "", folder)) : build()) {
    const copy = path.join(__dirname, "binaries", platform, path.basename(binary));
    fs.mkdirSync(path.dirname(copy), { recursive: true });
    fs.copyFileSync(binary, copy);
    fs.chmodSync(copy, 0o755);
  }
  for (const [name, source] of Object.entries(texts)) {
    fs.copyFileSync(path.join(repository, source), path.join(__dirname, name));
  }
}

for (const name of ["binaries", ...Object.keys(texts)]) {
  fs.rmSync(path.join(__dirname, name), { recursive: true, force: true });
}
if (!process.argv.includes("--clean")) stage();
