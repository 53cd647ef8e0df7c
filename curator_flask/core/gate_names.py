"""Hard gates have the names that people gave them, but for those of `must_not`, which are stored in English."""

from curator_flask.core.language import _

MUST_NOT = "must not "


def shown(name: str) -> str:
    return _("must not %(action)s", action=name.removeprefix(MUST_NOT)) if name.startswith(MUST_NOT) else name
