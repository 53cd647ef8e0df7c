"""The subcommands of `curator job`. `control` holds the group."""
