"""The tables of the API's tokens, and of the jobs that they have started."""

from datetime import datetime

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from curator_flask.db.tables.accounts import Role, User
from curator_flask.db.tables.base import IDS_NEVER_REUSED, Base, Created, Id, Nano, choice, owner


class ApiToken(Base):
    """What lets a program act for a user. Only its hash is stored. Revoking it deletes the row."""

    __tablename__ = "api_tokens"
    __table_args__ = IDS_NEVER_REUSED

    id: Mapped[Id]
    token_hash: Mapped[str] = mapped_column(unique=True)
    user_id: Mapped[int] = owner("users", index=True)
    name: Mapped[str]
    # The role that it was made with. It never has more than its user's present one: see `effective_role`.
    role: Mapped[Role] = choice(Role)
    # What the jobs that it starts in one calendar month, in UTC, may spend together.
    monthly_budget_nano: Mapped[Nano | None]
    expires_at: Mapped[datetime]
    created_at: Mapped[Created]

    user: Mapped[User] = relationship(lazy="joined")

    @property
    def effective_role(self) -> Role:
        return self.role if self.user.role.includes(self.role) else self.user.role


class ApiStart(Base):
    """One request by which a token started a job. It makes a repeated request harmless, and counts for the budget."""

    __tablename__ = "api_starts"
    __table_args__ = (UniqueConstraint("token_id", "key_hash"),)

    id: Mapped[Id]
    token_id: Mapped[int] = owner("api_tokens")
    # The hashes of its Idempotency-Key, and of all that it asked for.
    key_hash: Mapped[str]
    request_hash: Mapped[str]
    # The job may have been deleted since; ids are never reused.
    job_id: Mapped[int] = mapped_column(index=True)
    # What the job had spent when it was deleted. NULL until then.
    spent_nano: Mapped[Nano | None]
    created_at: Mapped[Created]
