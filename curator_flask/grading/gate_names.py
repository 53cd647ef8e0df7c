"""Shows a hard gate's name in the reader's language."""

from curator_flask.i18n.translate import _
from graders.support.actions import GATE_PREFIX


def display_name(name: str) -> str:
    """Translate the name of a `must_not` gate, which is stored in English. A name that a person gave stays as it is."""
    if name.startswith(GATE_PREFIX):
        return _("must not %(action)s", action=name.removeprefix(GATE_PREFIX))
    return name
