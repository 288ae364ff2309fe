"""App Home and the slash command."""
