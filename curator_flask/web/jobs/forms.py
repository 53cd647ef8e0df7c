"""The forms for a job's models and size. They are sent in the URL, so that Back and Change keep every choice."""

from collections.abc import Collection
from typing import Any

from wtforms import BooleanField, SelectChoice, SelectMultipleField
from wtforms.validators import ValidationError

from curator_flask.config import settings
from curator_flask.i18n.translate import _
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.jobs.planning.case_selection import Selection
from curator_flask.jobs.planning.model_choices import ModelChoice
from curator_flask.providers.prices import to_nano
from curator_flask.web.forms.base import Form
from curator_flask.web.forms.number_fields import Number

# The range of a spending cap, in US$.
MIN_CAP = 0.000001
MAX_CAP = 1_000_000_000


class ModelsForm(Form):
    """The models to run, ticked from `choices`."""

    model = SelectMultipleField(_l("Models"), validate_choice=False)

    def __init__(self, choices: list[ModelChoice], **options: Any) -> None:
        super().__init__(meta={"csrf": False}, **options)
        self.choices = choices

    def ticked_models(self) -> list[ModelChoice]:
        return [choice for choice in self.choices if choice.value in (self.model.data or [])]

    def validate_model(self, field: SelectMultipleField) -> None:
        if not field.data:
            raise ValidationError(_("Tick at least one model."))
        if len(self.ticked_models()) < len(set(field.data)):
            raise ValidationError(_("One of these models has been removed. Choose again."))
        for choice in self.ticked_models():
            if choice.blocked:
                raise ValidationError(f"{choice.name}: {choice.blocked}")


class StartForm(ModelsForm):
    """The models, cases, repeats and spending cap of a new job."""

    repeats = Number(_l("Repeats"), minimum=1, maximum=1, whole=True, default=1)
    sample = Number(_l("Sample of cases"), minimum=1, maximum=1_000_000, whole=True)
    cap = Number(_l("Spending cap, in US$"), minimum=MIN_CAP, maximum=MAX_CAP)
    tags = SelectMultipleField(_l("Only cases tagged"), validate_choice=False)
    holdout = BooleanField(_l("Run the holdout cases instead"))

    def __init__(self, choices: list[ModelChoice], tags: Collection[str], **options: Any) -> None:
        super().__init__(choices, **options)
        self.repeats.maximum = settings().max_repeats
        self.tags.choices = [SelectChoice(tag, tag) for tag in tags]

    @property
    def repeat_count(self) -> int:
        return int(self.repeats.data or 1)

    @property
    def cap_nano(self) -> int | None:
        return to_nano(self.cap.data) if self.cap.data else None

    def selection(self) -> Selection:
        """Return which of the batch's cases to run."""
        sample = int(self.sample.data) if self.sample.data else None
        return Selection.from_options(self.tags.data or (), sample, self.holdout.data)


class CapForm(Form):
    cap = Number(_l("New cap, in US$"), minimum=MIN_CAP, maximum=MAX_CAP, required=True)
