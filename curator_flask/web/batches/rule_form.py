"""The form for a batch's decision rule: conditions for all its cases, and for single tags and fields."""

from collections.abc import Sequence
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
from curator_flask.web.forms.base import Form, Line, build_form
from curator_flask.web.forms.number_fields import Number, Percent


class RuleForm(Form):
    based_on = HiddenField()  # The batch's version when the form was opened.
    blocks = HiddenField()  # How many blocks of conditions the page has.


class RuleEditor:
    """Builds the rule's form, and reads the conditions back from it.

    The form has blocks, each with a field for every metric. Block 0 is for all the cases. Each other one is for a
    tag, and the last is blank, for one more. `field_limits` maps a name in the form to the step's field that it limits.
    """

    def __init__(self, batch: Batch, field_names: Sequence[str], posted_blocks: int = 0) -> None:
        all_conditions = decision_rule.load(batch)
        conditions = [condition for condition in all_conditions if not condition.field]
        tags = list(dict.fromkeys([None, *(condition.tag for condition in conditions)]))
        block_count = min(posted_blocks, decision_rule.MAX_TAGS + 2) or len(tags) + 1
        self.blocks = range(block_count)
        fields = {f"{block}-{metric}": _build_field(metric) for block in self.blocks for metric in RuleMetric}
        fields |= {f"{block}-tag": Line(_("Tag")) for block in self.blocks[1:]}
        data: dict[str, Any] = {f"{block}-tag": tag for block, tag in enumerate(tags)}
        for condition in conditions:
            scale = 100 if condition.key.is_rate else 1  # A rate is stored as a fraction, and typed as a percentage.
            data[f"{tags.index(condition.tag)}-{condition.key}"] = Decimal(str(condition.limit)) * scale
        on_fields = {condition.field: condition.limit for condition in all_conditions if condition.field}
        self.field_limits = {_name_limit(name): name for name in (*field_names, *on_fields)}
        fields |= {limit_name: Percent(name) for limit_name, name in self.field_limits.items()}
        data |= {_name_limit(name): Decimal(str(limit)) * 100 for name, limit in on_fields.items()}
        self.form = build_form(RuleForm, fields, data=data | {"based_on": batch.version, "blocks": block_count})

    def read_conditions(self) -> list[Condition]:
        """Return the submitted conditions. Raise FieldError for a missing or repeated tag, or a doubtful limit."""
        conditions: list[Condition] = []
        for block in self.blocks:
            metrics = [metric for metric in RuleMetric if self.form[f"{block}-{metric}"].data is not None]
            if not metrics:
                continue
            tag = self.form[f"{block}-tag"].text if block else None
            if tag == "":
                raise FieldError(f"{block}-tag", _("Name the tag that these conditions are for, or clear them."))
            if tag and any(fold(tag) == fold(condition.tag or "") for condition in conditions):
                raise FieldError(f"{block}-tag", _("This tag already has conditions above."))
            conditions += [Condition(metric, self._read_limit(f"{block}-{metric}", metric), tag) for metric in metrics]
        for limit_name, name in self.field_limits.items():
            if self.form[limit_name].data is not None:
                conditions.append(
                    Condition(RuleMetric.ACCURACY, self._read_limit(limit_name, RuleMetric.ACCURACY), field=name)
                )
        return conditions

    def _read_limit(self, field_name: str, metric: RuleMetric) -> float:
        typed = self.form[field_name].data
        if metric.is_minimum and 0 < typed <= 1:  # Most likely 0.9 was typed for 90%.
            raise FieldError(field_name, _("This would be %(typed)s%%. Type a percentage, such as 90.", typed=typed))
        limit = typed / 100 if metric.is_rate else typed
        return int(limit) if metric == RuleMetric.GATES else float(limit)


def _name_limit(full_field_name: str) -> str:
    return f"field-{fold(full_field_name).encode().hex()}"


def _build_field(metric: RuleMetric) -> Any:
    hints = {
        RuleMetric.ACCURACY: _("The lowest %% of answers that must be right. Each step gives one answer."),
        RuleMetric.PERFECT_RATE: _("The lowest %% of cases with all their answers right, not just some."),
        RuleMetric.PASS_ALL: _("If you run each case several times: the lowest %% that are always right."),
        RuleMetric.LATENCY: _("In seconds. p95 means that 95%% of the cases must finish within this time."),
        RuleMetric.COST: _("The most that one fully right case may cost, in US$."),
        RuleMetric.ERROR_RATE: _("The highest %% of steps with no answer or no grade. Wrong answers do not count."),
        RuleMetric.GATES: _(
            "How many times answers may break a hard gate, a check that must never fail. Blank means 0."
        ),
    }
    title = rule_text.name_metric(metric)
    if metric.is_rate:
        return Percent(title, description=hints[metric])
    return Number(title, minimum=0, maximum=MAX_LIMIT, whole=metric == RuleMetric.GATES, description=hints[metric])
