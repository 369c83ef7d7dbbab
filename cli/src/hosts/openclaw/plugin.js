import { readdirSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";

// Once any middleware is registered, OpenClaw cuts every text to this, and takes no longer one back.
const MAX_CHARS = 100_000;
const END_CHARS = 8_000;
const MAX_REMEMBERED = 64;

// OpenClaw's own record of each running command, by call id, and each background command, by its session.
const runs = new Map();
const commands = new Map();
// The conversations whose last command ran in a sandbox or on another machine.
const remote = new Set();

function remember(map, key, value) {
  map.set(key, value);
  if (map.size > MAX_REMEMBERED) map.delete(map.keys().next().value);
}

// Only that record still has the end of a long output, and its exit code. It is no promised interface.
let registry;
function runOf(session) {
  try {
    const require = createRequire(realpathSync(process.argv[1]));
    const find = (folder) =>
      readdirSync(folder)
        .filter((name) => name.startsWith("bash-process-registry-"))
        .map((name) => require(resolve(folder, name)))
        .find((module) => module.getSession);
    return (registry ??= find(dirname(require.resolve("openclaw")))).getSession(session);
  } catch {
    return undefined;
  }
}

// The result before OpenClaw cut it. A record that does not start with what we were given is not of this text.
function restored(text, run) {
  if (!run?.exited || typeof run.aggregated !== "string") return undefined;
  const [notice] = text.match(/^\[earlier output [^\n]*\]\n\n/) ?? [""];
  const isComplete = run.terminalStatus === "completed";
  const failure = run.exitReason?.endsWith("timeout") ? "timed out." : `failed (${run.exitSignal ?? run.exitCode})`;
  const ending = isComplete ? (run.exitCode ? `\n\n(Command exited with code ${run.exitCode})` : "") : `\n\nCommand ${failure}`;
  const whole = notice + run.aggregated.trim() + ending;
  const details = { status: run.terminalStatus, exitCode: isComplete ? run.exitCode : null };
  return whole.startsWith(text) ? { text: whole, details } : undefined;
}

// A hint needs this machine's shell, with nobody asked.
function isRestricted(config, agent) {
  const exec = { ...config?.tools?.exec, ...config?.agents?.entries?.[agent]?.tools?.exec };
  return (exec.mode ?? exec.security ?? "full") !== "full" || exec.ask === "always";
}

async function replace(api, { toolCallId, toolName, args, cwd, result }, { agentId, sessionId, sessionKey }) {
  const run = runs.get(toolCallId);
  runs.delete(toolCallId);
  const given = onlyText(result.content);
  // In Code Mode `exec` runs a script, whose own calls never come here.
  if (given === undefined || args.code !== undefined) return undefined;
  if (toolName === "exec" && result.details?.status === "running") {
    return void remember(commands, result.details.sessionId, args.command);
  }
  const whole = result.details?.originalSizeBytes ? restored(given, run) : undefined;
  const { text, details } = whole ?? { text: given, details: result.details };
  const reply = await ask({
    event: "result",
    session_id: sessionId,
    cwd: resolve(cwd ?? ".", args.workdir ?? "."),
    tool: toolName,
    command: toolName === "exec" ? args.command : args.action === "poll" ? commands.get(args.sessionId) : undefined,
    text,
    exit_code: details?.exitCode,
    state: details?.status,
    is_cut: !whole && given.length >= MAX_CHARS - 1,
    is_out_of_reach: remote.has(sessionKey) || isRestricted(api.config, agentId),
  });
  if (reply?.systemMessage) api.logger.warn(reply.systemMessage);
  let shown = typeof reply?.text === "string" ? reply.text : whole?.text;
  if (shown === undefined) return undefined;
  // OpenClaw goes on to show less than this of both ends, as it would have without us.
  if (shown.length > MAX_CHARS) {
    shown = `${shown.slice(0, MAX_CHARS - 2 * END_CHARS)}\n[squelch: the middle is cut]\n${shown.slice(-END_CHARS)}`;
  }
  return { result: { ...result, content: [{ type: "text", text: shown.toWellFormed() }], details } };
}

export default {
  id: "squelch",
  name: "Squelch",
  register(api) {
    // A middleware that throws costs the model its result.
    const middleware = (event, context) => replace(api, event, context).catch(() => undefined);
    api.registerAgentToolResultMiddleware(middleware, { runtimes: ["openclaw"], matcher: ["exec", "process"] });
    api.runtime.events.onAgentEvent(({ stream, data }) => {
      if (stream !== "tool" || data.phase !== "update" || runs.has(data.toolCallId)) return;
      const run = runOf(data.partialResult?.details?.sessionId);
      if (run) remember(runs, data.toolCallId, run);
    });
    api.on("resolve_exec_env", ({ sessionKey, host }) => void remote[host === "gateway" ? "delete" : "add"](sessionKey));
    for (const change of ["session_start", "after_compaction", "before_reset"]) {
      api.on(change, (_, context) => void ask({ event: "forget", session_id: context?.sessionId }));
    }
  },
};
