"""Taking erased content out of the bot's own messages and files."""
