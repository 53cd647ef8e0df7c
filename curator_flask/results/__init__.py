"""A job's numbers, gathered in one `JobResult`."""
