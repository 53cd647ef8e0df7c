"""What the app and a plugin's worker process send each other through their pipe.

The app first sends its `sys.path` and the plugin's entry point, and then one `MethodCall` at a time. Every other
message is a pair of a kind and a value. The worker answers a call with one of these:

- `("result", value)`: the method returned.
- `("error", (message, option_name))`: the method raised.
- `("ask", question)`: the plugin has a question for its judge. The app sends `("reply", text)`, and the call goes on,
  or `("leave", None)` if it has no reply, and the call ends in an error that the app ignores.
"""

from typing import Any, NamedTuple


class MethodCall(NamedTuple):
    """A request to run one method of the plugin, on an instance that has these options."""

    timeout_s: float
    # A method of `Grader`, or "describe" for a `Description`, or "create" only to check the options.
    method: str
    options: dict[str, Any]
    argument: Any
    # Whether the argument is a submission whose `ask` the worker must put back.
    may_ask: bool


class Description(NamedTuple):
    """The class attributes that a plugin declares, and whether it overrides `violations`."""

    declarations: dict[str, Any]
    has_gates: bool
