"""The card that several calls share, and its modal."""
