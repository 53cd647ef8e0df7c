"""The template's example rows, and leaving them out of an import.

Their words are kept here, not in a catalogue, so that a template in one language is recognised in any other.
"""

from collections.abc import Iterator
from typing import NamedTuple

from curator_flask.i18n.translate import _, ngettext


class Example(NamedTuple):
    label: str
    input: str
    reference: str
    tags: str


ROWS = {
    "en": [
        Example(
            "Example 1",
            "Example: paste the whole text of one real case here.",
            "Example: the answer that this step should give.",
            "example tag, another tag",
        ),
        Example("Example 2", "Example: each row is one case. Type over these two rows, or below them.", "", ""),
    ],
    "pt": [
        Example(
            "Exemplo 1",
            "Exemplo: cole aqui o texto completo de um caso real.",
            "Exemplo: a resposta que este passo deve dar.",
            "etiqueta de exemplo, outra etiqueta",
        ),
        Example("Exemplo 2", "Exemplo: cada linha é um caso. Escreva sobre estas duas linhas, ou abaixo.", "", ""),
    ],
}
LABELS = {row.label for rows in ROWS.values() for row in rows}
TEXTS = [text for rows in ROWS.values() for row in rows for text in row[1:] if text]


class Tidier:
    def __init__(self) -> None:
        self._untouched = 0
        self._half_edited: list[int] = []

    def without_examples(self, values: dict[int, str], row: int) -> dict[int, str]:
        """Nothing for an untouched example. In a row that was typed over, what is left of the example is blank."""
        if not any(value in TEXTS for value in values.values()):
            return values
        kept = {index: "" if value in TEXTS else value for index, value in values.items()}
        if set(kept.values()) <= {"", *LABELS}:
            self._untouched += 1
            return {}
        self._half_edited.append(row)
        return kept

    def notes(self) -> Iterator[str]:
        if self._untouched:
            yield ngettext(
                "%(num)s example row of the template was left untouched, and is not imported.",
                "%(num)s example rows of the template were left untouched, and are not imported.",
                self._untouched,
            )
        if self._half_edited:
            yield _(
                "Row %(row)s still has some of the template's example text, which is taken as blank.",
                row=self._half_edited[0],
            )
