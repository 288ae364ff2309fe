"""Reading, exporting and verifying the audit record. Nothing here writes to the database or to Slack."""
