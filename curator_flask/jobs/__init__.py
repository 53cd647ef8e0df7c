"""A job runs a batch on several models. This package starts, steers, watches and deletes jobs."""
