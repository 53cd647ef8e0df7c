"""Holds the template's example rows, and leaves them out of an import.

Their words are kept here, not in a catalogue, so that a template in one language is recognised in any other.
"""

from collections.abc import Iterator
from typing import NamedTuple

from curator_flask.i18n.translate import _, ngettext


class Example(NamedTuple):
    """One example row of the template. Its fields are named after the columns' roles."""

    label: str
    input: str
    reference: str
    tags: str
    document: str


EXAMPLE_ROWS = {
    "en": [
        Example(
            "Example 1",
            "Example: paste the whole text of one real case here.",
            "Example: the answer that this step should give.",
            "example tag, another tag",
            "Example: the name of a file, such as letter-1.pdf",
        ),
        Example(
            "Example 2",
            "Example: each row is one case. Type over these two rows, or below them.",
            "",
            "",
            "Example: letter-2.docx",
        ),
    ],
    "pt": [
        Example(
            "Exemplo 1",
            "Exemplo: cole aqui o texto completo de um caso real.",
            "Exemplo: a resposta que este passo deve dar.",
            "etiqueta de exemplo, outra etiqueta",
            "Exemplo: o nome de um arquivo, como oficio-1.pdf",
        ),
        Example(
            "Exemplo 2",
            "Exemplo: cada linha é um caso. Escreva sobre estas duas linhas, ou abaixo.",
            "",
            "",
            "Exemplo: oficio-2.docx",
        ),
    ],
}
EXAMPLE_LABELS = {row.label for rows in EXAMPLE_ROWS.values() for row in rows}
EXAMPLE_TEXTS = [text for rows in EXAMPLE_ROWS.values() for row in rows for text in row[1:] if text]


class ExampleRemover:
    """Removes the template's examples from one file's rows, and remembers what it removed."""

    def __init__(self) -> None:
        self._untouched_count = 0
        self._half_edited_rows: list[int] = []

    def remove_examples(self, values: dict[int, str], row_number: int) -> dict[int, str]:
        """Return a row's values by column, with any example text blanked. An untouched example has no values."""
        if not any(value in EXAMPLE_TEXTS for value in values.values()):
            return values
        remaining = {column: "" if value in EXAMPLE_TEXTS else value for column, value in values.items()}
        if set(remaining.values()) <= {"", *EXAMPLE_LABELS}:
            self._untouched_count += 1
            return {}
        self._half_edited_rows.append(row_number)
        return remaining

    def describe_removals(self) -> Iterator[str]:
        if self._untouched_count:
            yield ngettext(
                "%(num)s example row of the template was left untouched, and is not imported.",
                "%(num)s example rows of the template were left untouched, and are not imported.",
                self._untouched_count,
            )
        if self._half_edited_rows:
            yield _(
                "Row %(row)s still has some of the template's example text, which is treated as blank.",
                row=self._half_edited_rows[0],
            )
