"""The pages on which people mark a job's answers and check its graders."""
