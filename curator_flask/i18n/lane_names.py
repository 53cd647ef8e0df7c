"""The names of the lanes that are not one model's. They are stored in English."""

from curator_flask.i18n.translate import _

AS_CONFIGURED = "As configured"
BEST_MIX = "Best mix"


def is_mix_name(name: str) -> bool:
    """Return whether a lane's name is one of these two, with or without a suffix, and so names no model."""
    return name.startswith((AS_CONFIGURED, BEST_MIX))


def display_name(name: str) -> str:
    """Translate a lane's name if it is one of these two, keeping any suffix, as in `Best mix (2)`."""
    for stem, translation in ((AS_CONFIGURED, _("As configured")), (BEST_MIX, _("Best mix"))):
        if name == stem or name.startswith((f"{stem} (", f"{stem} + ")):
            return translation + name.removeprefix(stem)
    return name
