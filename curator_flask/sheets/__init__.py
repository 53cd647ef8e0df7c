"""Files to cases, and cases and results to files."""
