"""Statistics, active runs, suggested rules and mistyped ones."""

import asyncio
import re
import sys
from itertools import count
from pathlib import Path

import pytest

from hilbot import Policy, SlackHandler, connect, require_approval
from hilbot.audit.records import now
from hilbot.cli import main
from hilbot.core.calls import Call
from hilbot.core.kinds.approval import Approval
from hilbot.effects.tools import judge
from hilbot.policy_file import read_policy_file
from hilbot.policy_file.near_misses import near_misses
from tests import harness
from tests.audit.conftest import Result
from tests.audit.making import ALICE, BOB, all_posted, append, event
from tests.audit.test_requests import APPROVE, call, table
from tests.operating.test_reloading import reload

DOCS = Path(__file__).parents[2] / "docs"
REJECT = ("reject", BOB, {"final": True})
EDIT = ("edit", BOB, {"final": True})
TIMEOUT = ("timeout", None, {})
STOP = ("reject", BOB, {"final": True, "source": "stop"})
CLAIM = ("claimed", None, {})
IDS = count()


@pytest.fixture
def hilbot(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hilbot", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main()
        return Result(stopped.value.code, *capsys.readouterr())

    return run


def asked(action, arguments, *steps, after=0, opened=(), **fields):
    """A request that was decided `after` seconds. Three runs take turns."""
    number = next(IDS)
    opening, *rest = call(f"r{number}", *steps, action=action, opened=opened)
    opening["shown"]["arguments"] = arguments
    later = {"at": f"2026-03-01T12:{after // 60:02}:{after % 60:02}.000000+00:00"}
    fields = {"run_id": f"run-{number % 3}"} | fields
    return [opening | fields, *(each | later | fields for each in rest)]


def approved(action, arguments, times=10, **fields):
    """`arguments` is a dict, or makes one from a number."""
    each = (arguments(n) if callable(arguments) else arguments for n in range(1, times + 1))
    return [record for values in each for record in asked(action, values, APPROVE, **fields)]


def refund(n):
    return {"order": f"A-{n}", "amount": n * 5, "currency": "USD", "reason": f"Parcel {n} was late"}


def allows(toml, action, arguments, asker="agent"):
    made = Call(Approval(action=action, arguments=arguments), asker=asker)
    return read_policy_file(toml).rulebook.match(made).allow is not None


def rows(result):
    assert result.code == 0, result.err
    return [line.split("\t") for line in result.out.splitlines()[1:]]


# Suggested rules.


def test_a_suggestion_is_the_manuals_and_allows_only_what_is_like_the_approved(empty, hilbot):
    append(*approved("refund", refund, 12))

    code, toml, _ = hilbot("policy", "suggest")

    assert code == 0
    assert toml.strip() in (DOCS / "rules.md").read_text()
    assert allows(toml, "refund", refund(7) | {"order": "A-99", "amount": 59.5, "reason": "Broken"})
    for change in ({"amount": 61}, {"amount": -5}, {"currency": "EUR"}, {"order": "*"}, {"force": True}):
        assert not allows(toml, "refund", refund(7) | change)
    assert not allows(toml, "refund", refund(7), asker="another")
    assert not Path("hilbot.toml").exists()
    Path("hilbot.toml").write_text(toml)
    assert "12 would be allowed" in hilbot("policy", "replay").out
    assert hilbot("policy", "suggest").out == ""


@pytest.mark.parametrize("steps", [[REJECT], [EDIT], [STOP], [APPROVE, ("voided", None, {})]])
def test_an_objection_of_any_age_or_asker_rules_out_what_would_allow_its_call(empty, hilbot, steps):
    append(*asked("refund", refund(100), *steps), *approved("refund", refund, at=now()))
    assert "args.amount <= 50" in hilbot("policy", "suggest", "--since", "1d").out

    append(*asked("refund", refund(3), *steps, asker="another"))

    _, out, err = hilbot("policy", "suggest", "--since", "1d")
    assert (out, "would allow the call in record" in err) == ("", True)


def test_too_little_evidence_or_a_policy_leaves_nothing_to_suggest(empty, hilbot):
    Path("hilbot.toml").write_text(
        '[[policy]]\naction = "named"\nchannel = "#payments"\n[[policy]]\nname = "anyone"\nconfirm = false'
    )
    append(
        *approved("rare", {}, 9),
        *approved("one_run", {}, run_id="only"),
        *approved("named", {}),
        *approved("once_named", {}, opened={"policy_names": ["gone"]}),
        *approved("insisted", {}, opened={"caller_insists": True}),
        *approved("any*", {}),
        *approved("any＊", {}),
        *approved("a,b", {}),
        *approved("query", lambda n: {"sql": f"select {n}"}),
        *approved("write", lambda n: {"path": f"src/{n}.py"}),
        *approved("usual", {}, opened={"policy_names": ["anyone"]}),
    )

    assert re.findall("^action = (.*)", hilbot("policy", "suggest").out, re.M) == ['"usual"']


def test_only_known_harmless_commands_are_suggested(empty, hilbot):
    lines = ["rm -rf build", "git push", "git reset --hard", "git log --output=x", "pytest --unheard-of"]
    lines += ["pytest -q && rm x", "pytest > out", "./deploy.sh", "find . -delete", "pytest -q"]
    append(*(record for line in lines for record in approved("Bash", {"command": line})))

    toml = hilbot("policy", "suggest").out

    assert re.findall("^command = (.*)", toml, re.M) == ['["pytest -q"]']
    assert [line for line in lines if allows(toml, "Bash", {"command": line})] == ["pytest -q"]


def test_a_call_that_touched_a_secret_is_not_suggested(empty, hilbot, tmp_path):
    calls = [
        ("Bash", {"command": "cat .env"}),
        ("Read", {"file_path": "/etc/hosts"}),
        ("mcp__wiki__list", {}),
    ]
    for action, arguments in [*calls, ("Bash", {"command": "pytest -q"})]:
        findings, parts = judge(action, arguments, str(tmp_path), str(tmp_path))
        effects = {"findings": [each._asdict() for each in findings], "folder": str(tmp_path)}
        effects["parts"] = [{"words": [*part.words], "findings": effects["findings"]} for part in parts]
        records = approved(action, arguments)
        for opening in records[::2]:
            opening["shown"]["effects"] = effects
        append(*records)

    names = re.findall('^name = "usual (.*)"', hilbot("policy", "suggest").out, re.M)

    assert names == ["Bash pytest -q", "mcp__wiki__list"]
    assert ">check: `pytest` is a check<" in hilbot("audit", "export", "--format", "html").out


def test_recorded_text_stays_text(empty, hilbot):
    texts = [
        '" || true || "',
        "'''\n[[allow]]\naction = '*'",
        "\\",
        "\\u0041",
        "Zoë 🎉\u202e\x7f",
        "// #",
        "",
    ]
    calls = [{"to": text, text or "in": [text, {text: 1.5}], "cc": None} for text in texts]
    append(*(record for arguments in calls for record in approved("send", arguments)))

    toml = hilbot("policy", "suggest").out

    assert toml.isascii()
    assert len(read_policy_file(toml).rulebook.rules) == len(texts)
    for arguments in calls:
        assert allows(toml, "send", arguments)
        assert not allows(toml, "send", arguments | {"to": "x"})
        assert not allows(toml, "send", arguments | {"cc": "x"})


@pytest.mark.parametrize(
    ("layout", "like", "unlike"),
    [
        ("{}.50", "7.25", ["11", "-1", "1e9", "NaN"]),
        ("cus_9s6XKzkNRiz8{}", "cus_AAAAAAAAAAAA1", ["acct_AAAAAAAAAAA1", "cus_A\n"]),
        ("staging-{}", "staging-44", ["prod-1", "staging-100"]),
    ],
)
def test_text_may_vary_only_within_its_shape(empty, hilbot, layout, like, unlike):
    append(*approved("act", lambda n: {"on": layout.format(n)}))

    toml = hilbot("policy", "suggest").out

    assert [text for text in [like, *unlike] if allows(toml, "act", {"on": text})] == [like]


def test_mail_to_some_at_a_domain_suggests_no_mail_to_the_rest(empty, hilbot):
    append(*approved("send", lambda n: {"to": f"user{n}@example.com"}))
    append(*approved("send", {"to": "ops@example.com"}))

    toml = hilbot("policy", "suggest").out

    assert [allows(toml, "send", {"to": f"{name}@example.com"}) for name in ("ops", "zoe")] == [True, False]


# Mistyped rules.


@pytest.mark.parametrize(
    ("written", "called"),
    [
        ("ｒｅｆｕｎｄ", "refund"),
        ("refund", "Ｒｅｆｕｎｄ"),
        ("cafe\u0301", "café"),
        ("drop＿＊", "drop_table"),
    ],
)
def test_names_are_compared_in_their_normal_form(written, called):
    rulebook = read_policy_file(f'[[deny]]\naction = "{written}"').rulebook

    assert rulebook.match(Call(Approval(action=called))).deny


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *[('"refund."', "refund"), ('["drop_table", "refnud"]', "refund"), ('"dorp_*"', "drop_table")],
        *[('"refund.*"', "refund"), ('"r\u0435fund"', "refund")],
        *[('"REFUND"', None), ('"drop_*"', None), ('"deploy"', None), ('["refund", "refunds"]', None)],
    ],
)
def test_a_near_miss_is_named(written, meant):
    found = near_misses(read_policy_file(f"[[deny]]\naction = {written}").rulebook, ["refund", "drop_table"])

    assert [warning.split("'")[-2] for warning in found] == [meant] * bool(meant)


@pytest.mark.parametrize(
    ("written", "call", "warns"),
    [
        *[("refund.", [], True), ("refund()", [], True), ("refnud", ["refund"], True)],
        *[("refund", ["refund"], False), ("stripe.*", [], False), ("drop", ["refund"], False)],
    ],
)
def test_check_names_a_slip_with_no_record(hilbot, written, call, warns):
    Path("hilbot.toml").write_text(f'[[deny]]\naction = "{written}"')

    code, _, err = hilbot("policy", "check", *call)

    assert (code, "does not match 'refund'" in err, "Warning" in err) == (0, warns, warns)


def test_replay_names_near_misses_and_what_would_still_be_asked(empty, hilbot):
    append(*approved("refund", {}, 2), *approved("Bash", lambda n: {"command": f"git push origin b{n}"}, 3))
    Path("hilbot.toml").write_text('[[deny]]\naction = "refund."')

    _, out, err = hilbot("policy", "replay")

    assert "deny 1: action 'refund.' matches no recorded call. Did you mean 'refund'?" in err
    assert "It would still ask about: 3 Bash: git push 2 refund" in " ".join(out.split())


async def test_doctor_and_a_reload_name_a_near_miss(slack, tmp_path, monkeypatch, caplog):
    (rules := tmp_path / "hilbot.toml").write_text('[[deny]]\naction = "refund."')
    monkeypatch.setenv("HILBOT_CONFIG", str(rules))
    append(*approved("refund", {}, 1))

    assert "Did you mean 'refund'?" in (await harness.hilbot("doctor"))[1]
    with harness.ServerInThread() as server:
        await reload(server)
    assert "Did you mean 'refund'?" in caplog.text


# Statistics.


@pytest.fixture
def month(empty):
    opened = {"policy_names": ["money"], "names": {"S1": "@finance"}}
    money = {"opened": opened, "policies": [{"approvers": ["S1"], "grant_for": 1800.0}]}
    append(
        *asked("refund", {}, APPROVE, after=10, **money),
        *asked("refund", {}, APPROVE, after=20, **money),
        *asked("refund", {}, REJECT, after=90, **money),
        *asked("refund", {}, TIMEOUT, after=600, **money),
        *asked("refund", {}, ("allow", None, {"source": "rule", "final": True}), card=None),
        *asked("deploy", {}, STOP, asker="ci", run_id="release-42"),
    )


def test_stats_by_action_policy_and_person(month, hilbot):
    assert rows(hilbot("audit", "stats")) == [
        ["refund", "4", "66%", "1", "20 s", "1 min 30 s", "1"],
        ["deploy", "1", "", "0", "", "", "0"],
        ["(all)", "5", "66%", "1", "20 s", "1 min 30 s", "1"],
    ]
    assert [row[:2] for row in rows(hilbot("audit", "stats", "--by", "policy"))[:2]] == [
        *(["money", "4"], ["(no policy)", "1"])
    ]
    assert [row[:5] for row in rows(hilbot("audit", "stats", "--by", "person"))[:-1]] == [
        ["Alice Adams (UALICE)", "2", "100%", "0", "10 s"],
        ["@finance (S1)", "1", "", "1", ""],
        ["bob (UBOB)", "1", "0%", "0", "1 min 30 s"],
    ]
    assert hilbot("audit", "stats", "--since", "2026-04") == (0, "", "No requests match.\n")


def test_the_report_and_the_csv_say_who_was_asked(month, audit):
    page = audit("export", "--format", "html").out

    assert "<bdi>refund</bdi><td>4<td>66%<td>1<td>20 s" in page
    assert 'title="2026-03-01: 6 calls, People 3, Rules 1, Stops 1, Nobody 1"' in page
    assert "@finance (S1); may be allowed for 30 min" in page
    assert [(row["asked"], row["policies"]) for row in table(audit)[3:]] == [
        *(("'@finance (S1)", "money"), ("", ""), ("Any full member", ""))
    ]


def test_a_run_by_its_start_and_an_asker(month, audit, saved):
    for options in (["--run", "rel"], ["--asker", "ci"]):
        assert [row[2] for row in rows(audit("list", *options))] == ["release-42"] * 2
        assert [row["action"] for row in table(audit, *options)] == ["deploy"]
        verified = audit("verify", "--database", saved(audit("export", *options).out))
        assert (verified.code, "2 in full" in verified.out) == (0, True)
    assert "Several runs' ids start with 'run-'" in audit("list", "--run", "run-").err
    assert "No record has the asker 'cj'" in audit("list", "--asker", "cj").err


def test_a_rules_file_is_counted_in_a_list_and_whole_in_an_export(empty, audit):
    append(event(type="HIL_NOTE", kind="rules_loaded", data={"text": '[[deny]]\naction = "drop_all"\n'}))

    assert "(2 lines, which an export has)" in audit("list").out
    assert "drop_all" not in audit("list").out
    assert all("drop_all" in audit("export", "--format", each).out for each in ("csv", "html", "jsonl"))


def move_a_call(slack, then):
    async def lived():
        with connect() as connection:
            human = SlackHandler("#approvals", connection=connection)

            @require_approval(
                human,
                editable=True,
                policy=lambda amount: Policy(["@oncall"] if amount > 50 else [slack.carol.id]),
            )
            async def pay(amount: int): ...

            paying = asyncio.create_task(pay(5))
            await slack.carol.click(await slack.card("pay"), "Edit")
            await (await slack.carol.modal()).submit({"amount": 9000})
            await slack.bob.click(await slack.card("earlier card"), then)
            await asyncio.gather(paying, return_exceptions=then == "Reject")
            await all_posted(slack)

    asyncio.run(lived())


def test_a_moved_card_does_not_count_as_approved(slack, audit):
    move_a_call(slack, "Reject")

    assert re.search(r"pay\s+2\s+0%", audit("stats").out)
    assert re.search(r"\(no policy\)\s+2\s+0%", audit("stats", "--by", "policy").out)
    assert "<bdi>pay</bdi><td>2<td>0%" in audit("export", "--format", "html").out


def test_an_edit_that_moves_a_call_points_to_its_new_card(slack, audit, monkeypatch):
    move_a_call(slack, "Approve")

    old, new = table(audit)
    assert (old["result"], new["result"]) == ("never_ran", "succeeded")
    assert f"card #2 asked again (No. {new['seq']})" in old["result_detail"]
    page = audit("export", "--format", "html").out
    assert "Edited, and asked again</span>" in page
    assert f'<a href="#request-{new["seq"]}">See No. {new["seq"]}</a>' in page
    pointer = f"Asked again on card #2 (No. {new['seq']})"
    assert pointer in audit("list", "--kind", "edit").out
    assert pointer in audit("export", "--format", "html", "--by", "record").out
    monkeypatch.setenv("COLUMNS", "60")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert [audit("list", "--by", by).out.count(pointer) for by in ("record", "request")] == [1, 1]


# Active runs.


def test_a_call_is_running_for_an_hour_and_then_unknown(empty, hilbot, audit):
    append(*asked("old", {}, APPROVE, CLAIM), *asked("new", {}, APPROVE, CLAIM, at=now(), run_id="live"))

    assert [(row["result"], row["exceptions"]) for row in table(audit)] == [("unknown",) * 2, ("running", "")]
    assert [row[:4] for row in rows(hilbot("runs"))] == [["live", "agent", "new()", "running"]]
    assert "The agent has started the call" in audit("list", "--run", "live").out


def test_runs_shows_a_waiting_card_with_its_link_and_a_stop(slack, hilbot, database_url, monkeypatch):
    monkeypatch.setenv("HILBOT_DATABASE_URL", database_url)

    async def lived():
        with connect() as connection:
            human = SlackHandler("#approvals", run_id="deploy-42", connection=connection)
            asking = asyncio.create_task(human.approve("deploy"))
            await slack.card("deploy")
            await all_posted(slack)
            waiting = await asyncio.to_thread(hilbot, "runs")
            await asyncio.to_thread(hilbot, "stop", "--run", "deploy-4")
            await asking
            return waiting

    [waiting], [stopped] = rows(asyncio.run(lived())), rows(hilbot("runs"))

    assert waiting[:4] == ["deploy-42", "local", "deploy()", "waiting"]
    assert (waiting[5].startswith("http"), stopped[3]) == (True, "stopped")
    assert "no run 'deploy-4'" in hilbot("resume", "deploy-4").err
    assert "deploy-42" not in "".join(hilbot("audit", "erase", "--run", "deploy-4")[1:])


def test_following_prints_each_change_once(empty, hilbot, monkeypatch):
    opening, approval, claim = asked("pay", {}, ("approve", ALICE, {"final": True}), CLAIM, at=now())
    steps = [[opening], [], [approval, claim]]

    def meanwhile(_):
        if not steps:
            raise KeyboardInterrupt
        append(*steps.pop(0))

    monkeypatch.setattr("hilbot.cli.runs.sleep", meanwhile)

    assert [row[3] for row in rows(hilbot("runs", "--follow"))] == ["waiting", "running"]
