"""The ways to reach a person: Slack, the terminal, a web page or a script."""
