"""Add a second currency for forecasts"""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("preferences", sa.Column("currency_code", sa.Text(), nullable=True))
    op.add_column("preferences", sa.Column("currency_rate", sa.Text(), nullable=True))
    op.add_column("preferences", sa.Column("currency_set_at", sa.DateTime(), nullable=True))
