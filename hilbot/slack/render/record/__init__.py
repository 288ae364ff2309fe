"""The record as Slack shows it: audit lines, tallies and the audit channel."""
