"""What differs between the two databases. On both, a reader sees one moment, and writers do not interleave."""
