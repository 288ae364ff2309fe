"""Confirm before a dangerous action. Scratch tables go without asking."""

from hilbot import ApprovalDenied, Policy, SlackHandler, require_approval


@require_approval(
    SlackHandler(),
    when=lambda name: not name.startswith("tmp_"),
    reason="This cannot be undone.",
    policy=Policy(confirm=True),
    timeout=600,
)
def drop_table(name: str) -> None:
    print(f"Dropped {name}")


drop_table("tmp_import")
try:
    drop_table("orders_2019")
except ApprovalDenied as denial:
    print(denial)
