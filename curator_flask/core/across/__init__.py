"""What lies between jobs: records, running again, comparing, trends and regression batches."""
