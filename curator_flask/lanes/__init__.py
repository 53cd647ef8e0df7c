"""Everything that the runner reads from the database and writes to it. A lane is one model's part of a job.

This package keeps a paid answer from being lost or bought twice:

- `leases` lets only one process at a time start a lane's calls.
- `ledger` records each call before it is sent, and never replaces a saved answer.
- `plans` and `grading_queue` work out what is left to do from the stored rows, so a restart repeats none of them.
"""
