"""What the workspace holds, and which faults are injected."""
