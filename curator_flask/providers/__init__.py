"""Asks a model one question over its provider's protocol, and prices the reply. Start at `client.ask`.

Nothing here stores anything or calls twice. `retry_policy` only advises its callers on when to try again.
"""
