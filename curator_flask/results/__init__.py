"""A job's numbers, gathered in one `JobResult`.

Start at `job_result.load_result`. The best model and the recommended model are chosen in `evidence`.
"""
