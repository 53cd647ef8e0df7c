"""The tables of interpreters. Versions and their steps are never updated: a save adds a version."""

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from curator_flask.db.records.base import RecordJson
from curator_flask.db.records.interpreters import Input, Tool
from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.db.tables.base import IDS_NEVER_REUSED, Base, Created, Id, link, owner


class Interpreter(Base):
    """One named chain of prompts. Its inputs and steps are in its versions."""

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
    """One prompt of one version."""

    __tablename__ = "steps"
    __table_args__ = (UniqueConstraint("version_id", "position"), UniqueConstraint("version_id", "key"))

    id: Mapped[Id]
    version_id: Mapped[int] = owner("versions")
    position: Mapped[int]
    # The step's stable id. It is the same in every version, however the step is renamed or moved.
    key: Mapped[str]
    name: Mapped[str]
    instruction: Mapped[str]
    # The system prompt.
    system: Mapped[str | None]
    # Whether it gets only what its placeholders name. Otherwise the other inputs and earlier answers are appended.
    placed_only: Mapped[bool]
    parameters: Mapped[RequestParameters]
    tools: Mapped[list[Tool]] = mapped_column(RecordJson(list[Tool]))
    # The limit on the rounds of its tool loop.
    max_turns: Mapped[int]
    # The step's own model, if it has one.
    model_id: Mapped[int | None] = link("models")


class SavedWording(Base):
    """Other instructions for some of an interpreter's steps, typed in the pages to compete with its own."""

    __tablename__ = "saved_wordings"
    __table_args__ = IDS_NEVER_REUSED

    id: Mapped[Id]
    # The version that it was typed for, whose names its placeholders use.
    version_id: Mapped[int] = owner("versions", index=True)
    name: Mapped[str]
    # By step key.
    instructions: Mapped[dict[str, str]]

    version: Mapped[Version] = relationship()
