"""What becomes of the files that come with a typed reply."""

from collections.abc import Sequence
from dataclasses import dataclass

from .actions import Action, Answer, Order, Reject
from .behavior import behavior_of
from .change import Change
from .files import FileInfo
from .replies import ParsedReply, read_command
from .request import Request

TEXT_ONLY = "This agent takes only text here."
ONLY_WITH_A_RETRY = "Files go to an agent only with `retry`."
WITH_NO_DECISION = "A file goes only with a reply that decides."


@dataclass(frozen=True)
class Fetched:
    """The outcome of fetching a reply's files. They are passed on all together, or not at all."""

    files: Sequence[FileInfo] = ()
    problem: str | None = None
    can_resend: bool = False  # The writer can get round the problem, such as with a smaller file.


def answer_by_file(request: Request, reply: ParsedReply) -> Action | None:
    """A file with no words answers a question that takes free text."""
    is_answer = not reply.body and request.accepts_files and behavior_of(request).offers(Answer(""), request)
    return Answer("") if is_answer else None


def why_not_wanted(request: Request, action: Action) -> str | None:
    if not request.accepts_files:
        return TEXT_ONLY
    return ONLY_WITH_A_RETRY if isinstance(action, Order) and _command(action) != "retry" else None


def must_resend(action: Action, fetched: Fetched) -> bool:
    """The words may make no sense without the file. A "no" never waits for one."""
    return fetched.can_resend and not isinstance(action, Reject)


def not_passed_on(names: Sequence[str], why: str) -> str:
    listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    return f"Your {'file' if len(names) == 1 else 'files'} {listed} did not reach the agent. {why}"


def hand_over(change: Change, names: Sequence[str], fetched: Fetched) -> None:
    """Add the files to the change that their reply has made, or else tell its writer why not."""
    request, entry = change.request, change.entries[0]
    if fetched.problem:
        entry.data["files_not_passed_on"] = list(names)
        told = f"{not_passed_on(names, fetched.problem)} The rest of your reply stands."
        change.notice = f"{change.notice} {told}" if change.notice else told
        return
    entry.data["attachments"] = [file.model_dump() for file in fetched.files]
    if entry.type == "HIL_COMMAND":
        request.commands[-1].attachments = list(fetched.files)
    else:
        assert entry.person is not None
        request.received[entry.person.id] = list(fetched.files)


def _command(order: Order) -> str:
    return read_command(order.text, {}).kind
