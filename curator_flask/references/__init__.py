"""Builds the references that a batch lacks from one of its jobs: where the models agree, and where people choose."""
