"""How many calls a minute Slack allows each method: https://docs.slack.dev/apis/web-api/rate-limits"""

_METHODS = {
    20: ("conversations.list", "usergroups.list", "usergroups.users.list"),
    50: (
        "chat.delete",
        "chat.update",
        "conversations.history",
        "conversations.info",
        "conversations.open",
        "conversations.replies",
        "users.conversations",
    ),
    100: (
        "chat.postEphemeral",
        "conversations.members",
        "files.completeUploadExternal",
        "files.getUploadURLExternal",
        "users.info",
        "views.open",
        "views.publish",
        "views.push",
        "views.update",
    ),
}
CALLS_A_MINUTE = {method: calls for calls, methods in _METHODS.items() for method in methods}
