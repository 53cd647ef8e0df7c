"""Add variants, reuse and screening"""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

IS_REUSED = sa.text("reused_from_id IS NOT NULL")


def upgrade() -> None:
    op.create_table(
        "saved_wordings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("instructions", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name=op.f("fk_saved_wordings_version_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_saved_wordings")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_saved_wordings_version_id"), "saved_wordings", ["version_id"])

    op.add_column("jobs", sa.Column("is_screened", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("jobs", sa.Column("reuse_days", sa.Integer(), nullable=True))
    op.add_column("jobs", sa.Column("extensions", sa.JSON(none_as_null=True), server_default="[]", nullable=False))

    op.add_column("lanes", sa.Column("base_name", sa.Text(), nullable=True))
    op.add_column("lanes", sa.Column("variant", sa.Text(), nullable=True))
    op.add_column("lanes", sa.Column("settings", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("lanes", sa.Column("case_limit", sa.Integer(), nullable=True))
    op.add_column("lanes", sa.Column("screened_cases", sa.Integer(), nullable=True))
    op.add_column("lanes", sa.Column("parked_at_limit", sa.Integer(), nullable=True))
    op.add_column("lanes", sa.Column("dropped", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("lane_steps", sa.Column("wording", sa.JSON(none_as_null=True), nullable=True))

    op.add_column("calls", sa.Column("reuse_key", sa.Text(), nullable=True))
    op.add_column("calls", sa.Column("reused_from_id", sa.Integer(), nullable=True))
    op.create_index(op.f("ix_calls_reuse_key_id"), "calls", ["reuse_key", "id"])
    op.create_index(
        op.f("ix_calls_lane_id_reused_from_id"),
        "calls",
        ["lane_id", "reused_from_id"],
        sqlite_where=IS_REUSED,
        postgresql_where=IS_REUSED,
    )
