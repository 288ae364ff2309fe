"""Grants: a person's approval of one call, widened for a while to calls like it."""
