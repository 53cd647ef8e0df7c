"""Runs jobs under a seeded hail of faults, and checks that each ends as an undisturbed one does."""
