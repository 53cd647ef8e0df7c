"""Lists how Excel on Windows shows dates and truth values in each region, where a workbook leaves that open."""

import os
from typing import NamedTuple


class Region(NamedTuple):
    """One region's way of showing values. The dates and times are Excel format codes."""

    # A date and a number, by which the user recognises the region.
    sample: str
    # A code for each of LOCALISED_FORMAT_IDS.
    built_in_formats: tuple[str, ...]
    long_date: str
    long_time: str
    true: str = "TRUE"
    false: str = "FALSE"


# Where nothing says how the user writes a date, it is shown in the one order that nobody reads as another day.
DEFAULT_LOCALE = "iso"
# The built-in number formats that Excel shows differently in each region.
LOCALISED_FORMAT_IDS = (14, 15, 16, 17, 20, 21, 22)
REGIONS = {
    "en": Region(
        sample="12/31/2026 · 1,234.5",
        built_in_formats=("m/d/yyyy", "d-mmm-yy", "d-mmm", "mmm-yy", "h:mm", "h:mm:ss", "m/d/yyyy h:mm"),
        long_date="dddd, mmmm d, yyyy",
        long_time="h:mm:ss AM/PM",
    ),
    "en_GB": Region(
        sample="31/12/2026 · 1,234.5",
        built_in_formats=("dd/mm/yyyy", "dd-mmm-yy", "dd-mmm", "mmm-yy", "hh:mm", "hh:mm:ss", "dd/mm/yyyy hh:mm"),
        long_date="dd mmmm yyyy",
        long_time="hh:mm:ss",
    ),
    "pt_BR": Region(
        sample="31/12/2026 · 1.234,5",
        built_in_formats=("dd/mm/yyyy", "dd/mmm/yy", "dd/mmm", "mmm/yy", "hh:mm", "hh:mm:ss", "dd/mm/yyyy hh:mm"),
        long_date='dddd, d "de" mmmm "de" yyyy',
        long_time="hh:mm:ss",
        true="VERDADEIRO",
        false="FALSO",
    ),
    "iso": Region(
        sample="2026-12-31 · 1,234.5",
        built_in_formats=("yyyy-mm-dd", "d-mmm-yy", "d-mmm", "mmm-yy", "h:mm", "h:mm:ss", "yyyy-mm-dd h:mm"),
        long_date="dddd, mmmm d, yyyy",
        long_time="h:mm:ss AM/PM",
    ),
}
DAY_FIRST_ENGLISH = ("en_gb", "en_ie", "en_au", "en_nz", "en_in")


def find_nearest_locale(language_tag: str) -> str:
    """Return the key of REGIONS that best suits a browser's `pt-BR`, or a terminal's `pt_BR.UTF-8`."""
    tag = language_tag.lower().replace("-", "_")
    if tag.startswith("pt"):
        return "pt_BR"
    if tag.startswith(DAY_FIRST_ENGLISH):
        return "en_GB"
    return "en" if tag.startswith("en") else DEFAULT_LOCALE


def find_in_environment() -> str:
    """Return the locale that is nearest to the one in which this command runs."""
    return find_nearest_locale(os.environ.get("LC_ALL") or os.environ.get("LC_TIME") or os.environ.get("LANG", ""))
