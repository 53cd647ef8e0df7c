"""What a command starts and prints, which is the same on this machine and on a server."""
