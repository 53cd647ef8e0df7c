"""Rewrites the quotes of a delimited file that does not follow the standard, so that it can be parsed like any other.

The standard puts quotes around a whole cell, and doubles those inside it. Some programs write \\" instead, people
leave a space after the closing quote, and most programs that write tabs give quotes no meaning at all.
"""

import re
from itertools import dropwhile

from curator_flask.sheets.csv_files.parsing import LINE

STANDARD_CELL = r'"(?:[^"]++|"")*+"'
BACKSLASH_CELL = r'"(?:[^"\\]++|\\.)*+"'
BACKSLASH_ESCAPE = re.compile(r'\\(["\\])')
# Text seldom holds these, so a program that separates cells with them has no need of quotes.
UNQUOTED_SEPARATORS = "\t|"


def standardise_quotes(text: str, separator: str) -> str:
    """Return the text with standard quoting. A cell that has no certain reading is left for the parser to refuse."""
    boundary = re.escape(separator) + r"\r\n"
    cell_start = rf"(?<![^{boundary}]) *+"
    cell_end = rf" *+(?![^{boundary}])"
    plain_cell = rf'(?P<plain>"[^{boundary}]*+)'
    any_cell = re.compile(
        rf"{cell_start}(?:(?P<standard>{STANDARD_CELL}){cell_end}|(?P<backslash>{BACKSLASH_CELL}){cell_end}|{plain_cell})",
        re.DOTALL,
    )
    has_quotes_as_text = any(cell["plain"] for cell in any_cell.finditer(text))
    # Whoever doubled a quote inside a quoted cell knew the standard.
    has_doubled_quotes = any('""' in (cell["standard"] or "")[1:-1] for cell in any_cell.finditer(text))
    is_unquoted = has_quotes_as_text and not has_doubled_quotes
    if is_unquoted and separator in UNQUOTED_SEPARATORS and _has_a_whole_row_on_each_line(text, separator):
        return re.sub(cell_start + plain_cell, lambda cell: _quote(cell["plain"]), text)
    return any_cell.sub(_standardise_cell, text)


def _standardise_cell(cell: re.Match[str]) -> str:
    if cell["standard"]:
        return cell["standard"]
    if cell["backslash"]:
        return _quote(BACKSLASH_ESCAPE.sub(r"\1", cell["backslash"][1:-1]))
    # In `"Good" is too strong a word` the quotes close, and cannot be around the cell.
    is_text = cell["plain"].count('"') % 2 == 0 and not cell["plain"].rstrip().endswith('"')
    return _quote(cell["plain"]) if is_text else cell[0]


def _has_a_whole_row_on_each_line(text: str, separator: str) -> bool:
    """Return whether all the lines have the same number of separators, but for empty ones and a title."""
    counts = (line[1].count(separator) for line in LINE.finditer(text) if line[1].strip())
    return len(set(dropwhile(lambda count: count == 0, counts))) == 1


def _quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
