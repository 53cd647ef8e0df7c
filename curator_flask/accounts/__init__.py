"""Users, passwords and logins."""
