"""Runs a grader, its hard gates and its judge on one answer."""
