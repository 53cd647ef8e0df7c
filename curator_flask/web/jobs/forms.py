"""The forms for a job's models and size. They are sent in the URL, so that Back and Change keep every choice."""

from collections.abc import Collection
from typing import Any

from wtforms import BooleanField, FieldList, FormField, SelectChoice, SelectField, SelectMultipleField
from wtforms import Form as PlainForm
from wtforms.validators import ValidationError

from curator_flask.config import settings
from curator_flask.connections.model_settings import MAX_TEMPERATURE
from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.i18n.translate import _
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.interpreters import setting_labels
from curator_flask.interpreters.wordings import Variant
from curator_flask.jobs.launch import JobOptions
from curator_flask.jobs.planning.case_selection import Selection
from curator_flask.jobs.planning.lane_drafts import Candidate
from curator_flask.jobs.planning.model_choices import ModelChoice
from curator_flask.jobs.planning.variant_choices import VariantChoice
from curator_flask.providers.attachments import SEND_DOCUMENTS
from curator_flask.providers.prices import to_nano
from curator_flask.scoring.looks import Size
from curator_flask.web.forms.base import Form, Line
from curator_flask.web.forms.number_fields import Number
from curator_flask.web.forms.parameter_fields import Effort

# The range of a spending cap, in US$.
MIN_CAP = 0.000001
MAX_CAP = 1_000_000_000
# The rows for running a model again with other settings: how many there can be, and how many are offered blank.
MAX_OTHER_SETTINGS = 12
BLANK_ROWS = 2


class ModelsForm(Form):
    """The models to run, ticked from `choices`, and the wordings that each is to run beside the job's own."""

    model = SelectMultipleField(_l("Models"), validate_choice=False)
    variant = SelectMultipleField(_l("Wordings"), validate_choice=False)

    def __init__(self, choices: list[ModelChoice], variant_choices: list[VariantChoice], **options: Any) -> None:
        super().__init__(meta={"csrf": False}, **options)
        self.choices = choices
        self.variant_choices = variant_choices

    def ticked_variants(self) -> list[Variant]:
        return [choice.variant for choice in self.variant_choices if choice.value in (self.variant.data or [])]

    def list_candidates(self) -> list[Candidate]:
        return [each for choice in self.ticked_models() for each in choice.list_candidates(self.ticked_variants())]

    def validate_variant(self, field: SelectMultipleField) -> None:
        if len(self.ticked_variants()) < len(set(field.data or ())):
            raise ValidationError(
                _("One of these wordings has been removed, or is now the same as the interpreter's. Choose again.")
            )

    def ticked_models(self) -> list[ModelChoice]:
        return [choice for choice in self.choices if choice.value in (self.model.data or [])]

    def validate_model(self, field: SelectMultipleField) -> None:
        if not field.data:
            raise ValidationError(_("Select at least one model."))
        if len(self.ticked_models()) < len(set(field.data)):
            raise ValidationError(_("One of these models has been removed. Choose again."))
        for choice in self.ticked_models():
            if choice.blocked:
                raise ValidationError(f"{choice.name}: {choice.blocked}")


class OtherSettingsForm(PlainForm):
    """One model to run again, with settings of its own."""

    model = SelectField(_l("Model"), default="")
    reasoning_effort = Effort(_l("Reasoning effort"), default="")
    temperature = Number(_l("Temperature"), minimum=0, maximum=MAX_TEMPERATURE)
    send_documents = SelectField(_l("Send documents as"), default="")

    def offer(self, choices: list[ModelChoice]) -> None:
        usable = [SelectChoice(choice.value, choice.name) for choice in choices if choice.model and not choice.blocked]
        self.model.choices = [SelectChoice("", _("None")), *usable]
        forms = [SelectChoice(value, title) for value, title in setting_labels.document_forms().items()]
        self.send_documents.choices = [SelectChoice("", _("Not set")), *forms]

    def settings(self) -> RequestParameters:
        values = {
            "reasoning_effort": self.reasoning_effort.data or None,
            "temperature": None if self.temperature.data is None else float(self.temperature.data),
            SEND_DOCUMENTS: self.send_documents.data or None,
        }
        return {name: value for name, value in values.items() if value is not None}

    def validate_model(self, field: SelectField) -> None:
        has_settings = any((setting.raw_data or [""])[0].strip() for setting in self if setting is not field)
        if field.data and not has_settings:
            raise ValidationError(_("Change at least one setting for this model, or leave the model blank."))
        if has_settings and not field.data:
            raise ValidationError(_("Choose the model for these settings."))


class StartForm(ModelsForm):
    """The candidates, cases, repeats and spending cap of a new job, and the ways in which it saves."""

    repeats = Number(_l("Repeats"), minimum=1, maximum=1, whole=True, default=1)
    sample = Number(_l("Sample of cases"), minimum=1, maximum=1_000_000, whole=True)
    cap = Number(_l("Spending cap, in US$"), minimum=MIN_CAP, maximum=MAX_CAP)
    tags = SelectMultipleField(_l("Only cases tagged"), validate_choice=False)
    holdout = BooleanField(_l("Run the holdout cases instead"))
    other = FieldList(FormField(OtherSettingsForm), max_entries=MAX_OTHER_SETTINGS)
    screen = BooleanField(_l("Stop models that clearly cannot win"))
    reuse = BooleanField(_l("Reuse saved answers"))

    def __init__(
        self, choices: list[ModelChoice], variant_choices: list[VariantChoice], tags: Collection[str], **options: Any
    ) -> None:
        super().__init__(choices, variant_choices, **options)
        self.repeats.maximum = settings().max_repeats
        self.tags.choices = [SelectChoice(tag, tag) for tag in tags]
        while len(self.other) < min(len(self.filled_rows()) + BLANK_ROWS, MAX_OTHER_SETTINGS):
            self.other.append_entry()
        for row in self.other:
            row.form.offer(choices)

    def filled_rows(self) -> list[OtherSettingsForm]:
        return [row.form for row in self.other if row.form.model.data]

    def validate_model(self, field: SelectMultipleField) -> None:
        if field.data or not self.filled_rows():
            super().validate_model(field)

    def list_candidates(self) -> list[Candidate]:
        candidates = super().list_candidates()
        choices = {choice.value: choice for choice in self.choices}
        for row in self.filled_rows():
            candidates += choices[row.model.data].list_candidates(self.ticked_variants(), row.settings())
        return candidates

    def options(self) -> JobOptions:
        sample = int(self.sample.data) if self.sample.data else None
        return JobOptions(
            selection=Selection.from_options(self.tags.data or (), sample, self.holdout.data),
            repeats=int(self.repeats.data or 1),
            max_cost_nano=to_nano(self.cap.data) if self.cap.data else None,
            is_screened=self.screen.data,
            reuse_days=settings().reuse_days if self.reuse.data else None,
        )


class ExtendForm(Form):
    """The size that a job is to have in all."""

    cases = Number(_l("Total cases"), minimum=1, maximum=1_000_000, whole=True, required=True)
    repeats = Number(_l("Total repeats"), minimum=1, maximum=1_000_000, whole=True, required=True)

    def size(self) -> Size:
        return Size(int(self.cases.data or 0), int(self.repeats.data or 0))


class WordingForm(Form):
    """A wording's name. `build_form` adds a field for each step's instruction."""

    name = Line(_l("Name"), _l("Give it a short name, such as “brief”."), max_length=60)


class CapForm(Form):
    cap = Number(_l("New cap, in US$"), minimum=MIN_CAP, maximum=MAX_CAP, required=True)
