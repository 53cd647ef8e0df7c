"""Chooses the request's language, and gives templates the words and figures of the core."""

import json
from datetime import datetime
from typing import Any

from babel.dates import format_datetime
from flask import Flask, request
from flask_babel import Babel, get_locale, get_translations
from jinja2 import pass_context

from curator_flask.core import causes, differences, figures, language, notices, preferences, summaries
from curator_flask.core.across import change_words, conditions
from curator_flask.core.deciding import answers, forecasts, lead_words, rollout, rule_words, score_tables, verdict

LONGEST_SHOWN = 1_100_000


def init_app(app: Flask) -> None:
    def browsers_choice() -> str | None:
        return request.accept_languages.best_match(available)

    babel = Babel(app, locale_selector=browsers_choice)
    with app.app_context():
        available = [str(locale) for locale in babel.list_translations()]
    app.jinja_env.policies["ext.i18n.trimmed"] = True
    app.jinja_env.globals.update(figures=figures, notices=notices, summaries=summaries, get_locale=get_locale)
    app.jinja_env.globals.update(causes=causes, differences=differences, label_name=preferences.label_name)
    app.jinja_env.globals.update(five_answers=answers.of, verdict_of=verdict.of, misses_of=verdict.misses)
    app.jinja_env.globals.update(rule_words=rule_words, lead_words=lead_words, change_words=change_words)
    app.jinja_env.globals.update(rollout=rollout, score_tables=score_tables, conditions=conditions, forecasts=forecasts)
    for function in (moment, bounded, setting, zip):
        app.add_template_filter(function)
    plain_ngettext: Any = app.jinja_env.globals["ngettext"]

    @app.template_global()
    @pass_context
    def ngettext(context: Any, singular: str, plural: str, count: int, /, **values: object) -> Any:
        return plain_ngettext(context, singular, plural, count, num=figures.count(count), **values)

    @app.before_request
    def translate_the_core() -> None:
        language.catalogue.set(get_translations())


def bounded(text: str) -> str:
    """An answer can be 10 MB, which no browser shows well."""
    if len(text) <= LONGEST_SHOWN:
        return text
    return text[:LONGEST_SHOWN] + language._("… [cut here; `curator job export` to .jsonl has all of it]")


def setting(value: object) -> str:
    """A parameter or an option, as JSON spells it unless it is text."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def moment(utc: datetime) -> str:
    """In the server's time zone, which it names."""
    local = utc.astimezone()
    return f"{format_datetime(local.replace(tzinfo=None), 'd MMM y, HH:mm', locale=get_locale())} {local.tzname()}"
