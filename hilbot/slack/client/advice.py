"""What to do about each refusal of Slack's, in words for whoever set hilbot up."""

FIND_ID = "In Slack, open the person's profile and choose More > Copy member ID."

_BAD_TOKEN = ("invalid_auth", "not_authed", "token_revoked", "token_expired")
_NEW_TOKEN = "Copy the Bot User OAuth Token from OAuth & Permissions in the app's settings."
# The one argument that these can lack is `team_id`, which only an org-wide token must send.
_NEED_A_WORKSPACE = ("users.conversations", "conversations.list", "usergroups.list", "usergroups.users.list")
_ORG_WIDE = (
    "SLACK_BOT_TOKEN is an org-wide token, with which Slack does not find channels or groups by name. "
    "Install the app in one workspace and use that token, or name channels and people by their ids."
)
_FIXES = {
    "not_in_channel": "The bot is not in {channel}. Type `/invite @hilbot` there.",
    "channel_not_found": "There is no channel {channel} that the bot can see. Check the name. "
    "If it is private, type `/invite @hilbot` there.",
    "is_archived": "The channel {channel} is archived. Unarchive it, or use another.",
    "messages_tab_disabled": "The app's Messages tab is off. Turn it on in its settings, under App Home.",
    "user_disabled": "The bot cannot open {channel}, as that account is deactivated. Ask someone else.",
    "user_not_found": "The bot cannot open {channel}, as nobody in this workspace has that id. " + FIND_ID,
    "cannot_dm_bot": "The bot cannot open {channel}, as that is a bot. Give a person's member id.",
    **dict.fromkeys(
        ("plan_upgrade_required", "paid_teams_only"),
        "User groups need a paid Slack plan. Name each approver by member id instead. " + FIND_ID,
    ),
}


def advice_for(method: str, error: str, channel: str) -> str:
    """For an error that will not pass."""
    if method == "apps.connections.open":
        return (
            f"Slack refused SLACK_APP_TOKEN ({error}). Make one with the scope connections:write "
            "under Basic Information > App-Level Tokens, and check that Socket Mode is on."
        )
    if error in _BAD_TOKEN:
        return f"Slack refused SLACK_BOT_TOKEN ({error}). {_NEW_TOKEN}"
    if error == "account_inactive":
        return (
            f"Slack refused SLACK_BOT_TOKEN ({error}), as the app was removed or its bot deactivated. "
            f"Install the app again. {_NEW_TOKEN}"
        )
    if error == "missing_argument" and method in _NEED_A_WORKSPACE:
        fix = _ORG_WIDE
    else:
        fix = _FIXES.get(error, "Slack refused {method} for {channel}. Check the channel's settings.")
    return f"{fix.format(channel=channel, method=method)} (Slack said {error}.)"
