"""The tools of Claude Code, Codex and Gemini CLI. Nothing here looks at the disk."""

PATHS = ("file_path", "notebook_path", "absolute_path", "path", "dir_path")
GLOBS = ("glob", "include", "include_pattern")
EVERYWHERE = "description wait_for_previous"
# Each kind's tools, and the arguments that they may have. Another argument might change what a tool does.
TOOLS = {
    "shell": (
        "Bash Monitor run_shell_command",
        "command dir_path timeout timeout_ms persistent run_in_background is_background delay_ms "
        "dangerouslyDisableSandbox",
    ),
    "read": (
        "Read NotebookRead LS view_image read_file list_directory",
        f"{' '.join(PATHS)} offset limit pages allow_large start_line end_line detail ignore "
        "file_filtering_options",
    ),
    "list": ("Glob glob", "pattern path dir_path case_sensitive respect_git_ignore respect_gemini_ignore"),
    "search": (
        "Grep grep_search search_file_content",
        f"pattern path dir_path {' '.join(GLOBS)} type output_mode -A -B -C -n -i -o context head_limit "
        "offset multiline exclude_pattern names_only case_sensitive fixed_strings before after no_ignore "
        "max_matches_per_file total_max_matches",
    ),
    "edit": (
        "Edit MultiEdit Write NotebookEdit replace write_file",
        "file_path notebook_path content old_string new_string replace_all edits new_source cell_id "
        "cell_type edit_mode instruction allow_multiple expected_replacements",
    ),
    "patch": ("apply_patch", "command"),
    "fetch": ("WebFetch web_fetch", "url prompt"),
    "web search": ("WebSearch google_web_search", "query allowed_domains blocked_domains"),
}
PLANNING = frozenset(
    "TodoWrite TodoRead TaskCreate TaskUpdate TaskList TaskGet TaskOutput TaskStop BashOutput KillShell "  # noqa: SIM905
    "KillBash Task Agent Skill ToolSearch EnterPlanMode update_plan spawn_agent wait_agent close_agent "
    "write_todos update_topic enter_plan_mode".split()
)
FOR_A_PERSON = ("AskUserQuestion", "ExitPlanMode", "ask_user", "exit_plan_mode")

SHELL_TOOLS = frozenset(TOOLS["shell"][0].split())
KNOWN_TOOLS = PLANNING.union(*(tools.split() for tools, _ in TOOLS.values()))
