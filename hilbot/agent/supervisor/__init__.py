"""Reviewing an agent's output, with retries, tool calls and store reads."""
