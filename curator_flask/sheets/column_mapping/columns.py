"""Works out what each column of a file is for, going by its header."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from curator_flask.batches.batch_fields import FieldNames
from curator_flask.config import settings
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import fold, full_field_name, make_distinct
from graders.support.text import name_key

LABEL_HEADERS = ("label", "caso", "case", "nome", "name")  # Where a file has several, the first of these is the label.
TAG_HEADERS = ("tags", "etiquetas")
AGREED_HEADER = "agreed_by_models"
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
# How alike two names must be, from 0 to 1 by difflib's ratio, for one to be taken as a misspelling of the other.
NEAR_SPELLING = 0.8

# Where two headers name the same column, the one with the lower precedence number wins.
OVERRIDING_PRECEDENCE = -2  # A suite has renamed or ignored the column.
DECLARED_PRECEDENCE = -1  # The file's format says what it is for.
OWN_NAME_PRECEDENCE = 0
ALIAS_PRECEDENCE = 1


class Role(Enum):
    """The part of a case that a column gives.

    FIELD is the reference of one field of a step. AGREED names the columns whose references the models' agreement made.
    EXTRA is an input that the interpreter does not declare.
    """

    LABEL = auto()
    INPUT = auto()
    REFERENCE = auto()
    FIELD = auto()
    AGREED = auto()
    TAGS = auto()
    EXTRA = auto()
    IGNORED = auto()


class Column(NamedTuple):
    """What one column of a file is for. `name` is that of the input, the step or the extra input."""

    role: Role
    name: str = ""
    field: str = ""


class Claim(NamedTuple):
    """The column that a header names, and its precedence over other headers that name it. The lowest wins."""

    column: Column
    precedence: int


def _list_spellings(words: str) -> list[str]:
    """List the ways in which a header joins its words: `expected output`, `expected_output`, `expectedOutput`."""
    return [words.replace(" ", joiner) for joiner in (" ", "_", "-", "")]


# The precedence of each spelling of REFERENCE_HEADERS. All of them lose to an alias.
REFERENCE_PRECEDENCE = {
    header: precedence
    for precedence, group in enumerate(REFERENCE_HEADERS, ALIAS_PRECEDENCE + 1)
    for words in group
    for header in _list_spellings(words)
}


class KnownHeaders:
    """The headers that a case file may use for one interpreter, and the column that each stands for.

    `ignored` names the columns to leave out. `renamed` gives, for a file's own header, the usual one that it stands
    for. `sent` names the extra inputs that models are to receive. `fields` has each step's fields, by step name.
    """

    def __init__(
        self,
        definition: Definition,
        ignored: Collection[str] = (),
        renamed: Mapping[str, str] | None = None,
        sent: Collection[str] = (),
        fields: FieldNames | None = None,
    ) -> None:
        self.definition = definition
        self.fields = fields or {}
        # Keyed by folded header. Later entries replace earlier ones.
        self._claims = _build_usual_claims(definition, sent)
        self._claims |= _build_field_claims(definition, self.fields, sent)
        self._claims |= _build_renamed_claims(renamed or {}, self._claims)
        self._claims |= {fold(name): Claim(Column(Role.IGNORED), OVERRIDING_PRECEDENCE) for name in ignored}
        self._overridden = {fold(name) for name in (*ignored, *(renamed or ()))}
        self._longest_header = max(map(len, self._claims))

    def recognise(self, header: str) -> Column | None:
        """Return the column that a header stands for, or None if it is not a known header."""
        # Rows of data are tried as headers too, and their long texts are not worth folding.
        if len(header.strip()) > 4 * self._longest_header:
            return None
        claim = self._claims.get(fold(header))
        return claim.column if claim else None

    def is_ambiguous(self, header: str) -> bool:
        """Return whether a header stands for the reference only by a word that often means something else."""
        name = fold(header)
        if name not in AMBIGUOUS_REFERENCE_HEADERS or name not in self._claims:
            return False
        return self._claims[name].precedence == REFERENCE_PRECEDENCE[name]

    def is_overridden(self, header: str) -> bool:
        """Return whether the suite says what this header's column is for."""
        return fold(header) in self._overridden

    def columns(
        self, headers: Sequence[str], declared: Mapping[int, Column] | None = None, first_wins: bool = False
    ) -> list[Column]:
        """Return a column for each header. Where two name one thing, its own name wins and the alias is an extra input.

        Two with an equal claim are refused, unless `first_wins`. `declared` is as in `Table.declared_columns`.
        """
        check_column_count(len(headers))
        claims = [self._get_claim(header, (declared or {}).get(index)) for index, header in enumerate(headers)]
        columns = []
        for index, (header, claim) in enumerate(zip(headers, claims, strict=True)):
            is_beaten = any(rival.column == claim.column and rival.precedence < claim.precedence for rival in claims)
            may_repeat = claim.column.role in (Role.IGNORED, Role.TAGS, Role.EXTRA)
            if claims.count(claim) > 1 and not is_beaten and not may_repeat:
                if not first_wins:
                    tied = [name for name, rival in zip(headers, claims, strict=True) if rival == claim]
                    raise InputError(
                        _(
                            "The columns %(names)s mean the same thing. Rename or remove one.",
                            names=quote_names(tied),
                        )
                    )
                is_beaten = claims.index(claim) < index
            is_extra = claim.column.role == Role.EXTRA or (is_beaten and claim.column.role != Role.IGNORED)
            columns.append(Column(Role.EXTRA, header) if is_extra else claim.column)

        extra_indexes = [index for index, column in enumerate(columns) if column.role == Role.EXTRA]
        extra_names = self.extra_names([headers[index] for index in extra_indexes])
        for index, name in zip(extra_indexes, extra_names, strict=True):
            columns[index] = Column(Role.EXTRA, name)
        return columns

    def extra_names(self, headers: Sequence[str]) -> list[str]:
        """Return names for extra inputs that differ from each other, and from the inputs' and steps' names."""
        reserved = [*self.definition.input_names, *self.definition.step_names]
        return make_distinct([*reserved, *headers])[len(reserved) :]

    def require_inputs(self, mapped_inputs: Collection[str], headers: Collection[str]) -> None:
        """Refuse a file that has no column for a required input, or for any input."""
        definition = self.definition
        missing = [item.name for item in definition.inputs if item.required and item.name not in mapped_inputs]
        if missing or set(mapped_inputs).isdisjoint(definition.input_names):
            name = missing[0] if missing else definition.input_names[0]
            header_list = quote_names(headers) or _("no header")
            raise InputError(
                _('Add a column for the input "%(name)s". This file has %(found)s.', name=name, found=header_list)
            )

    def _get_claim(self, header: str, declared: Column | None) -> Claim:
        """Return a header's claim. An unknown header claims an extra input of its own name."""
        if declared and not self.is_overridden(header):
            return Claim(declared, DECLARED_PRECEDENCE)
        name = fold(header)
        return self._claims.get(name, Claim(Column(Role.EXTRA, name), OWN_NAME_PRECEDENCE))


def _build_usual_claims(definition: Definition, sent_extras: Collection[str]) -> dict[str, Claim]:
    """Return the claim of every header that is known without configuration. Later entries replace earlier ones."""
    # A column that models receive stays an input, as in "Write to {{name}}" or "Translate into {{target}}".
    sent_names = prompts.sent_names(definition, sent_extras)
    labels = [header for header in LABEL_HEADERS if header not in sent_names]
    claims = {header: Claim(Column(Role.LABEL), order) for order, header in enumerate(labels)}

    def add_aliases(headers: Sequence[str], column: Column) -> None:
        claims.update(dict.fromkeys(headers, Claim(column, ALIAS_PRECEDENCE)))

    add_aliases(TAG_HEADERS, Column(Role.TAGS))
    add_aliases([AGREED_HEADER], Column(Role.AGREED))
    add_aliases(FIRST_INPUT_HEADERS, Column(Role.INPUT, definition.input_names[0]))

    references = [Column(Role.REFERENCE, step_name) for step_name in definition.step_names]
    if len(references) == 1:
        for header, precedence in REFERENCE_PRECEDENCE.items():
            if header not in sent_names:
                claims[header] = Claim(references[0], precedence)
    for number, column in enumerate(references, 1):
        for prefix in NUMBERED_REFERENCE_PREFIXES:
            add_aliases(_list_spellings(f"{prefix} {number}"), column)
    for column in references:
        step_name = fold(column.name)
        for prefix in REFERENCE_PREFIXES:
            add_aliases([f"{prefix}_{step_name}", *_list_spellings(f"{prefix} {step_name}")], column)
    for column in references:
        add_aliases(_list_spellings(fold(column.name)), column)

    inputs = [Column(Role.INPUT, name) for name in definition.input_names]
    for column in references + inputs:
        claims[fold(column.name)] = Claim(column, OWN_NAME_PRECEDENCE)
    return claims


def _build_field_claims(definition: Definition, fields: FieldNames, sent_extras: Collection[str]) -> dict[str, Claim]:
    """Return the claims of `Dados.data`, and of plain `data` where nothing else has that name."""
    columns = [Column(Role.FIELD, step_name, name) for step_name, names in fields.items() for name in names]
    own_names = {*prompts.sent_names(definition, sent_extras), *map(fold, definition.step_names)}
    uses = Counter(name_key(column.field) for column in columns)
    claims: dict[str, Claim] = {}
    for column in columns:
        plain_names = [fold(column.field), *_list_spellings(fold(column.field).replace("_", " "))]
        aliases = [fold(full_field_name(column.name, name)) for name in plain_names]
        if uses[name_key(column.field)] == 1:
            aliases += plain_names
        claims |= dict.fromkeys(aliases, Claim(column, ALIAS_PRECEDENCE))
    claims |= {
        fold(full_field_name(column.name, column.field)): Claim(column, OWN_NAME_PRECEDENCE) for column in columns
    }
    return {header: claim for header, claim in claims.items() if header not in own_names}


def _build_renamed_claims(renamed: Mapping[str, str], usual_claims: Mapping[str, Claim]) -> dict[str, Claim]:
    """Return the claims of the headers that a suite lists under "columns"."""
    claims = {}
    for header, usual_header in renamed.items():
        usual_claim = usual_claims.get(fold(usual_header))
        if usual_claim is None:
            raise InputError(
                f'Under "columns", {quote_names([usual_header])} is not an input, a step, a field, "label" or "tags".'
            )
        # Tag columns add up, so a renamed one must not beat the usual ones.
        precedence = ALIAS_PRECEDENCE if usual_claim.column.role == Role.TAGS else OVERRIDING_PRECEDENCE
        claims[fold(header)] = Claim(usual_claim.column, precedence)
    return claims


def check_column_count(count: int, row_number: int | None = None) -> None:
    limit = settings().max_columns
    if count > limit:
        place = _("Row %(row)s", row=row_number) + ": " if row_number else ""
        raise InputError(place + _("There are %(count)s columns. The limit is %(limit)s.", count=count, limit=limit))
