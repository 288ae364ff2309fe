"""What rules make of a call, and the choice that follows."""

import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hilbot import Policy
from hilbot.agent.snapshot import Snapshot
from hilbot.core import transitions
from hilbot.core.actions import Approve, Attempt
from hilbot.core.calls import Call
from hilbot.core.change import Change, apply_review
from hilbot.core.conditions import Condition, Doubt
from hilbot.core.kinds.approval import Approval
from hilbot.core.people import Person
from hilbot.core.request import Request
from hilbot.core.rules import Rule, Rulebook
from hilbot.core.rulings import Ruling, choose, review_edit
from hilbot.core.tallies import Tally
from hilbot.policy_file import read_policy_file
from tests.core.scene import CHOICE

DOUBT = "doubt"


def call_of(action="act", **arguments):
    return Call(Snapshot(arguments).approval(action, None, False).for_storage(), "C1", asker="bot")


def toml(*rules):
    lines = []
    for kind, keys in rules:
        lines += [f"[[{kind}]]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items())]
    return "\n".join(lines)


def matches_of(rules, call):
    return read_policy_file(toml(*rules)).rulebook.match(call)


@pytest.mark.parametrize(
    ("when", "arguments", "expected"),
    [
        ("args.a <= 50", {"a": 50}, True),
        ("args.a <= 50", {"a": 50.01}, False),
        ("args.a <= 50", {"a": Decimal("49.90")}, True),
        ("args.a <= 50", {"a": Decimal("50.000000000000000001")}, DOUBT),
        ("args.a <= 50", {"a": Decimal("NaN")}, DOUBT),
        ("args.a <= 50", {"a": float("nan")}, DOUBT),
        ("args.a <= 50", {"a": -(2**70)}, DOUBT),
        ("args.a <= 50", {"a": "20"}, DOUBT),
        ("args.a <= 50", {"a": True}, DOUBT),
        ("args.a <= 50", {"a": None}, DOUBT),
        ("args.a <= 50", {}, DOUBT),
        ("args.a", {"a": 1}, DOUBT),
        ("args.a == 'ls'", {"a": "ls\0; rm x"}, DOUBT),
        ("args.a.b == 'ls'", {"a": {"b": "ls", "b\0": "rm"}}, DOUBT),
        ("args.env != 'prod'", {"env": "dev"}, True),
        ("args.env != 'prod'", {"env": ["prod"]}, DOUBT),
        ("args.env != 'prod'", {"env": None}, DOUBT),
        ("args.env != 'prod' && args.tag != null", {"env": None, "tag": 1}, DOUBT),
        ("args.env == null || args.env == 'dev'", {"env": None}, True),
        ("null != args.env && args.env == 'dev'", {"env": None}, False),
        ("args.env in ['dev', null]", {"env": None}, True),
        ("'prod' != args['env']", {"env": ["prod"]}, DOUBT),
        ("!(args.env in ['prod'])", {"env": ["prod"]}, DOUBT),
        ("args.force != true", {"force": "true"}, DOUBT),
        ("args.id != 7", {"id": "7"}, DOUBT),
        ("args.a == 1", {"a": 1, "password": "hunter2"}, True),
        ("args.password != 'root'", {"password": "root"}, DOUBT),
        ("args.all(name, args[name] != 'root')", {"password": "root"}, DOUBT),
        ("args.size() == 1", {"a": 1}, True),
        ("requester != 'U1'", {}, DOUBT),
        ("asker == 'bot' && action == 'act' && run_id == ''", {}, True),
    ],
)
def test_a_condition_is_true_false_or_in_doubt(when, arguments, expected):
    found = Condition(when).test(call_of(**arguments))

    assert (DOUBT if isinstance(found, Doubt) else found) == expected


@pytest.mark.parametrize(
    "content",
    [
        Approval(action="a", omitted=["n"]),
        Approval(action="a", arguments={"n": "x"}, formats={"n": "decimal"}),
    ],
)
def test_an_omitted_argument_or_a_false_decimal_is_in_doubt(content):
    assert isinstance(Condition("!has(args.n) || args.n < 5").test(Call(content)), Doubt)


ALLOW = ("allow", {"action": "act"})


@pytest.mark.parametrize(
    ("rules", "caller", "expected"),
    [
        ([], None, None),
        ([ALLOW], Policy(["U1"]), "approved"),
        ([ALLOW], Policy(quorum=2), None),
        ([ALLOW], Policy(confirm=True), None),
        ([ALLOW, ("policy", {"channel": "C1", "asker": "bot", "quorum": 2})], None, "approved"),
        ([ALLOW, ("policy", {"action": "a*"})], None, None),
        ([ALLOW, ("policy", {"when": "args.missing > 1"})], None, None),
        ([ALLOW, ("policy", {"command": "rm"})], None, "approved"),
        ([ALLOW, ("deny", {"when": "args.missing > 1"})], None, None),
        ([ALLOW, ("deny", {"asker": "other"})], None, "approved"),
        ([ALLOW, ("deny", {"asker": ["other", "bot"]})], Policy(quorum=2), "rejected"),
        ([("allow", {"action": "act", "channel": "C2"})], None, None),
        ([("allow", {"action": "act", "when": "args.missing > 1"})], None, None),
    ],
)
def test_the_strictest_wins_and_doubt_goes_to_a_person(rules, caller, expected):
    ruling = choose(matches_of(rules, call_of()), caller)

    assert (ruling and ruling.outcome) == expected


def test_a_stop_comes_first_and_a_grant_last():
    stop, grant = Ruling("rejected", "stop"), Ruling("approved", "grant")

    def source(*rules, **given):
        ruling = choose(matches_of(rules, call_of()), **given)
        return ruling and ruling.source

    assert source(("deny", {"action": "act"}), stop=stop, grant=grant) == "stop"
    assert source(("deny", {"action": "act"}), grant=grant) == source(ALLOW, grant=grant) == "rule"
    assert source(ALLOW, ("policy", {"action": "act"}), grant=grant) == "grant"
    assert source(("deny", {"when": "args.missing"}), grant=grant) is None
    assert source(ALLOW, grant=grant, needs_person=True) is None


def test_allow_and_deny_leave_questions_alone():
    assert choose(matches_of([("deny", {"asker": "local"})], Call(CHOICE))) is None


def test_a_call_meets_only_the_rules_for_its_action_and_programs():
    rules = [Rule("", f"tool {n}", actions=(f"tool_{n}",)) for n in range(500)]
    rules += [Rule("", f"program {n}", actions=("Bash",), commands=((f"p{n}",),)) for n in range(500)]
    rulebook = Rulebook(rules)

    assert [rule.name for rule in rulebook.candidates("TOOL_7", frozenset())] == ["tool 7"]
    assert [rule.name for rule in rulebook.candidates("Bash", call_of(command="p7 x").terms)] == ["program 7"]


def test_a_tally_stays_small_whatever_actions_an_agent_makes_up():
    class Denied:
        id, ending = "r", type("Ending", (), {"outcome": "rejected", "source": "rule", "rule": "no", "at": 0})

    tally = Tally(id="t", channel="C1", thread_id="t")
    for number in range(50):
        Denied.content = Approval(action=f"drop_{number}")
        tally.add(Denied)

    assert (tally.calls(allowed=False), len(tally.counts[0].actions)) == (50, 6)
    assert tally.has_denied("no", "drop_99")


TESTS = {
    "channel": st.sampled_from(["C1", "C1", "C2"]),
    "asker": st.sampled_from(["bot", "bot", "other"]),
    "command": st.sampled_from([["git"], ["git", "ls"], ["git push"], ["rm"]]),
    "when": st.sampled_from(["args.n < 50", "args.n > 10", "has(args.n)", "args.missing"]),
}
ACTION = {"action": st.sampled_from(["Bash", "*", "b*", ["pay", "bash"], "pay"])}


def rules_with(*effects):
    keys = st.lists(st.sampled_from(list(TESTS)), max_size=2).flatmap(
        lambda names: st.fixed_dictionaries(ACTION | {name: TESTS[name] for name in names})
    )
    return st.tuples(st.sampled_from(effects), keys)


RULES = st.lists(rules_with("allow", "allow", "allow", "deny", "policy"), min_size=1, max_size=5).map(
    lambda rules: [(kind, keys | {"name": f"rule {n}"}) for n, (kind, keys) in enumerate(rules)]
)
CALLS = [
    call_of(action, **n, **command)
    for action in ("Bash", "pay")
    for n in ({}, {"n": 5}, {"n": 70}, {"n": "5"})
    for command in (
        {},
        *({"command": line} for line in ("git log", "ls; git push", "$X", "ls $(rm x)", ["rm"])),
    )
]
QUICK = settings(max_examples=120, derandomize=True, deadline=None, database=None)


def outcomes(rules):
    rulebook = read_policy_file(toml(*rules)).rulebook
    return [
        (choose(found), {rule.name for rule in found.policies}, found.warning)
        for found in map(rulebook.match, CALLS)
    ]


@QUICK
@given(RULES, rules_with("deny", "policy"))
def test_adding_a_deny_or_a_policy_never_allows_more(rules, extra):
    for (before, policies, _), (after, more, _) in zip(
        outcomes(rules), outcomes([*rules, extra]), strict=True
    ):
        order = ["rejected", None, "approved"]
        assert order.index(after and after.outcome) <= order.index(before and before.outcome)
        assert policies <= more


@QUICK
@given(RULES.flatmap(lambda rules: st.tuples(st.just(rules), st.permutations(rules))))
def test_the_order_of_rules_never_matters(orders):
    assert outcomes(orders[0]) == outcomes(orders[1])


@QUICK
@given(RULES)
def test_the_index_hides_no_rule_that_matches(rules):
    rulebook = read_policy_file(toml(*rules)).rulebook
    for call in CALLS:
        found, tested = rulebook.match(call), [(rule, rule.test(call)) for rule in rulebook.rules]
        assert found.policies == [
            rule for rule, result in tested if rule.kind == "policy" and result is not False
        ]
        for kind in ("allow", "deny"):
            assert bool(getattr(found, kind)) == any(
                r.kind == kind and result is True for r, result in tested
            )


def edited(rules, before, after, *, caller=(), escalated=()):
    rulebook = read_policy_file(toml(*rules)).rulebook
    first = rulebook.match(call_of(n=before))
    request = Request(
        **dict.fromkeys(("id", "asker", "run_id", "channel", "thread_id"), "x"),
        number=1,
        opened_at=0,
        content=call_of(n=before).content,
        policies=[*(rule.policy for rule in first.policies), *caller] or [Policy()],
        policy_names=[rule.name for rule in first.policies],
        escalated=escalated,
    )
    return request, review_edit(request, rulebook.match(Call.of(request, {"n": after})))


SMALL = ("policy", {"name": "small", "when": "args.n <= 100", "approvers": ["U1"]})
LARGE = ("policy", {"name": "large", "when": "args.n > 100", "approvers": ["U2"]})


def test_an_edit_takes_its_new_tier_and_keeps_the_callers_policy_and_its_escalation():
    caller = Policy(escalate_after=1, escalate_to=["U3"])
    request, review = edited(
        [LARGE, SMALL, ("policy", {"when": "args.n > 500"})], 90, 900, caller=[caller], escalated=[1]
    )

    apply_review(request, review)

    assert (request.policies, request.escalated) == ([Policy(["U2"]), Policy(), caller], [2])


def test_an_edit_out_of_a_policy_stays_under_it():
    request, review = edited([LARGE], 900, 90)

    apply_review(request, review)

    assert request.policy_names == ["large"]


def test_an_edit_cannot_pass_a_policy_that_requires_a_requester():
    _, review = edited([("policy", {"when": "args.n > 100", "require_requester": True})], 90, 900)

    assert "needs a run with a requester" in review.refusal


def test_an_edit_that_puts_a_deny_in_doubt_approves_nothing_until_the_warning_is_shown():
    request, review = edited([("deny", {"when": "args.n > 100"})], 90, "all")
    request.content = request.content.model_copy(update={"editable": True, "locked": []})
    change = Change(request, 0)

    transitions.apply(
        change,
        Attempt(Person("U1", "A", "member"), Approve(patch={"n": "all"}), "modal", 1, 0, review=review),
    )

    assert (request.is_open, request.arguments, request.votes) == (True, {"n": "all"}, [])
    assert "may forbid this call" in request.doubt


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"cmd": "git push origin"}, "approved"),
        ({"cmd": "git push --force origin"}, "rejected"),
        ({"command": "git push", "cmd": "git push --force"}, "rejected"),
        ({"command": "$GIT push", "cmd": "git push --force"}, "rejected"),
        ({"command": "git push", "cmd": "rm x"}, None),
        ({"command": "git push", "cmd": "$GIT push"}, None),
    ],
)
def test_rules_read_every_argument_that_a_grant_takes_for_a_shell_line(arguments, expected):
    rules = [("allow", {"action": "act", "command": "git push"}), ("deny", {"command": "git push --force"})]
    ruling = choose(matches_of(rules, call_of(**arguments)))
    assert (ruling and ruling.outcome) == expected
