"""The form for one case, with a field for each input, extra input and reference, and for each field of a reference."""

from collections.abc import Mapping
from typing import Any

from flask import request
from sqlalchemy.orm import Session
from wtforms import BooleanField

from curator_flask.batches import batches
from curator_flask.batches.cases import CaseContent, split_tags
from curator_flask.batches.revisions import Revision
from curator_flask.db.records.documents import CaseDocument, InputValue
from curator_flask.db.reference_values import FieldTexts, is_agreed
from curator_flask.db.tables import Batch
from curator_flask.errors import FieldError, InputError
from curator_flask.grading import step_fields
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.names import full_field_name
from curator_flask.web.batches.forms import CaseForm
from curator_flask.web.documents.document_field import DocumentField
from curator_flask.web.forms.base import OneLine, Text, build_form, input_field_name, join_lines, normalize_newlines
from curator_flask.web.forms.input_field import InputText


class CaseEditor:
    """Builds the form, and reads the case back from it.

    Form fields are named by key, so that a form opened before a rename or a move still fills the right ones.
    `inputs`, `extras` and `references` map each form field's name to its title.
    """

    def __init__(self, session: Session, batch: Batch, revision: Revision | None) -> None:
        self.definition = versions.load_batch_definition(session, batch)
        self.original = revision.stored.content(self.definition) if revision else CaseContent("", {}, {})
        self.inputs = {input_field_name(variable.key): variable.name for variable in self.definition.inputs}
        self.extras: dict[str, str] = {}
        for name in batch.tally.extras:
            field_name = input_field_name(name)
            if field_name in self.inputs:
                field_name += "-extra"
            self.extras[field_name] = name
        self._documents = {key: name for key, name in self.inputs.items() if name in self.definition.document_names}

        self._original_texts = {"label": self.original.label, "tags": ", ".join(self.original.tags)}
        self.references: dict[str, str] = {}
        # By step name, the name in the form of each of its fields.
        self._fields: dict[str, dict[str, str]] = {}
        for step_name, key in self.definition.step_keys_by_name.items():
            self._add_reference(batch, step_name, key)

        based_on = revision.number if revision else batch.version
        self.form = build_form(CaseForm, self._build_fields(), data=self._original_texts | {"based_on": based_on})

    def store_documents(self, session: Session) -> dict[str, CaseDocument]:
        """Store the files that the validated form sent, and return their documents by the form field's name."""
        chosen = {name: self.form[name] for name in self._documents if self.form[name].data}
        for field in chosen.values():
            field.store(session)
        return {name: field.document for name, field in chosen.items()}

    def read_case(self, new_documents: Mapping[str, CaseDocument]) -> CaseContent:
        """Return the case as it was submitted. Raise InputError if it is empty, or if typed text would be lost."""
        sent_names = [*(name for name, value in request.form.items() if value), *new_documents]
        if any(name.startswith(("input-", "reference-")) and name not in self.form for name in sent_names):
            raise InputError(_("A step or input that you filled in has been removed meanwhile. Save again without it."))
        values = {name: self._read_input(key, name, new_documents) for key, name in (self.inputs | self.extras).items()}
        inputs = {name: value for name, value in values.items() if value}
        texts = {name: self._read_reference(name, key) for name, key in self.definition.step_keys_by_name.items()}
        references = {step_name: text for step_name, text in texts.items() if text}
        if not inputs and not references:
            raise InputError(_("Fill in at least one input."))
        label = self._read_text("label") or self.original.label
        return CaseContent(label, inputs, references, split_tags([self._read_text("tags")]))

    def _add_reference(self, batch: Batch, step_name: str, key: str) -> None:
        """Add a box for each of a step's fields, and one for the whole step if it has none or needs one too."""
        reference = self.original.references.get(step_name, "")
        choice = batches.get_grader(batch, key)
        names = list(step_fields.list_comparisons(choice))
        by_field = step_fields.make_splitter(choice)(reference)
        if not names or (reference and not by_field and not isinstance(reference, FieldTexts)):
            self.references[f"reference-{key}"] = step_name
            self._original_texts[f"reference-{key}"] = reference
        self._fields[step_name] = {name: f"reference-{key}-{name.encode().hex()}" for name in names}
        for name, field_name in self._fields[step_name].items():
            self.references[field_name] = full_field_name(step_name, name)
            self._original_texts[field_name] = by_field.get(name, "")

    def _build_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for field_name, title in (self.inputs | self.extras | self.references).items():
            if field_name in self._documents:
                present = self.original.inputs.get(title)
                fields[field_name] = DocumentField(title, present if isinstance(present, CaseDocument) else None)
                fields[f"remove-{field_name}"] = BooleanField(_("Remove this document"))
            elif field_name not in self.references:
                original = self.original.inputs.get(title, "")
                fields[field_name] = InputText(title, original if isinstance(original, str) else original.name)
            else:
                hint = (
                    _("This reference is an answer that the models agreed on.")
                    if is_agreed(self._original_texts[field_name])
                    else ""
                )
                fields[field_name] = Text(title, description=hint)
        return fields

    def _read_input(self, field_name: str, name: str, new_documents: Mapping[str, CaseDocument]) -> InputValue:
        original = self.original.inputs.get(name, "")
        if field_name in self._documents:
            return new_documents.get(field_name) or ("" if self.form[f"remove-{field_name}"].data else original)
        value: str = self.form[field_name].read_input()
        # An extra input may be a document from an earlier version.
        return original if isinstance(original, CaseDocument) and value == original.name else value

    def _read_reference(self, step_name: str, key: str) -> str:
        original = self.original.references.get(step_name, "")
        whole = self._read_text(f"reference-{key}") if f"reference-{key}" in self.references else None
        field_names = self._fields[step_name]
        by_field = {name: self._read_text(field_name) for name, field_name in field_names.items()}
        if all(text == self._original_texts[field_names[name]] for name, text in by_field.items()):
            return original if whole is None else whole
        if whole:
            raise FieldError(f"reference-{key}", _("Its fields have references too. Keep those or this one, not both."))
        # The references of fields that are no longer graded stay, for when one is restored.
        return step_fields.lay_over(original, by_field, split=lambda _reference: {})

    def _read_text(self, field_name: str) -> str:
        """Return a field's text. An untouched field gives the stored value itself, with its own line breaks."""
        original = self._original_texts[field_name]
        submitted = self.form[field_name].data
        as_shown = join_lines(original) if isinstance(self.form[field_name], OneLine) else normalize_newlines(original)
        return original if submitted == as_shown else str(submitted)
