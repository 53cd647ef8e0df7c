"""Reads, compares and validates JSON answers."""
