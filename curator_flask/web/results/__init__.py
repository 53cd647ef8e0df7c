"""The pages that show a job's results, and compare, export or regrade them."""
