"""The child process that opens users' files. It is apart, because a file can hang or crash the library that reads it.

It knows no database and no settings. `documents.reader` starts it.
"""
