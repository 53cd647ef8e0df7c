"""Names, before a job starts, the documents that a model cannot be sent or that are past its provider's limits."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from curator_flask.db.records.documents import list_documents
from curator_flask.db.records.graders import FrozenGrader, FrozenJudge
from curator_flask.db.tables import (
    Batch,
    Case,
    CaseRevision,
    Job,
    JobCase,
    Lane,
    LaneStep,
    RevisionFile,
    StoredDocument,
)
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.documents import formats, sending
from curator_flask.errors import quote_names
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import ngettext
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition
from curator_flask.providers import attachments
from curator_flask.providers.catalogue import DocumentLimits, SendDocuments

# About what a page takes as an image, from which the size of a request is told without drawing it.
BYTES_PER_PIXEL = 0.15


class _Document(NamedTuple):
    name: str
    media_type: str
    size: int
    page_count: int
    scanned_pages: int
    pixels: int


def warn_of_batch(
    session: Session,
    batch: Batch,
    definition: Definition,
    case_ids: Collection[int],
    lanes: Sequence[Lane],
    graders: Mapping[str, FrozenGrader],
) -> list[str]:
    """Return the warnings for a new job of these cases."""
    revisions = select(Case.id).where(Case.batch_id == batch.id, IS_PRESENT_REVISION)
    return _list_warnings(_load_cases(session, definition, revisions, set(case_ids)), lanes, graders)


def warn_of_job(session: Session, job: Job, lanes: Sequence[Lane]) -> list[str]:
    """Return the warnings for these lanes on the job's cases."""
    revisions = select(JobCase.position).where(JobCase.job_id == job.id, CaseRevision.id == JobCase.run_revision_id)
    cases = _load_cases(session, versions.load_definition(job.version), revisions, range(1, job.case_count + 1))
    return _list_warnings(cases, lanes, job.graders)


def _load_cases(
    session: Session, definition: Definition, ids: Select[int], chosen_ids: Collection[int]
) -> list[list[_Document]]:
    """Return the documents of each chosen case. The query must join each id to a `CaseRevision`."""
    if not definition.document_names:
        return []
    facts = [getattr(StoredDocument, name) for name in _Document._fields[1:]]
    query = ids.add_columns(CaseRevision.inputs, StoredDocument.sha256, *facts).where(
        RevisionFile.revision_id == CaseRevision.id, StoredDocument.sha256 == RevisionFile.sha256
    )
    cases: dict[int, list[_Document]] = {}
    for case_id, inputs, sha256, *values in session.execute(query.order_by(CaseRevision.case_id)):
        if case_id in chosen_ids:
            names = [document.name for document in list_documents(inputs) if document.sha256 == sha256]
            cases.setdefault(case_id, []).extend(_Document(name, *values) for name in names)
    return list(cases.values())


def _list_warnings(
    cases: list[list[_Document]], lanes: Sequence[Lane], graders: Mapping[str, FrozenGrader]
) -> list[str]:
    models: list[tuple[str, LaneStep | FrozenJudge]] = [
        (lane_names.display_name(lane.name), step) for lane in lanes if not lane.is_recorded for step in lane.steps
    ]
    models += [(grader.judge.name, grader.judge) for grader in graders.values() if grader.judge]
    distinct = dict.fromkeys(
        (
            name,
            attachments.find_setting(model.provider, model.parameters),
            attachments.find_limits(model.provider, model.model),
        )
        for name, model in models
    )
    return [warning for name, setting, limits in distinct for warning in _warn_of_model(name, setting, limits, cases)]


def _warn_of_model(
    model_name: str, setting: SendDocuments, limits: DocumentLimits, cases: list[list[_Document]]
) -> Iterator[str]:
    model = quote_names([model_name])
    scans = [document.name for case in cases for document in case if document.scanned_pages]
    if scans and setting == SendDocuments.TEXT:
        yield ngettext(
            "%(model)s receives only text, so %(num)s scan will not be sent to it, and will be an error: %(names)s.",
            "%(model)s receives only text, so %(num)s scans will not be sent to it, and will be errors: %(names)s.",
            len(scans),
            model=model,
            names=quote_names(scans),
        )
    too_large = [document.name for case in cases if _is_past_a_limit(case, setting, limits) for document in case]
    if too_large:
        yield ngettext(
            "%(num)s document is over the page or size limit of the provider of %(model)s: %(names)s. We send it "
            "whole. If the provider refuses it, that counts as an error.",
            "%(num)s documents are over the page or size limit of the provider of %(model)s: %(names)s. We send them "
            "whole. Each one that the provider refuses counts as an error.",
            len(too_large),
            model=model,
            names=quote_names(too_large),
        )


def _is_past_a_limit(case: list[_Document], setting: SendDocuments, limits: DocumentLimits) -> bool:
    """Return whether one case's documents, which go in one request, are too many pages or too large together."""
    pdfs = []
    as_images = []
    for document in case:
        form = sending.choose_form(setting, document.page_count > 0, document.scanned_pages > 0)
        if form == SendDocuments.FILE and document.media_type == formats.PDF:
            pdfs.append(document)
        elif form != SendDocuments.TEXT:
            as_images.append(document)
    sent_bytes = sum(pdf.size for pdf in pdfs) + BYTES_PER_PIXEL * sum(document.pixels for document in as_images)
    amounts = [
        (sum(pdf.page_count for pdf in pdfs), limits.pdf_pages),
        (sum(document.page_count for document in as_images), limits.images),
        (sent_bytes / 1_000_000, limits.megabytes),
    ]
    return any(limit is not None and amount > limit for amount, limit in amounts)
