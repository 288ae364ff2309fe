"""The files of a typed reply, within the transaction that applies it."""

from collections.abc import Sequence

from ..core import reply_files
from ..core.actions import Action
from ..core.change import Change
from ..core.reply_files import Fetched


class NeedsFiles(Exception):
    """The reply counts, and its files are wanted. Nobody else's files are ever fetched."""

    def __init__(self, owner: str, run_id: str) -> None:
        self.owner, self.run_id = owner, run_id


def take_files(change: Change, action: Action, names: Sequence[str], fetched: Fetched | None) -> str | None:
    """Add them to the reply's change. If that must be dropped instead, returns what to tell its writer."""
    request = change.request
    if change.refused or not change.entries:
        change.notice = with_unused(change.notice, names)
        return None
    if why := reply_files.why_not_wanted(request, action):
        fetched = Fetched(problem=why)
    if fetched is None:
        raise NeedsFiles(request.owner, request.run_id)
    if fetched.problem and reply_files.must_resend(action, fetched):
        return f"{reply_files.not_passed_on(names, fetched.problem)} That decided nothing, so reply again."
    reply_files.hand_over(change, names, fetched)
    return None


def with_unused(notice: str | None, names: Sequence[str]) -> str | None:
    """Add to a notice that the files went nowhere. With no notice, the reply was only talk."""
    if notice is None or not names:
        return notice
    return f"{notice} {reply_files.not_passed_on(names, reply_files.WITH_NO_DECISION)}"
