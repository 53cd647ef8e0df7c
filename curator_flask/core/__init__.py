"""The tables, and the rules over them. Shared by the web app, the command line and the runner."""
