"""Reads cases from files, and writes cases and results to files.

`reading` is the way in. It hands a file to `csv_files`, `excel` or `json_files`, which each return a `Table`.
`column_mapping` turns the table into cases, and `importing` stores them. `exports` goes the other way.
"""
