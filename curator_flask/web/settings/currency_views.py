"""The page for the second currency, in which results show their forecasts beside US dollars."""

from babel import Locale
from babel.numbers import get_currency_name, get_territory_currencies
from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from wtforms import SelectField
from wtforms.validators import ValidationError

from curator_flask.db.tables import Role
from curator_flask.i18n.translate import _, reader
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.results.costs import currency
from curator_flask.web.access import allow
from curator_flask.web.database import reading, writing
from curator_flask.web.forms.base import Form
from curator_flask.web.forms.number_fields import Number

MIN_RATE = 0.01
MAX_RATE = 10_000_000

blueprint = Blueprint("currency", __name__)


class CurrencyForm(Form):
    code = SelectField(_l("Second currency"), default="")
    rate = Number(
        _l("Exchange rate"),
        minimum=MIN_RATE,
        maximum=MAX_RATE,
        description=_l("How much of that currency one US dollar buys, such as 5.40."),
    )

    def validate_rate(self, field: Number) -> None:
        if self.code.data and field.data is None and not field.errors:
            raise ValidationError(_("Enter the exchange rate, or choose no second currency."))


@blueprint.route("/currency", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit() -> ResponseReturnValue:
    present = currency.load(reading())
    form = CurrencyForm(obj=present)
    form.code.choices = [("", _("No second currency")), *_list_currencies(also=present.code if present else None)]
    if form.validate_on_submit():
        with writing() as session:
            if form.code.data and form.rate.data:
                currency.save(session, form.code.data, form.rate.data)
            else:
                currency.remove(session)
        flash(_("Saved."))
        return redirect(url_for(".edit"))
    return render_template("settings/currency.html", form=form, currency=present)


def _list_currencies(also: str | None) -> list[tuple[str, str]]:
    """Return the code and the title of each currency that some country uses today, but the US dollar.

    `also` is listed even if it has gone out of use.
    """
    locale = Locale.parse(reader.get().language)
    codes = {code for territory in locale.territories for code in get_territory_currencies(str(territory))}
    codes.discard("USD")
    if also:
        codes.add(also)
    return [(code, f"{code} – {get_currency_name(code, locale=locale)}") for code in sorted(codes)]
