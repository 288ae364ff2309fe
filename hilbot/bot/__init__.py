"""The running bot: the store, the hub and Slack, put together."""
