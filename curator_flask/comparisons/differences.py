"""What differed between two jobs. A change in the result can be put down to one thing only if only one did."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy.orm import Session

from curator_flask.comparisons import job_record
from curator_flask.comparisons.case_pairing import Pairing
from curator_flask.db.records.graders import FrozenGrader
from curator_flask.db.tables import Job, Lane, LaneStep
from curator_flask.errors import quote_names
from curator_flask.grading import judges
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import _, ngettext
from curator_flask.interpreters import setting_labels, version_diff, versions
from curator_flask.interpreters.definitions import Definition
from curator_flask.interpreters.version_diff import VersionChange
from curator_flask.results import job_counts


class Kind(StrEnum):
    CASES = "cases"
    INSTRUCTIONS = "instructions"
    PARAMETERS = "parameters"
    GRADERS = "graders"
    MODEL = "model"
    SERVED = "served_model"


class Difference(NamedTuple):
    """With neither a `before` nor an `after`, the heading says it all."""

    kind: Kind
    heading: str
    before: str = ""
    after: str = ""


def find_differences(
    session: Session, earlier: Job, later: Job, lanes: Sequence[tuple[Lane, Lane]], cases: Pairing
) -> list[Difference]:
    """List all that differed, in the order of the kinds."""
    found = [Difference(Kind.CASES, text) for text in _cases(session, earlier, later, cases)]
    if earlier.repeats != later.repeats:
        found.append(Difference(Kind.PARAMETERS, _("Repeats"), str(earlier.repeats), str(later.repeats)))
    found += find_causes(session, earlier, later, lanes)
    return sorted(found, key=lambda each: list(Kind).index(each.kind))


def find_causes(session: Session, earlier: Job, later: Job, lanes: Sequence[tuple[Lane, Lane]]) -> list[Difference]:
    """List the differences that could move these lanes' results.

    Cases that differ could not, since they are left out, and nor could the number of repeats.
    """
    return [
        *(Difference(Kind.INSTRUCTIONS, *change) for change in _instructions(earlier, later)),
        *_graders(session, earlier, later, lanes),
        *(each for pair in lanes for each in _lane(session, earlier, later, *pair)),
    ]


def _cases(session: Session, earlier: Job, later: Job, cases: Pairing) -> Iterator[str]:
    for job in (earlier, later):
        if alone := job.case_count - len(cases.same) - len(cases.other_inputs):
            yield ngettext(
                "%(num)s case is only in job %(id)s, and is left out.",
                "%(num)s cases are only in job %(id)s, and are left out.",
                alone,
                id=job.id,
            )
    if inputs := cases.other_inputs:
        yield ngettext(
            "%(num)s case has other inputs, and is left out: %(labels)s.",
            "%(num)s cases have other inputs, and are left out: %(labels)s.",
            len(inputs),
            labels=quote_names(inputs, 5),
        )
    if references := cases.other_references:
        yield ngettext(
            "%(num)s case has other references, and those steps are left out: %(labels)s.",
            "%(num)s cases have other references, and those steps are left out: %(labels)s.",
            len(references),
            labels=quote_names(references, 5),
        )


def _instructions(earlier: Job, later: Job) -> Iterator[VersionChange]:
    def words_only(job: Job) -> Definition:
        definition = versions.definition_of(job.version)
        return replace(definition, steps=tuple(replace(step, parameters={}) for step in definition.steps))

    yield from version_diff.find_changes(words_only(earlier), words_only(later), {})
    if sorted(earlier.sent_extras) != sorted(later.sent_extras):
        yield VersionChange(
            _("Extra inputs that are sent"), ", ".join(earlier.sent_extras), ", ".join(later.sent_extras)
        )


def _graders(session: Session, earlier: Job, later: Job, lanes: Sequence[tuple[Lane, Lane]]) -> Iterator[Difference]:
    for address, key in versions.definition_of(later.version).step_keys_by_name.items():
        both = [job.graders[key] for job in (earlier, later) if key in job.graders]
        texts = list(map(_grader, both))
        if len(set(texts)) > 1:
            yield Difference(Kind.GRADERS, _("%(step)s: grader", step=address), *texts)
    if earlier.grading_mode != later.grading_mode:
        yield Difference(Kind.GRADERS, _("One job was graded automatically, and the other by review."))
    for job, its_lanes in zip((earlier, later), zip(*lanes, strict=True), strict=True):
        if overruled := sum(job_counts.load_counts(session, job).steps[lane.id].overruled for lane in set(its_lanes)):
            text = ngettext(
                "In job %(id)s, people overruled the grader on %(num)s step.",
                "In job %(id)s, people overruled the grader on %(num)s steps.",
                overruled,
                id=job.id,
            )
            yield Difference(Kind.GRADERS, text)


def _lane(session: Session, earlier: Job, later: Job, old: Lane, new: Lane) -> Iterator[Difference]:
    was = dict(zip((step.key for step in earlier.version.steps), old.steps, strict=True))
    steps: dict[tuple[Kind, str, str], list[str]] = {}
    for (address, key), now in zip(
        versions.definition_of(later.version).step_keys_by_name.items(), new.steps, strict=True
    ):
        if key not in was:
            continue
        texts = {Kind.PARAMETERS: (_parameters(was[key]), _parameters(now))}
        texts[Kind.MODEL] = (_model(was[key]), _model(now))
        served = (
            job_record.served(session, earlier, old, was[key].position),
            job_record.served(session, later, new, now.position),
        )
        if all(served) and len(set(texts[Kind.MODEL])) == 1:
            texts[Kind.SERVED] = (", ".join(served[0]), ", ".join(served[1]))
        for kind, (before, after) in texts.items():
            if before != after:
                steps.setdefault((kind, before, after), []).append(address)
    names = {Kind.PARAMETERS: _("parameters"), Kind.MODEL: _("model"), Kind.SERVED: _("version served")}
    for (kind, before, after), addresses in steps.items():
        yield Difference(
            kind, f"{lane_names.display_name(new.name)}: {names[kind]} ({', '.join(addresses)})", before, after
        )


def _parameters(step: LaneStep) -> str:
    limits = {"timeout_s": step.timeout_s, "max_attempts": step.max_attempts}
    return "\n".join(setting_labels.parameters(step.parameters | limits))


def _model(step: LaneStep) -> str:
    return f"{step.model} ({step.connection.name if step.connection else step.provider})"


def _grader(frozen: FrozenGrader) -> str:
    name, version, options, judge_parameters = judges.grader_identity(frozen)
    lines = [
        _("Grader: %(name)s, version %(number)s", name=setting_labels.grader(name), number=version),
        *setting_labels.options(options),
        *setting_labels.parameters(judge_parameters),
        *(_("Hard gate: %(name)s", name=gate["name"]) + f". {setting_labels.gate(gate)}" for gate in frozen.gates),
    ]
    return "\n".join(lines)
