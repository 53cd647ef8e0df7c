"""Runs jobs: a supervisor, and one process for each lane. Started with `python -P -m runner`."""
