"""Finds the steps that a batch now asks in other words than one of its jobs did.

A reference or a grader belongs to a question. Those of a new question say nothing about the answers to the old one.
"""

import hashlib
import json
import re
from dataclasses import replace

from sqlalchemy.orm import Session

from curator_flask.db.tables import Batch, Job
from curator_flask.interpreters import versions, wordings
from curator_flask.interpreters.definitions import Definition
from curator_flask.interpreters.prompts import PLACEHOLDER
from curator_flask.names import fold


def changed_steps(session: Session, job: Job, counts_schemas: bool = True) -> set[str]:
    """Return the keys of the job's steps that are still in its batch, with a question that none of its lanes asked."""
    version = versions.load_batch_version(session, session.get_one(Batch, job.batch_id))
    if version.id == job.version_id:
        return set()
    chains = [versions.load_definition(job.version)]
    chains += [wordings.load_lane_definition(job, lane) for lane in job.lanes if lane.variant]
    asked = [hash_questions(chain, counts_schemas) for chain in chains]
    present = hash_questions(versions.load_definition(version), counts_schemas)
    return {key for key in asked[0] if key in present and all(hashes[key] != present[key] for hashes in asked)}


def hash_questions(definition: Definition, counts_schemas: bool = True) -> dict[str, str]:
    """Hash what each step asks, by its key: its instruction, system text, schema and tools.

    Names and spacing make no difference. A step that places another's answer changes with that step's question.
    """
    # What each placeholder's name stands for: an input's key, or the hash of an earlier step's question.
    meanings = {fold(variable.name): fold(variable.key) for variable in definition.inputs}

    def replace_name(placeholder: re.Match[str]) -> str:
        name = fold(placeholder[1])
        return "{{" + meanings.get(name, name) + "}}"

    def without_names(template: str) -> str:
        return " ".join(PLACEHOLDER.sub(replace_name, template).split())

    hashes = {}
    for step_name, step in zip(definition.step_names, definition.steps, strict=True):
        question = [
            without_names(step.instruction),
            without_names(step.system or ""),
            step.parameters.get("json_schema") if counts_schemas else None,
            [replace(tool, result=without_names(tool.result)).to_json() for tool in step.tools],
        ]
        hashes[step.key] = hashlib.sha256(json.dumps(question, sort_keys=True).encode()).hexdigest()
        meanings[fold(step_name)] = hashes[step.key]
    return hashes
