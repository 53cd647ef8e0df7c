"""Keeps a suite that was sent to the server to the server's own models.

A suite that could give an address or name a variable could send the server's keys, and the team's documents, anywhere.
"""

from curator_flask.db.tables import Model, ProviderConnection
from curator_flask.errors import InputError, quote_names
from curator_flask.providers.catalogue import DEMO, PROVIDERS, RECORDED
from curator_flask.suites.entries import Parameters
from curator_flask.suites.model_entries import ModelEntry
from curator_flask.suites.schema import SuiteFile
from curator_flask.suites.storing import SuiteWriter

# The keys are listed, so that one that is added later is refused until someone has thought about it.
DEMO_KEYS = {"name", "provider", "model", "price", "concurrency", "timeout_s", "max_attempts", *Parameters.model_fields}
DEMO_KEYS |= {"send_documents"}


def check(file: SuiteFile) -> None:
    """Allow only the server's own models and judges, demo models, and recorded answers."""
    for entry in file.models:
        is_demo = entry.provider == DEMO and entry.model_fields_set <= DEMO_KEYS
        if not (entry.connection or is_demo or entry.provider == RECORDED):
            raise InputError(_describe_refusal("model", entry))
    for entry in file.judges:
        if not entry.connection:
            raise InputError(_describe_refusal("judge", entry))


def find_model(writer: SuiteWriter, entry: ModelEntry) -> Model:
    """Return the server's model that an entry names, or else a demo model that is not stored."""
    if entry.connection:
        return writer.model(entry)
    connection = ProviderConnection(name=PROVIDERS[DEMO].title, provider=DEMO)
    return Model(connection=connection, **vars(entry.model_settings()))


def _describe_refusal(kind: str, entry: ModelEntry) -> str:
    return (
        f"The {kind} {quote_names([entry.name])} cannot run on the server, which takes no address or key from a suite. "
        'Give it only its "name" and the "connection" that has it in the server\'s Settings.'
    )
