"""Reads JSON records as a table whose headers are their keys, and writes cases as JSON Lines."""
