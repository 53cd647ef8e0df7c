"""Providers' addresses and keys, the models on them, and the proxy."""
