"""The names of the lanes that are not one model's. They are stored in English."""

from curator_flask.i18n.translate import _

AS_CONFIGURED, BEST_MIX = "As configured", "Best mix"


def display_name(name: str) -> str:
    stem, bracket, number = name.partition(" (")
    return {AS_CONFIGURED: _("As configured"), BEST_MIX: _("Best mix")}.get(stem, stem) + bracket + number
