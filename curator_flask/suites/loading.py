"""Reads a suite file, and checks all of it before anything is stored."""

import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from curator_flask.batches import audit, completeness
from curator_flask.batches.cases import with_labels
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.records.interpreters import Input, Tool
from curator_flask.errors import InputError, quote_names
from curator_flask.grading.step_grader import create_grader
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.names import first_repeat, fold
from curator_flask.providers.catalogue import RECORDED
from curator_flask.sheets import validation
from curator_flask.sheets.column_mapping import unmatched
from curator_flask.sheets.column_mapping.mapping import ParsedCases
from curator_flask.sheets.documents.local_files import Track
from curator_flask.suites import errors, variants
from curator_flask.suites.case_source import CaseSource
from curator_flask.suites.model_entries import ModelEntry
from curator_flask.suites.schema import SuiteFile

MAX_SUITE_BYTES = 10_000_000


@dataclass(frozen=True)
class Suite:
    """A suite file that has been read, with its path. One that `is_remote` was sent here with an API token."""

    path: Path
    file: SuiteFile
    is_remote: bool = False

    def with_keys(self, **keys: object) -> "Suite":
        """Return the suite with other values for some of its keys."""
        return replace(self, file=self.file.model_copy(update=keys))

    def with_run_options(self, *, reuse: bool, fresh: bool) -> "Suite":
        """Return the suite as `--reuse` and `--fresh` change it."""
        return self.with_keys(reuse=reuse or (self.file.reuse and not fresh))

    def graders(self) -> list[GraderChoice]:
        """Return each step's grader, in order."""
        return [step.choose_grader() for step in self.file.steps]

    def find_judge(self, choice: GraderChoice) -> ModelEntry | None:
        """Return the entry of the judge that this grader asks, or None if it asks no model."""
        if not create_grader(choice).grader.asks_a_model:
            return None
        name = str(choice.options.get("model", ""))
        for entry in self.file.judges:
            if fold(entry.name) == fold(name):
                return entry
        known = quote_names(entry.name for entry in self.file.judges) or "none"
        raise InputError(f"The judge {quote_names([name])} needs an entry under [[judges]]. The suite has {known}.")

    def definition(self) -> Definition:
        """Return the interpreter that the suite describes. Its steps have no keys or models yet."""
        documents = set(map(fold, self.file.documents or ()))
        inputs = [Input(name, is_document=fold(name) in documents) for name in self.file.inputs]
        inputs += [
            Input(name, required=False, is_document=fold(name) in documents) for name in self.file.optional_inputs
        ]
        steps = [
            StepDefinition(
                name=step.name,
                instruction=step.instruction,
                system=step.system,
                placed_only=step.placed_only,
                parameters=step.parameters(),
                tools=[Tool(**tool.model_dump()) for tool in step.tools],
                max_turns=step.max_turns,
            )
            for step in self.file.steps
        ]
        return Definition(tuple(inputs), tuple(steps))

    def model(self, name: str) -> ModelEntry:
        """Return the entry of the model of this name, or refuse with the names that the suite has."""
        for entry in self.file.models:
            if fold(entry.name) == fold(name):
                return entry
        known = quote_names(entry.name for entry in self.file.models) or "none"
        raise InputError(f"The suite has no model {quote_names([name])}. It has {known}.")

    def read_cases(self, other_file: Path | None = None, track: Track = iter) -> ParsedCases:
        """Read the suite's cases, or another file in their place, and check that they have the columns to be sent."""
        definition = self.definition()
        if not other_file and not self.file.cases:
            raise InputError(f'{self.path} names a "batch", and has no case file. `curator pull` writes one.')
        path = other_file or self.path.parent / (self.file.cases or "")
        parsed = CaseSource(self.file, self.path.parent, definition, self.graders()).read(path, track)
        extras = validation.list_extra_inputs(definition, parsed.cases)
        if parsed.cases:
            prompts.check_placeholders(definition, extras)
            if unknown := [name for name in self.file.send_columns if fold(name) not in map(fold, extras)]:
                raise InputError(
                    f'"send_columns" names {quote_names(unknown)}, which is not an extra column of {path}.'
                )
        return parsed

    def check_references(self, parsed: ParsedCases) -> None:
        """Refuse to run when a step's references seem to be in a column that was not recognised."""
        free_steps = completeness.steps_needing_no_reference(self.definition(), self.file.grading, self.graders())
        unmatched.check_references(self.definition(), parsed.cases, free_steps, self.file.send_columns)
        unmatched.check_ambiguous_header(self.definition(), parsed, self.file.send_columns)
        if doubts := self._describe_doubtful_lists(parsed):
            raise InputError(doubts[0])

    def warnings(self, parsed: ParsedCases) -> list[str]:
        """Return what to beware of in the cases: notes from reading them, what they lack, and faulty references."""
        faults = audit.list_warnings(self.definition(), self.graders(), with_labels(parsed.cases))
        free_steps = completeness.steps_needing_no_reference(self.definition(), self.file.grading, self.graders())
        return [
            *parsed.notes,
            *self._describe_doubtful_lists(parsed),
            *validation.warn_of_fields_without_references(self.definition(), self.graders(), parsed.cases),
            *validation.list_warnings(self.definition(), parsed, self.file.send_columns, free_steps),
            *(f"{text} `curator audit` lists them." for text in faults),
        ]

    def _describe_doubtful_lists(self, parsed: ParsedCases) -> list[str]:
        with_own_grader = [step.name for step in self.file.steps if "grader" in step.model_fields_set]
        return unmatched.describe_doubtful_lists(parsed, with_own_grader)


def load(path: Path) -> Suite:
    """Read and check a suite file. Each refusal begins with its path."""
    try:
        suite = Suite(path, _parse(path))
        _check(suite)
    except InputError as problem:
        raise InputError(f"{path}: {problem}") from None
    return suite


def _parse(path: Path) -> SuiteFile:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_SUITE_BYTES + 1)
        if len(raw) > MAX_SUITE_BYTES:
            raise InputError(
                f"A suite is at most {MAX_SUITE_BYTES // 1_000_000} MB. Its cases go in a file of their own."
            )
        keys = tomllib.loads(raw.decode("utf-8-sig"))
    except OSError as problem:
        raise InputError(f"The suite cannot be read: {problem.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError("A suite must be a TOML file saved as UTF-8.") from None
    except (ValueError, RecursionError) as problem:
        is_escape = "hex value" in str(problem) or "Unescaped" in str(problem)
        advice = " Put a text with backslashes in 'single quotes'." if is_escape else ""
        raise InputError(f"The suite is not TOML: {problem}.{advice}") from None
    try:
        return SuiteFile.model_validate(keys)
    except ValidationError as problem:
        raise InputError(errors.explain(problem, keys)) from None


def _check(suite: Suite) -> None:
    """Refuse what is wrong between keys: repeated names, and models or judges that have no entry."""
    if not suite.file.cases and not suite.file.batch:
        raise InputError('Add the key "cases" to the suite.')
    if suite.file.cases and suite.file.batch:
        raise InputError(
            'The suite has both "cases" and "batch". Keep "batch" to run the stored cases, or else "cases".'
        )
    definition = suite.definition()
    definition.check()
    if unknown := [name for name in suite.file.documents or () if fold(name) not in map(fold, definition.input_names)]:
        raise InputError(f'"documents" names {quote_names(unknown)}, which is not among the "inputs".')
    if suite.file.documents_folder and not suite.file.documents:
        raise InputError('"documents_folder" needs "documents", which names the inputs that are files.')
    if repeat := first_repeat(entry.name for entry in suite.file.models):
        raise InputError(f'Two models are named "{repeat}". Give each its own name.')
    if repeat := first_repeat(entry.name for entry in suite.file.judges):
        raise InputError(f'Two judges are named "{repeat}". Give each its own name.')
    if recorded := [entry.name for entry in suite.file.judges if entry.provider == RECORDED]:
        raise InputError(f"The judge {quote_names(recorded[:1])} has recorded answers, so it cannot grade.")
    variants.check(suite.file, definition)
    if suite.file.rule and (repeat := first_repeat(suite.file.rule.tags)):
        raise InputError(f'The rule names the tag "{repeat}" twice.')
    for step, grader in zip(suite.file.steps, suite.graders(), strict=True):
        try:
            if not suite.file.batch:  # A batch has graders of its own.
                suite.find_judge(grader)
            if step.model and suite.model(step.model).provider == RECORDED:
                raise InputError(f"{quote_names([step.model])} has recorded answers, so it cannot be a step's model.")
        except InputError as problem:
            raise InputError(f'In the step "{step.name}": {problem}') from None
