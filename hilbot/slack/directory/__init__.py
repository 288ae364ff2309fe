"""Looking up people, groups and channels."""
