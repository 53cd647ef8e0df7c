"""Gives templates the words and figures of the core."""

from datetime import datetime
from typing import Any

from babel.dates import format_datetime
from flask import Flask
from jinja2 import pass_context

from curator_flask.core import (
    causes,
    differences,
    figures,
    gate_names,
    lane_names,
    language,
    notices,
    preferences,
    setting_words,
    summaries,
)
from curator_flask.core.across import change_words, conditions
from curator_flask.core.deciding import (
    answers,
    forecasts,
    lead_words,
    missing_words,
    rollout,
    rule_words,
    score_tables,
    verdict,
)
from curator_flask.web import readers

LONGEST_SHOWN = 1_100_000


def init_app(app: Flask) -> None:
    readers.init_app(app)
    _install_translations(app.jinja_env)
    app.jinja_env.globals.update(
        figures=figures, notices=notices, summaries=summaries, current_reader=language.reader.get
    )
    app.jinja_env.globals.update(causes=causes, differences=differences, label_name=preferences.label_name)
    app.jinja_env.globals.update(five_answers=answers.of, verdict_of=verdict.of, misses_of=verdict.misses)
    app.jinja_env.globals.update(rule_words=rule_words, lead_words=lead_words, change_words=change_words)
    app.jinja_env.globals.update(rollout=rollout, score_tables=score_tables, conditions=conditions, forecasts=forecasts)
    app.jinja_env.globals.update(setting_words=setting_words, missing_words=missing_words)
    for function in (moment, bounded, zip, language.translate_message):
        app.add_template_filter(function)
    app.add_template_filter(lane_names.shown, "lane_name")
    app.add_template_filter(gate_names.shown, "gate_name")


def _install_translations(jinja: Any) -> None:
    jinja.add_extension("jinja2.ext.i18n")
    jinja.policies["ext.i18n.trimmed"] = True
    jinja.install_gettext_callables(
        gettext=lambda message: language.reader.get().messages.gettext(message),
        ngettext=lambda singular, plural, count: language.reader.get().messages.ngettext(singular, plural, count),
        pgettext=language.pgettext,
        newstyle=True,
    )
    plain_ngettext = jinja.globals["ngettext"]

    @pass_context
    def ngettext(context: Any, singular: str, plural: str, count: int, /, **values: object) -> Any:
        """As Jinja's own, but `num` has the reader's thousands mark."""
        return plain_ngettext(context, singular, plural, count, num=figures.count(count), **values)

    jinja.globals["ngettext"] = ngettext


def bounded(text: str) -> str:
    """An answer can be 10 MB, which no browser shows well."""
    if len(text) <= LONGEST_SHOWN:
        return text
    return text[:LONGEST_SHOWN] + language._("… [cut here; `curator job export` to .jsonl has all of it]")


def moment(utc: datetime) -> str:
    local, zone = language.local_time(utc)
    # NOTE: A date pattern of Unicode's.
    pattern = language._("d MMM y, HH:mm")
    return f"{format_datetime(local, pattern, locale=language.reader.get().language)} {zone}"
