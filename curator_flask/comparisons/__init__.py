"""One job against another, and a batch's results over time."""
