"""Backs up a whole installation to one file, and restores it."""
