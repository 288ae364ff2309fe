import pytest

from hilbot import Pending, SlackHandler


async def ask(human, action, **options):
    """Leave an approval open, with the action as its key."""
    with pytest.raises(Pending):
        await human.approve(action, key=action, **options)


def run(connection, run_id, channel="#approvals", **options):
    return SlackHandler(channel, run_id=run_id, connection=connection, wait=False, **options)
