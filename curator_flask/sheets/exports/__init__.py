"""Writes cases, templates and results to files."""
