"""What each step cost each model, and what a month of work would cost."""
