"""The fields for a call's parameters, which both a model and a step can set."""

from collections.abc import Sequence
from typing import Any

from wtforms import SelectChoice, SelectField

from curator_flask.connections.model_settings import MAX_OUTPUT_TOKENS, MAX_TEMPERATURE
from curator_flask.i18n.translate import _
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.providers.catalogue import EFFORTS
from curator_flask.providers.text import one_line
from curator_flask.web.forms.number_fields import Number


class Effort(SelectField):
    """A list of reasoning efforts. It includes the present one, since a suite can set one that is not listed."""

    def post_process(self, formdata: Any = None) -> None:
        self.offer(EFFORTS)

    def offer(self, provider_efforts: Sequence[str]) -> None:
        efforts = dict.fromkeys(filter(None, (*provider_efforts, one_line(self.data or "", 200))))
        self.choices = [SelectChoice("", _("Not set")), *(SelectChoice(effort, effort) for effort in efforts)]


class ParameterFields:
    """A mixin that gives a form the output cap, the temperature and the reasoning effort."""

    max_output_tokens = Number(_l("Longest answer, in tokens"), minimum=1, maximum=MAX_OUTPUT_TOKENS, whole=True)
    temperature = Number(_l("Temperature"), minimum=0, maximum=MAX_TEMPERATURE)
    reasoning_effort = Effort(_l("Reasoning effort"), default="")

    def parameters(self) -> dict[str, Any]:
        """Return the parameters that were filled in, by name."""
        parameters: dict[str, Any] = {}
        if self.max_output_tokens.data is not None:
            parameters["max_output_tokens"] = int(self.max_output_tokens.data)
        if self.temperature.data is not None:
            parameters["temperature"] = float(self.temperature.data)
        if self.reasoning_effort.data:
            parameters["reasoning_effort"] = self.reasoning_effort.data
        return parameters
