"""Reads the logs of other evaluation tools: Inspect AI, LM Evaluation Harness and promptfoo.

`reading` is the way in. It tells which tool wrote the files, and hands them to that tool's reader, which returns the
runs of `types`. Nothing here touches a database, and nothing in a log is ever run or fetched.
"""
