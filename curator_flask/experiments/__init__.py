"""What follows from a job's results: screening it, extending it, and confirming and applying its winner."""
