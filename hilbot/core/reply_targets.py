"""What a typed reply is for, the run or a card, and what it asks of that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .actions import Action, Answer, Approve, Order, Reject
from .behavior import behavior_of
from .change import Change
from .files import FileInfo
from .replies import HOW_TO_TALK, ParsedReply, RunVerb, read_command
from .request import Request

_HOW_TO = {
    "resume": "That resumed nothing. To let a stopped run ask again, type just `resume run`.",
    "tell": "That told the agent nothing. Start with `tell:`, as in `tell: use the staging database`.",
    "revoke": "That revoked nothing. Press a grant's Revoke button, or type `revoke grants` to end all here.",
}


@dataclass(frozen=True)
class Steering:
    verb: RunVerb
    text: str = ""  # The reason or the note.


@dataclass(frozen=True)
class Reading:
    """An order to the run, an action on a request, or a hint for the writer. With none, it is just talk."""

    request: Request | None = None
    action: Action | None = None
    hint: str | None = None
    doubt: str | None = None  # The words to ask their writer about, before the action counts.
    calls: Sequence[int] = ()  # For a whole shared card, the numbers of those that were waiting.
    steering: Steering | None = None
    offers_stop: bool = False  # Whatever else it does, its writer gets a Stop run button.


def read_reply(
    reply: ParsedReply,
    at: float,
    requests: Sequence[Request],
    cards: int,
    *,
    joined: bool = False,
    numbers_choices: Callable[[Request], bool] = lambda _: False,
) -> Reading:
    """`requests` holds those open at the time `at`, the thread's latest, and the one that the reply names.

    `joined` is for a thread that people began, where a "yes" may well answer a colleague.
    `numbers_choices` says whether a request's card shows its choices with numbers.
    """
    shown = [request for request in requests if _could_be_seen(request, at)]
    open_then = [request for request in shown if request.closed is None or request.closed > at]
    is_option = any(each.content.is_option(text) for each in open_then for text in {reply.whole, reply.body})
    if not is_option and (steering := _steering(reply, open_then)):
        return Reading(steering=steering, offers_stop=steering.verb != "stop" and reply.mentions_stop)
    reading = _for_a_card(reply, shown, open_then, cards, numbers_choices)
    if reading.request and isinstance(reading.action, Approve) and reply.number is None:
        reading = _if_surely_for_it(reading, reading.request, reply, cards, joined=joined)
    how_to = _HOW_TO.get(reply.run_command or reply.verb or "")
    if how_to and not (
        reading.action and reading.request and reading.request.content.is_meant_to_decide(reply)
    ):
        is_answer = isinstance(reading.action, Answer)
        reading = reading if is_answer else Reading(hint=how_to)
    # A choice named "cancel", or a review's own `stop`, has done what it says.
    is_spent = reading.action is not None and (
        is_option or (reply.spelling == "stop" and reply.is_exact and not isinstance(reading.action, Answer))
    )
    return replace(reading, offers_stop=reply.mentions_stop and not is_spent)


def _steering(reply: ParsedReply, open_then: Sequence[Request]) -> Steering | None:
    match reply.verb:
        case "stop" | "resume" | "revoke" | "tell" as verb if reply.is_exact:
            # Without `run` or `grants`, the word may be meant for a card.
            is_short = verb != "tell" and reply.spelling == verb
            is_for_a_card = reply.number is not None or any(
                each.content.read_reply(reply) is not None for each in open_then
            )
            if not is_short or not (is_for_a_card or verb == "resume"):
                return Steering(verb, reply.note)
    return None


def _for_a_card(
    reply: ParsedReply,
    shown: Sequence[Request],
    open_then: Sequence[Request],
    cards: int,
    numbers_choices: Callable[[Request], bool],
) -> Reading:
    if reply.number is not None and len(open_then) == 1:
        only = open_then[0]
        if only.content.is_option(reply.whole):
            return _read(only, replace(reply, body=reply.whole), open_then, numbers_choices)
        if only.content.takes_any_text and _may_need_its_number(reply, only, cards):
            return Reading(only, Answer(reply.whole), doubt=reply.whole)
    if reply.number is None:
        meant = open_then or sorted(shown, key=lambda request: request.number)[-1:]
    else:
        meant = [request for request in shown if request.number == reply.number]
    if (
        reply.for_all
        and len(shared := {request.card.batch_id for request in meant}) == 1
        and None not in shared
    ):
        calls = [request for request in open_then if request.card.batch_id in shared]
        if calls:
            first = min(calls, key=lambda request: request.number)
            reading = _read(first, reply, open_then, numbers_choices)
            return replace(reading, calls=[call.number for call in calls] if reading.action else ())
    if len(meant) > 1:
        return Reading(hint=_name_one(open_then))
    if meant and meant[0] in open_then:
        return _read(meant[0], reply, open_then, numbers_choices)
    if meant and (open_then or meant[0].content.is_meant_to_decide(reply)):
        late = f"Card #{meant[0].number} had already ended when you typed that, so it changed nothing."
        return Reading(meant[0], hint=late)
    if open_then:
        return Reading(
            hint=f"No card #{reply.number} was open when you typed that. {_choose_from(open_then)}"
        )
    return Reading()


def _read(
    request: Request,
    reply: ParsedReply,
    open_then: Sequence[Request],
    numbers_choices: Callable[[Request], bool],
) -> Reading:
    content = request.content
    own = reply.number if reply.for_all else request.number
    others = sorted(reply.named & {each.number for each in open_then} - {own})
    if others and len(open_then) > 1 and not content.is_option(reply.body):
        return Reading(
            hint=f"That decided nothing, not even for #{request.number}, as it also names {_listed(others)}. "
            "Send one reply for each card, with no other card's number in it, or use the buttons."
        )
    action = content.read_reply(reply)
    if action is None and numbers_choices(request):
        action = content.read_position(reply.body)
    if action is None:
        hint = f"That decided nothing. {content.reply_hint(request.number)} {HOW_TO_TALK}"
        return Reading(request, hint=hint if request.is_open else None)
    return Reading(request, action, doubt=content.doubtful_words(reply))


def _if_surely_for_it(
    reading: Reading, request: Request, reply: ParsedReply, cards: int, *, joined: bool
) -> Reading:
    """An approval with no number may have been meant for an earlier card, or for a colleague."""
    if cards > max(len(reading.calls), 1):
        typed = f"#{request.number} approve{' all' if reading.calls else ''}"
        return Reading(
            request, hint=f"This thread has had several cards, so name the one you approve: `{typed}`."
        )
    if joined and not reply.spelling.startswith("approve"):
        return Reading(
            request, hint="That approved nothing, in case it was for someone else. Type `approve`."
        )
    return reading


def _could_be_seen(request: Request, at: float) -> bool:
    """One that ended before it was shown may be there as a summary, and then has only a link."""
    if request.card.first_shown is not None:
        return request.card.first_shown < at
    return request.card.permalink is not None and request.closed is not None and request.closed <= at


def _may_need_its_number(reply: ParsedReply, request: Request, cards: int) -> bool:
    """As "#1 priority is speed" does. A colon, or one word in a thread of several cards, is known not to."""
    if reply.number_has_colon:
        return False
    if reply.number == request.number:
        return cards == 1 or len(reply.body.split(maxsplit=1)) != 1
    return reply.number not in range(1, cards + 1)


def _name_one(open_then: Sequence[Request]) -> str:
    if not open_then[0].card.batch_id or len({request.card.batch_id for request in open_then}) > 1:
        return f"Several cards are open, so that decided nothing. {_choose_from(open_then)}"
    first = min(request.number for request in open_then)
    return (
        "That decided nothing. "
        f"For the whole card, type `#{first} approve all` or `#{first} reject all: why`. "
        f"For some of its calls, press Choose…, or type one at a time, as in `#{first} approve`."
    )


def _choose_from(requests: Sequence[Request]) -> str:
    numbers = sorted(request.number for request in requests)
    return f"Start your reply with the card's number ({_listed(numbers)}), as in `#{numbers[0]} …`."


def _listed(numbers: Sequence[int]) -> str:
    return ", ".join(f"#{number}" for number in numbers[:20])


# What becomes of the files that come with a typed reply.

TEXT_ONLY = "This agent takes only text here."
ONLY_WITH_A_RETRY = "Files go to an agent only with `retry`."
NOTE_IS_TEXT = "A note takes only text and tables. That told the agent nothing, so send it again."
WITH_NO_DECISION = "A file goes only with a reply that decides."


@dataclass(frozen=True)
class Fetched:
    """The outcome of fetching a reply's files. They are passed on all together, or not at all."""

    files: Sequence[FileInfo] = ()
    problem: str | None = None


def answer_by_file(request: Request, reply: ParsedReply) -> Action | None:
    """A file with no words answers a question that takes free text."""
    is_answer = not reply.body and request.accepts_files and behavior_of(request).offers(Answer(""), request)
    return Answer("") if is_answer else None


def why_not_wanted(request: Request, action: Action) -> str | None:
    if not request.accepts_files:
        return TEXT_ONLY
    return ONLY_WITH_A_RETRY if isinstance(action, Order) and _command(action) != "retry" else None


def must_resend(action: Action) -> bool:
    """The words may make no sense without the file. A "no" never waits for one."""
    return not (isinstance(action, Reject) or (isinstance(action, Order) and _command(action) == "stop"))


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
