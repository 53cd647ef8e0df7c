"""What people enter beside a result."""

from wtforms import SelectField

from curator_flask.db.tables import Batch
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.providers.prices import to_nano, to_usd
from curator_flask.scoring.rule import MAX_LIMIT
from curator_flask.web.forms.base import Form, Line
from curator_flask.web.forms.number_fields import Number
from curator_flask.web.jobs.forms import LEAST_CAP, MAX_CAP


class VolumeForm(Form):
    volume = Number(_l("Cases a month"), least=1, most=MAX_LIMIT, whole=True)
    fix_cost = Number(_l("Cost of fixing one failed case, in US$"), least=0, most=MAX_LIMIT)

    @classmethod
    def of(cls, batch: Batch) -> "VolumeForm":
        return cls(data={"volume": batch.monthly_volume, "fix_cost": to_usd(batch.fix_cost_nano)})

    def save(self, batch: Batch) -> None:
        batch.monthly_volume = None if self.volume.data is None else int(self.volume.data)
        batch.fix_cost_nano = None if self.fix_cost.data is None else to_nano(self.fix_cost.data)


class MarginForm(Form):
    class Meta:
        csrf = False

    margin = Number(_l("Margin, in points"), least=0, most=100, needed=True)


class FailuresForm(Form):
    model = SelectField(_l("Cases that failed on"), default="")
    name = Line(_l("Batch to copy them to"), needed=_l("Name a batch."))


class RegradeForm(Form):
    cap = Number(_l("New spending cap, in US$"), least=LEAST_CAP, most=MAX_CAP)
