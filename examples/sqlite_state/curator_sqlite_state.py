"""Grades what an answer does, not how it is worded: it runs the SQL on a copy of a database, and reads a row."""

import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from graders import Example, Grade, Grader, GraderError, Option, Probe, Submission

SECONDS = 2
# An answer may read and change rows. It may not open a file, as ATTACH would, or change a table.
ALLOWED = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_INSERT,
    sqlite3.SQLITE_UPDATE,
    sqlite3.SQLITE_DELETE,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_TRANSACTION,
)
SHOP = {
    "setup": "CREATE TABLE orders (id, status); INSERT INTO orders VALUES (7, 'paid'), (8, 'paid');",
    "query": "SELECT status FROM orders WHERE id = 7",
}


class SqliteState(Grader):
    name = "sqlite_state"
    version = "1"
    summary = "The answer is SQL. After it has run on a copy of the database, the query gives the reference."
    passing = Example("refunded", "update orders set status = 'refunded' where id < 8", SHOP)
    failing = Example("refunded", "UPDATE orders SET status = 'refunded' WHERE id = 8", SHOP)
    options = (
        Option("database", str, "The full path of a SQLite file to copy. It is never changed."),
        Option("setup", str, "SQL that prepares the copy.", default="", lines=3),
        Option("query", str, "It reads the row to check, and :name is the case's input of that name.", required=True),
    )

    def __init__(self, chosen: Mapping[str, Any]) -> None:
        super().__init__(chosen)
        try:
            self._copy().close()
        except (sqlite3.Error, ValueError) as problem:
            at_fault = "database" if self.settings["database"] else "setup"
            raise GraderError(f"The database cannot be prepared: {problem}.", at_fault) from None

    def grade(self, submission: Submission) -> Grade:
        deadline = time.monotonic() + SECONDS
        with closing(self._copy()) as copy:
            copy.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in ALLOWED else sqlite3.SQLITE_DENY)
            copy.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
            try:
                copy.executescript(submission.answer.strip().removeprefix("```sql").strip("`"))
            except (sqlite3.Error, ValueError) as problem:
                return Grade(False, f"The SQL did not run: {problem}.")
            # A fault in our own query is not the model's, so it is left to raise, and the step stays ungraded.
            row = copy.execute(self.settings["query"], dict(submission.inputs)).fetchone()
        found = "no row" if row is None else ", ".join(map(str, row))
        return Grade(found == submission.reference, f"Afterwards the database has: {found}.")

    def probes(self, reference: str) -> Iterator[Probe]:
        yield Probe("SELECT 1", is_right=False)  # A case that passes when nothing is done tests nothing.

    def _copy(self) -> sqlite3.Connection:
        copy = sqlite3.connect(":memory:")
        copy.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        copy.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 1_000_000)
        if self.settings["database"]:
            with closing(sqlite3.connect(f"{Path(self.settings['database']).as_uri()}?mode=ro", uri=True)) as original:
                original.backup(copy)
        copy.executescript(self.settings["setup"])
        return copy
