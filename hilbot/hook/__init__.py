"""`hilbot hook`, short of asking a person. It runs before every tool call, so it imports little."""
