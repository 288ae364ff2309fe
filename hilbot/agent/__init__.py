"""What agent code imports: handlers, the `human_input` tool, the supervisor and `require_approval`."""
