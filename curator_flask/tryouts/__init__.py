"""Calls outside any job: trying a case or a grader, and testing a connection."""
