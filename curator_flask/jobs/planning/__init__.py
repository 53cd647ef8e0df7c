"""A job before it starts: its models, its cases, and an estimate of what it will cost."""
