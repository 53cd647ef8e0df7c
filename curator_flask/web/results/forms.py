"""The forms on a job's result pages."""

from dataclasses import replace

from flask import request
from wtforms import SelectField

from curator_flask.db.tables import Batch
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.providers.prices import to_nano, to_usd
from curator_flask.results.job_result import JobResult
from curator_flask.scoring.rule import MAX_LIMIT
from curator_flask.web.forms.base import Form, Line
from curator_flask.web.forms.number_fields import Number
from curator_flask.web.jobs.forms import MAX_CAP, MIN_CAP


class VolumeForm(Form):
    """The figures from which a model's monthly cost is forecast."""

    volume = Number(_l("Cases a month"), minimum=1, maximum=MAX_LIMIT, whole=True)
    fix_cost = Number(_l("Cost of correcting one wrong case by hand, in US$"), minimum=0, maximum=MAX_LIMIT)

    @classmethod
    def from_query(cls, result: JobResult) -> "VolumeForm":
        """Return the form with the figures that the URL has to try, or else with those that are saved."""
        if "volume" not in request.args:
            saved = {"volume": result.monthly_volume, "fix_cost": to_usd(result.fix_cost_nano)}
            return cls(data=saved, meta={"csrf": False})
        form = cls(request.args, meta={"csrf": False})
        form.validate()
        return form

    def try_on(self, result: JobResult) -> JobResult:
        """Return the result with these figures in place of the saved ones, unless they have errors."""
        if self.errors or not self.volume.raw_data:
            return result
        return replace(result, monthly_volume=self._monthly_volume, fix_cost_nano=self._fix_cost_nano)

    def save(self, batch: Batch) -> None:
        batch.monthly_volume = self._monthly_volume
        batch.fix_cost_nano = self._fix_cost_nano

    @property
    def _monthly_volume(self) -> int | None:
        return None if self.volume.data is None else int(self.volume.data)

    @property
    def _fix_cost_nano(self) -> int | None:
        return None if self.fix_cost.data is None else to_nano(self.fix_cost.data)


class MarginForm(Form):
    """How many points of accuracy the best mix may give up for a cheaper model. It is sent in the URL."""

    class Meta:
        csrf = False

    margin = Number(_l("Margin, in points"), minimum=0, maximum=100, required=True)


class FailuresForm(Form):
    model = SelectField(_l("Cases that failed on"), default="")
    name = Line(_l("Batch to copy them to"), required_message=_l("Name a batch."))


class RegradeForm(Form):
    cap = Number(_l("New spending cap, in US$"), minimum=MIN_CAP, maximum=MAX_CAP)
