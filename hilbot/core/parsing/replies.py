"""Which card a typed reply is for, and what it asks of that card."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..actions import Action, Answer, Approve
from ..request import Request
from .for_all import how_to_decide_shared
from .grammar import HOW_TO_TALK, split_card_number
from .remarks import goes_on_from_a_number


@dataclass(frozen=True)
class Reading:
    """An action on a request, or a hint for the writer, or neither when the reply is just talk."""

    request: Request | None = None
    action: Action | None = None
    hint: str | None = None


def read_reply(
    text: str,
    at: float,
    requests: Sequence[Request],
    cards: int,
    *,
    joined: bool = False,
    numbers_choices: Callable[[Request], bool] = lambda _: False,
) -> Reading:
    """`requests` holds those open at the time `at`, the thread's latest, and any that the text names.

    `joined` is for a thread that people began, where a "yes" may well answer a colleague.
    `numbers_choices` says whether a request's card shows its choices with numbers.
    """
    shown = [request for request in requests if _could_be_seen(request, at)]
    open_then = [request for request in shown if request.closed is None or request.closed > at]
    number, rest = split_card_number(text)
    if number is not None and not (len(open_then) == 1 and _is_all_answer(text, open_then[0], cards)):
        named = next((request for request in shown if request.number == number), None)
        if named is not None and open_then == [named] and _may_need_its_number(text, named, cards):
            return Reading(named, Answer(text.strip(), may_name_card=True))
        if named is not None and (named in open_then or open_then or named.content.is_meant_to_decide(rest)):
            return (
                _read(named, rest, numbers_choices)
                if named in open_then
                else Reading(named, hint=_late(named))
            )
        if not open_then:
            return Reading()
        return Reading(hint=f"No card #{number} was open when you typed that. {_choose_from(open_then)}")
    if not open_then:
        latest = max(shown, key=lambda request: request.number, default=None)
        if latest and latest.content.is_meant_to_decide(text):
            return Reading(latest, hint=_late(latest))
        return Reading()
    if len(open_then) > 1:
        if open_then[0].batch_id and len({request.batch_id for request in open_then}) == 1:
            first = min(request.number for request in open_then)
            return Reading(hint=f"That decided nothing. {how_to_decide_shared(first)}")
        return Reading(hint=f"Several cards are open, so that decided nothing. {_choose_from(open_then)}")
    request = open_then[0]
    reading = _read(request, text, numbers_choices)
    if isinstance(reading.action, Approve) and cards > 1:
        # Otherwise a "yes" meant for an earlier card could approve this one.
        hint = f"This thread has had several cards, so name the one you approve: `#{request.number} approve`."
        return Reading(request, hint=hint)
    if isinstance(reading.action, Approve) and joined and "approve" not in text.lower():
        return Reading(
            request, hint="That approved nothing, in case it was for someone else. Type `approve`."
        )
    return reading


def _could_be_seen(request: Request, at: float) -> bool:
    """One that ended before it was shown may be there as a summary, and then has only a link."""
    if request.first_shown is not None:
        return request.first_shown < at
    return request.permalink is not None and request.closed is not None and request.closed <= at


def _is_all_answer(text: str, request: Request, cards: int) -> bool:
    """Whether the number that opens `text` names no card, as in the choice "#412" or "#4 on the roadmap"."""
    number, rest = split_card_number(text)
    assert number is not None
    is_set_off = not text.removesuffix(rest).strip()[-1].isdigit()
    names_another = number != request.number and 1 <= number <= cards
    is_sentence = goes_on_from_a_number(rest) and not is_set_off and not names_another
    return request.content.is_option(text) or (request.content.takes_any_text and is_sentence)


def _may_need_its_number(text: str, request: Request, cards: int) -> bool:
    """As "#1 priority is speed" does. A colon, or one word in a thread of several cards, is known not to."""
    rest = split_card_number(text)[1]
    has_colon = text.removesuffix(rest).strip().endswith((":", "："))
    words = len(rest.split())
    return request.content.takes_any_text and words > 0 and not has_colon and (cards == 1 or words > 1)


def _read(request: Request, text: str, numbers_choices: Callable[[Request], bool]) -> Reading:
    action = request.content.read_reply(text)
    if action is None and numbers_choices(request):
        action = request.content.read_position(text)
    if action is not None:
        return Reading(request, action)
    advice = request.content.reply_hint(request.number)
    hint = f"That decided nothing. {advice} {HOW_TO_TALK}"
    return Reading(request, hint=hint if request.is_open else None)


def _late(request: Request) -> str:
    return f"Card #{request.number} had already ended when you typed that, so it changed nothing."


def _choose_from(requests: Sequence[Request]) -> str:
    numbers = sorted(request.number for request in requests)
    listed = ", ".join(f"#{number}" for number in numbers[:20])
    return f"Start your reply with the card's number ({listed}), as in `#{numbers[0]} …`."
