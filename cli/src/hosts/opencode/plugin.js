// UNLISTED is what the host does with a command that no rule names.
import { existsSync } from "node:fs";

// OpenCode expands `~` in a permission's pattern but not in a command, so both need the full path.
function inFull(command) {
  if (process.platform === "win32") return command;
  const home = /^[\w./-]+$/.test(homedir()) ? homedir() : `'${homedir().replaceAll("'", "'\\''")}'`;
  return command.startsWith("~/") ? home + command.slice(1) : command;
}

// OpenCode takes the last pattern that matches, and matches a command together with its redirections.
function allowHints(rules, inherited) {
  const own = typeof rules.bash === "string" ? { "*": rules.bash } : { ...rules.bash };
  const unlisted = own["*"] ?? rules["*"] ?? inherited;
  const isSwitchedOff = unlisted === "deny" && Object.values(own).every((verdict) => verdict === "deny");
  const hasOwnRule = Object.keys(own).some((pattern) => pattern.includes("squelch"));
  if ((unlisted !== "ask" && unlisted !== "deny") || isSwitchedOff || hasOwnRule) return unlisted;
  for (const hint of INSTALLED.hints.map(inFull)) Object.assign(own, { [`${hint} *`]: "allow", [`${hint} *>*`]: unlisted });
  rules.bash = own;
  return unlisted;
}

// The messages are this request's own, so the database keeps every result.
async function clearOld(messages, cwd) {
  const replies = messages.filter(({ info }) => info.role === "assistant");
  const [results, places] = [[], []];
  replies.forEach(({ parts }, number) =>
    parts.forEach(({ type, tool, callID, state }, at) => {
      if (type !== "tool" || state.status !== "completed" || state.time?.compacted || state.attachments?.length) return;
      const [age, exit_code] = [replies.length - 1 - number, state.metadata?.exit];
      results.push({ id: callID, tool, age, text: state.output, arguments: state.input, exit_code });
      places.push([parts, at]);
    }),
  );
  const { role, sessionID } = messages.at(-1).info;
  const replied = replies.at(-1)?.info.time?.created / 1000;
  const markers = await markersFor({ session_id: sessionID, cwd, replied, follows_user: role === "user" }, results);
  places.forEach(([parts, at], index) => {
    const output = markers[index];
    if (typeof output === "string") parts[at] = { ...parts[at], state: { ...parts[at].state, output } };
  });
}

// The host passes over these two, and over a shell that is not there.
function chosenShell(named) {
  const isUsable = named && !/(^|\/)(fish|nu)$/.test(named) && (!named.includes("/") || existsSync(named));
  return isUsable ? named : process.platform === "darwin" ? "zsh" : "bash";
}

export const Squelch = async ({ client, directory }) => {
  const known = new Set();
  // By call id: the commands that have yet to start, and the calls that are being recorded.
  const waiting = new Map();
  const armed = new Set();
  let shell = process.env.SHELL;
  const forget = (session_id) => ask({ event: "forget", session_id });
  const workdir = (args) => resolve(directory, args?.workdir ?? ".");

  return {
    // This changes the settings in memory only.
    config(config) {
      shell = config.shell ?? shell;
      if (UNLISTED === "ask") config.permission ??= {};
      const unlisted = config.permission && allowHints(config.permission, UNLISTED);
      for (const { permission } of Object.values(config.agent ?? {})) {
        if (permission?.bash ?? permission?.["*"]) allowHints(permission, unlisted);
      }
    },

    async event({ event: { type, properties } }) {
      const isBlanked = type === "message.part.updated" && properties.part.state?.time?.compacted;
      if (isBlanked) await forget(properties.part.sessionID);
      if (type === "session.compacted" || type === "message.removed") await forget(properties.sessionID);
    },

    async "experimental.chat.messages.transform"(_, { messages }) {
      // OpenCode would end the turn on an error from here.
      await clearOld(messages, directory).catch(() => {});
    },

    async "tool.execute.before"({ tool, callID }, { args }) {
      if (tool !== "bash" || typeof args.command !== "string") return;
      if (INSTALLED.hints.some((hint) => args.command.startsWith(`${hint} `))) args.command = inFull(args.command);
      waiting.set(callID, args);
    },

    // This comes after the permission check.
    async "shell.env"({ callID, cwd }, { env }) {
      const variables = await arm(waiting.get(callID)?.command, chosenShell(shell), cwd);
      waiting.delete(callID);
      if (variables) armed.add(callID);
      Object.assign(env, variables);
    },

    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      // A call that a script made has the script's id and a number. Its result goes to the script, and not to the model.
      if (/\/\d+$/.test(callID)) return;
      // Only an MCP tool's result has parts in place of `output`.
      const text = result?.output ?? onlyText(result?.content);
      if (typeof text !== "string") return;
      // A session that is new to this process may have been resumed.
      if (!known.has(sessionID)) forget(sessionID);
      known.add(sessionID);
      const reply = await ask({
        event: "result",
        session_id: sessionID,
        cwd: workdir(args),
        tool: result.output === undefined ? `mcp_${tool}` : tool,
        command: args?.command,
        text,
        exit_code: result.metadata?.exit,
        saved_to: result.metadata?.outputPath,
        is_error: result.isError,
        is_armed: armed.delete(callID),
      });
      if (reply?.systemMessage) {
        client.tui.showToast({ body: { message: reply.systemMessage, variant: "warning" } }).catch(() => {});
      }
      if (typeof reply?.text !== "string") return;
      if (result.output === undefined) result.content = [{ type: "text", text: reply.text }];
      else result.output = reply.text;
    },
  };
};
