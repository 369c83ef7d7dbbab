export default function (pi) {
  const session = (context) => context.sessionManager.getSessionId();

  for (const change of ["session_start", "session_compact", "session_tree"]) {
    pi.on(change, (_, context) => void ask({ event: "forget", session_id: session(context) }));
  }
  pi.on("session_shutdown", () => server?.stop());

  pi.on("tool_result", async (call, context) => {
    const text = onlyText(call.content);
    // A call that a script made goes back to the script, and not to the model.
    if (text === undefined || call.parentToolCallId) return;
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
    });
    if (reply?.systemMessage) context.ui.notify(reply.systemMessage, "warning");
    if (typeof reply?.text !== "string") return;
    return { content: [{ type: "text", text: reply.text }], structuredContent: call.structuredContent };
  });
}
