"""Pure rules with no I/O: requests, decisions, policy, the command grammar and the audit chain."""
