"""Drawing cards, modals and messages as Block Kit, from stored state alone."""
