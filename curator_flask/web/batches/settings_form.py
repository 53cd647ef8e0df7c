"""A batch's settings, other than its graders."""

from typing import Any

from wtforms import BooleanField, HiddenField, SelectChoice

from curator_flask.db.tables import Batch, Version
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.i18n.translate import _
from curator_flask.names import fold
from curator_flask.web.batches.forms import CURRENT, FROZEN, GradingForm, InstructionsForm, NameFields
from curator_flask.web.forms.base import form_with

KEEP_FROZEN = "keep"


class SettingsForm(NameFields, GradingForm, InstructionsForm):
    based_on = HiddenField()


class Settings:
    def __init__(self, batch: Batch, version: Version) -> None:
        self._batch = batch
        self.extras = {f"send-{name.encode().hex()}": name for name in batch.tally.extras}
        sent = set(map(fold, batch.sent_extras))
        fields: dict[str, Any] = {key: BooleanField(name) for key, name in self.extras.items()}
        data: dict[str, Any] = {key: fold(name) in sent for key, name in self.extras.items()}
        data |= {"name": batch.name, "grading_mode": batch.grading_mode.value, "based_on": batch.version}
        data["instructions"] = KEEP_FROZEN if batch.pinned_version_id else CURRENT
        self.form = form_with(SettingsForm, fields, data=data)
        if batch.pinned_version_id:
            keep = SelectChoice(KEEP_FROZEN, _("Stay frozen at version %(number)s", number=version.number))
            self.form.instructions.choices = [keep, *self.form.instructions.choices]

    def chosen(self, latest: Version) -> dict[str, Any]:
        form = self.form
        pinned = {CURRENT: None, FROZEN: latest.id, KEEP_FROZEN: self._batch.pinned_version_id}
        return {
            "name": form.name.text,
            "grading_mode": GradingMode(form.grading_mode.data),
            "pinned_version_id": pinned[form.instructions.data],
            "sent_extras": sorted(name for key, name in self.extras.items() if form[key].data),
        }
