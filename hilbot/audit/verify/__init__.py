"""Verifying the hash chain, alone or against checkpoints and the lines posted in Slack."""
