"""The pages for logging in, one-time links and a user's own account."""
