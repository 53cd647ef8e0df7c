"""The API's routes that read interpreters, so that production can fetch the version that was applied."""

from datetime import datetime
from typing import Any

from flask import abort
from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.db.tables import Interpreter, Model, Role, Step, Version
from curator_flask.interpreters import versions
from curator_flask.jobs.planning import lane_drafts
from curator_flask.web.api.routing import route
from curator_flask.web.api.shapes import Id, Page, PageQuery, Query, split_page
from curator_flask.web.database import get_or_404, reading


class InterpreterSummary(BaseModel):
    id: int
    name: str


class InputDetail(BaseModel):
    name: str
    required: bool
    document: bool


class StepModel(BaseModel):
    name: str
    connection: str
    provider: str
    model: str = Field(description="The provider's id for it.")


class StepDetail(BaseModel):
    name: str
    instruction: str
    system: str | None
    placed_only: bool
    parameters: dict[str, Any] = Field(
        description="What is sent: the step's parameters, and its model's, which take priority."
    )
    tools: list[dict[str, Any]]
    max_turns: int
    model: StepModel | None


class InterpreterDetail(InterpreterSummary):
    version: int
    saved_at: datetime
    inputs: list[InputDetail]
    steps: list[StepDetail]


class VersionQuery(Query):
    version: Id | None = Field(default=None, description="Without it, the latest.")


@route("GET", "/interpreters", Role.MEMBER, Page[InterpreterSummary])
def list_interpreters(query: PageQuery) -> Page[InterpreterSummary]:
    """List the interpreters, oldest first."""
    following = select(Interpreter).where(Interpreter.id > query.after).order_by(Interpreter.id)
    rows, following_page = split_page(
        reading().scalars(following.limit(query.limit + 1)).all(), query.limit, lambda row: row.id
    )
    items = [InterpreterSummary(id=row.id, name=row.name) for row in rows]
    return Page[InterpreterSummary](items=items, next=following_page)


@route("GET", "/interpreters/<int:interpreter_id>", Role.MEMBER, InterpreterDetail)
def get_interpreter(interpreter_id: int, query: VersionQuery) -> InterpreterDetail:
    """Get one version of an interpreter, with each step's instruction and model."""
    session = reading()
    interpreter = get_or_404(session, Interpreter, interpreter_id)
    number = query.version or versions.latest_version(session, interpreter_id).number
    version = session.scalar(select(Version).filter_by(interpreter_id=interpreter_id, number=number)) or abort(404)
    steps = zip(versions.load_definition(version).step_names, version.steps, strict=True)
    return InterpreterDetail(
        id=interpreter.id,
        name=interpreter.name,
        version=version.number,
        saved_at=version.created_at,
        inputs=[
            InputDetail(name=each.name, required=each.required, document=each.is_document) for each in version.inputs
        ],
        steps=[_describe_step(session, name, step) for name, step in steps],
    )


def _describe_step(session: Session, name: str, step: Step) -> StepDetail:
    model = session.get(Model, step.model_id) if step.model_id else None
    return StepDetail(
        name=name,
        instruction=step.instruction,
        system=step.system,
        placed_only=step.placed_only,
        parameters=lane_drafts.parameters_for(model.parameters if model else {}, step.parameters),
        tools=[tool.to_json() for tool in step.tools],
        max_turns=step.max_turns,
        model=_describe_model(model) if model else None,
    )


def _describe_model(model: Model) -> StepModel:
    connection = model.connection
    return StepModel(name=model.name, connection=connection.name, provider=connection.provider, model=model.model)
