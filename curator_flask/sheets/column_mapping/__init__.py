"""Decides which column of a file gives which part of a case."""
