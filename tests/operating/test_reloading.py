import asyncio
import hashlib
import signal
import tomllib

import pytest

from hilbot import SlackHandler, connect
from hilbot.core.rules import recorded_text
from hilbot.policy_file import read_policy_file
from tests.harness import ServerInThread, audit, make_token
from tests.operating.tools import command, metrics, notes

ALLOW = '[[allow]]\nname = "refunds"\naction = "refund"\n'
DENY = '[[deny]]\nname = "frozen"\naction = "refund"\n'


@pytest.fixture
def rules(slack, tmp_path, monkeypatch):
    path = tmp_path / "hilbot.toml"
    path.write_text(ALLOW)
    monkeypatch.setenv("HILBOT_CONFIG", str(path))
    return path


async def reload(server):
    loop = server.bot.hub.database._loop
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(server.bot.rules.reload(), loop))


async def test_sighup_reloads_the_file_and_a_bad_one_changes_nothing(slack, rules, processes, monkeypatch):
    monkeypatch.delenv("HILBOT_CONFIG")
    monkeypatch.chdir(rules.parent)
    server = await processes.serve()

    async def hang_up(expected):
        server.errors = ""
        server._process.send_signal(signal.SIGHUP)
        await server.says(expected)
        return (await human.approve("refund")).rule, (await metrics(server))["hilbot_rules_reload_failed"]

    async with connect(url=server.url, token=make_token()) as connection:
        human = SlackHandler("#approvals", connection=connection)
        asking = asyncio.create_task(human.ask("Still here?"))
        card = await slack.card("Still here?")

        for mistake in ("[[deny]\n", DENY + 'channel = "#nowhere"\n', None):
            rules.write_text(mistake) if mistake else rules.unlink()
            assert await hang_up("RELOAD FAILED, and the old rules stay in force") == ("refunds", 1)
        rules.write_text(DENY)
        assert await hang_up("Reloaded") == ("frozen", 0)

        await slack.alice.reply(card, "yes")
        assert (await asking).value == "yes"
    assert await server.stop() == 0
    loaded = [(event.data["on"], event.data["text"]) for event in notes("rules_loaded")]
    assert loaded == [("start", ALLOW), ("reload", DENY)]
    assert notes("rules_loaded")[1].data["sha256"] == hashlib.sha256(DENY.encode()).hexdigest()
    assert "#nowhere" in notes("rules_refused")[1].data["reason"]


async def test_replicas_whose_rules_differ_say_so(slack, database, rules, caplog):
    async def differing():
        return [(await metrics(each))["hilbot_replicas_with_other_rules"] for each in (one, two)]

    with ServerInThread() as one:
        with ServerInThread() as two:
            assert await differing() == [0, 0]
            rules.write_text(DENY)
            assert await reload(one) and await differing() == [1, 1]
            assert "Replicas have different rules" in caplog.text
            assert await reload(two) and await differing() == [0, 0]
            rules.write_text(ALLOW)
            await reload(two)
        assert (await metrics(one))["hilbot_replicas_with_other_rules"] == 0
    assert [event.data["on"] for event in notes("rules_loaded")] == ["start"] * 2 + ["reload"] * 3
    assert (await command("audit", "verify"))[0] == 0


async def test_a_new_audit_channel_misses_no_decision_after_the_reload(slack, rules, server):
    rules.write_text('[audit]\nchannel = "#general"\n')
    await reload(server)
    async with connect(url=server.url, token=server.token()) as connection:
        asking = asyncio.create_task(SlackHandler("#approvals", connection=connection).approve("refund"))
        await slack.alice.click(await slack.card("refund"), "Approve")
        await asking

    await slack.until(lambda: any("Approved refund" in each.text for each in slack.messages("#general")))


async def test_an_embedded_bot_records_its_rules_only_when_they_have_changed(slack, rules):
    for text in ("", ALLOW, ALLOW, DENY, "", ""):
        rules.write_text(text)
        async with connect() as connection:
            await SlackHandler("#approvals", connection=connection).check()

    assert [event.data["text"] for event in audit(None)] == [ALLOW, DENY, ""]


@pytest.mark.parametrize(
    "written",
    [
        'url = "https://hooks.example.com/s3cr3t"',
        "'url'='https://hooks.example.com/s3cr3t#a' # it's \"ours\"",
        'url = "\\u0068ttps://hooks.example.com/\\u00733cr3t"',
        'url = """\nhttps://hooks.example.com/\\\n   s3cr3t"""',
        "url = '''https://user:s3cr3t@hooks.example.com'''",
        '# url = "HTTPS://old.example.com/s3cr3t"\nurl = "https://hooks.example.com/s3cr3t"',
    ],
)
def test_the_recorded_text_lacks_only_the_address(written):
    deny = '[[deny]]\naction = "get"\nmessage = """Don\'t. See "https://wiki.example.com/#a\\"""""\n'
    file = read_policy_file(f'{deny}[[webhook]]\nsecret_env = "HOOK_SECRET"\n{written}\n')

    text = recorded_text(file)

    assert "3cr3t" not in text and text.startswith(deny)
    assert tomllib.loads(text)["webhook"] == [
        {"secret_env": "HOOK_SECRET", "url": f"(address of webhook {file.webhooks[0].id})"}
    ]
