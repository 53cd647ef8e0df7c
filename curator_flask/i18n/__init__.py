"""Translation, and the formatting of numbers and times for the reader."""
