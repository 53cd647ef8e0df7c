"""A module for each wire protocol. Each provides what `client.Wire` lists, and `schemas` serves them all."""
