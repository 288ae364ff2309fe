"""What goes to Slack: sending the outbox, and handling what Slack answers."""
