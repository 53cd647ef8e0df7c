"""Reads the logs of other evaluation tools: Inspect AI, LM Evaluation Harness and promptfoo.

`reading` is the way in. It tells which tool wrote each file and hands it to `inspect`, `lm_eval` or `promptfoo`, which
return `drafts`: runs with the scores of all their scorers. `scorers` chooses one scorer for each task, and `verdicts`
makes the runs of `types` from its scores. Nothing here touches a database, and nothing in a log is run or fetched.
"""
