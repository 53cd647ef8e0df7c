"""Says what a provider will refuse, or will treat otherwise than its user expects, before any call is made."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from curator_flask.messages import Message, coded, figure
from curator_flask.providers.attachments import SEND_DOCUMENTS
from curator_flask.providers.catalogue import EFFORTS, HTTP, PROVIDERS, Provider, SchemaRules, SendDocuments
from curator_flask.providers.protocols import schemas

# Every model takes this one, as it is the default.
DEFAULT_TEMPERATURE = 1


class Refusal(NamedTuple):
    """A parameter for which every call would be turned down, and why."""

    parameter: str
    reason: Message


def find_refusals(provider_name: str, model: str, parameters: Mapping[str, Any]) -> Iterator[Refusal]:
    """Yield a refusal for each of a request's parameters that the model cannot take."""
    if provider_name == HTTP:  # It is sent none of them.
        return
    provider = PROVIDERS[provider_name]
    effort = parameters.get("reasoning_effort")
    efforts = provider.list_efforts(model)
    # An effort that we have not heard of may be newer than this release, so it is left for the provider to judge.
    if effort in EFFORTS and effort not in efforts:
        reason = coded(
            "effort_refused",
            'It has no reasoning effort "%(effort)s". Choose one of %(efforts)s.',
            effort=effort,
            efforts=", ".join(efforts),
        )
        yield Refusal("reasoning_effort", reason)
    if temperature_reason := _find_temperature_refusal(provider, model, parameters):
        yield Refusal("temperature", temperature_reason)
    if parameters.get(SEND_DOCUMENTS) == SendDocuments.FILE and not provider.takes_pdfs:
        reason = coded(
            "pdfs_refused",
            "%(provider)s does not accept PDFs. Send it documents as pages or as text.",
            provider=provider.title,
        )
        yield Refusal(SEND_DOCUMENTS, reason)
    if schema_reason := _find_schema_refusal(provider, parameters.get("json_schema")):
        yield Refusal("json_schema", schema_reason)


def _find_temperature_refusal(provider: Provider, model: str, parameters: Mapping[str, Any]) -> Message | None:
    temperature = parameters.get("temperature", DEFAULT_TEMPERATURE)
    if temperature == DEFAULT_TEMPERATURE:
        return None
    family = provider.find_family(model)
    if not family.takes_temperature:
        return coded(
            "temperature_refused",
            "It does not accept a temperature. Remove the temperature, or set it to 1 in the model's settings.",
        )
    if family.needs_adaptive_thinking and parameters.get("reasoning_effort"):
        return coded(
            "temperature_with_effort",
            "It does not accept a temperature together with a reasoning effort. Remove one of them.",
        )
    if temperature > provider.max_temperature:
        limit = figure(provider.max_temperature)
        return coded("temperature_too_high", "Its temperature can be at most %(limit)s.", limit=limit)
    return None


def _find_schema_refusal(provider: Provider, schema: schemas.Schema | None) -> Message | None:
    if schema is None:
        return None
    if provider.schema_rules == SchemaRules.STRICT and schema.get("type") != "object":
        return coded("schema_needs_object", 'Its JSON schema needs "type": "object". Put the answer under one key.')
    if provider.schema_rules == SchemaRules.ANTHROPIC and schemas.is_recursive(schema):
        return coded("schema_recursive", "Its JSON schema cannot refer to itself. Write out the levels that you need.")
    if provider.schema_rules == SchemaRules.ANTHROPIC and schemas.has_free_keys(schema):
        return coded("schema_free_keys", 'Its JSON schema must list the keys of every object, under "properties".')
    if provider.schema_rules == SchemaRules.ANTHROPIC and schemas.has_split_object(schema):
        return coded(
            "schema_split_object", 'Its JSON schema must have all of an object\'s keys under one "properties".'
        )
    return None


def find_cautions(provider_name: str, parameters: Mapping[str, Any]) -> Iterator[Message]:
    """Yield a warning for each way in which a request will be treated otherwise than at other providers."""
    provider = PROVIDERS[provider_name]
    if provider.forced_temperature is not None and "temperature" not in parameters:
        yield coded(
            "temperature_forced",
            "When no temperature is set, %(provider)s uses %(temperature)s, and not the model's usual one.",
            provider=provider.title,
            temperature=figure(provider.forced_temperature),
        )
    schema = parameters.get("json_schema")
    if schema is None:
        return
    if not schemas.can_be_strict(schema, provider.schema_rules):
        yield coded(
            "schema_not_strict",
            "%(provider)s will show the JSON schema to the model, but will not make the model follow it. To enforce "
            'it, list every property as "required", set "additionalProperties" to false, and use "anyOf" rather than '
            '"oneOf".',
            provider=provider.title,
        )
    if provider.schema_rules == SchemaRules.ANTHROPIC and (keywords := schemas.list_unenforced_by_anthropic(schema)):
        yield coded(
            "schema_partly_enforced",
            "%(provider)s will show these parts of the JSON schema to the model, but not enforce them: %(keywords)s.",
            provider=provider.title,
            keywords=", ".join(keywords),
        )
