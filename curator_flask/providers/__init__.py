"""Asks a model one question over its provider's protocol. Nothing here retries or stores."""
