"""Reads the text of a .csv, .tsv or .txt file as a table."""

from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.sheets.column_mapping.columns import KnownHeaders
from curator_flask.sheets.csv_files import misshapen_rows, stray_quotes
from curator_flask.sheets.csv_files.parsing import QuotingError, parse_rows
from curator_flask.sheets.csv_files.quoting import standardise_quotes
from curator_flask.sheets.csv_files.separator_choice import choose_separator, remove_separator_line
from curator_flask.sheets.rows import collect_within_limits
from curator_flask.sheets.table_building import build_table
from curator_flask.sheets.tables import ReadOptions, Table


def read_csv(text: str, headers: KnownHeaders, options: ReadOptions) -> Table:
    """Return the file's table. Refuse a file whose rows or columns may not be the ones that its author meant."""
    separator = choose_separator(text, headers, users_choice=options.separator)
    text = remove_separator_line(text)
    notes = []
    try:
        rows = collect_within_limits(parse_rows(text, separator))
    except QuotingError as problem:
        notes.append(
            _(
                'The quotes (") do not follow the CSV standard, first in row %(row)s. Check that its texts are right.',
                row=problem.row_number,
            )
        )
        text = standardise_quotes(text, separator)
        rows = collect_within_limits(parse_rows(text, separator))
    if not rows:
        raise InputError(_("The file is empty."))
    table = build_table(rows, headers, options.header_row)
    table.separator = separator
    table.notes += notes
    misshapen_rows.check_rows_past_header(table, text, separator)
    stray_quotes.split_joined_rows(table, text, separator)
    misshapen_rows.check_broken_lines(table)
    return table
