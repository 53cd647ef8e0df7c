"""A batch's decision rule: conditions for all its cases, and for single tags."""

from decimal import Decimal
from typing import Any

from wtforms import HiddenField

from curator_flask.batches import decision_rule
from curator_flask.db.tables import Batch
from curator_flask.errors import FieldError
from curator_flask.i18n.translate import _
from curator_flask.names import fold
from curator_flask.reports import rule_text
from curator_flask.scoring.rule import MAX_LIMIT, Condition, RuleMetric
from curator_flask.web.forms.base import Form, Line, form_with
from curator_flask.web.forms.number_fields import Number, Percent


class RuleForm(Form):
    based_on = HiddenField()
    blocks = HiddenField()


class Rule:
    """Block 0 is for all the cases. Each other one is for a tag, and the last is blank, for one more."""

    def __init__(self, batch: Batch, posted_blocks: int = 0) -> None:
        conditions = decision_rule.load(batch)
        tags = list(dict.fromkeys([None, *(each.tag for each in conditions)]))
        self.blocks = range(min(posted_blocks, decision_rule.MAX_TAGS + 2) or len(tags) + 1)
        fields: dict[str, Any] = {f"{block}-{key}": _field(key) for block in self.blocks for key in RuleMetric}
        fields |= {f"{block}-tag": Line(_("Tag")) for block in self.blocks[1:]}
        data: dict[str, Any] = {f"{block}-tag": tag for block, tag in enumerate(tags)}
        for each in conditions:
            data[f"{tags.index(each.tag)}-{each.key}"] = Decimal(str(each.limit)) * (100 if each.key.is_rate else 1)
        self.form = form_with(RuleForm, fields, data=data | {"based_on": batch.version, "blocks": len(self.blocks)})

    def written(self) -> list[Condition]:
        conditions: list[Condition] = []
        for block in self.blocks:
            tag = self.form[f"{block}-tag"].text if block else None
            limits = {key: typed for key in RuleMetric if (typed := self.form[f"{block}-{key}"].data) is not None}
            if limits and tag == "":
                raise FieldError(f"{block}-tag", _("Name the tag that these conditions are for, or clear them."))
            if limits and tag and any(fold(tag) == fold(each.tag or "") for each in conditions):
                raise FieldError(f"{block}-tag", _("This tag has its conditions above."))
            for key, typed in limits.items():
                if key.is_minimum and 0 < typed <= 1:
                    message = _("This would be %(typed)s%%. Type a percentage, such as 90.", typed=typed)
                    raise FieldError(f"{block}-{key}", message)
                number = typed / 100 if key.is_rate else typed
                conditions.append(Condition(key, int(number) if key == RuleMetric.GATES else float(number), tag))
        return conditions


def _field(key: RuleMetric) -> Any:
    hints = {
        RuleMetric.ACCURACY: _("At least this %% of graded steps right."),
        RuleMetric.PERFECT_RATE: _("At least this %% of trials with every step right."),
        RuleMetric.PASS_ALL: _("At least this %% of cases right in every repeat."),
        RuleMetric.LATENCY: _("At most this many seconds, for 19 trials in 20."),
        RuleMetric.COST: _("At most this many US$ for each trial that passes."),
        RuleMetric.ERROR_RATE: _("At most this %% of steps left ungraded."),
        RuleMetric.GATES: _("At most this many. Left blank, a rule allows none."),
    }
    if key.is_rate:
        return Percent(rule_text.figure(key), description=hints[key])
    return Number(rule_text.figure(key), least=0, most=MAX_LIMIT, whole=key == RuleMetric.GATES, description=hints[key])
