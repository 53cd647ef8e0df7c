"""What a command starts and prints, which is the same on this machine and on a server."""

# Every reply of the API has this header, by which a command tells the server from another service.
MARK_HEADER = "Curator-API"
