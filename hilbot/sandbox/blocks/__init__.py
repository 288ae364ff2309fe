"""Block Kit and mrkdwn: validating them, and reading them as a person would."""
