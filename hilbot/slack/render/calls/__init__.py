"""A tool call on a card."""
