"""Answers that were given elsewhere, which a job grades as one of its models. A set of them is a *recording*."""
