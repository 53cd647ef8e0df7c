"""The database: its tables, transactions and migrations, and what differs between SQLite and PostgreSQL."""
