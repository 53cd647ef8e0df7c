"""The forms on a job's result pages."""

from wtforms import SelectField

from curator_flask.db.tables import Batch
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.providers.prices import to_nano, to_usd
from curator_flask.scoring.rule import MAX_LIMIT
from curator_flask.web.forms.base import Form, Line
from curator_flask.web.forms.number_fields import Number
from curator_flask.web.jobs.forms import MAX_CAP, MIN_CAP


class VolumeForm(Form):
    """The figures from which a model's monthly cost is forecast."""

    volume = Number(_l("Cases a month"), minimum=1, maximum=MAX_LIMIT, whole=True)
    fix_cost = Number(_l("Cost of fixing one failed case, in US$"), minimum=0, maximum=MAX_LIMIT)

    @classmethod
    def from_batch(cls, batch: Batch) -> "VolumeForm":
        return cls(data={"volume": batch.monthly_volume, "fix_cost": to_usd(batch.fix_cost_nano)})

    def save(self, batch: Batch) -> None:
        batch.monthly_volume = None if self.volume.data is None else int(self.volume.data)
        batch.fix_cost_nano = None if self.fix_cost.data is None else to_nano(self.fix_cost.data)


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
