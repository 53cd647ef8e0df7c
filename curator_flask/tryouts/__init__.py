"""Makes the calls that belong to no job: trying a case or a grader, and testing a connection."""
