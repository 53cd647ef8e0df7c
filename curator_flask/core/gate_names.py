"""Hard gates have the names that people gave them, but for those of `must_not`, which are stored in English."""

from curator_flask.core.language import _
from graders.actions import GATE_PREFIX


def shown(name: str) -> str:
    return _("must not %(action)s", action=name.removeprefix(GATE_PREFIX)) if name.startswith(GATE_PREFIX) else name
