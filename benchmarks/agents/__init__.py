"""One agent for each contestant. Each runs as a process of its own, in its contestant's environment."""
