"""The shapes of the values in JSON columns.

Most are frozen dataclasses that extend `Record`. A shape is a TypedDict where the stored JSON itself is compared,
hashed or passed on. Keys are stored, so they must not change, and a key that is added needs a default.
"""
