"""Store headers, retirements and price updates"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "price_updates",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("library_version", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_price_updates")),
    )
    op.add_column("connections", sa.Column("encrypted_headers", sa.Text(), nullable=True))
    op.add_column("connections", sa.Column("header_variables", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("connections", sa.Column("listed_at", sa.DateTime(), nullable=True))
    op.add_column("models", sa.Column("retires_on", sa.Date(), nullable=True))
