"""Runs installed grader plugins in processes of their own."""
