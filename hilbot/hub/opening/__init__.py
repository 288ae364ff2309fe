"""Opening a request: its key, who decides it, and whether a rule or a grant does so at once."""
