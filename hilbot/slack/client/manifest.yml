display_information:
  name: hilbot
  description: Where AI agents ask people for answers and approvals.
features:
  bot_user:
    display_name: hilbot
    always_online: false
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  slash_commands:
    - command: /hilbot
      description: List what waits for you
      should_escape: false
oauth_config:
  scopes:
    bot:
      - chat:write        # cards, audit lines and private notices
      - channels:history  # typed replies, in public channels
      - groups:history    # ... and in private channels
      - im:history        # optional: typed replies in DMs
      - channels:read     # a channel's id from its name, and who can see it
      - groups:read       # the same for private channels
      - im:write          # optional: opening a DM
      - users:read        # telling members from guests, outsiders and bots
      - usergroups:read   # optional: groups in policies
      - files:write       # optional: attachments, and text that is too long for a card
      - files:read        # optional: passing people's files on to the agent, and file_deleted
      - commands          # optional: /hilbot
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - message.channels
      - message.groups
      - message.im
      - app_home_opened
      - file_deleted
  org_deploy_enabled: false
  token_rotation_enabled: false
