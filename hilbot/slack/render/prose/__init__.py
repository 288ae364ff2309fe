"""Agents' Markdown, drawn so that no character that carries meaning is lost."""
