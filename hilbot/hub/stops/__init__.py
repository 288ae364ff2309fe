"""Stopping, resuming and steering whole runs."""
