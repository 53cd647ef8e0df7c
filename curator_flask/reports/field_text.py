"""Puts into words a job's fields, its agreed references, and the form in which each model received the documents."""

from collections.abc import Iterator
from itertools import groupby

from curator_flask.errors import quote_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.names import join_names
from curator_flask.providers.catalogue import SendDocuments
from curator_flask.providers.text import one_line
from curator_flask.results.field_results import FieldResults, JobField
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring import grids


def find_weakest_field(result: JobResult) -> JobField | None:
    """Return the field with the largest share of wrong answers over all the models, if one field has that alone."""
    totals = {
        job_field: grids.total(field.on_all.share(model.id) for model in result.models)
        for job_field, field in result.by_field.fields.items()
    }
    accuracies = {job_field: total.accuracy or 0 for job_field, total in totals.items() if total.wrong}
    weakest = [job_field for job_field, accuracy in accuracies.items() if accuracy == min(accuracies.values())]
    return weakest[0] if len(weakest) == 1 and len(totals) > 1 and not result.is_pending else None


def describe_fields(result: JobResult) -> Iterator[str]:
    if weakest := find_weakest_field(result):
        yield _("Over all the models, the weakest field is %(name)s.", name=quote_names([weakest.full_name]))
    if result.by_field.needs_regrade:
        yield _("Some answers were graded before fields were counted, and are left out here. Regrade to count them.")


def describe_references(by_field: FieldResults) -> Iterator[str]:
    """Say what makes a job's accuracies other than they seem: fields out of use, and missing or agreed references."""
    for keys, job_fields in groupby(by_field.never_answered, by_field.never_answered.__getitem__):
        yield _(
            "No answer has the field %(names)s, so it is always wrong. The answers have %(keys)s. "
            "If one of those is meant, rename the field under the batch's graders, and regrade.",
            names=quote_names(job_field.full_name for job_field in job_fields),
            keys=quote_names(one_line(key, 40) for key in keys),
        )
    if unbuilt := by_field.unbuilt_references:
        yield ngettext(
            "%(num)s reference is still to be built. Until then, accuracy may be too high or too low.",
            "%(num)s references are still to be built. Until then, accuracy may be too high or too low.",
            unbuilt,
        )
    elif by_field.without_references:
        names = quote_names(job_field.full_name for job_field in by_field.without_references)
        yield _("No case has a reference for the field %(names)s, so it is not graded.", names=names)
    if agreed := by_field.agreed_references:
        yield ngettext(
            "%(num)s of the %(total)s references comes from the models' own agreed answers, which favours them.",
            "%(num)s of the %(total)s references come from the models' own agreed answers, which favours them.",
            agreed,
            total=figures.count(agreed + by_field.peoples_references),
        )


def describe_on_peoples_references(result: JobResult, model: ModelResult | None) -> Iterator[str]:
    if model and (accuracy := format_on_peoples_references(result, model)):
        yield _("On the references that people gave, %(name)s has %(accuracy)s.", name=model.name, accuracy=accuracy)


def format_on_peoples_references(result: JobResult, model: ModelResult) -> str | None:
    """Return a model's accuracy on people's references with its counts, where a result has agreed ones too."""
    share = result.by_field.on_peoples_references.share(model.id)
    if not result.by_field.agreed_references or not share.graded or result.is_pending:
        return None
    return figures.percent_with_counts(*share)


def describe_documents(result: JobResult, model: ModelResult) -> str | None:
    """Say how a model received the documents, as in "20 as text and 10 as page images"."""
    counts = result.document_forms.get(model.id)
    if not counts:
        return None
    wordings = {
        SendDocuments.FILE: ngettext("%(num)s as a file", "%(num)s as files", counts[SendDocuments.FILE]),
        SendDocuments.PAGES: ngettext("%(num)s as page images", "%(num)s as page images", counts[SendDocuments.PAGES]),
        SendDocuments.TEXT: ngettext("%(num)s as text", "%(num)s as text", counts[SendDocuments.TEXT]),
    }
    return join_names([words for form, words in wordings.items() if counts[form]])
