"""Reads CSV and other delimited text: chooses the separator, parses the rows, and finds those that are out of shape."""
