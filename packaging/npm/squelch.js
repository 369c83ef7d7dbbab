#!/usr/bin/env node
// Runs the binary for this platform, with this process's arguments, streams, signals and exit status.
"use strict";

const { spawn } = require("node:child_process");
const { existsSync } = require("node:fs");
const { constants } = require("node:os");
const path = require("node:path");

const isWindows = process.platform === "win32";
const system = `${process.platform}-${process.arch}`;
const isMusl = existsSync("/lib/ld-musl-x86_64.so.1") && existsSync(path.join(__dirname, "binaries", `${system}-musl`));
const platform = isMusl ? `${system}-musl` : system;
const binary = path.join(__dirname, "binaries", platform, isWindows ? "squelch.exe" : "squelch");

function fail(cause) {
  console.error(`squelch: ${cause}; build one from source with \`cargo install\``);
  process.exit(2);
}

if (!existsSync(binary)) fail(`this package has no binary for ${platform}`);

// The handlers come first, so that no signal ends this process and leaves the child behind.
const signals = isWindows ? ["SIGINT", "SIGBREAK"] : ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];
for (const signal of signals) {
  // On Windows the console signals the child itself, and `kill` would end it at once.
  process.on(signal, () => isWindows || child.kill(signal));
}

const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(`cannot run ${binary} (${error.code})`));
child.on("exit", (code, signal) => {
  // A shell's number for the signal stands in where Node cannot die of it, as with SIGPIPE.
  process.exitCode = code ?? 128 + constants.signals[signal];
  // SIGUSR1 would start Node's debugger.
  if (signal && signal !== "SIGUSR1") {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
});
