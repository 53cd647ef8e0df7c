"""Suite files: their keys, reading one, and starting its job."""
