import { spawn } from "node:child_process";
import { homedir } from "node:os";
import { resolve } from "node:path";

const BINARY = resolve(homedir(), INSTALLED.binary);
// Squelch gives up sooner by itself, so only a process that hangs reaches this.
const DEADLINE_MS = 30_000;

// One process answers every event, in order, so a call costs no process start.
let server;

function startServer() {
  const child = spawn(BINARY, ["hook", INSTALLED.host, "--serve"], {
    stdio: ["pipe", "pipe", "ignore"],
    windowsHide: true,
  });
  const started = {
    waiting: [],
    send: (line) => child.stdin.write(line),
    stop() {
      if (server === started) server = undefined;
      for (const answer of started.waiting.splice(0)) answer("null");
      child.kill();
    },
  };
  child.on("error", started.stop).on("close", started.stop);
  child.stdin.on("error", started.stop);
  let unfinished = "";
  child.stdout.setEncoding("utf8").on("data", (chunk) => {
    const lines = (unfinished + chunk).split("\n");
    unfinished = lines.pop();
    for (const line of lines) started.waiting.shift()?.(line);
  });
  // The process ends when its stdin closes, and must not keep the host from exiting.
  for (const handle of [child, child.stdin, child.stdout]) handle.unref?.();
  return started;
}

// Resolves to null after any fault, which leaves everything as the host had it.
async function ask(event) {
  let timer;
  try {
    const line = `${JSON.stringify(event)}\n`;
    const { waiting, send, stop } = (server ??= startServer());
    timer = setTimeout(stop, DEADLINE_MS);
    send(line);
    return JSON.parse(await new Promise((answer) => waiting.push(answer)));
  } catch {
    return null;
  } finally {
    clearTimeout(timer);
  }
}

// The variables under which `shell` records a line.
async function arm(command, shell, cwd) {
  if (typeof command !== "string") return undefined;
  return (await ask({ event: "arm", command, shell, cwd }))?.variables;
}

// The marker that stands for each of a request's results, if one does. Texts are sent only when a clearing is due.
async function markersFor(request, results, mayClear = true) {
  const outline = results.map(({ id, tool, age, text }) => ({ id, tool, age, chars: text.length }));
  const first = results.length > 0 && (await ask({ event: "history", ...request, results: outline }));
  if (!Array.isArray(first?.markers)) return [];
  const { markers, due } = first;
  if (!due || !mayClear) return markers;
  const whole = results.map((result, at) => ({ ...result, ...outline[at], text: markers[at] ? null : result.text }));
  return (await ask({ event: "history", ...request, due, results: whole }))?.markers ?? markers;
}

// A result with an image or several parts is left alone.
function onlyText(parts) {
  return parts?.length === 1 && parts[0].type === "text" ? parts[0].text : undefined;
}
