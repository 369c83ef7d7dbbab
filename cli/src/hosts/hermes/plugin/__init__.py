"""Squelch for Hermes: forwards events to `squelch hook hermes --serve`, which makes every decision."""

from __future__ import annotations

from typing import Any

from . import host
from .child import Child
from .hooks import Hooks, never_raises

COMMANDS = "status|stats|reset-stats|config|inspect|search|purge|explain|on|off"


@never_raises
def register(ctx: Any) -> None:
    # Hermes imports this folder once as a plugin and once as a memory provider, with different contexts.
    if host.has_other_copy(ctx):
        return
    if hasattr(ctx, "register_hook"):
        _register_plugin(ctx)
    # The method is not named here: Hermes loads no hooks from a wheel whose first module mentions it.
    if host.takes_memory(ctx):
        from . import memory

        memory.register(ctx, Child)


@never_raises
def _register_plugin(ctx: Any) -> None:
    hooks = Hooks(Child())
    for name in host.known_hooks(Hooks.NAMES):
        ctx.register_hook(name, hooks.callback(name))
    if hasattr(ctx, "register_command"):
        ctx.register_command("squelch", hooks.command, description="Inspect and control Squelch", args_hint=COMMANDS)
    schemas = hooks.start()
    # Hermes copies every request for any middleware, so there is none unless it is needed.
    if hooks.clears and hasattr(ctx, "register_middleware"):
        ctx.register_middleware("llm_request", hooks.callback("llm_request"))
    if hasattr(ctx, "register_tool"):
        for schema in schemas:
            ctx.register_tool(schema["name"], "squelch", schema, hooks.tool(schema["name"]))
