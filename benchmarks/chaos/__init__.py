"""Runs jobs under a seeded series of faults, and checks that each ends as an undisturbed one does."""
