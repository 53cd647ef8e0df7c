"""Chooses a request's language and time zone: the user's own, else the browser's."""

from functools import cache
from zoneinfo import available_timezones

from flask import Flask, request
from flask_login import current_user

from curator_flask.i18n import translate
from curator_flask.sheets import locales

ZONE_COOKIE = "curator_zone"
# These send no text to translate, so they need not ask who is logged in.
UNTRANSLATED_ENDPOINTS = ("static", "asset", "health")


def init_app(app: Flask) -> None:
    app.config["WTF_I18N_ENABLED"] = False  # Flask-WTF would ask Flask-Babel. `Form` tells WTForms the language.

    @app.before_request
    def choose_reader() -> None:
        set_reader(None, None)  # First, since asking who is logged in fails while the database is away.
        if request.endpoint not in UNTRANSLATED_ENDPOINTS and current_user.is_authenticated:
            set_reader(current_user.language, current_user.time_zone)

    @app.teardown_request
    def reset_reader(_error: BaseException | None) -> None:
        translate.reader.set(translate.DEFAULT_READER)


def set_reader(language_code: str | None, time_zone: str | None) -> None:
    """Set this request's language and time zone. Either falls back to the browser's."""
    candidates = (time_zone, request.cookies.get(ZONE_COOKIE))
    known_zone = next((zone for zone in candidates if zone and zone in time_zones()), None)
    translate.set_reader(language_code or _browser_language(), known_zone)


def guess_spreadsheet_locale() -> str:
    """Return the locale in which this user's Excel most likely shows dates."""
    browser_locale = locales.find_nearest_locale(request.accept_languages.best or "")
    user_language: str | None = current_user.language
    if user_language and not browser_locale.startswith(user_language):
        return user_language
    return browser_locale


@cache
def time_zones() -> frozenset[str]:
    return frozenset(available_timezones())


def _browser_language() -> str:
    """Return the first language that the browser accepts and we have, or else English.

    The country is ignored: Portuguese of any country is nearer to Brazil's than the English that is listed next.
    """
    code_by_stem = {language_code[:2]: language_code for language_code in translate.LANGUAGE_NAMES}
    for tag, quality in request.accept_languages:
        stem = tag.lower().replace("_", "-").partition("-")[0]
        if quality and stem in code_by_stem:
            return code_by_stem[stem]
    return translate.ENGLISH
