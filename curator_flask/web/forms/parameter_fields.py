"""The fields for a call's parameters, which both a model and a step can set."""

from typing import Any

from wtforms import SelectChoice, SelectField

from curator_flask.connections.model_settings import MAX_OUTPUT_TOKENS, MAX_TEMPERATURE
from curator_flask.i18n.translate import _
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.providers.text import one_line
from curator_flask.web.forms.number_fields import Number

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


class Effort(SelectField):
    """A suite can set an effort that is not listed, and the form must not lose it."""

    def post_process(self, formdata: Any = None) -> None:
        efforts = dict.fromkeys(filter(None, (*EFFORTS, one_line(self.data or "", 200))))
        self.choices = [SelectChoice("", _("Not set")), *(SelectChoice(effort, effort) for effort in efforts)]


class ParameterFields:
    max_output_tokens = Number(_l("Output cap, in tokens"), least=1, most=MAX_OUTPUT_TOKENS, whole=True)
    temperature = Number(_l("Temperature"), least=0, most=MAX_TEMPERATURE)
    reasoning_effort = Effort(_l("Reasoning effort"), default="")

    def parameters(self) -> dict[str, Any]:
        typed = {
            "max_output_tokens": self.max_output_tokens.data and int(self.max_output_tokens.data),
            "temperature": None if self.temperature.data is None else float(self.temperature.data),
            "reasoning_effort": self.reasoning_effort.data or None,
        }
        return {name: value for name, value in typed.items() if value is not None}
