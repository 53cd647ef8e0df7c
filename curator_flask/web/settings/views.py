"""The first page of Settings, and the blueprint that its other pages are registered on."""

from flask import Blueprint, render_template

from curator_flask.connections import connections, models
from curator_flask.db.tables import Role
from curator_flask.providers.catalogue import CONNECTABLE, usual_key_variable
from curator_flask.tryouts import try_ledger
from curator_flask.web.access import allow
from curator_flask.web.database import reading
from curator_flask.web.settings import (
    alert_views,
    connection_views,
    currency_views,
    endpoint_views,
    history_views,
    model_views,
    network_views,
    price_views,
    sign_on_views,
    user_views,
)

blueprint = Blueprint("settings", __name__, url_prefix="/settings")
for part in (connection_views, endpoint_views, model_views, price_views, user_views, history_views, network_views):
    blueprint.register_blueprint(part.blueprint)
blueprint.register_blueprint(sign_on_views.blueprint)
blueprint.register_blueprint(alert_views.blueprint)
blueprint.register_blueprint(currency_views.blueprint)


@blueprint.context_processor
def add_template_names() -> dict[str, object]:
    return {
        "providers": CONNECTABLE,
        "provider_title": connections.provider_title,
        "usual_key_variable": usual_key_variable,
        "header_names": connections.list_header_names,
        "key_state": connections.key_state,
    }


@blueprint.get("")
@allow(Role.ADMIN)
def index() -> str:
    """List the connections with their models, and what tests and tries have cost."""
    return render_template(
        "settings/index.html",
        connections=connections.list_connections(reading()),
        price_of=models.find_price,
        try_spend=try_ledger.total_by_model(reading()),
    )
