"""What comes from Slack: clicks, modals, typed replies and App Home."""
