"""Chooses a request's language and time zone: the user's own, else the browser's."""

from functools import cache
from zoneinfo import available_timezones

from flask import Flask, request
from flask_login import current_user

from curator_flask.i18n import translate
from curator_flask.sheets import locales

ZONE_COOKIE = "curator_zone"
WITHOUT_WORDS = ("static", "asset", "health")


def init_app(app: Flask) -> None:
    app.config["WTF_I18N_ENABLED"] = False  # Flask-WTF would ask Flask-Babel. `Form` tells WTForms the language.

    @app.before_request
    def choose() -> None:
        follow(None, None)  # First, since asking who is logged in fails while the database is away.
        if request.endpoint not in WITHOUT_WORDS and current_user.is_authenticated:
            follow(current_user.language, current_user.time_zone)

    @app.teardown_request
    def forget(_error: BaseException | None) -> None:
        translate.reader.set(translate.DEFAULT_READER)


def follow(language_code: str | None, time_zone: str | None) -> None:
    zones = (zone for zone in (time_zone, request.cookies.get(ZONE_COOKIE)) if zone and zone in time_zones())
    translate.set_reader(language_code or _browsers_language(), next(zones, None))


def region() -> str:
    """How this user's Excel most likely shows dates."""
    browsers = locales.find_nearest_locale(request.accept_languages.best or "")
    chosen = current_user.language
    return chosen if chosen and not browsers.startswith(chosen) else browsers


@cache
def time_zones() -> frozenset[str]:
    return frozenset(available_timezones())


def _browsers_language() -> str:
    """Portuguese of any country is nearer to Brazil's than the English that its reader lists next."""
    by_stem = {language_code[:2]: language_code for language_code in translate.LANGUAGE_NAMES}
    stems = (tag.lower().replace("_", "-").partition("-")[0] for tag, quality in request.accept_languages if quality)
    return next((by_stem[stem] for stem in stems if stem in by_stem), translate.ENGLISH)
