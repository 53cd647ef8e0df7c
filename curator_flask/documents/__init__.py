"""A document is a file that a case has as an input. This package reads, stores and prepares them for models."""
