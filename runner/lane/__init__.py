"""What runs inside a lane's process. Start reading at `loop`."""
