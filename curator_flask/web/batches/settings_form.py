"""The form for a batch's settings, other than its graders."""

from typing import Any

from wtforms import BooleanField, HiddenField, SelectChoice

from curator_flask.db.tables import Batch, Version
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.i18n.translate import _
from curator_flask.names import fold
from curator_flask.web.batches.forms import CURRENT, FROZEN, GradingForm, InstructionsForm, NameFields
from curator_flask.web.forms.base import build_form

KEEP_FROZEN = "keep"


class SettingsForm(NameFields, GradingForm, InstructionsForm):
    based_on = HiddenField()  # The batch's version when the form was opened.


class SettingsEditor:
    """Builds the settings form, with a tick box for sending each extra input, and reads it back."""

    def __init__(self, batch: Batch, version: Version) -> None:
        self._batch = batch
        self.extras = {f"send-{name.encode().hex()}": name for name in batch.tally.extras}
        sent = set(map(fold, batch.sent_extras))
        fields: dict[str, Any] = {field_name: BooleanField(name) for field_name, name in self.extras.items()}
        data: dict[str, Any] = {field_name: fold(name) in sent for field_name, name in self.extras.items()}
        data |= {"name": batch.name, "grading_mode": batch.grading_mode.value, "based_on": batch.version}
        data["instructions"] = KEEP_FROZEN if batch.pinned_version_id else CURRENT
        self.form = build_form(SettingsForm, fields, data=data)
        if batch.pinned_version_id:
            keep = SelectChoice(KEEP_FROZEN, _("Stay frozen at version %(number)s", number=version.number))
            self.form.instructions.choices = [keep, *self.form.instructions.choices]

    def read_settings(self, latest: Version) -> dict[str, Any]:
        """Return the submitted settings, as the keyword arguments of `batches.configure`."""
        form = self.form
        pinned_version_ids = {CURRENT: None, FROZEN: latest.id, KEEP_FROZEN: self._batch.pinned_version_id}
        return {
            "name": form.name.text,
            "grading_mode": GradingMode(form.grading_mode.data),
            "pinned_version_id": pinned_version_ids[form.instructions.data],
            "sent_extras": sorted(name for field_name, name in self.extras.items() if form[field_name].data),
        }
