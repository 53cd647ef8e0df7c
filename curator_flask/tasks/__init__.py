"""The process that runs one task: a try, a regrade or a large report. Each kind has a module with a `run` function.

The supervisor starts this package by name, and so need not load what tasks use.
"""
