"""The ledger of calls that belong to no job."""

from sqlalchemy.orm import Mapped

from curator_flask.db.tables.base import Base, Created, Id
from curator_flask.db.tables.results import CostColumns


class TryCall(CostColumns, Base):
    """One call from a *Try* box, or from a test in Settings. Its row is written before its request is sent.

    The columns mean what those of `Call` do. No prompt or reply is kept, so a row outlives the case that was tried.
    """

    __tablename__ = "try_calls"

    id: Mapped[Id]
    started_at: Mapped[Created]
    provider: Mapped[str]
    address: Mapped[str | None]
    model: Mapped[str]
    model_id: Mapped[int | None]
