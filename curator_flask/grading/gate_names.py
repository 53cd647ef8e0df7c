"""Hard gates have the names that people gave them, but for those of `must_not`, which are stored in English."""

from curator_flask.i18n.translate import _
from graders.support.actions import GATE_PREFIX


def display_name(name: str) -> str:
    return _("must not %(action)s", action=name.removeprefix(GATE_PREFIX)) if name.startswith(GATE_PREFIX) else name
