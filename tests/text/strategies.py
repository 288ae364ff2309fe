"""Awkward input for the property tests."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from hilbot.core.kinds.approval import Approval
from hilbot.core.kinds.form import Form, FormField
from hilbot.core.kinds.question import Question
from hilbot.core.kinds.supervision import Supervision
from hilbot.core.people import Who
from hilbot.core.policy import Policy
from hilbot.core.request import Vote
from hilbot.core.results import CommandEntry, Ending, Use
from tests.text.samples import NOW, TOKEN, request


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


PIECES = [
    *"&<>\"'\\`*_~|#:()[]=, \t\n\r\x00é語😀“”‘’\u00a0\u200b\u200d\u202e\U000e0041",
    *("<!channel>", "<@UEVE>", "<!subteam^SEVE>", "<#C1>", "@here", "<https://a.example|b.example>"),
    *("[b.example](https://a.example)", "![a](b)", "&lt;", "&#8238;", "<b>", ":+1:", "word ", "1"),
    *("\n- ", "\n1. ", "\n> ", "\n# ", "\n```\n", "\n\n", "\n    - ", "\n|a|b|\n|-|-|\n", "**a** *b* "),
    *(TOKEN, "password=", "yes", "approve", "continue", "retry ", "store ", "stop", "search(", "#1 ", "//"),
]
snippets = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join)
# Repetition reaches every limit without Hypothesis having to draw each character.
texts = st.builds(lambda text, times: text * times, snippets, st.sampled_from([1, 1, 1, 8, 70, 900]))
prompts = texts.map(lambda text: text if text.strip() else f"{text}?")
names = texts.map(lambda text: "".join(filter(str.isprintable, text[:600]))[:250].strip() or "name")
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(snippets, inner, max_size=3),
    max_leaves=4,
)
people = st.builds(Who, id=st.just("UALICE"), name=texts)


def several(strings, *counts):
    """Lists of distinct strings, up to the longest that is allowed."""
    return st.builds(
        lambda stems, count: [f"{stems[n % len(stems)][:240]}{n}" for n in range(count)],
        st.lists(strings, min_size=1, max_size=2),
        st.sampled_from(counts),
    )


arguments = st.dictionaries(snippets, json_values, max_size=4) | st.builds(
    dict.fromkeys, several(names, 12, 60), snippets
)


@st.composite
def fields(draw):
    kind = draw(
        st.sampled_from(
            ["text", "integer", "number", "decimal", "boolean", "date", "datetime", "choice", "json"]
        )
    )
    options = st.lists(json_values, min_size=1, max_size=3) | several(names, 100)
    return FormField(
        name="field",
        label=draw(names),
        type=kind,
        many=draw(st.booleans()),
        required=draw(st.booleans()),
        options=draw(options) if kind == "choice" else [],
        initial=draw(json_values),
        hint=draw(st.none() | texts),
        minimum=draw(st.none() | st.floats(-1e300, 1e300)),
        max_length=draw(st.none() | st.integers(1, 10**6)),
    )


def _form(prompt, kinds, count):
    copies = [kinds[n % len(kinds)].model_copy(update={"name": f"field{n}"}) for n in range(count)]
    return Form(prompt=prompt, fields=copies)


questions = st.builds(
    lambda prompt, choices: Question(prompt=prompt, choices=choices, default=(choices or [prompt])[0]),
    prompts,
    st.lists(prompts, max_size=3) | several(prompts, 10, 11, 100),
)
approvals = st.builds(
    Approval, action=names, arguments=arguments, reason=st.none() | texts, editable=st.booleans()
)
forms = st.builds(_form, prompts, st.lists(fields(), min_size=1, max_size=3), st.sampled_from([1, 3, 3, 50]))
supervisions = st.builds(
    Supervision,
    output=texts,
    agents=several(names, 0, 1, 3, 120),
    tools=st.builds(dict.fromkeys, several(names, 0, 2, 40), snippets),
    store_keys=st.none() | several(texts, 0, 2, 200),
    default=st.none() | texts,
)

APPROVERS = [f"{'US'[n % 2]}{n:010}" for n in range(300)]
policies = st.builds(
    Policy,
    approvers=st.sampled_from([Policy().approvers, APPROVERS[:2], APPROVERS]),
    quorum=st.sampled_from([1, 2, 12]),
    confirm=st.booleans(),
)
endings = st.builds(
    Ending,
    outcome=st.sampled_from(["answered", "approved", "rejected", "timed_out", "withdrawn"]),
    at=st.just(NOW),
    value=json_values,
    comment=st.none() | texts,
    by=st.lists(people, max_size=2),
)


@st.composite
def requests(draw, contents):
    """A request at any point in its life."""
    content, person, text = draw(contents), draw(people), draw(texts)
    state = {
        "title": draw(st.none() | names),
        "run_id": draw(names),
        "asker": draw(st.just("local") | names),
        "requester": draw(st.none() | st.just(APPROVERS[0]) | names),
        "warning": draw(st.none() | texts),
        "policies": draw(st.lists(policies, min_size=1, max_size=2)),
        "deadline": draw(st.sampled_from([None, NOW + 60])),
        "attached_revision": draw(st.integers(0, 1)),
        "ending": draw(st.none() | endings),
    }
    count = draw(st.sampled_from([0, 1, 11]))
    if isinstance(content, Supervision):
        state["commands"] = [CommandEntry(number=n, kind="tool", text=text, by=person) for n in range(count)]
    else:
        state["votes"] = [Vote(by=person, choice=f"{n}{text}") for n in range(count)]
    if isinstance(content, Approval) and count:
        patch = dict.fromkeys(list(content.arguments)[:count], text)
        state |= {"patch": patch, "edits": [{"by": person, "patch": patch}], "use": Use(token="token")}
    return request(content, **state)
