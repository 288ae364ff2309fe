"""Writing the audit record as JSONL, CSV or HTML."""
