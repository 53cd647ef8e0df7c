"""The JSON API, for programs that have a token. It is a thin layer over the functions that pages and commands use."""
