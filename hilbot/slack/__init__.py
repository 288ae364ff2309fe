"""The Bolt app (in), cards and wire text, the outbox sender (out), and catching up after a gap."""
