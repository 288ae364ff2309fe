"""A request, and people acting on it, with no store or Slack."""

from hilbot.core import transitions
from hilbot.core.actions import Attempt
from hilbot.core.change import Change
from hilbot.core.kinds.approval import Approval
from hilbot.core.kinds.form import Form, FormField
from hilbot.core.kinds.question import Question
from hilbot.core.kinds.supervision import Supervision
from hilbot.core.people import Person
from hilbot.core.policy import Policy
from hilbot.core.replies import parse_reply
from hilbot.core.reply_targets import read_reply
from hilbot.core.request import Card, Request

OPENED = 1000.0
ANN, BOB, CAT = (Person(f"U{name.upper()}", name, "member") for name in ("Ann", "Bob", "Cat"))
GUEST = Person("UGUS", "Gus", "guest")

APPROVAL = Approval(action="drop", arguments={"name": "logs", "days": 1}, editable=True)
CHOICE = Question(prompt="Region?", choices=["eu", "us"], default="eu")
FREE_TEXT = Question(prompt="Why?")
FORM = Form(prompt="Who?", fields=[FormField(name="name", label="Name", type="text")])
REVIEW = Supervision(output="Draft", agents=["writer"], tools={"search": "(q)"}, store_keys=["plan"])


def request_with(**fields):
    """The card's fields may be given among the request's."""
    card = {name: fields.pop(name) for name in Card.model_fields if name in fields}
    return Request(**fields, card=Card(**card))


def shown(content, *policies, timeout=None, **state):
    """A request whose card has been in Slack since it opened."""
    usual = {
        "number": 1,
        "policies": list(policies) or [Policy()],
        "timeout": timeout,
        "deadline": timeout and OPENED + timeout,
        "first_shown": OPENED,
        "revision_shown": OPENED,
    }
    names = {"id": "request-1", "asker": "local", "run_id": "run-1", "channel": "C1", "thread_id": "thread-1"}
    return request_with(content=content, opened_at=OPENED, **names, **usual | state)


def act(request, person, action, *, via="button", revision="current", after=1, typed_after=None, **more):
    seen = request.revision if revision == "current" else revision
    step = Change(request, OPENED + after)
    transitions.apply(step, Attempt(person, action, via, seen, OPENED + (typed_after or after), **more))
    return step


def typed(text, *requests, at=OPENED + 1, cards=None, **options):
    return read_reply(parse_reply(text), at, requests, cards or len(requests), **options)


def run(rule, request, *arguments, after=1, **options):
    step = Change(request, OPENED + after)
    rule(step, *arguments, **options)
    return step


def decisions(*steps):
    return [entry.kind for step in steps for entry in step.entries if entry.type == "HIL_DECISION"]


def outcome(request):
    """Such as "approved by Ann Bob"."""
    if request.ending is None:
        return "open"
    people = " ".join(who.name for who in request.ending.by)
    return f"{request.ending.outcome} by {people or 'nobody'}"
