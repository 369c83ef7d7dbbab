export default function (pi) {
  const session = (context) => context.sessionManager.getSessionId();

  for (const change of ["session_start", "session_compact", "session_tree"]) {
    pi.on(change, (_, context) => void ask({ event: "forget", session_id: session(context) }));
  }
  pi.on("session_shutdown", () => server?.stop());

  // The messages are a copy for this request, so the session's file keeps every result.
  pi.on("context", async ({ messages }, context) => {
    const replies = messages.filter(({ role }) => role === "assistant");
    const [results, parts, calls] = [[], [], new Map()];
    let age = replies.length;
    for (const { role, content, toolCallId: id, toolName: tool, isError } of messages) {
      if (role === "assistant") {
        age -= 1;
        for (const part of content) if (part.type === "toolCall") calls.set(part.id, part.arguments);
      }
      const text = role === "toolResult" ? onlyText(content) : undefined;
      if (text === undefined) continue;
      const code = isError ? /Command exited with code (\d+)$/.exec(text.slice(-50))?.[1] : 0;
      const exit_code = tool === "bash" && code !== undefined ? Number(code) : null;
      results.push({ id, tool, age, text, arguments: calls.get(id), exit_code, is_error: Boolean(isError) });
      parts.push(content[0]);
    }
    const request = {
      session_id: session(context),
      cwd: context.cwd,
      replied: replies.at(-1)?.timestamp / 1000,
      follows_user: messages.at(-1)?.role === "user",
    };
    // Without the shell, the model could not follow a hint.
    const markers = await markersFor(request, results, pi.getActiveTools().includes("bash"));
    parts.forEach((part, index) => {
      if (typeof markers[index] === "string") part.text = markers[index];
    });
    return markers.some(Boolean) ? { messages } : undefined;
  });

  // By call id. Pi gives a command its own environment, so a variable stays set while any call needs it.
  const armed = new Map();
  // What the variables were before that.
  let own = {};
  pi.on("tool_call", async ({ toolName, toolCallId, parentToolCallId, input }, { cwd }) => {
    const variables = toolName === "bash" && !parentToolCallId && (await arm(input.command, "bash", cwd));
    if (!variables) return;
    if (armed.size === 0) own = Object.fromEntries(Object.keys(variables).map((name) => [name, process.env[name]]));
    armed.set(toolCallId, { command: input.command });
    Object.assign(process.env, variables);
  });
  // This also comes for a call that was blocked.
  pi.on("tool_execution_end", ({ toolCallId }) => {
    const call = armed.get(toolCallId);
    if (!armed.delete(toolCallId)) return;
    for (const [name, value] of Object.entries(armed.size === 0 ? own : {})) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
    if (!call.hasResult) void ask({ event: "disarm", command: call.command, is_armed: true });
  });

  pi.on("tool_result", async (call, context) => {
    const text = onlyText(call.content);
    // A call that a script made goes back to the script, and not to the model.
    if (text === undefined || call.parentToolCallId) return;
    const recorded = armed.get(call.toolCallId);
    if (recorded) recorded.hasResult = true;
    const reply = await ask({
      event: "result",
      session_id: session(context),
      cwd: context.cwd,
      tool: call.toolName,
      command: call.input?.command,
      text,
      exit_code: call.structuredContent?.exit_code,
      saved_to: call.details?.fullOutputPath,
      is_error: call.isError,
      is_armed: recorded !== undefined,
    });
    if (reply?.systemMessage) context.ui.notify(reply.systemMessage, "warning");
    if (typeof reply?.text !== "string") return;
    return { content: [{ type: "text", text: reply.text }], structuredContent: call.structuredContent };
  });
}
