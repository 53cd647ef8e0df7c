"""A job runs a batch on several models. This package starts, steers, watches and deletes jobs.

What a job will cost is estimated in `planning.cost_estimate`.
"""
