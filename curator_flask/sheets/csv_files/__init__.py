"""Reads CSV and other delimited text: finds the separator, and the rows that are out of shape."""
