"""The pages for listing, starting, watching and rerunning jobs."""
