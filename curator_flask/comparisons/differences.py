"""Finds what differed between two jobs. A change in the result can be put down to one thing only if only one did."""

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
from curator_flask.interpreters import setting_labels, version_diff, versions, wordings
from curator_flask.interpreters.definitions import Definition
from curator_flask.interpreters.version_diff import VersionChange
from curator_flask.providers.catalogue import DEMO
from curator_flask.results import job_counts

MAX_LABELS_QUOTED = 5


class DifferenceKind(StrEnum):
    """What can differ between two jobs, in the order that it is listed."""

    CASES = "cases"
    INSTRUCTIONS = "instructions"
    PARAMETERS = "parameters"
    GRADERS = "graders"
    MODEL = "model"
    SERVED = "served_model"


class JobDifference(NamedTuple):
    """One thing that differed between two jobs. With neither a `before` nor an `after`, the heading says it all."""

    kind: DifferenceKind
    heading: str
    before: str = ""
    after: str = ""


def find_differences(
    session: Session, earlier: Job, later: Job, lanes: Sequence[tuple[Lane, Lane]], cases: Pairing
) -> list[JobDifference]:
    """List all that differed, in the order of the kinds."""
    differences = [
        JobDifference(DifferenceKind.CASES, text) for text in _describe_case_differences(session, earlier, later, cases)
    ]
    if earlier.repeats != later.repeats:
        differences.append(
            JobDifference(DifferenceKind.PARAMETERS, _("Repeats"), str(earlier.repeats), str(later.repeats))
        )
    differences += find_causes(session, earlier, later, lanes)
    return sorted(differences, key=lambda difference: list(DifferenceKind).index(difference.kind))


def find_causes(session: Session, earlier: Job, later: Job, lanes: Sequence[tuple[Lane, Lane]]) -> list[JobDifference]:
    """List the differences that could move these lanes' results.

    Cases that differ could not, since they are left out, and nor could the number of repeats.
    """
    causes = list(_compare_instructions(earlier, later, lanes))
    causes += list(_compare_graders(earlier, later)) or _compare_served_judges(session, earlier, later)
    causes += _report_overruled_grades(session, earlier, {old_lane for old_lane, _new_lane in lanes})
    causes += _report_overruled_grades(session, later, {new_lane for _old_lane, new_lane in lanes})
    for old_lane, new_lane in lanes:
        causes += _compare_lanes(session, earlier, later, old_lane, new_lane)
    return causes


def _describe_case_differences(session: Session, earlier: Job, later: Job, cases: Pairing) -> Iterator[str]:
    for job in (earlier, later):
        unshared_count = job.case_count - len(cases.same) - len(cases.other_inputs)
        if unshared_count:
            yield ngettext(
                "%(num)s case is only in job %(id)s, and is left out.",
                "%(num)s cases are only in job %(id)s, and are left out.",
                unshared_count,
                id=job.id,
            )
    if cases.other_inputs:
        yield ngettext(
            "%(num)s case has different inputs, and is left out: %(labels)s.",
            "%(num)s cases have different inputs, and are left out: %(labels)s.",
            len(cases.other_inputs),
            labels=quote_names(cases.other_inputs, MAX_LABELS_QUOTED),
        )
    if cases.other_references:
        yield ngettext(
            "%(num)s case has different references, and those steps are left out: %(labels)s.",
            "%(num)s cases have different references, and those steps are left out: %(labels)s.",
            len(cases.other_references),
            labels=quote_names(cases.other_references, MAX_LABELS_QUOTED),
        )


def _compare_instructions(earlier: Job, later: Job, lanes: Sequence[tuple[Lane, Lane]]) -> Iterator[JobDifference]:
    """Yield the changes to what the lanes asked. One that is not the same in every pair names its lanes.

    Parameters are left out, as they are compared with the lanes' other settings.
    """

    def load_without_parameters(job: Job, lane: Lane) -> Definition:
        definition = wordings.load_lane_definition(job, lane)
        return replace(definition, steps=tuple(replace(step, parameters={}) for step in definition.steps))

    names_by_change: dict[VersionChange, list[str]] = {}
    for old_lane, new_lane in lanes:
        old, new = load_without_parameters(earlier, old_lane), load_without_parameters(later, new_lane)
        for change in version_diff.find_changes(old, new, {}):
            names_by_change.setdefault(change, []).append(lane_names.display_name(new_lane.name))
    for change, names in names_by_change.items():
        heading = change.heading if len(names) == len(lanes) else f"{', '.join(names)}: {change.heading}"
        yield JobDifference(DifferenceKind.INSTRUCTIONS, heading, change.before, change.after)
    if sorted(earlier.sent_extras) != sorted(later.sent_extras):
        extras = (", ".join(earlier.sent_extras), ", ".join(later.sent_extras))
        yield JobDifference(DifferenceKind.INSTRUCTIONS, _("Extra inputs that are sent"), *extras)


def _compare_graders(earlier: Job, later: Job) -> Iterator[JobDifference]:
    for step_name, key in versions.load_definition(later.version).step_keys_by_name.items():
        if key not in earlier.graders or key not in later.graders:
            continue
        before = _describe_grader(earlier.graders[key])
        after = _describe_grader(later.graders[key])
        if before != after:
            yield JobDifference(DifferenceKind.GRADERS, _("%(step)s: grader", step=step_name), before, after)
    if earlier.grading_mode != later.grading_mode:
        yield JobDifference(DifferenceKind.GRADERS, _("One job was graded automatically, and the other by review."))


def _compare_served_judges(session: Session, earlier: Job, later: Job) -> list[JobDifference]:
    """Return the change, if the provider now serves another version of a judge."""
    before, after = (job_record.list_served_judges(session, job) for job in (earlier, later))
    if not before or set(after) <= set(before):
        return []
    return [
        JobDifference(
            DifferenceKind.GRADERS, _("Judge: version that the provider used"), ", ".join(before), ", ".join(after)
        )
    ]


def _report_overruled_grades(session: Session, job: Job, lanes: set[Lane]) -> Iterator[JobDifference]:
    counts_by_lane = job_counts.load_counts(session, job).steps
    overruled = sum(counts_by_lane[lane.id].overruled for lane in lanes)
    if overruled:
        text = ngettext(
            "In job %(id)s, reviewers changed the grade of %(num)s step.",
            "In job %(id)s, reviewers changed the grades of %(num)s steps.",
            overruled,
            id=job.id,
        )
        yield JobDifference(DifferenceKind.GRADERS, text)


def _compare_lanes(
    session: Session, earlier: Job, later: Job, old_lane: Lane, new_lane: Lane
) -> Iterator[JobDifference]:
    """Yield how two lanes' settings differ. Steps that differ in the same way share one entry."""
    old_steps = dict(zip((step.key for step in earlier.version.steps), old_lane.steps, strict=True))
    step_keys = versions.load_definition(later.version).step_keys_by_name
    step_names_by_difference: dict[JobDifference, list[str]] = {}
    for (step_name, key), new_step in zip(step_keys.items(), new_lane.steps, strict=True):
        if key not in old_steps:
            continue
        old_served = job_record.list_served_models(session, earlier, old_lane, old_steps[key].position)
        new_served = job_record.list_served_models(session, later, new_lane, new_step.position)
        for difference in _compare_steps(old_steps[key], new_step, old_served, new_served):
            step_names_by_difference.setdefault(difference, []).append(step_name)
    lane_name = lane_names.display_name(new_lane.name)
    for difference, step_names in step_names_by_difference.items():
        yield difference._replace(heading=f"{lane_name}: {difference.heading} ({', '.join(step_names)})")


def _compare_steps(old: LaneStep, new: LaneStep, old_served: list[str], new_served: list[str]) -> list[JobDifference]:
    old_model = _describe_model(old)
    new_model = _describe_model(new)
    candidates = [
        JobDifference(DifferenceKind.PARAMETERS, _("parameters"), _describe_parameters(old), _describe_parameters(new)),
        JobDifference(DifferenceKind.MODEL, _("model"), old_model, new_model),
    ]
    # The version served is news only if both jobs asked for the same model, and were told what answered.
    if old_served and new_served and old_model == new_model:
        candidates.append(
            JobDifference(
                DifferenceKind.SERVED, _("version that the provider used"), ", ".join(old_served), ", ".join(new_served)
            )
        )
    return [candidate for candidate in candidates if candidate.before != candidate.after]


def _describe_parameters(step: LaneStep) -> str:
    limits = {} if step.recording_id else {"timeout_s": step.timeout_s, "max_attempts": step.max_attempts}
    return "\n".join(setting_labels.describe_parameters(step.parameters | limits))


def _describe_model(step: LaneStep) -> str:
    if step.recording_id:
        return _("%(name)s (recorded answers, set %(number)s)", name=step.model, number=step.recording_id)
    # A demo model is the same on any connection, and a remote suite's has none.
    source = step.connection.name if step.connection and step.provider != DEMO else step.provider
    return f"{step.model} ({source})"


def _describe_grader(frozen: FrozenGrader) -> str:
    if frozen.verdicts_of:
        return _("Grades from %(tool)s", tool=frozen.verdicts_of)
    name, version, options, judge_parameters = judges.grader_identity(frozen)
    lines = [
        _("Grader: %(name)s, version %(number)s", name=setting_labels.translate_grader_name(name), number=version),
        *setting_labels.describe_options(options),
        *setting_labels.describe_parameters(judge_parameters),
        *(
            _("Hard gate: %(name)s", name=gate["name"]) + f". {setting_labels.describe_gate(gate)}"
            for gate in frozen.gates
        ),
    ]
    return "\n".join(lines)
