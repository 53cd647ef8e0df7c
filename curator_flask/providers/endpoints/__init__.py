"""Calls a team's own endpoint, which has its own request and its own reply."""
