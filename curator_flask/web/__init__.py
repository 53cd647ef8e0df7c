"""The pages: a blueprint in each folder, and what they share beside them."""
