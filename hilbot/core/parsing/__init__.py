"""Reading what people type: verdicts, choices, commands and tool arguments."""
