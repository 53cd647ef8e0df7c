"""A lane is one model's part of a job. This package has all that the runner reads and writes."""
