"""Tables, migrations, transactions and wake-ups, on SQLite and PostgreSQL."""
