"""What each column of a file is for, going by its header."""

from collections.abc import Collection, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from curator_flask.config import settings
from curator_flask.errors import InputError, quoted
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import fold, make_distinct

LABEL_HEADERS = ("label", "caso", "case", "nome", "name")  # Where a file has several, the first of these is the label.
TAG_HEADERS = ("tags", "etiquetas")
FIRST_INPUT_HEADERS = ("insumo", "input", "input_text", "texto")
REFERENCE_PREFIXES = ("expected", "esperado", "gabarito")
NUMBERED_REFERENCE_PREFIXES = (*REFERENCE_PREFIXES, "expected step", "esperado passo", "gabarito passo")
# Usual names for a column of references that do not say which step it is for. A name of an earlier group wins.
REFERENCE_HEADERS = (
    (
        *REFERENCE_PREFIXES,
        *("expected output", "expected answer", "expected response", "expected result", "reference answer"),
        *("correct answer", "ground truth", "resposta esperada", "resposta correta", "resposta de referencia"),
        *("resultado esperado", "saida esperada"),
    ),
    ("target", "ideal", "gold"),
    ("reference", "answer", "resposta"),
)
# These often mean something else, such as an invoice's reference or a customer's answer.
AMBIGUOUS_REFERENCE_HEADERS = ("reference", "answer", "resposta")


class Role(Enum):
    LABEL = auto()
    INPUT = auto()
    REFERENCE = auto()
    TAGS = auto()
    EXTRA = auto()
    IGNORED = auto()


class Column(NamedTuple):
    """`name` is that of the input, the step or the extra input."""

    role: Role
    name: str = ""


def spellings(words: str) -> list[str]:
    """List the ways in which a header joins its words: `expected output`, `expected_output`, `expectedOutput`."""
    return [words.replace(" ", joiner) for joiner in (" ", "_", "-", "")]


REFERENCE_PRECEDENCE = {
    header: precedence
    for precedence, group in enumerate(REFERENCE_HEADERS, 2)
    for words in group
    for header in spellings(words)
}


class Headers:
    def __init__(
        self,
        definition: Definition,
        ignored: Collection[str] = (),
        renamed: Mapping[str, str] | None = None,
        sent: Collection[str] = (),
    ) -> None:
        """`renamed` gives, for a file's own header, the usual one that it stands for.

        `sent` names the extra inputs that models are to receive.
        """
        self.definition = definition
        # Each header's column and precedence, the lowest winning. Later entries replace earlier ones.
        known = {header: (Column(Role.LABEL), order) for order, header in enumerate(LABEL_HEADERS)}
        known |= dict.fromkeys(TAG_HEADERS, (Column(Role.TAGS), 1))
        known |= dict.fromkeys(FIRST_INPUT_HEADERS, (Column(Role.INPUT, definition.input_names[0]), 1))
        references = [Column(Role.REFERENCE, address) for address in definition.step_names]
        if len(references) == 1:
            # In "Translate into {{target}}", that column is an input.
            for_models = prompts.sent_names(definition, sent)
            for header, precedence in REFERENCE_PRECEDENCE.items():
                if header not in for_models:
                    known[header] = references[0], precedence
        for number, column in enumerate(references, 1):
            for prefix in NUMBERED_REFERENCE_PREFIXES:
                known |= dict.fromkeys(spellings(f"{prefix} {number}"), (column, 1))
        for column in references:
            for prefix in REFERENCE_PREFIXES:
                headers = [f"{prefix}_{fold(column.name)}", *spellings(f"{prefix} {fold(column.name)}")]
                known |= dict.fromkeys(headers, (column, 1))
        for column in references:
            known |= dict.fromkeys(spellings(fold(column.name)), (column, 1))
        known |= {fold(column.name): (column, 0) for column in references}
        known |= {fold(name): (Column(Role.INPUT, name), 0) for name in definition.input_names}
        usual = {header: column for header, (column, _precedence) in known.items()}
        for header, meant in (renamed or {}).items():
            if (target := usual.get(fold(meant))) is None:
                raise InputError(f'Under "columns", {quoted([meant])} is not an input, a step, "label" or "tags".')
            known[fold(header)] = target, 1 if target.role == Role.TAGS else -1  # Tag columns add up.
        known |= {fold(name): (Column(Role.IGNORED), 0) for name in ignored}
        self._known = known
        self._longest = max(map(len, known))

    def recognise(self, header: str) -> Column | None:
        # Rows of data are tried as headers too, and their long texts are not worth folding.
        entry = self._known.get(fold(header)) if len(header.strip()) <= 4 * self._longest else None
        return entry[0] if entry else None

    def is_ambiguous(self, header: str) -> bool:
        """Whether a header stands for the reference only by a word that often means something else."""
        name = fold(header)
        if name not in AMBIGUOUS_REFERENCE_HEADERS or name not in self._known:
            return False
        _column, precedence = self._known[name]
        return precedence == REFERENCE_PRECEDENCE[name]

    def columns(self, headers: Sequence[str], first_wins: bool = False) -> list[Column]:
        """A column for each header. Where two name one thing, its own name wins and the alias is an extra input.

        Two with an equal claim are refused, unless `first_wins`.
        """
        check_width(len(headers))
        claims = [self._known.get(fold(header), (Column(Role.EXTRA, fold(header)), 0)) for header in headers]
        columns = []
        for index, (header, (column, precedence)) in enumerate(zip(headers, claims, strict=True)):
            rivals = [name for name, claim in zip(headers, claims, strict=True) if claim == (column, precedence)]
            is_beaten = any(other == column and order < precedence for other, order in claims)
            if len(rivals) > 1 and not is_beaten and column.role not in (Role.IGNORED, Role.TAGS):
                if not first_wins:
                    raise InputError(
                        _("The columns %(names)s stand for the same thing. Rename or remove one.", names=quoted(rivals))
                    )
                is_beaten = claims.index((column, precedence)) < index
            columns.append(Column(Role.EXTRA, header) if is_beaten or column.role == Role.EXTRA else column)
        extras = [index for index, column in enumerate(columns) if column.role == Role.EXTRA]
        for index, name in zip(extras, self.extra_names([headers[index] for index in extras]), strict=True):
            columns[index] = Column(Role.EXTRA, name)
        return columns

    def extra_names(self, headers: Sequence[str]) -> list[str]:
        """Distinct from each other, and from the inputs' and steps' names."""
        taken = [*self.definition.input_names, *self.definition.step_names]
        return make_distinct([*taken, *headers])[len(taken) :]

    def require_inputs(self, mapped: Collection[str], headers: Collection[str]) -> None:
        """Refuses a file that has no column for a required input, or for any input."""
        missing = [item.name for item in self.definition.inputs if item.required and item.name not in mapped]
        if missing or not set(mapped) & set(self.definition.input_names):
            values = {"name": (missing or self.definition.input_names)[0], "found": quoted(headers) or _("no header")}
            raise InputError(_('Add a column for the input "%(name)s". This file has %(found)s.', **values))


def check_width(count: int, row: int | None = None) -> None:
    if count > (limit := settings().max_columns):
        where = _("Row %(row)s", row=row) + ": " if row else ""
        raise InputError(where + _("There are %(count)s columns. The limit is %(limit)s.", count=count, limit=limit))
