"""Interpreters. Versions and their steps are never updated: a save adds a version."""

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from curator_flask.db.records.base import RecordJson
from curator_flask.db.records.interpreters import Input, Tool
from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.db.tables.base import IDS_NEVER_REUSED, Base, Created, Id, link, owner


class Interpreter(Base):
    __tablename__ = "interpreters"
    __table_args__ = IDS_NEVER_REUSED

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[Created]


class Version(Base):
    """One saved state of an interpreter."""

    __tablename__ = "versions"
    __table_args__ = (UniqueConstraint("interpreter_id", "number"),)

    id: Mapped[Id]
    interpreter_id: Mapped[int] = owner("interpreters")
    number: Mapped[int]
    inputs: Mapped[list[Input]] = mapped_column(RecordJson(list[Input]))
    created_at: Mapped[Created]

    interpreter: Mapped[Interpreter] = relationship()
    steps: Mapped[list["Step"]] = relationship(order_by="Step.position", passive_deletes="all")


class Step(Base):
    """`key` is the same in every version, however the step is renamed or moved."""

    __tablename__ = "steps"
    __table_args__ = (UniqueConstraint("version_id", "position"), UniqueConstraint("version_id", "key"))

    id: Mapped[Id]
    version_id: Mapped[int] = owner("versions")
    position: Mapped[int]
    key: Mapped[str]
    name: Mapped[str]
    instruction: Mapped[str]
    system: Mapped[str | None]
    placed_only: Mapped[bool]
    parameters: Mapped[RequestParameters]
    tools: Mapped[list[Tool]] = mapped_column(RecordJson(list[Tool]))
    max_turns: Mapped[int]
    model_id: Mapped[int | None] = link("models")
