"""Use cases over core and store. The hub knows nothing of Slack or HTTP."""
