"""Store documents and the grades of fields"""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

TASK_KINDS = ("tryout", "report", "regrade", "documents")


def upgrade() -> None:
    op.create_table(
        "files",
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("sha256", name=op.f("pk_files")),
    )
    op.create_table(
        "documents",
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("page_count", sa.Integer(), nullable=False),
        sa.Column("scanned_pages", sa.Integer(), nullable=False),
        sa.Column("pixels", sa.BigInteger(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["sha256"], ["files.sha256"], name=op.f("fk_documents_sha256"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("sha256", name=op.f("pk_documents")),
    )
    allow_the_new_kind_of_task()
    for name, column, owner in (
        ("revision_files", "revision_id", "case_revisions"),
        ("tried_files", "task_id", "tasks"),
    ):
        op.create_table(
            name,
            sa.Column(column, sa.Integer(), nullable=False),
            sa.Column("sha256", sa.Text(), nullable=False),
            sa.ForeignKeyConstraint([column], [f"{owner}.id"], name=op.f(f"fk_{name}_{column}"), ondelete="CASCADE"),
            sa.ForeignKeyConstraint(["sha256"], ["files.sha256"], name=op.f(f"fk_{name}_sha256")),
            sa.PrimaryKeyConstraint(column, "sha256", name=op.f(f"pk_{name}")),
        )
        op.create_index(op.f(f"ix_{name}_sha256"), name, ["sha256"])
    op.create_table(
        "uploaded_files",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("upload_id", sa.Integer(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=True),
        sa.Column("is_read", sa.Boolean(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["upload_id"], ["uploads.id"], name=op.f("fk_uploaded_files_upload_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["sha256"], ["files.sha256"], name=op.f("fk_uploaded_files_sha256")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_uploaded_files")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_uploaded_files_upload_id"), "uploaded_files", ["upload_id"])
    op.create_index(op.f("ix_uploaded_files_sha256"), "uploaded_files", ["sha256"])
    op.create_table(
        "agreement_checks",
        sa.Column("job_id", sa.Integer(), nullable=False),
        sa.Column("case_position", sa.Integer(), nullable=False),
        sa.Column("step_position", sa.Integer(), nullable=False),
        sa.Column("field", sa.Text(), nullable=False),
        sa.Column("agreed_text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_agreement_checks_job_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", "case_position", "step_position", "field", name=op.f("pk_agreement_checks")),
    )
    op.add_column("batches", sa.Column("has_built_references", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("uploads", sa.Column("task_id", sa.Integer(), nullable=True))
    op.add_column("step_results", sa.Column("field_grades", sa.JSON(none_as_null=True), nullable=True))


def allow_the_new_kind_of_task() -> None:
    """Change the constraint. SQLite rebuilds the table for that, and would forget the ids of deleted tasks."""
    connection = op.get_bind()
    last_id = None
    if connection.dialect.name == "sqlite":
        last_id = connection.scalar(sa.text("SELECT seq FROM sqlite_sequence WHERE name = 'tasks'"))
    with op.batch_alter_table("tasks", table_kwargs={"sqlite_autoincrement": True}) as table:
        table.drop_constraint(op.f("ck_tasks_taskkind"), type_="check")
        table.create_check_constraint(op.f("ck_tasks_taskkind"), sa.column("kind").in_(TASK_KINDS))
    if last_id:
        op.execute("DELETE FROM sqlite_sequence WHERE name = 'tasks'")
        op.execute(sa.text("INSERT INTO sqlite_sequence VALUES ('tasks', :last_id)").bindparams(last_id=last_id))
