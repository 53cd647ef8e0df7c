"""The process that runs one task: a try, a regrade, a large report or the reading of an upload's documents.

Each kind has a module with a `run` function.
The supervisor starts this package by name, and so need not load what tasks use.
"""
