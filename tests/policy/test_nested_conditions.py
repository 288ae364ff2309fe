"""A value of the wrong type is never just "not equal", however deep it lies."""

import pytest

from hilbot.core.calls import Call
from hilbot.core.conditions import Condition, Doubt
from hilbot.core.kinds.approval import Approval


def judge(when, **arguments):
    return Condition(when).test(Call(Approval(action="ship", arguments=arguments), requester="KP"))


@pytest.mark.parametrize(
    "when",
    [
        "args.order.country != 'KP'",
        "'KP' != args.order.country",
        """args["order"]['country'] != r"KP\"""",
        "(args.order.country) // it's the (buyer's\n != '''KP'''",
        "dyn(args . order . country) != 'KP'",
        "!(args.order.country in ['IR', 'KP'])",
        "args.order.country != requester",
        "args.order[args.field] != 'KP'",
        "args.orders[0].country != 'KP'",
        "args.orders.all(o, o.country != 'KP')",
        "args.orders.filter(o, has(o.country)).all(p, p.country != 'KP')",
        "!('KP' in args.orders.map(o, o.country))",
        "args.order.all(key, key != 'x' && args.order[key] != 'KP')",
        "!('KP' in args.countries)",
        "['IR', 'KP'].all(c, args.order.country != c)",
        "[args.field, args.order.country].all(c, c != 'KP')",
        "(has(args.to) ? args.to : args.order.country) != 'KP'",
        "!has(args.order.country) || args.order.country != 'KP'",
    ],
)
def test_only_text_is_compared_with_text(when):
    def to(country):
        order = {"country": country}
        return judge(when, order=order, orders=[order], countries=["FR", country], field="country")

    assert (to("FR"), to("KP")) == (True, False)
    for odd in (["KP"], None, {"code": "KP"}, 408, True):
        assert isinstance(to(odd), Doubt) and to(odd).why.endswith("is not text")


@pytest.mark.parametrize(
    ("when", "order", "result"),
    [
        ("args.order.n != -1", {"n": "-1"}, Doubt("args.order.n is not a number")),
        ("args.order.n != .5", {"n": 2}, True),
        ("args.order.n - 1 == 1", {"n": 2}, True),
        ("args.order.live != true", {"live": "true"}, Doubt("args.order.live is not true or false")),
        ("args.order.all(x, x != 1)", [2, None], Doubt("args.order[1] is not a number")),
        ("args.order.to == null || args.order.to != 'KP'", {"to": None}, True),
        ("args.order.to in ['FR', null]", {"to": None}, True),
        ("args.order == null || args.order.to != 'KP'", None, True),
        ("args.order.to != null", {"to": []}, True),
        ("args.order.to.size() == 1 && size(args.order.to) != 2", {"to": ["KP"]}, True),
        ("args.order.a.all(x, x != 1) && args.order.b.all(x, x != '')", {"a": [2], "b": ["b"]}, True),
        ("args.order[0] == 'a' && args.order[1] == 1", ["a", 1], True),
        ("args.order[0u] != '' && args.order[size(args.order) - 1] != ''", ["a"], True),
        ("'n' in args.order && args.order != {'n': 2}", {"n": 1}, True),
    ],
)
def test_each_place_has_its_own_kinds(when, order, result):
    assert judge(when, order=order) == result


@pytest.mark.parametrize("order", [None, [{"country": "KP"}], "KP"])
def test_a_wrong_type_on_the_way_down_allows_nothing(order):
    assert isinstance(judge("args.order.country != 'KP'", order=order), Doubt)
    assert isinstance(judge("!has(args.order.country) || args.order.country != 'KP'", order=order), Doubt)
