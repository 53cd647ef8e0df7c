"""A job's result as sentences, tables, charts and JSON."""
