"""What a workbook leaves to whoever views it, as Excel on Windows shows it in each region."""

from typing import NamedTuple


class Region(NamedTuple):
    """The dates and times are Excel format codes."""

    sample: str
    short_date: str
    long_date: str
    short_time: str
    long_time: str
    true: str = "TRUE"
    false: str = "FALSE"


DEFAULT = "en"
REGIONS = {
    "en": Region("12/31/2026 · 1,234.5", "m/d/yyyy", "dddd, mmmm d, yyyy", "h:mm", "h:mm:ss AM/PM"),
    "en_GB": Region("31/12/2026 · 1,234.5", "dd/mm/yyyy", "dd mmmm yyyy", "hh:mm", "hh:mm:ss"),
    "pt_BR": Region(
        "31/12/2026 · 1.234,5", "dd/mm/yyyy", 'dddd, d "de" mmmm "de" yyyy', "hh:mm", "hh:mm:ss", "VERDADEIRO", "FALSO"
    ),
}
DAY_FIRST_ENGLISH = ("en_gb", "en_ie", "en_au", "en_nz", "en_in")


def nearest(language_tag: str) -> str:
    """For a browser's `pt-BR`, or a terminal's `pt_BR.UTF-8`."""
    tag = language_tag.lower().replace("-", "_")
    return "pt_BR" if tag.startswith("pt") else "en_GB" if tag.startswith(DAY_FIRST_ENGLISH) else DEFAULT
