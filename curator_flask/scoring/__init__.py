"""The statistics of a job's results. It is pure arithmetic: nothing here reads a database.

Start with `trials` (the input), `scorecard` (one model's figures), `ranking` (the best model) and `rule` (the
recommended model). docs/reference/statistics.md describes the methods, with worked examples.
"""
