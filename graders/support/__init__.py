"""What the built-in graders share. Nothing here is a grader."""
