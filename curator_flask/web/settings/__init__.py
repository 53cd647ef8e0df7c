"""The admins' pages: connections, models, users, history limits and the network."""
