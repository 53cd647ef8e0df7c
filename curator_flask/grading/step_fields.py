"""A step's fields as a batch stores them, which is as the options of the grader `fields`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.records.open_ended import JsonSchema
from curator_flask.db.reference_values import FieldTexts, join_fields
from curator_flask.grading import cell_grading
from graders import registry
from graders.fields import FIELDS, Fields
from graders.support.json import field_values, strict_json

# A field's grader and that grader's options, as in {"grader": "date", "options": {"locale": "pt_BR"}}.
# Either may be left out.
Comparison = dict[str, Any]
# Takes a step's reference, and gives that of each of its fields that has one.
Splitter = Callable[[str], dict[str, str]]

# The JSON schema of a field's value, by its grader. Null says that the document does not have the field.
VALUE_SCHEMAS: dict[str, JsonSchema] = {
    "date": {"type": ["string", "null"], "description": "A date, as YYYY-MM-DD."},
    "number": {"type": ["number", "null"]},
    "list": {"type": "array", "items": {"type": "string"}},
}
TEXT_SCHEMA: JsonSchema = {"type": ["string", "null"]}


def list_comparisons(choice: GraderChoice) -> dict[str, Comparison]:
    """Return each field's comparison by its name. A step with another grader has none."""
    return dict(choice.options.get(FIELDS.name, {})) if choice.name == Fields.name else {}


def with_fields(choice: GraderChoice, comparisons: Mapping[str, Comparison]) -> GraderChoice:
    """Return a choice that grades these fields. It keeps the hard gates, and those options that apply to fields."""
    option_names = {option.name for option in Fields.all_options()}
    options = {name: value for name, value in choice.options.items() if name in option_names}
    return replace(choice, name=Fields.name, options=options | {FIELDS.name: dict(comparisons)}, judge_id=None)


def make_comparison(grader_name: str, options: Mapping[str, Any]) -> Comparison:
    """Return a comparison in its one stored form, which leaves out what is at its default."""
    comparison: Comparison = {} if grader_name == registry.DEFAULT else {"grader": grader_name}
    return comparison | {"options": dict(options)} if options else comparison


def make_splitter(choice: GraderChoice) -> Splitter:
    comparisons = list_comparisons(choice)
    if not comparisons:
        return lambda _reference: {}
    # Splitting depends only on each field's locale. A plugin is not loaded for it, as it may have been removed.
    built_in = {
        name: comparison if registry.built_in_version(comparison.get("grader", "")) else {}
        for name, comparison in comparisons.items()
    }
    return partial(cell_grading.split_fields, Fields({FIELDS.name: built_in}))


def lay_over(reference: str, by_field: Mapping[str, str], split: Splitter) -> str:
    """Return a step's reference with these fields set, and the others as they were. A blank text clears its field."""
    if isinstance(reference, FieldTexts):
        return join_fields(_replace_fields(reference.by_field, by_field))
    # The keys of a JSON object that are not fields stay too, in case they are graded later.
    keys = {key: strict_json.as_text(value) for key, value in (field_values.find_object(reference) or {}).items()}
    return join_fields(_replace_fields(_replace_fields(keys, split(reference)), by_field))


def _replace_fields(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """Merge two sets of fields, in which one field's name may be spelt in two ways."""
    replaced = field_values.pick({name: name for name in old}, new).values()
    return {name: text for name, text in old.items() if name not in replaced} | dict(new)


def write_schema(comparisons: Mapping[str, Comparison]) -> JsonSchema:
    """Return the JSON schema of an answer with these fields, in the strict form that every provider can enforce."""
    schema = _make_object_schema()
    for name, comparison in comparisons.items():
        path = field_values.list_paths(name)[0]
        *parents, key = map(str, path) if all(isinstance(part, str) for part in path) else [name]
        parent = schema
        for parent_key in parents:
            if "properties" not in parent["properties"].get(parent_key, {}):
                _add_property(parent, parent_key, _make_object_schema())
            parent = parent["properties"][parent_key]
        if key not in parent["properties"]:
            _add_property(parent, key, VALUE_SCHEMAS.get(comparison.get("grader", ""), TEXT_SCHEMA))
    return schema


def _make_object_schema() -> JsonSchema:
    return {"type": "object", "properties": {}, "required": [], "additionalProperties": False}


def _add_property(parent: JsonSchema, key: str, schema: JsonSchema) -> None:
    parent["properties"][key] = schema
    parent["required"] = list(parent["properties"])
