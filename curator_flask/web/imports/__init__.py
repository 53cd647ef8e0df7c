"""The pages that import cases: the upload, its documents, the mapping screen and the report."""
