"""Plays turns through Hermes' own provider loader and memory manager, as its gateway does. Runs in Hermes' Python.

Stdin is a list of steps, each the name of a method of `Gateway` and its arguments; stdout is what each returned.
"""

import contextvars
import inspect
import json
import sys
import threading

from agent import secret_scope
from agent.memory_manager import MemoryManager
from gateway.session_context import set_session_vars
from hermes_constants import get_hermes_home
from plugins.memory import load_memory_provider

NAMES_AUTHORS = "turn_author" in inspect.signature(MemoryManager.sync_all).parameters


def _in_turn(author, work, *arguments):
    context = contextvars.copy_context()
    context.run(set_session_vars, platform="telegram", user_id=author or "")
    context.run(secret_scope.set_secret_scope, secret_scope.build_profile_secret_scope(get_hermes_home()))
    return context.run(work, *arguments)


class Gateway:
    """Serves several profiles, so a secret can be read only inside a turn's own context."""

    def start(self, first_author):
        secret_scope.set_multiplex_active(True)
        _in_turn(first_author, self._start, first_author)

    def _start(self, first_author):
        self.manager = MemoryManager()
        self.manager.add_provider(load_memory_provider("squelch"))
        self.manager.initialize_all("s1", platform="telegram", user_id=first_author, hermes_home=get_hermes_home())
        self.released = threading.Event()

    def turn(self, author, message, tool=None, arguments=None):
        return _in_turn(author, self._turn, author, message, tool, arguments)

    def _turn(self, author, message, tool, arguments):
        self.manager.on_turn_start(1, message, **({"author_id": author} if NAMES_AUTHORS else {}))
        seen = {
            "prefetched": self.manager.prefetch_all(message),
            "compressed": self.manager.on_pre_compress([{"role": "user", "content": message}]),
            "answer": tool and json.loads(self.manager.handle_tool_call(tool, arguments)),
        }
        self.manager.sync_all(message, "noted", session_id="s1")
        return seen

    def hold_captures(self):
        """Blocks the background worker, so that later turns begin before earlier ones are captured."""
        self.manager._submit_background(self.released.wait)

    def release_captures(self):
        self.released.set()
        return self.manager.flush_pending(120)

    def call_outside_any_turn(self, tool, arguments):
        return json.loads(self.manager.handle_tool_call(tool, arguments))


gateway = Gateway()
print(json.dumps([getattr(gateway, name)(*arguments) for name, *arguments in json.load(sys.stdin)]))
gateway.manager.shutdown_all()
