"""Fits a suite that has `batch = …` to that batch. Its steps run as a variant, so the batch stays as it is."""

from collections.abc import Iterator

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import batches
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.tables import Batch
from curator_flask.errors import InputError, quote_names
from curator_flask.interpreters import versions, wordings
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import fold
from curator_flask.suites.loading import Suite

# A remote suite's own cases go to an interpreter of their own, so that the team's of that name stays as it is.
REMOTE_SUFFIX = " (remote)"


def find(session: Session, name: str, likely_interpreter: str = "") -> Batch:
    """Return the batch of this name. Where several interpreters have one, the name is `Interpreter/Batch`."""
    known = list(session.scalars(select(Batch).order_by(Batch.id.desc())))
    named = [batch for batch in known if fold(name) in (fold(batch.name), fold(write_full_name(batch)))]
    matches = [batch for batch in named if fold(batch.interpreter.name) == fold(likely_interpreter)]
    # Someone's remote run must not make the name of the team's batch ambiguous.
    matches = matches or [batch for batch in named if not batch.interpreter.name.endswith(REMOTE_SUFFIX)] or named
    if not matches:
        names = quote_names(batch.name for batch in known) or "none"
        raise InputError(f"There is no batch {quote_names([name])}. The batches are {names}.")
    if len(matches) > 1:
        choices = quote_names(map(write_full_name, matches))
        raise InputError(f"Several interpreters have a batch {quote_names([name])}. Name it as one of {choices}.")
    return matches[0]


def write_full_name(batch: Batch) -> str:
    return f"{batch.interpreter.name}/{batch.name}"


def find_for_suite(session: Session, suite: Suite) -> Batch:
    return find(session, suite.file.batch or "", likely_interpreter=suite.file.name)


def reword(session: Session, batch: Batch, suite: Suite) -> Definition:
    """Return the batch's chain with the suite's wording of each step that the suite has. Refuse another shape."""
    chain = versions.load_batch_definition(session, batch)
    own = suite.definition()
    name = quote_names([batch.name])
    if unknown := [given for given in own.input_names if fold(given) not in map(fold, chain.input_names)]:
        raise InputError(
            f"The batch {name} has no input {quote_names(unknown)}. It has {quote_names(chain.input_names)}."
        )
    positions_by_name = {fold(step_name): position for position, step_name in enumerate(chain.step_names, 1)}
    steps = quote_names(chain.step_names, len(chain.steps))
    if unknown := [given for given in own.step_names if fold(given) not in positions_by_name]:
        raise InputError(
            f"The batch {name} has no step {quote_names(unknown)}, so nothing can grade it. It has {steps}."
        )
    positions = [positions_by_name[fold(step_name)] for step_name in own.step_names]
    if positions != sorted(positions):
        raise InputError(f"The batch {name} runs its steps in the order {steps}. Give the suite that order too.")
    return wordings.reword(chain, dict(zip(positions, map(wordings.wording_of, own.steps), strict=True)))


def list_warnings(session: Session, suite: Suite) -> Iterator[str]:
    """Name what the suite says otherwise than its batch, whose own settings apply."""
    batch = find_for_suite(session, suite)
    chain = versions.load_batch_definition(session, batch)
    file = suite.file
    differs = {
        "grading": file.grading != batch.grading_mode,
        "send_columns": set(map(fold, file.send_columns)) != set(map(fold, batch.sent_extras)),
        "holdout_share": True,
        "monthly_volume": file.monthly_volume != batch.monthly_volume,
    }
    ignored = [f'"{key}"' for key, is_different in differs.items() if is_different and key in file.model_fields_set]
    keys_by_name = {fold(step_name): key for step_name, key in chain.step_keys_by_name.items()}
    for step_name, choice in zip(suite.definition().step_names, suite.graders(), strict=True):
        stored = batches.get_grader(batch, keys_by_name[fold(step_name)])
        if choice not in (GraderChoice(), GraderChoice(stored.name, stored.options, stored.gates)):
            ignored.append(f"the grader and gates of {quote_names([step_name])}")
    if ignored:
        yield f"The batch's own settings apply, and not the suite's: {', '.join(ignored)}."
    if left_out := [name for name in chain.step_names if fold(name) not in map(fold, suite.definition().step_names)]:
        yield f"The suite has no step {quote_names(left_out)}, so the batch's own is used."
