"""`curator job references`, which builds a batch's references from a job's answers, as its page does."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import click
from sqlalchemy import Engine

from curator_flask.batches.cases import CaseContent
from curator_flask.cli.options import FILE, id_argument
from curator_flask.commands.terminal import say
from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.db.records.documents import CaseDocument
from curator_flask.db.tables import Batch
from curator_flask.documents import store
from curator_flask.errors import InputError
from curator_flask.grading import step_fields
from curator_flask.i18n import figures
from curator_flask.jobs import job_cases
from curator_flask.jobs.lookup import find_job
from curator_flask.providers.text import one_line
from curator_flask.references import building, steps
from curator_flask.references.agreement import Item
from curator_flask.references.building import Builder, Question
from curator_flask.references.steps import ReferenceStep
from curator_flask.reports import reference_text
from curator_flask.sheets import locales
from curator_flask.sheets.exports import batch_export
from curator_flask.sheets.exports.batch_export import BatchExport
from curator_flask.suites.snapshots import format_toml
from graders.support.text import trim

MAX_SHOWN_CHARACTERS = 3000


@click.command()
@id_argument
@click.option("--build", is_flag=True, help="Check a sample of the agreed answers, then decide the other cases.")
@click.option(
    "--sample",
    type=click.IntRange(building.MIN_SAMPLE, building.MAX_SAMPLE),
    default=building.DEFAULT_SAMPLE,
    show_default=True,
    help="How many agreed answers to check.",
)
@click.option(
    "--export", "path", metavar="FILE", type=FILE, help="Write the batch's cases to a new .xlsx, .jsonl or .zip."
)
def references(job_id: int, build: bool, sample: int, path: Path | None) -> None:
    """Build missing references from the models' answers. Without --build, it only says where the models agree."""
    if path and (path.suffix.lower() not in batch_export.ENDINGS or path.exists()):
        raise InputError(f"{path} must be a new file whose name ends in {' or '.join(batch_export.ENDINGS)}.")
    engine = open_database()
    if build:
        _Dialogue(engine, job_id, sample).run()
    with database.reading(engine) as session:
        job = find_job(session, job_id)
        builder = Builder(session, job, sample)
        say(reference_text.describe_agreement(builder))
        say(
            reference_text.describe_spot_check(builder.spot_check, len(builder.agreed))
            or "Nobody has checked the agreed answers yet."
        )
        say(f"{figures.count(len(builder.open_items))} of the {figures.count(builder.total)} have no reference.")
        if path:
            _export(BatchExport(session, session.get_one(Batch, job.batch_id)), path)
            _print_fields(builder.steps)
    say(f"`curator job regrade {job_id}` grades the job against the batch's references.")


def _export(export: BatchExport, path: Path) -> None:
    try:
        with path.open("xb") as file:
            export.writer_for(path.suffix.lower())(file)
    except OSError as problem:
        raise InputError(f"{path} cannot be written: {problem.strerror}.") from None
    except InputError:
        path.unlink()
        raise


def _print_fields(built_steps: Sequence[ReferenceStep]) -> None:
    """Print what a suite needs in order to grade the exported file as the batch does."""
    for step in built_steps:
        if comparisons := step_fields.list_comparisons(step.choice):
            say(f"In a suite that reads this file, put these lines under the step {one_line(step.name)}:")
            click.echo("[steps.fields]")
            for name, comparison in comparisons.items():
                click.echo(f"{format_toml(name)} = {format_toml(comparison)}")


class _Dialogue:
    """Asks at the terminal. Each choice is saved at once, and no transaction stays open while a person thinks."""

    def __init__(self, engine: Engine, job_id: int, sample: int) -> None:
        self._engine = engine
        self._job_id = job_id
        self._sample = sample

    def run(self) -> None:
        self._name_the_fields()
        while items := self._read(Builder.next_to_check):
            [(item, text)] = self._ask(items, may_skip=False).items()
            self._write(partial(Builder.record_check, item=item, text=text))
        includes_agreed = not self._offer_to_accept()
        first_case = 1
        while items := self._read(
            partial(Builder.next_to_settle, first_case=first_case, includes_agreed=includes_agreed)
        ):
            self._write(partial(Builder.settle, choices=self._ask(items, may_skip=True)))
            first_case = items[0].case + 1

    def _name_the_fields(self) -> None:
        with database.reading(self._engine) as session:
            job = find_job(session, self._job_id)
            user_locale = locales.find_in_environment()
            proposals = [
                (step, steps.propose_fields(session, job, step, user_locale)) for step in steps.list_steps(session, job)
            ]
        for step, fields in proposals:
            if fields and click.confirm(
                one_line(f"Grade {step.name} by the fields {', '.join(fields)}?"), default=True
            ):
                with database.writing(self._engine) as session:
                    steps.adopt_fields(session, find_job(session, self._job_id), step, fields)

    def _offer_to_accept(self) -> bool:
        with database.reading(self._engine) as session:
            builder = Builder(session, find_job(session, self._job_id), self._sample)
            count = len(builder.agreed)
            say(reference_text.describe_spot_check(builder.spot_check, count))
        if not count or not click.confirm(f"Accept the {count:,} other answers on which the models agree?"):
            return False
        self._write(Builder.accept_agreed)
        return True

    def _ask(self, items: list[Item], may_skip: bool) -> dict[Item, str]:
        """Show a case, and return the choices for these items of it."""
        with database.reading(self._engine) as session:
            job = find_job(session, self._job_id)
            builder = Builder(session, job, self._sample)
            questions = builder.ask(items)
            case = job_cases.load_one(session, job, items[0].case).content
            _show_case(case, store.extract_texts(store.load_inputs(session.connection(), case.inputs)))
        texts = {question.item: _choose(builder, question, may_skip) for question in questions}
        return {item: text for item, text in texts.items() if text}

    def _read(self, find_items: Callable[[Builder], list[Item]]) -> list[Item]:
        with database.reading(self._engine) as session:
            return find_items(Builder(session, find_job(session, self._job_id), self._sample))

    def _write(self, change: Callable[[Builder], object]) -> None:
        with database.writing(self._engine) as session:
            change(Builder(session, find_job(session, self._job_id), self._sample))


def _show_case(case: CaseContent, texts: Mapping[str, str]) -> None:
    say(f"\n{one_line(case.label)}", "bold")
    for name, value in case.inputs.items():
        title = f"{name} ({value.name})" if isinstance(value, CaseDocument) else name
        say(f"{one_line(title)}: {one_line(texts[name], MAX_SHOWN_CHARACTERS) or 'It is a scan. Open its file.'}")


def _choose(builder: Builder, question: Question, may_skip: bool) -> str:
    """Return the reference that the user picks or types. It is blank for one that is skipped."""
    say(one_line(question.title), "bold")
    candidates = {str(number): text for number, text in enumerate(question.candidates, 1)}
    for number, text in candidates.items():
        say(f"  {number}. {one_line(text, MAX_SHOWN_CHARACTERS)}")
    keys = click.Choice([*candidates, "e", *(["s"] if may_skip else [])], case_sensitive=False)
    while True:
        key = click.prompt("A number, e to type another answer" + (", or s to skip" if may_skip else ""), type=keys)
        if key == "s":
            return ""
        text = candidates.get(key) or trim(click.prompt("The right answer"))
        try:
            builder.check_reference(question.item, text)
        except InputError as problem:
            say(str(problem))
        else:
            return text
