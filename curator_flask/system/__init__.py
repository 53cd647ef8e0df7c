"""The data folder's files, locks and secret key."""
