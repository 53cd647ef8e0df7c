"""Pure arithmetic over a job's counts. Nothing here reads a database."""
